"""A digest of what a Python function does: its code and constants, and the plain values and helpers that it reads."""

import dis
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import partial
from hashlib import blake2b
from pathlib import PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType

_PLAIN = (str, bytes, int, float, complex, Enum, PurePath, range, slice, type(None))
# These change when a class is moved in its file, or when its annotations are first read.
_BOOKKEEPING = ("__firstlineno__", "__annotate_func__", "__annotations_cache__")
_DEEPEST = 16


def fingerprint(function: Callable[..., object]) -> str:
    """The same in every process that runs the same program on the same version of Python."""
    return _Walk(_module_of(function)).digest(function, 0)


def _module_of(function: Callable[..., object]) -> str:
    return _module_of(function.func) if isinstance(function, partial) else str(function.__module__)


class _Walk:
    """Looks inside the user's functions, classes and objects. Those of an installed library count by their names."""

    def __init__(self, module: str) -> None:
        self._module = module
        self._digests: dict[int, str] = {}
        self._visited: list[object] = []  # keeps each id in use

    def digest(self, value: object, depth: int) -> str:
        if isinstance(value, _PLAIN):
            return repr(value)
        if id(value) not in self._digests:
            self._visited.append(value)
            self._digests[id(value)] = "itself"
            parts = [self.digest(part, depth + 1) for part in self._parts(value)] if depth < _DEEPEST else []
            if isinstance(value, set | frozenset):
                parts.sort()
            self._digests[id(value)] = blake2b(repr(parts).encode(), digest_size=8).hexdigest()
        return self._digests[id(value)]

    def _parts(self, value: object) -> list[object]:
        match value:
            case list() | tuple() | set() | frozenset():
                return list(value)
            case dict():
                return [part for pair in list(value.items()) for part in pair]
            case partial():
                return [value.func, value.args, value.keywords]
            case MethodType():
                return [value.__func__, value.__self__]
            case BuiltinFunctionType():
                return [value.__qualname__, value.__self__]
            case CodeType():
                return [value.co_code, value.co_consts, value.co_names]
            case FunctionType() if self._is_users(value.__module__):
                return [value.__code__, *_captured(value), *self._globals_of(value)]
            case FunctionType():
                return [value.__module__, value.__qualname__, *_captured(value)]
            case type() if self._is_users(value.__module__):
                members = {name: member for name, member in vars(value).items() if name not in _BOOKKEEPING}
                return [members, value.__bases__]
            case type():
                return [value.__module__, value.__qualname__]
            case ModuleType():
                return [value.__name__]
        attributes: Mapping[str, object] = getattr(value, "__dict__", {})
        if self._is_users(type(value).__module__):
            return [type(value), attributes]
        # A library's client or pipeline says which model it is under one of these names.
        return [type(value), *(attributes.get(name) for name in ("model", "model_name", "name_or_path", "__wrapped__"))]

    def _globals_of(self, function: FunctionType) -> Iterator[object]:
        for name in sorted(set(_globals_read(function.__code__))):
            value = function.__globals__.get(name)
            yield value
            if isinstance(value, ModuleType) and self._is_users(value.__name__):  # as in `settings.MODEL`
                yield [vars(value).get(attribute) for attribute in function.__code__.co_names]

    def _is_users(self, module: str | None) -> bool:
        if module == self._module:
            return True
        package = str(module).partition(".")[0]
        if package in sys.stdlib_module_names or package == "unghost":
            return False
        file = getattr(sys.modules.get(str(module)), "__file__", None) or ""
        return not {"site-packages", "dist-packages"}.intersection(PurePath(file).parts)


def _captured(function: FunctionType) -> Iterator[object]:
    yield from (function.__defaults__, function.__kwdefaults__)
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # the variable has no value yet
            yield cell.cell_contents


def _globals_read(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_read(constant)
