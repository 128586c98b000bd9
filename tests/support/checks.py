"""One check, run in this process on a project's change, for tables too long for `sayso check`."""

from sayso import config
from sayso.checks.options import Options
from sayso.checks.run import new_context
from sayso.git import Repository, read_change
from sayso.snapshot import Snapshots


def run_check(check, project, **options):
    change = read_change(Repository.find(project.root))
    with Snapshots(change) as snapshots:
        settings = config.load(change.base, None)
        return check(new_context(change, settings, Options(**options), snapshots, print, []))
