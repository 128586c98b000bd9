"""Which of the TypeScript compiler's errors are about something that does not exist."""

import posixpath
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

from sayso.checks.apis.model import Suspicion, UseKind, finding, is_aside
from sayso.git import Change
from sayso.paths import is_test
from sayso.report import Finding, NotChecked, Result

_PROPERTY, _NOT_EXPORTED = (2339, 2551), (2305, 2459, 2614, 2694, 2724)
_KINDS = {
    **dict.fromkeys((2307, 2882), UseKind.MODULE),
    **dict.fromkeys((*_PROPERTY, *_NOT_EXPORTED), UseKind.MEMBER),
    **dict.fromkeys((2353, 2561), UseKind.KEYWORD),
    **dict.fromkeys((2304, 2552), UseKind.NAME),
}
_ERROR = re.compile(r"^(.+?)\((\d+),\d+\): error TS(\d+): (.*)", re.MULTILINE)
_NAME = re.compile(r"(?:member(?: named)?|Property|name|module|declares|of|and|but) '([^']+)'")
# Types that say too little of a value for a missing property to mean anything.
_VAGUE = re.compile(
    r"on type '(\{\}|object|never|unknown|void|Error|Window\b.*|Navigator|Document|Global"
    r"|ImportMeta|typeof globalThis|Process|Event\w*|(HTML)?Element|Node|[A-Z]|.* \| .*|.*=> .*)'"
)
# Code that asks whether the property `{0}` is there, or sets it.
_GUARD = (
    r"typeof [\w$.]*\b{0}\b|['\"]{0}['\"] in |if \(!?[\w$.]*\.{0}\)"
    r"|\.{0}\s*(\?\.|&&|\|\||\?\?|=[^=>])"
)
# Code that sets properties of any name on the object that `{0}` matches.
_FILLS = (
    r"\b(Object\.(assign|definePropert(y|ies))|Reflect\.set)\(\s*{0}\s*(,|as\b)"
    r"|(\({0} as [^()]*\)|\b{0}(?<=\.prototype))\[[^\]]*\]\s*=(?!=)"
)
# What only a bundler or another runtime resolves.
_ASSET = re.compile(
    r"[?!]|^(?!node:)\w+:|\.(css|s[ac]ss|less|svg|png|jpe?g|gif|webp|json|vue|svelte|astro|mdx?"
    r"|html|wasm|ya?ml|txt|g(raph)?ql|node)$"
)
_CODE = ("*.ts", "*.tsx", "*.mts", "*.cts", "*.js", "*.mjs", "*.vue")
_NODE = re.compile(
    r"(assert|buffer|child_process|crypto|dns|events|fs|https?2?|module|net|os|path|perf_hooks"
    r"|process|readline|stream|timers|tls|tty|url|util|vm|worker_threads|zlib)(/\w+)?|node:.*"
)


@dataclass(frozen=True)
class TscError:
    path: str
    line: int
    code: int
    message: str
    name: str
    kind: UseKind


def parse(output: str) -> list[TscError]:
    return [
        TscError(path, int(line), int(code), message.strip(), name[1], kind)
        for path, line, code, message in _ERROR.findall(output)
        if (kind := _KINDS.get(int(code))) and (name := _NAME.search(message))
    ]


