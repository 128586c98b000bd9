# mypy: ignore-errors
"""Prints an error once, and says where it comes of sayso's set-up and not of the code."""

import contextvars
import os
import re
import sys
import traceback

from sayso_project import PLAN, Unstartable, is_own, notify
from sayso_values import MARK

# The errors that were being handled while the current request's response was made.
handled = contextvars.ContextVar("handled", default=None)
# What the other modules have found out while starting the app.
facts = {"stands_in": False, "migrated": False, "fresh": False, "half_started": ""}

_START = "Set app.start in sayso.toml."
_ROWS = "Add a fixture, or make data in checks.setup in sayso.toml."
_DATABASE = re.compile(
    r"sqlite3|sqlalchemy\.exc\.(Compile|UnsupportedCompilation|Statement|DBAPI)Error"
    r"|django\.db\.utils\.|\.(postgres|postgresql|mysql|gis)\."
)
_SERVICE = re.compile(r"(?i)connect|refused|gaierror|name resolution|timed? ?out|sqlite3")
_NO_ROW = re.compile(r"(\.|Object)DoesNotExist|NoResultFound|FOREIGN KEY constraint")
_MAY_BE_NO_ROW = re.compile(r"NoneType|'None' has no|IndexError|StopIteration|ZeroDivisionError")
_BAD_ARGUMENT = re.compile(r"KeyError|ValueError|ValidationError|TemplateNotFound|NotFoundError")
_NOT_SET_UP = re.compile(
    r"(?i)'State' object|initiali[sz]|\binit\b"
    r"|not (yet )?(connected|started|running|ready|loaded|available|open)"
)
_MAY_BE_NOT_SET_UP = re.compile(r"None|KeyError|AssertionError")
_NOT_CONFIGURED = re.compile(
    r"(?i)\bnot? (\w+ )?configur(ed|ation)"
    r"|(api[ _]?key|credentials|env(ironment)?\b).* (missing|not set|required)"
    r"|(missing|\bno|locate) .*(api[ _]?key|credentials|\benv)|\b(un)?set .*(api_key|environment)"
)
_NOT_BUILT = re.compile(
    r"(?i)webpack[-_]stats|manifest|Directory '.*' does not exist|Offline\w+Error"
)
CODE_ITSELF = (NameError, SyntaxError, ImportError)


def watch_responses(response_class):
    """An error that the app turns into its own 500 is still being handled as that is made."""
    usual = response_class.__init__

    def __init__(self, *args, **kwargs):
        note(sys.exc_info()[1])
        usual(self, *args, **kwargs)

    __init__.__wrapped__ = usual
    response_class.__init__ = __init__


def note(error):
    errors = handled.get()
    if isinstance(error, Exception) and errors is not None and error not in errors:
        errors.append(error)


def note_unhandled(*_, **__):
    """For a framework's signal. Its page for errors may then raise one of its own."""
    note(sys.exc_info()[1])
    note(_no_more)


def watch_connections():
    """Libraries have many words for a service that is down, and some swallow the error."""
    import socket

    def hook(event, args):
        if event == "socket.getaddrinfo" and args[0] not in (None, "localhost", "127.0.0.1", "::1"):
            host = args[0].decode() if isinstance(args[0], bytes) else args[0]
            if host not in ("", "0.0.0.0", socket.gethostname()):
                notify(refused=host)

    def watched(usual):
        def connect(self, address):
            try:
                return usual(self, address)
            except (ConnectionRefusedError, FileNotFoundError, PermissionError):
                notify(refused=address if isinstance(address, str) else "%s:%s" % address[:2])  # noqa: UP031
                raise

        return connect

    socket.socket.connect = watched(socket.socket.connect)
    if hasattr(sys, "addaudithook"):
        sys.addaudithook(hook)


def continue_without_service(error):
    """Where start-up code has lost a service, the routes that need none still work."""
    words = " ".join(map(first_line, chain(error)))
    if isinstance(error, (*CODE_ITSELF, AttributeError, TypeError)) or not _SERVICE.search(words):
        raise error
    facts["half_started"] = first_line(error)
    notify(refused="a service as it starts")


def chain(error):
    """An error, and then those that led to it."""
    found = []
    while error is not None and error not in found:
        found.append(error)
        group = getattr(error, "exceptions", None) if "Group" in type(error).__name__ else None
        error = group[0] if group else error.__cause__ or error.__context__
    return found


def frames(error):
    return [frame for frame, _ in traceback.walk_tb(error.__traceback__)]


def first_line(error):
    lines = traceback.format_exception_only(type(error), error)
    return next(line for line in lines if not line.startswith(" ")).splitlines()[0]


