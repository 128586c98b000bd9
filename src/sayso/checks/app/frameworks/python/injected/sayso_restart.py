# mypy: ignore-errors
"""Starts the app again, with what it lacked: a variable, or a local settings file."""

import glob
import importlib.machinery
import importlib.util
import json
import os
import re
import sys
import traceback

from sayso_errors import CODE_ITSELF, chain, frames
from sayso_project import PLAN, is_own, read
from sayso_values import MARK, made_up_value

_MAX_STARTS = 8
_NAME = re.compile(r"\b[A-Z][A-Z0-9_]+\b")
_LACKS = re.compile(
    r"(?i)None|not (set|found|defined|configured|provided)|missing|required|must|empty|environ"
    r"|variable|KeyError"
)
# A read with no default, by the standard library, django-environ, environs or decouple.
_REQUIRED = re.compile(
    r"""(?:environ\[|\b(?:env|config)(?:\.(\w+))?\()\s*["']([A-Z]\w+)["']\s*"""
    r"(?:\](?!\s*=[^=])|\)|,\s*cast=(\w+)\))"
)
# By the start of a type's name, or of the name of pydantic's error for it.
_BY_TYPE = {
    "int": "1",
    "float": "1",
    "bool": "false",
    "list": "[]",
    "json": "{}",
    "dict": "{}",
    "url": f"https://{MARK}.invalid",
}
_asked = {}  # the variables that were looked for in vain, and whether the project had no default


def watch():
    kind = type(os.environ)
    usual = kind.__getitem__

    def __getitem__(self, name):
        try:
            return usual(self, name)
        except KeyError:
            _asked[name] = _asked.get(name) or _has_no_default(sys._getframe(1))
            raise

    kind.__getitem__ = __getitem__
    for module, path in PLAN["examples"].items():
        sys.meta_path.append(_Example(module, path))
    return lambda: setattr(kind, "__getitem__", usual)


def _has_no_default(frame):
    while frame.f_code.co_name in ("get", "getenv") and not is_own(frame.f_code.co_filename):
        if frame.f_locals.get("default") is not None:
            return False
        frame = frame.f_back
    return is_own(frame.f_code.co_filename)


class _Example:
    def __init__(self, module, path):
        self._module, self._path = module, path

    def find_spec(self, name, path=None, target=None):
        if name != self._module:
            return None
        loader = importlib.machinery.SourceFileLoader(name, self._path)
        return importlib.util.spec_from_file_location(name, self._path, loader=loader)


def again_if_it_helps(error):
    """Replaces this process, or returns where nothing that can be made up explains the error."""
    values = {n: v for n, v in _values(error).items() if os.environ.get(n) != v}
    examples = _example_module(error)
    if PLAN["starts"] >= _MAX_STARTS or not (values or examples):
        return
    plan = dict(
        PLAN,
        starts=PLAN["starts"] + 1,
        made_up=sorted({*PLAN["made_up"], *values}),
        examples={**PLAN["examples"], **examples},
    )
    env = {**_first_environment, **values, "SAYSO_APP_PLAN": json.dumps(plan)}
    env = {name: value for name, value in env.items() if value is not None}
    os.chdir(_first_folder)
    os.execve(sys.executable, [sys.executable, *_first_arguments], env)


_first_environment, _first_folder, _first_arguments = dict(os.environ), os.getcwd(), sys.argv[:]


def _example_module(error):
    """`local_settings.py.example`, for a `local_settings.py` that each developer makes."""
    for each in chain(error):
        name = each.name if isinstance(each, ModuleNotFoundError) else None
        for folder in filter(is_own, (os.path.join(f, "x") for f in sys.path if name)):
            stem = glob.escape(os.path.join(os.path.dirname(folder), *name.split(".")))
            for path in sorted(glob.glob(f"{stem}[._-]*")):
                is_example = re.search(r"[._-](example|sample|template|dist)(\.py)?$", path)
                if is_example and ".py" in path and name not in PLAN["examples"]:
                    return {name: path}
    return {}


