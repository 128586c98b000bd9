"""Errors that the sandbox or the machine explains, whatever the code does. Pure functions."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from sayso.checks.app.driver.messages import Sighting
from sayso.checks.app.errors import AppError
from sayso.checks.app.model import ProblemKind, Visit
from sayso.report import Unreached
from sayso.runners import failures
from sayso.runners.failures import Obstacle

_IN_A_SERVER = (ProblemKind.EXIT, ProblemKind.SERVER, ProblemKind.SCRIPT)
# No missing service brings these on.
_OF_THE_CODE = re.compile(
    r"\b(NameError|UnboundLocalError|ReferenceError|ImportError|ModuleNotFoundError|IndentationError"
    r"|Template\w+|NoReverseMatch|BuildError)\b|SyntaxError(?!.*JSON)|\berror TS\d"
    r"|Cannot find (module|package)|Element type is invalid|hook call|Rendered (more|fewer) hooks"
)
_FAILED_CALL = re.compile(
    r"(?i)Failed to fetch(?! dynamically)|Network ?Error|Load failed|net::ERR_"
    r"|WebSocket|(failed to|could not|unable to) (load|connect)|status code \d"
)
_NO_VALUE = re.compile(r"\b(undefined|null|NoneType)\b|is not iterable")
_OF_A_SERVICE = re.compile(
    r"(?i)await|db|database|sql|mongo|redis|cache|store|conn|client|pool|collection|cursor|quer[yi]"
    r"|channel|queue|session|service|model|fetch|load|ready|initiali|availab|closed|time|retr[yi]"
)
_NO_SECRET = re.compile(
    r"(?i)(api|secret|publishable|access|private|anon|supabase)[ _-]?(key|url)|credentials"
    r"|client_?id|secret (option )?(is )?(required|must)|environment variables?\b|\benv var"
    r"|`uri` parameter"
)
_LACKS = r"(?i:missing|required|\b(not? |un)?set\b|must be|undefined|not (defined|provided|found))"
_VARIABLE = r"\b(?!ERR_|MODULE_)[A-Z][A-Z\d]*_[A-Z\d_]+\b"
_NO_VARIABLE = re.compile(rf"{_VARIABLE}.{{0,60}}{_LACKS}|{_LACKS}.{{0,60}}{_VARIABLE}")
_NO_TABLE = re.compile(r"no such table|relation \S+ does not exist|unable to open database file")
_UNDEFINED = re.compile(r"([\w$]+) is not defined|window\.([\w$]+)")
_GLOBALS_OF_SCRIPTS = ("gtag", "dataLayer", "fbq", "Swal", "tf", "YT", "saveAs")
_SCRIPT = re.compile(r"[./]m?js\b|cdn|unpkg|esm\.")
_ANALYTICS = re.compile(r"googletagmanager|analytics|plausible|umami|vercel-scripts|/_vercel/")
_NEEDS = {
    Obstacle.NO_NETWORK: "it needs a host outside the sandbox",
    Obstacle.NO_SERVICE: "it needs a service outside the sandbox",
}


class Reason(NamedTuple):
    cause: Unreached
    words: str


def refusals(sighting: Sighting | None) -> set[str]:
    """Without the parts of an address that differ from run to run."""
    found = (*sighting.refused, *sighting.visit.refused) if sighting else ()
    return {address.partition("?")[0] for address in found}


def excuse(
    error: AppError,
    now: Sighting,
    worked: Sighting | None,
    is_declared: Callable[[str], bool],
    line: str,
) -> Reason | None:
    """`worked` is the same visit on the base, if it worked there.

    `line` is the one that raised the error, if the change added it.
    """
    for given in now.excuses:
        is_about_it = error.message.startswith(given.message[:200]) or given.message in error.text
        if is_about_it and not (given.only_if_new and worked):
            return Reason(Unreached.DATA if given.cause == "data" else Unreached.SERVICE, given.why)
    package = failures.missing_package(f"{error.message}\n{error.text}")
    if package and is_declared(package):
        return Reason(Unreached.SERVICE, f'"{package}" is declared and not installed; install it')
    new = refusals(now) - refusals(worked)
    if is_of_the_code(error):
        return _unloaded_script(error, now.visit.refused, new)
    if _NO_TABLE.search(error.message):
        return Reason(Unreached.DATA, f"its database is not set up ({error.message})")
    return (
        _by_its_words(error) or _by_a_call(error, now.visit) or _by_a_refusal(error, now, new, line)
    )


def waits_for(sighting: Sighting) -> Reason | None:
    """Why a server that gave no answer may have given none."""
    return _refused([*sighting.refused, *sighting.refused_earlier])


def lacks_a_script(error: AppError, now: Sighting) -> bool:
    """Whether it is an uncaught one, for a name that a script from outside would have defined."""
    scripts = [address for address in now.visit.refused if _SCRIPT.search(address)]
    return error.kind is ProblemKind.EXCEPTION and bool(_unloaded_script(error, scripts, set()))


def is_of_the_code(error: AppError) -> bool:
    return bool(_OF_THE_CODE.search(error.message))


def _unloaded_script(error: AppError, refused: Collection[str], new: set[str]) -> Reason | None:
    found = _UNDEFINED.search(error.message)
    if not found or error.kind in _IN_A_SERVER:
        return None
    name = found[1] or found[2]
    is_usual = len(name) == 1 or name in _GLOBALS_OF_SCRIPTS
    named = [address for address in refused if is_usual or _is_named_after(address, name)]
    # A new page's calls are all new, and no call defines a name.
    scripts = [address for address in new if _SCRIPT.search(address)]
    return _refused(named or scripts)


def _unloaded_member(error: AppError, refused: Collection[str], line: str) -> Reason | None:
    """A script may add to `window`, or to another library, as jQuery's plugins do."""
    names = re.findall(r"\.(\w{4,}) is not a function", error.message)
    names += re.findall(r"\bwindow\.(\w{3,})", line)
    scripts = filter(_SCRIPT.search, refused)
    return _refused([each for each in scripts if any(_is_named_after(each, n) for n in names)])


