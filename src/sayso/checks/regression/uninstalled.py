"""Upgrades that no test saw: the change asks for a newer package than the one installed."""

import posixpath
import re
from collections.abc import Collection, Iterator

from sayso.checks.apis.python.declared import names_module, words
from sayso.checks.context import Context
from sayso.checks.kinds import has_runner
from sayso.checks.regression.upgrades import imported_packages
from sayso.git import FileChange
from sayso.paths import lists_packages
from sayso.runners import installed_version

_NPM = re.compile(r'"((?:@[\w.-]+/)?\w[\w.-]*)": *"(?:[\^~]|>=)?(\d+(?:\.\d+)*)"')
# Not a pin with a marker, which may be for another Python.
_PYTHON = re.compile(
    r"""^[^#;]*?(?<![\w.-])([A-Za-z][\w.-]*)(?:\[.*?\])? *(?:[=>~]=|= "[\^~]?)"""
    r" *(\d+(?:\.\d+)*)[^;]*$"
)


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
    head, spelt = context.change.head, words([name])
    sources = list(filter(has_runner, head.entries))
    head.preload(sources)
    imported = {package for path in sources for package in imported_packages(head.text(path))}
    # Only a name's whole spelling: "pytest-django" is not what `import django` loads.
    whole = {max(spelt, key=len, default=name)}
    is_own = any(f"/{name.replace('-', '_')}/__init__.py" in f"/{path}" for path in sources)
    return not is_own and (name in imported or any(names_module(whole, m) for m in imported))
