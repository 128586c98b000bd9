"""One review by the panel, step by step.

1. select: `build_panel` chooses the reviewers, one for each family but the author's.
2. ask: they answer side by side, while one of them writes blind tests.
3. grounding: as each reply comes in, its findings are looked up in the files.
4. repro: its tests are run, as are the last round's, and a second family confirms one that fails.
5. voting: the votes and the findings make the verdict.
"""

import dataclasses
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache

from msgspec.structs import replace

from sayso import process
from sayso.config import Config
from sayso.llm import Description, ModelClient
from sayso.llm.script_paths import ScriptPaths
from sayso.panel import prompt, repro_result, rounds, select, voting
from sayso.panel.ask import Asker
from sayso.panel.response import Response
from sayso.panel.reviewer_session import ReviewerSession, recipient, share_caps
from sayso.record.decisions import without_dismissed
from sayso.report import Finding, FollowUp, Result, Review, Severity, Usage, Verdict, Vote

MAX_CONFIRMED = 3  # failing tests that are put to a second family; one that holds is enough
BlindTester = Callable[[ReviewerSession], Result]


@dataclass(frozen=True)
class Panel:
    voters: Sequence[ReviewerSession]
    reserves: Sequence[ReviewerSession]  # asked only to confirm a failing test
    choice: select.PanelChoice
    rules: select.TierRules
    authors: Sequence[str]
    config: Config

    @property
    def barred(self) -> Sequence[str]:
        """The families that have no say, even if a provider falls back on one of their models."""
        return () if self.config.panel.allow_same_family else self.authors

    @property
    def spent(self) -> list[Usage]:
        return [each.spent for each in (*self.voters, *self.reserves)]

    def share_caps(self, sessions: Sequence[ReviewerSession]) -> None:
        share_caps(sessions, self.spent, self.config.panel.max_cost, self.config.panel.max_calls)

    def test_writer(self) -> ReviewerSession | None:
        """A second session of the first reviewer that is ready, in which it writes blind tests."""
        first = next((each for each in self.voters if not each.about.problem), None)
        return first and dataclasses.replace(first, lenses=("blind tests",), spent=Usage())


@dataclass(frozen=True)
class PanelResult:
    result: Result
    reviews: tuple[Review, ...] = ()
    earlier: tuple[FollowUp, ...] = ()
    usage: Usage = field(default_factory=Usage)

    @property
    def final(self) -> bool:
        """Whether running it again could change nothing."""
        if not self.reviews or any(map(repro_result.is_untested, self.result.findings)):
            return False
        voted, *blind = (check.floor for check in self.result.checks)
        missing = any(review.vote in (Vote.ERROR, Vote.UNKNOWN) for review in self.reviews)
        decided = voted in (Verdict.PASS, Verdict.FAIL) or not missing
        return decided and Verdict.UNVERIFIED not in blind


def build_panel(
    config: Config,
    rules: select.TierRules,
    authors: Sequence[str],
    scripts: ScriptPaths,
    deadline: float | None,
    announce: Callable[[str], None],
) -> Panel:
    """Nothing is sent. `announce` hears of each reviewer once, before its first request."""
    clients = {each.name: ModelClient(each) for each in config.reviewers}
    described = process.side_by_side(ModelClient.describe, clients.values())
    choice = select.choose(described, authors, rules.seats, config.panel.allow_same_family)
    lock, announce_once = threading.Lock(), cache(announce)

    def before_sending(about: Description) -> None:
        with lock:
            announce_once(f"{about.name}: sending the work to {recipient(about)}")

    def session(about: Description, lenses: tuple[str, ...] = ()) -> ReviewerSession:
        client, timeout = clients[about.name], config.panel.timeout
        origin = scripts.of(client.config.command) if client.config.command else None
        return ReviewerSession(client, about, lenses, timeout, deadline, origin, before_sending)

    lenses = select.share_lenses(list(prompt.lenses(config.panel)), len(choice.voters))
    voters = list(map(session, choice.voters, lenses))
    return Panel(voters, list(map(session, choice.reserves)), choice, rules, authors, config)


