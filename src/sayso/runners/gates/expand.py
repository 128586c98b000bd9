"""Following a line through package scripts, make targets and shell scripts to its gates."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from sayso import shell
from sayso.git import Tree
from sayso.programs import ClaimKind
from sayso.programs.classify import purposes_of
from sayso.programs.tools import FORMATTERS, PASSIVE, TYPE_CHECKERS
from sayso.report import GateKind
from sayso.runners.gates import tools
from sayso.runners.gates.justfile import read_justfile
from sayso.runners.gates.makefile import Makefile
from sayso.runners.gates.model import Gate, Origin, Variables
from sayso.runners.gates.scope import used_packages
from sayso.runners.node.calls import read_call
from sayso.runners.node.packages import MANAGERS, join, packages_of
from sayso.runners.node.scripts import resolve
from sayso.runners.node.steps import ScriptStep

MAX_DEPTH, MAX_LINES = 8, 2000
# These fetch, install or package. The hooks that some of them run are read from their own files.
NO_GATES = {
    *("docker", "docker-compose", "podman", "pip", "pip3", "uv", "poetry", "pdm", "pipx", "build"),
    *("curl", "wget", "gh", "git", "apt-get", "brew", "rustup", "corepack", "hatch", "flit"),
    *("pre-commit", "prek", "lint-staged", "lefthook", "husky", "commitlint", "eval", "echo"),
    *("printf", "exit", "true", "sleep", "xargs"),
}
_FILE_TOOLS = {"rimraf", "del", "shx", "mkdirp", "cpy", "copyfiles"}
_GENERATES = re.compile(r"(^|[:_-])(gen|generate|codegen|typegen)($|[:_-])")
_FORGIVEN = re.compile(r"\|\|(?!.*\b(exit|false)\b(?! 0))", re.DOTALL)
_USE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_LISTS_FILES = re.compile(r"\$\(((?:gofmt|gofumpt|goimports) [^()|]*)")
_OWN_FOLDER = re.compile(r"""\$\(dirname (?:-- )?"?\$(?:0|\{0\}|\{BASH_SOURCE\[0\]\})"?\)""")
# A CI machine's own, which would lead a command out of the snapshot.
_NOT_TAKEN = re.compile(r"PATH|HOME|TMPDIR|VIRTUAL_ENV|PYTHONPATH|(LD|DYLD|GIT|SAYSO)_\w+|\w+_DIR")


def kind_by_name(name: str) -> GateKind | None:
    """Of a script or a target."""
    if _GENERATES.search(name):
        return GateKind.PREPARE
    return kind_of(["make", re.sub(r"^(pre|post)(?=build|lint)", "", name)])


def kind_of(words: list[str]) -> GateKind | None:
    match purposes_of(words):
        case [(ClaimKind.BUILD, _, _)]:
            return GateKind.BUILD
        case [(ClaimKind.LINT, tool, _)] if tool in TYPE_CHECKERS:
            return GateKind.TYPES
        case [(ClaimKind.LINT, tool, _)]:
            return GateKind.FORMAT if tool in FORMATTERS else GateKind.LINT
    return None


class Expander:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._lines = tree, 0

    def gates(self, line: str, origin: Origin, depth: int = 0) -> Iterator[Gate]:
        self._lines += 1
        if depth > MAX_DEPTH or self._lines > MAX_LINES:
            return
        for listing in _LISTS_FILES.findall(line):  # as in `test -z "$(gofmt -l .)"`
            yield from self.gates(listing, origin, depth + 1)
        steps = resolve(line, origin.folder, self._tree)
        if len(steps) == 1 and steps[0].words == ("eval", shell.quote(line)):
            steps = resolve(_plain_lines(line), origin.folder, self._tree)
        for is_fanned_out, group in groupby(steps, lambda step: step.fanned_out):
            for step in sorted(group, key=self._rank) if is_fanned_out else group:
                yield from self.of_step(step, origin, depth + 1)

    def _rank(self, step: ScriptStep) -> int:
        """A package is built after those that it uses."""
        return len(used_packages(step.folder, self._tree))

    def of_step(self, step: ScriptStep, outer: Origin, depth: int = 0) -> Iterator[Gate]:
        origin = self._inside(step, outer)
        known = dict(origin.variables)
        written = (_USE.sub(lambda use: known.get(use[1] or use[2], use[0]), w) for w in step.words)
        plain = [word for word in written if shell.unquote(word) not in ("$@", "$*", "")]
        if plain != list(step.words) or step.tail:
            yield from self.gates(" ".join(plain), origin, depth)
            return
        if "--directory" in plain[1:-1]:
            origin = replace(
                origin, folder=join(origin.folder, plain[plain.index("--directory") + 1])
            )
        words = self._program(plain)
        if words and not tools.never_checks(words) and not re.search(r"^/|^\.\.|\$", origin.folder):
            yield from self._of_program(words, origin, depth)

    def _inside(self, step: ScriptStep, origin: Origin) -> Origin:
        kinds = [origin.kind, *(kind_by_name(name) for _, name in step.scripts)]
        named = [name for _, name in step.scripts if not re.match("pre(?!ttier)", name)]
        manager = packages_of(self._tree).manager(step.folder) if named else ""
        return replace(
            origin,
            folder=step.folder,
            variables=(*origin.variables, *self._package_variables(step), *_exported(step)),
            enforced=False if _FORGIVEN.search(step.tail) else origin.enforced,
            kind=next(filter(None, reversed(kinds)), None),
            title=f"{manager} run {named[-1]}" if named else origin.title,
        )

    def _package_variables(self, step: ScriptStep) -> Variables:
        if not step.scripts:
            return ()
        package = packages_of(self._tree).by_root[step.scripts[-1][0]]
        return (
            ("npm_lifecycle_event", step.scripts[-1][1]),
            ("npm_package_name", package.name),
            ("npm_package_version", package.version),
        )

    def _program(self, words: list[str]) -> list[str]:
        # As in `${PREFIX}ruff`, where the variable holds the folder of a virtual environment.
        words = tools.past_launchers([re.sub(r"^\$\{\w+\}(?=\w)", "", w) for w in words])
        call = read_call(words) if words and words[0] in MANAGERS else None
        return [*call.names, *call.arguments] if call and call.may_be_program else words

    def _of_program(self, words: list[str], origin: Origin, depth: int) -> Iterator[Gate]:
        if words[0] in ("make", "gmake"):
            yield from self._of_make(words[1:], origin, depth)
        elif words[0] == "just":
            justfile = read_justfile(self._tree, origin.folder)
            for name in filter(justfile.rules.__contains__, words[1:]):
                yield from self._of_target(name, justfile, replace(origin, kind=None), depth)
        elif words[0] in ("sh", "bash") and words[1:2] == ["-c"] and words[2:]:
            # A hook's files follow the script, which mostly leaves them unused.
            yield from self.gates(shell.unquote(words[2]), replace(origin, files=None), depth)
        elif call := tools.recognise(words):
            yield from _known(call, words, origin)
        else:
            yield from self._of_script(words, origin, depth) or _unknown(words, origin)

    def _of_make(self, arguments: list[str], origin: Origin, depth: int) -> Iterator[Gate]:
        if "-C" in arguments[:-1]:
            at = arguments.index("-C")
            origin = replace(origin, folder=join(origin.folder, arguments[at + 1]))
            arguments = arguments[:at] + arguments[at + 2 :]
        makefile = Makefile.read(self._tree, origin.folder)
        if not any(word.isidentifier() or word in makefile.rules for word in arguments):
            arguments = [name for name in makefile.rules if not name.startswith(".")][:1]
        for target in filter(makefile.rules.__contains__, arguments):
            yield from self._of_target(target, makefile, replace(origin, kind=None), depth)

    def _of_target(self, name: str, makefile: Makefile, outer: Origin, depth: int) -> list[Gate]:
        needs, lines = makefile.rules[name]
        # Whatever a build needs first is part of it.
        kind = kind_by_name(name) or (outer.kind if outer.kind is GateKind.BUILD else None)
        origin = replace(outer, kind=kind, title=f"{makefile.program} {name}")
        whole = _unknown([makefile.program, name], origin)
        by_files = any(need not in makefile.rules or "." in need for need in needs)
        if depth > MAX_DEPTH:
            return []
        if origin.kind is GateKind.BUILD and by_files:
            return whole
        found = [
            gate
            for need in filter(makefile.rules.__contains__, needs)
            for gate in self._of_target(need, makefile, origin, depth + 2)
        ]
        if any(re.search(r"\$[({@<^]", line) for line in lines) and whole:
            return found + whole
        for line in lines:
            is_forgiven = line.lstrip("@+").startswith("-")
            here = replace(origin, enforced=False) if is_forgiven else origin
            found += self.gates(line.lstrip("@+-"), here, depth)
        return found

    def _of_script(self, words: list[str], origin: Origin, depth: int) -> list[Gate]:
        """The known tools in one of the project's shell scripts. A build is run whole."""
        file = shell.past_options(words[1:])[:1] if words[0] in ("sh", "bash") else words[:1]
        path = join(origin.folder, shell.unquote("".join(file)))
        text = self._tree.text(path) if path in self._tree else ""
        is_shell = path.endswith(".sh") or re.match(r"#!.*\b(ba)?sh\b", text)
        if not is_shell or GateKind.BUILD in (origin.kind, kind_of(words)):
            return []
        own = posixpath.relpath(posixpath.dirname(path) or ".", origin.folder or ".")
        inner = replace(origin, kind=None, title=origin.title or " ".join(words))
        return list(self.gates(_OWN_FOLDER.sub(lambda _: own, text), inner, depth))