def _is_named_after(address: str, name: str) -> bool:
    """As particles.min.js is after `particlesJS`, and recaptcha/api.js after `grecaptcha`."""
    address, name = address.lower(), name.lower()
    return name in address or any(word in name for word in re.findall(r"[a-z]{7,}", address))


def _by_its_words(error: AppError) -> Reason | None:
    # Only lines that are not indented: a traceback quotes the source, whatever that holds.
    stated = [line for line in error.text.splitlines() if not line.startswith("    ")]
    said = "\n".join(
        [
            error.message,
            *(
                []
                if error.frames and error.kind is ProblemKind.EXIT and _is_typed(error)
                else stated
            ),
        ]
    )
    if cause := failures.outside_cause(said):
        words = _NEEDS.get(cause.obstacle) or f"it {cause.obstacle.value.partition('. ')[0]}"
        return Reason(Unreached.SERVICE, f"{words} ({cause.name or cause.words})")
    if failures.unsupported_call(error.message):
        return Reason(Unreached.SERVICE, f"the sandbox refuses what it does ({error.message})")
    lacking = [error.message] if _NO_SECRET.search(error.message) else []
    lacking += filter(_NO_VARIABLE.search, said.splitlines())
    if lacking and not is_a_slip(error):
        return Reason(Unreached.SERVICE, f"it needs a setting or a key ({lacking[0][:300]})")
    return None


def _by_a_call(error: AppError, visit: Visit) -> Reason | None:
    # Text that does not parse may as well come from the page's storage, or from its source.
    may_be_an_answer = visit.got_no_json or (visit.refused and not error.before_refusals)
    is_unparsed = may_be_an_answer and re.search(r"valid JSON|JSON input", error.message)
    if error.kind not in _IN_A_SERVER and (is_unparsed or _FAILED_CALL.search(error.message)):
        return Reason(Unreached.SERVICE, f"a call of the page failed ({error.message})")
    return None


def _is_typed(error: AppError) -> bool:
    """Then the rest of a start's long log is not about it."""
    return bool(failures.error_type(error.message))


def _by_a_refusal(error: AppError, now: Sighting, new: set[str], line: str) -> Reason | None:
    if error.kind not in _IN_A_SERVER:
        # A call explains only what follows it, and a counter of visits explains nothing.
        before = (a for a in new if not error.before_refusals or _SCRIPT.search(a) or "/" not in a)
        needed = [address for address in before if not _ANALYTICS.search(address)]
        unloaded = _unloaded_script(error, now.visit.refused, set(needed))
        return _refused(needed) or unloaded or _unloaded_member(error, now.visit.refused, line)
    # A server connects once, as it starts, and a later request finds no connection.
    may_follow = _NO_VALUE.search(error.message) or not is_a_slip(error)
    may_use_it = not line or _OF_A_SERVICE.search(f"{error.message} {line}")
    earlier = refusals(now).union(now.refused_earlier) if may_follow and may_use_it else ()
    is_at_start = error.kind is ProblemKind.EXIT
    return _refused(earlier if is_at_start else new or earlier)


def is_a_slip(error: AppError) -> bool:
    """Whether it is one that the language raises for a mistake in code."""
    words = (
        r"Cannot (read|set|destructure|access)|is not (a function|a constructor|defined|iterable)"
        r"|\b(Attribute|Key|Index|ZeroDivision|Type|Range|Recursion)Error\b"
    )
    return is_of_the_code(error) or bool(re.search(words, error.message))


def _refused(addresses: Collection[str]) -> Reason | None:
    if not addresses:
        return None
    return Reason(Unreached.SERVICE, f"it needs {min(addresses)}, which is outside the sandbox")
