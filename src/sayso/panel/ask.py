"""Hearing one seat: ask, read the reply, hold it against the files, and run its tests."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from sayso.panel import prompt, response
from sayso.panel.diff import PromptFile
from sayso.panel.grounding import PRE_EXISTING, UNSUPPORTED, ground
from sayso.panel.prompt import Brief
from sayso.panel.reply import Malformed, Reply, parse_reply
from sayso.panel.repro_result import ReproResult, ReproStatus
from sayso.panel.response import Response
from sayso.panel.reviewer_session import ReviewerSession, explain
from sayso.record.decisions import Dismissal
from sayso.record.reports import key_of
from sayso.record.responses import ResponseStore
from sayso.report import Finding, Proof, Repro, Severity, Vote, demoted

MAX_PARTS = 20
MAX_TRIALS = 5  # of one reply


@dataclass(frozen=True, kw_only=True)
class Asker:
    """It needs no checks and no record, so a reviewer can be heard on any material."""

    brief: Brief
    # Runs a test on the head or, given True, on the base. None where there is no code to run.
    run_test: Callable[[Repro, bool], ReproResult] | None = None
    dismissals: Mapping[str, Dismissal] = field(default_factory=dict)
    kept: ResponseStore | None = None

    def parts(self, seat: ReviewerSession) -> list[list[PromptFile]]:
        return prompt.parts(self.brief, seat.lenses, seat.about.prompt_tokens)

    def hear(
        self, seat: ReviewerSession, before_sending: Callable[[], None] = lambda: None
    ) -> list[Response]:
        """An opinion on each part, up to the first error."""
        if seat.about.problem:
            return [Response(cast=Vote.ERROR, doubt=seat.about.problem)]
        parts = self.parts(seat)
        if not 0 < len(parts) <= MAX_PARTS:
            return [Response(cast=Vote.ERROR, doubt=self.too_large(seat))]
        opinions = []
        for number, part in enumerate(parts):
            key = key_of(seat.reviewer.config, number, len(parts))
            given = self._reused(key)
            if given is None:
                before_sending()
                given = self._opinion(seat, part)
                if self.kept and self._is_a_vote(given):
                    self.kept.keep(key, given)
            if given.cast is Vote.ERROR and len(parts) > 1:
                unread = _names([piece for rest in parts[number:] for piece in rest])
                given = replace(given, doubt=f"{given.doubt} It has not read {unread}.")
            opinions.append(given.without(self.dismissals))
            if given.cast is Vote.ERROR:
                break
        return opinions

    def agrees(
        self, seat: ReviewerSession, finding: Finding, before_sending: Callable[[], None]
    ) -> bool:
        """Whether this reviewer holds that a failing test expects the right thing."""
        key = key_of(seat.reviewer.config, finding.repro)
        given = self.kept.find(key, Response) if self.kept else None
        if given is None:
            before_sending()
            parts = self.parts(seat) or [[]]
            part = next((p for p in parts if any(x.path == finding.path for x in p)), parts[0])
            answer = seat.ask(prompt.confirm_prompt(self.brief, finding, part), self.brief.material)
            try:
                vote = Vote.ERROR if answer.error else parse_reply(answer.text).vote
            except Malformed:
                vote = Vote.ERROR
            given = Response(cast=vote, model=answer.model)
            if self.kept and vote is not Vote.ERROR:
                self.kept.keep(key, given)
        seat.answered = given.model or seat.answered
        return given.cast is Vote.NO_GO

    def try_test(self, test: Repro, *, on_base: bool = False) -> ReproResult:
        if self.run_test is None:
            return ReproResult(ReproStatus.NOT_RUN, "this review runs no code")
        return self.run_test(test, on_base)

    def _reused(self, key: str) -> Response | None:
        """An earlier run's answer. What kept its tests from running may have been fixed since."""
        given = self.kept.find(key, Response) if self.kept else None
        if given is None:
            return None
        again = list(filter(response.is_untested, given.findings))[:MAX_TRIALS]
        findings = tuple(
            self._prove(replace(f, note=""), f.repro, allowed=True) if f.repro and f in again else f
            for f in given.findings
        )
        given = replace(given, reused=True, findings=findings)
        return given if self._is_a_vote(given) else None

    def _is_a_vote(self, given: Response) -> bool:
        return given.without(self.dismissals).counted[0] in (Vote.GO, Vote.NO_GO)

    def _opinion(self, seat: ReviewerSession, part: Sequence[PromptFile]) -> Response:
        first, worth_another = self._ask(seat, part, "")
        if not worth_another:
            return first
        second, _ = self._ask(seat, part, first.counted[1])
        if second.cast is Vote.ERROR:
            return first
        # What was set aside stays on show.
        again = {finding.id for finding in second.findings}
        aside = [finding for finding in first.findings if finding.note and finding.id not in again]
        return replace(second, findings=(*second.findings, *aside))

    def _ask(
        self, seat: ReviewerSession, part: Sequence[PromptFile], again: str
    ) -> tuple[Response, bool]:
        """The opinion, and whether a second request might mend it."""
        brief = self.brief
        answer = seat.ask(prompt.review_prompt(brief, seat.lenses, part, again), brief.material)
        if answer.error:
            return Response(cast=Vote.ERROR, doubt=explain(answer.error), model=answer.model), False
        try:
            reply = parse_reply(answer.text)
        except Malformed as error:
            return Response(cast=Vote.ERROR, doubt=str(error), model=answer.model), True
        given = self._weigh(reply, seat.about.name, answer.model)
        counted, _ = given.without(self.dismissals).counted
        return given, given.cast is Vote.NO_GO and counted is Vote.UNKNOWN

    def _weigh(self, reply: Reply, reviewer: str, model: str) -> Response:
        brief, asked = self.brief, bool(self.brief.requirements)
        findings, trials, is_code = [], 0, brief.material.kind == "change"
        for said in response.allegations(reply, brief.requirements):
            finding = ground(said, reviewer, brief.material, has_requirements=asked)
            if said.repro and said.blocking and finding.rule != UNSUPPORTED and is_code:
                trials += 1
                finding = self._prove(finding, said.repro, allowed=trials <= MAX_TRIALS)
            findings.append(finding)
        return Response(
            cast=reply.vote,
            doubt=response.doubt(reply, findings, has_requirements=asked),
            findings=(*findings, *response.still_open(reply, brief.earlier, reviewer)),
            checklist=reply.checklist,
            requirements=response.on_requirements(reply, len(brief.requirements)),
            earlier=reply.earlier,
            model=model or reply.model,
        )

    def _prove(self, finding: Finding, test: Repro, *, allowed: bool) -> Finding:
        too_many = ReproResult(ReproStatus.NOT_RUN, f"only {MAX_TRIALS} of one reply are")
        trial = self.try_test(test) if allowed else too_many
        if trial.shows is ReproStatus.NO_FAULT:
            return demoted(finding, "its test passes")
        if trial.shows is ReproStatus.NOT_RUN:
            return response.untested(finding, trial.detail)
        if trial.shows is not ReproStatus.FAULT:
            note = f"its test {trial.shows.value}: {trial.detail}"
            return replace(finding, note="; ".join(filter(None, [finding.note, note])))
        if finding.rule == PRE_EXISTING:
            before = self.try_test(test, on_base=True)
            if before.shows is ReproStatus.NOT_RUN:
                return response.untested(finding, f"on the base, {before.detail}")
            if before.shows is not ReproStatus.NO_FAULT:
                return replace(finding, note=f"{PRE_EXISTING}: its test fails without the change")
            finding = replace(finding, rule="regressions", severity=Severity.BLOCKING, note="")
        return reproduced(finding, trial)

    def too_large(self, seat: ReviewerSession) -> str:
        return (
            f"It reads {seat.about.prompt_tokens:,} tokens at a time, and the work does not fit in "
            f"{MAX_PARTS} such parts, so it has not read {_names(self.brief.material.pieces)}. "
            'Review less at once, or raise its "context_tokens".'
        )


def reproduced(finding: Finding, trial: ReproResult) -> Finding:
    evidence = "\n".join(filter(None, [finding.quote, trial.detail]))
    return replace(finding, proof=Proof.REPRODUCED, evidence=evidence)


def _names(pieces: Sequence[PromptFile]) -> str:
    paths = list(dict.fromkeys(piece.path for piece in pieces))
    return ", ".join(paths[:20]) + (f" and {len(paths) - 20:,} more" if len(paths) > 20 else "")
