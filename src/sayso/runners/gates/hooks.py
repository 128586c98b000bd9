"""The lines that commit hooks run: pre-commit, husky, lefthook and lint-staged."""

import fnmatch
import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from typing import Any

from sayso.git import Tree
from sayso.runners.base import files_named
from sayso.runners.gates.model import FileFilter, Line, Origin
from sayso.runners.gates.settings import items, read_yaml, table, text, texts, variables
from sayso.runners.node.packages import join, manifest, packages_of

_PRE_COMMIT = ".pre-commit-config.yaml"
_STAGES = ("pre-commit", "pre-push")
_LEFTHOOK = ("lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml")
_LINT_STAGED = (".lintstagedrc", ".lintstagedrc.json", ".lintstagedrc.yaml", ".lintstagedrc.yml")
_LINT_STAGED_CODE = re.compile(r"(.*/)?(lint-staged\.config|\.lintstagedrc)\.[cm]?[jt]s")
_PLAIN_ENTRY = re.compile(r"""['"]([^'"\n]*\*[^'"\n]*)['"]\s*:\s*(\[[^\]]*\]|['"].*['"])""")
_GIVEN_FILES = re.compile(r"\{(staged_|push_|all_)?files\}")
_PYTHON = r"\.pyi?$"
# Published hooks by their ids: the command, the files that it takes, and its default arguments.
_PUBLISHED = {
    **dict.fromkeys(("ruff", "ruff-check"), ("ruff check --force-exclude", _PYTHON, "")),
    "ruff-format": ("ruff format --force-exclude", _PYTHON, ""),
    **{name: (name, _PYTHON, "") for name in ("black", "flake8", "pylint", "pyright")},
    "isort": ("isort --filter-files", _PYTHON, ""),
    "mypy": ("mypy", _PYTHON, "--ignore-missing-imports --scripts-are-modules"),
    "prettier": ("prettier --ignore-unknown", "", ""),
    "eslint": ("eslint", r"\.jsx?$", ""),
    "biome-check": ("biome check --files-ignore-unknown=true --no-errors-on-unmatched", "", ""),
}
_TYPES = {
    "python": r"\.py$",
    "javascript": r"\.[cm]?js$",
    "rust": r"\.rs$",
    "markdown": r"\.md$",
    "yaml": r"\.ya?ml$",
    "shell": r"\.sh$",
    **dict.fromkeys(("file", "text"), ""),
}


def lines(tree: Tree) -> Iterator[Line]:
    yield from _pre_commit(tree)
    for folder, stage in ((f, stage) for f in (".husky", ".githooks") for stage in _STAGES):
        if (path := f"{folder}/{stage}") in tree:
            yield tree.text(path), Origin(path, enforced=True)
    for path in filter(tree.__contains__, _LEFTHOOK):
        yield from _lefthook(path, read_yaml(tree, path))
    for path, config in _lint_staged(tree):
        folder = posixpath.dirname(path)
        for glob, commands in config.items():
            files = FileFilter((_pattern([glob], folder),))
            origin = Origin(path, folder, enforced=True, files=files)
            yield from ((command, origin) for command in texts(commands))


def _pre_commit(tree: Tree) -> Iterator[Line]:
    config = read_yaml(tree, _PRE_COMMIT)
    for hook in (
        table(h) for r in items(config.get("repos")) for h in items(table(r).get("hooks"))
    ):
        command, taken, arguments = _PUBLISHED.get(text(hook.get("id")), ("", "", ""))
        if "entry" in hook:
            command, taken, arguments = text(hook["entry"]), "", ""
        stages = texts(hook.get("stages", config.get("default_stages", "commit")))
        files = _pre_commit_files(config, hook, taken)
        if not (command and files and any(stage.endswith(("commit", "push")) for stage in stages)):
            continue
        words = shlex.join(texts(hook["args"])) if "args" in hook else arguments
        origin = Origin(
            _PRE_COMMIT,
            enforced=True,
            files=None if hook.get("pass_filenames") == "false" else files,
            fails_on_rewrite=True,
        )
        yield f"{command} {words}".strip(), origin


def _pre_commit_files(
    config: dict[str, Any], hook: dict[str, Any], taken: str
) -> FileFilter | None:
    def of_type(name: str) -> str:
        return _TYPES.get(name, rf"\.{re.escape(name)}$")

    wanted = [text(config.get("files")), text(hook.get("files"))]
    wanted += [*map(of_type, texts(hook.get("types")))]
    wanted += ["|".join(map(of_type, texts(hook.get("types_or"))))]
    if taken == _PYTHON or "files" not in hook:
        wanted.append(taken)
    excluded = [text(config.get("exclude")), text(hook.get("exclude"))]
    # Flags may stand only at the start of a pattern, so each gets a group of its own.
    groups = (re.sub(r"(?s)\A\s*(?:\(\?([a-z]+)\))?(.+)", _grouped, each) for each in excluded)
    files = FileFilter(tuple(filter(None, wanted)), "|".join(filter(None, groups)))
    try:
        for pattern in (*files.wanted, files.excluded):
            re.compile(pattern)
    except (re.error, RecursionError, OverflowError):
        return None
    return files


def _grouped(pattern: re.Match[str]) -> str:
    flags = pattern[1] or ""
    return f"(?{flags}:{pattern[2]}" + ("\n)" if "x" in flags else ")")


def _lefthook(path: str, config: dict[str, Any]) -> Iterator[Line]:
    for stage in (table(config, name) for name in _STAGES):
        for job in map(table, [*table(stage, "commands").values(), *items(stage.get("jobs"))]):
            folder, command = join("", text(job.get("root"))), text(job.get("run"))
            wanted = (_pattern(["*"], folder), _pattern(texts(job.get("glob", "*")), ""))
            files = FileFilter(wanted, _pattern(texts(job.get("exclude")), ""))
            given = files if _GIVEN_FILES.search(command) else None
            origin = Origin(path, folder, variables(job.get("env")), enforced=True, files=given)
            if job.get("skip") != "true":
                yield re.sub(rf"""["']?{_GIVEN_FILES.pattern}["']?""", "", command), origin


def _lint_staged(tree: Tree) -> Iterator[tuple[str, dict[str, Any]]]:
    for package in packages_of(tree).by_root.values():
        if "lint-staged" in tree.text(path := package.path("package.json")):
            yield path, table(manifest(tree.read(path)), "lint-staged")
    for path in files_named(tree, *_LINT_STAGED):
        yield path, manifest(tree.read(path)) or read_yaml(tree, path)
    for path in (p for p in tree.entries if "staged" in p and _LINT_STAGED_CODE.fullmatch(p)):
        entries = _PLAIN_ENTRY.findall(tree.text(path))
        yield path, {glob: re.findall(r"""['"]([^'"]+)['"]""", listed) for glob, listed in entries}


def _pattern(globs: Iterable[str], folder: str) -> str:
    start = re.escape(f"{folder}/") if folder else ""
    choices = (each.removeprefix("./").replace("**/", "*") for g in globs for each in _choices(g))
    return "|".join(f"^{start}{fnmatch.translate(choice)}" for choice in choices)


def _choices(glob: str) -> list[str]:
    """`*.{js,ts}` and `*.(js|ts)` are two globs."""
    globs = [glob]
    while len(globs) < 200 and (group := re.search(r"@?[{(]([^{}()]*)[})]", globs[0])):
        first = globs.pop(0)
        start, end = first[: group.start()], first[group.end() :]
        globs += [start + choice + end for choice in re.split(r"[,|]", group[1])]
    return globs
