# mypy: ignore-errors
"""What sayso told this process of the project, and how it tells sayso what it finds."""

import importlib
import inspect
import json
import os
import re
import sys

# Written by `frameworks/python/launch.py`.
PLAN = json.loads(os.environ["SAYSO_APP_PLAN"])
ROOT, SCRATCH = PLAN["snapshot"], PLAN["scratch"]


def notify(**notice):
    with open(os.environ["SAYSO_APP_NOTICES"], "a", encoding="utf-8") as file:
        file.write(json.dumps(notice) + "\n")


def is_own(path):
    """Whether a file is the project's, and not that of a package installed in its folder."""
    path = os.path.abspath(path) if path and not path.startswith("<") else ""
    return path.startswith(ROOT + os.sep) and "site-packages" not in path


def own_modules():
    # Not `getattr`, which would wake a lazy module.
    modules = (each for each in list(sys.modules.values()) if type(each) is type(sys))
    return [module for module in modules if is_own(vars(module).get("__file__"))]


def read(path):
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read()


def load_app(is_app):
    """The application object that the plan names, or else any that its module holds."""
    module = importlib.import_module(PLAN["module"])
    if PLAN["factory"]:
        return _inner(_call(getattr(module, PLAN["factory"])), is_app)
    named = [vars(module).get(name) for name in (PLAN["variable"], "app", "application")]
    for value in (*named, *vars(module).values()):
        if is_app(_inner(value, is_app)):
            return _inner(value, is_app)
    raise Unstartable(f"{PLAN['module']} holds no application")


def _inner(value, is_app):
    """Middleware and wrappers keep the application in one of these."""
    for _ in range(5):
        if is_app(value) or not type(value).__module__.startswith(_WRAPPERS):
            break
        value = getattr(value, "other_asgi_app", None) or getattr(value, "app", None)
    return value


_WRAPPERS = ("starlette", "fastapi", "werkzeug", "socketio", "connexion", "sentry_sdk")


def _call(factory):
    """By custom, a factory's one required argument is the name of a configuration."""
    parameters = inspect.signature(factory).parameters.values()
    required = [p for p in parameters if p.default is p.empty and p.kind == p.POSITIONAL_OR_KEYWORD]
    if not required:
        return factory()
    for name in ("development", "dev", "default"):
        try:
            return factory(name)
        except Exception as error:
            if name not in str(error):
                raise
    raise Unstartable(f"{factory.__name__}() needs an argument")


class Unstartable(Exception):
    """sayso's way to start the app does not fit it, which is no fault of the app's."""


def add_route(path, view, examples=(), templates=lambda name: None):
    """`templates` gives the file of a template's name."""
    places = list(_places(view))
    names = {name for _, _, source in places for name in _template_names(source)}
    files = [file for file, _, _ in places] + sorted(filter(is_own, map(templates, names)))
    route = {"path": path, "files": list(dict.fromkeys(files)), "examples": list(examples)}
    notify(route=dict(route, lines=places[0][1] if places else None))


def _template_names(source):
    return re.findall(r"""["']([\w./-]+\.(?:html?|jinja2?|j2|xml))["']""", source)


def _places(view):
    """The project's files behind a view, each with its lines and source: the view's own first."""
    for each in view.__mro__ if inspect.isclass(view) else (_unwrapped(view),):
        try:
            file = inspect.getsourcefile(each)
            if is_own(file):
                lines, first = inspect.getsourcelines(each)
                yield os.path.abspath(file), [first, first + len(lines) - 1], "".join(lines)
        except (OSError, TypeError):
            continue


def _unwrapped(view):
    view = inspect.unwrap(getattr(view, "func", view))
    return view if inspect.isroutine(view) else type(view)
