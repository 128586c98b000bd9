"""`review`: the checks, then the panel."""

from sayso.checks.door import Progress, check_change
from sayso.config import Config
from sayso.git import Change
from sayso.panel.options import ReviewOptions
from sayso.report import Report


def review_change(
    change: Change, policy: Config, options: ReviewOptions, progress: Progress = lambda _: None
) -> Report:
    check_change(change, policy, options.checks, progress)
    raise NotImplementedError("the panel arrives with the next commit")