def _plain_lines(script: str) -> str:
    """Of a script that cannot be split whole, the lines that stand in no block."""
    lines = script.replace("\\\n", " ").splitlines()
    plain = (line for line in lines if line[:1].strip() and not re.search(r"<<|&\s*$", line))
    return "\n".join(x for x in plain if all(c.words[0] != "eval" for c in shell.commands_of(x)))


def _exported(step: ScriptStep) -> Variables:
    words = (word for line in step.prelude for word in shell.simple_words(line)[1:])
    return tuple(shell.split_variables(list(filter(shell.is_assignment, words)))[0].items())


def _known(call: tools.KnownCall, written: Sequence[str], origin: Origin) -> Iterator[Gate]:
    kind = call.tool.kind
    if kind is GateKind.MIGRATIONS and "--check" not in written:
        return
    if kind is GateKind.TYPES and origin.kind is GateKind.BUILD:
        kind = GateKind.BUILD
    if call.rewrites and not origin.fails_on_rewrite:
        origin = replace(origin, enforced=False)
    gate = _gate(
        kind, call.name, call.words, replace(origin, title=origin.title or " ".join(written))
    )
    is_plain = not re.search(r"[$`]|[<>]\(", gate.command)
    yield replace(
        gate,
        direct=call.tool.direct and is_plain,
        guessed=origin.guessed or not is_plain,
        reads=call.tool.reads,
        lists_files=call.tool.lists_files,
    )


