"""Seeing through a wrapper command (`make test`, `tox`, a script) to what it runs."""

import posixpath
import re
from collections.abc import Mapping

from sayso import shell
from sayso.git import Tree

_DEPTH = 4
_WORD = re.compile(r"[\w./-]+")
_TASK_FILES = {
    "tox": ("tox.ini", "tox.toml", "setup.cfg", "pyproject.toml"),
    "nox": ("noxfile.py",),
    "hatch": ("hatch.toml", "pyproject.toml"),
    "pdm": ("pyproject.toml",),
    "poe": ("pyproject.toml",),
    "pixi": ("pixi.toml", "pyproject.toml"),
    "invoke": ("tasks.py",),
}
_RECIPE_FILES = {"make": ("GNUmakefile", "makefile", "Makefile"), "just": ("justfile", "Justfile")}
_CONTAINERS = (name for name, (effect, _) in shell.WRAPPERS.items() if effect == shell.CONTAINS)
_IN_CONTAINER = rf"\b({'|'.join(_CONTAINERS)})(-compose| compose)? (run|exec)\b"
_ASIDE = re.compile(r"(^|\s)#.*|\b(pip3?|uv|poetry) (pip )?(install|add) [^\n;&|]*")


def runs(runner: re.Pattern[str], command: str, tree: Tree, depth: int = _DEPTH) -> bool:
    """Whether the command starts the runner, itself or through files in the repository."""
    command = _ASIDE.sub("", command)
    # A container sees neither the recorder nor the variables that name it.
    if re.search(_IN_CONTAINER, command):
        return False
    if runner.search(command):
        return True
    words = _WORD.findall(command)
    tools = set(map(posixpath.basename, words))
    if any(runner.search(_ASIDE.sub("", text)) for text in _texts(tree, tools, _TASK_FILES)):
        return True
    inner = [_script(tree, word) for word in words]
    inner += [_recipes(text, words) for text in _texts(tree, tools, _RECIPE_FILES)]
    return depth > 0 and any(runs(runner, text, tree, depth - 1) for text in filter(None, inner))


def _texts(tree: Tree, tools: set[str], files: Mapping[str, tuple[str, ...]]) -> list[str]:
    return [tree.text(name) for tool in tools for name in files.get(tool, ())]


def _script(tree: Tree, word: str) -> str:
    path = posixpath.normpath(word)
    text = tree.text(path)
    return text if text.startswith("#!") or path.endswith((".sh", ".py")) else ""


def _recipes(makefile: str, goals: list[str]) -> str:
    """The recipes of some goals and of their prerequisites, with the variables that they use."""
    rules = re.findall(r"^([\w./ -]+):(?!=)(.*)\n((?:[ \t].*\n|\n)*)", f"{makefile}\n", re.M)
    rules = [(set(names.split()), needs, text) for names, needs, text in rules if names[0] != "."]
    targets = [names for names, _, _ in rules]
    wanted = set(goals) & set().union(*targets) or set().union(*targets[:1])
    chosen = []
    for _ in range(_DEPTH):
        chosen = [rule for rule in rules if wanted & rule[0]]
        wanted.update(*(needs.split() for _, needs, _ in chosen))
    text = "".join(recipe for _, _, recipe in chosen).replace("$(MAKE)", "make")
    for name, value in reversed(re.findall(r"^(\w+)\s*[:?]?=[ \t]*(.*)", makefile, re.M)):
        text = text.replace(f"$({name})", value).replace(f"${{{name}}}", value)[:100_000]
    return text
