"""Reading the change: what is compared, whatever state the repository is in."""

import pytest

from sayso.git import Repository, read_change
from support.project import Project
from support.shop import FILES, break_coupons, fix_empty_carts


def changed(project, base=None, **options):
    change = read_change(Repository.find(project.root), base, **options)
    return change.compared, sorted(file.path for file in change.files)


def clone(project, *options):
    target = project.root.parent / "clone"
    project.git("clone", "-q", *options, project.root.as_uri(), str(target))
    return Project(target)


def test_commits_and_staged_unstaged_and_untracked_files_are_all_seen(project):
    project.commit({"a.md": "a\n"})
    project.git("switch", "-qc", "topic")
    for name in "bcd":
        project.commit({f"{name}.md": f"{name}\n"})
    project.write({"staged.md": "s\n", "untracked.md": "u\n", "a.md": "edited\n"})
    project.git("add", "staged.md")
    report = project.check()
    assert (report["files"], report["base"]) == (6, project.git("rev-parse", "main^{tree}"))
    assert project.sayso("check").stdout.startswith("PASS  main…working tree, 6 files")
    assert changed(project, staged=True) == ("main…index", ["b.md", "c.md", "d.md", "staged.md"])


def test_on_the_default_branch_the_base_is_head_or_its_parent(project):
    project.commit({"a": "a\n"})
    project.commit({"b": "b\n"})
    assert changed(project) == ("HEAD~1…HEAD", ["b"])
    project.write({"c": "c\n"})
    assert changed(project) == ("HEAD…working tree", ["c"])


def test_commits_that_main_gained_since_the_fork_are_not_the_change(project):
    project.commit({"a": "a\n"})
    project.git("branch", "topic")
    project.commit({"theirs": "t\n"})
    project.git("switch", "-q", "topic")
    project.commit({"mine": "m\n"})
    assert changed(project)[1] == changed(project, "main")[1] == ["mine"]


def test_a_local_main_that_lags_the_remote(project):
    project.commit({"a": "a\n"})
    mine = clone(project)
    project.commit({"theirs": "t\n"})
    mine.git("fetch", "-q")
    mine.git("switch", "-qc", "topic", "origin/main")
    mine.commit({"mine": "m\n"})
    assert changed(mine)[1] == ["mine"]


def test_with_no_default_branch_it_asks_for_a_base(project):
    project.commit({"a": "a\n"})
    project.git("branch", "-m", "one")
    project.git("switch", "-qc", "two")
    ran = project.sayso("check")
    assert ran.code == 2 and "--base" in ran.stderr


def test_a_shallow_clone_is_unverified_with_the_remedy(project):
    project.commit({"a": "a\n"})
    project.commit({"b": "b\n"})
    shallow = clone(project, "--depth=1")
    for base in ((), ("--base", "HEAD~1")):
        report = shallow.check(*base)
        assert report.verdict == "unverified"
        assert "git fetch --unshallow" in report.check("change")["summary"]


def test_a_directory_that_git_refuses_is_unverified(shop):
    report = shop.check(env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"})
    assert report.verdict == "unverified"
    assert "safe.directory" in report.check("change")["summary"]


def test_odd_names_are_checked_under_their_real_names(project):
    names = ["é 장바구니.md", "new\nline.md", "[id].md", "-dash.md", '"quoted".md']
    project.commit({"sayso.toml": '[[rules]]\npattern = "forbidden"\nmessage = "No."\n'})
    project.write(dict.fromkeys(names, b"caf\xe9 forbidden\n"))
    assert sorted(finding["path"] for finding in project.check()["findings"]) == sorted(names)


def test_git_settings_do_not_change_the_verdict(shop):
    settings = {
        "diff.noprefix": "true",
        "color.ui": "always",
        "diff.external": "false",
        "diff.upper.textconv": "false",
        "core.autocrlf": "true",
        "diff.renames": "false",
        "diff.context": "9",
    }
    for name, value in settings.items():
        shop.git("config", name, value)
    (shop.root / ".git/info/attributes").write_text("*.py diff=upper\n")
    fix_empty_carts(shop)
    cart = shop.root / "cart.py"
    cart.write_bytes(cart.read_bytes().replace(b"\n", b"\r\n"))
    report = shop.check()
    assert (report.verdict, report["findings"]) == ("pass", [])
    assert report["tier_reason"].startswith("1 changed source line,")


@pytest.mark.parametrize("content", ["x = 1\n".encode("utf-16"), b"x = 1 # \0\n"])
def test_source_that_looks_binary_is_no_clean_pass(shop, content):
    shop.write({"extra.py": content, "logo.png": b"\x89PNG\0"})
    report = shop.check()
    assert report.verdict != "pass"
    assert {"extra.py", "logo.png"} <= {gap["what"] for gap in report["not_checked"]}


def test_a_no_diff_attribute_hides_nothing(project):
    project.commit({"a.md": "one\n"})
    project.write({".gitattributes": "* -diff\n", "a.md": "one\ntwo\n"})
    files = read_change(Repository.find(project.root)).files
    assert files[1].added() == [(2, "two")]


def test_a_linked_worktree_is_checked_and_shares_the_record(shop):
    shop.git("worktree", "add", "-qb", "topic", "../linked")
    linked = Project(shop.root.parent / "linked")
    break_coupons(linked)
    report = linked.check()
    assert report.verdict == "fail"
    assert shop.sayso("show", "--json").json["id"] == report["id"]


def test_files_outside_a_sparse_checkout_are_not_deletions(shop):
    shop.commit({"far/away.py": "FAR = 1\n", "test_far.py": "import far.away\n"})
    shop.git("sparse-checkout", "set", "near")
    fix_empty_carts(shop)
    report = shop.check()
    assert (report.verdict, report["files"], report["findings"]) == ("pass", 2, [])


def test_a_submodule_bump_and_an_lfs_pointer_are_named(shop, tmp_path):
    library = Project.create(tmp_path / "library")
    library.commit({"lib.py": "A = 1\n"})
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "vendor")
    shop.commit({"test_lib.py": "from vendor.lib import A\ndef test_a():\n    assert A\n"})
    Project(shop.root / "vendor").commit({"lib.py": "A = 2\n"})
    shop.write({"model.bin": "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"})
    report = shop.check()
    assert [gap["what"] for gap in report["not_checked"]] == ["model.bin", "vendor"]
    assert report.check("tests")["summary"] == "4 passed"


def test_before_the_first_commit_everything_is_the_change(project):
    project.write(FILES)
    report = project.check()
    assert (report.verdict, report["compared"]) == ("pass", "nothing…working tree")


def test_an_empty_change_is_unverified(shop):
    report = shop.check("--base", "HEAD")
    assert report.verdict == "unverified"
    assert "nothing to check" in report.check("change")["summary"]


def test_a_mistyped_ref_and_a_folder_outside_git_are_wrong_usage(shop):
    mistyped, outside = shop.sayso("check", "--base", "mian"), shop.sayso("check", cwd="..")
    assert (mistyped.code, outside.code) == (2, 2)
    assert '"mian"' in mistyped.stderr and "git init" in outside.stderr