def _unknown(words: list[str], origin: Origin) -> list[Gate]:
    """Any other program is a gate by its own name, or by that of the script which holds it."""
    name, *rest = shell.unwrapped(words) or [""]
    installs = name in MANAGERS or rest[:1] in (["install"], ["mod"], ["get"])
    is_contained = shell.wrapper_of(words)[0] == shell.CONTAINS
    other_jobs = {each.kind for each in purposes_of(words)} & {ClaimKind.TESTS, ClaimKind.SHIPPED}
    if name in NO_GATES or installs or is_contained or other_jobs:
        return []
    kind = origin.kind or kind_of(words)
    if name in PASSIVE or name in _FILE_TOOLS:
        kind = GateKind.PREPARE if kind in (GateKind.BUILD, GateKind.PREPARE) else None
    return [_gate(kind, name, words, origin)] if kind else []


def _gate(kind: GateKind, tool: str, words: Sequence[str], origin: Origin) -> Gate:
    by_kind, command = kind not in (GateKind.LINT, GateKind.FORMAT), " ".join(words)
    variables = {n: v for n, v in origin.variables if "$" not in v and not _NOT_TAKEN.fullmatch(n)}
    return Gate(
        kind,
        tool,
        command,
        origin.folder,
        origin.source,
        origin.title or command,
        enforced=by_kind if origin.enforced is None else origin.enforced,
        variables=tuple(variables.items()),
        files=origin.files,
    )
