"""Whatever happens in a run, the user's work is as it was."""

import json
import os
import signal
import subprocess
import time

import psutil
import pytest

from sayso.git import Repository, read_change
from sayso.snapshot import Snapshots, cache
from support.project import SAYSO, Project
from support.shop import add_test, break_coupons, fix_empty_carts


def everything_in(root):
    files = (p for p in root.rglob("*") if p.is_file() and ".git/sayso/" not in p.as_posix())
    return {path: path.read_bytes() for path in files}


def start_and_hold(project, tmp_path):
    """Start a check, and return once a test waits for the file `go`."""
    started, go = tmp_path / "started", tmp_path / "go"
    add_test(
        project,
        f"def test_waits():\n    import os, time\n"
        f"    open({str(started)!r}, 'w').write(str(os.getpid()))\n"
        f"    while not os.path.exists({str(go)!r}):\n        time.sleep(0.02)\n",
    )
    before = everything_in(project.root)
    run = subprocess.Popen([*SAYSO, "check", "--json"], cwd=project.root, stdout=subprocess.PIPE)
    while not (started.exists() and started.read_text()):
        assert run.poll() is None
        time.sleep(0.02)
    return run, psutil.Process(int(started.read_text())), go, before


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def test_a_killed_run_changes_nothing_and_the_next_one_works(shop, tmp_path):
    shop.git("switch", "-qc", "other")
    shop.commit({"notes.md": "theirs\n"})
    shop.git("switch", "-q", "main")
    shop.commit({"notes.md": "ours\n"})
    shop.write({"notes.md": "stashed\n"})
    shop.git("stash", "-q")
    shop.git("merge", "other", check=False)
    shop.write({"notes.md": "both\n"})
    fix_empty_carts(shop)
    shop.git("add", "cart.py")
    shop.edit("cart.py", "def total", "# half staged\ndef total")
    run, _, go, before = start_and_hold(shop, tmp_path)
    run.kill()
    run.communicate()
    assert everything_in(shop.root) == before
    go.touch()
    assert shop.check().verdict == "pass"
    assert everything_in(shop.root) == before


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_ends_every_child_and_tears_down(shop, tmp_path, how):
    shop.commit({"sayso.toml": f'[checks]\nteardown = "echo $PWD >> {tmp_path}/down"\n'})
    run, test, _, _ = start_and_hold(shop, tmp_path)
    run.send_signal(how)
    assert json.loads(run.communicate()[0])["verdict"] == "unverified"
    assert run.returncode == 130 and has_ended(test)
    assert "/h/" in (tmp_path / "down").read_text()


def test_each_verdict_names_the_content_that_it_judged(shop, tmp_path):
    first, _, go, _ = start_and_hold(shop, tmp_path)
    frozen = read_change(Repository.find(shop.root)).head.id
    break_coupons(shop)
    second = subprocess.Popen([*SAYSO, "check", "--json"], cwd=shop.root, stdout=subprocess.PIPE)
    go.touch()
    one, two = (json.loads(run.communicate()[0]) for run in (first, second))
    assert (one["verdict"], one["head"], two["verdict"]) == ("unverified", frozen, "fail")


def test_in_a_git_hook_the_tests_do_not_inherit_the_repository(shop):
    fix_empty_carts(shop)
    add_test(
        shop,
        "def test_git(tmp_path):\n    import subprocess\n    (tmp_path / 'x').touch()\n"
        "    subprocess.run('git init && git add . && git commit -m x', shell=True, cwd=tmp_path)\n"
        "    assert (tmp_path / '.git').is_dir()\n",
    )
    shop.git("add", ".")
    before = everything_in(shop.root)
    env = {"GIT_DIR": str(shop.root / ".git"), "GIT_INDEX_FILE": str(shop.root / ".git/index")}
    assert shop.check("--staged", env=env).verdict == "pass"
    assert everything_in(shop.root) == before


def test_links_stay_links_and_their_targets_are_left_alone(shop, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "precious").write_text("mine")
    links = {"out": outside, "dangling": "nowhere", "loop": "loop"}
    for name, target in links.items():
        (shop.root / name).symlink_to(target)
    fix_empty_carts(shop)
    assert {gap["what"] for gap in shop.check()["not_checked"]} == set(links)
    for name in links:
        (shop.root / name).unlink()
    assert shop.check().verdict == "pass"
    assert (outside / "precious").read_text() == "mine"


def test_bytecode_does_not_outlive_an_edit_of_the_same_size(shop):
    shop.edit("cart.py", "max(prices)", "min(prices)")
    assert shop.check().verdict == "fail"
    shop.edit("cart.py", "min(prices)", "max(prices)")
    shop.edit("cart.py", "(100 - coupon)", "(-coupon+ 100)")
    assert shop.check().verdict == "pass"


def test_tests_can_ask_git_about_the_project_and_see_no_model_key(shop):
    shop.git("tag", "v1.2")
    describe = "subprocess.check_output(['git', 'describe', '--tags'])"
    add_test(shop, f"def test_tag():\n    import subprocess\n    assert {describe} == b'v1.2\\n'\n")
    add_test(
        shop, "def test_key():\n    import os\n    assert 'OPENAI_API_KEY' not in os.environ\n"
    )
    assert shop.check(env={"OPENAI_API_KEY": "k9Qz-81Lm"}).verdict == "pass"


def test_what_a_run_leaves_in_a_snapshot_is_gone_in_the_next(project):
    project.commit({"a": "a\n", ".gitignore": "gen/\n"})
    project.write({"b": "b\n", "gen/made": "1\n"})
    change = read_change(Repository.find(project.root))
    for _ in range(2):
        with Snapshots(change) as snapshots:
            root = snapshots.head().path
            files = {p.name: p.read_text() for p in (*root.glob("[ab]*"), *root.glob("gen/*"))}
            assert files == {"a": "a\n", "b": "b\n", "made": "1\n"}
            for name in ("a", "added", "gen/made", "gen/more"):
                (root / name).write_text("spoilt")


def test_only_the_latest_repositories_keep_their_snapshots(tmp_path, home, monkeypatch):
    monkeypatch.setattr(cache, "KEPT_REPOSITORIES", 2)
    for name in "abc":
        project = Project.create(tmp_path / name)
        project.write({"file": name})
        with Snapshots(read_change(Repository.find(project.root))) as snapshots:
            snapshots.head()
    assert sorted(p.name for p in home.glob("cache/sayso/s/*/h/*")) == ["b", "c"]


@pytest.mark.parametrize("spelling", ["{root}", "~/project"])
def test_code_that_spells_out_the_checkouts_path_gets_the_snapshots_files(
    shop, monkeypatch, spelling
):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.path.expanduser("~/.gitconfig"))
    monkeypatch.setenv("HOME", str(shop.root.parent))
    shop.write({".gitignore": "dev.db\n__pycache__/\n.pytest_cache/\n", "dev.db": "rows"})
    add_test(
        shop,
        "def test_resets():\n    import os\n"
        f"    path = os.path.expanduser('{spelling.format(root=shop.root)}/dev.db')\n"
        "    assert open(path).read() == 'rows'\n    os.remove(path)\n"
        "    assert '~/project/a.css'[0] == '~'\n",
    )
    shop.commit({})
    fix_empty_carts(shop)
    before = everything_in(shop.root)
    report = shop.check()
    assert (report.verdict, report["cells"][0]["failed"]) == ("pass", 0)
    assert everything_in(shop.root) == before
