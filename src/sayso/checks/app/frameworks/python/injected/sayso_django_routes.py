# mypy: ignore-errors
"""Lists a Django site's routes, with real values for their parameters where a row has some."""

import contextlib
import inspect
import re
from urllib.parse import quote

from sayso_project import add_route, is_own

_ANY_UUID = "00000000-0000-4000-8000-000000000001"


def add_routes():
    from django.conf import settings
    from django.urls import get_resolver
    from django.utils import translation

    with translation.override(settings.LANGUAGE_CODE):
        for pattern, entry in _walk(get_resolver().url_patterns, ""):
            _add(pattern, entry.callback)
    _add_admin_pages()


def _walk(entries, prefix):
    for entry in entries:
        pattern = prefix + entry.pattern.regex.pattern.lstrip("^")
        if not hasattr(entry, "url_patterns"):
            yield pattern, entry
        elif entry.app_name not in ("admin", "djdt") and _holds_own_views(entry):
            yield from _walk(entry.url_patterns, pattern)


def _holds_own_views(resolver):
    """A package's own URLs are its maintainers' to test, and would use up the time."""
    file = getattr(resolver.urlconf_module, "__file__", None)
    return file is None or is_own(file)


def _add(pattern, callback):
    from django.utils.regex_helper import normalize

    view = getattr(callback, "view_class", None) or getattr(callback, "cls", None) or callback
    actions = getattr(callback, "actions", None)
    if (actions and "get" not in actions) or (inspect.isclass(view) and not _gets(view, actions)):
        return
    form, names = normalize(pattern)[0]
    if "format" in names or (form == "" and pattern.rstrip("$\\Z")):
        return  # the same view with a suffix, or a pattern that Django cannot reverse
    if getattr(getattr(view, "get", None), "__qualname__", "").startswith("api_view."):
        view = inspect.getclosurevars(view.get).nonlocals.get("func", view)
    path = "/" + form % {name: "{" + name + _kind(pattern, name) + "}" for name in names}
    add_route(path, view, _examples(pattern, form, names, view), _template)


def _gets(view, actions):
    return bool(actions) or hasattr(view, "get") or not hasattr(view, "post")


def _kind(pattern, name):
    if re.search(rf"\(\?P<{name}>(\[0-9\]|\\d)", pattern):
        return ":int"
    return ":path" if re.search(rf"\(\?P<{name}>\.[+*]", pattern) else ""


def _template(name):
    from django.template.loader import get_template

    with contextlib.suppress(Exception):
        return get_template(name).origin.name


def _examples(pattern, form, names, view):
    if not names:
        return []
    rows = [row for row in map(_first_row, _models(view, form)) if row is not None]
    choices = [{name: _field(row, name) for name in names} for row in rows]
    choices += [dict.fromkeys(names, value) for value in ("1", _ANY_UUID, "2024", "a")]
    paths = (form % values for values in choices)
    return ["/" + quote(path) for path in paths if re.match(pattern, path)][:1]


def _models(view, form):
    """The view's own model, and then those that its source or its path names."""
    from django.apps import apps

    queryset = getattr(view, "queryset", None)
    own = getattr(view, "model", None) or getattr(queryset, "model", None)
    source = form
    with contextlib.suppress(OSError, TypeError):
        source += inspect.getsource(view)
    places = {m: source.lower().find(m.__name__.lower()) for m in apps.get_models()}
    named = sorted((model for model in places if places[model] >= 0), key=places.get)
    return [own] if hasattr(own, "_default_manager") else named[:3]


def _first_row(model):
    with contextlib.suppress(Exception):
        return model._default_manager.first()


def _field(row, name):
    for attribute in (name, name.rpartition("_")[2], "pk"):
        with contextlib.suppress(Exception):
            value = getattr(row, attribute)
            return str(getattr(value, "pk", value))
    return "1"


def _add_admin_pages():
    """The list and the form of each model for which the project has an admin class."""
    with contextlib.suppress(Exception):  # the admin is not installed, or has no URL
        from django.contrib import admin
        from django.urls import reverse

        for model, options in admin.site._registry.items():
            if is_own(inspect.getsourcefile(type(options))):
                name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
                for page in ("changelist", "add"):
                    add_route(reverse(f"{name}_{page}"), type(options))
