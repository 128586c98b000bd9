"""Which changed files the running program has to use, in a project with no tests."""

import pytest

from sayso.checks.coverage.changed import WatchedFile
from sayso.checks.coverage.tally import to_exercise


@pytest.mark.parametrize(
    ("changed", "needed"),
    [
        (["page.html", "logo.svg", ".dockerignore", ".env.example"], ["page.html"]),
        (["Dockerfile", "prices.json", "fonts/Inter.woff2"], ["Dockerfile", "prices.json"]),
        (["logo.svg"], ["logo.svg"]),
    ],
)
def test_a_file_that_cannot_run_holds_back_no_other(changed, needed):
    files = [WatchedFile(path, {1: None}) for path in changed]
    assert [file.path for file in to_exercise(files)] == needed
