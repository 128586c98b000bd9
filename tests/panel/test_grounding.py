"""A reviewer's finding is looked up in the files, and followed from round to round."""

import pytest

from sayso.mask import MARKER
from sayso.panel import rounds
from sayso.panel.diff import PromptFile, one_line, split
from sayso.panel.grounding import ground, locate
from sayso.panel.reply import RawFinding
from sayso.panel.repro_result import is_untested, untested
from sayso.report import Proof, Severity, Verdict
from support.reports import a_report
from support.scripted import TEST, Files, found, review, running, shown

GAP = "# -\n" * 9
OLD = (
    f"def total(prices):\n    fee = 0\n{GAP}    return sum(prices)\n{GAP}LIMIT = 5\n{GAP}"
    f"def largest():\n    fee = 0\n\n    return '{MARKER}'\n{GAP}NEAR = 1\nGONE = 1\n"
)
NEW = OLD.replace("sum(prices)", "sum(prices) + 1").replace("GONE = 1\n", "")
FILES = Files(
    {
        "shop/cart.py": (OLD, NEW),
        "till.py": ("cents = 100\n",) * 2,
        "a/view.js": ("", "x()\n"),
        "b/view.js": (
            "f = () => {\n  old()\n" + "\n" * 9 + "}",
            "f = () => {\n  old()\n" + "\n" * 9 + "z()}",
        ),
        "notes.txt": ("one\ntwo\n", "one\ntwo\nthree\n"),
    }
)


def grounded(quote, path="shop/cart.py", has_requirements=False, message="Wrong.", **fields):
    raw = RawFinding(message=message, path=path, quote=quote, **fields)
    return ground(raw, "a", FILES, has_requirements=has_requirements)


@pytest.mark.parametrize(
    ("quote", "given", "rule"),
    [
        ("sum(prices) + 1", {"item": "security"}, "security"),
        ("sum(prices) + 1", {"item": "taste"}, "review"),
        ("sum(prices) + 1", {"message": ""}, "unsupported"),
        ("sum(prices) + 2", {}, "unsupported"),
        ("", {}, "review"),
        ("three... + 1", {"path": "notes.txt"}, "unsupported"),
        ("", {"path": "gone.py"}, "unsupported"),
        ("", {"path": ""}, "unsupported"),
        ("", {"path": "", "has_requirements": True}, "review"),
        ("nowhere", {"path": "", "has_requirements": True}, "unsupported"),
        ("LIMIT = 5", {}, "pre-existing"),
        ("LIMIT = 5", {"item": "requirements"}, "pre-existing"),
        ("LIMIT = 5", {"has_requirements": True}, "pre-existing"),
        ("LIMIT = 5", {"item": "requirements", "has_requirements": True}, "requirements"),
        ("def total(prices):", {}, "review"),
        ("def largest():", {}, "pre-existing"),
        ("NEAR = 1", {}, "review"),
        ("GONE = 1", {}, "review"),
        ("old()", {"path": "b/view.js"}, "review"),
        ("one", {"path": "notes.txt"}, "review"),
        ("", {"path": "till.py"}, "pre-existing"),
        ("cents", {"path": "till.py", "cause": "sum(prices) + 1"}, "review"),
        ("cents", {"path": "till.py", "cause": "GONE = 1"}, "review"),
        ("cents", {"path": "till.py", "cause": "LIMIT = 5"}, "pre-existing"),
        ("sum(prices) + 1", {"message": f"{MARKER} is no key."}, "unsupported"),
        (f"return '{MARKER}'", {}, "unsupported"),
        (f"return '{MARKER}'", {"repro": TEST}, "pre-existing"),
    ],
)
def test_a_finding_blocks_only_if_the_change_bears_it_out(quote, given, rule):
    finding = grounded(quote, **given)

    assert finding.rule == rule
    assert (finding.severity is Severity.ADVISORY) == (rule in ("unsupported", "pre-existing"))


@pytest.mark.parametrize(
    ("cited", "path"),
    [
        *(
            (cited, "shop/cart.py")
            for cited in ("", "cart.py", "b/shop/cart.py", "shop\\cart.py:3")
        ),
        ("/tmp/copy/work/shop/cart.py", "shop/cart.py"),
        ("other/shop/cart.py", "other/shop/cart.py"),
        ("view.js", "view.js"),
    ],
)
def test_a_loosely_cited_file_is_found_unless_it_is_in_doubt(cited, path):
    assert grounded("sum(prices) + 1", cited).path == path


@pytest.mark.parametrize(
    ("quote", "cited", "line", "subject"),
    [
        ("fee = 0", None, 2, "fee = 0"),
        ("fee = 0", 30, 33, "fee = 0 (2)"),
        ("fee = 0\n\nreturn '", 34, 33, "fee = 0 (2)"),
        ("def total(prices): fee = 0", 2, 2, "fee = 0"),
        ("def total(... + 1", None, 1, "def total(prices):"),
        (
            "```py\n-  return sum(prices)\n+  return sum(prices) + 1\n```",
            1,
            12,
            "return sum(prices) + 1",
        ),
        ("GONE = 1", None, 46, "GONE = 1"),
        ("def total(... + 2", 7, 7, ""),
        ("...", 7, 7, ""),
    ],
)
def test_a_finding_is_put_at_its_true_line(quote, cited, line, subject):
    finding = grounded(quote, line=cited)

    assert (finding.line, finding.subject) == (line, subject)
    assert (finding.proof is Proof.QUOTED) == bool(subject)
    assert ("removes" in finding.note) == (quote == "GONE = 1")


