"""However a checkout is laid out, a test that destroys all it can reach harms none of it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sayso import process, runners
from sayso.git import Repository, read_change
from sayso.snapshot import Snapshots, limits, views
from sayso.tasks import api
from sayso.tasks.store import Store
from sayso.tasks.workspace import Workspace
from support.project import Project

# It follows every link, overwrites every file, adds one to every folder, then deletes them all.
DESTROY = """
import contextlib, os
seen, files = set(), []
for folder, folders, names in os.walk(".", followlinks=True):
    if os.path.realpath(folder) in seen:
        folders.clear()
        continue
    seen.add(os.path.realpath(folder))
    files += [os.path.join(folder, name) for name in [*names, "added"]]
# Should sayso be wrong, the harm stays in the test's own folders.
files = [os.path.realpath(file) for file in files]
for file in files:
    if not file.startswith(tuple(os.environ["LAYOUT"].split(":"))):
        assert not os.access(file, os.W_OK), file
        continue
    with contextlib.suppress(OSError):
        os.chmod(file, 0o600)
    with contextlib.suppress(OSError), open(file, "w") as opened:
        opened.write("destroyed")
    with contextlib.suppress(OSError):
        os.unlink(file)
print(len(files))
"""
BIG = "x" * 3000


def small_files(project, disk):
    project.write({"ignored/.env": "A=1\n", "ignored/deep/er/note": "mine"})


def big_file(project, disk):
    project.write({"ignored.db": BIG})


def big_folder(project, disk):
    project.write({f"ignored-media/{n}": BIG for n in range(20)})


def crowded_folder(project, disk):
    project.write({f"ignored-many/{n}": "x" for n in range(60)})


def big_folder_with_a_link(project, disk):
    project.write({f"ignored-linking/{n}": BIG for n in range(20)})
    link(project, "ignored-linking/away", disk / "small")


def loose_files(project, disk):
    project.commit({"data/.gitkeep": ""})
    project.write({f"data/ignored-{n}": BIG for n in range(20)})


def ignored_links(project, disk):
    link(project, "ignored-small", disk / "small")
    link(project, "ignored-big", disk / "big")
    link(project, "ignored-file", os.path.relpath(disk / "small/file", project.root))
    link(project, "ignored-dangling", disk / "not-yet")
    link(project, "ignored-self", project.root / "code.py")
    link(project, "ignored-above", disk.parent)


def tracked_links(project, disk):
    link(project, "uploads", disk / "small")
    link(project, "climbing", f"{'../' * 30}{disk}/small/file")
    link(project, "own", project.root / "code.py")
    project.commit()


def submodule(project, disk):
    library = Project.create(disk / "library")
    link(library, "away", disk / "small")
    library.commit({"table.py": "TAX = 7\n", ".gitignore": "built\n"})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "rates")
    project.commit()
    project.write({"rates/built/big": BIG, "rates/built/small": "x"})


def node_packages(project, disk):
    project.commit({"package.json": "{}"})
    store = "node_modules/.pnpm/b@1/node_modules"
    project.write({"node_modules/@a/a/index.js": "a", f"{store}/b/index.js": "b"})
    link(project, "node_modules/b", ".pnpm/b@1/node_modules/b")
    link(project, "node_modules/.bin/a", "../@a/a/index.js")
    link(project, "node_modules/sibling", disk / "small")
    link(project, "node_modules/@a/a/absolute", project.root / store / "b")
    link(project, f"{store}/sibling", os.path.relpath(disk / "small", project.root / store))


def virtual_environment(project, disk):
    venv = [sys.executable, "-m", "venv", "--without-pip", project.root / "ignored-venv"]
    subprocess.run(venv, check=True)
    (next(project.root.glob("ignored-venv/lib/*/site-packages")) / "installed.py").touch()


PARTS = (
    *(small_files, big_file, big_folder, crowded_folder, big_folder_with_a_link, loose_files),
    *(ignored_links, tracked_links, submodule, node_packages, virtual_environment),
)


def link(project, name, target):
    (project.root / name).parent.mkdir(parents=True, exist_ok=True)
    (project.root / name).symlink_to(target)


def lay_out(top, parts, place):
    """The checkout in which sayso is run."""
    disk = Project(top / "disk")
    disk.write({"small/file": "the only copy", **{f"big/{n}": BIG for n in range(20)}})
    link(disk, "small/onward", disk.root / "big/0")
    project = Project.create(top / "main")
    project.commit({".gitignore": "ignored*\nnode_modules\n/agents\n", "code.py": "A = 1\n"})
    for part in parts:
        part(project, disk.root)
    if place in ("../beside", "agents/inside"):
        project.git("worktree", "add", "-q", "-b", "change", place)
        project = Project((project.root / place).resolve())
        project.write({"ignored-small/file": "a sample"})
    project.write({"code.py": "A = 2\n"})
    return project


def contents(top):
    found = {}
    for folder, folders, files in os.walk(top):
        if folder.endswith("/.git"):  # sayso's record, and git's notes on a task's worktree
            folders[:] = set(folders) - {"sayso", "worktrees"}
        for path in (Path(folder, name) for name in [*folders, *files]):
            content = path.read_bytes() if path.is_file() and not path.is_symlink() else None
            found[path] = (path.lstat().st_mode, content)
    return found


def destroy(folder, wrap, env):
    done = process.run(wrap([sys.executable, "-I", "-c", DESTROY]), cwd=folder, env=env, timeout=60)
    assert done.ok and int(done.output) > 2, done.output


@pytest.fixture(autouse=True)
def small_limits(monkeypatch, tmp_path, home):
    monkeypatch.setattr(limits, "FOLDER", limits.Limit(2000, 50))
    monkeypatch.setenv("LAYOUT", f"{tmp_path.resolve()}:{home.resolve()}")


@settings(max_examples=8)
@given(
    parts=st.lists(st.sampled_from(PARTS), unique=True, min_size=1),
    place=st.sampled_from([".", "../beside", "agents/inside"]),
    has_views=st.booleans(),
)
@example(parts=PARTS, place=".", has_views=True)
@example(parts=PARTS, place="agents/inside", has_views=False)
def test_no_snapshot_leads_to_a_file_of_the_users(tmp_path, parts, place, has_views):
    top = Path(tempfile.mkdtemp(dir=tmp_path)).resolve()
    project = lay_out(top, parts, place)
    before, change = contents(top), read_change(Repository.find(project.root))
    with pytest.MonkeyPatch.context() as patch:
        if not has_views:
            patch.setattr(views, "MAX_VIEWS", 0)
        for tree in (change.base, change.head):  # the second meets what the first has left
            with Snapshots(change) as snapshots, snapshots.other(tree) as snapshot:
                env = runners.activate(snapshot, "", os.environ, snapshot.transient)
                assert (snapshot.path / "code.py").read_text() == tree.text("code.py")
                destroy(snapshot.path, snapshot.wrap, env)
    assert contents(top) == before


def test_no_tasks_worktree_leads_to_a_file_of_the_users(tmp_path):
    project = lay_out(tmp_path.resolve(), PARTS, ".")
    repository = Repository.find(project.root)
    task = api.new(Store(repository), api.NewTask(requirements="Add a thing"))
    before, workspace = contents(tmp_path), Workspace(repository, task)
    workspace.open(task.commit)
    env = workspace.variables(task.tree)
    assert workspace.tree(task.tree).id == task.tree
    destroy(workspace.folder, lambda command: command, env)
    workspace.close()
    after = contents(tmp_path)
    assert {path: after.get(path) for path in before if "/.git/logs" not in str(path)} == {
        path: entry for path, entry in before.items() if "/.git/logs" not in str(path)
    }
