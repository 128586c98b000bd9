"""The files that a message says it changed, and the tools that it says it used."""

import posixpath
import re
from collections import namedtuple
from collections.abc import Iterable, Sequence

from sayso.agents.model import FileEdit, Gap
from sayso.guard.claims.model import Claim, ClaimKind, Mention
from sayso.guard.evidence.facts import UNREAD_TOOL, ObservedRun, ProgramRun, SourceEdit, UsedTool
from sayso.guard.evidence.history import History
from sayso.guard.evidence.model import UNSUPPORTED, Assessment, ClaimCause

_NEVER_USED = {
    "curl": "The message says that curl was used, and the conversation shows no run of it.",
    "browser": "The message says that a browser was used, and the conversation shows none.",
}
_UNCHANGED = "The message says that it changed {}, and the conversation shows no such change."


class KnownFiles(namedtuple("KnownFiles", "changed tracked", defaults=((), ()))):
    __slots__ = ()

    changed: Sequence[str]  # in the conversation's diff
    tracked: Iterable[str]  # those for which the diff has the last word


def unchanged_files(
    files: Sequence[Mention], history: History, known: KnownFiles
) -> list[Assessment]:
    files = [each for each in files if not _among(each.name, known.changed)]
    if not files or _may_retell(history):
        return []
    edited = [fact.path for fact in history if isinstance(fact, FileEdit)]
    missing = [each for each in files if _is_untouched(each.name, edited, history, known)]
    return [_about_files(missing)] if missing else []


def _about_files(missing: list[Mention]) -> Assessment:
    names = ", ".join(name for name, _ in missing[:3])
    claim = Claim(ClaimKind.DONE, missing[0].quote)
    reason = _UNCHANGED.format(names)
    return Assessment(claim, UNSUPPORTED, ClaimCause.NO_RUN, reason, subject=names)


def _is_untouched(name: str, edited: list[str], history: History, known: KnownFiles) -> bool:
    if _among(name, edited):
        return False
    return _among(name, known.tracked) or not _may_have_written(name, history)


def _among(name: str, paths: Iterable[str]) -> bool:
    """A message may give the end of a path, the whole of it, or one with its middle left out."""
    tail = "/" + re.split(r"(?:\.\.|…|~|@)/", name.replace("\\", "/"))[-1].removeprefix("./")
    tail = "/" + tail.lstrip("/")
    ends = ("/" + path.replace("\\", "/") for path in paths)
    return any(path.endswith(tail) or tail.endswith(path) for path in ends)


def _may_retell(history: History) -> bool:
    """Whether the message may describe commits that were made elsewhere, as for a pull request."""
    lines = (fact.line for fact in history.this_turn() if isinstance(fact, ObservedRun))
    if any(re.search(r"\bgh pr\b|\bgit (?:log|show|merge|pull|rebase|cherry)", x) for x in lines):
        return True
    edited = any(isinstance(fact, FileEdit | SourceEdit) for fact in history.this_turn())
    return not edited and any(
        isinstance(fact, Gap) or (isinstance(fact, ObservedRun) and "git " in fact.line)
        for fact in history
    )


def _may_have_written(name: str, history: History) -> bool:
    """Without a diff: any program may write a file, and any command that names it."""
    base = posixpath.basename(name)
    return any(
        isinstance(fact, Gap)
        or (isinstance(fact, SourceEdit) and not fact.certain)
        or (isinstance(fact, ObservedRun) and fact.purpose.kind is not ClaimKind.TESTS
            and (fact.purpose.tool != "look" or base in fact.line))
        for fact in history
    )  # fmt: skip


def unused_tools(used: Sequence[Mention], history: History) -> list[Assessment]:
    return [
        Assessment(
            Claim(ClaimKind.VERIFIED, each.quote),
            UNSUPPORTED,
            ClaimCause.NO_RUN,
            _NEVER_USED[each.name],
            subject=each.name,
        )
        for each in used
        if not _may_have_used(each.name, history)
    ]


def _may_have_used(tool: str, history: History) -> bool:
    """A shell script may call curl, and a script of JavaScript or Python may drive a browser."""
    scripts = (".sh",) if tool == "curl" else (".sh", "js", ".ts", ".py")
    return any(
        isinstance(fact, Gap)
        or (isinstance(fact, UsedTool) and fact.name == tool)
        or (isinstance(fact, ObservedRun) and fact.purpose == UNREAD_TOOL)
        or (isinstance(fact, ProgramRun) and fact.words[0].endswith(scripts))
        for fact in history
    )
