"""Asking one reviewer: send the prompt, read the reply, ground its findings and run its tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from sayso.panel import prompt, response
from sayso.panel.diff import PromptFile
from sayso.panel.grounding import UNSUPPORTED, ground
from sayso.panel.reply import Malformed, Reply, parse_reply
from sayso.panel.repro_result import ReproResult, ReproStatus, RunTest, is_untested, prove, untested
from sayso.panel.response import Response
from sayso.panel.reviewer_session import ReviewerSession, explain
from sayso.record.decisions import Dismissal
from sayso.record.reports import key_of
from sayso.record.responses import ResponseStore
from sayso.report import Finding, PlannedRequest, Repro, Vote

MAX_PARTS = 20
MAX_TESTS = 5  # of one reply


def run_no_code(_test: Repro, _on_base: bool) -> ReproResult:
    return ReproResult(ReproStatus.NOT_RUN, "this review runs no code")


@dataclass(frozen=True, kw_only=True)
class Asker:
    """It needs no checks and no record, so a reviewer can be asked about any input."""

    brief: prompt.Brief
    run_test: RunTest = run_no_code
    dismissals: Mapping[str, Dismissal] = field(default_factory=dict)
    cache: ResponseStore | None = None

    def review(self, session: ReviewerSession) -> list[Response]:
        """A response to each part, up to the first error."""
        parts = self._parts(session)
        if problem := session.about.problem or self._too_large(session, parts):
            return [Response(cast=Vote.ERROR, doubt=problem)]
        responses = []
        for number, part in enumerate(parts):
            key = key_of(session.reviewer.config, number, len(parts))
            given = self._cached(key) or self._saved(key, self._ask_twice(session, part))
            responses.append(given.without(self.dismissals))
            if given.cast is Vote.ERROR:
                unread = f" It has not read {_names(parts[number:])}." if len(parts) > 1 else ""
                return [*responses[:-1], replace(given, doubt=given.doubt + unread)]
        return responses

    def plan(self, session: ReviewerSession) -> PlannedRequest:
        """What `review` would send."""
        parts = self._parts(session)
        problem = self._too_large(session, parts)
        prompts = [
            prompt.review_prompt(self.brief, session.lenses, p) for p in parts if not problem
        ]
        return session.plan(prompts, reply_tokens=2000, problem=problem)

    def confirm(self, session: ReviewerSession, finding: Finding) -> Response:
        """A no-go if this reviewer holds that a failing test expects the right thing."""
        key = key_of(session.reviewer.config, finding.repro)
        if given := self._find(key):
            return given
        parts = self._parts(session) or [[]]
        part = next((p for p in parts if any(x.path == finding.path for x in p)), parts[0])
        answer = session.ask(prompt.confirm_prompt(self.brief, finding, part), self.brief.reviewed)
        try:
            vote = Vote.ERROR if answer.error else parse_reply(answer.text).vote
        except Malformed:
            vote = Vote.ERROR
        given = Response(cast=vote, model=answer.model)
        if self.cache and vote is not Vote.ERROR:
            self.cache.keep(key, given)
        return given

    def _parts(self, session: ReviewerSession) -> list[list[PromptFile]]:
        return prompt.parts(self.brief, session.lenses, session.about.prompt_tokens)

    def _too_large(self, session: ReviewerSession, parts: Sequence[object]) -> str:
        if 0 < len(parts) <= MAX_PARTS:
            return ""
        return (
            f"It reads {session.about.prompt_tokens:,} tokens at a time, and the work does not fit "
            f"in {MAX_PARTS} such parts, so it has not read {_names([self.brief.reviewed.pieces])}."
            ' Review less at once, or raise its "context_tokens".'
        )

    def _find(self, key: str) -> Response | None:
        return self.cache.find(key, Response) if self.cache else None

    def _cached(self, key: str) -> Response | None:
        """An earlier run's answer. What kept its tests from running may have been fixed since."""
        if (given := self._find(key)) is None:
            return None
        again = list(filter(is_untested, given.findings))[:MAX_TESTS]
        findings = tuple(
            prove(f, f.repro, self.run_test) if f.repro and f in again else f
            for f in given.findings
        )
        given = replace(given, reused=True, findings=findings)
        return given if self._counted(given) in response.VOTED else None

    def _saved(self, key: str, given: Response) -> Response:
        if self.cache and self._counted(given) in response.VOTED:
            self.cache.keep(key, given)
        return given

    def _counted(self, given: Response) -> Vote:
        return given.without(self.dismissals).counted[0]

    def _ask_twice(self, session: ReviewerSession, part: Sequence[PromptFile]) -> Response:
        first, worth_another = self._ask(session, part, "")
        if not worth_another:
            return first
        second, _ = self._ask(session, part, first.counted[1])
        if second.cast is Vote.ERROR:
            return first
        # What was set aside stays on show.
        again = {finding.id for finding in second.findings}
        aside = [finding for finding in first.findings if finding.note and finding.id not in again]
        return replace(second, findings=(*second.findings, *aside))

    def _ask(
        self, session: ReviewerSession, part: Sequence[PromptFile], again: str
    ) -> tuple[Response, bool]:
        """The response, and whether a second request might fix it."""
        text = prompt.review_prompt(self.brief, session.lenses, part, again)
        answer = session.ask(text, self.brief.reviewed)
        if answer.error:
            return Response(cast=Vote.ERROR, doubt=explain(answer.error), model=answer.model), False
        try:
            reply = parse_reply(answer.text)
        except Malformed as error:
            return Response(cast=Vote.ERROR, doubt=str(error), model=answer.model), True
        name, brief = session.about.name, self.brief
        findings = self._findings(reply, name)
        given = Response(
            cast=reply.vote,
            doubt=response.doubt(reply, findings, has_requirements=bool(brief.requirements)),
            findings=(*findings, *response.still_open(reply, brief.earlier, name)),
            checklist=reply.checklist,
            requirements=response.on_requirements(reply, len(brief.requirements)),
            earlier=reply.earlier,
            model=answer.model or reply.model,
        )
        return given, given.cast is Vote.NO_GO and self._counted(given) is Vote.UNKNOWN

    def _findings(self, reply: Reply, reviewer: str) -> list[Finding]:
        """Each is grounded in the files, and then its test is run."""
        reviewed, asked = self.brief.reviewed, bool(self.brief.requirements)
        findings, tests = [], 0
        for raw in response.raw_findings(reply, has_requirements=asked):
            finding = ground(raw, reviewer, reviewed, has_requirements=asked)
            is_code = reviewed.kind == "change"
            if raw.repro and raw.blocking and finding.rule != UNSUPPORTED and is_code:
                if (tests := tests + 1) <= MAX_TESTS:
                    finding = prove(finding, raw.repro, self.run_test)
                else:
                    finding = untested(finding, f"only {MAX_TESTS} of one reply are")
            findings.append(finding)
        return findings


def _names(parts: Sequence[Sequence[PromptFile]]) -> str:
    paths = list(dict.fromkeys(piece.path for part in parts for piece in part))
    return ", ".join(paths[:20]) + (f" and {len(paths) - 20:,} more" if len(paths) > 20 else "")
