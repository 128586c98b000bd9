"""What a snapshot holds, and where."""

import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso import process
from sayso.errors import CannotCheck
from sayso.git import Repository, read_change
from sayso.snapshot import Snapshots, ignored, limits, views
from sayso.snapshot.files import copy_file
from sayso.snapshot.limits import SizedFile
from sayso.snapshot.moves import moved_variables
from support.project import Project
from support.shop import add_test, fix_empty_carts
from support.tools import need


def snapshots_of(project, **options):
    return Snapshots(read_change(Repository.find(project.root)), **options)


def run(snapshot, command):
    return process.run(snapshot.wrap(command), cwd=snapshot.path, env=os.environ, timeout=60)


@pytest.fixture
def data(project, monkeypatch):
    """A project with a database that is over the limit, beside a small file."""
    monkeypatch.setattr(limits, "FOLDER", limits.Limit(100, 50))
    monkeypatch.setattr(ignored, "can_clone", lambda *_: False)
    project.commit({".gitignore": "instance/\n"})
    project.write({"code.py": "", "instance/app.db": "row\n" * 50, "instance/config": "small\n"})
    return project


def test_a_file_over_the_limit_is_read_only_and_its_neighbours_are_copied(data):
    need("bwrap")
    with snapshots_of(data) as snapshots:
        head = snapshots.head()
        assert run(head, "head -qn1 instance/*").output == "row\nsmall\n"
        assert "Read-only" in run(head, "echo gone > instance/app.db").output
        assert snapshots.ignored.left_out["instance/app.db"].startswith("read-only")


def test_with_no_read_only_view_it_is_left_out_and_the_remedy_works(data, monkeypatch):
    monkeypatch.setattr(views, "MAX_VIEWS", 0)
    with snapshots_of(data) as snapshots:
        assert os.listdir(snapshots.head().path / "instance") == ["config"]
        assert (
            '"instance/app.db" to snapshot.share' in snapshots.ignored.left_out["instance/app.db"]
        )
    with snapshots_of(data, share=["./instance/app.db"]) as snapshots:
        assert run(snapshots.head(), "echo shared | tee instance/*").ok
        assert not snapshots.ignored.left_out
    assert (data.root / "instance/app.db").read_text() == "shared\n"
    assert (data.root / "instance/config").read_text() == "small\n"


def test_size_is_no_limit_where_the_disk_can_clone(data, monkeypatch):
    monkeypatch.setattr(ignored, "can_clone", lambda *_: True)
    with snapshots_of(data) as snapshots:
        assert sorted(snapshots.ignored.copied) == ["instance/app.db", "instance/config"]


def test_a_copy_has_its_own_content_and_keeps_its_mode(tmp_path):
    (tmp_path / "a").write_text("mine")
    (tmp_path / "a").chmod(0o700)
    copy_file(str(tmp_path / "a"), str(tmp_path / "b"))
    assert (tmp_path / "b").read_text() == "mine" and (
        tmp_path / "b"
    ).stat().st_mode & 0o777 == 0o700
    (tmp_path / "b").write_text("other")
    assert (tmp_path / "a").read_text() == "mine"


def test_the_report_names_what_was_not_copied(shop):
    shop.commit({".gitignore": "__pycache__\ndata/*\n!data/.gitkeep\n", "data/.gitkeep": ""})
    for number in range(limits.FOLDER.files + 1):
        os.close(os.open(f"{shop.root}/data/{number}", os.O_CREAT))
    fix_empty_carts(shop)
    report = shop.check()
    assert (report.verdict, [gap["what"] for gap in report["not_checked"]]) == ("pass", ["data/*"])


@given(st.lists(st.tuples(st.sampled_from("abcdef"), st.sampled_from("xyz"), st.integers(0, 300))))
def test_what_is_copied_is_within_the_limits_for_each_folder_as_a_whole(rows):
    files = {
        f"{a}/{b}/{n}": SizedFile(mb * limits.MB, f"{a}/{b}") for n, (a, b, mb) in enumerate(rows)
    }
    over = limits.too_much(files)
    copied = {path: f.size for path, f in files.items() if path not in over and f.unit not in over}
    for folder in "abcdef":
        assert sum(size for path, size in copied.items() if path[0] == folder) <= limits.FOLDER.size
    assert sum(copied.values()) <= limits.TOTAL.size
    assert not over or sum(file.size for file in files.values()) > limits.FOLDER.size


