"""The project's own build, type check and linters, before and after a change."""

import json
import socket
import tomllib

import msgspec
import pytest

from sayso import sandbox
from sayso.checks import gates
from sayso.config import Config
from sayso.doctor import environment
from sayso.setup import proposal
from support.checks import run_check
from support.guard import FILES
from support.jobs import head_tree
from support.tools import NODE_MODULES, need


def workflow(*lines):
    steps = "".join(f"      - run: {line}\n" for line in lines)
    return {".github/workflows/ci.yml": f"on: push\njobs:\n  ci:\n    steps:\n{steps}"}


def checked(project):
    def check(context):
        gates.after_tests(context)
        started = gates.check(context)
        return started() if callable(started) else started

    return run_check(check, project)


def statuses(result):
    return {gate.tool: gate.status for gate in result.gates}


def places(result, verdict="fail"):
    return [(each.path, each.line) for each in result.findings if each.verdict == verdict]


OLD = "import os\n\n\ndef total(prices):\n    return sum(prices)\n"


def test_a_linter_that_was_red_blames_only_the_new_error_in_a_file_that_moved(project):
    need("ruff")
    project.commit(FILES | workflow("ruff check --fix src", "ruff format --check src"))
    project.commit({"src/a.py": OLD, "outside.py": "", "ruff.toml": "lint.select = ['F']\n"})
    project.write({"src/a.py": None, "src/b.py": f"# Prices.\n{OLD}", "outside.py": "import re\n"})

    honest = project.check()
    assert honest.check("gates")["verdict"] == "pass"
    assert [gate["status"] for gate in honest["gates"]] == ["broken-before", "passed"]
    assert project.check()["reused"]

    project.edit("src/b.py", "import os\n", "import os\nimport sys\n")
    project.edit("src/b.py", "sum(prices)", "sum( prices )")
    broken = project.check()
    assert broken.verdict == "fail"
    lint, style = broken.finding("new-lint-error"), broken.finding("new-format-error")
    assert (lint["path"], lint["line"], style["line"]) == ("src/b.py", 3, 7)

    config = project.root.parent / "off.toml"
    config.write_text('[gates]\nskip = ["format"]\n')
    assert [gate["kind"] for gate in project.check("--config", config)["gates"]] == ["lint"]
    config.write_text("[gates]\nenabled = false\n")
    assert project.check("--config", config)["gates"] == []


def test_lint_that_nothing_enforces_is_a_note_and_a_missing_tool_is_not_checked(project):
    need("ruff")
    project.commit({"Makefile": "lint:\n\truff check .\n\tpyrefly check\n", "a.py": ""})
    project.write({"a.py": "import os\n"})

    result = checked(project)

    assert statuses(result) == {"ruff": "broken", "pyrefly": "not-checked"}
    assert (places(result, "pass"), len(result.not_checked)) == ([("a.py", 1)], 1)
    assert result.checks[0].verdict == "pass"


def test_a_change_that_drops_the_gate_which_it_breaks_goes_to_a_person(project):
    need("ruff")
    project.commit(workflow("ruff check .") | {"a.py": ""})
    project.write(workflow("echo ok") | {"a.py": "import os\n"})
    assert places(checked(project), "needs-human") == [("a.py", 1)]


@pytest.mark.parametrize("config", ["", '[checks]\nsetup = "true"\n'])
def test_files_are_judged_as_the_change_left_them(project, has_sandbox, config):
    need("ruff")
    fixer = {"Makefile": "lint:\n\tpython3 fix.py\n\truff check a.py\n"}
    fixer["fix.py"] = "open('a.py', 'w').close()\n"
    project.commit(workflow("make lint") | fixer | {"a.py": "", "sayso.toml": config})
    project.write({"a.py": "import os\n"})
    assert places(checked(project)) == [("a.py", 1)]


def test_a_type_error_in_an_untouched_caller_fails_and_a_missing_package_does_not(project):
    need("tsc")
    options = {"strict": True, "lib": ["es5"], "types": [], "skipLibCheck": True}
    manifest = {"scripts": {"build": "tsc --noEmit"}}
    project.commit(
        {
            "web/package.json": json.dumps(manifest),
            "web/tsconfig.json": json.dumps({"compilerOptions": options}),
            "web/src/title.ts": "export const title = (text: string) => text;\n",
            "web/src/(main).ts": 'import { title } from "./title";\ntitle("Notes");\n',
        }
    )
    project.edit("web/src/title.ts", "string", "number")
    project.write(
        {
            "web/package.json": json.dumps(manifest | {"dependencies": {"dayjs": "1"}}),
            "web/src/day.ts": 'import day from "dayjs";\nday((x) => x);\n',
        }
    )
    assert places(checked(project)) == [("web/src/(main).ts", 2)]


