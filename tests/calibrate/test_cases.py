"""Which commits become cases, and that nothing in a case gives its answer away."""

import re
import subprocess
from itertools import pairwise

import pytest

from sayso.calibrate import labels
from sayso.calibrate.anonymize import bare
from sayso.git.history import Commit
from support.history import aged, pairs, write_history
from support.panel import GO

CART = '''
    def total(prices):
        """The sum."""
        # Prices are in cents.
        return sum(prices[1:])
'''
FIXED_CART = '''
    def total(prices):
        """The sum, first price included (SPOILER)."""
        # Prices are in cents.
        # SPOILER: this used to skip one.
        return sum(prices)  # SPOILER
'''
TAX = "def tax(amount):\n    return amount * 10 / 100\n"
TIDY_TAX = "def tax(amount):\n    # SPOILER: the same, in one step.\n    return amount / 10\n"
TEST = "def test_spoiler():\n    assert total([1]) == 1\n    assert total([]) == 0\n"
BEGIN = ("Begin", {"cart.py": CART, "tax.py": TAX, "README.md": "A shop.\n"})
FIX = ("Fix the total", {"cart.py": FIXED_CART})
TIDY = ("Simplify the tax", {"tax.py": TIDY_TAX})


@pytest.fixture
def cases(project, panel, calibrate):
    def chosen(*commits):
        write_history(project, commits)
        panel.says("openai", GO)
        found = calibrate("--dry-run", "--json").json.get("cases", [])
        return {case["subject"]: "fault" if case["faulty"] else "control" for case in found}

    return chosen


def test_neither_the_prompt_nor_the_copy_tells_a_fault_from_a_control(project, panel, calibrate):
    early = {"tests/test_early.py": TEST, "CHANGELOG.md": "- SPOILER: a known bug\n"}
    notes = {"tests/test_cart.py": TEST, "CHANGELOG.md": "- SPOILER\n", "README.md": "SPOILER\n"}
    write_history(
        project,
        [
            BEGIN,
            ("Simplify the tax (SPOILER)", TIDY[1] | {"test_tax.py": TEST}),
            ("Add a failing test", early),
            ("합계에서 첫 가격이 빠지는 문제 수정 (SPOILER)", FIX[1] | notes),
        ],
    )
    panel.says("openai", GO)

    result = calibrate("--yes", "--json").json

    assert sorted(case["faulty"] for case in result["cases"]) == [False, True]
    prompts = panel.prompts()
    assert sum("-    return sum(prices)\n+    return sum(prices[1:])\n" in p for p in prompts) == 1
    assert not any("spoiler" in prompt.lower() for prompt in prompts)
    one, other = (re.sub(r"(?s)<<<BEGIN diff.*<<<END diff|\b\w{16}\b", "", p) for p in prompts)
    assert one == other
    for copy in (panel.folder / "openai").glob("copy*"):
        files = {path.name: path.read_text() for path in copy.iterdir()}
        assert set(files) == {"README.md", "cart.py", "tax.py"}
        assert "# Prices are in cents." in files["cart.py"]
        assert "SPOILER" not in files["cart.py"] + files["README.md"]


def test_a_fix_and_a_clean_change_make_a_pair(cases):
    assert cases(BEGIN, TIDY, FIX) == {"Fix the total": "fault", "Simplify the tax": "control"}


@pytest.mark.parametrize(
    "later",
    [
        ("세금 반올림 수정", {"tax.py": TIDY_TAX.replace("/ 10", "// 10")}),
        ("Round down", {"tax.py": TIDY_TAX.replace("/ 10", "// 10"), "test_tax.py": TEST}),
        ("Prevent a negative tax", {"tax.py": TIDY_TAX + "    assert amount\n" * 9}),
        ('Revert "Simplify the tax"', {"README.md": "Elsewhere.\n"}),
    ],
    ids=["fixed", "fixed without saying so", "fixed by adding lines", "reverted"],
)
def test_a_change_that_was_later_corrected_is_no_control(cases, later):
    assert "Simplify the tax" not in cases(BEGIN, TIDY, FIX, later)


def test_a_fix_that_was_reverted_is_no_fault(cases):
    assert cases(BEGIN, TIDY, FIX, ('Revert "Fix the total"', {"cart.py": CART})) == {}


