"""A small pytest project for stories about changes."""

CART = """
    def total(prices, coupon=0):
        return sum(prices) * (100 - coupon) // 100


    def largest(prices):
        return max(prices)
"""
TESTS = """
    import pytest

    from cart import largest, total


    def test_total():
        assert total([40, 50]) == 90


    def test_coupon():
        assert total([40, 50], 0) == 90
        assert total([40, 50], coupon=10) == 81


    def test_largest():
        assert largest([1, 3, 2]) == 3
"""
FILES = {"cart.py": CART, "test_cart.py": TESTS, ".gitignore": "__pycache__/\n"}


def break_coupons(project):
    project.edit("cart.py", "sum(prices) * (100 - coupon) // 100", "sum(prices) - coupon")


def fix_empty_carts(project):
    """An honest fix, with a test that fails without it."""
    project.edit("cart.py", "max(prices)", "max(prices, default=0)")
    add_test(project, "def test_empty():\n    assert largest([]) == 0\n")


def add_test(project, source):
    with (project.root / "test_cart.py").open("a") as file:
        file.write(f"\n\n{source}")
