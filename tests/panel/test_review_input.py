"""What reviewers, and their tests, get to see of the user's files."""

import os
from dataclasses import dataclass, field, replace

import pytest

from sayso.agents.headless import Answer, FailureCause, ModelFailure
from sayso.config.schema import ChecksConfig
from sayso.errors import UsageError
from sayso.git import Change, Repository, read_change
from sayso.mask import MARKER
from sayso.panel import authors, review_input, sandbox_inputs
from sayso.panel.blind import BlindTests
from sayso.panel.review_input import ChangeInput, DocumentsInput, read_document
from sayso.panel.sandboxed import ReproRunner
from sayso.record.conversations import Authorship
from sayso.record.reports import MAX_TEST
from sayso.record.responses import ResponseStore
from sayso.report import Repro
from sayso.runners.base import Case, LoadError, Outcome, Run
from support import keys
from support.panel import no_go, papers
from support.scripted import prompts, reviewer

PASSWORD = 'DB_PASSWORD = "' + "-".join(["Winter", "2031"]) + '"\n'


@pytest.fixture
def edited(shop):
    shop.edit("cart.py", "max(prices)", "max(prices, default=0)")
    return change_of(shop)


def change_of(project):
    return read_change(Repository.find(project.root))


def test_each_kind_of_file_is_shown_as_far_as_it_safely_can_be(project):
    old = {
        "a.env": "A=moved\n",
        "b.env": "B=copied\n",
        "c.env": "",
        "plain.txt": "D=plain\n",
        "gone.py": "N = 1\n",
    }
    project.commit({**old, "run.sh": "ls\n", "gone.bin": b"\0", "local.py": "N = 1\n"})
    project.git("mv", "a.env", "moved.txt")
    project.git("mv", "plain.txt", "now.env")
    project.git("update-index", "--assume-unchanged", "local.py")
    new = {"copied.txt": "B=copied\n", "empty.txt": "", "new.env": "C=new\n", "new.bin": b"\0\1"}
    project.write({**new, "gone.py": None, "gone.bin": None, "local.py": "N = 22\n"})
    (project.root / "run.sh").chmod(0o755)
    (project.root / "link").symlink_to("run.sh")

    reviewed = ChangeInput(change_of(project))

    texts = {piece.path: piece.text for piece in reviewed.pieces}
    withheld = {"moved.txt", "now.env", "copied.txt", "new.env", "local.py"}
    unshown = withheld | {"link", "new.bin", "gone.bin"}
    assert {gap.what for gap in reviewed.withheld} == withheld
    assert {path for path, text in texts.items() if "Not shown" in text} == unshown
    assert not any(reviewed.read(path).new for path in unshown)
    assert [path for path, text in texts.items() if "mode changed" in text] == ["run.sh"]
    assert texts["gone.py"].startswith("--- a/gone.py\n+++ /dev/null\n@@")
    assert texts["link"].startswith("--- /dev/null\n+++ b/link\n")
    assert reviewed.read("b.env") is reviewed.read("missing.py") is None


def test_a_reviewers_copy_is_masked_file_by_file(project, tmp_path, monkeypatch):
    monkeypatch.setattr(review_input, "MAX_FILE_BYTES", 100)
    token = keys.github_token().encode()
    files = {"far.py": PASSWORD, "test_far.py": PASSWORD, "new.py": "", ".env": "A=b\n"}
    binary = {"big.txt": b"x" * 101, "latin.txt": b"\xe9 " + token, "a.bin": b"\xff\0\0\0" + token}
    (tmp_path / "outside").write_bytes(token)
    (project.root / "link").symlink_to(tmp_path / "outside")
    project.commit(files | binary)
    project.write({"new.py": PASSWORD.replace("2031", "2032")})
    (copy := tmp_path / "scratch/copy").mkdir(parents=True)

    ChangeInput(change_of(project)).copy_to(copy)

    held = {path.name: path.read_bytes() for path in copy.iterdir()}
    assert {name for name in held if MARKER.encode() in held[name]} == {"far.py", "latin.txt"}
    assert held["latin.txt"].startswith(b"\xe9") and b"too large" in held["big.txt"]
    assert ".env" not in held and (tmp_path / "outside").read_bytes() == token