def _values(error):
    if isinstance(error, CODE_ITSELF):
        return {}
    for each in chain(error):
        if type(each).__module__.startswith("pydantic") and hasattr(each, "errors"):
            return dict(_of_settings(each))
    words = "\n".join(f"{type(each).__name__} {each}" for each in chain(error))
    return _of_wrong_shape(words) or (_of_lookups(error, words) if _LACKS.search(words) else {})


def _of_wrong_shape(words):
    """For a made-up value that has to be JSON, or a number."""
    field = re.search(r'error parsing value for field "(\w+)"', words)
    if field:
        return {name: "[]" for name in PLAN["made_up"] if name.endswith(field[1].upper())}
    unshaped = [name for name in PLAN["made_up"] if os.environ.get(name) == MARK]
    return dict.fromkeys(unshaped, "1") if f"'{MARK}'" in words else {}


def _of_lookups(error, words):
    own = [f for f in traceback.extract_tb(error.__traceback__) if is_own(f.filename)][-1:]
    unset = {name for name in _asked if name not in os.environ}
    names = unset & set(_NAME.findall(" ".join([words, *(frame.line or "" for frame in own)])))
    names = names or {name for name in unset if _asked[name] and _NAME.fullmatch(name)}
    values = {name: made_up_value(name) for name in names}
    # The file's other variables at once, since each start takes seconds.
    for frame in own if names else ():
        for method, name, cast in _REQUIRED.findall(read(frame.filename)):
            if name not in os.environ:
                values[name] = _typed(name, (method or cast).replace("list", ""))
    return values


def _typed(name, kind):
    value = made_up_value(name)
    fits = (kind.startswith(("int", "float")) and value.isdigit()) or (
        "://" in value and "url" in kind
    )
    return value if fits else next((v for k, v in _BY_TYPE.items() if kind.startswith(k)), value)


def _of_settings(error):
    """pydantic names each field that is missing, or whose made-up value has the wrong type."""
    found = (
        frame.f_locals.get(n) for frame in frames(error) for n in ("self", "__pydantic_self__")
    )
    kinds = (type(each) for each in found)
    settings = [k for k in kinds if any(base.__name__ == "BaseSettings" for base in k.__mro__)]
    if not settings:
        return
    kind = settings[-1]
    config = getattr(kind, "model_config", None) or vars(kind.__config__)
    for problem in (problem for problem in error.errors() if problem["loc"]):
        field = getattr(kind, "model_fields", {}).get(problem["loc"][0])
        prefix = config.get("env_prefix", "") if field or not hasattr(kind, "model_fields") else ""
        name = prefix + (config.get("env_nested_delimiter") or "_").join(map(str, problem["loc"]))
        name = name if config.get("case_sensitive") else name.upper()
        if name in PLAN["made_up"] and field and not field.is_required():
            yield name, None  # its default will do
        elif problem["type"].endswith("missing") or name in PLAN["made_up"]:
            yield name, _for_field(name, getattr(field, "annotation", None), problem["type"])


def _for_field(name, annotation, problem):
    if hasattr(annotation, "model_fields"):  # a group of settings, which is given as JSON
        fields = {n: f.annotation for n, f in annotation.model_fields.items() if f.is_required()}
        return json.dumps({n: _for_field(f"{name}_{n}", fields[n], "missing") for n in fields})
    choices = [each for each in getattr(annotation, "__args__", ()) if isinstance(each, str)]
    choices += [str(each.value) for each in getattr(annotation, "__members__", {}).values()]
    if choices:
        return next((c for c in choices if c.lower().startswith(("dev", "local"))), choices[0])
    kind = getattr(annotation, "__name__", str(annotation)).lower()
    for word, like in (("postgres", "DATABASE_URL"), ("redis", "REDIS_URL"), ("email", "EMAIL")):
        if word in kind:
            return made_up_value(like)
    if not problem.endswith("missing"):
        kind = problem.rpartition(".")[2]
    return _typed(name, "url" if "url" in kind else kind) or made_up_value("URL")
