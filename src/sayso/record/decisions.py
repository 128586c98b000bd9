"""What people decided: a verdict on one piece of work, or one finding set aside for good."""

import os
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from sayso.errors import UsageError
from sayso.record.reports import Record, cleaned, now, timestamp
from sayso.record.store import JsonStore
from sayso.report import (
    Binding,
    Decision,
    Finding,
    NotChecked,
    Proof,
    Report,
    Verdict,
    demoted,
    worst,
)

SEARCHED_REPORTS = 200
_OUTDATED = NotChecked(
    "an earlier approval", "this run found something that the person had not seen"
)
T = TypeVar("T")


class Dismissal(Struct, frozen=True, kw_only=True):
    finding: Finding
    reason: str
    by: str
    created: str


def without_dismissed(finding: Finding, dismissals: Mapping[str, Dismissal]) -> Finding:
    dismissal = dismissals.get(finding.id)
    if dismissal is None:
        return finding
    # The person judged a reviewer's word. A failing test is news.
    proven = finding.reviewers and finding.proof is Proof.REPRODUCED
    if proven and dismissal.finding.proof is not Proof.REPRODUCED:
        return finding
    return replace(demoted(finding), dismissed=dismissal.reason)


def with_dismissals(report: Report, dismissals: Mapping[str, Dismissal]) -> Report:
    """The report, with each check judged by the findings that are left."""
    findings = tuple(without_dismissed(finding, dismissals) for finding in report.findings)
    eased = {finding.source for finding in findings if finding.dismissed and not finding.reviewers}
    checks = tuple(
        replace(c, verdict=worst([c.floor, *(f.verdict for f in findings if f.check == c.name)]))
        if c.name in eased
        else c
        for c in report.checks
    )
    verdict = worst(check.verdict for check in checks)
    return replace(report, findings=findings, checks=checks, verdict=verdict)


def with_decision(report: Report, decision: Decision | None) -> Report:
    """The report with a person's verdict, or with none. What that overrules stays in it."""
    own = report.overruled or report.verdict
    if decision is None:
        return replace(report, verdict=own, decision=None, overruled=None)
    return replace(report, verdict=decision.verdict, decision=decision, overruled=own)


def for_a_review(checked: Report) -> Report:
    """The checks' report as a review takes it over. An approval of the checks alone clears them."""
    decision, own = checked.decision, with_decision(checked, None)
    if not decision or decision.binding.requirements is not None or checked.verdict is Verdict.FAIL:
        return own
    note = f"approved by {decision.by}: {decision.reason}"
    checks = tuple(
        replace(
            c,
            verdict=Verdict.PASS,
            floor=Verdict.PASS,
            summary=f"{c.summary} ({c.verdict}; {note})",
            qualified=True,
            brief="",
        )
        if c.verdict is not Verdict.PASS
        else c
        for c in own.checks
    )
    findings = tuple(f if f.verdict is Verdict.PASS else demoted(f, note) for f in own.findings)
    return replace(own, verdict=Verdict.PASS, checks=checks, findings=findings)


def in_force(decisions: Sequence[Decision], binding: Binding) -> Decision | None:
    """The latest that holds. `decisions` are those on the binding's work, oldest first."""
    if binding.requirements is None:
        return decisions[-1] if decisions else None
    on_checks = [each for each in decisions if each.binding.requirements is None][-1:]
    for each in reversed(decisions):
        # To approve the checks alone is not to approve a review. To reject them is to reject it.
        if each.binding == binding or (each in on_checks and each.verdict is Verdict.FAIL):
            return each
    return None


def shown_in(report: Report) -> tuple[str, ...]:
    return (*(id for f in report.findings for id in (f.id, *f.merged)), *_shortfalls(report))


def is_covered(report: Report, shown: Collection[str]) -> bool:
    """Whether all that blocks was shown. A new release, or a new environment, may find more."""
    blockers = (f for f in report.findings if f.verdict is not Verdict.PASS)
    return all(any(id in shown for id in (f.id, *f.merged)) for f in blockers) and all(
        shortfall in shown for shortfall in _shortfalls(report)
    )


def _shortfalls(report: Report) -> list[str]:
    return [f"{c.name}:{c.floor}" for c in report.checks if c.floor is not Verdict.PASS]