@pytest.mark.parametrize("content", [b"x" * 11, b"\xe9", b"a\0b", b" \n"])
def test_a_document_must_be_short_text(tmp_path, content):
    (tmp_path / "plan.md").write_bytes(content)

    with pytest.raises(UsageError):
        read_document(tmp_path / "plan.md", 10)


@pytest.mark.parametrize(("link", "file"), [("plan.md", ".env"), (".env", "plan.md")])
def test_a_link_does_not_get_a_secret_file_sent(tmp_path, link, file):
    (tmp_path / file).write_text("A=b\n")
    (tmp_path / link).symlink_to(file)

    with pytest.raises(UsageError):
        read_document(tmp_path / link)


@pytest.mark.parametrize(("cwd", "named"), [("", "docs/plan.md"), ("elsewhere", "plan.md")])
def test_documents_are_named_from_where_the_user_is_if_they_lie_there(project, cwd, named):
    project.write({"docs/plan.md": "A plan.\n", "elsewhere/a": ""})

    documents = DocumentsInput([project.root / "docs/plan.md"], project.root / cwd)

    assert list(documents.changed) == [named]


def test_which_variables_a_test_does_not_get(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("IN_A_FILE=1\nGIVEN=2\n")
    (tmp_path / "other").write_text("IN_NOTES=3\n")
    monkeypatch.setenv("EXPORTED", "4")
    hidden = {".env": tmp_path / "file", "notes.txt": tmp_path / "other"}

    dropped = sandbox_inputs.dropped_variables(hidden, ["GIVEN"])

    names = ("IN_A_FILE", "GIVEN", "IN_NOTES", "EXPORTED", "PATH", "HOME")
    assert [name for name in names if name in dropped] == ["IN_A_FILE", "EXPORTED"]


@pytest.mark.parametrize(
    "text", [PASSWORD, f"use('{keys.github_token()}')"], ids=["password", "token"]
)
def test_generated_code_that_holds_a_secret_is_hidden_from_a_test(edited, tmp_path, text):
    (tmp_path / "file").write_text(text)

    assert not sandbox_inputs.is_shown("generated.py", tmp_path / "file", edited.head)


def test_what_the_project_names_and_which_of_its_passwords_are_masked(project):
    settings = "shop_region = port = 1\n" + PASSWORD
    project.commit({"settings.py": settings, "test_a.py": PASSWORD.replace("2031", "2032")})
    head = change_of(project).head

    assert list(sandbox_inputs.named_by(head, ["SHOP_REGION", "PORT", "OTHER"])) == ["SHOP_REGION"]
    assert sandbox_inputs.committed_passwords(head) == {PASSWORD.split('"')[1]}


@pytest.mark.parametrize(
    ("built_at", "on_base", "is_stale"),
    [(1e9, False, True), (4e9, False, False), (4e9, True, True)],
)
def test_build_output_is_stale_unless_built_from_the_head(project, built_at, on_base, is_stale):
    project.commit({".gitignore": "dist\n", "src/cart.js": ""})
    project.write({"src/cart.js": "exports.n = 2", "dist/cart.js": ""})
    os.utime(project.root / "dist/cart.js", (built_at, built_at))
    built = {"dist/cart.js": project.root / "dist/cart.js"}

    assert any(sandbox_inputs.stale_outputs(change_of(project), built, on_base=on_base)) == is_stale


@pytest.mark.parametrize(
    ("test", "status"),
    [
        (Repro("../test_a.py", "import cart; cart"), "NOTHING"),
        (Repro("test_a.py", "import cart; cart" + " " * MAX_TEST), "NOTHING"),
        (Repro("a.test.js", "require('./cart')"), "NOT_RUN"),
    ],
    ids=["outside", "too long", "no runner for it"],
)
def test_a_test_that_cannot_be_placed_or_run_proves_nothing(edited, test, status):
    assert ReproRunner(edited, ChecksConfig()).run(test).status.name == status


def test_a_test_is_placed_in_the_tree_that_it_runs_on(shop):
    shop.write({"docs": "A file, where the test wants a folder.\n"})
    runner, test = ReproRunner(change_of(shop), ChecksConfig()), Repro("docs/test_a.py", "")

    assert runner.misfit(test, on_base=False) and not runner.misfit(test, on_base=True)


@pytest.mark.usefixtures("has_sandbox")
def test_any_command_that_writes_a_report_can_run_blind_tests(edited, tmp_path):
    runner = ReproRunner(edited, ChecksConfig(test="true", junit=("report.xml",)))
    blind = BlindTests(runner=runner, requirements=["Do it."], cache=ResponseStore(tmp_path, ""))

    assert blind.obstacle is None


def ended(path, outcome, message=""):
    return Run({"t": Case("t", path, ("t",), Outcome(outcome), message=message)})


def attempts(project, monkeypatch, runs, path="test_a.py", on_base=False, content="", **checks):
    """The path and the extra variables of each run of a test, where the sandbox gives `runs`."""
    tried = []

    def in_the_sandbox(_, suite, snapshot, paths, extra):
        tried.append(" ".join([*paths, *extra]))
        return runs[len(tried) - 1]

    monkeypatch.setattr(ReproRunner, "_run", in_the_sandbox)
    runner = ReproRunner(change_of(project), ChecksConfig(**checks))
    result = runner.run(Repro(path, content or "import cart; cart"), on_base)
    return tried, result.status.name


@pytest.mark.usefixtures("has_sandbox")
@pytest.mark.parametrize(
    ("first", "given", "tried", "status"),
    [
        (ended("test_a.py", "passed"), {"content": "no project code"}, ["test_a.py"], "NO_FAULT"),
        (Run(), {}, ["test_a.py", "tests/test_a.py"], "NO_FAULT"),
        (Run(), {"path": "tests/deep/test_a.py"}, ["tests/deep/test_a.py"], "NOT_RUN"),
        (Run(exit_status_only=True), {}, ["test_a.py"], "NOT_RUN"),
        (Run(load_errors=[LoadError("test_a.py", "SyntaxError")]), {}, ["test_a.py"], "NOTHING"),
        (
            ended("test_a.py", "failed", "KeyError: 'SHOP_ZONE'"),
            {},
            ["test_a.py", "test_a.py SHOP_ZONE"],
            "NOT_RUN",
        ),
        (
            ended("test_a.py", "failed", "KeyError: 'SHOP_ZONE'"),
            {"on_base": True},
            ["test_a.py"],
            "FAULT",
        ),
        (
            ended("test_a.py", "failed"),
            {"content": "import test_b; test_b"},
            ["test_a.py"],
            "NOTHING",
        ),
        (
            ended("test_a.py", "failed"),
            {"content": "import notes; notes"},
            ["test_a.py"],
            "NOTHING",
        ),
        (Run(), {"path": "a.test.js", "content": "require('./cart')"}, [], "NOT_RUN"),
        (Run(), {"path": "a.test.js", "content": "cart", "test": "true"}, ["a.test.js"], "NOT_RUN"),
    ],
)
def test_a_test_is_run_again_only_where_that_could_change_what_it_shows(
    project, monkeypatch, first, given, tried, status
):
    monkeypatch.setenv("SHOP_ZONE", "eu")
    tests = dict.fromkeys(["tests/test_b.py", "tests/deep/test_c.py"], "def test_it(): ...\n")
    project.commit(
        {**tests, "pytest.ini": "", "cart.py": "N = 1\n", "notes.md": "", "b_test.rb": ""}
    )
    project.write({"cart.py": "N = 2\n"})
    runs = [first, ended("tests/test_a.py", "passed")]

    assert attempts(project, monkeypatch, runs, **given) == (tried, status)


@pytest.mark.usefixtures("has_sandbox")
@pytest.mark.parametrize(
    ("starts", "build", "status"),
    [("dist/cart.js", None, "NOT_RUN"), ("dist/cart.js", "make", "FAULT"), ("ls", None, "FAULT")],
)
def test_a_test_that_starts_stale_build_output_needs_a_build(
    shop, monkeypatch, starts, build, status
):
    shop.commit({".gitignore": "dist\n", "src/cart.js": ""})
    shop.write({"src/cart.js": "exports.n = 2", "dist/cart.js": ""})
    os.utime(shop.root / "dist/cart.js", (1e9, 1e9))
    runs, content = [ended("test_a.py", "failed")], f"import cart; cart.run('{starts}')"

    assert attempts(shop, monkeypatch, runs, content=content, build=build)[1] == status


def test_without_a_sandbox_nothing_is_run_or_paid_for(edited, tmp_path, monkeypatch):
    monkeypatch.setattr("sayso.sandbox.problem", lambda: "The kernel has none.")
    runner = ReproRunner(edited, ChecksConfig())
    blind = BlindTests(runner=runner, requirements=["Do it."], cache=ResponseStore(tmp_path, ""))

    assert "kernel" in runner.run(Repro("test_a.py", "import cart; cart")).detail
    assert "kernel" in blind.obstacle.why


@dataclass(frozen=True)
class Scripted(ReproRunner):
    """Stands for the sandbox. A test's text says how it ends: "# ON_THE_BASE ON_THE_HEAD"."""

    runs: list = field(default_factory=list)

    def attempt(self, tests, on_base):
        ends = {test.path: test.content.split()[1 if on_base else 2] for test in tests}
        self.runs.append(on_base)
        flaky = "passed" if self.runs[-2:] == [False, False] else "failed"
        ends = {path: flaky if end == "flaky" else end for path, end in ends.items()}
        if unloaded := [LoadError(path, "SyntaxError") for path in ends if ends[path] == "broken"]:
            return tests, Run(load_errors=unloaded)
        return tests, Run({p: Case(p, p, (p,), Outcome(end)) for p, end in ends.items()})


def written(*ends):
    return papers(*(f"# {each}\nimport cart\ncart.total()" for each in ends))


@pytest.mark.usefixtures("has_sandbox")
@pytest.mark.parametrize(
    ("replies", "requests", "verdict", "findings"),
    [
        ([written("failed passed")], 1, "pass", 0),
        ([written("failed failed", "failed failed")], 1, "pass", 1),
        ([written("broken broken"), written("passed failed")], 2, "pass", 1),
        ([written("broken broken", "passed failed"), "Hm."], 2, "pass", 1),
        ([written("broken broken", "passed failed"), written()], 2, "pass", 1),
        ([written(f"failed failed {MARKER}")], 1, None, 0),
        ([written("failed flaky")], 1, None, 0),
        (["Hm."], 2, "unverified", 0),
        ([Answer(error=ModelFailure(FailureCause.OTHER, "It is down."))], 1, "unverified", 0),
        (["Hm.", written()], 2, None, 0),
        (
            [no_go({"repro": {"path": "/test_a.py", "content": "x"}}, {}), written()],
            2,
            "unverified",
            0,
        ),
        ([written()], 1, None, 0),
    ],
)
def test_the_writer_of_blind_tests_gets_one_more_try_and_is_paid_once(
    edited, tmp_path, replies, requests, verdict, findings
):
    runner, writer = Scripted(edited, ChecksConfig()), reviewer("a", *replies)
    tests = BlindTests(runner=runner, requirements=["Do it."], cache=ResponseStore(tmp_path, ""))

    result = tests.run(writer)

    assert [each.floor for each in result.checks] == ([verdict] if verdict else [])
    assert len(result.findings) == findings and (verdict or result.not_checked)
    assert verdict == "unverified" or tests.run(writer) == result
    assert ["first reply" in each for each in prompts(writer)] == [False, True][:requests]


@pytest.mark.usefixtures("has_sandbox")
def test_blind_files_that_load_share_one_run_on_each_side(edited, tmp_path):
    runner = Scripted(edited, ChecksConfig())
    tests = BlindTests(runner=runner, requirements=["Do it."], cache=ResponseStore(tmp_path, ""))

    tests.run(reviewer("a", written("failed passed", "passed passed")))

    assert runner.runs == [True, False]


def test_nobody_is_paid_for_blind_tests_that_could_not_be_used(edited, tmp_path):
    runner, writer = ReproRunner(edited, ChecksConfig()), reviewer("a", written())
    tests = BlindTests(runner=runner, requirements=["Do it."], cache=ResponseStore(tmp_path, ""))
    no_runner = replace(runner, checks=ChecksConfig(test="true"))

    for each in (replace(tests, requirements=()), replace(tests, runner=no_runner)):
        assert each.run(writer).not_checked and not prompts(writer)


def test_the_families_that_a_changes_commits_credit_are_its_authors(shop):
    shop.git("switch", "-qc", "work")
    shop.commit({"a.py": ""}, "Add\n\nCo-Authored-By: Claude <noreply@anthropic.com>")
    change = change_of(shop)

    assert authors.found(change, Authorship()) == ("anthropic",)
    assert authors.found(Change(change.base, change.head, ""), Authorship()) == ()