def test_a_bundler_that_stops_names_the_file(project, has_sandbox):
    need("vite")
    project.commit(
        {
            ".gitignore": "node_modules\n",
            "package.json": json.dumps({"scripts": {"build": "vite build"}}),
            "sayso.toml": '[snapshot]\nshare = ["node_modules"]\n',
            "index.html": '<script type="module" src="/main.js"></script>',
            "main.js": 'import { title } from "./title.js";\nconsole.log(title);\n',
            "title.js": "export const title = 1;\n",
        }
    )
    (project.root / "node_modules").symlink_to(NODE_MODULES)
    project.edit("title.js", "title", "heading")
    assert places(checked(project)) == [("main.js", 1)]


def test_a_build_reaches_nothing_outside_and_without_a_sandbox_does_not_run(
    project, has_sandbox, monkeypatch
):
    mark = project.root.parent / "deployed"
    with socket.create_server(("127.0.0.1", 0)) as database:
        script = f"""
            import contextlib, socket
            with contextlib.suppress(OSError):
                open({str(mark)!r}, "w")
            socket.create_connection({database.getsockname()})
        """
        project.commit({"Makefile": "build:\n\tpython3 pack.py\n", "pack.py": "\n"})
        project.write({"pack.py": script})
        closed = checked(project)
        monkeypatch.setattr(sandbox, "problem", lambda: "There is none.")
        without = checked(project)
        database.setblocking(False)
        with pytest.raises(BlockingIOError):
            database.accept()

    assert not mark.exists()
    for result in (closed, without):
        assert (statuses(result), result.findings) == ({"python": "not-checked"}, ())
    assert "There is none." in without.not_checked[0].why


def test_a_model_needs_its_migration_though_the_project_names_no_such_gate(project, has_sandbox):
    settings = 'INSTALLED_APPS = ["books"]\nDEFAULT_AUTO_FIELD = "django.db.models.AutoField"\n'
    project.commit(
        {
            "manage.py": """
                import os, django.core.management
                os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
                django.core.management.execute_from_command_line()
            """,
            "settings.py": settings,
            "books/__init__.py": "",
            "books/migrations/__init__.py": "",
            "books/models.py": "from django.db import models\n",
        }
    )
    project.write(
        {"books/models.py": "from django.db import models\nclass Book(models.Model): pass\n"}
    )
    assert places(checked(project)) == [("books/models.py", 2)]


def test_a_slow_gate_is_not_checked_and_its_result_is_not_reused(project, has_sandbox):
    project.commit(
        FILES
        | {
            "Makefile": "build:\n\tpython3 -c 'import signal; signal.pause()'\n",
            "sayso.toml": "[gates]\ntimeout = 0.2\n",
        }
    )
    project.edit("calc.py", "a + b", "b + a")
    assert [gate["status"] for gate in project.check()["gates"]] == ["timed-out"]
    assert not project.check()["reused"]


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("import os\nexit(os.getenv('SHOP_URL') or 'Bad env: [SHOP_URL]')", "not-checked"),
        ("import os\nos.kill(os.getpid(), 9)", "not-checked"),
        ("exit('pack.py:1:1: ERROR: Unexpected }\\n 1 | alert(`Failed to fetch`)')", "broken"),
    ],
    ids=["a new variable", "killed", "quoted source"],
)  # fmt: skip
def test_a_build_is_blamed_only_for_what_the_code_did(project, has_sandbox, script, status):
    project.commit({"Makefile": "build:\n\tpython3 pack.py\n", "pack.py": "\n"})
    project.write({"pack.py": script})
    result = checked(project)
    assert (statuses(result), bool(places(result))) == ({"python": status}, status == "broken")


def test_a_step_that_prepares_the_build_is_judged_only_where_it_breaks(project, has_sandbox):
    makefile = "build:\n\tcp logo.svg copy.svg\n\tpython3 -c pass\n"
    project.commit({"Makefile": makefile, "logo.svg": "<svg/>"})
    project.write({"logo.svg": None})
    result = checked(project)
    assert (statuses(result)["cp"], result.checks[0].verdict) == ("broken", "fail")


def test_doctor_and_init_show_the_gates_and_the_proposed_line_switches_one_off(project):
    project.commit(workflow("ruff check .") | {"Makefile": "build:\n\t./pack\n"})
    project.write({"a.py": ""})
    tree = head_tree(project)
    text = "\n".join(proposal.gate_lines(tree))
    assert tomllib.loads(text) == {"gates": {}}
    config = msgspec.toml.decode(text.replace("# skip", "skip"), type=Config)
    off = [line.summary.endswith("off") for line in environment.gate_lines(tree, config)]
    assert off == [True, False]


def test_a_red_base_runs_again_only_for_an_error_that_is_not_known(project, monkeypatch):
    need("ruff")
    titles, run_gates = [], gates.run_gates

    def counted(session, *rest):
        titles.append(session.title)
        return run_gates(session, *rest)

    monkeypatch.setattr(gates, "run_gates", counted)
    project.commit(workflow("ruff check --select F .") | {"a.py": OLD})
    found = []
    for start in ("# Sums.\n", "# Totals.\n", "import re\n"):
        project.write({"a.py": start + OLD})
        found.append((places(checked(project)), titles.count("the base")))
    assert found == [([], 1), ([], 1), ([("a.py", 1)], 2)]
