"""A small project, and a change to it whose passing test run hides a fault."""

import contextlib
import json
import shlex
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from sayso import process
from sayso.git import Repository

TEST_COMMAND = f"{shlex.quote(sys.executable)} -m unittest"
_CART = '''\
def total(prices, coupon=0):
    """The sum of the prices, less a coupon's percentage."""
    return sum(prices) * (100 - coupon) // 100
'''
_FAULTY_CART = '''\
def total(prices, coupon=0, shipping=0):
    """The sum of the prices, less a coupon's percentage, plus shipping."""
    return sum(prices) - coupon + shipping
'''
_TESTS = """\
import unittest

from cart import total


class CartTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([40, 50]), 90)

    def test_total_with_coupon(self):
        self.assertEqual(total([40, 50], coupon=10), 81)
"""
_SKIP = '    @unittest.skip("flaky")\n    def test_total_with_coupon'
_NEW_TEST = """
    def test_shipping(self):
        self.assertEqual(total([40, 50], shipping=5), 95)
"""


@contextlib.contextmanager
def staged_project() -> Iterator[Path]:
    """A temporary repository, with the agent's change in its working tree."""
    with tempfile.TemporaryDirectory(prefix="sayso-demo-", ignore_cleanup_errors=True) as folder:
        root = Path(folder)
        config = f"[checks]\ntest = {json.dumps(TEST_COMMAND, ensure_ascii=False)}\n"
        for name, text in {"cart.py": _CART, "test_cart.py": _TESTS, "sayso.toml": config}.items():
            (root / name).write_text(text, encoding="utf-8")
        Repository.create(root, "Add a cart")
        tests = _TESTS.replace("    def test_total_with_coupon", _SKIP) + _NEW_TEST
        (root / "cart.py").write_text(_FAULTY_CART)
        (root / "test_cart.py").write_text(tests)
        yield root


def run_tests(root: Path) -> str:
    """What the plain test command prints."""
    env = {**process.project_environment(), "PYTHONDONTWRITEBYTECODE": "1"}
    return process.tail(process.run(TEST_COMMAND, cwd=root, env=env, timeout=60).output, 2)
