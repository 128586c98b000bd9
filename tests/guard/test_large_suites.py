"""Suites that do not fit the budget, and the panel at a stop."""

import sys

from sayso.config import Config
from sayso.config.schema import ChecksConfig
from sayso.git import Repository, read_change
from sayso.guard.selection import ALL, Timings, rings
from sayso.record.reports import Record
from support import guard
from support.guard import GREEN, Talk

SLOW = """
    import time
    import unittest


    class Slow(unittest.TestCase):
        def test_slow(self):
            time.sleep(600)
"""


def test_tests_are_ordered_by_their_distance_from_the_change(project):
    project.commit(
        {
            "shop/price.py": "RATE = 1\n",
            "shop/cart.py": "from shop import (\n    price,\n)\n",
            "tests/test_price.py": "",
            "tests/test_direct.py": "from shop.price import RATE\n",
            "tests/test_checkout.py": "import shop.cart\n",
            "tests/test_far.py": "print('the price is right')\n",
            "web/util/index.ts": "",
            "web/page.test.ts": "import { x } from './util'\n",
        }
    )
    project.write({"shop/price.py": "RATE = 2\n", "web/util/index.ts": "export const x = 1\n"})
    assert rings(
        read_change(Repository.find(project.root)), Config(checks=ChecksConfig(test="pytest"))
    ) == [
        ["tests/test_price.py"],
        ["tests/test_direct.py", "web/page.test.ts"],
        ["tests/test_checkout.py"],
    ]


def test_a_regression_shows_in_a_slow_suite_and_a_partial_run_supports_nothing(project):
    project.commit(guard.FILES | {"test_a_slow.py": SLOW})
    talk = Talk(project)
    talk.prompt()
    assert "test_add passed before" in talk.breaks().stop("All tests pass.").block
    Timings(Record.of(Repository.find(project.root))).note([ALL], 600, finished=True)
    answer = talk.edit("calc.py", "a - b", "b + a").stop("All tests pass.")
    assert not answer.block
    assert "A partial run: the nearest 1 of 2 test files" in answer.notice


def test_the_panel_can_send_the_agent_back(project, tmp_path):
    reply = {
        "vote": "no-go",
        "findings": [
            {"path": "calc.py", "line": 6, "quote": "return a * 0.5", "severity": "blocking"}
            | {"message": "Decimal times float raises."}
        ],
    }
    script = tmp_path / "reviewer.py"
    script.write_text(
        f"import json, sys\nassert 'Tidy up' in sys.stdin.read()\nprint(json.dumps({reply}))"
    )
    config = f"""
        [guard]
        review = ["normal"]
        [[reviewers]]
        name = "second"
        family = "openai"
        command = ["{sys.executable}", "{script}"]
    """
    project.commit(guard.FILES | {"sayso.toml": config})
    talk = Talk(project)
    talk.prompt()
    assert "Decimal times float" in talk.tidies().ran(GREEN).stop("Done.").block
