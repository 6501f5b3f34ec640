"""From flat keywords to a command's composed options, and back."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from difflib import get_close_matches
from functools import cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_type_hints

from unghost.errors import InputError
from unghost.options.keywords import AuditKeywords, FitKeywords, RunKeywords
from unghost.options.serving import ServeKeywords

if TYPE_CHECKING:
    from _typeshed import DataclassInstance
    from pydantic import TypeAdapter


# The readers check these, and can say which row is at fault.
_TABLES = ("questions", "labels", "documents", "verifier")
_REPEATABLE = ("verifier", "verifier_model", "verifier_url", "verifier_key_env")


def flag(name: str) -> str:
    """How the command line spells an option."""
    return "-k" if name == "k" else "--" + name.replace("_", "-")


def flattened(options: DataclassInstance) -> dict[str, Any]:
    """Every option's value by its name, whichever group it is in."""
    values: dict[str, Any] = {}
    for option in fields(options):
        value = getattr(options, option.name)
        values |= flattened(value) if _is_group(value) else {option.name: value}
    return values


def changed(options: DataclassInstance) -> dict[str, Any]:
    """The options that differ from their defaults, as keywords."""
    defaults = flattened(type(options)())
    return {name: value for name, value in flattened(options).items() if value != defaults[name]}


def configured[Options: DataclassInstance](kind: type[Options], keywords: Mapping[str, Any]) -> Options:
    """A command's options, from keywords that are checked first."""
    defaults = kind()
    names = flattened(defaults)
    for name in keywords:
        if name not in names:
            close = get_close_matches(name, names, n=1)
            advice = f"Did you mean {close[0]!r}?" if close else f"The options are {', '.join(sorted(names))}."
            raise InputError(f"there is no option {name!r}. {advice}")
    return with_values(defaults, {name: _checked(name, value) for name, value in keywords.items()})


def with_values[Options: DataclassInstance](options: Options, values: Mapping[str, Any]) -> Options:
    """The options with these values, each in the group that it belongs to."""
    changes = {}
    for option in fields(options):
        current = getattr(options, option.name)
        if _is_group(current):
            changes[option.name] = with_values(current, values)
        elif option.name in values:
            changes[option.name] = values[option.name]
    return replace(options, **changes)


def _is_group(value: object) -> bool:
    return is_dataclass(value) and type(value).__module__.startswith("unghost.options")


def _checked(name: str, value: Any) -> Any:
    if name not in _TABLES:
        value = _validated(name, value)
    if name in _REPEATABLE:
        return _several(value)
    if name == "log" and value is not None:
        return Path(value)
    return tuple(value) if name == "seeds" else value


def _validated(name: str, value: Any) -> Any:
    from pydantic import ValidationError

    if type(value).__module__ == "numpy":
        value = value.tolist()
    try:
        _validator(name).validate_python(value, strict=True)
    except ValidationError as error:
        rule = error.errors()[0]["msg"].replace("Input should", "must")
        raise InputError(f"{flag(name)} {rule}, not {value!r:.60}") from None
    return value


@cache
def _validator(name: str) -> TypeAdapter[Any]:
    from pydantic import ConfigDict, TypeAdapter

    return TypeAdapter(_keyword_types()[name], config=ConfigDict(arbitrary_types_allowed=True))


@cache
def _keyword_types() -> dict[str, Any]:
    kinds = (RunKeywords, AuditKeywords, FitKeywords, ServeKeywords)
    return {name: hint for kind in kinds for name, hint in get_type_hints(kind, include_extras=True).items()}


def _several(value: Any) -> tuple[Any, ...]:
    """One item, or a list of them. A list of dicts is one table."""
    if value is None:
        return ()
    if isinstance(value, str | PathLike) or not isinstance(value, Sequence):
        return (value,)
    is_table = any(isinstance(item, Mapping) for item in value)
    return (value,) if is_table else tuple(value)
