"""The Action's own script, job by job, and the workflows that use it."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml

from support.github import ACTION, ROOT, MockGitHub, checkout, event_variables, propose, run_action
from support.panel import GO, Panel, finding, no_go
from support.tools import need

WORKFLOWS = [*ROOT.glob("examples/github/*.yml"), *ROOT.glob(".github/workflows/*.yml")]
POLICY = '[checks]\ntest = "sh test.sh"\n'
BASE = {"rate.sh": "rate=1\n", "test.sh": '. ./rate.sh\necho "$rate"\n[ "$rate" != 0 ]\n'}


@pytest.fixture
def github():
    with MockGitHub() as mock:
        yield mock


def opened(project, github, files, policy=POLICY):
    """Gives a function that runs one job, on a runner of its own."""
    project.commit({**BASE, "sayso.toml": policy})
    github.pull, merge = propose(project, files)
    payload = {"action": "opened", "number": 7, "pull_request": github.pull}
    env = event_variables(project.root.parent, "pull_request", merge, **payload) | github.env
    return lambda *handed, **inputs: run_action(checkout(project, merge), env, *handed, **inputs)


def commands(log):
    """The lines that the runner would obey."""
    stopped, obeyed = None, []
    for line in log.splitlines():
        if stopped:
            stopped = None if line == stopped else stopped
        elif line.startswith("::stop-commands::"):
            stopped = f"::{line.rpartition(':')[2]}::"
        elif line.lstrip().startswith("::") or "##[" in line:
            obeyed.append(line)
    return obeyed


def test_split_reviewers_stop_a_pull_request_until_a_maintainer_approves(project, github, tmp_path):
    panel, hostile = Panel(tmp_path / "panel"), "Wrong.\n::add-mask::x\n##[error]forged @everyone"
    panel.vote(GO, no_go(finding("rate=2", "rate.sh", hostile)))
    reviewers = panel.config.read_text().replace("./", f"{panel.folder}/")
    job = opened(project, github, {"rate.sh": "rate=2\n"}, reviewers + POLICY)
    ran, checked = job(hand_on="true")
    assert (ran.code, (checked / "output").read_text()) == (0, "verdict=pass\n")
    ran, reviewed = job(checked, step="review", hand_on="true", author="claude-code")
    assert (ran.code, commands(ran.stdout), github.requests) == (0, [], [])

    ran, home = job(reviewed, step="report")
    assert ran.code == 4 and (home / "summary").read_text().startswith("## sayso: NEEDS-HUMAN")
    assert "approve this commit" in (home / "summary").read_text()
    verdict, located, note = commands(ran.stdout)
    assert note.startswith("::notice title=sayso%3A no-failing-test")
    assert verdict.startswith("::error title=sayso%3A needs-human::")
    assert located.startswith("::warning file=rate.sh,line=1,")
    assert "rate=2" in (home / "out/report.sarif").read_text()

    github.review("maintainer")
    ran, home = job(reviewed, step="report")
    (comment,) = github.comments
    assert ran.code == 0 and "Approved by maintainer, where sayso said needs" in comment["body"]
    assert "Approved by maintainer" in (home / "out/report.html").read_text()


def test_a_forks_failure_outlasts_its_own_policy_an_approval_and_a_refused_comment(project, github):
    job = opened(project, github, {"rate.sh": "rate=0\n", "sayso.toml": '[checks]\ntest = "true"'})
    github.read_only = True
    github.review("maintainer")
    ran, checked = job()
    assert ran.code == 1
    ran, home = job(checked, step="report")
    assert ran.code == 1 and (home / "output").read_text() == "verdict=fail\n"
    assert "::warning::The comment was not posted" in ran.stderr
    assert (home / "summary").read_text().startswith("## sayso: FAIL")
    # No form offers a command for a terminal, since the job's record is gone.
    forms = [(home / name).read_text() for name in ("summary", "out/report.html")] + [ran.stdout]
    (line,) = {line for form in forms for line in re.findall(r".sayso approve \w+", form)}
    assert all(line in form for form in forms)
    github.review("maintainer", body=line)
    assert job(checked, step="report")[0].code == 0
    ran, _ = job(step="report", comment_as="")  # the check job was lost
    assert ran.code == 3 and "No report was handed on" in ran.stdout


def test_a_missing_shard_is_unverified(project, github, tmp_path):
    for n in (1, 2):
        case = f'<testsuite><testcase classname="rate" name="test_{n}"/></testsuite>'
        (tmp_path / f"shard {n}.xml").write_text(case)
    job = opened(project, github, {"rate.sh": "rate=2\n"})
    ran, home = job(junit=f"{tmp_path}/shard 1.xml\n\n{tmp_path}/*2.xml\n", shards="3")
    assert ran.code == 3
    assert "2 of 3 reports" in json.dumps(json.loads((home / "out/report.json").read_text()))


def install(folder, python, path):
    """The Action's own install step, for a package that needs no network."""
    wheel = folder / "stub-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr(
            "stub-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: stub\nVersion: 1"
        )
        archive.writestr("stub-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        archive.writestr("stub-1.dist-info/RECORD", "")
    (folder / "bin").mkdir()
    for name, program in {"mktemp": shutil.which("mktemp"), **path}.items():
        (folder / "bin" / name).symlink_to(program)
    (step,) = [step for step in ACTION["runs"]["steps"] if step.get("id") == "install"]
    env = dict.fromkeys(("HOME", "RUNNER_TEMP", "GITHUB_WORKSPACE"), folder) | {
        "PATH": folder / "bin",
        "PYTHON": python,
        "GITHUB_ACTION_PATH": wheel,
        "GITHUB_OUTPUT": folder / "output",
    }
    command = [shutil.which("bash"), "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


def test_where_setup_pythons_build_does_not_run_the_systems_python_serves(tmp_path):
    done = install(tmp_path, shutil.which("false"), {"python3": os.path.realpath(sys.executable)})
    assert done.returncode == 0, done.stderr
    assert list(tmp_path.glob("sayso.*/venv/lib/*/site-packages/stub-1.dist-info"))


def test_with_no_python_at_all_the_install_says_what_to_do(tmp_path):
    done = install(tmp_path, "", {})
    assert done.returncode == 1 and done.stdout.startswith("::error::sayso needs Python 3.11")


def test_each_example_that_judges_a_pull_request_does_so_again_after_an_edit():
    examples = [yaml.safe_load(file.read_text()) for file in ROOT.glob("examples/github/*.yml")]
    gates = [example for example in examples if "report" in example["jobs"]]
    assert len(gates) == 3
    for gate in gates:  # YAML reads the key "on" as true
        assert {"opened", "synchronize", "edited"} <= {*gate[True]["pull_request"]["types"]}
        assert gate["jobs"]["report"]["if"] == "always()"


def test_the_workflows_and_the_actions_inputs_are_clean_under_actionlint(project):
    shutil.copy(ROOT / "action.yml", project.root)
    for file in WORKFLOWS:
        text = file.read_text().replace("OWNER/sayso@COMMIT", "./")
        project.write({f".github/workflows/{file.name}": text})
    done = subprocess.run([need("actionlint")], cwd=project.root, capture_output=True, check=False)
    assert (done.returncode, done.stdout.decode(), done.stderr.decode()) == (0, "", "")


def test_no_script_holds_an_expression_and_no_checking_job_a_secret():
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])
    for file in WORKFLOWS:
        for name, job in yaml.safe_load(file.read_text())["jobs"].items():
            if any("run" in step for step in job["steps"]):
                assert "secrets." not in str(job) and "permissions" not in job, (file, name)
            for step in job["steps"]:
                if "actions/checkout" in step.get("uses", ""):
                    assert step["with"]["persist-credentials"] is False