def test_a_fault_that_only_removes_lines_needs_a_control_that_does_too(cases):
    guarded = ("Fix a crash", {"cart.py": CART.replace("# Prices are in cents.", "assert prices")})
    unused = ("Begin", BEGIN[1] | {"till.py": "import os\nRATE = 1\n"})
    removal = ("Remove unused import", {"till.py": "RATE = 1\n"})
    found = cases(unused, TIDY, removal, guarded)
    assert found == {"Fix a crash": "fault", "Remove unused import": "control"}


def test_a_fault_with_no_control_of_its_shape_is_left_out(cases):
    guarded = ("Fix a crash", {"cart.py": CART.replace("# Prices are in cents.", "assert prices")})
    assert cases(BEGIN, TIDY, guarded) == {}


def test_a_name_that_tells_leaves_the_case_out(cases):
    named = CART.replace("sum(prices[1:])", "sum(fix_issue_12(prices))")
    assert cases(BEGIN, TIDY, ("Fix the total", {"cart.py": named})) == {}


def test_more_cases_keep_the_earlier_ones_and_the_order_is_mixed(project, panel, calibrate):
    write_history(project, pairs(6))
    panel.says("openai", GO)
    few, many = (calibrate("--dry-run", "--json", "--cases", n).json["cases"] for n in (4, 12))
    assert len(few) == 4 and all(case in many for case in few)
    assert len(set(pairwise(case["faulty"] for case in many))) == 4


def test_a_clone_without_the_history_says_what_to_do(project, panel, tmp_path):
    write_history(project, [BEGIN, TIDY, FIX, *aged()])
    project.git("config", "uploadpack.allowFilter", "true")
    panel.says("openai", GO)
    for option, remedy in {"--depth=2": "--unshallow", "--filter=blob:none": "full clone"}.items():
        clone = tmp_path / option[2:7]
        subprocess.run(["git", "clone", "-q", option, project.root.as_uri(), clone], check=True)
        ran = project.sayso("calibrate", "--config", panel.config, "--yes", cwd=clone)
        assert ran.code == 3 and remedy in ran.stderr


@pytest.mark.parametrize(
    ("subject", "is_fix"),
    [
        ("fix(query): keep empty values (#12)", True),
        ("Recognize quoted names (fixes #337).", True),
        ("로그인 버그 수정", True),
        ("fix: 빈 목록 처리", True),
        ("결제가 두 번 되는 현상 해결", True),
        ("페이지 번호 계산을 고침", True),
        ("Fix typo", False),
        ("fix revive linting", False),
        ("Add hook support (fixes #537)", False),
        ("Add a prefix to fixtures", False),
        ("fixup! Fix the total", False),
        ('Revert "Fix the total"', False),
        ("오타 수정", False),
        ("버튼 색상 수정", False),
        ("디버그 로그 추가", False),
        ("린트 오류 수정", False),
    ],
)
def test_what_a_subject_calls_a_fix(subject, is_fix):
    assert labels.is_fix(Commit("a" * 40, "b" * 40, 0, subject, "")) is is_fix


@pytest.mark.parametrize(
    ("path", "before", "after", "left"),
    [
        ("a.py", 'def f():\n    "Old."\n', 'def f():\n    "새."\n', "def f():\n    ...\n"),
        ("a.py", "x = '한글'\n", "x = '한글'  # 고침\n", "x = '한글'\n"),
        ("a.ts", "/** Old. */\nf(a);\n", "/**\n * New.\n */\nf(a/* why */); // so\n", "f(a);\n"),
        (
            "a.go",
            "package a\n// Kept.\n",
            "package a\n// Kept.\n\t// New.\n",
            "package a\n// Kept.\n",
        ),
        ("a.py", '"""A.\n\nB.\n"""\nx\n', '"""A.\n\nNew.\nB.\n"""\nx\n', "x\n"),
        ("a.rs", "fn f() {}\n", "/// New.\nfn f() {}\n#[test]\nfn spoiler() {}", "fn f() {}\n"),
    ],
)
def test_comments_that_differ_go_from_both_sides(path, before, after, left):
    edit = bare(path, before, after)
    assert (edit.before, edit.after) == (left, left)
