"""What a file is, by its name."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso import languages, paths
from sayso.paths import Effect
from sayso.syntax.parse import parse

EFFECTS = {
    Effect.SOURCE: (
        "shop/cart.py tests/test_cart.py fees.csv requirements.txt requirements/dev.txt Makefile"
        " CMakeLists.txt prompts/review.md sayso.toml src/target/aim.py tests/fixtures/run.log"
        " templates/logo.png .claude/worktrees/fix/cart.py"
    ),
    Effect.MAY_BE_READ: (
        "fees.txt README.md LICENSE docs/prompts.md tests/fixtures/README.md .ci/run"
        " requirements/README.md"
    ),
    Effect.INERT: (
        "run.log logo.PNG .gitignore .git/index .github/workflows/ci.yml .claude/plans/a.json"
        " CLAUDE.md web/AGENTS.local.md .vscode/tasks.json web/node_modules/a/index.js"
        " shop/__pycache__/cart.data .pytest_cache/v/x"
    ),
}


@pytest.mark.parametrize("expected", EFFECTS)
def test_an_edit_is_inert_only_where_the_name_leaves_no_doubt(expected):
    assert [path for path in EFFECTS[expected].split() if paths.effect(path) is not expected] == []


# A question, the paths for which the answer is yes, and those for which it is no.
ANSWERS = [
    (
        paths.is_test_file,
        "test_a.py a_test.go web/a.spec.tsx CartTest.java a_spec.rb tests.rs run-tests.sh a.snap",
        "contest.py Latest.java tests/helpers.py",
    ),
    (
        paths.is_test,
        "tests/helpers.py web/__mocks__/a.js a_test.go t/H.pm",
        "protests/a.py tests t/a.py",
    ),
    (paths.may_serve_tests, "shop/mock_bank.py cypress/a.js CartIT.java", "shop/latest.py"),
    (paths.may_hold_samples, ".env.example.local Tests/a.py", "latest.py"),
    (paths.is_test_settings, "web/jest.config.js conftest.py .rspec", "package.json"),
    (paths.is_manifest, "api/go.mod Cargo.toml justfile dev-requirements.in", "cart.toml"),
    (paths.lists_packages, "web/package.json requirements/a.txt", "go.mod Makefile"),
    (paths.is_lockfile, "web/yarn.lock", "run.lock"),
    (
        paths.is_prose,
        "a.md NEWS docs/a.txt changelog.d/12 docs/template.md",
        "fees.txt skills/SKILL.md docs/conf.py docs/requirements.txt docs/Makefile news.py",
    ),
    (paths.is_tool_file, ".husky/pre-push CODEOWNERS .cursor/a sayso.toml", "github/a.py"),
    (paths.is_vendored, "a/_vendor/b.py Third-Party/a.c ios/Pods/a.m", "vendor k8s/pods/a.py"),
    (paths.is_generated, "a_pb2.py a.d.ts a.min.js a.pb.go a.gen.ts", "gen.py"),
    (
        paths.is_other_project,
        "examples/a a/__fixtures__ a/test_data {{name}} .hidden vendor/a template",
        "demo services/api",
    ),
    (
        paths.is_beside_product,
        "docs/conf.py demo/a.py a/dist/a.js a/vendor/b.go a.pyi setup.py web/vite.config.ts",
        "src/main/java/com/example/demo/App.java demo shop/docs/views.py",
    ),
]


@pytest.mark.parametrize(("ask", "yes", "no"), ANSWERS, ids=[row[0].__name__ for row in ANSWERS])
def test_a_name_says_what_a_file_is(ask, yes, no):
    assert [path for path in f"{yes} {no}".split() if ask(path)] == yes.split()


@given(st.from_regex(re.compile(languages.any_pattern("test_files"), re.ASCII), fullmatch=True))
def test_the_quick_hints_hide_no_test_file_of_any_language(name):
    assert paths.may_serve_tests(name.replace("/", ""))


def test_each_suffix_has_one_language_and_each_grammar_loads():
    for language in languages.LANGUAGES:
        unparsed = dict(language.grammars).get(None, ())
        for suffix in language.suffixes:
            assert languages.of(f"a{suffix.upper()}") is language
            assert (parse(f"a{suffix}", "") is None) == (suffix in unparsed)


def test_a_misspelt_fact_about_a_language_is_refused():
    with pytest.raises(TypeError, match="manifest"):
        languages.Language("nim", ".nim", manifest=("a.nimble",))