def test_a_linked_env_file_is_read_and_its_paths_lead_to_the_snapshot(project, tmp_path):
    project.commit({".gitignore": ".env\n"})
    project.write({"code.py": ""})
    (tmp_path / "shop.env").write_text(f"DB=sqlite:///{project.root}/app.db\nX={project.root}2\n")
    (project.root / ".env").symlink_to("../shop.env")
    with snapshots_of(project) as snapshots:
        head, stamp = snapshots.head().path, snapshots.ignored.stamp()
        assert (head / ".env").read_text() == f"DB=sqlite:///{head}/app.db\nX={project.root}2\n"
    assert snapshots_of(project).ignored.stamp() == stamp
    (tmp_path / "shop.env").write_text("DB=other\n")
    with snapshots_of(project) as snapshots:
        assert (snapshots.head().path / ".env").read_text() == "DB=other\n"
        assert snapshots.ignored.stamp() != stamp


def test_an_edit_in_a_package_changes_the_stamp_and_a_cache_does_not(project):
    project.commit({".gitignore": "node_modules\n"})
    project.write({"code.js": "", "node_modules/a/lib/index.js": "1"})
    stamp = snapshots_of(project).ignored.stamp()
    project.write({"node_modules/.vite/results.json": "{}"})
    assert snapshots_of(project).ignored.stamp() == stamp
    project.write({"node_modules/a/lib/index.js": "2"})
    assert snapshots_of(project).ignored.stamp() != stamp


def test_a_build_folder_that_names_the_checkout_is_not_copied(project):
    project.commit({".gitignore": "build\n"})
    project.write({"main.c": "", "build/CMakeCache.txt": "", "build/Makefile": ""})
    assert not snapshots_of(project).ignored.present()


def test_a_snapshot_is_below_no_dot_folder(project, home, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / ".cache"))
    project.write({"code.py": ""})
    with snapshots_of(project) as snapshots:
        parts = snapshots.head().path.relative_to(home).parts
    assert (parts[0], len("/".join(parts[1:-1])), parts[-1]) == ("sayso-cache", 10, "project")
    assert (home / "sayso-cache").stat().st_mode & 0o777 == 0o700


@pytest.fixture
def rates(shop, tmp_path):
    """A submodule of the shop, on which a test depends."""
    library = Project.create(tmp_path / "library")
    library.commit({"table.py": "TAX = 7\n"})
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.root), "rates")
    add_test(shop, "def test_tax():\n    from rates.table import TAX\n    assert TAX == 7\n")
    shop.commit()
    return Project(shop.root / "rates")


@pytest.mark.parametrize("committed", [True, False])
def test_each_side_has_its_own_submodule(shop, rates, committed):
    rates.edit("table.py", "7", "700")
    if committed:
        rates.commit()
    objects = set(shop.root.glob(".git/modules/**/*"))
    assert shop.check().rules("blocking") == ["regression"]
    assert set(shop.root.glob(".git/modules/**/*")) == objects


def test_a_worktree_borrows_a_submodule_without_its_edits(shop, rates, tmp_path):
    rates.write({"table.py": "TAX = 700\n", "built.so": ""})
    shop.git("worktree", "add", "-q", "-b", "change", str(tmp_path / "agent"))
    with snapshots_of(Project(tmp_path / "agent")) as snapshots:
        files = {p.name: p.read_text() for p in (snapshots.head().path / "rates").iterdir()}
    assert files == {"table.py": "TAX = 7\n", "built.so": ""}


def test_a_submodule_that_lacks_a_commit_says_how_to_get_it(shop, rates):
    shop.git("update-index", "--cacheinfo", f"160000,{'1' * 40},rates")
    change = read_change(Repository.find(shop.root), staged=True)
    with Snapshots(change) as snapshots, pytest.raises(CannotCheck, match='"git fetch" in rates'):
        snapshots.head()


def test_what_a_run_installs_for_python_is_gone_in_the_next(shop):
    fix_empty_carts(shop)
    add_test(
        shop,
        "def test_installs():\n    import pathlib, sysconfig\n"
        "    pathlib.Path(sysconfig.get_path('purelib'), 'taxlib.py').touch(exist_ok=False)\n",
    )
    assert [shop.check("--fresh").verdict for _ in range(2)] == ["pass", "pass"]


