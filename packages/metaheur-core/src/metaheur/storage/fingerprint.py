"""Fingerprints of a user's code and of the data that it reads, to notice another objective."""

import argparse
import contextlib
import dis
import functools
import hashlib
import importlib.util
import io
import pickle
import sys
import sysconfig
import threading
import types
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_LIBRARY_FOLDERS = tuple({sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")})
#: Values are hashed part by part up to this many parts each, this deep, and this many in all.
_MAX_PARTS, _MAX_DEPTH, _MAX_NAMES = 100, 3, 1000
_TALLY_MODULES = ("builtins.", "collections.", "itertools.", "random.", "numpy.random.")
_HANDLES = (type(threading.Lock()), type(threading.RLock()), io.TextIOWrapper)


@dataclass(frozen=True)
class Fingerprint:
    """`code` covers the functions and the user's own that they call; `data` what they capture.

    `tallies` names the plain numbers, containers and random generators among the data. If the
    function itself changes one of these, it is a counter, a log, a cache or noise.
    """

    code: str
    data: dict[str, str]
    tallies: set[str]

    def digest(self) -> str:
        """One hash of both."""
        return _hash(repr((self.code, sorted(self.data.items()))))


def fingerprint(*functions: Any) -> Fingerprint:
    """Fingerprint functions, classes or callable objects. Comments and layout do not count."""
    walker = _Walker()
    for function in functions:
        walker.visit_callable(function)
    return Fingerprint(_hash(repr(sorted(walker.code))), walker.data, walker.tallies)


class _Walker:
    def __init__(self) -> None:
        self.code: set[str] = set()
        self.data: dict[str, str] = {}
        self.tallies: set[str] = set()
        #: The objects that were hashed part by part, and their names.
        self.opened: dict[int, tuple[str, Any]] = {}
        self._seen: dict[int, Any] = {}
        self._digests: dict[int, tuple[str, Any]] = {}  # Holding a value keeps its id taken.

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
        self.code.add(_code_hash(thing))
        if thing.__defaults__ or thing.__kwdefaults__:
            self._capture(
                f"{thing.__name__}'s defaults", (thing.__defaults__, thing.__kwdefaults__)
            )
        for name, cell in zip(thing.__code__.co_freevars, thing.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # The cell is still empty.
                self._capture(name, cell.cell_contents)
        for name, value in list(vars(thing).items()):
            if not _is_special(name):
                self._capture(f"{thing.__name__}.{name}", value)
        names = sorted({name for code in _nested(thing.__code__) for name in code.co_names})
        self._capture_named(names, thing.__globals__)
        for module in _own_imports(thing):
            self._capture_module(names, module)

    def _visit_class(self, owner: type) -> None:
        for base in owner.__bases__:
            self.visit_code(base)
        for name, member in list(vars(owner).items()):
            member = getattr(member, "__func__", None) or getattr(member, "fget", member)
            if isinstance(member, functools.cached_property):
                member = member.func
            if isinstance(member, types.FunctionType):
                is_generated = _is_special(name) and member.__code__.co_filename == "<string>"
                if not is_generated or name == "__call__":
                    self.visit_code(member, is_root=_label(member).startswith(_label(owner)))
            elif not _is_special(name):
                self._capture(f"{owner.__name__}.{name}", member)

    def _capture_named(self, names: list[str], namespace: dict[str, Any]) -> None:
        for name in names:
            value = namespace.get(name)
            if isinstance(value, types.ModuleType):
                self._capture_module(names, value)
            elif name in namespace and not name.startswith("__"):
                self._capture(name, value)

    def _capture_module(self, names: list[str], module: types.ModuleType) -> None:
        if _is_users(module) and (mark := hash((id(module), *names))) not in self._seen:
            self._seen[mark] = module
            self._capture_named(names, vars(module))

    def _capture(self, name: str, value: Any, depth: int = 0) -> None:
        """Hash a value part by part, so that a counter in it hides no other change."""
        has_room = depth < _MAX_DEPTH and len(self.data) < _MAX_NAMES
        parts = _parts(value) if has_room and id(value) not in self.opened else {}
        if not 0 < len(parts) <= _MAX_PARTS:
            self._hash_value(name, value)
            return
        if type(value) not in (dict, list, tuple):
            self.opened[id(value)] = name, value
        self._hash_value(name, [type(value), *parts])
        for key, part in parts.items():
            self._capture(name + key, part, depth + 1)

    def _hash_value(self, name: str, value: Any) -> None:
        if f"{type(value).__module__}.".startswith(_TALLY_MODULES):
            self.tallies.add(name)
        if id(value) not in self._digests:  # Many parts may share one large array.
            self._digests[id(value)] = self._digest(value), value
        self.data[name] = _hash(self.data.get(name, "") + self._digests[id(value)][0])

    def _digest(self, value: Any) -> str:
        if isinstance(value, set | frozenset):  # Its order differs between processes.
            value = sorted(value, key=repr)
        hasher = _Hasher(self)
        try:
            hasher.dump(value)
        except Exception:  # Connections and some extension objects do not pickle.
            hasher.write(repr(value).encode(errors="replace"))
        return hasher.hash.hexdigest()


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
        if isinstance(thing, _HANDLES):
            return str, (str(getattr(thing, "name", "")),)
        if id(thing) in self._walker.opened:
            return str, (self._walker.opened[id(thing)][0],)
        wrapped = getattr(thing, "__dict__", {}).get("__wrapped__")
        if isinstance(wrapped, types.FunctionType):  # Decorated, cached or compiled by numba.
            self._walker.visit_code(wrapped)
        elif not isinstance(thing, types.FunctionType | type):
            return NotImplemented
        if isinstance(thing, types.FunctionType | type):
            self._walker.visit_code(thing)
        is_own = isinstance(thing, types.FunctionType) and _is_users(thing)
        return str, (_code_hash(thing) if is_own else _label(thing),)  # Lambdas share one label.


def _parts(value: Any) -> dict[str, Any]:
    """The items or attributes of a value, by their suffix; none if it is to be hashed whole."""
    if type(value) in (list, tuple) and len(value) <= _MAX_PARTS:
        return {f"[{index}]": part for index, part in enumerate(value)}
    if type(value) is dict and len(value) <= _MAX_PARTS:
        is_named = all(isinstance(key, str) for key in value)
        return {f"[{key!r}]": part for key, part in list(value.items())} if is_named else {}
    is_own = _is_users(type(value)) and not hasattr(value, "__len__")
    is_record = is_own or isinstance(value, types.SimpleNamespace | argparse.Namespace)
    if not is_record or isinstance(value, type):
        return {}
    state: Any = object.__getstate__(value)  # With slots, it is a pair of dicts.
    groups = state if isinstance(state, tuple) else [state]
    return {f".{key}": part for group in groups for key, part in list((group or {}).items())}


def _code_hash(function: types.FunctionType) -> str:
    return _hash(repr(_describe(function.__code__, function.__doc__)))


def _describe(code: types.CodeType, docstring: str | None = None) -> tuple[Any, ...]:
    constants = []
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            constant = _describe(constant)
        elif isinstance(constant, frozenset):  # Its order differs between processes.
            constant = sorted(map(repr, constant))
        constants.append(None if isinstance(constant, str) and constant == docstring else constant)
    return code.co_code, code.co_names, constants


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)


def _own_imports(function: types.FunctionType) -> Iterator[types.ModuleType]:
    """The user's modules that the function imports in its body, which may not have run yet."""
    for code in _nested(function.__code__):
        if dis.opmap["IMPORT_NAME"] not in code.co_code[::2]:
            continue
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname != "IMPORT_NAME":
                continue
            with contextlib.suppress(Exception):  # The function will report it, if it gets there.
                top = (function.__module__ if level.argval else step.argval).partition(".")[0]
                spec = importlib.util.find_spec(top)
                places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
                if places and not _is_library(top, *places):
                    scope = function.__globals__
                    yield __import__(step.argval, scope, None, names.argval, level.argval)


def _is_users(thing: Any) -> bool:
    """Whether it is defined outside the standard library and the installed packages."""
    name = thing.__name__ if isinstance(thing, types.ModuleType) else thing.__module__ or ""
    return not _is_library(name, getattr(sys.modules.get(name), "__file__", None))


def _is_library(module: str, *paths: str | None) -> bool:
    top = module.partition(".")[0]
    is_installed = (p and (p.startswith(_LIBRARY_FOLDERS) or "site-packages" in p) for p in paths)
    return top == "metaheur" or top in sys.stdlib_module_names or any(is_installed)


def _is_special(name: str) -> bool:
    return name.startswith(("__", "_abc_"))


def _label(thing: Any) -> str:
    return str(getattr(thing, "__qualname__", None) or thing.__name__)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
