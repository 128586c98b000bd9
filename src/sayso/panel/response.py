"""What one reviewer made of the work, and the vote as which that counts. Pure functions."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from sayso.panel.grounding import PRE_EXISTING, UNSUPPORTED
from sayso.panel.reply import RawFinding, Reply
from sayso.record.decisions import Dismissal, without_dismissed
from sayso.report import Answered, Finding, Proof, Severity, Vote

_WORST_LAST = (Vote.GO, Vote.UNKNOWN, Vote.ERROR, Vote.NO_GO)
_UNTESTED = "its test was not run: "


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
        if self.cast is Vote.GO and blocked:
            return Vote.UNKNOWN, "It approves, yet lists a finding that is not advisory."
        if self.cast is Vote.GO and self.doubt:
            return Vote.UNKNOWN, self.doubt
        if self.cast is not Vote.NO_GO or blocked:
            return self.cast, self.doubt
        if any(finding.dismissed for finding in self.findings):
            return Vote.GO, "A person dismissed what it objects to."
        notes = [f"{f.path or 'a finding'} ({f.note})" for f in self.findings if f.note]
        if notes:
            return Vote.UNKNOWN, f"Its no-go has no grounds left: {'; '.join(notes[:3])}."
        return (
            Vote.UNKNOWN,
            "The reply is malformed: it votes no-go, and gives no blocking finding.",
        )

    def without(self, dismissals: Mapping[str, Dismissal]) -> "Response":
        findings = (
            without_dismissed(f, dismissals) if f.severity is Severity.BLOCKING else f
            for f in self.findings
        )
        return replace(self, findings=tuple(findings))


def allegations(reply: Reply, requirements: Sequence[str]) -> Iterator[RawFinding]:
    """A reply's findings. A no-go may give its reason beside an unmet requirement alone."""
    yield from reply.allegations
    if reply.vote is not Vote.NO_GO or any(each.blocking for each in reply.allegations):
        return
    listed = [answered for answered in reply.checklist if answered.item == "requirements"]
    for answered in reply.requirements or listed:
        if requirements and answered.answer == "fail" and answered.why:
            yield RawFinding(message=answered.why, item="requirements")


def still_open(reply: Reply, earlier: Sequence[Finding], reviewer: str) -> Iterator[Finding]:
    """The earlier findings that a no-go says are not fixed, where it gives no other."""
    if reply.vote is Vote.NO_GO and not any(each.blocking for each in reply.allegations):
        unfixed = {answered.item for answered in reply.earlier if answered.answer == "fail"}
        for finding in (finding for finding in earlier if finding.id in unfixed):
            # Its test, if it has one, has to fail again to count.
            word = replace(finding, proof=Proof.NONE, evidence=finding.quote, note="still open")
            yield replace(word, source=reviewer, reviewers=(reviewer,))


def untested(finding: Finding, why: str) -> Finding:
    """The finding, noted as one whose test could not be run."""
    earlier = finding.note.partition(_UNTESTED)[0].removesuffix("; ")
    return replace(finding, note="; ".join(filter(None, [earlier, f"{_UNTESTED}{why}"])))


def is_untested(finding: Finding) -> bool:
    return bool(finding.repro) and _UNTESTED in finding.note and not finding.dismissed


def why_untested(finding: Finding) -> str:
    return finding.note.partition(_UNTESTED)[2]


def doubt(reply: Reply, findings: Sequence[Finding], *, has_requirements: bool) -> str:
    """What keeps a `go` from counting, or explains an `unknown`. `findings` are the reply's."""
    if reply.vote is Vote.UNKNOWN:
        reasons = (each.why for each in reply.checklist if each.answer == "unknown" and each.why)
        return f"It could not tell. {next(reasons, '')}".strip()
    if reply.vote is not Vote.GO:
        return ""
    if reply.unread:
        return "It approves, yet says that it could not read the work."
    paired = zip(reply.allegations, findings, strict=True)
    if any(said.blocking and f.rule in (UNSUPPORTED, PRE_EXISTING) for said, f in paired):
        return "It approves, yet lists a finding that is not advisory."
    # Unasked-for work may be reported under a go.
    aside = {"scope"} if has_requirements else {"scope", "requirements"}
    checklist = [answered for answered in reply.checklist if answered.item not in aside]
    for answered in (*checklist, *(reply.requirements if has_requirements else ()), *reply.earlier):
        if answered.answer == "fail":
            return f'It approves, yet fails "{answered.item}". {answered.why}'.strip()
    unknown = [answered.item for answered in checklist if answered.answer == "unknown"]
    if "correctness" in unknown or 0 < len(unknown) == len(checklist):
        return "It approves, yet cannot tell whether the work is correct."
    return ""


def on_requirements(reply: Reply, total: int) -> tuple[Answered, ...]:
    """An answer for each requirement, by its number, if the reply speaks of any in particular."""
    numbered = [(a, _numbers(a.item, total)) for a in reply.requirements]
    answers = [replace(a, item=str(n)) for a, numbers in numbered for n in numbers]
    worded = [a for a, numbers in numbered if total and not re.search(r"\d", a.item)]
    overall = [a for a in reply.checklist if (a.item, a.answer) == ("requirements", "unknown")]
    if worded or not (answers or overall):
        return (*answers, *worded)
    why = "It gave no answer." if answers else overall[0].why
    missing = (n for n in map(str, range(1, total + 1)) if all(a.item != n for a in answers))
    return (*answers, *(Answered(n, "unknown", why) for n in missing))


def _numbers(item: str, total: int) -> list[int]:
    """Those that "2", "R2", "2. The receipt", "1, 2" or "1-3" name."""
    listed = re.search(r"\d+(\s*(,|-|–|and)\s*\d+)*", item[:200])
    spans = re.findall(r"(\d+)(?:\s*[-–]\s*(\d+))?", listed[0] if listed else "")
    return [n for n in range(1, total + 1) if any(int(a) <= n <= int(b or a) for a, b in spans)]


def vote_on_all(opinions: Sequence[Response]) -> tuple[Vote, str]:
    """A fault in any part is a fault, and a `go` takes every part and every requirement."""
    vote = max((each.counted for each in opinions), key=lambda vote: _WORST_LAST.index(vote[0]))
    answers = [answered for each in opinions for answered in each.requirements]
    if vote[0] is Vote.GO and (unknown := undecided(answers)):
        item, why = unknown[0].item, unknown[0].why
        return Vote.UNKNOWN, f"It cannot tell whether requirement {item} is met. {why}".strip()
    return vote


def undecided(answers: Sequence[Answered]) -> list[Answered]:
    """The items that none of the answers passes or fails."""
    return [answered for answered in worst_answers(answers) if answered.answer == "unknown"]


def worst_answers(answers: Sequence[Answered]) -> tuple[Answered, ...]:
    """One answer for each item. A part that has nothing to say on it leaves it to the others."""
    order = ("unknown", "pass", "fail")
    items = dict.fromkeys(answered.item for answered in answers)
    return tuple(
        max((a for a in answers if a.item == item), key=lambda a: order.index(a.answer))
        for item in items
    )
