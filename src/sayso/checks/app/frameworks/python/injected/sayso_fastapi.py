# mypy: ignore-errors
"""Loads a FastAPI app, makes its tables, runs its lifespan, and lists its routes."""

import asyncio
import os
import re
from urllib.parse import quote, urlencode

import sayso_database
import sayso_errors
import sayso_main
from sayso_asgi import Bridge
from sayso_project import PLAN, add_route, is_own, load_app

_PARAMETER = re.compile(r"\{(\w+)(?::(\w+))?\}")
_BY_FORMAT = {
    "uuid": "00000000-0000-4000-8000-000000000001",
    "date": "2024-01-15",
    "date-time": "2024-01-15T12:00:00",
    "time": "12:00:00",
    "email": "sayso@example.com",
    "uri": "https://sayso.invalid/",
}


def start():
    sayso_database.redirect()
    import fastapi
    from starlette.responses import Response

    sayso_errors.watch_responses(Response)
    _allow_unbuilt_folders()
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    app = load_app(lambda value: issubclass(type(value), fastapi.FastAPI))
    app.user_middleware[:] = [each for each in app.user_middleware if not _needs_its_host(each)]
    sayso_database.create_tables()
    sayso_main.prepare()
    bridge = Bridge(app, loop)
    _start_up(bridge)
    sayso_database.create_tables()  # for an engine that the lifespan made
    sayso_database.fill_empty()
    _add_routes(app, "")
    return bridge


def _needs_its_host(middleware):
    name = getattr(middleware.cls, "__name__", "")
    return name in ("TrustedHostMiddleware", "HTTPSRedirectMiddleware")


def _allow_unbuilt_folders():
    """A mounted folder that git ignores, such as a front end's build, starts empty."""
    from starlette.staticfiles import StaticFiles

    usual = StaticFiles.__init__

    def __init__(self, *args, **kwargs):
        folder = str(kwargs.get("directory") or "")
        if is_own(folder) and not os.path.exists(folder) and _is_ignored(folder):
            os.makedirs(folder)
        usual(self, *args, **kwargs)

    StaticFiles.__init__ = __init__


def _is_ignored(folder):
    return not set(os.path.relpath(folder, PLAN["snapshot"]).split(os.sep)).isdisjoint(
        PLAN["ignored"]
    )


def _start_up(bridge):
    try:
        bridge.start_up()
    except Exception as error:
        sayso_errors.continue_without_service(error)


def _add_routes(app, prefix):
    from fastapi import routing

    document = _document(app)
    # Newer versions keep an included router whole, and older ones copy its routes.
    for route in getattr(routing, "iter_route_contexts", iter)(app.routes):
        inner = getattr(route, "app", None)
        if hasattr(inner, "openapi"):
            _add_routes(inner, prefix + route.path)
        elif "GET" in (getattr(route, "methods", None) or ()):
            _add(route, prefix, document)


def _document(app):
    try:
        return app.openapi()
    except Exception:  # the visit to /openapi.json reports it
        return {}


def _add(route, prefix, document):
    if route.name in ("swagger_ui_html", "swagger_ui_redirect", "redoc_html"):
        return  # FastAPI's own pages, whose scripts are on a CDN
    operation = document.get("paths", {}).get(route.path_format, {}).get("get", {})
    required = [each for each in operation.get("parameters", ()) if each.get("required")]
    values = {(p["in"], p["name"]): _value(p, route.path, document) for p in required}
    path = _PARAMETER.sub(lambda m: quote(values.get(("path", m[1]), "1")), route.path)
    query = urlencode({name: value for (place, name), value in values.items() if place == "query"})
    examples = [f"{prefix}{path}?{query}".rstrip("?")] if required else []
    pattern = _PARAMETER.sub(
        lambda m: m[0] if m[2] in ("int", "path") else f"{{{m[1]}}}", route.path
    )
    add_route(prefix + pattern, route.endpoint, examples, _template)


def _template(name):
    return next((path for path in PLAN["templates"] if path.endswith(f"/{name}")), None)


def _value(parameter, path, document):
    """One that the parameter's schema accepts, from the data or the app's own example if any."""
    schema = parameter.get("schema", {})
    for _ in range(4):
        inner = (schema.get("anyOf") or schema.get("allOf") or [schema.get("items", {})])[0]
        name = schema.get("$ref", "").rpartition("/")[2]
        named = document.get("components", {}).get("schemas", {}).get(name, {})
        rest = {k: v for k, v in schema.items() if k not in ("anyOf", "allOf", "items", "$ref")}
        schema = {**rest, **inner, **named}
    given = [*schema.get("enum", ()), *schema.get("examples", ()), parameter.get("example")]
    given += [sayso_database.first_value(path, parameter["name"])]
    given += [_BY_FORMAT.get(schema.get("format", "").rstrip("1345"))]
    return str(next((each for each in given if each is not None), _plain(schema)))


def _plain(schema):
    if schema.get("type") in ("integer", "number"):
        lowest = max(schema.get("minimum", 1), schema.get("exclusiveMinimum", 0) + 1)
        return int(min(lowest, schema.get("maximum", lowest)))
    return "1" * max(schema.get("minLength", 1), 1)
