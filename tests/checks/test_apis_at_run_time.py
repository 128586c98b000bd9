"""What the tests find on a real object is not invented. What they find on a stand-in still is."""

import ast
import json
from pathlib import Path

import pytest

from sayso.checks.apis.at_run_time import with_probes
from sayso.report import advisory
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


def test_a_member_of_the_standard_library_costs_no_run():
    finding = advisory("apis", "invented-member", "", line=2, subject="parse")
    assert not with_probes("a.py", "import json\njson.parse('')\n", {0: finding}, Path("log"))
