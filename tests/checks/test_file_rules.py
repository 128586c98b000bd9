"""Rules that read only the files of a change."""

import pytest

from sayso.checks import conflicts, head_only, importers, late_edits, lines, rebuilds, unreadable
from sayso.checks.obstacles import Obstacles
from sayso.checks.outputs import Sources
from sayso.checks.places import Failure, differs
from sayso.checks.regression.affected import affected_files
from sayso.checks.regression.edits import Edits
from sayso.checks.regression.from_junit import unreported_files
from sayso.checks.regression.removed_names import module_name
from sayso.process import Finished
from sayso.record.reports import new_report
from sayso.report import Verdict, result
from sayso.runners.base import Case, Outcome
from support.scenes import run, verdicts

START, END = "<<<<<<< HEAD\n", ">>>>>>> main\n"
BLOCKS, NOTE = ["conflict-markers:fail"], ["conflict-markers"]
MARKED = {
    "source": ("a.py", START, BLOCKS),
    "a lone end": ("a.py", END, BLOCKS),
    "a fence in source": ("a.py", f"```\n{START}", BLOCKS),
    "a test": ("test_a.py", START, NOTE),
    "prose": ("a.md", f"Text\n{START}", BLOCKS),
    "a fence in prose": ("a.md", f"```\n{START}```\n{END}", NOTE),
    "a prompt's marks": ("a.py", "<<<<<<< SEARCH\n", []),
    "quoted mail": ("a.py", f"a\n>>>>>> b\n{END}", []),
    "a start beside mail": ("a.py", f"a\n>>>>>> b\n{START}", BLOCKS),
    "there already": ("old.py", f"{START}a = 2\n", []),
}


@pytest.mark.parametrize(("path", "text", "found"), MARKED.values(), ids=MARKED)
def test_conflict_markers_block_unless_they_are_examples(context_of, path, text, found):
    context = context_of({"old.py": f"{START}a = 1\n"}, (path, text))
    assert verdicts(conflicts.check(context).findings) == found


@pytest.mark.parametrize(
    ("path", "text", "gaps", "checks"),
    [
        ("a.py", "a = 1\n", 0, 0),
        ("a.py", "a\0", 1, 1),
        ("a.png", "a\0", 1, 0),
        ("a.png", "version https://git-lfs.github.com/spec/v1\n", 1, 0),
    ],
)
def test_an_unreadable_file_is_a_gap_and_source_is_unverified(context_of, path, text, gaps, checks):
    context = context_of({}, (path, text))
    found = unreadable.check(context)
    assert (len(found.not_checked), len(found.checks)) == (gaps, checks)
    assert len(context.readable) == 1 - gaps


@pytest.mark.parametrize(
    ("new", "whole", "added"),
    [
        ("a\na\nb\n", False, ["a"]),
        ("a\nb\n", True, ["a", "b"]),
        ("a\nc\0\n", False, ["c"]),
        ("\ufffd\ufffd\0", False, []),
        ("\ufffd\ufffd", True, ["\ufffd\ufffd"]),
    ],
)
def test_the_added_lines_of_text_and_of_what_git_calls_binary(scenes, new, whole, added):
    (file,) = scenes.change({"a.txt": "a\nb\n\n"}, ("a.txt", new)).files
    assert [line for _, line in lines.added_lines(file, whole=whole)] == added


IMPORTING = {
    "cart.py": "",
    "shop.py": "import cart\n",
    "test_cart.py": "import cart\n",
    "test_direct.py": "import cart\n",
    "test_site.py": "import shop\n",
    "test_other.py": "import test_direct\n",
    "test_setup.py": "import cart\n",
    "test_notes.txt": "import cart\n",
    "pkg/a.go": "package pkg\n",
    "pkg/b_test.go": "package pkg\n",
    "app/c_test.go": 'import "example.com/pkg"\n',
}


@pytest.mark.parametrize(
    ("path", "rings"),
    [
        ("cart.py", [["test_cart.py"], ["test_direct.py"], ["test_site.py"]]),
        ("pkg/a.go", [["pkg/b_test.go"], ["app/c_test.go"]]),
    ],
)
def test_tests_are_found_nearest_first(scenes, path, rings):
    tree = scenes.tree(IMPORTING)
    assert list(filter(None, importers.rings(tree, importers.test_files(tree), [path]))) == rings


READERS = {
    "tests/test_a.py": "def test_a():\n    assert open('rates.json')\n",
    "tests/test_b.py": "def test_b():\n    assert 1\n",
    "tests/helper.py": "open('shared.json')\n",
    "tests/rates.json": "1",
    "tests/shared.json": "1",
    "tests/unnamed.json": "1",
    "tests/__snapshots__/test_b.ambr": "1",
    "tests/conftest.py": "A = 1\n",
    "web/a.test.js": "test('a', () => f(1));\n",
}
A, B, JS = "tests/test_a.py", "tests/test_b.py", "web/a.test.js"


