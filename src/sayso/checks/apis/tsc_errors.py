"""Which of the TypeScript compiler's errors are about something that does not exist."""

import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from sayso.checks.apis.model import Suspicion, UseKind, finding, is_aside
from sayso.checks.context import Context
from sayso.report import Finding, NotChecked, Result

_KINDS = {
    2307: UseKind.MODULE,
    2882: UseKind.MODULE,
    **dict.fromkeys((2305, 2339, 2459, 2551, 2614, 2694, 2724), UseKind.MEMBER),
    **dict.fromkeys((2353, 2561), UseKind.KEYWORD),
    **dict.fromkeys((2304, 2552), UseKind.NAME),
}
_PROPERTY = (2339, 2551)
_ERROR = re.compile(r"^(.+?)\((\d+),\d+\): error TS(\d+): (.*)", re.MULTILINE)
_NAME = re.compile(r"(?:member(?: named)?|Property|name|module|declares|of|and|but) '([^']+)'")
# Types that say too little of a value for a missing property to mean anything.
_VAGUE = re.compile(
    r"on type '(\{\}|object|never|unknown|void|Error|Window\b.*|Navigator|Document|Global"
    r"|ImportMeta|typeof globalThis|Process|Event\w*|(HTML)?Element|Node|[A-Z]|.* \| .*|.*=> .*)'"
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
_TEST = re.compile(r"(test|spec)(-d)?\.\w+$|(^|/)(_*tests?_*|spec)/")


@dataclass(frozen=True)
class TscError:
    path: str
    line: int
    code: int
    message: str
    name: str


def parse(output: str) -> list[TscError]:
    return [
        TscError(path, int(line), int(code), message.strip(), name[1])
        for path, line, code, message in _ERROR.findall(output)
        if int(code) in _KINDS and (name := _NAME.search(message))
    ]


def judge(
    context: Context,
    errors: Sequence[TscError],
    paths: Sequence[str],
    included: Collection[str],
    gone: Collection[str],
) -> Result:
    """The findings in `paths`, of which the project's own compilation holds those `included`."""
    return _TscJudge(
        context, [error for error in errors if error.path in paths], included, gone
    ).all()


class _TscJudge:
    def __init__(
        self,
        context: Context,
        errors: list[TscError],
        included: Collection[str],
        gone: Collection[str],
    ) -> None:
        self._change, self._head = context.change, context.change.head
        self._files = {file.path: file for file in context.change.files}
        paths = {error.path for error in errors}
        self._added = {p: {n for n, _ in f.added()} for p, f in self._files.items() if p in paths}
        self._lines = {path: self._head.text(path).split("\n") for path in paths}
        self._errors, self._included, self._gone = errors, included, gone
        self._not_checked: dict[str, NotChecked] = {}

    def all(self) -> Result:
        findings: dict[tuple[str, str, bool], Finding] = {}
        # Errors on lines that the change left alone are the environment's, or an old habit.
        old = [e for e in self._errors if not (self._is_added(e) or self._is_left_behind(e))]
        habits = {error.name for error in old}
        unsound = any(not self._is_excused(error) for error in old)
        for error in (error for error in self._errors if error.name not in habits):
            if (certain := self._is_certain(error, unsound)) is not None:
                judgement, quote = Suspicion(error.message, certain), self._line(error)
                where, added = (error.path, error.line), self._is_added(error)
                found = finding(
                    _KINDS[error.code], error.name, judgement, *where, quote, added=added
                )
                findings.setdefault((error.path, error.name, certain), found)
        return Result((), tuple(findings.values()), tuple(self._not_checked.values()))

    def _is_certain(self, error: TscError, unsound: bool) -> bool | None:
        """None for an honest use."""
        kind, name, text = _KINDS[error.code], re.escape(error.name), self._head.text(error.path)
        excused = self._is_excused(error)
        if excused and _TEST.search(error.path) and "@ts-expect-error" in self._line(error, -1):
            return None
        if kind is UseKind.MODULE:
            return self._module(error)
        if not self._is_added(error):
            return None if excused else True
        guard = (
            rf"typeof [\w$.]*\b{name}\b|['\"]{name}['\"] in |if \(!?[\w$.]*\.{name}\)"
            rf"|\.{name}\s*(\?\.|&&|\|\||\?\?|=[^=>])"
        )
        if error.code in _PROPERTY or kind is UseKind.NAME:
            if re.search(guard if error.code in _PROPERTY else rf"typeof {name}\b", text):
                return None
            if _VAGUE.search(error.message) or self._is_set_at_run_time(error):
                return None
        elif kind is UseKind.MEMBER:
            return True  # An import of what a module does not export.
        outside = error.path not in self._included and not self._reconfigured
        if not (excused or unsound or outside):
            return True
        if (outside and kind is UseKind.NAME) or error.name in self._known_at_base:
            return None
        called = re.search(rf"\b{name}\(", self._line(error))
        if excused and not called:
            return None
        return (
            bool(called)
            and not (outside and _TEST.search(error.path))
            and not (unsound and kind is UseKind.NAME)
        )

    def _is_set_at_run_time(self, error: TscError) -> bool:
        """Whether some code gives the object this property, or any, behind the compiler's back."""
        if error.code not in _PROPERTY:
            return False
        name = re.escape(error.name)
        owners = re.findall(rf"([\w$]+)[?!]?\.{name}(?![\w$])", self._line(error))
        if any(self._says([error.path], _FILLS.format(re.escape(each))) for each in owners):
            return True
        by_name = (
            rf"(\.prototype|\bas any\))\.{name}\s*=(?!=)"
            rf"|\b(defineProperty|Reflect\.set|decorate\w*)\([^()]*['\"]{name}['\"]"
        )
        if self._says(self._head.mentioning([error.name], _CODE, whole=True), by_name):
            return True
        if not (owner := re.search(r"on type '(?:typeof )?(\w+)", error.message)):
            return False
        # A class at the top level ends at the first brace that starts a line.
        inside = rf"\bclass {owner[1]}\b(?:(?!\n\}})[\s\S])*?({_FILLS.format('this')}|new Proxy)"
        outside = _FILLS.format(rf"{owner[1]}(\.prototype)?")
        paths = self._head.mentioning([owner[1]], _CODE, whole=True)
        return self._says(paths, f"{inside}|{outside}")

    def _says(self, paths: Sequence[str], pattern: str) -> bool:
        self._head.preload(paths)
        return any(re.search(pattern, self._head.text(path)) for path in paths)

    def _module(self, error: TscError) -> bool | None:
        module, change = error.name, self._change
        if _ASSET.search(module) or re.search(
            r"\btry\b", "".join(self._line(error, -n) for n in range(4))
        ):
            return None
        if module.startswith("."):
            place = posixpath.normpath(posixpath.join(posixpath.dirname(error.path), module))
            stem = re.sub(r"\.[cm]?[jt]sx?$", "", place)
            if any(
                re.fullmatch(rf"{re.escape(stem)}(/index)?\.\w+", p)
                for p in self._head.entries
                if p.startswith(stem)
            ):
                return None
            built = (f"{stem}.ts", f"{stem}.js", f"{stem}/index.ts")
            if stem.startswith("..") or change.repository.maybe("check-ignore", "--", *built):
                return None
            return True if self._is_left_behind(error) or not self._was_imported(module) else None
        package = "/".join(module.split("/")[: 2 if module.startswith("@") else 1])
        if self._is_left_behind(error) and not re.match(r"@?\w", module):
            return True
        declared = self._head.mentioning([f'"{package}"'], ["*package.json"])
        if declared or _NODE.fullmatch(module) or self._was_imported(module):
            why = "the compiler finds neither it nor its types"
            self._not_checked[module] = NotChecked(f"uses of {module}", why)
            return None
        # An alias may be the bundler's, and a script may run with packages of its own.
        is_package = bool(re.match(r"@?\w", module))
        return is_package and error.path in self._included and not is_aside(error.path)

    def _was_imported(self, module: str) -> bool:
        return bool(self._change.base.mentioning([f'"{module}"', f"'{module}'"], _CODE))

    @cached_property
    def _known_at_base(self) -> set[str]:
        names, base = {e.name for e in self._errors if self._is_added(e)}, self._change.base
        paths = base.mentioning(names, _CODE, whole=True)
        base.preload(paths)
        return {
            word for path in paths for word in names & {*re.findall(r"[\w$]+", base.text(path))}
        }

    @cached_property
    def _reconfigured(self) -> bool:
        return any(posixpath.basename(path).startswith("tsconfig") for path in self._files)

    def _is_added(self, error: TscError) -> bool:
        return error.line in self._added.get(error.path, ())

    def _is_left_behind(self, error: TscError) -> bool:
        if _KINDS[error.code] is UseKind.MODULE:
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