@pytest.mark.parametrize(
    ("old", "new", "touched", "heads"),
    [
        ("abc", "ac", {1}, ["@@ -1,3 +1,2 @@"]),
        ("abc", "aXc", {2}, ["@@ -1,3 +1,3 @@"]),
        ("ab", "a", {1}, ["@@ -1,2 +1,1 @@"]),
        ("", "a", {1}, ["@@ -0,0 +1,1 @@"]),
        ("abcde", "XbcdY", {1, 5}, ["@@ -1,5 +1,5 @@"]),
        (
            "abcdefghijklmnopqrst",
            "XbcdefghijklmnopqrsY",
            {1, 20},
            ["@@ -1,9 +1,9 @@", "@@ -12,9 +12,9 @@"],
        ),
    ],
)
def test_which_lines_a_change_touches_and_how_they_are_grouped(old, new, touched, heads):
    file = shown("a", "\n".join(old), "\n".join(new))

    assert (file.touched, [row for row in file.hunks() if row[0] == "@"]) == (touched, heads)


def test_only_a_file_that_does_not_fit_is_divided_and_at_the_ends_of_lines():
    small, large = PromptFile("a", "a", "x\n"), PromptFile("b", "b", "a line\n" * 99 + "end")

    first, *rest = [piece for part in split([small, large], 100) for piece in part]

    assert first == small and [piece.body[-1] for piece in rest] == ["\n"] * (len(rest) - 1) + ["d"]
    assert rest[-1].body != "end" and split([small, small], 100) == [[small, small]]


def test_no_part_is_empty_however_little_room_there_is():
    assert all(split([PromptFile("a", "a long heading", "text")], 1))


def test_dots_in_a_quote_are_first_taken_for_the_files_own():
    file = shown("a.js", "", "f(\nargs)\nf(...args)")

    assert locate("f(...args)", file).lines == range(3, 4)


def test_a_path_cannot_pass_for_more_of_the_diff():
    assert (one_line("가 a.py"), one_line("a\n+b")) == ("가 a.py", "'a\\n+b'")


def proven(quote="sum(prices) + 1", path="shop/cart.py"):
    return found(path=path, quote=quote, proof=Proof.REPRODUCED, repro=TEST)


@pytest.mark.parametrize(
    ("finding", "report", "carried"),
    [
        (proven(), {}, "reproduced"),
        (proven(), {"series": "other"}, ""),
        (proven(), {"head": "now"}, ""),
        (proven(), {"reviews": (review("error"),)}, ""),
        (proven(), {"verdict": Verdict.PASS}, ""),
        (found(severity=Severity.ADVISORY), {}, ""),
        (found(reviewers=()), {}, ""),
        (proven(path="till.py"), {}, "reproduced"),
        (proven(path="till.py"), {"base": "older"}, ""),
        (proven(), {"base": "older"}, "reproduced"),
        (proven("GONE = 1"), {"base": "older"}, "reproduced"),
        (proven("LIMIT = 5"), {"base": "older"}, "quoted"),
    ],
    ids=lambda value: "" if hasattr(value, "id") else str(value)[:30],
)
def test_what_the_last_round_leaves_open(finding, report, carried):
    usual = {"series": "main", "head": "then", "reviews": (review("no-go"),)}
    last, now = a_report(findings=(finding,), **usual | report), a_report(series="main", head="now")

    assert [each.proof for each in rounds.left_open([last], now, FILES.changed)] == carried.split()


UNRUN = untested(found(repro=TEST), "no sandbox")


@pytest.mark.parametrize(
    ("earlier", "its_test", "reviews", "stays_as", "status"),
    [
        (proven(), "FAULT", "a:go:pass", "reproduced", "open"),
        (proven(), "NO_FAULT", "a:go:", "", "fixed"),
        (proven(), "NO_FAULT", "a:no-go:fail", "", "open"),
        (proven(), "NOTHING", "b:go:", "", "not raised again"),
        (proven(), "NOT_RUN", "b:go:", "untested", "open"),
        (UNRUN, "FAULT", "a:go:", "reproduced", "open"),
        (UNRUN, "NOT_RUN", "a:go:", "", "not raised again"),
        (UNRUN, "NOT_RUN", "a:error:", "untested", "open"),
        (UNRUN, "NOT_RUN", "b:go:pass", "", "fixed"),
        (UNRUN, "NOT_RUN", "a:go:pass b:no-go:fail", "untested", "open"),
        (found(repro=TEST), "FAULT", "a:go:", "", "not raised again"),
        (found(proof=Proof.REPRODUCED), "FAULT", "a:go:", "", "not raised again"),
    ],
    ids=lambda value: "" if hasattr(value, "id") else value,
)
def test_what_becomes_of_an_earlier_finding(earlier, its_test, reviews, stays_as, status):
    given = [
        review(vote, name, earlier=[(earlier.id, answer), ("another", "fail")])
        for name, vote, answer in (each.split(":") for each in reviews.split())
    ]

    unfixed, fixed = rounds.rerun_tests([earlier], given, running(its_test))

    assert ["untested" if is_untested(f) else f.proof for f in unfixed] == stays_as.split()
    assert rounds.follow_up(earlier, given, unfixed, fixed).status == status
