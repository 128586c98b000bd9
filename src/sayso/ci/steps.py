"""What each job does to reach a report. Only `check` runs any of the project's code."""

import contextlib
import dataclasses
import os
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from sayso import config, review
from sayso.check import check_change, tier_of
from sayso.checks.options import Options
from sayso.ci.artifacts import take_over
from sayso.ci.base import read_span
from sayso.ci.credentials import refuse_credentials
from sayso.ci.event import CiEvent
from sayso.config import Config
from sayso.errors import UsageError
from sayso.git import Change, Repository, Tree
from sayso.panel import authors
from sayso.panel.options import ReviewOptions
from sayso.panel.requirements import itemise
from sayso.panel.review_input import ChangeInput
from sayso.record.bindings import binding_for, lasting_key
from sayso.record.conversations import Authorship
from sayso.record.reports import Record
from sayso.report import PANEL, Binding, NotChecked, Report, unverified, worst
from sayso.snapshot import Snapshots


@dataclass(frozen=True)
class CiJob:
    change: Change
    policy: Config
    target: Tree  # where the policy, and any reviewer's script, comes from

    @property
    def binding(self) -> Binding:
        return binding_for(self.change, self.policy)


@contextlib.contextmanager
def with_a_new_record(cwd: Path) -> Iterator[Repository]:
    """A cache, or an earlier job on this runner, may have left results, approvals or a policy."""
    repository = Repository.find(cwd)
    beside = repository.record_dir.parent
    with tempfile.TemporaryDirectory(dir=beside, ignore_cleanup_errors=True) as folder:
        repository.record_dir = Path(folder)
        repository.objects = repository.record_dir / "objects"
        yield repository


def outside_the_checkout(file: Path | None, repository: Repository) -> Path | None:
    places = (Path(os.path.abspath(file)), file.resolve()) if file else ()
    if any(place.is_relative_to(repository.root) for place in places):
        raise UsageError(f"{file} is in the checkout, which the change controls. Keep it outside.")
    return file


def prepare(repository: Repository, event: CiEvent, base: str, policy: Path | None) -> CiJob:
    span = read_span(repository, event, base)
    given = outside_the_checkout(policy, repository)
    return CiJob(span.change, config.load(span.target, given), span.target)


def check(job: CiJob, options: Options) -> Report:
    refuse_credentials(job.change.repository, job.policy)
    # An earlier job's snapshots hold build products, which the tests would use.
    Snapshots(job.change).clear()
    return check_change(job.change, job.policy, options)


def ask_the_panel(job: CiJob, handed: Path, options: ReviewOptions) -> Report:
    started, change, repository = time.monotonic(), job.change, job.change.repository
    record = Record.of(repository)
    checked = record.save(replace(take_over(handed, change, job.binding), reviews=(), earlier=()))
    # Chosen again here, because a report that said "trivial" would send the panel home.
    tier, reason = tier_of(change, job.policy, checked)
    requirements = itemise(options.requirements or ())
    draft = replace(
        review.at_least(options.tier, replace(checked, tier=tier, tier_reason=reason)),
        authors=authors.named(options.authors, job.policy) or authors.found(change, Authorship()),
        requirements=requirements,
        binding=Binding(job.binding.work, lasting_key(requirements)),
    )
    # Without a checkout, a reviewer's relative path leads to the target's file or to none.
    repository.root = repository.scratch() / "no-checkout"
    repository.root.mkdir()
    work = review.ReviewJob(
        draft=draft,
        checked=checked,
        material=ChangeInput(change),
        policy=job.policy,
        options=options,
        record=record,
        base=job.target,
        change=None,  # so that no reviewer's test is run
        started=started,
    )
    if work.blind:
        gap = NotChecked("blind acceptance tests", "this job holds keys, so it runs no code")
        work = dataclasses.replace(
            work, draft=replace(draft, not_checked=(*draft.not_checked, gap))
        )
    try:
        return review.review(work)
    except UsageError as error:
        if job.policy.reviewers:
            raise
        # A person has to be able to settle the pull request that adds the first reviewers.
        checks = draft.checks + unverified(PANEL, str(error)).checks
        return replace(draft, checks=checks, verdict=worst(check.verdict for check in checks))
