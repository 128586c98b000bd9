"""Red on both sides, because of sayso or the machine: could the tests still see the change?"""

import socket

import pytest

from sayso.checks.context import Context
from sayso.checks.kinds import changed_code, classify
from sayso.checks.obstacles import Obstacles
from sayso.checks.options import Options
from sayso.checks.regression import results
from sayso.checks.regression.edits import Edits
from sayso.checks.regression.evidence import Evidence
from sayso.checks.regression.nearness import Nearness
from sayso.checks.regression.upgrades import upgraded
from sayso.config import Config
from sayso.git import Repository, read_change
from sayso.runners.base import Case, Outcome, Run
from sayso.snapshot import Snapshots
from sayso.snapshot.ignored import Ignored
from support import guard
from support.shop import add_test, fix_empty_carts
from support.tools import need

REAL_KEY = "k9Qz81LmP0aa7Xw2Rt5Yb3Nc"


@pytest.fixture
def busy_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


def test_a_busy_port_is_a_note_until_its_test_is_needed(shop, busy_port):
    serves = f"""
        import subprocess, sys, web
        def test_serves():
            serve = "import socket; socket.create_server(('127.0.0.1', {busy_port}))"
            assert subprocess.run([sys.executable, "-c", serve]).returncode == 0
            assert web.reply() == "ok"
    """
    shop.commit({"web.py": "def reply():\n    return 'ok'\n", "test_web.py": serves})
    fix_empty_carts(shop)
    report = shop.check()
    assert report.verdict == "pass" and "port" in report.finding("already-failing")["message"]
    shop.edit("web.py", "'ok'", "None")
    report = shop.check()
    assert report.verdict == "unverified"
    assert "test_serves needs a port that is in use" in report.check("tests")["summary"]


def test_a_server_that_a_javascript_test_starts_on_a_busy_port_is_not_passed(project, busy_port):
    need("node")
    tests = f"""
        const {{ test }} = require("node:test");
        const {{ execFileSync }} = require("node:child_process");
        test("adds", () => require("node:assert").equal(1 + 1, 2));
        test("serves", () => {{ execFileSync("node", ["server.js", "{busy_port}"]); }});
    """
    server = """
        const server = require("net").createServer().on("error", (error) => {
          console.error(error.message);
          process.exit(1);
        });
        server.listen(process.argv[2], "127.0.0.1", () => server.close());
    """
    manifest = '{"scripts": {"test": "node --test"}}'
    project.commit({"package.json": manifest, "server.js": server, "all.test.js": tests})
    project.edit("server.js", "server.close()", "server.shut()")
    report = project.check()
    assert report.verdict == "unverified" and "port" in report.finding("could-not-run")["message"]


@pytest.mark.parametrize(("key", "verdict"), [("test", "fail"), (REAL_KEY, "unverified")])
def test_a_file_of_tests_that_needs_a_model_key(shop, key, verdict):
    bot = "import os\nKEY = os.environ['OPENAI_API_KEY']\ndef greet():\n    return 'Hi'\n"
    test = "import bot\ndef test_greet():\n    assert bot.greet() == 'Hi'\n"
    shop.commit({"bot.py": bot, "test_bot.py": test})
    shop.edit("bot.py", "'Hi'", "''")
    report = shop.check(env={"OPENAI_API_KEY": key})
    assert report.verdict == verdict
    assert verdict == "fail" or "OPENAI_API_KEY, which sayso" in report.check("tests")["summary"]


def test_a_new_test_that_reads_the_folder_next_door_is_not_said_to_fail(shop):
    (shop.root.parent / "rates.txt").write_text("1")
    add_test(shop, "def test_rates():\n    assert open('../rates.txt').read()\n")
    assert "outside the repository" in shop.check().finding("could-not-run")["message"]


