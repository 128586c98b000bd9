"""What the machine does wrong gets its own cause and remedy."""

import errno
import os
import shutil
import subprocess

import pytest

from sayso.errors import crash_message
from sayso.git.damage import advice
from support.panel import InProcess
from support.project import SAYSO
from support.tools import need


@pytest.fixture
def project(tmp_path):
    made = InProcess.create(tmp_path / "project")
    made.commit({"sayso.toml": '[checks]\ntest = "grep -q 1 rate.cfg"\n', "rate.cfg": "1\n"})
    made.write({"rate.cfg": "11\n"})
    return made


def without_privileges(project):
    """What `sayso check` prints for a user whom file modes bind, as they do not bind root."""
    drop = [] if os.geteuid() else [need("setpriv"), "--bounding-set=-all", "--inh-caps=-all"]
    done = subprocess.run(
        [*drop, *SAYSO, "check"], cwd=project.root, capture_output=True, text=True, check=False
    )
    assert done.returncode == 3 and "sayso itself" not in done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("content", [b"", b"x\x01 not what was written"])
def test_after_a_power_cut_the_record_and_the_cache_repair_themselves(project, home, content):
    assert project.check().verdict == "pass"
    for folder in (project.root / ".git/sayso", home / "cache"):
        for path in folder.rglob("*"):
            if path.is_file() and not path.is_symlink():
                path.unlink()
                path.write_bytes(content)

    report = project.check()

    assert (report.verdict, report["reused"]) == ("pass", False)


def test_a_file_in_place_of_one_of_the_records_folders_is_named(project):
    project.write({".git/sayso/runs": ""})
    ran = project.sayso("check")
    assert ran.code == 3 and ".git/sayso/runs" in ran.stderr and "delete it" in ran.stderr


def test_an_unreadable_file_is_named(project):
    (project.root / "rate.cfg").chmod(0)
    said = without_privileges(project)
    assert "rate.cfg" in said and "chmod" in said


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can leave another user's files")
def test_what_another_user_left_in_the_record_is_named(project):
    objects = project.root / ".git/sayso/objects"
    objects.mkdir(parents=True)
    os.chown(objects, 65534, 65534)
    assert f'sudo chown -R "$USER" {objects}' in without_privileges(project)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_report_that_goes_to_a_full_disk_is_unverified(project):
    with open("/dev/full", "w") as full:
        command = [*SAYSO, "check", "--json"]
        done = subprocess.run(
            command, cwd=project.root, stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert done.returncode == 3
    assert done.stderr.decode().startswith("sayso: No space left on device. Free some room")


def test_gits_own_words_for_a_full_disk_get_the_remedy(tmp_path):
    said = "fatal: unable to write loose object file: No space left on device"
    assert advice(said, tmp_path, tmp_path).startswith("Free some room")


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        (OSError(errno.EDQUOT, "Disk quota exceeded", "/a"), "/a. Free some room"),
        (OSError(errno.EROFS, "Read-only file system", "/a"), "where it can write"),
        (OSError(errno.EMFILE, "Too many open files"), "ulimit -n"),
        (MemoryError(), "Close some programs"),
        (ImportError("libc.so.6: version GLIBC_2.28 not found"), "Install sayso again"),
        (FileNotFoundError(errno.ENOENT, "No such file", "/a"), "sayso itself failed"),
        (KeyError("a"), "sayso itself failed"),
    ],
)
def test_sayso_takes_the_blame_for_its_own_errors_alone(error, remedy):
    assert remedy in crash_message(error)


def test_an_old_git_is_named(project, tmp_path):
    old = tmp_path / "old/git"
    old.parent.mkdir()
    old.write_text(
        '#!/bin/sh\ncase "$*" in\n*version) echo "git version 2.25.1";;\n'
        f'*--path-format*) echo --path-format=absolute;;\n*) {shutil.which("git")} "$@";;\nesac\n'
    )
    old.chmod(0o755)
    report = project.check(env={"PATH": f"{old.parent}:{os.environ['PATH']}"})
    assert "git 2.25 is too old" in report.check("change")["summary"]


def test_native_windows_is_sent_to_wsl(project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sayso.errors.sys", type("Windows", (), {"platform": "win32"}))
        ran = project.sayso("check")
    assert ran.code == 3 and "WSL" in ran.stderr
