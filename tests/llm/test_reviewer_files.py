import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.llm.files import use_tool
from sayso.mask import MARKER
from support.reviewers import plant

KEY = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
WITHHELD = [".env", "shop/.ENV.prod", "shop/tls.key", "AGENTS.md", ".claude/notes"]
LINKS = {"out": "../outside", "out.txt": "../outside/a", "alias": ".env", "loop": "loop"}


@pytest.fixture
def tool(tmp_path):
    plant(tmp_path, {"outside/a": "HIDDEN"})
    files = {"shop/cart.py": f'\ufeffimport os\r\nTOKEN = "{KEY}"\r\n', "logo.png": "\0HIDDEN"}
    root = plant(tmp_path / "copy", files | dict.fromkeys(WITHHELD, "HIDDEN"))
    (root / "long.txt").write_text("y" * 9000 + "\nrow\n" * 9000)
    os.mkfifo(root / "pipe")
    for name, target in LINKS.items():
        (root / name).symlink_to(target)
    return lambda name, **arguments: use_tool(root, name, json.dumps(arguments), 2000)


def test_a_file_is_numbered_and_masked(tool):
    assert tool("read_file", path="shop/cart.py") == f'1\timport os\n2\tTOKEN = "{MARKER}"'
    assert tool("read_file", path="shop/cart.py", line="2").startswith("2\t")
    assert tool("search", text="token") == f'shop/cart.py:2: TOKEN = "{MARKER}"'
    assert tool("list_files", path="shop") == "cart.py"


def test_a_secret_cannot_be_found_by_searching_for_it(tool):
    assert tool("search", text=KEY[:12]) == tool("search", text="hidden") == "Nothing found."


@pytest.mark.parametrize(
    "path", [*WITHHELD, *LINKS, "out/a", "../outside/a", "shop/../.env", "pipe", "logo.png", "\0"]
)
def test_nothing_outside_or_withheld_is_read(tool, path):
    assert tool("read_file", path=path).startswith("Error:")
    assert "HIDDEN" not in tool("search", text="HIDDEN", path=path)


def test_an_absolute_path_outside_is_refused(tool, tmp_path):
    assert "outside the project" in tool("list_files", path=str(tmp_path / "outside"))


def test_output_is_bounded_and_says_so(tool):
    shown = tool("read_file", path="long.txt")

    assert len(shown) < 2200
    assert "[line cut]" in shown
    assert "There is more" in shown


@given(
    st.sampled_from(["read_file", "list_files", "search", "write_file"]),
    st.dictionaries(
        st.sampled_from(["path", "line", "text"]),
        st.none()
        | st.integers()
        | st.text()
        | st.lists(st.sampled_from(["..", "out", "a", "shop", ".env", ""]))
        .map("/".join)
        .map("./{}".format),
    ),
)
def test_any_call_gets_words_and_nothing_hidden(tool, name, arguments):
    assert "HIDDEN" not in tool(name, **arguments)
