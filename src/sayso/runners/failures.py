"""Why a test or a command failed, from its own words. Pure functions."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum


class Obstacle(Enum):
    """Something in the surroundings that stops a test, whatever the code does."""

    BUSY_PORT = "needs a port that is in use. Stop what holds it."
    LONG_SOCKET_PATH = (
        "opens a Unix socket whose path is too long for the system. Put it in a temporary folder."
    )
    NO_NETWORK = "needs a host that cannot be reached. Connect, or skip it when offline."
    NO_SERVICE = "needs a service that is down. Start it."
    READ_ONLY = "writes where the file system is read-only. Write to a temporary folder."
    FULL_DISK = "found the disk full. Free some space."
    NO_PERMISSION = "was refused something by the system. Give it the permission."
    EXHAUSTED = "ran out of memory, processes or open files. Raise the limit."
    NO_PROGRAM = "needs a program that is not installed. Install it."
    NO_DISPLAY = "needs a display. Set DISPLAY, or run it under xvfb-run."
    NO_VARIABLE = "needs a variable that is not set. Export it, or set it under [checks.env]."


@dataclass(frozen=True)
class OutsideCause:
    obstacle: Obstacle
    words: str  # what the failure says that shows it
    name: str = ""  # the variable or the program, where the failure names it


_VARIABLE = r"(?-i:\b([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+))"
_QUOTED_VARIABLE = rf"""["'`$]?{_VARIABLE}["'`]?"""
# From the most to the least telling: a refused connection often follows from a busy port.
_WORDS = {
    Obstacle.BUSY_PORT: (
        r"Address already in use|\bEADDRINUSE\b|\bAddrInUse\b|port is already allocated"
        r"|port (?:\d+ )?(?:is |was )?(?:already )?in use|:\d+\S* is already used"
    ),
    Obstacle.LONG_SOCKET_PATH: (
        r"AF_UNIX path too long|shorter than (?:libc::sockaddr_un|SUN_LEN)|socket path .*too long"
        r"|Unix domain path too long|\b(?:listen|dial) unix\w* \S{100,}: \w+: invalid argument"
        r"|\b(?:listen|connect) (?:EINVAL|ENAMETOOLONG)\b.* /\S{100,}"
    ),
    Obstacle.FULL_DISK: (
        r"No space left on device|Dis[kc] quota exceeded|\bEDQUOT\b|database or disk is full"
        r"|\bStorageFull\b"
    ),
    Obstacle.READ_ONLY: (
        r"Read-only file system|\bEROFS\b|\bReadOnlyFilesystem\b"
        r"|attempt to write a readonly database"
    ),
    Obstacle.NO_NETWORK: (
        r"Network is (?:unreachable|down)|No route to host|no such host|name resolution"
        r"|Name or service not known|nodename nor servname|Could not resolve host"
        r"|No address associated with hostname|failed to lookup address|UnknownHostException"
        r"|\b(?:ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|ERR_NAME_NOT_RESOLVED)\b"
        r"|Address family not supported|\bEAFNOSUPPORT\b|\bEADDRNOTAVAIL\b"
        r"|Can(?:not|'t) assign requested address|\bconnect ETIMEDOUT|\bConnectTimeout"
        r"|dial tcp \S+: i/o timeout|Tunnel connection failed|Unable to connect to proxy"
        r"|\bNameResolutionError\b|\bProxyError\b"
    ),
    Obstacle.NO_SERVICE: (
        r"Connection ?refused|\b(?:ECONNREFUSED|ERR_CONNECTION_REFUSED)\b|Connect call failed"
        r"|could not connect to server|connection to server .* failed|Can't connect to .*server"
        r"|Can't reach database server|All connection attempts failed|ServerSelection\w*Error"
        r"|Failed to establish a new connection|Could not connect to the endpoint URL"
        r"|Cannot connect to (?:the Docker daemon|host)|Error while fetching server API version"
        r"|Could not find a (?:valid Docker environment|working container runtime)"
        r"|\b(?:NewConnectionError|APIConnectionError|MongoNetworkError)\b"
        r"|TypeError: fetch failed|\bconnect ENOENT\b|dial unix \S+: connect: no such file"
    ),
    Obstacle.NO_PROGRAM: (
        r"([\w.+-]{1,80}): command not found|command not found: ([\w.+-]+)"
        r"|\bsh: (?:line )?(?:\d+: )?([\w.+-]+): not found|\bspawn(?:Sync)? ([\w.+-]+) ENOENT"
        r"""|exec: "([\w.+-]+)": executable file not found|Cannot run program "([\w.+-]+)\""""
        r"|\benv: \W?([\w.+-]+)\W?: No such file|make(?:\[\d+\])?: ([\w.+-]+): No such file"
        r"|'([\w.+-]+)' executable needs to be in PATH|Executable doesn't exist at"
        r"|Could not find (?:Chrome|Chromium|Firefox)\b|error while loading shared libraries"
        r"|cannot open shared object file"
    ),
    # The system's words, and not an application's own "permission denied" for one of its users.
    # A sandbox refuses a socket or a file with EPERM on macOS, and with either on Linux.
    Obstacle.NO_PERMISSION: (
        r"\[Errno (?:1|13)\]|\b(?:EACCES|EPERM)\b|Operation not permitted|\(os error (?:1|13)\)"
        r"|Os \{ code: (?:1|13),|AccessDeniedException: /|\(Permission denied\)"
        r"|(?:/[^\s/]*|\b(?:bind|connect|socket|listen)|SocketException): Permission denied"
    ),
    Obstacle.EXHAUSTED: (
        r"Too many open files|\b(?:EMFILE|ENFILE|ENOMEM)\b|Cannot allocate memory"
        r"|can't start new thread|limit for number of file watchers"
    ),
    Obstacle.NO_DISPLAY: (
        r"no \$DISPLAY|(?:cannot|can't|could ?n[o']t|unable to) (?:open|connect to) (?:X )?display"
        r"|Missing X server"
    ),
    Obstacle.NO_VARIABLE: (
        rf"KeyError: '{_VARIABLE}'|{_VARIABLE}: (?:unbound variable|parameter (?:null or )?not set)"
        rf"|{_QUOTED_VARIABLE} env(?:ironment)?[ _]var"
        rf"|\benv(?:ironment)?[ _]?var(?:iable)?s?(?: not found| is missing)?:? {_QUOTED_VARIABLE}"
        rf"|{_QUOTED_VARIABLE} (?:is |was )?(?:not set|unset|must be set|is required|missing)"
        rf"|\b(?:missing|please set) {_QUOTED_VARIABLE}|{_VARIABLE} not found\. Declare it"
    ),
}
_PATTERNS = {obstacle: re.compile(words, re.IGNORECASE) for obstacle, words in _WORDS.items()}
_NO_FILE = re.compile(
    r"""No such file or directory(?::|, \w+| @ \w+ -) ['"]?([^'"\n]+)"""
    r"""|(?<![^\s'"])(?!ENOENT)([^\s:'"]+)'?: no such file or directory"""
    r"|(?<!\S)(\S+) \(No such file or directory\)|NoSuchFileException: (\S+)",
    re.IGNORECASE,
)
_NO_PACKAGE = re.compile(
    r"""No module named ['"]?(\w+)|(?:Cannot find (?:module|package)"""
    r"""|Can't resolve|Failed to (?:load url|resolve import)) ['"]?((?:@[\w.-]+/)?\w[\w.-]*)"""
)
_ERROR_TYPE = re.compile(
    r"\A(?:\w+\.)*(\w+)(?:: | \[|:?$)"
    r"|^\W*(?:\w+\.)*(\w*(?:Error|Exception)|panic)\b",
    re.MULTILINE,
)
_FRAME = re.compile(
    r"""(?<![\w./@+-])([\w./@+-]+\.[A-Za-z]\w*)(?::|"?[,:] line |\((?=\d+,\d+\)))(\d{1,7})\b"""
)
# How TAP, Go, GoogleTest and most scripts mark a failed test, and then its name.
_FAILED = re.compile(r"^[\s\[-]*(?:not ok|FAIL(?:ED)?|[✗✘✖❌])[\s\d\]:-]+([^\n:(]+)", re.MULTILINE)
_NO_NAME = re.compile(
    r"ImportError|ModuleNotFoundError|NameError|ReferenceError|has no attribute|is not defined"
    r"|is not a (function|constructor)|Cannot find (module|package)|does not provide an export"
    r"|unexpected keyword argument|fixture '\w+' not found"
)
_WRONG_ARGUMENTS = re.compile(
    r"missing \d+ required|takes (from )?\d+.* arguments? but|got multiple"
)

# Errors that name what a test asked for in vain.
_WRONG_NAME = re.compile(
    r"NameError: name '(\w+)'|No module named '(?:\w+\.)*(\w+)'|cannot import name '(\w+)'"
    r"|(?:module|object) '[\w.]+' has no attribute '(\w+)'"
    r"|'(?!NoneType)\w+' object has no attribute '(\w+)'|unexpected keyword argument '(\w+)'"
    r"|(\w+)(?:\.__init__)?\(\) (?:missing \d+ required|takes (?:from )?\d+)"
    r"|(\w+)\)? is not (?:defined|a function|a constructor)|Cannot find \w+ '[^']*?([\w.-]+)'"
)
_NO_DEFINITION = re.compile(
    r"(?:cannot import name|(?:module|type object|'[A-Z]\w*(?<!NoneType)' object)[^\n]* has no"
    r" attribute|export named|undefined:) '?(\w+)|(\w+)\)? is not a (?:function|constructor)"
)
_NO_MODULE = re.compile(
    r"(?:No module named|cannot import name|Cannot find module|Failed to load url|resolve import)"
    r""" ['"]?(?:[^'"\s]*/([\w-]+)|(?:\w+\.)*(\w+))"""
)
_UNLINKED = re.compile(
    r"undefined: (?:\w+\.)?(\w+)|has no field or method (\w+)|unknown field (\w+)"
    r"|(?:export named|Named export|exported member(?: named)?) '(\w+)'"
)
_UNSET_OR_UNINSTALLED = re.compile(
    r"NameError|ReferenceError|No module named '\w+'|Cannot find (module|package) '[\w@]"
)
_CLASH = re.compile(r"\w+ redeclared in this block|fixture '\w+' not found")
# What the sandbox's backends answer, beside the refusals that any machine may give.
_UNSUPPORTED = re.compile(
    r"(?i)Function not implemented|Inappropriate ioctl|Operation not supported|cross-device link"
    r"|Interrupted system call|out of pty devices|uv_interface_addresses"
    r"|\b(ENOSYS|ENOTTY|ENOTSUP|EXDEV|EINTR)\b"
)
_DOWNLOADS = re.compile(
    r"(?i)Failed to (fetch|download)|Error while requesting resource|dial (tcp|udp)"
    r"|socket: operation|module lookup disabled"
)
_QUOTED_SOURCE = re.compile(r"(?m)^[> \t]*\d+ *(?:[|│]|: ).*")


def outside_causes(message: str) -> Iterator[OutsideCause]:
    """Each thing in the surroundings that a failure points at, the most telling first."""
    for obstacle, pattern in _PATTERNS.items():
        if found := pattern.search(message):
            yield OutsideCause(obstacle, found[0], next(filter(None, found.groups()), ""))


def outside_cause(message: str) -> OutsideCause | None:
    return next(outside_causes(message), None)


def reaches_out(output: str) -> bool:
    """Whether a build asked in vain for the network or a service."""
    # Django only warns that it could not read the database's history.
    told = re.sub(r"(?s)RuntimeWarning.{0,2000}?warnings\.warn", "", output)
    told = without_warnings(without_source(told))
    outside = (_PATTERNS[Obstacle.NO_NETWORK], _PATTERNS[Obstacle.NO_SERVICE], _DOWNLOADS)
    return any(pattern.search(told) for pattern in outside)


def named_variables(message: str, names: Iterable[str]) -> list[str]:
    """Those of `names` that a failure speaks of. A library of settings gives them in lower case."""
    words = set(re.findall(r"\w+", message))
    return sorted(
        name for name in names if name in words or ("_" in name and name.lower() in words)
    )


def missing_files(message: str) -> list[str]:
    """The paths that a failure says are not there. Python says this of a program too."""
    return [path.strip() for found in _NO_FILE.findall(message) for path in found if path]


def error_type(message: str) -> str:
    """The class of the error, without its package; empty where the failure names none."""
    found = _ERROR_TYPE.search(message)
    return found[1] or found[2] if found else ""


def frames(message: str) -> list[tuple[str, int]]:
    """The files and lines that a failure gives, as it writes them. Runners put the cause first."""
    return [(path, int(line)) for path, line in _FRAME.findall(message)]


def failed_names(output: str) -> set[str]:
    """The tests that a command's output marks as failed, without numbers and folders."""
    names = (re.sub(r"\S*/|\d+", "", name).split() for name in _FAILED.findall(output))
    return {" ".join(words) for words in names} - {"", "test, listed below", "tests, listed below"}


def without_warnings(output: str) -> str:
    """Warnings and logs give places too, and end nothing."""
    return re.sub(r"(?m)^.*(?:(?i:warn(?:ing)?\b)|\b(?:INFO|DEBUG|note:)).*\n?", "", output)


def without_source(output: str) -> str:
    """A compiler quotes the lines around an error, whatever they hold."""
    return _QUOTED_SOURCE.sub("", output)


def missing_package(message: str) -> str:
    """The top-level package that could not be imported; empty if there is none."""
    found = _NO_PACKAGE.search(message)
    return found[1] or found[2] if found else ""


def only_lacks_a_name(message: str) -> bool:
    """Such a failure shows that a name is new, and nothing of what the code does."""
    return bool(_NO_NAME.search(message))


def is_about_a_call(message: str) -> bool:
    """Whether the test could not even call the code: a name or a signature changed."""
    return only_lacks_a_name(message) or bool(_WRONG_ARGUMENTS.search(message))


def is_a_deprecation(message: str) -> bool:
    """Whether a warning that the project turns into an error ended the test."""
    return bool(re.match(r"[\w.]*(Deprecation|Future|RemovedIn\w+)Warning\b", message))


def cause_of(message: str) -> str:
    """Below an assertion's first line come the values that it compared, which may be any text."""
    return message.partition("\n")[0] if message.startswith(("assert", "Assert")) else message


def lacked_names(message: str, test: str) -> set[str]:
    """The names in a test's source that its failure says are not there."""
    cause = cause_of(message)
    # A name that the test gives a value is not one that it lacks.
    unset = re.findall(r"NameError: name '(\w+)'", cause)
    assigned = {name for name in unset if re.search(rf"\b{name}\s*=(?!=)", test)}
    names = _names(_WRONG_NAME, cause) - assigned
    return {name for name in names if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", test)}


def lacked_from_the_code(message: str, test: str) -> set[str]:
    """Those that the code would have had to define, also where the test file did not load.

    A name that is unset in the test's own file, or a package that is not installed, is the test's
    mistake or the environment's.
    """
    if _UNSET_OR_UNINSTALLED.search(message):
        return set()
    # Where imports are linked before any test runs, a missing name keeps the file from loading.
    unlinked = _names(_UNLINKED, message)
    unimported = {name for name in unlinked if re.search(rf"(?<![\w.]){name}\.\w", test)}
    return (unlinked - unimported) | lacked_names(message, test)


def missing_definitions(message: str) -> set[str]:
    """The functions, classes and members that a failure says a module or a class lacks."""
    return _names(_NO_DEFINITION, message)


def missing_modules(message: str) -> set[str]:
    """The last part of the name of whatever could not be imported."""
    return _names(_NO_MODULE, message)


def clash_with_other_tests(message: str) -> str:
    """The words that show a test to be at odds with the project's tests, and not with its code."""
    return found[0] if (found := _CLASH.search(message)) else ""


def unsupported_call(message: str) -> str:
    """The words that show a system call to be refused as unknown."""
    return found[0] if (found := _UNSUPPORTED.search(message)) else ""


def _names(pattern: re.Pattern[str], message: str) -> set[str]:
    return {name for groups in pattern.findall(message) for name in groups if name}
