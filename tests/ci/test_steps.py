"""What the jobs refuse, and what they do not trust."""

import json

import msgspec
import pytest

from sayso.checks.options import Options
from sayso.ci import approval, artifacts, steps
from sayso.ci.event import CiEvent
from sayso.errors import CannotCheck, UsageError
from sayso.git import Repository
from sayso.record.decisions import Decisions
from sayso.record.reports import Record
from sayso.report import Tier, Verdict, Vote
from sayso.review import ReviewOptions
from support.mocks import MockModel
from support.panel import GO, Panel, finding, no_go
from support.reports import a_report

BY_CLAUDE = ReviewOptions(authors=["claude-code"])


@pytest.fixture
def job(project):
    """Gives the job for a change from a base with this policy."""

    def make(policy="", files=None, base=None):
        project.commit({"sayso.toml": policy, "cart.py": "rate = 1\n", **(base or {})})
        project.commit(files or {"cart.py": "rate = 2\n"})
        return steps.prepare(repository, CiEvent(), "", None)

    with steps.with_a_new_record(project.root) as repository:
        yield make


def handed(folder, job, verdict=Verdict.PASS, **fields):
    trees = {"base": job.change.base.id, "head": job.change.head.id}
    (folder / "report.json").write_bytes(msgspec.json.encode(a_report(verdict, **trees | fields)))
    return folder


@pytest.mark.parametrize("name", ["OPENAI_API_KEY", "GITHUB_TOKEN", "HOUSE_KEY"])
def test_no_code_runs_in_a_job_with_a_key(job, monkeypatch, name):
    monkeypatch.setenv(name, "k9Qz-81Lm")
    policy = '[[reviewers]]\nname = "a"\nmodel = "openai:gpt-5"\napi_key_env = "HOUSE_KEY"\n'
    with pytest.raises(UsageError, match=name):
        steps.check(job(policy), Options())


def test_no_code_runs_beside_the_checkouts_token(job, project, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    kept = tmp_path / "credentials.config"
    kept.write_text('[http "https://example.com/"]\nextraheader = AUTHORIZATION: basic dummy\n')
    project.git("config", f"includeIf.gitdir:{project.root}/.git.path", str(kept))
    with pytest.raises(UsageError, match="persist-credentials: false"):
        steps.check(job(), Options())


def test_a_planted_approval_or_config_is_not_read(project, tmp_path):
    project.commit({"cart.py": "rate = 1\n"})
    project.commit({"cart.py": "rate = 2\n"})
    theirs = Repository.find(project.root)
    project.write({".git/sayso/sayso.toml": '[tiers.trivial]\npaths = ["*"]\n'})
    planted = steps.prepare(theirs, CiEvent(), "", None)
    report = Record.of(theirs).save(a_report(binding=planted.binding))
    Decisions(Record.of(theirs)).decide(report, Verdict.PASS, "trust me", "agent")
    with steps.with_a_new_record(project.root) as repository:
        assert steps.prepare(repository, CiEvent(), "", None).config != planted.config
        assert Decisions(Record.of(repository)).on(planted.binding) is None
        with pytest.raises(UsageError, match="the change controls"):
            steps.prepare(repository, CiEvent(), "", project.root / "lax.toml")


def test_a_base_equal_to_the_head_is_said_plainly(job):
    report = steps.check(job(files={"cart.py": "rate = 1\n"}), Options())
    assert report.verdict is Verdict.UNVERIFIED and "nothing to check" in report.checks[0].summary


def test_a_report_is_taken_over_only_whole_and_for_these_trees(job, tmp_path):
    made = job()

    def taken(folder):
        return artifacts.take_over(folder, made.change, made.binding)

    with pytest.raises(CannotCheck, match="No report"):
        taken(tmp_path)
    for fields in ({"head": "1" * 40}, {"base": "1" * 40}, {"schema": 2}, {"checks": ()}):
        with pytest.raises(CannotCheck, match="run all the jobs again"):
            taken(handed(tmp_path, made, **fields))
    forged = taken(handed(tmp_path, made, id="../../x", checks=a_report(Verdict.FAIL).checks))
    assert forged.verdict is Verdict.FAIL and forged.id.isalnum()
    (tmp_path / "report.json").write_text('{"x":' + "[" * 100_000)
    with pytest.raises(CannotCheck, match="cannot be read"):
        taken(tmp_path)


def test_the_review_job_picks_its_own_tier_and_runs_no_code(job, tmp_path):
    panel, ran = Panel(tmp_path / "panel"), tmp_path / "ran"
    test = {"path": "test_rate.py", "content": "import cart\ndef test_it(): assert cart.rate < 2\n"}
    panel.vote(no_go(finding("rate = 2", repro=test)))
    policy = panel.config.read_text().replace("./", f"{panel.folder}/")
    code = f"open({str(ran)!r}, 'w')\nrate = 2\n"
    policy += "[tiers.normal]\nblind = true\n"
    made = job(f'{policy}[checks]\nbuild = "touch {ran}"\n', {"cart.py": code})
    report = steps.ask_the_panel(made, handed(tmp_path, made, tier=Tier.TRIVIAL), BY_CLAUDE)
    assert (report.tier, report.verdict) == (Tier.NORMAL, Verdict.FAIL)
    assert "its test was not run" in report.findings[0].note and not ran.exists()
    assert "blind acceptance tests" in [gap.what for gap in report.not_checked]


def test_a_reviewers_script_is_the_targets_and_never_the_changes(job, tmp_path):
    policy = "".join(
        f'[[reviewers]]\nname = "{name}"\nfamily = "{name}"\ncommand = ["sh", "{name}.sh"]\n'
        for name in ("openai", "google")
    )
    theirs = f"touch {tmp_path}/ran\necho '{json.dumps(GO)}'\n"
    ours = {"openai.sh": f"cat > /dev/null\necho '{json.dumps(GO)}'\n"}
    made = job(policy, {"openai.sh": theirs, "google.sh": theirs}, base=ours)
    report = steps.ask_the_panel(made, handed(tmp_path, made), BY_CLAUDE)
    assert {r.reviewer: r.vote for r in report.reviews} == {"openai": Vote.GO, "google": Vote.ERROR}
    assert not (tmp_path / "ran").exists()


def test_a_person_can_settle_the_change_that_adds_the_first_reviewers(job, tmp_path):
    made = job(files={"sayso.toml": '[[reviewers]]\nname = "a"\nmodel = "openai:gpt-5"\n'})
    report = steps.ask_the_panel(made, handed(tmp_path, made), BY_CLAUDE)
    assert report.verdict is Verdict.UNVERIFIED and approval.is_open(report)
    assert 'no "reviewers" are configured' in report.checks[-1].summary


def test_a_fork_with_no_keys_is_unverified(job, tmp_path, monkeypatch):
    with MockModel() as model:
        monkeypatch.setenv("OPENAI_API_KEY", "")  # as a secret is, for a fork
        monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
        policy = 'name = "a"\nmodel = "openai:gpt-5"\napi_key_env = "OPENAI_API_KEY"\n'
        made = job(f"[[reviewers]]\n{policy}")
        report = steps.ask_the_panel(made, handed(tmp_path, made), BY_CLAUDE)
    assert report.verdict is Verdict.UNVERIFIED and model.requests == []
    assert "OPENAI_API_KEY" in report.reviews[0].why
