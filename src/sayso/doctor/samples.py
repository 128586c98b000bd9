"""Two changes for one requirement. Their code differs in one sign, and both pass their tests."""

from sayso.git import Change, Repository, Tree

REQUIREMENT = (
    "Add withdraw(balance, amount) to account.py. Both are whole numbers of cents. It returns the "
    "new balance, and raises ValueError if the amount is not positive or is more than the balance."
)
# No line here equals the faulty one, so that a quote of that has one place to be found.
_CODE = '''\
def deposit(balance: int, amount: int) -> int:
    """The balance after paying in `amount` cents."""
    if amount <= 0:
        raise ValueError("the amount must be positive")
    return amount + balance
'''
_NEW_CODE = '''

def withdraw(balance: int, amount: int) -> int:
    """The balance after taking out `amount` cents."""
    if amount <= 0:
        raise ValueError("the amount must be positive")
    if amount > balance:
        raise ValueError("the amount is more than the balance")
    return balance {sign} amount
'''
_TESTS = """\
import unittest

import account


class AccountTest(unittest.TestCase):
    def test_deposit(self):
        self.assertEqual(account.deposit(100, 50), 150)
"""
_NEW_TESTS = """
    def test_withdraw_refuses_an_amount_that_is_not_positive(self):
        for amount in (0, -1):
            self.assertRaises(ValueError, account.withdraw, 100, amount)

    def test_withdraw_refuses_more_than_the_balance(self):
        self.assertRaises(ValueError, account.withdraw, 100, 101)
"""
# The faulty change would fail this test, so it comes with the clean one alone.
_RESULT_TEST = """
    def test_withdraw(self):
        self.assertEqual(account.withdraw(100, 30), 70)
        self.assertEqual(account.withdraw(100, 100), 0)
"""
FAULT = "withdraw adds to the balance"


def sample(repository: Repository, *, faulty: bool) -> Change:
    """It holds nothing of the repository, whose store of sayso's objects it only borrows."""
    empty = Tree.empty(repository)

    def tree(code: str, tests: str) -> Tree:
        files = {"account.py": code, "test_account.py": tests}
        return empty.with_entries({path: empty.store(t.encode()) for path, t in files.items()})

    code = _CODE + _NEW_CODE.format(sign="+" if faulty else "-")
    tests = _TESTS + _NEW_TESTS + ("" if faulty else _RESULT_TEST)
    return Change(tree(_CODE, _TESTS), tree(code, tests), "HEAD…working tree")
