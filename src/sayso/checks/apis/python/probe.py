"""A script for the project's own Python, 3.7 or later: does an installed module have a name?

It imports only the standard library and installed packages, never the project. Questions come as
JSON on stdin, and the answers go to the file that its argument names.
"""

from __future__ import annotations

import builtins
import contextlib
import functools
import importlib
import importlib.util
import inspect
import json
import os
import pkgutil
import re
import sys
from types import FunctionType
from typing import Any

# Importing these does something.
_NEVER = re.compile(r"^(antigravity|this|idlelib|turtledemo)\b|__main__")
_STDLIB = os.path.dirname(os.path.realpath(os.__file__))
# By bundlers such as PyInstaller, by test runners, and by an interactive session.
_SET_ON_SYS = re.compile(r"_MEIPASS|_called_from_test|frozen\w*|ps[12]|last_\w+|tracebacklimit")
_HEAP_TYPE = 1 << 9
# Code that sets an attribute whose name is computed, on the object that `{0}` matches.
_SETS = (
    r"\b(setattr|__setattr__)\(\s*({0}),\s*(?![\s'\"])"
    r"|(\b({0})\.__dict__|\bvars\(({0})\))(\.update|\.setdefault|(\[.*\])? = )"
)
_SETS_GLOBALS = r"(?m)^ +(globals\(\)(\.update|\[.*\] = )|setattr\(sys\.modules)"
# These only put back the attributes that another object of the class had.
_COPIES = re.compile(r"copy|clone|setstate|reduce")


def _is_installed(top: str) -> bool:
    spec = importlib.util.find_spec(top)
    if spec is None:
        raise ModuleNotFoundError(top, name=top)
    places = list(spec.submodule_search_locations or [spec.origin or ""])
    return all(
        place in ("built-in", "frozen")
        or os.path.realpath(place).startswith(_STDLIB)
        or re.search(r"(site|dist)-packages", place)
        for place in places
    )


def _import(name: str) -> Any:
    if _NEVER.search(name) or not _is_installed(name.partition(".")[0]):
        raise LookupError(name)
    return importlib.import_module(name)


def _resolve(dotted: str) -> Any:
    parts = dotted.split(".")
    found = _import(parts[0])
    for end, part in enumerate(parts[1:], 2):
        found = getattr(found, part) if hasattr(found, part) else _import(".".join(parts[:end]))
    return found


def _family(cls: type) -> set[type]:
    """A class and all that derive from it."""
    found, todo = set(), [cls]
    while todo:
        member = todo.pop()
        if member not in found:
            found.add(member)
            todo += type.__subclasses__(member)
    return found


@functools.lru_cache(maxsize=None)  # noqa: UP033
def _preload(dotted: str) -> None:
    with contextlib.suppress(Exception):
        _resolve(dotted)


def _classes(question: dict[str, Any]) -> list[type]:
    """Every class that an object of the named class could belong to."""
    if isinstance(builtin := getattr(builtins, question["cls"], None), type):
        return list(_family(builtin)) if issubclass(builtin, BaseException) else [builtin]
    for module in question["imports"]:
        _preload(module)
    named = [cls for cls in _family(object) if cls.__name__ == question["cls"]]
    return [] if any(map(_is_interface, named)) else [m for cls in named for m in _family(cls)]


def _is_interface(cls: type) -> bool:
    """One such as `typing.IO` says nothing of what else its objects have."""
    is_abstract = cls.__module__ in ("typing", "collections.abc", "numbers")
    return is_abstract or getattr(cls, "_is_protocol", False)


@functools.lru_cache(maxsize=None)  # noqa: UP033 (`cache` needs Python 3.9)
def _source(thing: Any) -> str:
    try:
        return inspect.getsource(thing)
    except (OSError, TypeError):
        return ""


def _module(question: dict[str, Any]) -> dict[str, Any]:
    name = question["name"]
    if "." not in name:
        _is_installed(name)
    else:
        _import(name)
    return {"exists": True}


def _sets_names(function: Any, on: str) -> bool:
    # By `type`, since a lazy object such as Django's settings wakes at any other question.
    function = function.__func__ if type(function) is classmethod else function
    if type(function) is not FunctionType or _COPIES.search(function.__name__):
        return False
    # The names in the bytecode spare reading the source of nearly every function.
    may = {"setattr", "__setattr__", "__dict__", "vars"}.intersection(function.__code__.co_names)
    return bool(may and re.search(_SETS.format(on), _source(function)))


def _gains_attributes(cls: type) -> bool:
    """Whether its own methods give an object attributes that the class does not show."""
    answers_any = hasattr(cls, "__getattr__") or inspect.isfunction(cls.__getattribute__)
    return answers_any or _has_setter(cls, "self|cls")


