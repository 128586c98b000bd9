"""Dependencies whose version the change moves: both sides run with what is installed."""

import posixpath
import re
from collections.abc import Collection, Iterator

from sayso.checks.apis.python.declared import names_module, words
from sayso.checks.context import Context
from sayso.checks.kinds import has_runner
from sayso.checks.obstacles import is_a_dependency
from sayso.git import Change, FileChange
from sayso.paths import is_lockfile, lists_packages
from sayso.runners import failures, installed_version

_IMPORTED = re.compile(
    r"""^\s*(?:from|import) (\w+)|(?:from |require\(|import\()["']((?:@[\w.-]+/)?\w[\w.-]*)""",
    re.MULTILINE,
)
_PIN = re.compile(r"((?:@[\w.-]+/)?[A-Za-z][\w.-]*)(?:\[[\w, -]*\])?([^A-Za-z]*)")
# Every test imports one, whatever it fails on.
_RUNNERS = {"pytest", "vitest", "mocha", "chai", "@jest/globals"}
_NPM = re.compile(r'"((?:@[\w.-]+/)?\w[\w.-]*)": *"(?:[\^~]|>=)?(\d+(?:\.\d+)*)"')
# Not a pin with a marker, which may be for another Python.
_PYTHON = re.compile(
    r"""^[^#;]*?(?<![\w.-])([A-Za-z][\w.-]*)(?:\[.*?\])? *(?:[=>~]=|= "[\^~]?)"""
    r" *(\d+(?:\.\d+)*)[^;]*$"
)


def upgraded(message: str, change: Change) -> str:
    """A package whose version the change moves, and that the file in which a test failed uses."""
    repinned = _repinned(change)
    if not repinned:
        return ""
    places = [path for path, _ in failures.frames(message) if path in change.head][:1]
    imported = (name for path in places for name in _imported_packages(change.head.text(path)))
    named = re.findall(r"""['"]((?:@[\w.-]+/)?\w[\w-]*)['"./]""", message)
    for name in dict.fromkeys([*named, *imported]):
        spellings = {_plain(prefix + name) for prefix in ("", "py", "python-")}
        if name not in _RUNNERS and spellings & repinned and is_a_dependency(name, change.base):
            return str(name)
    return ""


def _imported_packages(source: str) -> list[str]:
    return [name for a, b in _IMPORTED.findall(source) if (name := a or b) not in _RUNNERS]


def _repinned(change: Change) -> set[str]:
    """The words that manifests and lockfiles lose, or keep with another version."""
    files = [f for f in change.files if is_lockfile(f.old_path) or lists_packages(f.old_path)]
    old = {pin for file in files for pin in _pins(file, file.old_text, file.removed())}
    new = {pin for file in files for pin in _pins(file, file.new_text, file.added())}
    return {name for name, _ in old - new}


def _pins(file: FileChange, whole: str, lines: list[tuple[int, str]]) -> Iterator[tuple[str, str]]:
    """Each word of some lines, with the version that follows it."""
    every = whole.split("\n")
    for number, line in lines:
        # A lockfile gives the version on the line after the name.
        version = is_lockfile(file.old_path) and re.match(r'\s*"?version\b(.*)', line)
        text = f"{every[number - 2]} {version[1]}" if version else line
        for name, rest in _PIN.findall(text.replace("node_modules/", "")):
            yield _plain(name), " ".join(re.findall(r"\d+", rest))


def _plain(name: str) -> str:
    return re.sub(r"[-_.]", "-", name.lower())


def uninstalled_upgrades(context: Context, roots: Collection[str]) -> Iterator[str]:
    """`roots` are the folders of the suites. Only a package that the code imports counts."""
    if context.config.checks.setup:
        return
    for file in context.change.files:
        folder = posixpath.dirname(file.path).removesuffix("requirements").rstrip("/")
        if not (file.old and lists_packages(file.path) and folder in roots):
            continue
        for name, wanted in _raised(file).items():
            installed = installed_version(context.snapshots.head(), file.path, name, context.env)
            if installed and _numbers(installed) < _numbers(wanted) and _is_used(context, name):
                yield (
                    f'{file.path} asks for "{name}" {wanted}, and the tests ran with {installed}. '
                    "Install it, and check again."
                )


def _raised(file: FileChange) -> dict[str, str]:
    pattern = _NPM if file.path.endswith(".json") else _PYTHON
    old = {pin for line in file.old_text.splitlines() for pin in pattern.findall(line)}
    return dict(pin for _, line in file.added() for pin in pattern.findall(line) if pin not in old)


def _numbers(version: str) -> tuple[int, ...]:
    return (*map(int, re.findall(r"\d+", version)), 0, 0, 0)[:3]


def _is_used(context: Context, name: str) -> bool:
    head, spellings = context.change.head, words([name])
    sources = list(filter(has_runner, head.entries))
    head.preload(sources)
    imported = {package for path in sources for package in _imported_packages(head.text(path))}
    # Only a name's whole spelling: "pytest-django" is not what `import django` loads.
    whole = {max(spellings, key=len, default=name)}
    is_own = any(f"/{name.replace('-', '_')}/__init__.py" in f"/{path}" for path in sources)
    return not is_own and (name in imported or any(names_module(whole, m) for m in imported))
