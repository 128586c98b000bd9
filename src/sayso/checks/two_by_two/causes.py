"""Why a test failed, where the reason takes the blame off the change or excuses a deletion."""

import posixpath
import re
from collections.abc import Sequence

from sayso import syntax
from sayso.git import FileChange, Tree

_NO_SERVICE = re.compile(
    r"Connection refused|ECONNREFUSED|ENOTFOUND|EAI_AGAIN|Network is unreachable|no such host"
    r"|Name or service not known|failure in name resolution|nodename nor servname"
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


def service_is_down(message: str) -> bool:
    return bool(_NO_SERVICE.search(message))


def only_lacks_a_name(message: str) -> bool:
    """Such a failure shows that a name is new, and nothing of what the code does."""
    return bool(_NO_NAME.search(message))


def uninstalled(message: str, head: Tree) -> str | None:
    """The package that the project declares, that a test could not import."""
    missing = _NO_PACKAGE.search(message)
    name = missing and (missing[1] or missing[2])
    if not name or any(re.search(rf"(^|/){re.escape(name)}(/|\.py$)", p) for p in head.entries):
        return None
    manifests = [
        path
        for path in head.entries
        if _MANIFEST.fullmatch(posixpath.basename(path)) or path.startswith("requirements/")
    ]
    head.preload(manifests)
    # A distribution is often its module's name with "py" or "python-" before it.
    spelt = re.sub(r"\\?[-_.]", "[-_.]", re.escape(name))
    declared = re.compile(rf"(?<![\w-])(py|python-)?{spelt}(?![a-z])", re.IGNORECASE)
    return name if any(declared.search(head.text(path)) for path in manifests) else None


def removed_names(code: Sequence[FileChange]) -> set[str]:
    """What the base's source defined, and the head's no longer mentions."""
    defined, remaining = set[str](), set[str]()
    for file in code:
        defined |= syntax.defined_names(file.old_path, file.old_text)
        remaining |= syntax.identifiers(file.path, file.new_text)
    gone = (file.old_path for file in code if file.old and file.new is None)
    return (defined - remaining) | {module_name(path) for path in gone}


def module_name(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0] or name
    return posixpath.basename(folder) or stem if stem in ("__init__", "index", "mod") else stem


def mentions(text: str, names: set[str]) -> set[str]:
    return names & {*re.findall(r"\w+", text), *re.findall(r"[\w-]+", text)}