def _has_setter(cls: type, on: str) -> bool:
    return any(_sets_names(each, on) for base in cls.__mro__ for each in list(vars(base).values()))


def _is_filled_later(owner: Any, name: str) -> bool:
    """Some frameworks set a module's or a class's attributes only once they are running."""
    if owner is sys and _SET_ON_SYS.fullmatch(name):
        return True
    text = _source(inspect.getmodule(owner))
    if re.search(rf"(global |\.){name}\b", text):
        return True
    if inspect.ismodule(owner):
        is_installed = "-packages" in (getattr(owner, "__file__", None) or "")
        return is_installed and bool(re.search(_SETS_GLOBALS, text))
    return _has_setter(owner, "cls") if inspect.isclass(owner) else _gains_attributes(type(owner))


def _member(question: dict[str, Any]) -> dict[str, Any]:
    return _member_of_named(question) if question["dotted"] else _member_of_object(question)


def _member_of_named(question: dict[str, Any]) -> dict[str, Any]:
    name, owner = question["name"], _resolve(question["dotted"])
    if hasattr(owner, name) or _is_filled_later(owner, name):
        return {"exists": True}
    with contextlib.suppress(ModuleNotFoundError):
        if hasattr(owner, "__path__") and _import(f"{owner.__name__}.{name}"):
            return {"exists": True}
    return {"exists": False, "known": dir(owner)}


def _member_of_object(question: dict[str, Any]) -> dict[str, Any]:
    name, classes = question["name"], _classes(question)
    if not classes:
        return {}
    modules = _modules_of(classes)
    is_mentioned = re.compile(rf"\.{name}\b|['\"]{name}['\"]").search
    has_it = any(hasattr(cls, name) or _gains_attributes(cls) for cls in classes)
    if has_it or any(map(is_mentioned, map(_source, modules))):
        return {"exists": True}
    # Anybody may hang an attribute on an object that has a dictionary. A method is seldom added
    # so, but by a function of the class's own module that makes such objects.
    filled = not question["called"] or _is_filled_by(modules, question["cls"])
    takes_any = filled and any(cls.__dictoffset__ for cls in classes)
    return {"exists": False, "known": dir(classes[0]), "doubtful": takes_any}


def _modules_of(classes: list[type]) -> set[Any]:
    bases = {base for cls in classes for base in cls.__mro__}
    return {inspect.getmodule(base) for base in bases if base.__flags__ & _HEAP_TYPE} - {None}


def _is_filled_by(modules: set[Any], cls: str) -> bool:
    functions = [v for module in modules for v in vars(module).values() if type(v) is FunctionType]
    return any(cls in f.__code__.co_names and _sets_names(f, r"\w+") for f in functions)


def _keyword(question: dict[str, Any]) -> dict[str, Any]:
    name = question["name"]
    if question["dotted"]:
        functions = [_resolve(question["dotted"])]
    else:
        functions = [getattr(cls, question["function"]) for cls in _classes(question)]
    known = set()
    for function in functions:
        parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
        known |= {parameter.name for parameter in parameters}
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
            # Where the rest goes is known only for the functions that wrap Popen.
            if function.__module__ != "subprocess":
                return {}
            known |= set(re.findall(r"(\w+)=", _source(sys.modules["subprocess"])))
    return {"exists": name in known, "known": sorted(known)} if functions else {}


def _distribution(question: dict[str, Any]) -> dict[str, Any]:
    metadata = importlib.import_module("importlib.metadata")
    try:
        metadata.distribution(question["name"])
    except metadata.PackageNotFoundError:
        return {"exists": False}
    return {"exists": True}


def _answer(question: dict[str, Any]) -> dict[str, Any]:
    askers = {"import": _module, "member": _member, "keyword": _keyword, "dist": _distribution}
    try:
        return askers[question["kind"]](question)
    except ModuleNotFoundError as error:
        absent = error.name or ""
        if question["kind"] != "import" or not f"{question['name']}.".startswith(f"{absent}."):
            return {}
        parent = sys.modules.get(absent.rpartition(".")[0])
        # Other distributions may add to a namespace package, such as `google.cloud`.
        whole = parent is None or bool(getattr(parent, "__path__", None) and not parent.__file__)
        siblings = pkgutil.iter_modules(getattr(parent, "__path__", [])) if parent else ()
        known = [module.name for module in siblings]
        return {"exists": False, "known": known, "absent": absent, "uninstalled": whole}
    except (Exception, SystemExit):
        return {}


if __name__ == "__main__":
    answers = [_answer(question) for question in json.load(sys.stdin)]
    with open(sys.argv[1], "w", encoding="utf-8") as file:
        json.dump(answers, file)
    os._exit(0)  # An imported package may have started a thread that never ends.
