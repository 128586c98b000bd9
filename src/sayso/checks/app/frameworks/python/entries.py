"""Where a project makes its Flask or FastAPI app, from its files alone.

By patterns, and not by `ast`: the project's Python may be newer than sayso's.
"""

import functools
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sayso.git import Tree
from sayso.paths import is_test
from sayso.runners.base import upwards
from sayso.runners.python.layout import is_aside

_MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt", "Pipfile", "Procfile")
_STARTERS = ("Procfile", "Dockerfile", ".flaskenv", "pyproject.toml", "Makefile", "README.md")
_USUAL_NAMES = ("main", "app", "wsgi", "asgi", "run", "server", "application", "api", "__init__")
_FUNCTION = re.compile(
    r"^def (\w+)\(((?:[^()]|\([^()]*\))*)\)[^\n]*\n((?:[ \t#][^\n]*\n|\r?\n)*)", re.MULTILINE
)
_IMPORT = re.compile(r"^(?:from|import) (\w+)", re.MULTILINE)
_FOLDER = re.compile(r"""directory=["']([\w./-]+)["']""")


@dataclass(frozen=True)
class AppSource:
    path: str
    variable: str = ""  # that holds the app; or else
    factory: str = ""  # the function that makes it
    is_callable: bool = True  # False for a factory whose arguments only the project knows
    search: str = ""  # the folder from which its module is imported
    root: str = ""  # the folder that it runs in

    @property
    def module(self) -> str:
        return module_name(self.path, self.search)

    @property
    def target(self) -> str:
        return f"{self.module}:{self.variable or self.factory}"


def module_name(path: str, folder: str) -> str:
    below = posixpath.relpath(path, folder or ".")
    return below.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


@functools.lru_cache(maxsize=4)
def find_sources(tree: Tree, class_name: str) -> list[AppSource]:
    """One for each project: the likeliest of the places that make an instance of this class."""
    if not any(path.endswith(".py") for path in tree.entries):
        return []
    texts = _texts(tree, [f"{class_name}(", f"{class_name})"])
    subclasses = [
        name
        for text in texts.values()
        for name in re.findall(rf"(?m)^class (\w+)\((?:\w+\.)?{class_name}\)", text)
    ]
    texts |= _texts(tree, [f"{name}(" for name in subclasses])
    makers = [rf"\w*{class_name}", *subclasses]
    factories = [each for path in texts for each in _factories(path, texts[path], makers)]
    names = [each.factory for each in factories]
    texts |= _texts(tree, [f"{name}(" for name in names])
    found = [each for path in texts for each in _variables(path, texts[path], makers + names)]
    by_project: dict[str, list[AppSource]] = {}
    for each in (*found, *(factory for factory in factories if factory.is_callable)):
        by_project.setdefault(project_of(tree, each.path), []).append(_placed(tree, each))
    return [_likeliest(tree, root, sources) for root, sources in sorted(by_project.items())]


def _texts(tree: Tree, words: list[str]) -> dict[str, str]:
    paths = tree.mentioning(words, ["*.py"])
    own = [path for path in paths if not (is_test(path) or is_aside(posixpath.dirname(path)))]
    tree.preload(own)
    return {path: tree.text(path) + "\n" for path in own}


def _variables(path: str, text: str, makers: list[str]) -> Iterator[AppSource]:
    pattern = rf"^(\w+)(?: ?: ?[\w.]+)? ?= ?(?:\w+ = )?(?:\w+\.)*(?:{'|'.join(makers)})\("
    for name in re.findall(pattern, text, re.MULTILINE)[-1:]:
        yield AppSource(path, variable=name)


def _factories(path: str, text: str, makers: list[str]) -> Iterator[AppSource]:
    for name, parameters, body in _FUNCTION.findall(text):
        makes = re.search(rf"(=|return) ?(\w+\.)*({'|'.join(makers)})\(", body)
        if makes and re.search(r"\breturn \w", body) and not name.startswith("_"):
            yield AppSource(path, factory=name, is_callable=_can_be_called(parameters))


def _can_be_called(parameters: str) -> bool:
    """With no argument, or with the name of a configuration."""
    parts = re.sub(r"\[[^=]*\]|\([^()]*\)", "", parameters).split(",")
    required = [part.strip() for part in parts if re.match(r"\s*\w[^=]*$", part)]
    return not required or (len(required) == 1 and bool(re.match("config|env", required[0])))


def project_of(tree: Tree, path: str) -> str:
    folders = (f for f in upwards(posixpath.dirname(path)) if f"{f}/__init__.py" not in tree)
    return next((f for f in folders if any(posixpath.join(f, n) in tree for n in _MANIFESTS)), "")


def _placed(tree: Tree, source: AppSource) -> AppSource:
    """Its own imports show where Python must start, and the folders that it names, where to run."""
    text, folders = tree.text(source.path), upwards(posixpath.dirname(source.path))
    if source.path.endswith("/__init__.py") or re.search(r"(?m)^from \.", text):
        folders = folders[1:] or folders
    imported = set(_IMPORT.findall(text))

    def fit(folder: str) -> tuple[int, bool]:
        found = sum(_has(tree, posixpath.join(folder, name)) for name in imported)
        return found, posixpath.join(folder, "__init__.py") not in tree

    search, project = max(folders, key=fit), project_of(tree, source.path)
    named = _FOLDER.findall(text)
    is_below = posixpath.basename(search) == "src" or len(project) > len(search)
    places = [project, search] if is_below else [search, project]
    root = max(
        (*places, posixpath.dirname(source.path)),
        key=lambda folder: sum(_has(tree, posixpath.join(folder, name)) for name in named),
    )
    return replace(source, search=search, root=root)


def _has(tree: Tree, stem: str) -> bool:
    stem = posixpath.normpath(stem)
    return f"{stem}.py" in tree or stem in _folders(tree)


@functools.lru_cache(maxsize=2)
def _folders(tree: Tree) -> set[str]:
    direct = {posixpath.dirname(path) for path in tree.entries}
    return {above for folder in direct for above in upwards(folder)}


def _likeliest(tree: Tree, project: str, sources: list[AppSource]) -> AppSource:
    starters = "\n".join(tree.text(posixpath.join(project, name)) for name in _STARTERS)

    def rank(source: AppSource) -> tuple[bool, bool, int, int, str]:
        name = posixpath.basename(source.path).removesuffix(".py")
        named = rf"(?<!\w){re.escape(source.module)}:\w|FLASK_APP\W+{re.escape(name)}\b"
        usual = _USUAL_NAMES.index(name) if name in _USUAL_NAMES else len(_USUAL_NAMES)
        is_named = bool(re.search(named, starters))
        return not is_named, not source.variable, source.path.count("/"), usual, source.path

    return min(sources, key=rank)
