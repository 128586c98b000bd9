"""One check, run in this process on a project's change, for tables too long for `sayso check`."""

from sayso import config
from sayso.checks.context import Context
from sayso.checks.options import Options
from sayso.git import Repository, read_change
from sayso.snapshot import Snapshots


def run_check(check, project, **options):
    change = read_change(Repository.find(project.root))
    with Snapshots(change) as snapshots:
        settings = config.load(change.base, None)
        return check(Context(change, settings, Options(**options), snapshots))
