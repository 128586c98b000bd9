"""What a changed file is, where its name alone cannot tell."""

from sayso.checks.kinds import changed_code, classify, listed_by_tests
from sayso.config.schema import ChecksConfig
from sayso.git import Change, Repository, Tree

BASE = {
    "pytest.ini": "addopts = --doctest-glob=*.rst",
    "setup.py": 'open("PACKAGED.md")',
    "shop/__init__.py": 'open("terms.md")\n# See "MENTIONED.md"\nopen("vectors/a.json")',
    "shop/help.go": "//go:embed help.md",
    "shop/show.php": '<?php readfile("legal.md");',
    "release.sh": "cat banner.md",
    "tools/testing/test_it.py": "",
    "tests/test_all.py": 'glob("cases/*"); open("corpus.csv", "vectors/", "lib/expected/")',
    "tests/test_one.py": 'open("shop/samples/a.json")',
    "tests/test_moved.py": "def test_a():\n    assert total() == 1\n",
    "tests/helper.py": "def helper():\n    return 'a helper, moved into the product'\n",
}
# Each file is added by the change.
KINDS = {
    "source": {
        **dict.fromkeys(["fees.txt", "terms.md", "help.md", "legal.md", "banner.md"], ""),
        "shop/page.md": "in a package",
        "web/src/page.md": "in a folder of source",
        "shop/ab_test.py": "SHARE = 0.5",
        "shop/test/client.py": "shipped, as django/test is",
        "web/testing/client.js": "shipped too",
        "docs/build": "#!/bin/sh",
        "odd.py": "\0",
        "vectors/a.json": "the product reads it too",
        "cases/a.py": "code",
        "lib/expected/a.json": "among the product",
        "shop/samples/a.json": "in a package",
        "deploy.sh": "in the test command, and not named as a test is",
    },
    "test": {
        **dict.fromkeys(["cases/a.json", "corpus.csv", "verify.sh", "RUN.md", "spec/a.md"], ""),
        "shop/cart_test.py": "def test_a(): ...",
        "tests/ab_test.py": "",
        "web/test/helper.js": "",
        "tools/testing/helper.py": "",
        "guide.rst": ">>> 1",
    },
    "prose": {
        **dict.fromkeys(["PACKAGED.md", "MENTIONED.md", "plain.rst", "tests/README.md"], ""),
        **dict.fromkeys(["shop/README.md", "shop/docs/a.md"], ""),
    },
    "meta": {".github/test_a.py": ""},
    "binary": {"logo.png": "\0"},
}


def change_of(project, base, head):
    empty = Tree.empty(Repository.find(project.root))
    blobs = {text: empty.store(text.encode()) for text in {*base.values(), *head.values()}}
    trees = (empty.with_entries({p: blobs[t] for p, t in files.items()}) for files in (base, head))
    return Change(*trees, "")


def test_a_file_is_what_the_code_around_it_makes_of_it(project):
    added = {path: text for files in KINDS.values() for path, text in files.items()}
    checks = ChecksConfig(test="./verify.sh RUN.md deploy.sh")
    kinds = classify(change_of(project, BASE, BASE | added), checks)
    assert kinds == {path: kind for kind, files in KINDS.items() for path in files}


def test_a_test_that_is_moved_out_of_sight_is_still_a_test(project):
    moves = {"tests/test_moved.py": "shop/moved.py", "tests/helper.py": "shop/helper.py"}
    head = {moves.get(path, path): text for path, text in BASE.items()}
    kinds = classify(change_of(project, BASE, head))
    assert [kinds[path] for path in moves.values()] == ["test", "source"]


def test_only_data_that_leaves_a_folder_which_tests_list_is_a_lost_case(project):
    stays = {"tests/test_a.py": 'glob("forms/*")', "tests/test_b.py": 'open("notes/a.json")'}
    goes = ["forms/a.json", "forms/a.py", "forms/a.snap", "notes/a.json"]
    base = stays | {path: path for path in [*goes, "forms/edited.json"]}
    change = change_of(project, base, stays | {"forms/edited.json": "", "forms/new.json": "1"})
    assert [file.path for file in listed_by_tests(change, classify(change))] == ["forms/a.json"]


def test_code_has_changed_unless_only_its_comments_or_inline_tests_have(project):
    versions = {
        "edited.py": ("a = 1\n", "a = 2\n"),
        "commented.py": ("b = 1\n", "b = 1  # one\n"),
        "tested.rs": ("fn a() {}\n", "fn a() {}\n#[test]\nfn t() {}\n"),
        "README.md": ("old", "new"),
    }
    base, head = ({path: texts[at] for path, texts in versions.items()} for at in (0, 1))
    change = change_of(project, base | {"old.py": "c = 3\n"}, head | {"moved.py": "c = 3\n"})
    changed = {file.path for file in changed_code(change, classify(change))}
    assert changed == {"edited.py", "moved.py"}
