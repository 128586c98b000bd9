"""Every changed file that parsed on the base, or is new, parses on the head."""

import re
from collections import defaultdict
from collections.abc import Sequence

from sayso import languages, paths
from sayso.checks.conflicts import markers
from sayso.checks.context import Context
from sayso.checks.lines import quote
from sayso.checks.syntax_errors import brackets, data, javascript, programs, python
from sayso.checks.syntax_errors.model import FileText, ParseError, Parser
from sayso.checks.syntax_errors.on_purpose import is_sample, is_templated, may_be_input
from sayso.errors import CannotCheck
from sayso.git import FileChange, Tree
from sayso.report import Finding, NotChecked, Result, advisory, blocking, count, result
from sayso.syntax.parse import language_of

NAME = "syntax"
MAX_BYTES = 5 * 2**20
MAX_FINDINGS = 20
_BY_LANGUAGE: dict[str, Parser] = {"python": python.errors, "javascript": javascript.errors}
_SHEBANG = re.compile(r"#![^\n]*?\b(python|node|bash|sh)[\d.]*(?:\s|$)")
_SUFFIXES = {"python": ".py", "node": ".js", "bash": ".sh", "sh": ".sh"}


def check(context: Context) -> Result:
    if not context.config.gates.allows(NAME):
        return Result()
    groups: dict[Parser, list[FileChange]] = defaultdict(list)
    findings, gaps = [], []
    for file in context.readable:
        if paths.is_vendored(file.path) or not (parser := _parser(_head(file).path)):
            continue
        if len(file.new_bytes) <= MAX_BYTES:
            groups[parser].append(file)
        else:
            gaps.append(NotChecked(f"syntax of {file.path}", f"it is over {MAX_BYTES >> 20} MB"))
    for parser, files in groups.items():
        try:
            findings += _new_errors(context, parser, files)
        except CannotCheck as error:
            gaps.append(NotChecked(f"syntax of {files[0].path}", str(error)))
    if not findings:
        return Result(not_checked=tuple(gaps))
    broken = [finding for finding in findings if finding.rule == "syntax-error"]
    summary = f"a syntax error in {count(len(broken), 'file')}"
    if not broken:
        summary = f"{count(len(findings), 'file')} may not parse"
    return result(NAME, summary, list(dict.fromkeys(broken + findings))[:MAX_FINDINGS], gaps)


def _parser(path: str) -> Parser | None:
    if data.reads(path):
        return data.errors
    language = languages.of(path)
    if language.parser:
        return programs.errors
    return _BY_LANGUAGE.get(language.name, brackets.errors if language_of(path) else None)


def _head(file: FileChange) -> FileText:
    return _as_text(file.path, file.new_text)


def _as_text(path: str, text: str) -> FileText:
    """A script with no suffix goes under the one that its first line calls for."""
    shebang = _SHEBANG.match(text) if "." not in path.rpartition("/")[2] else None
    return FileText(path + (_SUFFIXES[shebang[1]] if shebang else ""), text.replace("\r\n", "\n"))


def _new_errors(context: Context, parser: Parser, files: Sequence[FileChange]) -> list[Finding]:
    answers = zip(files, parser(context, list(map(_head, files))), strict=True)
    failing = {file: error for file, error in answers if error and not _is_explained(file, error)}
    olds = {file: _as_text(file.old_path, file.old_text) for file in failing if file.old}
    olds = {file: old for file, old in olds.items() if _parser(old.path) is parser}
    before = dict(zip(olds, parser(context, list(olds.values())) if olds else (), strict=True))
    return [
        _finding(file, error, context.change.head)
        for file, error in failing.items()
        if not (old := before.get(file)) or (error.certain and not old.certain)
        if file.old or not is_sample(file.path, is_new=True)
    ]


def _is_explained(file: FileChange, error: ParseError) -> bool:
    """A conflict has a check of its own."""
    return is_templated(_head(file), error.line, file.old_text) or any(markers(file.new_text))


def _finding(file: FileChange, error: ParseError, head: Tree) -> Finding:
    may_be_meant = is_sample(file.path, is_new=False) or may_be_input(file.path, head)
    certain = error.certain and not may_be_meant
    verb = ("no longer parses" if file.old else "does not parse") if certain else "may not parse"
    lines = _head(file).text.rstrip("\n").split("\n")
    line = min(error.line, len(lines)) if error.line else None
    found = advisory(
        NAME,
        "syntax-error" if certain else "doubtful-syntax",
        f"{file.path} {verb}: {quote(error.message)}",
        path=file.path,
        line=line,
        evidence=quote(lines[line - 1]) if line else "",
        subject=file.path,
    )
    return blocking(found) if certain else found
