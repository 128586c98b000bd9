"""What each job does to reach a report. Only `check` runs any of the project's code."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from sayso.check import check_change, tier_of
from sayso.checks.options import Options
from sayso.ci.artifacts import take_over
from sayso.ci.base import change_of
from sayso.ci.credentials import refuse_credentials
from sayso.ci.event import CiEvent
from sayso.config import Config, load
from sayso.errors import UsageError
from sayso.git import Change, Repository, Tree
from sayso.record.bindings import binding_for
from sayso.record.reports import Record
from sayso.report import Binding, Report
from sayso.review import ReviewOptions, review_checked
from sayso.snapshot import Snapshots


@dataclass(frozen=True)
class CiJob:
    change: Change
    config: Config
    target: Tree  # where the config, and any reviewer's script, comes from

    @property
    def binding(self) -> Binding:
        return binding_for(self.change, self.config)


@contextlib.contextmanager
def with_a_new_record(cwd: Path) -> Iterator[Repository]:
    """A cache, or an earlier job on this runner, may have left results, approvals or a config."""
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


def prepare(repository: Repository, event: CiEvent, base: str, config_file: Path | None) -> CiJob:
    change, target = change_of(repository, event, base)
    given = outside_the_checkout(config_file, repository)
    return CiJob(change, load(target, given), target)


def check(job: CiJob, options: Options) -> Report:
    refuse_credentials(job.change.repository, job.config)
    # An earlier job's snapshots hold build products, which the tests would use.
    Snapshots(job.change).clear()
    return check_change(job.change, job.config, options)


def ask_the_panel(job: CiJob, handed: Path, options: ReviewOptions) -> Report:
    change, repository = job.change, job.change.repository
    checked = replace(take_over(handed, change, job.binding), reviews=(), earlier=())
    checked = Record.of(repository).save(checked)
    # Chosen again here, because a report that said "trivial" would need no panel.
    tier, reason = tier_of(change, job.config, checked)
    checked = replace(checked, tier=tier, tier_reason=reason)
    # Without a checkout, a reviewer's relative path leads to the target's file or to none.
    repository.root = repository.scratch() / "no-checkout"
    repository.root.mkdir()
    return review_checked(change, checked, job.config, job.target, options)