def run(panel: Panel, asker: Asker, blind_tester: BlindTester | None = None) -> PanelResult:
    # ask, grounding, and the repro of each reply
    responses, blind = _ask(panel, asker, blind_tester)
    reviews = voting.one_vote_each([*map(voting.review_of, panel.voters, responses)], panel.barred)
    raised = [finding for parts in responses for part in parts for finding in part.findings]

    # repro: the last round's tests, then a second family's word on those that fail
    unfixed, fixed = rounds.rerun_tests(asker.brief.earlier, reviews, asker.run_test)
    found = (*raised, *blind.findings, *unfixed)
    groups = voting.group(without_dismissed(finding, asker.dismissals) for finding in found)
    confirmed = _confirmed(panel, asker, groups, reviews)

    # voting
    findings = list(map(voting.merge, groups))
    result = voting.decide(
        reviews, findings, panel.rules, panel.authors, confirmed, _weaker(panel, reviews)
    )
    untested = repro_result.not_run([*raised, *unfixed])
    gaps = (*untested, *asker.brief.reviewed.withheld, *panel.choice.left_out)
    return PanelResult(
        voting.with_blind_tests(result, blind) + Result(not_checked=gaps),
        # Usage comes last, since confirming a test has a cost too.
        tuple(replace(r, usage=s.spent) for r, s in zip(reviews, panel.voters, strict=True)),
        tuple(rounds.follow_up(each, reviews, findings, fixed) for each in asker.brief.earlier),
        sum(panel.spent, Usage()),
    )


def _ask(
    panel: Panel, asker: Asker, blind_tester: BlindTester | None
) -> tuple[list[list[Response]], Result]:
    """Each voter's responses, and meanwhile the blind tests."""
    if blind_tester is None or (writer := panel.test_writer()) is None:
        panel.share_caps(panel.voters)
        return process.side_by_side(asker.review, panel.voters), Result()
    panel.share_caps([*panel.voters, writer])
    with ThreadPoolExecutor(1) as pool, process.stopping_workers():
        writing = pool.submit(blind_tester, writer)
        responses, blind = process.side_by_side(asker.review, panel.voters), writing.result()
    next(each for each in panel.voters if each.about is writer.about).spent += writer.spent
    return responses, blind


def _confirmed(
    panel: Panel, asker: Asker, groups: Sequence[Sequence[Finding]], reviews: Sequence[Review]
) -> str | None:
    """The id of a failing test with which a second family agrees."""
    if voting.by_rule(reviews, panel.rules) is Verdict.FAIL:
        return None
    family = {each.about.name: select.family_of(each.about) for each in panel.reserves}
    family |= {review.reviewer: review.family for review in reviews}
    proven = [same for same in groups if repro_result.is_proven(same[0])]
    for lead, *others in proven[:MAX_CONFIRMED]:
        excluded = {family.get(lead.source), *panel.barred}
        also = {family.get(f.source) for f in others if f.severity is Severity.BLOCKING}
        if also - excluded or _another_agrees(panel, asker, lead, family, excluded):
            return lead.id
    return None


def _another_agrees(
    panel: Panel, asker: Asker, finding: Finding, family: dict[str, str], excluded: set[str | None]
) -> bool:
    """Asks the voters of the other families or, if there is none, the first reserve."""

    def may_confirm(session: ReviewerSession) -> bool:
        return not session.about.problem and family[session.about.name] not in excluded

    def agrees(session: ReviewerSession) -> bool:
        response = asker.confirm(session, finding)
        answered_as = select.family_of(session.about, response.model)
        return response.cast is Vote.NO_GO and answered_as not in excluded

    asked = list(filter(may_confirm, panel.voters)) or list(filter(may_confirm, panel.reserves))[:1]
    panel.share_caps(asked)
    return any(process.side_by_side(agrees, asked))


def _weaker(panel: Panel, reviews: Sequence[Review]) -> str:
    own = not panel.barred and any(review.family in panel.authors for review in reviews)
    return panel.choice.weaker or ("the author's own family answered" if own else "")
