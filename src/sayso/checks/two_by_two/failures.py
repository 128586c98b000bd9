"""Judging what fails on the head: the change's fault, broken already, flaky, or not runnable."""

from collections.abc import Iterator

from sayso.checks.two_by_two import causes
from sayso.checks.two_by_two.evidence import Evidence, finding
from sayso.checks.two_by_two.results import Seen, Test
from sayso.report import Finding, Proof, Verdict, advisory, blocking
from sayso.runners.model import LoadError


def judge_failures(seen: Evidence) -> Iterator[Finding]:
    was = {new.key: old for old in seen.hidden.red if (new := seen.pairing.successor(old))}
    for test in seen.head.red:
        yield _red(seen, test, was.get(test.key, test))
    for suite, error in seen.head.load_errors:
        yield _unloaded(seen, suite, error)


def could_not_run(seen: Evidence, message: str, *, ran_on_base: bool = False) -> str:
    """What the environment lacks, if that is why a test failed; else empty."""
    if package := causes.uninstalled(message, seen.edits.change.head):
        return f'needs "{package}", which is declared and not installed. Install it.'
    if causes.service_is_down(message) and not ran_on_base:
        return "needs a service that is down. Start it."
    return ""


def _red(seen: Evidence, test: Test, old: Test) -> Finding:
    why, on_base, is_added = test.case.message, seen.base.seen(old), seen.edits.is_added(test.case)
    is_new = is_added or seen.is_unlisted(old) or test.suite not in seen.base.runs
    if seen.again.seen(test) is Seen.PASSED:
        return finding("flaky", test, "failed, then passed with no change: it is flaky", why)
    if seen.fails_otherwise(test, seen.head):
        what = "failed before this change too, but in another way"
        return finding("already-failing", test, what, f"{why}\nbefore:\n{seen.base.why(test)}")
    if on_base is Seen.RED or (on_base is Seen.UNLOADED and not is_added):
        return finding("already-failing", test, "fails, as it did before this change", why)
    if lacks := could_not_run(seen, why, ran_on_base=on_base is Seen.PASSED):
        return blocking(finding("could-not-run", test, lacks, why), Verdict.UNVERIFIED)
    if on_base is Seen.PASSED:
        what = "passed before this change and now fails"
        return blocking(finding("regression", test, what, why))
    if on_base is Seen.UNKNOWN and not is_new:
        what = f"fails, and could not be run on the base. {seen.base.why(old)}"
        return blocking(finding("could-not-run", test, what, why), Verdict.UNVERIFIED)
    what = (
        "was skipped before this change and fails"
        if on_base is Seen.SKIPPED
        else "is new and fails"
    )
    return blocking(finding("new-test-fails", test, what, why))


def _unloaded(seen: Evidence, suite: str, error: LoadError) -> Finding:
    def found(rule: str, what: str) -> Finding:
        name = error.path or "the test suite"
        return advisory(
            "tests",
            rule,
            f"{name} {what}",
            path=error.path or None,
            evidence=error.message,
            proof=Proof.REPRODUCED,
            subject=name,
        )

    old_path = seen.edits.moved_from.get(error.path, error.path)
    if any(results.load_error(suite, old_path) for results in (seen.base, seen.listing)):
        return found("already-failing", "does not load, as it did not before this change")
    if lacks := could_not_run(seen, error.message):
        return blocking(found("could-not-run", lacks), Verdict.UNVERIFIED)
    if suite in seen.base.runs and (problem := seen.base.runs[suite].problem):
        what = f"does not load, and could not be tried on the base. {problem}"
        return blocking(found("could-not-run", what), Verdict.UNVERIFIED)
    loaded = old_path in seen.edits.change.base
    what = "loaded before this change and now does not" if loaded else "does not load"
    return blocking(found("load-error", what))
