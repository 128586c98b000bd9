"""Which edits the deep check would try."""

import pytest

from sayso.checks.deep.plan import subject_of
from sayso.checks.kinds import is_test_file
from sayso.git import Repository, read_change


@pytest.mark.parametrize(
    ("path", "old", "new", "trials"),
    [
        ("a.go", "package a\nvar N = 1\n", "package a\nvar N = 1 //nolint:unused\n", 0),
        ("a.go", "package a\nvar N = 1\n", "package a\nvar N = 2 //nolint:unused\n", 1),
        ("a.rs", "fn a() {}\n", "#[allow(dead_code)]\nfn a() {}\n", 0),
    ],
)
def test_a_linters_waiver_is_nothing_for_a_test_to_pin(project, path, old, new, trials):
    project.commit({path: old})
    project.write({path: new})
    change = read_change(Repository.find(project.root))
    (file,), (hunks,) = change.files, change.hunks.values()

    assert len(subject_of(file, hunks, undo=True).trials) == trials


def test_tests_of_types_are_tests():
    assert all(map(is_test_file, ["types/index.tst.ts", "types/index.test-d.ts"]))
