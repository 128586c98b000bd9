import argparse
import textwrap

from sayso.check import CheckRequest, check
from sayso.cli.dispatch import add_report_options
from sayso.cli.output import print_report
from sayso.render.terminal import progress, tell
from sayso.report import Verdict
from sayso.setup import demo


def configure(parser: argparse.ArgumentParser) -> None:
    add_report_options(parser)


def run(args: argparse.Namespace) -> int:
    with demo.staged_project() as root:
        if not args.json:
            tell("In a temporary repository, an agent was asked to add shipping to a cart.")
            tell('It says: "Done. All tests pass." And the test command agrees:\n')
            print(f"  $ python -m unittest\n{textwrap.indent(demo.run_tests(root), '  ')}\n")
            tell("sayso also runs the tests as they were, on the code as it is:\n")
            print("  $ sayso check\n", flush=True)
        with progress() as show:
            report = check(CheckRequest(root, config=args.config), show)
    print_report(report, as_json=args.json, full=True)
    if not args.json:
        tell('\nTry it on your own work: run "sayso check" in any git repository.')
    # The demo has done its job when the fault is caught.
    return 0 if report.verdict is Verdict.FAIL else Verdict.UNVERIFIED.exit_code
