# mypy: ignore-errors
"""Fills a Django site's fresh database: its tables, a user, and the project's fixtures."""

import contextlib
import hashlib
import os
import shutil
import sys

from sayso_database import STAND_IN
from sayso_errors import chain, facts, frames, note_no_row, report_step
from sayso_project import PLAN, is_own, read
from sayso_values import MARK, made_up_value


def create_tables():
    from django.core.management import call_command
    from django.db import connections
    from django.db.backends.signals import connection_created

    connection_created.connect(_tune, weak=False)
    connections.close_all()
    try:
        files = _migration_files()
        with _from_last_time(files):
            call_command(
                "migrate", run_syncdb=True, interactive=False, verbosity=0, skip_checks=True
            )
        # Some projects have git ignore their migrations, and make them on each machine.
        facts["migrated"] = any(map(is_own, files)) and "migrations" not in PLAN["ignored"]
    except Exception as error:
        if _is_a_broken_migration(error):
            report_step("manage.py migrate", error)
        connections.close_all()
        with contextlib.suppress(FileNotFoundError):
            os.remove(STAND_IN)
    if not facts["migrated"]:
        _create_from_models()


def _tune(connection, **_):
    connection.cursor().execute("pragma synchronous = off")
    connection.execute_wrappers.append(_noting_empty_tables)


def _noting_empty_tables(execute, sql, *arguments):
    is_for_the_user = '"django_session"' in sql or '"password"' in sql
    if not is_for_the_user:
        note_no_row()
    return execute(sql, *arguments)


def _migration_files():
    from django.db.migrations.loader import MigrationLoader

    modules = (type(each).__module__ for each in MigrationLoader(None).disk_migrations.values())
    return [sys.modules[name].__file__ for name in sorted(modules)]


@contextlib.contextmanager
def _from_last_time(files):
    """Hundreds of migrations take longer than all else, and seldom change."""
    from django.apps import apps
    from django.db import connections

    fields = [
        (m._meta.db_table, f.column, f.null) for m in apps.get_models() for f in m._meta.fields
    ]
    key = hashlib.sha256(repr([fields, *map(read, files)]).encode()).hexdigest()
    folder = os.path.join(PLAN["cache"], "django-database")
    kept = os.path.join(folder, key)
    with contextlib.suppress(FileNotFoundError):
        shutil.copyfile(kept, STAND_IN)
    yield
    connections.close_all()
    with contextlib.suppress(OSError):
        shutil.rmtree(folder, ignore_errors=True)
        os.mkdir(folder)
        os.replace(shutil.copy(STAND_IN, folder), kept)


def _is_a_broken_migration(error):
    """One that would fail on the project's own database too."""
    kinds = {type(each).__name__ for each in chain(error)}
    if kinds & {"NodeNotFoundError", "CircularDependencyError"}:
        return "migrations" not in PLAN["ignored"]
    is_ours = any(is_own(frame.f_code.co_filename) for frame in frames(error)[-1:])
    is_code = is_ours and isinstance(error, (NameError, ImportError))
    return is_code or "Conflicting migrations" in str(error) or not facts["stands_in"]


def _create_from_models():
    from django.apps import apps
    from django.core.management.sql import emit_post_migrate_signal
    from django.db import connection

    existing = connection.introspection.table_names()
    for model in apps.get_models():
        if model._meta.db_table not in existing and not model._meta.proxy:
            # A table that SQLite cannot make costs only the routes that read it.
            with contextlib.suppress(Exception), connection.schema_editor(atomic=False) as editor:
                editor.create_model(model)
    with contextlib.suppress(Exception):
        emit_post_migrate_signal(0, False, connection.alias)


def create_user():
    """None where the site has no users, or its own rules refuse a made-up one."""
    with contextlib.suppress(Exception):
        from django.contrib.auth import get_user_model

        user = get_user_model()()
        for field in user._meta.concrete_fields:
            if field.name in ("is_staff", "is_superuser", "is_active", "is_admin"):
                setattr(user, field.name, True)
            elif "email" in field.name and field.get_internal_type() == "CharField":
                setattr(user, field.name, made_up_value("EMAIL"))
            elif not (field.null or field.blank or field.has_default() or field.is_relation):
                setattr(user, field.name, _value_for(field))
        user.set_unusable_password()
        user.save()
        log_in(user)
        return user


def _value_for(field):
    from django.utils import timezone

    kind = field.get_internal_type()
    if field.choices:
        return field.flatchoices[0][0]
    if kind.startswith("Date"):
        return timezone.now()
    return MARK[: field.max_length] if kind in ("CharField", "TextField", "SlugField") else 1


def log_in(user):
    """The Cookie header of a new session, since a visit to the page for logging out ends one."""
    from django.test import Client

    client = Client()
    client.force_login(user)
    return "; ".join(f"{name}={cookie.value}" for name, cookie in client.cookies.items())


def load_fixtures():
    from django.core.management import call_command

    pending = PLAN["fixtures"]
    # One may need the rows of another, so those that fail get a second turn.
    for _ in range(2):
        failed = []
        for path in pending:
            try:
                call_command("loaddata", path, verbosity=0)
            except Exception:
                failed.append(path)
        pending = failed
