"""Why a test failed, from the runner's words."""

import posixpath
import re
from functools import lru_cache

from sayso.git import Tree

_NO_SERVICE = re.compile(
    r"Connection refused|\b(ECONNREFUSED|ENOTFOUND|EAI_AGAIN)\b|Network is unreachable"
    r"|no such host|Name or service not known|failure in name resolution|nodename nor servname"
    r"|could not connect to server|connection to server .* failed|Can't connect to .*server"
    r"|Cannot connect to the Docker daemon|Error while fetching server API version",
    re.IGNORECASE,
)
_NO_PACKAGE = re.compile(
    r"""No module named ['"]?(\w+)|(?:Cannot find (?:module|package)"""
    r"""|Failed to (?:load url|resolve import)) ['"]?((?:@[\w.-]+/)?\w[\w.-]*)"""
)
_MANIFEST = re.compile(
    r"pyproject\.toml|setup\.(py|cfg)|Pipfile|package\.json|.*requirements.*\.(txt|in)"
    r"|environment\.ya?ml"
)
_NO_NAME = re.compile(
    r"ImportError|ModuleNotFoundError|NameError|ReferenceError|has no attribute|is not defined"
    r"|is not a (function|constructor)|Cannot find (module|package)|does not provide an export"
    r"|unexpected keyword argument|fixture '\w+' not found"
)
_WRONG_ARGUMENTS = re.compile(
    r"missing \d+ required|takes (from )?\d+.* arguments? but|got multiple"
)


def is_about_a_call(message: str) -> bool:
    """Whether the test could not even call the code: a name or a signature changed."""
    return only_lacks_a_name(message) or bool(_WRONG_ARGUMENTS.search(message))


def is_a_deprecation(message: str) -> bool:
    """Whether a warning that the project turns into an error ended the test."""
    return bool(re.match(r"[\w.]*(Deprecation|Future|RemovedIn\w+)Warning\b", message))


def service_is_down(message: str) -> bool:
    return bool(_NO_SERVICE.search(message))


def only_lacks_a_name(message: str) -> bool:
    """Such a failure shows that a name is new, and nothing of what the code does."""
    return bool(_NO_NAME.search(message))


def uninstalled(message: str, head: Tree) -> str | None:
    """The package that the project declares, that a test could not import."""
    missing = _NO_PACKAGE.search(message)
    name = missing and (missing[1] or missing[2])
    return name if name and _is_a_dependency(name, head) else None


@lru_cache(maxsize=64)
def _is_a_dependency(name: str, head: Tree) -> bool:
    if any(re.search(rf"(^|/){re.escape(name)}(/|\.py$)", path) for path in head.entries):
        return False
    manifests = [
        path
        for path in head.entries
        if _MANIFEST.fullmatch(posixpath.basename(path)) or path.startswith("requirements/")
    ]
    head.preload(manifests)
    # A distribution is often its module's name with "py" or "python-" before it.
    spelt = re.sub(r"\\?[-_.]", "[-_.]", re.escape(name))
    declared = re.compile(rf"(?<![\w-])(py|python-)?{spelt}(?![a-z])", re.IGNORECASE)
    return any(declared.search(head.text(path)) for path in manifests)