def _fault(error):
    """Of a chain, the error that the project's code met, and not a wrapper around that."""
    is_wrapper = re.compile(r"Group$|HTTPException$|InternalServerError$").search
    return next((e for e in chain(error) if not is_wrapper(type(e).__name__)), error)


def report(error, guessed=False, otherwise=None):
    """`guessed` says that the request held values for which there may be no data."""
    wrappers, error = [error], _fault(error)
    found = _excuse(error, wrappers, guessed) or otherwise
    for each in chain(error) if found else ():
        cause, why, only_if_new = found
        excuse = {"message": first_line(each), "cause": cause, "why": why}
        notify(excuse=dict(excuse, only_if_new=only_if_new))
    os.write(2, _text(error))


def _text(error):
    lines = traceback.format_exception(type(error), error, error.__traceback__)
    return "".join(["\n", *lines]).encode(errors="replace")


def report_step(name, error):
    """A step of the set-up has failed, and the app goes on. A route of its own shows the error."""
    path = os.path.join(PLAN["scratch"], re.sub(r"\W", "-", name))
    with open(path, "wb") as file:
        file.write(_text(error))
    command = ["/bin/sh", "-c", 'cat "$0" >&2; exit 1', path]
    notify(route={"path": name, "command": command, "files": PLAN["migrations"]})


def _excuse(error, wrappers, guessed):
    """The cause, a sentence with the remedy, and whether it holds only for a new route."""
    if isinstance(error, Unstartable):
        return "service", f"sayso cannot tell how to start it: {error}. {_START}", False
    if isinstance(error, CODE_ITSELF):
        return None
    words = "\n".join(map(first_line, [*chain(error), *wrappers]))
    name = _unset_variable(error) or _made_up_variable(error, words)
    if name:
        why = f"It needs a real value for {name}. Set it under [checks.env] in sayso.toml."
        return "variable", why, False
    if _NOT_CONFIGURED.search(words):
        return "variable", "It lacks a setting. Set it under [checks.env] in sayso.toml.", False
    is_sure = _NOT_SET_UP.search(words)
    if facts["half_started"] and (is_sure or _MAY_BE_NOT_SET_UP.search(words)):
        return "service", f"Its start-up stopped at: {facts['half_started']}. {_START}", not is_sure
    if _NOT_BUILT.search(words):
        return "data", "It needs built assets. Build them in checks.setup in sayso.toml.", False
    return _of_database(error, words) or _of_data(words, guessed)


def _of_database(error, words):
    if re.search("no such (table|column)|has no column", words):
        if facts["migrated"] or ("column" in words and facts["fresh"] and not facts["stands_in"]):
            return None
        return "data", "Its database lacks tables. Make them in checks.setup in sayso.toml.", False
    modules = [frame.f_globals.get("__name__", "") + "." for frame in frames(error)[-1:]]
    names = [f"{kind.__module__}.{kind.__name__}" for kind in type(error).__mro__]
    if facts["stands_in"] and _DATABASE.search(" ".join([words, *names, *modules])):
        return "service", f"SQLite cannot stand in for its database here. {_START}", False
    return None


def _of_data(words, guessed):
    if _NO_ROW.search(words):
        return "data", f"The database lacks a row that it reads. {_ROWS}", False
    if guessed and (_MAY_BE_NO_ROW.search(words) or _BAD_ARGUMENT.search(words)):
        return "data", "Its parameters were guessed. Add a real path to app.paths.", True
    if _MAY_BE_NO_ROW.search(words) and _found_nothing in (handled.get() or ()):
        return "data", f"A query found no row. {_ROWS}", True
    return None


_found_nothing, _no_more = LookupError(), LookupError()


def note_no_row():
    note(_found_nothing)


def last_error():
    errors = handled.get()
    errors = errors[: errors.index(_no_more)] if _no_more in errors else errors
    return next((e for e in reversed(errors) if e is not _found_nothing), None)


def _unset_variable(error):
    """One that a request reads. Those read at the start have been made up."""
    modules = [frame.f_globals.get("__name__") for frame in frames(error)[-1:]]
    return error.args[0] if isinstance(error, KeyError) and modules == ["os"] else ""


def _made_up_variable(error, words):
    """One whose value the error quotes, or which the project handed to the library that failed."""
    below = []
    for frame in frames(error):
        below = [] if is_own(frame.f_code.co_filename) else [*below, frame]
    texts = [words]
    for value in (value for frame in below[:2] for value in frame.f_locals.values()):
        if type(value) in (str, bytes):
            texts.append(value if type(value) is str else value.decode("latin-1"))
    for name in PLAN["made_up"]:
        value = os.environ.get(name, "")
        is_quoted = MARK in value and any(
            value == text or (value in text and (value != MARK or f"'{MARK}'" in text))
            for text in texts
        )
        if is_quoted or re.search(rf"\b{name}\b(?!')", words):
            return name
    return ""