@pytest.mark.parametrize(
    ("edit", "affected"),
    [
        (("tests/rates.json", "2"), {A}),
        (("tests/__snapshots__/test_b.ambr", "2"), {B}),
        (("tests/shared.json", "2"), None),
        (("tests/unnamed.json", "2"), None),
        (("tests/conftest.py", "A = 2\n"), {A, B}),
        ((JS, "f(1)", "f(2)"), set()),
        ((JS, "test(", "test.only("), {JS}),
    ],
)
def test_which_unedited_tests_an_edit_affects(context_of, edit, affected):
    context = context_of(READERS, edit)
    assert affected_files(Edits(context.change, context.kinds, {A, B, JS})) == affected


@pytest.mark.parametrize(
    ("text", "case_path", "is_missing"),
    [
        ("test('adds', () => f());", None, False),
        ("test('adds', () => f());", "b.test.js", True),
        ("test('other', () => f());", None, True),
        ("test('other', () => f());", "a.test.js", False),
        ("test('adds %s', () => f());", None, True),
        ("makeTests();", None, True),
    ],
)
def test_which_test_files_a_report_leaves_out(scenes, text, case_path, is_missing):
    cases = [Case("adds", case_path, ("adds",), Outcome.PASSED)]
    missing = unreported_files(["a.test.js"], scenes.tree({"a.test.js": text}), cases)
    assert bool(missing) is is_missing


@pytest.mark.parametrize(
    ("source", "output", "is_built"),
    [
        ("src/a.ts", "dist/.pnp/a.js", False),
        ("src/a.ts", "dist/generated/b.js", False),
        ("src/a.css", "dist/b.js", True),
        ("src/a.ts", "dist/generated/a.js", True),
        ("src/a.py", "dist/generated/a.py", False),
        ("src/a.ts", "src/lib/a.js", True),
        ("src/a.ts", "other/a.js", False),
        ("cart.proto", "cart_pb2.py", True),
        ("cart.proto", "carton.py", False),
        ("cart.proto", "cart.log", False),
    ],
)
def test_which_ignored_files_are_built_from_a_source(scenes, source, output, is_built):
    tree = scenes.tree({source: "", "src/lib/wrapper.js": ""})
    assert bool(Sources([source], [], tree).of(output, lambda *_: b"")) is is_built


@pytest.mark.parametrize(
    ("written", "found"),
    [("cart.py", ["app/cart.py"]), ("/a/site-packages/app/cart.py", []), ("art.py", [])],
)
def test_a_frame_is_placed_only_in_the_project(scenes, written, found):
    failure = Failure.read(f"{written}:1", scenes.tree({"app/cart.py": ""}), None)
    assert [path for path, _ in failure.frames] == found


def test_a_deleted_file_is_not_read(context_of):
    assert context_of({"a.py": "a = 1\n"}, ("a.py", None)).readable == []


def test_a_package_is_named_after_its_folder():
    assert [*map(module_name, ["cart/__init__.py", "shop/cart.py"])] == ["cart", "cart"]


STOPPED = {
    "a variable": ("KeyError: 'SHOP_URL'", "", True),
    "a variable that is set": ("KeyError: 'SHOP_URL'", "[checks.env]\nSHOP_URL = 'a'", False),
    "a key of a dictionary": ("KeyError: 'EXTRA_LARGE'", "", False),
    "a variable with such a key's name": ("EXTRA_LARGE is not set", "", True),
    "a declared package": ("No module named 'flask'", "", True),
    "a module of its own": ("No module named 'app'", "", False),
    "a program that is there": ("No such file or directory: 'git'\napp.py:1", "", False),
    "the key of a vendor that it does not use": ("Expected an api_key", "", False),
}


@pytest.mark.parametrize(("message", "toml", "is_outside"), STOPPED.values(), ids=STOPPED)
def test_which_causes_lie_outside_the_code(context_of, monkeypatch, message, toml, is_outside):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "k9Qz81LmP0aa7Xw2Rt5Yb3Nc")
    files = {"app.py": "import subprocess\n{'EXTRA_LARGE': 1}", "requirements.txt": "flask\napp\n"}
    obstacles = Obstacles(context_of(files, ("b.py", ""), toml=toml))
    assert bool(obstacles.of(message)) is is_outside


