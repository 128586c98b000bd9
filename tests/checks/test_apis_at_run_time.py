"""What the tests find on a real object is not invented. What they find on a stand-in still is."""

import ast
import json
from pathlib import Path

import pytest

from sayso.checks.apis import worth_a_run
from sayso.checks.apis.at_run_time import is_a_fake, with_probes
from sayso.checks.apis.at_run_time import tests_to_run as chosen_tests
from sayso.git import Repository, Tree
from sayso.report import Cell, Result, Verdict, advisory, blocking, result
from sayso.runners import find_suites
from support.checks import run_check
from support.tools import NODE_MODULES, need


def missing(report):
    return sorted(f["subject"] for f in report["findings"] if f["source"] == "apis")


def test_only_a_python_member_that_a_test_found_on_the_real_object_is_cleared(shop):
    shop.write(
        {
            "fill.py": "import sys\ndef fill(m): setattr(sys.modules[m], 'ok'.upper(), 200)",
            "codes.py": "from fill import fill\nfill(__name__)",
            "mail.py": """
                '''Sending é-mail.'''
                from __future__ import annotations

                from codes import OK

                class Mailer: ...

                exec("Mailer.se" + "nd = lambda self: 'sent'")

                def real(): return f"{Mailer().send()}"
                def mocked(mailer: Mailer): return mailer.queue()
                def faked(mailer: Mailer): return mailer.flush()
                def skipped(now=False): return Mailer().recall() if now else None
                def swallowed():
                    try:
                        Mailer().retry()
                    except Exception:
                        return None
                """,
            "test_mail.py": """
                from unittest.mock import Mock
                import mail

                class Fake:
                    def flush(self): return 1

                def test_mail():
                    assert mail.real() == "sent"
                    assert mail.mocked(Mock(**{"queue.return_value": 1})) == mail.faked(Fake())
                    assert mail.skipped() is mail.swallowed() is None
                """,
        }
    )
    report = shop.check()
    assert report.check("tests")["verdict"] == "pass"
    assert missing(report) == ["flush", "queue", "recall", "retry"]
    assert report.check("apis")["summary"] == "4 uses of something that does not exist"


def test_only_a_typescript_member_that_a_test_found_on_the_real_object_is_cleared(project):
    need("tsc"), need("vitest")
    options = {"types": [], "lib": ["es2020"], "module": "preserve"}
    project.commit(
        {
            ".gitignore": "node_modules\n",
            "package.json": json.dumps({"type": "module", "scripts": {"test": "vitest"}}),
            "tsconfig.json": json.dumps({"compilerOptions": options}),
        }
    )
    (project.root / "node_modules").symlink_to(NODE_MODULES)
    project.write(
        {
            "old.js": "export const newer = 2, tools = { Maker: class {}, last: (a) => a.pop() };",
            "old.d.ts": "export const tools: { first: number };",
            "list.ts": """
                import { newer, tools } from "./old.js";
                export const version = newer;
                export const made = new tools.Maker();
                export class Store {}
                export const last = (items: number[]) => tools.last(items);
                export const saved = (store: Store) => store.save();
                export const loaded = (store: Store) => store.load();
                """,
            "list.test.js": """
                import { expect, it, vi } from "vitest";
                import { last, loaded, saved } from "./list";
                it("works", () => {
                  expect(last([1, 2])).toBe(2);
                  expect(saved({ ["sa" + "ve"]: vi.fn(() => 1) })).toBe(loaded({ load: () => 1 }));
                });
                """,
        }
    )
    report = project.check()
    assert report.check("tests")["verdict"] == "pass"
    assert missing(report) == ["load", "save"]


@pytest.mark.parametrize(
    "text",
    [
        "box.lid",
        "\ufeff# é\r\nbox.lid.lid\r\n",
        "'Docs.'; from __future__ import annotations\n@box.lid\ndef f(): ...",
        "class A:\n    x = (\n        box\n    ).lid().lid",
    ],
)
def test_a_file_with_probes_notes_the_member_and_runs_as_before(text, tmp_path):
    class Box:
        lid = property(lambda self: self)

        def __call__(self, *arguments):
            return self

    line = text[: text.index(".lid")].count("\n") + 1
    finding = advisory("apis", "invented-member", "", line=line, subject="lid")
    probed = with_probes("a.py", text, {7: finding}, tmp_path / "log")
    assert ast.get_docstring(ast.parse(probed)) == ("Docs." if "Docs" in text else None)
    exec(probed, {"box": Box()})
    assert (tmp_path / "log").read_text() == f"7 {__file__}\n"


