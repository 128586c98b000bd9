"""Which past commits fix a fault, and which have stood as clean. Pure functions."""

import re
from collections.abc import Iterator, Mapping, Sequence

from sayso.git.history import Commit, Footprint, Line
from sayso.paths import is_test

# An edit this soon after a commit, on the same lines, is taken for a correction of it.
SOON_SECONDS = 14 * 86400
# The newest commits have had no time to be found wrong: this many, or a tenth of a short history.
UNPROVEN = 20


def _words(english: str, korean: str) -> re.Pattern[str]:
    """Korean joins its endings to a word, so only English is held to whole words."""
    return re.compile(rf"(?<![a-z])(?:{english})(?![a-z])|{korean}", re.IGNORECASE)


# "수정" alone is any edit, so it casts doubt on earlier work and does not make a fix.
_FIX = _words(
    r"(bug|hot)?fix(e[sd]|ing)?|bugs?|regression|crash(es)?",
    r"(?<!디)버그|핫픽스|픽스(?!처)|고침|고친|고쳐|고쳤|바로잡|크래시"
    r"|(오류|에러|문제|현상|결함|이슈|장애|누락|예외).{0,12}(수정|해결)",
)
_DOUBT = _words(
    r"correct(s|ed|ly)?|incorrect(ly)?|wrong(ly)?|broken?|restores?|repairs?|prevents?|oops",
    "수정|해결|오류|복구|방지",
)
_REVERT = _words(r"revert(s|ed|ing)?|roll(ed)? ?back|back(ed)? out|undo", "되돌|롤백|원복|리버트")
_UNFINISHED = _words(r"wip|fixup!|squash!|temp(orary)?|tmp|try|attempt", "임시|작업 ?중")
_COSMETIC = _words(
    r"typos?|spelling|grammar|wording|docs?|docstrings?|godoc|jsdocs?|documentation|comments?"
    r"|readme|changelog|\w*lint(s|er|ing)?|flake8?|pep ?8|ruff|mypy|pyright|staticcheck|vet|clippy"
    r"|gofmt|style|formatting|whitespace|indentation|typing|types?|typevar|annotations?|hints?"
    r"|typecheck\w*|warnings?|deprecat\w+|imports?"
    r"|tests?|ci|build|chore|coverage|examples?|merge|review|nits?|naming|messages?",
    "오타|오탈자|주석|문서|린트|포맷팅|스타일|테스트|빌드|경고|문구|타입 ?힌트",
)
_TOOLS = _words(
    r"\w*lint(s|er|ing)?|flake8?|pep ?8|mypy|typos?|typing|tests?|docs?|ci|build|chore|merge",
    "오타|린트|문서|테스트",
)
# "Add X (fixes #12)" closes a request, and fixes nothing.
_NOT_A_FIX = re.compile(r"\W*(feat|add|implement|support|refactor|perf)", re.IGNORECASE)
# With no requirement to ask for it, a reviewer is right to refuse a change of behaviour.
_BREAKS = _words(
    r"(remov|delet|drop)\w*(?! (unused|dead|redundant|duplicat|unnecessary|unneeded|useless))"
    r"|deprecat\w+|renam\w+|breaking|disabl\w+|chang\w+|no longer|bump|release|version"
    r"|\w+(\(.*\))?!:",
    "(?<!코드 )(?<!중복 )(삭제|제거)|폐기|중단|변경|릴리[스즈]|버전",
)
_HASH = re.compile(r"\b[0-9a-f]{7,64}\b")


def is_fix(commit: Commit) -> bool:
    """Whether undoing it would bring a fault back, as far as its subject shows."""
    subject = commit.subject
    if not _FIX.search(subject) or _NOT_A_FIX.match(subject) or _is_unsettled(commit):
        return False
    # "Fix the parsing of comments" is cosmetic only to the ear, and a test beside it shows that.
    return not _COSMETIC.search(subject) or (has_tests(commit) and not _is_about_tools(subject))


def has_tests(commit: Commit) -> bool:
    """Whether it adds to the tests, more than it takes away."""
    counts = (lines for path, lines in commit.files.items() if is_test(path))
    return sum(added - removed for added, removed in counts) > 1


def fixes(history: Sequence[Commit]) -> Iterator[Commit]:
    """Those that were not taken back. `history` is newest first."""
    reverts = [each for each in history if _REVERT.search(each.subject)]
    named = {name for each in reverts for name in _named(each)}
    for commit in filter(is_fix, history):
        if commit.id[:7] not in named and not any(commit.subject in r.subject for r in reverts):
            yield commit


def clean(history: Sequence[Commit], prints: Mapping[str, Footprint]) -> Iterator[Commit]:
    """Those whose lines nothing later corrected, and which no later commit names."""
    corrected: set[Line] = set()
    touched: dict[Line, int] = {}  # when, at the earliest
    named: set[str] = set()
    reverts: list[str] = []
    for age, commit in enumerate(history):
        mark = prints.get(commit.id, Footprint())
        edited = mark.added | mark.removed
        around = edited | mark.beside
        soon = commit.time + SOON_SECONDS
        if (
            age >= min(UNPROVEN, len(history) // 10)
            and not (_is_unsettled(commit) or _BREAKS.search(commit.subject))
            and commit.id[:7] not in named
            and not any(commit.subject in subject for subject in reverts)
            # What only takes lines away has none of its own to be blamed by.
            and corrected.isdisjoint(edited if mark.added else around)
            and all(touched.get(line, soon) >= soon for line in edited)
        ):
            yield commit
        if _may_fix(commit):
            corrected |= around
        touched |= dict.fromkeys(edited, commit.time)
        named |= _named(commit)
        if _REVERT.search(commit.subject):
            reverts.append(commit.subject)


def _may_fix(commit: Commit) -> bool:
    """Many fixes do not call themselves one, and bring a test all the same."""
    if has_tests(commit) and not _NOT_A_FIX.match(commit.subject):
        return True
    message = f"{commit.subject}\n{commit.body}"
    worded = any(words.search(message) for words in (_FIX, _DOUBT, _REVERT))
    return worded and not _is_about_tools(commit.subject)


def _is_about_tools(subject: str) -> bool:
    """By its first clause: "Fix the parser, and add tests" is not."""
    return bool(_TOOLS.search(re.split(r",|;| and | with | 및 ", subject)[0]))


def _is_unsettled(commit: Commit) -> bool:
    return bool(_REVERT.search(commit.subject) or _UNFINISHED.match(commit.subject.lstrip("[")))


def _named(commit: Commit) -> set[str]:
    return {name[:7] for name in _HASH.findall(f"{commit.subject}\n{commit.body}")}
