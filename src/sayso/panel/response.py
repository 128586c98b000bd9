"""What one reviewer made of the work, and the vote as which that counts. Pure functions."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from sayso.panel.grounding import PRE_EXISTING, UNSUPPORTED
from sayso.panel.reply import RawFinding, Reply
from sayso.panel.repro_result import with_note
from sayso.record.decisions import Dismissal, without_dismissed
from sayso.report import Answered, Finding, Proof, Severity, Vote

VOTED = (Vote.GO, Vote.NO_GO)
_WORST_LAST = (Vote.GO, Vote.UNKNOWN, Vote.ERROR, Vote.NO_GO)
_CONTRADICTS = "It approves, yet lists a finding that is not advisory."


class Response(Struct, frozen=True, kw_only=True):
    """On the whole of the work, or on one part."""

    cast: Vote
    # The cause of an error or an `unknown`, or what speaks against a `go`.
    doubt: str = ""
    findings: tuple[Finding, ...] = ()
    checklist: tuple[Answered, ...] = ()
    requirements: tuple[Answered, ...] = ()
    earlier: tuple[Answered, ...] = ()
    model: str = ""
    reused: bool = False

    @property
    def counted(self) -> tuple[Vote, str]:
        """The vote as it counts, and why, if that needs saying."""
        blocked = any(finding.severity is Severity.BLOCKING for finding in self.findings)
        if self.cast is Vote.GO and (blocked or self.doubt):
            return Vote.UNKNOWN, _CONTRADICTS if blocked else self.doubt
        if self.cast is Vote.NO_GO and not blocked:
            return self._without_grounds()
        return self.cast, self.doubt

    def _without_grounds(self) -> tuple[Vote, str]:
        if any(finding.dismissed for finding in self.findings):
            return Vote.GO, "A person dismissed what it objects to."
        if notes := [f"{f.path or 'a finding'} ({f.note})" for f in self.findings if f.note]:
            return Vote.UNKNOWN, f"Its no-go has no grounds left: {'; '.join(notes[:3])}."
        return Vote.UNKNOWN, "The reply is malformed: it votes no-go, with no blocking finding."

    def without(self, dismissals: Mapping[str, Dismissal]) -> "Response":
        findings = (
            without_dismissed(f, dismissals) if f.severity is Severity.BLOCKING else f
            for f in self.findings
        )
        return replace(self, findings=tuple(findings))


def raw_findings(reply: Reply, *, has_requirements: bool) -> Iterator[RawFinding]:
    """A reply's findings. A no-go may give its reason beside an unmet requirement alone."""
    yield from reply.findings
    if has_requirements and _is_bare_no_go(reply):
        listed = [answered for answered in reply.checklist if answered.item == "requirements"]
        for answered in _with_answer("fail", reply.requirements or listed):
            if answered.why:
                yield RawFinding(message=answered.why, item="requirements")


def still_open(reply: Reply, earlier: Sequence[Finding], reviewer: str) -> Iterator[Finding]:
    """The earlier findings that a no-go says are not fixed, where it gives no other."""
    unfixed = {answered.item for answered in _with_answer("fail", reply.earlier)}
    for finding in earlier:
        if finding.id in unfixed and _is_bare_no_go(reply):
            # Its test, if it has one, has to fail again to count.
            again = replace(
                with_note(finding, "still open"), proof=Proof.NONE, evidence=finding.quote
            )
            yield replace(again, source=reviewer, reviewers=(reviewer,))


def _is_bare_no_go(reply: Reply) -> bool:
    return reply.vote is Vote.NO_GO and not any(each.blocking for each in reply.findings)


def _with_answer(answer: str, answers: Sequence[Answered]) -> list[Answered]:
    return [answered for answered in answers if answered.answer == answer]


def doubt(reply: Reply, findings: Sequence[Finding], *, has_requirements: bool) -> str:
    """What keeps a `go` from counting, or explains an `unknown`. `findings` are the reply's."""
    if reply.vote is Vote.UNKNOWN:
        reasons = filter(None, (each.why for each in _with_answer("unknown", reply.checklist)))
        return f"It could not tell. {next(reasons, '')}".strip()
    if reply.vote is not Vote.GO:
        return ""
    if reply.unread:
        return "It approves, yet says that it could not read the work."
    paired = zip(reply.findings, findings, strict=True)
    if any(raw.blocking and f.rule in (UNSUPPORTED, PRE_EXISTING) for raw, f in paired):
        return _CONTRADICTS
    return _doubt_in_answers(reply, has_requirements)


def _doubt_in_answers(reply: Reply, has_requirements: bool) -> str:
    # Unasked-for work may be reported under a go.
    aside = {"scope"} if has_requirements else {"scope", "requirements"}
    checklist = [answered for answered in reply.checklist if answered.item not in aside]
    requirements = reply.requirements if has_requirements else ()
    if failed := _with_answer("fail", [*checklist, *requirements, *reply.earlier]):
        return f'It approves, yet fails "{failed[0].item}". {failed[0].why}'.strip()
    unknown = [answered.item for answered in _with_answer("unknown", checklist)]
    if "correctness" in unknown or 0 < len(unknown) == len(checklist):
        return "It approves, yet cannot tell whether the work is correct."
    return ""


def on_requirements(reply: Reply, total: int) -> tuple[Answered, ...]:
    """An answer for each requirement, by its number, if the reply speaks of any in particular."""
    answers = [replace(a, item=str(n)) for a in reply.requirements for n in _numbers(a.item, total)]
    if total and (worded := [a for a in reply.requirements if not re.search(r"\d", a.item)]):
        return (*answers, *worded)
    return (*answers, *_unanswered(reply, {a.item for a in answers}, total))


def _unanswered(reply: Reply, answered: set[str], total: int) -> list[Answered]:
    overall = [a.why for a in _with_answer("unknown", reply.checklist) if a.item == "requirements"]
    if not (answered or overall):
        return []
    why = "It gave no answer." if answered else overall[0]
    return [Answered(n, "unknown", why) for n in map(str, range(1, total + 1)) if n not in answered]


def _numbers(item: str, total: int) -> list[int]:
    """Those that "2", "R2", "2. The receipt", "1, 2" or "1-3" name."""
    listed = re.search(r"\d+(\s*(,|-|–|and)\s*\d+)*", item[:200])
    spans = re.findall(r"(\d+)(?:\s*[-–]\s*(\d+))?", listed[0] if listed else "")
    return [n for n in range(1, total + 1) if any(int(a) <= n <= int(b or a) for a, b in spans)]


def vote_on_all(parts: Sequence[Response]) -> tuple[Vote, str]:
    """A fault in any part is a fault, and a `go` takes every part and every requirement."""
    vote = max((each.counted for each in parts), key=lambda vote: _WORST_LAST.index(vote[0]))
    answers = [answered for each in parts for answered in each.requirements]
    if vote[0] is Vote.GO and (unknown := undecided(answers)):
        item, why = unknown[0].item, unknown[0].why
        return Vote.UNKNOWN, f"It cannot tell whether requirement {item} is met. {why}".strip()
    return vote


def undecided(answers: Sequence[Answered]) -> list[Answered]:
    """The items that none of the answers passes or fails."""
    return _with_answer("unknown", worst_answers(answers))


def worst_answers(answers: Sequence[Answered]) -> tuple[Answered, ...]:
    """One answer for each item. A part that has nothing to say on it leaves it to the others."""
    order = ("unknown", "pass", "fail")
    items = dict.fromkeys(answered.item for answered in answers)
    return tuple(
        max((a for a in answers if a.item == item), key=lambda a: order.index(a.answer))
        for item in items
    )