SOURCES = {
    ".gitignore": "*.log\n",
    "requirements.txt": "anthropic\n",
    "app.py": "import os, subprocess\nURL = os.environ['SHOP_URL']\nSIZES = {'EXTRA_LARGE': 1}\n",
    "test_app.py": """
        def test_mocked():
            fail_with(OSError("Connection refused"))
    """,
    "test_db.py": "def test_rows():\n    connect('big.db')\n",
}


def test_a_failure_is_put_down_to_the_surroundings_only_where_they_explain_it(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", REAL_KEY)
    project.commit(SOURCES)
    project.write({"new.py": "", "old.log": ""})
    left_out = Ignored(left_out={"data": "too large", "big.db": "too large"})
    monkeypatch.setattr(Snapshots, "ignored", left_out)
    change = read_change(Repository.find(project.root))
    with Snapshots(change) as snapshots:
        snapshots.head()
    obstacles = Obstacles(Context(change, Config(), Options(), snapshots))

    def cause(message, name="test_other", path="test_app.py", **options):
        return obstacles.of(message, Case(name, path, (name,), Outcome.FAILED), **options)

    lacks = "FileNotFoundError: [Errno 2] No such file or directory: '{}'\napp.py:1".format
    assert "variable that is not set (SHOP_URL)" in cause("KeyError: 'SHOP_URL'")
    assert cause("KeyError: 'EXTRA_LARGE'") == ""
    assert "service" in cause("OSError: Connection refused")
    assert cause("OSError: Connection refused", "test_mocked") == ""
    assert cause("OSError: Connection refused", passed_before=True) == ""
    refused = "OSError: Read-only file system: sayso lets no test change your installed packages."
    assert "read-only" in cause(refused, passed_before=True)
    assert "socket" in cause("OSError: AF_UNIX path too long", passed_before=True)
    assert "ANTHROPIC_API_KEY" in cause("TypeError: Expected either api_key or auth_token")
    assert "not installed (no-such-tool)" in cause(lacks("no-such-tool"))
    assert "data, which is too large" in cause(lacks("data/a.csv"), passed_before=True)
    assert "big.db" in cause("OperationalError: no such table: rows", path="test_db.py")
    assert cause("AssertionError: assert 'data' == 1") == ""
    assert "old.log, which git does not track" in cause(lacks("old.log"))
    assert cause(lacks("rates.json")) == ""


LIBRARY = """
    def _clean(text):
        return text.strip()

    def parse(text):
        return text.split()

    class Client:
        def __init__(self):
            self.tries = 1

        def fetch(self, url):
            return _clean(url)
"""
CALLS_PARSE = "".join(f"def test_{n}():\n    assert lib.parse('a')\n" for n in range(12))
FETCHES = "def client():\n    return lib.Client()\ndef test_0(client):\n    client.fetch('a')\n"


def missed(project, passed, stopped):
    """The test files that are missed, where each of the given files has so many tests."""
    change = read_change(Repository.find(project.root))
    kinds = classify(change)
    cases = [
        Case(f"{path}::{n}", path, (f"test_{n}",), outcome)
        for counts, outcome in ((passed, Outcome.PASSED), (stopped, Outcome.FAILED))
        for path, count in counts.items()
        for n in range(count)
    ]
    head = results.Results({"pytest": Run({case.id: case for case in cases})})
    seen = Evidence(Edits(change, kinds, set()), head, results.Results())
    return {test.path for test in Nearness(changed_code(change, kinds), seen).missed(head.red)}


@pytest.mark.parametrize(
    ("path", "old", "new", "is_missed"),
    [
        ("lib.py", "text.split()", "text.split(',')", False),
        ("lib.py", "_clean(url)", "url", True),
        ("lib.py", "text.strip()", "text", True),
        ("lib.py", "tries = 1", "tries = 0", True),
        ("lib.py", "def _clean", "LIMIT = 1\ndef _clean", False),
        ("script.py", "1", "2", False),
        ("setup.cfg", "1", "2", False),
    ],
    ids=["tested", "called", "helper", "constructor", "unused", "untested file", "settings"],
)
def test_one_network_test_is_missed_only_for_what_it_alone_reaches(
    project, path, old, new, is_missed
):
    tests = {"test_text.py": f"import lib\n{CALLS_PARSE}", "test_net.py": f"import lib\n{FETCHES}"}
    project.commit({"lib.py": LIBRARY, "script.py": "print(1)\n", "setup.cfg": "a = 1\n", **tests})
    project.edit(path, old, new)
    assert bool(missed(project, {"test_text.py": 12}, {"test_net.py": 1})) is is_missed


SERVER = """
    def reply():
        return 1
    def slug():
        return 2
    class Handler:
        def do_GET(self):
            return reply()
    def serve():
        return Server(Handler)
"""


@pytest.mark.parametrize(("old", "is_missed"), [("1", True), ("2", False)])
def test_one_passing_test_is_enough_only_where_the_stopped_one_leads_elsewhere(
    project, old, is_missed
):
    tests = {
        "test_parts.py": "import web\ndef test_0():\n    assert web.reply and web.slug()\n",
        "test_served.py": "import web\ndef test_0():\n    get(web.serve())\n",
    }
    project.commit({"web.py": SERVER, **tests})
    project.edit("web.py", old, "0")
    assert bool(missed(project, {"test_parts.py": 1}, {"test_served.py": 1})) is is_missed


@pytest.mark.parametrize("path", ["views.py", "page.html"])
def test_a_suite_that_mostly_lacks_its_database_misses_what_it_reaches_by_url(project, path):
    project.commit(
        {
            "views.py": "def slug():\n    return 1\ndef home():\n    return ('page.html', 2)\n",
            "page.html": "<p>2</p>\n",
            "test_slug.py": "import views\ndef test_0():\n    assert views.slug()\n",
            "test_site.py": "def test_0(client):\n    client.get('/')\n",
        }
    )
    project.edit(path, "2", "3")
    assert missed(project, {"test_slug.py": 1}, {"test_site.py": 5}) == {"test_site.py"}


LOCKED = '"node_modules/{}": {{\n  "version": "1.0.0"\n}},\n'.format
PINNED = {
    "requirements.txt": "PyYAML==5.0\npytest==8.0\nflask==2.0\n",
    "package.json": '{"dependencies": {"chalk": "*", "ms": "*"}}',
    "package-lock.json": LOCKED("chalk") + LOCKED("ms"),
    "load.py": "import pytest\nimport yaml\n",
    "paint.js": 'const chalk = require("chalk");\n',
}


@pytest.mark.parametrize(
    ("path", "old", "new", "package"),
    [
        ("requirements.txt", "5.0", "6.0", "yaml"),
        ("requirements.txt", "8.0", "9.0", ""),
        ("requirements.txt", "2.0", "3.0", ""),
        ("package-lock.json", LOCKED("chalk"), LOCKED("chalk").replace("1.", "5."), "chalk"),
        ("package-lock.json", LOCKED("ms"), LOCKED("ms").replace("1.", "5."), ""),
    ],
    ids=["used", "the runner", "unused", "locked", "locked and unused"],
)
def test_a_failure_on_both_sides_may_come_from_a_package_that_the_change_upgrades(
    project, path, old, new, package
):
    project.commit(PINNED)
    project.edit(path, old, new)
    change = read_change(Repository.find(project.root))
    assert (
        "".join(upgraded(f"TypeError\n{at}:1", change) for at in ("load.py", "paint.js")) == package
    )


def test_a_withheld_key_does_not_contradict_an_agent_whose_own_run_had_it(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", REAL_KEY)
    needs_key = guard.CALC.replace("a + b", "__import__('os').environ['OPENAI_API_KEY'] and a + b")
    project.commit(guard.FILES | {"calc.py": needs_key})
    answer = guard.Talk(project).stop("All tests pass.")
    said = f"{answer.block} {answer.notice}"
    assert "OPENAI_API_KEY, which sayso keeps" in said and "Not all tests pass" not in said


def test_a_test_that_skips_itself_for_a_withheld_key_did_not_see_the_change(shop, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", REAL_KEY)
    asks = """
        import os, pytest, chat
        @pytest.mark.skipif(not os.getenv("OPENAI_API_KEY"), reason="offline")
        def test_reply():
            assert chat.reply() == "ok"
    """
    shop.commit({"chat.py": "def reply():\n    return 'ok'\n", "test_chat.py": asks})
    fix_empty_carts(shop)
    assert shop.check().verdict == "pass"
    shop.edit("chat.py", "'ok'", "None")
    assert "is skipped without OPENAI_API_KEY" in shop.check().check("tests")["summary"]


def test_an_empty_folder_that_git_cannot_track_is_named(project):
    project.commit({"a.py": "A = 1\n"})
    (project.root / "uploads").mkdir()
    project.write({"test_a.py": "def test_saves():\n    open('uploads/a.png', 'w')\n"})
    assert "needs uploads, which git does not track" in project.check().check("tests")["summary"]


def test_an_upgrade_that_is_not_installed_is_unverified_if_the_code_imports_it(shop):
    shop.edit("cart.py", "def total", "import iniconfig\n\n\ndef total")
    shop.commit({"requirements.txt": "iniconfig>=0.1\npluggy>=0.1\n"})
    shop.write({"requirements.txt": "iniconfig>=1\npluggy>=99\n"})
    assert shop.check().verdict == "pass"
    shop.write({"requirements.txt": "iniconfig==99.0\n"})
    assert 'asks for "iniconfig" 99.0' in shop.check().check("tests")["summary"]


def test_an_npm_upgrade_that_is_not_installed_is_unverified(project):
    need("node")
    manifest = '{"scripts": {"test": "node --test"}, "dependencies": {"ms": "^1.2.0"}}'
    test = 'require("ms");\nrequire("node:test")("loads", () => {});\n'
    project.commit({"package.json": manifest, "a.test.js": test, ".gitignore": "node_modules/\n"})
    installed = {"package.json": '{"version": "1.10.0"}', "index.js": ""}
    project.write({f"node_modules/ms/{name}": text for name, text in installed.items()})
    project.edit("package.json", "1.2.0", "2.0.0")
    assert "the tests ran with 1.10.0" in project.check().check("tests")["summary"]


def test_a_dependency_that_moves_to_another_manifest_is_no_upgrade(project):
    project.commit(
        {"setup.py": 'setup(install_requires=["pyyaml>=5"])\n', "load.py": "import yaml\n"}
    )
    project.write({"setup.py": None, "pyproject.toml": 'dependencies = [\n  "PyYAML >= 5",\n]\n'})
    assert upgraded("TypeError\nload.py:1", read_change(Repository.find(project.root))) == ""
    project.edit("pyproject.toml", "5", "6")
    assert upgraded("TypeError\nload.py:1", read_change(Repository.find(project.root))) == "yaml"


def test_a_test_that_passes_on_what_the_first_run_left_in_the_home_folder_is_not_flaky(shop):
    save = "def save():\n    path = pathlib.Path.home() / 'shop/cart'\n"
    mkdir = "    path.parent.mkdir(exist_ok=True)\n"
    shop.write({"store.py": f"import pathlib\n{save}{mkdir}    path.touch()\n"})
    add_test(shop, "def test_save():\n    import store\n    store.save()\n")
    add_test(shop, "def test_later():\n    import os\n    os.system('mkdir -p ~/shop')\n")
    shop.commit()
    shop.edit("store.py", mkdir, "")
    report = shop.check()
    assert (report.verdict, report.rules("blocking")) == ("needs-human", ["flaky"])