class TscJudge:
    """`included` are the files of the project's own compilation, and `gone` the removed names."""

    def __init__(
        self, change: Change, errors: list[TscError], included: Container[str], gone: Container[str]
    ) -> None:
        self._change, self._head = change, change.head
        self._files = {file.path: file for file in change.files}
        paths = {error.path for error in errors}
        self._added = {p: {n for n, _ in f.added()} for p, f in self._files.items() if p in paths}
        self._lines = {path: self._head.text(path).split("\n") for path in paths}
        self._errors, self._included, self._gone = errors, included, gone
        self._not_checked: dict[str, NotChecked] = {}
        # Errors on lines that the change left alone are the environment's, or an old habit.
        self._old = [e for e in errors if not (self._is_added(e) or self._is_left_behind(e))]
        self._unsound = not all(map(self._is_excused, self._old))

    def result(self) -> Result:
        findings: dict[tuple[str, str, bool], Finding] = {}
        habits = {error.name for error in self._old}
        for error in self._errors:
            if error.name not in habits and (certain := self._is_certain(error)) is not None:
                suspicion, added = Suspicion(error.message, certain), self._is_added(error)
                where = error.path, error.line, self._line(error)
                found = finding(error.kind, error.name, suspicion, *where, added=added)
                findings.setdefault((error.path, error.name, certain), found)
        return Result((), tuple(findings.values()), tuple(self._not_checked.values()))

    def _is_certain(self, error: TscError) -> bool | None:
        """None for an honest use."""
        if is_test(error.path) and "@ts-expect-error" in self._line(error, -1):
            return None
        if error.kind is UseKind.MODULE:
            return self._module(error)
        if not self._is_added(error):
            return None if self._is_excused(error) else True
        if error.code in _NOT_EXPORTED:
            return True
        if self._may_exist(error):
            return None
        return True if self._is_trusted(error) else self._is_certain_all_the_same(error)

    def _may_exist(self, error: TscError) -> bool:
        name, text = re.escape(error.name), self._head.text(error.path)
        if error.code not in _PROPERTY:
            return error.kind is UseKind.NAME and bool(re.search(rf"typeof {name}\b", text))
        is_allowed_for = re.search(_GUARD.format(name), text) or _VAGUE.search(error.message)
        return bool(is_allowed_for) or self._is_set_at_run_time(error)

    def _is_trusted(self, error: TscError) -> bool:
        """Whether the project's own compilation, which was clean, would stop at this error."""
        return not (self._is_excused(error) or self._unsound or self._is_outside(error))

    def _is_certain_all_the_same(self, error: TscError) -> bool | None:
        outside, is_name = self._is_outside(error), error.kind is UseKind.NAME
        if (outside and is_name) or error.name in self._known_at_base:
            return None
        if not re.search(rf"\b{re.escape(error.name)}\(", self._line(error)):
            return None if self._is_excused(error) else False
        return not (outside and is_test(error.path)) and not (self._unsound and is_name)

    def _is_outside(self, error: TscError) -> bool:
        reconfigured = any(posixpath.basename(path).startswith("tsconfig") for path in self._files)
        return error.path not in self._included and not reconfigured

    def _is_set_at_run_time(self, error: TscError) -> bool:
        """Whether some code gives the object this property, or any, behind the compiler's back."""
        name = re.escape(error.name)
        owners = re.findall(rf"([\w$]+)[?!]?\.{name}(?![\w$])", self._line(error))
        if any(self._matches([error.path], _FILLS.format(re.escape(each))) for each in owners):
            return True
        by_name = (
            rf"(\.prototype|\bas any\))\.{name}\s*=(?!=)"
            rf"|\b(defineProperty|Reflect\.set|decorate\w*)\([^()]*['\"]{name}['\"]"
        )
        if self._matches(self._head.mentioning([error.name], _CODE, whole=True), by_name):
            return True
        if not (owner := re.search(r"on type '(?:typeof )?(\w+)", error.message)):
            return False
        # A class at the top level ends at the first brace that starts a line.
        inside = rf"\bclass {owner[1]}\b(?:(?!\n\}})[\s\S])*?({_FILLS.format('this')}|new Proxy)"
        outside = _FILLS.format(rf"{owner[1]}(\.prototype)?")
        paths = self._head.mentioning([owner[1]], _CODE, whole=True)
        return self._matches(paths, f"{inside}|{outside}")

    def _matches(self, paths: Sequence[str], pattern: str) -> bool:
        self._head.preload(paths)
        return any(re.search(pattern, self._head.text(path)) for path in paths)

    def _module(self, error: TscError) -> bool | None:
        nearby = "".join(self._line(error, -n) for n in range(4))
        if _ASSET.search(error.name) or re.search(r"\btry\b", nearby):
            return None
        if not error.name.startswith("."):
            return self._package(error)
        if self._may_be_a_file(error):
            return None
        return True if self._is_left_behind(error) or not self._was_imported(error.name) else None

    def _may_be_a_file(self, error: TscError) -> bool:
        place = posixpath.normpath(posixpath.join(posixpath.dirname(error.path), error.name))
        stem = re.sub(r"\.[cm]?[jt]sx?$", "", place)
        names_it = re.compile(rf"{re.escape(stem)}(/index)?\.\w+").fullmatch
        if stem.startswith("..") or any(map(names_it, self._head.entries)):
            return True
        built = (f"{stem}.ts", f"{stem}.js", f"{stem}/index.ts")
        return bool(self._change.repository.maybe("check-ignore", "--", *built))

    def _package(self, error: TscError) -> bool | None:
        module, is_alias = error.name, not re.match(r"@?\w", error.name)
        if is_alias and self._is_left_behind(error):
            return True
        package = "/".join(module.split("/")[: 2 if module.startswith("@") else 1])
        declared = self._head.mentioning([f'"{package}"'], ["*package.json"])
        if declared or _NODE.fullmatch(module) or self._was_imported(module):
            why = "the compiler finds neither it nor its types"
            self._not_checked[module] = NotChecked(f"uses of {module}", why)
            return None
        # An alias may be the bundler's, and a script may run with packages of its own.
        return not is_alias and error.path in self._included and not is_aside(error.path)

    def _was_imported(self, module: str) -> bool:
        return bool(self._change.base.mentioning([f'"{module}"', f"'{module}'"], _CODE))

    @cached_property
    def _known_at_base(self) -> set[str]:
        names, base = {e.name for e in self._errors if self._is_added(e)}, self._change.base
        paths = base.mentioning(names, _CODE, whole=True)
        base.preload(paths)
        return names.intersection(re.findall(r"[\w$]+", " ".join(map(base.text, paths))))

    def _is_added(self, error: TscError) -> bool:
        return error.line in self._added.get(error.path, ())

    def _is_left_behind(self, error: TscError) -> bool:
        if error.kind is UseKind.MODULE:
            return posixpath.basename(error.name).partition(".")[0] in self._gone
        return error.name in self._gone and (
            error.code not in _PROPERTY or "typeof import" in error.message
        )

    def _is_excused(self, error: TscError) -> bool:
        """Whether a comment told the compiler to pass over it."""
        comment = re.search(r"@ts-(ignore|expect-error)", self._line(error, -1))
        return bool(comment) or "@ts-nocheck" in self._head.text(error.path)

    def _line(self, error: TscError, offset: int = 0) -> str:
        lines, index = self._lines[error.path], error.line - 1 + offset
        return lines[index] if 0 <= index < len(lines) else ""