@pytest.mark.parametrize("command", [("cache", "clear"), ("uninstall",)])
def test_the_cache_is_shown_and_cleared(project, home, monkeypatch, command):
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / ".cache"))
    project.commit({".gitignore": ".env\n"})
    project.write({"code.py": "", ".env": "PASSWORD=canary\n"})
    with snapshots_of(project) as snapshots:
        copy = snapshots.head().path / ".env"
        (entry,) = project.sayso("cache", "--json").json["entries"]
        assert copy.is_relative_to(entry["path"]) and str(project.root) in entry["holds"]
        busy = project.sayso(*command)
        assert "run is using" in busy.stdout + busy.stderr and copy.exists()
    assert project.sayso(*command).code == 0
    assert subprocess.call(["grep", "-rq", "canary", home]) == 1
    assert not Path(home, "sayso-cache").exists()
    assert project.sayso("cache").stdout == "The cache is empty.\n"


def test_folders_that_the_project_writes_in_are_there_and_empty(project):
    project.commit({".gitignore": "uploads/\n*.log\n__pycache__\n"})
    project.write({"code.py": "", "logs/app.log": "old\n", "gone/__pycache__/a.pyc": ""})
    for folder in ("uploads/images", "not-ignored"):
        (project.root / folder).mkdir(parents=True)
    for _ in range(2):
        with snapshots_of(project) as snapshots:
            listed = run(snapshots.head(), "find */; touch logs/new uploads/images/new").output
            assert listed.replace("/\n", "\n").split() == ["logs", "uploads", "uploads/images"]


def test_settings_that_name_the_checkout_name_the_snapshot(project, tmp_path, monkeypatch):
    root, alias = project.root, tmp_path / "alias"
    alias.symlink_to(root)
    project.commit({".gitignore": ".env\nlocal_settings.py\nenv\n"})
    project.write({".env": f"DB=${{HOME}}/{root.name}/app.db\n", "env/pyvenv.cfg": ""})
    project.write({"local_settings.py": f"MEDIA = '{root}/media'\n", "new": ""})
    monkeypatch.setenv("HOME", str(root.parent))
    kept = {"VIRTUAL_ENV": f"{root}/env", "GOCACHE": f"{root}/.cache/go", "NEXT": f"{root}-docs/a"}
    kept |= {"HOST": f"redis:/{root}", "CODEX_HOME": f"{root}/.codex"}
    given = {"DB": f"sqlite:///{root}/app.db", "BOTH": f"{alias}/a:{root}", "PATH": f"{root}/bin"}
    with snapshots_of(project) as snapshots:
        ours = snapshots.head().path
        assert moved_variables(snapshots.head(), given | kept) == kept | {
            "DB": f"sqlite:///{ours}/app.db",
            "BOTH": f"{ours}/a:{ours}",
            "PATH": f"{ours}/bin:{root}/bin",
        }
        assert (ours / ".env").read_text() == f"DB={ours}/app.db\n"
        assert (ours / "local_settings.py").read_text() == f"MEDIA = '{ours}/media'\n"


def test_clearing_the_cache_spares_the_config_where_both_have_one_folder(project, home):
    config = home / "all/sayso/sayso.toml"
    config.parent.mkdir(parents=True)
    config.write_text("# mine\n")
    env = dict.fromkeys(("XDG_CACHE_HOME", "XDG_CONFIG_HOME"), str(home / "all"))
    assert project.sayso("cache", "clear", env=env).stdout.startswith("Deleted")
    assert config.read_text() == "# mine\n"


def test_uninstall_deletes_the_copy_of_gits_config(project):
    project.git("config", "filter.same.clean", "cat")
    project.commit({".gitattributes": "* filter=same\n"})
    project.write({"new": "text\n"})
    assert read_change(Repository.find(project.root)).files
    assert (project.root / ".git/sayso/filters/config").exists()
    project.sayso("uninstall")
    assert not (project.root / ".git/sayso/filters").exists()


def test_a_variable_does_not_lead_a_test_to_the_users_database(shop):
    shop.commit({".gitignore": "__pycache__\napp.db\n"})
    shop.write({"app.db": "rows"})
    add_test(shop, "def test_reset():\n    import os\n    os.remove(os.environ['DB'])\n")
    assert shop.check(env={"DB": str(shop.root / "app.db")}).verdict == "pass"
    assert (shop.root / "app.db").read_text() == "rows"


def test_a_link_to_a_read_only_file_of_the_users_leads_to_a_copy(project, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_, **__: False)  # root can write any file
    (tmp_path / "weights").write_text("mine")
    (tmp_path / "weights").chmod(0o444)
    (project.root / "weights").symlink_to(tmp_path / "weights")
    with snapshots_of(project) as snapshots:
        assert run(snapshots.head(), "chmod u+w weights && echo theirs > weights").ok
    assert (tmp_path / "weights").read_text() == "mine"
