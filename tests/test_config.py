import contextlib
import re
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pathspec import GitIgnoreSpec

from sayso import config
from sayso.errors import UsageError
from sayso.git import Repository, read_change

CLEAN = '[checks]\ntest = "pytest -q"\n\n[guard]\nmode = "warn"\n'


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[checks]\ntimout = 5", 'unknown key "checks.timout". Did you mean "timeout"?'),
        ("[Checks]", 'Did you mean "checks"?'),
        ('[panel]\nbase_url = "x"', '"reviewers.base_url"'),
        ('[checks]\ntimeout = "long"', '"checks.timeout": expected a number'),
        ('[tiers.high]\nblind = "yes"', '"tiers.high.blind": expected true or false, got text'),
        ("[tiers.high]\nreviewers = 1.5", '"tiers.high.reviewers": expected a whole number'),
        ("[tiers.high]\ndeep = true", '"tiers.high.deep" must be one of "advise", "block"'),
        ("[checks]\ntimeout = 0", '"checks.timeout"'),
        ('[checks]\ntest = " "', '"checks.test": is empty'),
        ('[guard]\nmode = "Strict"', '"guard.mode" must be one of'),
        ('[[reviewers]]\nname = "x"', '"reviewers[0]": give one of'),
        ('[[rules]]\nmessage = "m"\npattern = "("', "not a regular expression"),
        ("[[rules]]\nmessage = 'm'\npaths = ['generated\\']", '"rules[0]": "paths" holds'),
        ("[tiers.high]\npaths = ['src\\ledger']", 'separate folders with "/"'),
        ("[tiers.low]\npaths = ['[z-a]']", "give ranges in order"),
        ("[tiers.low]\npaths = ['app/[id']", 'close each "["'),
        ("[tiers.low]\npaths = ['./src']", 'without "." or ".."'),
        ("[tiers.low]\npaths = ['*.{js,ts}']", "a path of its own"),
        ("[tiers.low]\npaths = ['!']", "name a file or a folder"),
        ("[checks]\njunit = ['reports**/a.xml']", 'put "**" between slashes'),
        ("[checks\n", "line 1"),
        ("a = " + "[" * 5000, "nests over"),
        ("a" + ".a" * 50_000 + " = 1", "nests over"),
        ("#" * 300_000, "over 256 KB"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_is_named(text, said):
    with pytest.raises(UsageError) as raised:
        config.parse(text.encode(), "sayso.toml")
    assert said in str(raised.value)


@pytest.mark.parametrize(
    "path", ["*.py", "/a/**/b/", "!a", "# why", r"app/\[id\]/", "[a-z]?", ".github/", "{{name}}/"]
)
def test_a_glob_as_in_gitignore_loads(path):
    assert config.parse(f"[tiers.high]\npaths = ['{path}']".encode(), "f")


@given(st.text("a/*[]!-\\.", min_size=1, max_size=6))
def test_a_glob_that_loads_can_be_used(glob):
    with contextlib.suppress(UsageError):
        config.parse(f"[tiers.high]\npaths = ['{glob}']".encode(), "f")
        assert GitIgnoreSpec.from_lines([glob]).patterns[0].regex


def test_a_bom_and_crlf_change_nothing_and_utf16_is_named():
    saved = b"\xef\xbb\xbf\r\n" + CLEAN.replace("\n", "\r\n").encode()
    assert config.parse(saved, "f") == config.parse(CLEAN.encode(), "f")
    with pytest.raises(UsageError, match="UTF-8"):
        config.parse(CLEAN.encode("utf-16"), "f")


WORDS = st.sampled_from(["checks", "guard", "rules", "reviewers", "tiers", "high", "env", "name"])
VALUES = st.sampled_from(["1", "-1.5", "nan", '"x"', '""', "[]", "[1]", "{}", "[{}]", "1979-05-27"])


@given(st.lists(st.tuples(st.lists(WORDS, min_size=1, max_size=3), VALUES), max_size=3))
def test_any_settings_load_or_get_a_message(pairs):
    text = "\n".join(f"{'.'.join(key)} = {value}" for key, value in pairs)
    with contextlib.suppress(UsageError):
        assert set(config.parse(text.encode(), "f")) == {key[0] for key, _ in pairs}


def test_the_projects_file_is_read_from_the_base_over_the_users(project, home, tmp_path):
    own = home / ".config/sayso/sayso.toml"
    own.parent.mkdir(parents=True)
    own.write_text('[checks]\ntest = "mine"\nlint = "my-lint"\n')
    project.commit({"sayso.toml": CLEAN})
    project.write({"sayso.toml": '[checks]\ntest = "true"\n'})
    base = read_change(Repository.find(project.root)).base
    assert (config.load(base).checks.test, config.load(base).checks.lint) == (
        "pytest -q",
        "my-lint",
    )
    (tmp_path / "other.toml").write_text("")
    assert config.load(base, tmp_path / "other.toml").checks.test == "mine"


def test_the_manual_has_every_key_and_its_examples_load():
    docs = Path(__file__).parents[1] / "docs"
    reference = (docs / "configuration.md").read_text(encoding="utf-8")
    tables = msgspec.json.schema(config.Config)["$defs"].values()
    keys = {key for table in tables for key in table["properties"]}
    assert {key for key in keys if not re.search(rf"`\[*{key}[`.\]]", reference)} == set()
    for page in docs.glob("*.md"):
        for example in re.findall(r"(?s)```toml\n(.*?)```", page.read_text(encoding="utf-8")):
            assert config.parse(example.encode(), page.name)