def test_a_printed_cause_counts_only_if_no_failure_gives_it(context_of):
    printed = Obstacles(context_of({}, ("a.py", ""))).printed
    assert printed(run({"test_a": "no"}, output="EADDRINUSE"))
    assert not printed(run({"test_a": "EADDRINUSE"}, output="EADDRINUSE"))


@pytest.mark.parametrize(
    ("lint", "verdict", "rules"),
    [
        ("true", "pass", []),
        ("false", "pass", ["already-failing"]),
        ("exit 127", "unverified", []),
        ("echo EADDRINUSE; false", "unverified", []),
    ],
)
def test_a_linter_on_the_head_alone_blocks_nothing(context_of, lint, verdict, rules):
    context = context_of({"a.py": ""}, toml=f"[checks]\nlint = '{lint}'")
    found = head_only.check(context, tests=False, lint=True)
    assert ([c.verdict for c in found.checks], verdicts(found.findings)) == ([verdict], rules)
    without_lint = head_only.check(context, tests=True, lint=False)
    assert [(check.name, check.verdict) for check in without_lint.checks] == [
        ("tests", "unverified")
    ]


@pytest.mark.parametrize(
    ("path", "counts"),
    [
        ("new.py", True),
        ("old.cfg", True),
        ("requirements.txt", True),
        ("new.cfg", False),
        ("old.bak", False),
        ("README.md", False),
    ],
)
def test_which_late_edits_could_change_a_verdict(scenes, path, counts):
    change = scenes.change({"old.cfg": "a", "old.bak": "a", "README.md": "a"}, (path, "b = 1"))
    assert bool(late_edits._judged(change)) is counts


@pytest.mark.parametrize(("was", "checks"), [(Verdict.PASS, 2), (Verdict.FAIL, 1)])
def test_an_edited_env_file_takes_back_a_pass_and_leaves_a_fail(was, checks):
    report = new_report(None, result("tests", "", floor=was))
    assert len(late_edits.with_edited_ignored_files(report, [".env"]).checks) == checks


@pytest.mark.parametrize(
    ("name", "output", "is_outside"),
    [
        ("lint", "a.py:1: EADDRINUSE", False),
        ("lint", "1 | EADDRINUSE", False),
        ("smoke", "a.py:1: EADDRINUSE", True),
    ],
)
def test_source_that_a_linter_quotes_is_no_cause(context_of, name, output, is_outside):
    obstacles = Obstacles(context_of({}, ("a.py", "")))
    assert bool(obstacles.of_command(name, Finished(1, output, 1))) is is_outside


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (Failure("KeyError", []), Failure("OSError", []), True),
        (Failure("KeyError", []), Failure("", []), False),
        (Failure("", []), Failure("OSError", []), False),
        (Failure("", [("a.py", 1)]), Failure("", [("a.py", 1)]), False),
        (Failure("", [("a.py", 1)]), Failure("", [("b.py", 1)]), True),
        (Failure("", [("gone.py", 1)]), Failure("", [("b.py", 1)]), True),
    ],
)
def test_two_failures_differ_by_type_or_place(scenes, before, after, expected):
    change = scenes.change({"a.py": "a", "b.py": "b", "gone.py": "c"}, ("gone.py", None))
    assert differs(before, after, change) is expected


@pytest.mark.parametrize(
    ("first", "stale", "again", "needs_output"),
    [
        ("failed a", "passed a", "failed a", True),
        ("failed a", None, "failed b", True),
        ("failed a", "failed b", "failed a", True),
        ("failed a", "failed b", "failed c", False),
        ("failed a", "passed a", "passed a", False),
        ("failed a", "passed a", None, False),
    ],
)
def test_only_a_steady_difference_is_put_down_to_build_output(first, stale, again, needs_output):
    ends = (each and tuple(each.split()) for each in (first, stale, again))
    assert rebuilds._differs(*ends) is needs_output


@pytest.mark.parametrize(("test", "verdict"), [("true", "pass"), ("no-such-runner", "unverified")])
def test_a_test_command_on_the_head_alone(context_of, test, verdict):
    context = context_of({"a.py": ""}, toml=f"[checks]\ntest = '{test}'")
    assert head_only.check(context, tests=True, lint=False).checks[0].verdict == verdict


def test_a_helper_in_a_go_test_file_affects_its_whole_folder(context_of):
    files = {
        "cart/a_test.go": "package cart\nfunc n() int { return 1 }\nfunc TestA(t *testing.T) {}\n",
        "cart/b_test.go": "package cart\nfunc TestB(t *testing.T) { n() }\n",
    }
    context = context_of(files, ("cart/a_test.go", "return 1", "return 2"))
    assert affected_files(Edits(context.change, context.kinds, set(files))) == set(files)
