"""Real servers and commands, started by `sayso check` with no config."""

from pathlib import Path

import pytest

from support.apps import IGNORED, NO_BROWSER, from_app, gaps, install_express, statuses
from support.tools import need

pytestmark = pytest.mark.usefixtures("has_sandbox")

FLASK = {
    **IGNORED,
    "sayso.toml": NO_BROWSER,
    ".env.example": "MAIL_API_KEY=your-key-here\n",
    "app.py": """
        import os
        import socket

        from flask import Flask, abort

        app = Flask(__name__)
        KEY = os.environ["MAIL_API_KEY"]
        PRICES = {"tea": 3}


        @app.get("/")
        def home():
            return "Welcome"


        @app.get("/prices")
        def prices():
            return {"tea": PRICES["tea"]}


        @app.get("/old")
        def old():
            return PRICES["coffee"]


        @app.get("/account")
        def account():
            abort(401)
        """,
}

NEEDING_MORE = """
@app.get("/stock")
def stock():
    socket.socket().connect(("127.0.0.1", 1))

@app.get("/region")
def region():
    return os.environ["SHOP_REGION"]

"""


def test_each_flask_route_is_blamed_only_for_what_the_change_did(project):
    project.commit(FLASK)
    project.edit("app.py", '{"tea": 3}', '{"green tea": 3}')
    project.edit("app.py", '@app.get("/old")', NEEDING_MORE + '@app.get("/old")')
    report = project.check()
    assert statuses(report) == {
        "/": "worked",
        "/prices": "broken",
        "/old": "broken-before",
        "/account": "login",
        "/stock": "service",
        "/region": "service",
    }
    (found,) = from_app(report)
    assert (report.verdict, found["rule"]) == ("fail", "broken-route")
    assert (found["path"], found["line"]) == ("app.py", 18)
    assert "/prices" in found["message"] and "KeyError: 'tea'" in found["message"]


def test_a_change_that_a_route_ran_passes_without_tests(project):
    project.commit(FLASK)
    project.edit("app.py", "Welcome", "Hello")
    project.edit("app.py", '    return PRICES["coffee"]', '    return {"tea": PRICES["tea"]}')
    assert project.check().verdict == "pass"
    assert project.git("status", "--porcelain", "--ignored") == "M app.py"


def test_a_broken_page_has_its_own_error_and_a_screenshot(project):
    need("chromium")
    pictures = """
        @app.errorhandler(500)
        def sorry(error):
            return '<img src="/old">', 500
        """
    project.commit({**FLASK, "sayso.toml": "", "app.py": FLASK["app.py"] + pictures})
    project.edit("app.py", '"Welcome"', "1 / 0")
    (found,) = from_app(project.check())
    assert "ZeroDivisionError" in found["message"]
    assert Path(found["screenshot"]).read_bytes().startswith(b"\x89PNG")


def test_a_fastapi_app_gets_a_database_in_place_of_its_postgresql(project):
    main = """
        import os

        from fastapi import FastAPI
        from sqlalchemy import Column, Integer, create_engine, select
        from sqlalchemy.orm import Session, declarative_base

        engine, Base = create_engine(os.environ["DATABASE_URL"]), declarative_base()
        app = FastAPI()


        class Order(Base):
            __tablename__ = "orders"
            id = Column(Integer, primary_key=True)


        @app.get("/orders")
        def orders(limit: int):
            with Session(engine) as session:
                return session.scalars(select(Order.id).limit(limit)).all()
        """
    project.commit({**IGNORED, "api/main.py": main})
    project.edit("api/main.py", "Order.id", "Order.number")
    report = project.check()
    assert statuses(report)["/orders"] == "broken"
    assert "AttributeError" in from_app(report)[0]["message"]


DJANGO = {
    **IGNORED,
    "sayso.toml": NO_BROWSER,
    "manage.py": """
        import os

        from django.core.management import execute_from_command_line

        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "notes.settings")
        execute_from_command_line()
        """,
    "notes/__init__.py": "",
    "notes/settings.py": """
        SECRET_KEY, ROOT_URLCONF = "test", "notes.urls"
        DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
        INSTALLED_APPS = [
            *(f"django.contrib.{name}" for name in ("auth", "contenttypes", "sessions")), "notes"
        ]
        MIDDLEWARE = [
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}}
        """,
    "notes/models.py": """
        from django.db import models


        class Note(models.Model):
            title = models.CharField(max_length=20)
        """,
    "notes/migrations/__init__.py": "",
    "notes/migrations/0001_initial.py": """
        from django.db import migrations, models


        class Migration(migrations.Migration):
            fields = [
                ("id", models.AutoField(primary_key=True, serialize=False, auto_created=True)),
                ("title", models.CharField(max_length=20)),
            ]
            operations = [migrations.CreateModel("Note", fields)]
        """,
    "notes/urls.py": """
        from django.contrib.auth.decorators import login_required
        from django.http import HttpResponse
        from django.urls import path

        from notes.models import Note


        @login_required
        def mine(request):
            return HttpResponse(request.user.username)


        def note(request, pk):
            return HttpResponse(", ".join(each.title for each in Note.objects.filter(pk=pk)))


        urlpatterns = [path("mine/", mine), path("notes/<int:pk>/", note)]
        """,
}


