"""Whose config judges a change, and how much is at stake."""

import pytest

from sayso.checks.kinds import classify
from sayso.git import Repository, read_change
from support.shop import break_coupons


def test_a_change_that_relaxes_the_config_is_judged_by_the_old_one(shop):
    shop.commit({"sayso.toml": '[checks]\ntest = "pytest"\n'})
    break_coupons(shop)
    shop.write({"sayso.toml": '[checks]\ntest = "true"\n'})
    report = shop.check()
    assert (report.verdict, report["tier"]) == ("fail", "high")
    assert "old config" in report.finding("policy-changed")["message"]


def test_a_config_that_would_not_load_once_merged_fails(project):
    project.commit({"a.md": "a\n"})
    project.write({"sayso.toml": "[checks]\ntset = 'x'\n"})
    assert "checks.tset" in project.check().finding("broken-policy")["message"]


@pytest.mark.parametrize(
    ("path", "tier"),
    [
        (".github/workflows/ci.yml", "high"),
        (".gitignore", "high"),
        ("app/migrations/0002.sql", "high"),
        ("ledger/rates.txt", "high"),
        ("CLAUDE.md", "normal"),
        ("authors.cfg", "normal"),
        ("docs/auth.md", "trivial"),
    ],
)
def test_the_tier_follows_the_paths(project, path, tier):
    project.commit({"sayso.toml": '[tiers.high]\npaths = ["ledger/**"]\n'})
    project.write({path: "x\n"})
    assert project.check()["tier"] == tier


KINDS = {
    "README.md": "prose",
    "LICENSE": "prose",
    "docs/guide.rst": "prose",
    "requirements.txt": "source",
    "prompts/review.md": "source",
    "src/app/help.md": "source",
    "django/__init__.py": "source",
    "django/test/client.py": "source",
    "contest.py": "source",
    "shop/ab_test.py": "source",
    "shop/api_spec.py": "source",
    "Latest.java": "source",
    "tests/data/input.txt": "test",
    "pkg/cart_test.go": "test",
    "web/cart.spec.tsx": "test",
    "app/src/test/java/CartTest.java": "test",
    "AGENTS.md": "meta",
}


def test_each_file_has_its_kind(project):
    project.write({path: f"{path}\n" for path in KINDS})
    assert classify(read_change(Repository.find(project.root))) == KINDS
