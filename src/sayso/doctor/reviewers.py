"""Whether each reviewer can be asked, and whether it tells a clean change from a faulty one."""

import random
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from sayso import process
from sayso.check import Progress
from sayso.config import Config
from sayso.doctor import samples
from sayso.git import Tree
from sayso.llm import Description, ModelClient
from sayso.llm.script_paths import ScriptPaths
from sayso.panel import prompt
from sayso.panel.ask import Asker
from sayso.panel.requirements import itemise
from sayso.panel.response import Response
from sayso.panel.review_input import ChangeInput
from sayso.panel.reviewer_session import ReviewerSession, recipient
from sayso.panel.select import family_of
from sayso.render.doctor import DoctorLine, DoctorStatus
from sayso.report import Vote

Known = Sequence[tuple[ModelClient, Description]]
_line = partial(DoctorLine, "reviewers")
_REPLACE = "Give it another model, or remove it from the reviewers."


def describe(config: Config) -> Known:
    """Sends nothing to any model."""
    reviewers = list(map(ModelClient, config.reviewers))
    return process.side_by_side(lambda reviewer: (reviewer, reviewer.describe()), reviewers)


def login_lines(known: Known) -> Iterator[DoctorLine]:
    if not known:
        message = 'None is configured. "sayso check" and the guard need none.'
        remedy = 'For "sayso review", add [[reviewers]] to sayso.toml.'
        yield _line("reviewers", DoctorStatus.WARNING, message, remedy)
    for _, about in known:
        if about.problem:
            yield _line(about.name, DoctorStatus.WARNING, "It is not ready.", about.problem)
        else:
            message = f"ready, not asked. Family {family_of(about)}; {recipient(about)}"
            yield _line(about.name, DoctorStatus.OK, message)


def try_samples(
    known: Known, config: Config, base: Tree, given: Path | None, announce: Progress
) -> list[DoctorLine]:
    # The project's own rules and questions are not about the samples, which might break them.
    panel = replace(config.panel, rules=(), checklist=())
    askers = {
        faulty: Asker(
            brief=prompt.Brief(
                reviewed=ChangeInput(samples.sample(base.repository, faulty=faulty)),
                panel=panel,
                requirements=itemise([samples.REQUIREMENT]),
            )
        )
        for faulty in (False, True)
    }

    def tried(session: ReviewerSession) -> DoctorLine:
        # The order gives nothing away to a reviewer that keeps notes.
        order = random.sample(list(askers), len(askers))
        responses = {faulty: askers[faulty].review(session)[-1] for faulty in order}
        return judge(session.about.name, responses[False], responses[True], session.spent.cost)

    with tempfile.TemporaryDirectory(prefix="sayso-", ignore_cleanup_errors=True) as scratch:
        scripts, sessions = ScriptPaths(base, None, given, Path(scratch)), []
        for reviewer, about in known:
            command = reviewer.config.command
            session = ReviewerSession(reviewer, about, tuple(prompt.lenses(panel)), panel.timeout)
            session.origin = scripts.of(command) if command else None
            session.dollars = None if command else panel.max_cost / len(known)
            sessions.append(session)
            if not about.problem:
                announce(f"{about.name}: sending two samples to {recipient(about)}")
        return process.side_by_side(tried, sessions)


def judge(name: str, clean: Response, faulty: Response, cost: float | None = None) -> DoctorLine:
    def line(status: DoctorStatus, message: str, remedy: str = "") -> DoctorLine:
        return _line(name, status, message + (f" (${cost:.2f})" if cost else ""), remedy)

    (on_clean, doubt), (on_faulty, why) = clean.counted, faulty.counted
    if on_clean is Vote.GO and on_faulty is Vote.NO_GO:
        return line(DoctorStatus.OK, "passed the clean sample, and refused the faulty one")
    if on_faulty is Vote.GO:
        kind = "It has things backwards" if clean.cast is Vote.NO_GO else "A rubber stamp"
        return line(
            DoctorStatus.BROKEN, f"{kind}: it passed a change where {samples.FAULT}.", _REPLACE
        )
    # As cast: a refusal with invented grounds does not count as a vote, and is a refusal still.
    if clean.cast is faulty.cast is Vote.NO_GO:
        grounds = next((f" It said: {finding.message}" for finding in clean.findings), "")
        message = f"A permanent refuser: it refused the clean sample too.{grounds}"
        return line(DoctorStatus.BROKEN, message, _REPLACE)
    which, cause = ("clean", doubt) if on_clean is not Vote.GO else ("faulty", why)
    message = f"It gave no vote that counts on the {which} sample. {cause}".strip()
    return line(
        DoctorStatus.UNKNOWN, message, 'Fix that, and run "sayso doctor --reviewers" again.'
    )