def test_a_django_site_is_migrated_and_visited_as_a_user(project):
    project.commit({**DJANGO, "sayso.toml": f"{NO_BROWSER}[gates]\nenabled = false\n"})
    project.edit("notes/urls.py", "user.username", "user.nickname")
    project.edit("notes/models.py", "    title", "    done = models.BooleanField()\n    title")
    report = project.check()
    assert statuses(report) == {"/mine/": "broken", "/notes/{pk:int}/": "broken"}
    messages = " ".join(finding["message"] for finding in from_app(report))
    assert "nickname" in messages and "no such column" in messages


EXPRESS = {
    **IGNORED,
    "package.json": '{"scripts": {"dev": "nodemon server.js"}, "dependencies": {"express": "*"}}',
    "server.js": """
        const express = require("express");
        const app = express();
        app.use("/api/orders", require("./orders"));
        app.use((error, request, response, next) => response.status(500).json({}));
        app.listen(3000);
        """,
    "orders.js": """
        const router = (module.exports = require("express").Router());
        const orders = [{ id: "a7", lines: [] }];
        router.get("/", (request, response) => response.json(orders));
        router.get("/:id", (request, response) => {
          response.json(orders.find((order) => order.id === request.params.id).lines);
        });
        """,
}


@pytest.mark.parametrize("package", ["express", "express4"])
def test_an_error_that_an_express_app_hides_is_found_with_a_real_id(project, package):
    project.commit(EXPRESS)
    install_express(project, package)
    project.edit("orders.js", ".lines);", ".items.length);")
    report = project.check()
    assert statuses(report) == {"/api/orders": "worked", "/api/orders/{id}": "broken"}
    (found,) = from_app(report)
    assert (found["path"], found["line"]) == ("orders.js", 5)
    assert "/api/orders/a7" in found["message"] and "TypeError" in found["message"]


def test_a_server_that_no_longer_starts_fails(project):
    project.commit(EXPRESS)
    install_express(project)
    project.edit("server.js", "app.listen", 'app.get("*", () => {});\napp.listen')
    report = project.check()
    (found,) = from_app(report)
    assert (report.verdict, found["rule"], found["path"]) == ("fail", "does-not-start", "server.js")


def test_a_server_that_waits_for_mongodb_still_serves_what_needs_none(project):
    project.commit(EXPRESS)
    install_express(project)
    waits = """
        const mongoose = require("mongoose");
        const Note = mongoose.model("Note", new mongoose.Schema({ title: String }));
        app.get("/notes", async (request, response) => response.json(await Note.find()));
        mongoose.connect("mongodb://127.0.0.1:1/shop").then(() => app.listen(3000));
        """
    project.edit("server.js", "app.listen(3000);", waits)
    found = statuses(project.check())
    assert (found["/api/orders"], found["/notes"]) == ("worked", "service")


def test_commands_are_run_with_help(project):
    project.commit(
        {
            **IGNORED,
            "pyproject.toml": '[project]\nname = "tally"\nscripts = {tally = "tally.cli:main"}\n',
            "tally/__init__.py": "",
            "tally/cli.py": "from argparse import *\ndef main(): ArgumentParser().parse_args()\n",
            "package.json": '{"name": "count", "bin": "count.js"}',
            "count.js": '#!/usr/bin/env node\nconsole.log("usage");\n',
        }
    )
    project.edit("tally/cli.py", "ArgumentParser()", "ArgumentParser(1, prog=2)")
    project.edit("count.js", "usage", "Usage")
    assert statuses(project.check()) == {"tally --help": "broken", "count --help": "worked"}


OWN_SERVER = """
    import http.server
    import sys


    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.headers["Cookie"] == "user=ada" else 401)
            self.end_headers()


    http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
    """


@pytest.mark.parametrize(
    ("login", "status"),
    [("test -n $SAYSO_APP_URL && echo 'Cookie: user=ada'", "worked"), ("false", "login")],
)
def test_the_config_names_a_start_command_a_login_and_paths(project, login, status):
    config = f'[app]\nstart = "python serve.py $PORT"\nlogin = "{login}"\npaths = ["/orders/7"]\n'
    project.commit({"serve.py": OWN_SERVER, "sayso.toml": config})
    project.edit("serve.py", "else 401", "else 403")
    report = project.check()
    assert statuses(report)["/orders/7"] == status
    assert ("app.login" in gaps(report)) == (status == "login")


def test_the_app_starts_where_the_setup_has_run(project):
    config = f'{NO_BROWSER}[checks]\nsetup = "echo GREETING=1 > made.py"\n'
    project.commit({**FLASK, "sayso.toml": config})
    project.edit("app.py", 'return "Welcome"', 'return str(__import__("made").GREETING)')
    assert statuses(project.check())["/"] == "worked"


def test_only_the_base_can_switch_it_off(project):
    off = {"sayso.toml": "[app]\nenabled = false\n"}
    project.commit(FLASK)
    project.write(off)
    project.edit("app.py", '"Welcome"', "1 / 0")
    assert statuses(project.check())["/"] == "broken"
    project.git("commit", "-qm", "Off", "sayso.toml")
    assert not project.check().get("routes")
