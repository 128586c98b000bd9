# mypy: ignore-errors
"""Loads a Flask app, makes its tables, and lists its routes."""

import contextlib
import re
from urllib.parse import quote

import sayso_database
import sayso_errors
import sayso_main
from sayso_project import add_route, load_app
from sayso_values import made_up_value

_PARAMETER = re.compile(r"<(?:(\w+)(?:\(([^)]*)\))?:)?(\w+)>")
_MAKES_TABLES = re.compile(r"(init|create|setup)[-_]?(db|database|tables)|db[-_]?(init|create)")
_KINDS = {"int": ":int", "float": ":int", "path": ":path"}


def start():
    sayso_database.redirect()
    import flask
    from werkzeug.wrappers import Response

    sayso_errors.watch_responses(Response)
    app = load_app(lambda value: issubclass(type(value), flask.Flask))
    app.config.update(SERVER_NAME=None, TRUSTED_HOSTS=None, PROPAGATE_EXCEPTIONS=False)
    app.secret_key = app.secret_key or made_up_value("SECRET_KEY")
    with app.app_context():
        _create_tables(app)
    sayso_main.prepare()
    sayso_database.fill_empty()
    for rule in app.url_map.iter_rules():
        if "GET" in (rule.methods or ("GET",)) and rule.endpoint.rpartition(".")[2] != "static":
            _add(app, rule)
    _mark_parameters(app)
    return app


def _create_tables(app):
    # Flask-SQLAlchemy 2 makes its engine when it is first asked for one.
    with contextlib.suppress(Exception):
        app.extensions["sqlalchemy"].db.get_engine()
    for name in filter(_MAKES_TABLES.fullmatch, app.cli.commands):
        app.test_cli_runner().invoke(args=[name])
    sayso_database.create_tables(_upgrade if "migrate" in app.extensions else None)


def _upgrade():
    import flask_migrate

    flask_migrate.upgrade(revision="heads")


def _add(app, rule):
    view = app.view_functions.get(rule.endpoint)
    path = _PARAMETER.sub(lambda m: "{" + m[3] + _KINDS.get(m[1], "") + "}", rule.rule)

    def value(match):
        if match[1] == "any":
            return match[2].split(",")[0].strip(" '\"")
        found = sayso_database.first_value(path, match[3])
        is_uuid = match[1] == "uuid"
        return quote(found) if found else "00000000-0000-4000-8000-000000000001" * is_uuid

    def template(name):
        with contextlib.suppress(Exception):
            return app.jinja_env.loader.get_source(app.jinja_env, name)[1]

    values = [value(match) for match in _PARAMETER.finditer(rule.rule)]
    examples = [_PARAMETER.sub(value, rule.rule)] if values and all(values) else []
    add_route(path, getattr(view, "view_class", view), examples, template)


def _mark_parameters(app):
    import flask

    def mark(sender, **_):
        flask.request.environ["sayso.guessed"] = bool(flask.request.view_args)

    with contextlib.suppress(RuntimeError):  # before Flask 2.3, signals need blinker
        flask.request_started.connect(mark, app, weak=False)
