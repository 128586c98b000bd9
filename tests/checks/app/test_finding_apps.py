"""Which programs a repository's files show, and which changes start them."""

import json
import re
import tomllib

import msgspec
import pytest

from sayso.checks.app import run
from sayso.checks.app.find import find_apps
from sayso.checks.app.frameworks.python.injected.sayso_values import made_up_value
from sayso.config.schema import AppConfig
from sayso.doctor import environment
from sayso.setup import proposal

FLASK = "from flask import Flask\napp = Flask(__name__)\n"
FACTORY = "import flask\ndef create_app(config=None):\n    app = flask.Flask('a')\n    return app\n"
MANAGE = 'setdefault("DJANGO_SETTINGS_MODULE", "{}")\nexecute_from_command_line()\n'


def express(folder="", entry="server.js", **scripts):
    manifest = json.dumps({"scripts": scripts, "dependencies": {"express": "5"}})
    return {f"{folder}package.json": manifest, folder + entry: 'require("express")().listen(1)\n'}


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"app.py": FLASK}, [("Flask", "flask --app app:app run")]),
        (
            {"app.py": "\ufeff" + FLASK.replace("\n", "\r\n")},
            [("Flask", "flask --app app:app run")],
        ),
        ({"shop/__init__.py": FACTORY}, [("Flask", "flask --app shop:create_app run")]),
        (
            {"api/requirements.txt": "", "api/main.py": "api: FastAPI = FastAPI()\n"},
            [("FastAPI in api/", "uvicorn main:api")],
        ),
        ({"manage.py": MANAGE.format("shop.settings")}, [("Django", "python manage.py runserver")]),
        (express(dev="nodemon -w src server.js"), [("Express", "npm run dev")]),
        (express("api/"), [("Express in api/", "node server.js")]),
        (
            {"setup.cfg": "[options.entry_points]\nconsole_scripts =\n  tally = a.b:main\n"},
            [("console scripts", "tally --help")],
        ),
        ({"manage.py": MANAGE.format("tests.settings")}, []),
        ({"examples/hello/app.py": FLASK, "tests/app.py": FLASK}, []),
        (express("examples/hello/", start="node server.js"), []),
        ({"package.json": "[", "pyproject.toml": "scripts = ["}, []),
    ],
)
def test_programs_are_found_from_the_files(context_of, files, found):
    context = context_of(files)
    apps = find_apps(context.change.head, context.config.app)
    assert [(app.name, app.command) for app in apps] == found


@pytest.mark.parametrize(
    ("files", "edit"),
    [
        ({"lib/a.py": "A = 1\n"}, {"lib/a.py": "A = 2\n"}),
        ({"app.py": FLASK}, {"README.md": "Words\n"}),
        ({"app.py": FLASK}, {"tests/test_a.py": "def test_a(): pass\n"}),
        ({"app.py": FLASK}, {"tool/main.go": "package main\n"}),
        (express("api/"), {"other/a.js": "run();\n"}),
    ],
)
def test_a_change_that_no_program_loads_takes_no_snapshot(context_of, files, edit):
    context = context_of(files, *edit.items())
    context.snapshots = None
    assert not run.check(context).routes


@pytest.mark.parametrize(
    ("name", "example", "start"),
    [
        ("DATABASE_URL", "mysql://<user>:<password>@<host>/db", "mysql://sayso:"),
        ("MONGO_URI", "", "mongodb://localhost"),
        ("PAGE_SIZE", "25", "25"),
        ("SESSION_SECRET", "short", "saysoMadeUp"),
        ("API_URL", "your-url-here", "https://sayso.invalid"),
    ],
)
def test_a_missing_variable_gets_a_value_of_the_right_shape(name, example, start):
    assert made_up_value(name, example).startswith(start)


def test_doctor_and_init_show_what_would_be_started(context_of):
    context = context_of({"app.py": FLASK}, toml='[app]\nbrowser = "no-such-browser"')
    app, browser = environment.app_lines(context.change.head, context.config)
    assert "flask --app app:app run" in app.summary
    assert "app.browser" in browser.remedy
    proposed = "\n".join(proposal.app_lines(context.change.head))
    assert "flask --app app:app run" in proposed and tomllib.loads(proposed) == {"app": {}}
    chosen = tomllib.loads(re.sub(r"(?m)^# (?=\w+ = )", "", proposed))["app"]
    assert not msgspec.convert(chosen, AppConfig).enabled