class Decisions:
    """A file for each decision, which is never replaced or pruned."""

    def __init__(self, record: Record) -> None:
        self._record, remedy = record, "Delete it, and decide again."
        self._decisions = JsonStore(record.folder / "decisions", Decision, remedy)
        self._dismissals = JsonStore(record.folder / "dismissals", Dismissal, remedy)

    def dismissals(self) -> dict[str, Dismissal]:
        """By the id of the finding, and of those that were merged into it."""
        stored = _read(self._dismissals, "*")
        return {id: each for each in stored for id in (each.finding.id, *each.finding.merged)}

    def all(self) -> list[Decision]:
        """Oldest first."""
        return sorted(_read(self._decisions, "*"), key=lambda each: each.created)

    def on(self, binding: Binding) -> Decision | None:
        return in_force(_read(self._decisions, binding.work), binding)

    def holding(self, report: Report) -> Decision | None:
        """The decision in force, unless it approves less than stands in this report's way."""
        decision = self.on(report.binding) if report.binding else None
        if decision is None or decision.verdict is not Verdict.PASS:
            return decision
        # A review does not show again what an approval of its checks has cleared.
        decisions = _read(self._decisions, decision.binding.work)
        shown = {id for d in decisions if d.verdict is Verdict.PASS for id in self._shown(d)}
        return decision if is_covered(report, shown) else None

    def applied(self, report: Report) -> Report:
        """The report with the decision that holds for it, and a word on one that does not."""
        decision = self.holding(report)
        outdated = not decision and report.binding and self.on(report.binding)
        gaps = [gap for gap in report.not_checked if gap != _OUTDATED]
        report = replace(report, not_checked=(*([_OUTDATED] if outdated else []), *gaps))
        return with_decision(report, decision)

    def _shown(self, decision: Decision) -> Sequence[str]:
        if decision.shown is not None:
            return decision.shown
        try:
            return shown_in(self._record.find(decision.run))
        except UsageError:  # it was pruned
            return ()

    def settled(self, report: Report) -> Report:
        """A saved report as people have left it, which `show` then gives for its id too."""
        settled = self.applied(with_dismissals(with_decision(report, None), self.dismissals()))
        if (report.reused or settled != report) and not _same(
            settled, self._record.find(report.id)
        ):
            copy = replace(settled, created=now(), reused=False)
            self._record.save(copy, None, self._record.output(report.id))
        return settled

    def decide(self, report: Report, verdict: Verdict, reason: str, by: str) -> Report:
        decision = Decision(
            run=report.id,
            binding=binding_of(report),
            verdict=verdict,
            reason=reason,
            by=by,
            created=now(),
            shown=shown_in(report),
        )
        _write(self._decisions, decision.binding.work, decision)
        return self.settled(report)

    def dismiss(self, finding: Finding, reason: str, by: str) -> Dismissal:
        dismissal = Dismissal(finding=finding, reason=reason, by=by, created=now())
        return _write(self._dismissals, finding.id, dismissal)

    def finding(self, id: str) -> Finding:
        """The finding whose id starts so, as the latest report that has it gives it."""
        found: dict[str, Finding] = {}
        for report in islice(self._record.reports(), SEARCHED_REPORTS):
            for finding in report.findings:
                if id and finding.id.startswith(id.lower()):
                    found.setdefault(finding.id, finding)
        if not found:
            raise UsageError(f'No recent finding has the id "{id}". See "sayso show".')
        if len(found) > 1:
            raise UsageError(f'Several findings start with "{id}". Give more of the id.')
        return next(iter(found.values()))


def binding_of(report: Report) -> Binding:
    if report.binding is None:
        raise UsageError(f'Run {report.id} is tied to no tree. Run "sayso review" again.')
    return report.binding


def _same(one: Report, other: Report) -> bool:
    parts = ("checks", "findings", "not_checked", "decision")
    return all(getattr(one, part) == getattr(other, part) for part in parts)


def _write(store: JsonStore[T], name: str, value: T) -> T:
    name = f"{name}_{timestamp(now())}_{os.urandom(4).hex()}.json"
    return store.write(name, cleaned(value), "Nothing was decided.")


def _read(store: JsonStore[T], name: str) -> list[T]:
    """Oldest first. A damaged file is an error: to skip it might lose a rejection."""
    return [store.read(path) for path in reversed(store.paths(f"{name}_*.json"))]
