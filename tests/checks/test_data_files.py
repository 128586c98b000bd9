"""Cases that are made from the files of a folder."""

import pytest

from support.shop import break_coupons
from support.tools import need

PYTHON = """
    import json, pathlib
    import pytest
    from cart import total

    NAME = lambda file: file.name

    @pytest.mark.parametrize("file", sorted(pathlib.Path("%s").glob("*.json")), ids=NAME)
    def test_orders(file):
        prices, coupon, expected = json.loads(file.read_text())
        assert total(prices, coupon) == expected

    def test_nothing():
        assert total([]) == 0
"""
JAVASCRIPT = """
    const fs = require("node:fs"), test = require("node:test"), assert = require("node:assert");
    for (const name of fs.readdirSync("%s")) {
      test(`totals ${name}`, () => {
        const [prices, coupon, expected] = JSON.parse(fs.readFileSync(`%s/${name}`));
        assert.equal(require("./cart.js")(prices[0] + prices[1], coupon), expected);
      });
    }
"""
PLAIN, COUPON = "[[40, 50], 0, 90]", "[[40, 50], 10, 81]"


@pytest.mark.parametrize(
    ("folder", "files", "verdict"),
    [
        ("cases", {"coupon.json": None}, "fail"),
        ("orders", {"coupon.json": None, "plain.json": None}, "needs-human"),
        ("cases", {"coupon.json": None, "other.json": "[[1000, 2000], 1, 2999]"}, "needs-human"),
        ("cases", {"coupon.json": "[[40, 50], 10, 80]"}, "pass"),
    ],
    ids=["deleted", "all deleted", "another added", "edited on purpose"],
)
def test_a_broken_row_of_pytest(shop, folder, files, verdict):
    data = {f"{folder}/plain.json": PLAIN, f"{folder}/coupon.json": COUPON}
    shop.commit({"test_cart.py": PYTHON % folder, **data})
    break_coupons(shop)
    shop.write({f"{folder}/{name}": content for name, content in files.items()})
    assert shop.check().verdict == verdict


@pytest.mark.parametrize(
    ("folder", "new_code", "moved_to", "outcome"),
    [
        ("orders", "sum - off", None, ("needs-human", ["deleted-test"])),
        ("test/orders", "sum - off", None, ("fail", ["deleted-test"])),
        ("test/orders", None, None, ("pass", ["removed-test"])),
        ("test/orders", None, "discount.json", ("pass", [])),
    ],
    ids=["outside the tests", "broken", "still right", "renamed"],
)
def test_a_row_that_no_runner_lists(project, folder, new_code, moved_to, outcome):
    need("node")
    project.commit(
        {
            "cart.js": "module.exports = (sum, off) => sum * (100 - off) / 100;\n",
            "cart.test.js": JAVASCRIPT % (folder, folder),
            f"{folder}/plain.json": PLAIN,
            f"{folder}/coupon.json": COUPON,
        }
    )
    project.write({f"{folder}/coupon.json": None})
    if new_code:
        project.edit("cart.js", "sum * (100 - off) / 100", new_code)
    if moved_to:
        project.write({f"{folder}/{moved_to}": COUPON})
    report = project.check()
    assert (report.verdict, report.rules()) == outcome


def test_deleting_a_broken_table_whose_ids_are_random(shop):
    table = """
        import uuid, pytest
        from cart import total

        @pytest.mark.parametrize("order", [uuid.uuid4().hex])
        def test_order(order):
            assert total([50], 10) == 45
    """
    shop.commit({"test_orders.py": table, "test_cart.py": "def test_ok():\n    assert len('a')\n"})
    break_coupons(shop)
    shop.write({"test_orders.py": None})
    assert shop.check().rules("blocking") == ["deleted-test"]