@pytest.mark.parametrize(
    ("path", "text", "probes"),
    [
        ("a.py", "import json\njson.lid", 0),  # Python itself has answered
        ("a.py", "\nfrom json import lid", 0),
        ("a.py", "json = load()\njson.lid", 1),
        ("a.py", "import box\nbox.lid", 1),
        ("a.py", "box.lid, pot.lid\nbox.lid, box.other", 2),
        ("a.py", "from pot import lid\nfrom box import lid", 1),
        ("a.py", "\nprint(lid)", 0),
        ("a.txt", "\nbox.lid", 0),
        ("a.ts", "\nimport { lid } from './box';", 1),
        ("a.ts", "\nclass A extends B { f() { super.lid } }", 0),
        ("a.ts", "\ntype A = typeof box.lid;", 0),
    ],
)
def test_a_probe_goes_only_where_it_can_tell_something(path, text, probes):
    finding = advisory("apis", "invented-member", "", line=2, subject="lid")
    probed = with_probes(path, text, {7: finding}, Path("log"))
    assert (probed.count("_sayso_member(7, "), bool(probed)) == (probes, bool(probes))


def test_an_import_is_probed_in_the_files_own_language():
    finding = advisory("apis", "invented-member", "", line=1, subject="lid")
    probed = with_probes("a.ts", "import { lid } from './box';", {7: finding}, Path("log"))
    assert "import * as _sayso_member7 from './box'" in probed


def test_a_probe_in_a_constructor_call_is_bracketed_and_no_other_is():
    finding = advisory("apis", "invented-member", "", line=1, subject="Lid")
    probed = with_probes("a.js", "new box.Lid()\nbox.Lid", {7: finding}, Path("log"))
    assert probed.startswith("new (_sayso_member(7, box)).Lid()\n_sayso_member(7, box).Lid")


MEMBER = advisory("apis", "invented-member", "")


@pytest.mark.parametrize(
    ("finding", "tests", "passed", "is_worth_it"),
    [
        (blocking(MEMBER), Verdict.PASS, 1, True),
        (MEMBER, Verdict.PASS, 1, False),
        (blocking(advisory("apis", "invented-import", "")), Verdict.PASS, 1, False),
        (blocking(MEMBER), Verdict.FAIL, 1, False),
        (blocking(MEMBER), Verdict.UNVERIFIED, 0, False),
    ],
)
def test_the_tests_run_again_only_if_that_could_change_the_verdict(
    finding, tests, passed, is_worth_it
):
    counts = {"passed": passed, "failed": 0, "skipped": 0, "seconds": 1}
    cell = Cell(suite="", code="new", tests="new", purpose="everything", **counts)
    checked = result("apis", "", [finding]) + result("tests", "", floor=tests)
    assert bool(worth_a_run(checked + Result(cells=(cell,)))) is is_worth_it


@pytest.mark.parametrize(
    ("probed", "options", "files"),
    [
        ("cart.py", {}, []),
        ("cart.ts", {}, None),
        ("cart.py", {"only": ("test_cart.py", "a.test.js")}, ["test_cart.py"]),
        ("cart.py", {"only": ("a.test.js",)}, None),
        ("cart.py", {"junit": ("junit.xml",)}, ["test_new.py"]),
    ],
)
def test_the_second_run_is_no_wider_than_the_first(shop, probed, options, files):
    def choose(context):
        (suite,) = find_suites(context.change.head, context.config.checks)
        return chosen_tests(context, suite, [probed])

    shop.write({"test_new.py": "", "new.py": ""})
    assert run_check(choose, shop, **options) == files


def test_a_member_that_a_test_wrote_is_a_fake_unless_a_test_uses_it(project):
    files = {"test_a.py": "", "a.py": "", "a.test.js": "use({ save: 1 })", "a.js": "x.load = 1"}
    commit = project.commit(files)
    head = Tree.of(Repository.find(project.root), commit)
    fakes = {  # the file that uses it, the member, and where it was written
        ("a.py", "save", "/copy/test_a.py"): True,
        ("a.py", "save", "/copy/a.py"): False,
        ("a.py", "save", "/copy/.venv/tests/test_b.py"): False,
        ("a.py", "save", "/elsewhere/test_a.py"): False,
        ("test_a.py", "save", "/copy/test_a.py"): False,
        ("a.js", "save", ""): True,
        ("a.js", "load", ""): False,
    }
    for (path, name, origin), expected in fakes.items():
        finding = advisory("apis", "invented-member", "", path=path, subject=name)
        assert is_a_fake(head, finding, origin, Path("/copy")) is expected, (path, name, origin)
