"""Fingerprints of a user's code and of the data that it reads, to notice another objective."""

import contextlib
import functools
import hashlib
import pickle
import sys
import sysconfig
import types
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_LIBRARY_FOLDERS = tuple({sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")})
_MAX_PARTS = 100


@dataclass(frozen=True)
class Fingerprint:
    """`code` covers the functions and the user's own that they call; `data` what they capture."""

    code: str
    data: dict[str, str]

    def digest(self) -> str:
        """One hash of both."""
        return _hash(repr((self.code, sorted(self.data.items()))))


def fingerprint(*functions: Any) -> Fingerprint:
    """Fingerprint functions, classes or callable objects. Comments and layout do not count."""
    walker = _Walker()
    for function in functions:
        walker.visit_callable(function)
    return Fingerprint(_hash(repr(sorted(walker.code))), walker.data)


class _Walker:
    def __init__(self) -> None:
        self.code: set[str] = set()
        self.data: dict[str, str] = {}
        self._seen: dict[int, Any] = {}

    def visit_callable(self, function: Any) -> None:
        """Visit what the user passed: its code counts even if it comes from a library."""
        if isinstance(function, functools.partial):
            self._capture("arguments", (function.args, function.keywords))
            self.visit_callable(function.func)
        elif isinstance(function, types.MethodType):
            self._capture("self", function.__self__)
            self.visit_callable(function.__func__)
        elif isinstance(function, types.FunctionType | type):
            self.visit_code(function, is_root=True)
        else:
            self.code.add(_label(function if hasattr(function, "__name__") else type(function)))
            self._capture("self", function)

    def visit_code(self, thing: Any, is_root: bool = False) -> None:
        if id(thing) in self._seen or not (is_root or _is_users(thing)):
            return
        self._seen[id(thing)] = thing
        if isinstance(thing, type):
            self._visit_class(thing)
            return
        self.code.add(_hash(repr(_describe(thing.__code__, thing.__doc__))))
        if thing.__defaults__ or thing.__kwdefaults__:
            self._capture(
                f"{thing.__name__}'s defaults", (thing.__defaults__, thing.__kwdefaults__)
            )
        for name, cell in zip(thing.__code__.co_freevars, thing.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # The cell is still empty.
                self._capture(name, cell.cell_contents)
        names = sorted(set(_names(thing.__code__)))
        self._capture_named(names, thing.__globals__)

    def _visit_class(self, owner: type) -> None:
        for base in owner.__bases__:
            self.visit_code(base)
        for name, member in list(vars(owner).items()):
            member = getattr(member, "__func__", None) or getattr(member, "fget", member)
            if isinstance(member, types.FunctionType):
                if not member.__code__.co_filename.startswith("<string>") or name == "__call__":
                    self.visit_code(member, is_root=_label(member).startswith(_label(owner)))
            elif not name.startswith("_"):
                self._capture(f"{owner.__name__}.{name}", member)

    def _capture_named(self, names: list[str], namespace: dict[str, Any]) -> None:
        for name in names:
            value = namespace.get(name)
            if not isinstance(value, types.ModuleType):
                if name in namespace and not name.startswith("__"):
                    self._capture(name, value)
            elif _is_users(value) and (mark := hash((id(value), *names))) not in self._seen:
                self._seen[mark] = value
                self._capture_named(names, vars(value))

    def _capture(self, name: str, value: Any) -> None:
        """Hash an object or a dict part by part, so that a counter in it hides no other change."""
        parts = value if type(value) is dict else None
        if _is_users(type(value)) and not hasattr(value, "__len__"):
            self.visit_code(type(value))
            parts = getattr(value, "__dict__", None)
        if parts and len(parts) <= _MAX_PARTS and all(isinstance(key, str) for key in parts):
            for key, part in list(parts.items()):
                self._hash_value(f"{name}.{key}", part)
        else:
            self._hash_value(name, value)

    def _hash_value(self, name: str, value: Any) -> None:
        hasher = _Hasher(self)
        try:
            hasher.dump(value)
        except Exception:  # Files, locks and extension objects do not pickle.
            hasher.write(repr(value).encode(errors="replace"))
        self.data[name] = _hash(self.data.get(name, "") + hasher.hash.hexdigest())


class _Hasher(pickle.Pickler):
    """Pickles into a hash, never into a file, and hands code that it meets to the walker."""

    def __init__(self, walker: _Walker) -> None:
        self.hash = hashlib.sha256()
        self._walker = walker
        super().__init__(types.SimpleNamespace(write=self.write), protocol=5)

    def write(self, data: Any) -> None:
        self.hash.update(data.raw() if isinstance(data, pickle.PickleBuffer) else data)

    def reducer_override(self, thing: Any) -> Any:
        if thing is str:
            return NotImplemented
        if isinstance(thing, types.ModuleType):
            return str, (thing.__name__,)
        wrapped = getattr(thing, "__dict__", {}).get("__wrapped__")
        if isinstance(wrapped, types.FunctionType):  # Decorated, cached or compiled by numba.
            self._walker.visit_code(wrapped)
        elif not isinstance(thing, types.FunctionType | type):
            return NotImplemented
        if isinstance(thing, types.FunctionType | type):
            self._walker.visit_code(thing)
        return str, (_label(thing),)


def _describe(code: types.CodeType, docstring: str | None = None) -> tuple[Any, ...]:
    constants = []
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            constant = _describe(constant)
        elif isinstance(constant, frozenset):  # Its order differs between processes.
            constant = sorted(map(repr, constant))
        constants.append(None if isinstance(constant, str) and constant == docstring else constant)
    return code.co_code, code.co_names, constants


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)


def _is_users(thing: Any) -> bool:
    """Whether it is defined outside the standard library and the installed packages."""
    name = thing.__name__ if isinstance(thing, types.ModuleType) else thing.__module__ or ""
    path = getattr(sys.modules.get(name), "__file__", None) or ""
    is_library = name.partition(".")[0] in {"metaheur", *sys.stdlib_module_names}
    return not (is_library or path.startswith(_LIBRARY_FOLDERS) or "site-packages" in path)


def _label(thing: Any) -> str:
    return str(getattr(thing, "__qualname__", None) or thing.__name__)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
