# mypy: ignore-errors
"""A fresh SQLite database for an app on sqlite3 or SQLAlchemy, with its tables."""

import asyncio
import contextlib
import hashlib
import os
import re
import shutil
import sqlite3
import tempfile

from sayso_startup import after_import

from sayso_errors import facts, note_no_row
from sayso_project import PLAN, ROOT, SCRATCH, is_own, own_modules, read

_SERVERS = ("postgres", "mysql", "mariadb", "mssql", "oracle", "cockroachdb")
_FOLDER = tempfile.mkdtemp(dir=SCRATCH)  # a new one at each start
STAND_IN = os.path.join(_FOLDER, "stand-in.sqlite3")
_connect = sqlite3.connect
_is_started = False
_engines, _files, _done = [], [], []


def redirect():
    """Before the app loads. A developer's own file may have the tables of another commit."""
    sqlite3.connect = sqlite3.dbapi2.connect = _connect_to_fresh
    after_import("sqlalchemy.engine.create", _wrap_create_engine)
    after_import("sqlalchemy.ext.asyncio.engine", _allow_async)
    after_import("sqlalchemy", _teach_sqlite)


def _connect_to_fresh(database, *args, **kwargs):
    path = os.fsdecode(database)
    if path in ("", ":memory:") or path.startswith("file:") or _is_a_library_file(path):
        return _connect(database, *args, **kwargs)
    path = os.path.abspath(path)
    name = hashlib.sha256(os.fsencode(path)).hexdigest()
    fresh = path if path == STAND_IN else os.path.join(_FOLDER, name)
    if fresh not in _files:
        _files.append(fresh)
        facts["fresh"] = True
        if os.path.relpath(path, ROOT) in PLAN["databases"]:
            shutil.copyfile(path, fresh)
        elif _is_started:
            _run_schemas(fresh)
    return _connect(fresh, *args, **kwargs)


def _is_a_library_file(path):
    return os.path.isfile(path) and not is_own(path)


def _wrap_create_engine(module):
    usual = module.create_engine

    def create_engine(url, *args, **kwargs):
        if url is None or not str(url).startswith(_SERVERS):
            engine = usual(url, *args, **kwargs)
        else:
            facts["stands_in"] = True
            engine = usual(f"sqlite:///{STAND_IN}", connect_args={"check_same_thread": False})
        _engines.append(engine)
        return engine

    module.create_engine = create_engine


def _allow_async(module):
    """A project on asyncpg has no aiosqlite. SQLAlchemy asks only that a statement awaits once."""
    from sqlalchemy import event, util

    def wait(*_):
        (getattr(util, "await_", None) or util.await_only)(asyncio.sleep(0))

    def __init__(self, engine):
        if engine.url.database == STAND_IN and not engine.dialect.is_async:
            engine.dialect.is_async = True
            event.listen(engine, "before_cursor_execute", wait)
        usual(self, engine)

    usual, module.AsyncEngine.__init__ = module.AsyncEngine.__init__, __init__


def _teach_sqlite(sqlalchemy):
    from sqlalchemy.dialects.sqlite.base import SQLiteTypeCompiler

    for name in ("JSONB", "ARRAY", "UUID", "INET", "CITEXT", "TSVECTOR", "LONGTEXT", "MEDIUMTEXT"):
        if not hasattr(SQLiteTypeCompiler, f"visit_{name}"):
            setattr(SQLiteTypeCompiler, f"visit_{name}", lambda *_, **__: "TEXT")
    # An app's queries are not known to be empty from outside, and at first every table is.
    sqlalchemy.event.listen(sqlalchemy.engine.Engine, "before_execute", lambda *_: note_no_row())


def create_tables(migrate=None):
    """For SQLAlchemy, once: by the project's migrations, or else from its models."""
    if _engines and not _done:
        _done.append(True)
        is_migrated = _succeeds(migrate or _alembic)
        sources = (read(module.__file__) for module in own_modules())
        makes_its_own = any("create_all" in source for source in sources)
        if makes_its_own or not (is_migrated and _has_tables()):
            _create_all()
        else:
            facts["migrated"] = True


def _succeeds(action):
    try:
        action()
    except (Exception, SystemExit):
        # Half of the migrations would leave tables that lack the columns of the other half.
        for engine in _engines:
            with contextlib.suppress(Exception):
                engine.dispose(close=False)
        for file in _files if facts["stands_in"] or not PLAN["databases"] else ():
            _drop_tables(file)
        return False
    return True


def _tables(file):
    with contextlib.closing(_connect(file)) as connection:
        rows = connection.execute("select name from sqlite_master where type = 'table'").fetchall()
    return [name for (name,) in rows if not name.startswith(("sqlite_", "alembic_"))]


def _has_tables():
    return any(map(_tables, _files))


def _drop_tables(file):
    script = "".join(f'drop table "{name}";' for name in _tables(file))
    with contextlib.closing(_connect(file)) as connection:
        connection.executescript(script)


def _alembic():
    if PLAN["alembic"]:
        from alembic import command, config

        folder = os.getcwd()
        os.chdir(os.path.dirname(PLAN["alembic"]))
        try:
            command.upgrade(config.Config(PLAN["alembic"]), "heads")
        finally:
            os.chdir(folder)


def _create_all():
    import sqlalchemy

    tables = {table for metadata in _metadata() for table in metadata.tables.values()}
    for engine in [each for each in _engines if each.dialect.name == "sqlite"]:
        plain = sqlalchemy.create_engine(engine.url.set(drivername="sqlite"))
        for table in tables:
            # A table that SQLite cannot make costs only the routes that read it.
            with contextlib.suppress(Exception):
                table.create(plain, checkfirst=True)


def _metadata():
    from sqlalchemy import MetaData

    for value in (value for module in own_modules() for value in list(vars(module).values())):
        if issubclass(type(value), MetaData):
            yield value
        elif issubclass(type(value), type) and hasattr(value, "__table__"):
            yield value.__table__.metadata
        elif type(value).__name__ == "Table" and type(value).__module__.startswith("sqlalchemy"):
            yield value.metadata


def fill_empty():
    """Once the app has started. A database that it has left without tables gets `schema.sql`."""
    global _is_started
    _is_started = True
    for file in _files:
        if not _tables(file):
            _run_schemas(file)


def _run_schemas(file):
    for path in PLAN["schemas"]:
        with contextlib.closing(_connect(file)) as connection, contextlib.suppress(sqlite3.Error):
            connection.executescript(read(path))


def first_value(path, parameter):
    """From the first row of the table that `/orders/{id}` or `{order_id}` is named after."""
    words = re.findall(r"[a-z]+", f"{path.partition('{' + parameter)[0]} {parameter}".lower())
    column = parameter.rpartition("_")[2]
    for file in _files:
        for table in _tables(file):
            if table.lower().rstrip("s") in (word.rstrip("s") for word in words):
                with contextlib.closing(_connect(file)) as db, contextlib.suppress(sqlite3.Error):
                    for (value,) in db.execute(f'select [{column}] from "{table}" limit 1'):
                        return str(value)
    return None
