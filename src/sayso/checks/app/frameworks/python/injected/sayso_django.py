# mypy: ignore-errors
"""Loads a Django site through its manage.py, with a fresh database and a user who is logged in."""

import contextlib
import importlib
import importlib.util
import os
import re
import runpy
import sys

import sayso_django_data
import sayso_django_routes
import sayso_errors
from sayso_database import STAND_IN
from sayso_project import PLAN
from sayso_values import made_up_value

_VARIABLE = "DJANGO_SETTINGS_MODULE"
_OVERRIDES = {
    "ALLOWED_HOSTS": ["*"],
    "SECURE_SSL_REDIRECT": False,
    "PREPEND_WWW": False,
    "SESSION_COOKIE_DOMAIN": None,
    "SESSION_COOKIE_SECURE": False,
    "DEBUG_PROPAGATE_EXCEPTIONS": False,
    "LOGGING_CONFIG": None,  # its handlers write to folders that only a server has
    "EMAIL_BACKEND": "django.core.mail.backends.dummy.EmailBackend",
    "INTERNAL_IPS": [],  # no debug toolbar
    "CELERY_BROKER_URL": "memory://",
}
_PLAIN_FILES = "django.contrib.staticfiles.storage.StaticFilesStorage"


class _Ready(BaseException):
    """manage.py has done all that it does before a command."""


def start():
    _run_manage()
    import django
    from django.conf import settings
    from django.core.signals import got_request_exception
    from django.http.response import HttpResponseBase

    os.environ[_VARIABLE] = _settings_module()
    _override(settings)
    django.setup()
    sayso_errors.watch_responses(HttpResponseBase)
    got_request_exception.connect(sayso_errors.note_unhandled)
    _run_checks()
    sayso_django_data.create_tables()
    user = sayso_django_data.create_user()
    sayso_django_data.load_fixtures()
    sayso_django_routes.add_routes()
    return _DjangoSite(user)


def _run_manage():
    from django.core import management

    def stop(_):
        raise _Ready

    usual, management.ManagementUtility.execute = management.ManagementUtility.execute, stop
    sys.argv[:] = [PLAN["entry"], "runserver", "--noreload"]
    with contextlib.suppress(_Ready):
        runpy.run_path(PLAN["entry"], run_name="__main__")
    management.ManagementUtility.execute = usual


def _settings_module():
    """The one that manage.py names, unless that is for production, empty, or each developer's."""
    named, others = os.environ.get(_VARIABLE, ""), PLAN["settings"]
    for_developers = [name for name in others if re.search("dev|local", name.rpartition(".")[2])]
    if for_developers and re.search(r"prod\w*$", named):
        return for_developers[0]
    if named and not (others and _is_unusable(named)):
        return named
    return others[0] if others else named


def _is_unusable(name):
    if "DJANGO_CONFIGURATION" in os.environ:  # django-configurations keeps them in a class
        return False
    try:
        return not hasattr(importlib.import_module(name), "ROOT_URLCONF")
    except ModuleNotFoundError as error:
        # A module that git ignores is missing on both sides. Any other is the change's mistake.
        if error.name == name and name.rpartition(".")[2] in PLAN["ignored"]:
            return True
        raise


def _override(settings):
    from django import conf

    module = importlib.import_module(os.environ[_VARIABLE])
    if not getattr(module, "SECRET_KEY", None):
        module.SECRET_KEY = made_up_value("SECRET_KEY")
    for name, value in _OVERRIDES.items():
        setattr(settings, name, value)
    settings.CACHES = {
        name: {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}
        for name in settings.CACHES
    }
    # A manifest of static files exists only after collectstatic.
    if hasattr(conf.global_settings, "STORAGES"):
        settings.STORAGES = {**settings.STORAGES, "staticfiles": {"BACKEND": _PLAIN_FILES}}
    else:
        settings.STATICFILES_STORAGE = _PLAIN_FILES
    _use_sqlite(settings.DATABASES)


def _use_sqlite(databases):
    """In place, since Django may hold the dictionaries already."""
    for database in databases.values():
        engine = database.get("ENGINE") or ""
        if "sqlite" not in engine:
            sayso_errors.facts["stands_in"] = True
            database.update(ENGINE="django.db.backends.sqlite3", OPTIONS={})
        database["NAME"] = STAND_IN
    sayso_errors.facts["fresh"] = True


def _run_checks():
    """As runserver does, which refuses to start after an error. Loading the URLs is one check."""
    from django.core import checks
    from django.core.management.base import SystemCheckError
    from django.urls import get_resolver

    get_resolver().url_patterns  # noqa: B018
    tags = [checks.Tags.admin, checks.Tags.urls]
    tags += [] if sayso_errors.facts["stands_in"] else [checks.Tags.models]
    found = [each for each in checks.run_checks(tags=tags) if each.is_serious()]
    serious = [str(each).splitlines()[0] for each in found if not each.is_silenced()]
    if serious:
        raise SystemCheckError("\n".join(serious))


class _DjangoSite:
    """Answers each GET as a visitor and then as the user, since either may meet the fault."""

    def __init__(self, user):
        from django.apps import apps
        from django.contrib.staticfiles.handlers import StaticFilesHandler
        from django.core.handlers.wsgi import WSGIHandler, WSGIRequest
        from django.views import debug

        class Request(WSGIRequest):
            def __init__(self, environ):
                super().__init__(environ)
                self._force_auth_user = environ.get("sayso.user")  # for Django REST framework
                environ["sayso.request"] = self

        # Django's page for an error takes a second to draw, and shows the settings.
        debug.technical_500_response = _plain_error
        self._user, self._handler = user, WSGIHandler()
        self._handler.request_class = Request
        if apps.is_installed("django.contrib.staticfiles"):
            self._handler = StaticFilesHandler(self._handler)

    def __call__(self, environ, start_response):
        status, headers, body = self._answer(environ)
        is_view = getattr(environ.get("sayso.request"), "resolver_match", None) or status[0] == "3"
        asks_again = environ["REQUEST_METHOD"] == "GET" and is_view and status[0] != "5"
        if self._user and asks_again and "HTTP_AUTHORIZATION" not in environ:
            cookie = sayso_django_data.log_in(self._user)
            second = self._answer(environ, {"HTTP_COOKIE": cookie, "sayso.user": self._user})
            # A page for logging in sends a user away.
            if second[0][0] in "25" or status[0] != "2":
                status, headers, body = second
        start_response(status, headers)
        return body

    def _answer(self, environ, extra=None):
        seen, sent = {**environ, **(extra or {})}, []
        body = self._handler(seen, lambda *arguments: sent.extend(arguments))
        environ["sayso.request"] = seen.get("sayso.request")
        match = getattr(seen.get("sayso.request"), "resolver_match", None)
        environ["sayso.guessed"] = bool(match and (match.args or match.kwargs))
        return sent[0], sent[1], body


def _plain_error(request, kind, error, traceback, status_code=500):
    from django.http import HttpResponse

    return HttpResponse(f"{kind.__name__}: {error}", "text/plain", status_code)
