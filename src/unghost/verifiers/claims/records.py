"""Passages that are JSON: their fields as short statements."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import orjson

from unghost.verifiers.protocol import Passage

SHORT_VALUE = 80  # characters; a longer value is prose
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z][a-z]{2})|[_\s]+")


class Field(NamedTuple):
    """A value with the keys that lead to it. `owner` is the name of the object that holds it."""

    path: tuple[str, ...]
    value: str | float | bool | None
    owner: str = ""
    source: str | None = None

    @property
    def label(self) -> str:
        return " ".join(map(spaced, self.path[-2:]))

    @property
    def truth(self) -> bool | None:
        """Whether the field says that something is so. Any value but a denial does, and null does not say."""
        if self.value is None:
            return None
        return self.value is not False and str(self.value).lower() not in ("no", "false", "none")

    @property
    def statement(self) -> str:
        value = self.value
        if value is None:
            value = "unknown"
        elif isinstance(value, bool):
            value = "yes" if value else "no"
        return f"{self.label}: {value}." if self.path else f"{value}."

    @property
    def quote(self) -> str:
        return f"{'.'.join(self.path)}: {orjson.dumps(self.value).decode()}".removeprefix(": ")


def spaced(name: str) -> str:
    """A key as words: OutdoorSeating and outdoor_seating have two."""
    return _WORD_BREAK.sub(" ", name)


def fields_in(passage: Passage) -> list[Field] | None:
    """The fields of a JSON object or array, or None if the text is not one."""
    if not passage.text.lstrip().startswith(("{", "[")):
        return None
    try:
        return [field._replace(source=passage.source) for field in _fields(orjson.loads(passage.text), (), "")]
    except orjson.JSONDecodeError, RecursionError:
        return None


def _fields(value: object, path: tuple[str, ...], owner: str, listed: bool = False) -> Iterator[Field]:
    if isinstance(value, dict):
        owner = _name(value, listed) or owner
        for name, member in value.items():
            yield from _fields(member, (*path, name[:SHORT_VALUE]), owner)
    elif isinstance(value, list):
        for member in value:
            yield from _fields(member, path, owner, listed=True)
    elif value is None or isinstance(value, str | int | float):
        yield Field(path, value, owner)


def _name(members: dict[str, object], listed: bool) -> str | None:
    """What an object is called: its name or title, or else, for one of a list, its first few words."""
    texts = {key: text for key, text in members.items() if isinstance(text, str) and len(text) <= SHORT_VALUE}
    names = [text for key, text in texts.items() if key.lower().endswith(("name", "title"))]
    if listed:
        names += [text for text in texts.values() if len(text.split()) <= 3 and any(map(str.isalpha, text))]
    return names[0] if names else None
