"""Clean and smudge filters work for sayso, and write nothing to the user's repository."""

import shutil

import pytest

from sayso.git import Repository, read_change
from sayso.snapshot import Snapshots
from support.tasks import Team
from support.tools import need


def git_folder(project):
    files = (path for path in (project.root / ".git").rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if "/.git/sayso/" not in str(path)}


def both_sides(project, name):
    """The file as tests see it, in the base and in the head."""
    change = read_change(Repository.find(project.root))
    with Snapshots(change) as snapshots, snapshots.other(change.base) as base:
        return [(side.path / name).read_text() for side in (base, snapshots.head())]


@pytest.mark.parametrize("storage", [None, "big-files"])
def test_an_edited_lfs_file_adds_no_object_and_tests_see_its_content(project, storage):
    need("git-lfs")
    project.git("lfs", "install", "--local", "--skip-repo")
    if storage:
        project.git("config", "lfs.storage", storage)
    project.commit({".gitattributes": "*.bin filter=lfs -text\n", "model.bin": "old weights\n"})
    if storage:  # git-lfs would write it again
        project.git("config", "--unset", "lfs.repositoryformatversion")
    project.write({"model.bin": "new weights, more of them\n"})
    before = git_folder(project)

    assert both_sides(project, "model.bin") == ["old weights\n", "new weights, more of them\n"]
    assert git_folder(project) == before


def test_any_filter_reads_its_state_and_writes_only_to_a_copy_of_it(project):
    store = '"$(git rev-parse --git-dir)/store"'
    name = "$(git config --local store.prefix)$(cksum < new | tr -dc 0-9)"
    clean = f'cd {store} && cat > new && name={name} && mv new "$name" && echo "$name"'
    settings = {
        "store.prefix": "v",
        "filter.store.clean": f'export GIT_DIR="$(git rev-parse --absolute-git-dir)"; {clean}',
        "filter.store.smudge": f"cat {store}/$(cat)",
        "filter.store.required": "true",
    }
    for setting in settings.items():
        project.git("config", *setting)
    (project.root / ".git/store").mkdir()
    project.commit({".gitattributes": "*.dat filter=store\n", "rows.dat": "old\n"})
    project.write({"rows.dat": "new rows\n"})
    before = git_folder(project)

    assert both_sides(project, "rows.dat") == ["old\n", "new rows\n"]
    assert git_folder(project) == before


def test_a_tasks_branch_gets_the_lfs_objects_of_its_commits(project, tmp_path):
    need("git-lfs")
    team = Team.create(project, tmp_path / "team")
    project.git("lfs", "install", "--local", "--skip-repo")
    project.commit({".gitattributes": "*.bin filter=lfs -text\n", "model.bin": "old weights\n"})
    team.does("echo 'new weights' > model.bin; echo 'QUESTION: Like so?'")
    team.make()

    branch = team.run()["branch"]

    assert project.git("cat-file", "--filters", f"{branch}:model.bin") == "new weights"


def test_lfs_content_that_is_missing_or_damaged_is_got_again_for_sayso_alone(project, tmp_path):
    need("git-lfs")
    project.git("lfs", "install", "--local")
    project.commit({".gitattributes": "*.bin filter=lfs -text\n", "model.bin": "old weights\n"})
    project.git("init", "-q", "--bare", str(tmp_path / "remote"))
    project.git("remote", "add", "origin", (tmp_path / "remote").as_uri())
    project.git("push", "-q", "origin", "main")
    shutil.rmtree(project.root / ".git/lfs")
    project.write({"model.bin": "new weights\n"})
    read_change(Repository.find(project.root))
    (stored,) = project.root.glob(".git/sayso/filters/lfs/objects/*/*/*")
    stored.write_bytes(b"")

    assert both_sides(project, "model.bin") == ["old weights\n", "new weights\n"]
    assert not (project.root / ".git/lfs").exists()
