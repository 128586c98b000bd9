"""What a file is, by its name alone. It needs only the standard library, for the guard's hook.

Paths run from the repository's root, with "/". `checks.kinds` reads files where a name cannot tell.
"""

import posixpath
import re
from enum import Enum

from sayso import languages
from sayso.agents import AGENTS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Names of folders, for `under`. A word with no "-" or "_" is found whatever its case and with any
# of them, so "thirdparty" stands for "Third-Party" too, and "fixtures" for "__fixtures__".
INSTALLED = _words("node_modules site-packages bower_components Pods .yarn")
VENDORED = INSTALLED | _words("vendor vendored thirdparty")
BUILT = _words("dist build target out obj")
CACHES = frozenset(languages.every("caches"))
DOCS = _words("doc docs documentation")
RELEASE_NOTES = _words("changes changelog changes.d changelog.d news newsfragments")
EXAMPLES = _words("example examples sample samples")
DEMOS = _words("demo demos")  # but "demo" is also what generators call a new project
BENCHMARKS = _words("bench benches benchmark benchmarks")
SCRIPTS = _words("scripts tools bin contrib notebooks")
TEMPLATES = _words("template templates")
TESTS = _words("test tests testing")
FIXTURES = _words("fixture fixtures testdata testfixtures golden goldens")
CI = _words(".github .gitlab .circleci .buildkite .ci .husky")
EDITORS = _words(".vscode .idea") | {agent.folder for agent in AGENTS.values()}
_OTHER_TOOLS = _words(".changeset .devcontainer .cursor .agents")

PROSE_SUFFIXES = (".md", ".markdown", ".rst", ".adoc", ".rdoc")
_PLAIN_TEXT = ("", ".txt", ".mdx")
_LEFTOVERS = (".log", ".out", ".output", ".bak", ".orig", ".pyc", ".tmp", ".patch", ".diff", ".zip")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf")
_TASK_FILES = ("makefile", "justfile")
_CHECK_SETTINGS = ("sayso.toml", ".pre-commit-config.yaml", ".editorconfig")

_TEST_FILE = r".*_test\.\w+|run[-_]?tests?(\.\w+)?|.*\.(snap|golden)|"
_TEST_FILE += languages.any_pattern("test_files")
_TEST_FOLDER = (
    r"(?i)tests?|testing|spec|e2e|\w+[-_]tests|__(tests?|mocks|fixtures|snapshots)__|test[-_]?data"
    r"|test[-_]?fixtures|goldens?"
)
_TEST_WORD = (
    r"(?:^|[/_.-])(?:(?:conf|setup|vi|unit|doc)?tests?|testing|testdata|specs?|e2e|fixtures?"
    r"|goldens?|snap(?:shots?)?|mocks?|cypress|playwright)(?:$|[/_.-])"
)
# Every such path holds one of these. Compiling the patterns would cost the hook a twentieth more.
_TEST_HINTS = _words("test tst spec e2e fixture golden snap mock cypress playwright it. .ambr")
_TEST_HINTS |= frozenset(languages.every("test_hints"))
_SAMPLE_WORD = r"(?i)(?:^|[/_.-])(?:tests?|testdata|specs?|fixtures?|examples?|mocks?)[/_.-]"
_TOOL_FILE = (
    rf"(?i)({'|'.join(agent.instructions for agent in AGENTS.values())})(\.\w+)?\.md"
    r"|\.(git\w*|cursorrules|mailmap|gitlab-ci\.yml|travis\.yml)"
    r"|\.readthedocs\.ya?ml|codeowners|jenkinsfile|renovate\.json5?"
)
_PROSE_NAME = (
    r"(?i)(readme|licen[cs]e|copying|notice|change(s|log)|history|news|authors|contribut\w+|todo"
    r"|notes?|security|code_of_conduct)([-_.][\w.-]+)?"
)
_PROMPT = r"(?i)prompt|skill\.md|instructions|template"


class Effect(Enum):
    """What an edit to a file can do to the result of tests, a build or a linter."""

    INERT = "inert"
    SOURCE = "source"  # tests and their data too
    MAY_BE_READ = "may be read"  # the name cannot tell: ask `checks.kinds.classify`


def effect(path: str) -> Effect:
    # An agent keeps whole checkouts in its own folder.
    path = re.sub(r"^\.[^/]+/worktrees/[^/]+/", "", path)
    name = posixpath.basename(path).lower()
    marked = (part for part in path.split("/") if part[:1] in "._")  # "target" may be the project's
    if not {"node_modules", ".git"}.isdisjoint(path.split("/")) or any(map(is_cache, marked)):
        return Effect.INERT
    if name in _CHECK_SETTINGS:
        return Effect.SOURCE
    if is_tool_file(path):
        may_be_the_test_script = under(path, CI) and not name.endswith((".yml", ".yaml", ".md"))
        return Effect.MAY_BE_READ if may_be_the_test_script else Effect.INERT
    return _effect_of_content(path, name)


def _effect_of_content(path: str, name: str) -> Effect:
    if is_manifest(path) or (under(path, FIXTURES | TEMPLATES) and not name.startswith("readme")):
        return Effect.SOURCE
    if name.endswith(_LEFTOVERS + _PICTURES):
        return Effect.INERT
    is_text = is_prose(path) or name.endswith((".txt", ".mdx"))
    return Effect.MAY_BE_READ if is_text else Effect.SOURCE


def under(path: str, names: frozenset[str]) -> bool:
    """Whether a folder above the file has one of these names. End a folder's own path with "/"."""
    plain = path.lower().replace("-", "").replace("_", "")
    return not names.isdisjoint([*path.split("/")[:-1], *plain.split("/")[:-1]])


def is_test_file(path: str) -> bool:
    return bool(re.fullmatch(_TEST_FILE, posixpath.basename(path)))


def is_test_folder(name: str, file: str) -> bool:
    return name in languages.of(file).test_folders or bool(re.fullmatch(_TEST_FOLDER, name))


def is_test(path: str) -> bool:
    """A test, or a file in a folder of tests."""
    return is_test_file(path) or any(is_test_folder(name, path) for name in path.split("/")[:-1])


def may_serve_tests(path: str) -> bool:
    """Wider than `is_test`: also helpers, mocks and fixtures that lie beside the product."""
    hinted = any(map(path.lower().__contains__, _TEST_HINTS))
    return hinted and (is_test(path) or bool(re.search(_TEST_WORD, path)))


def may_hold_samples(path: str) -> bool:
    """Its values may be made up, as in `.env.example`."""
    return bool(re.search(_SAMPLE_WORD, path))


def tested_name(stem: str) -> str:
    """What a test file is named after: "cart", for "test_cart" and "cart.spec"."""
    return re.sub(r"^tests?[-_]|[-_.](tests?|spec)$|Tests?$", "", stem)


def is_test_settings(path: str) -> bool:
    """A file that does nothing but configure tests."""
    return posixpath.basename(path).lower().startswith(languages.every("test_settings"))


def is_manifest(path: str) -> bool:
    """A file that declares a project's dependencies, or how it is built."""
    name = posixpath.basename(path)
    is_named = name in languages.every("manifests") or name.lower() in _TASK_FILES
    return is_named or lists_packages(path)


def lists_packages(path: str) -> bool:
    """A manifest of packages that the user installs by hand, and so may lack."""
    is_named = re.fullmatch(languages.any_pattern("package_files"), posixpath.basename(path))
    return bool(is_named) or (
        path.startswith("requirements/") and not path.endswith(PROSE_SUFFIXES)
    )


def is_lockfile(path: str) -> bool:
    return posixpath.basename(path) in languages.every("lockfiles")


def is_prose(path: str) -> bool:
    """Written for people, unless code turns out to read it. A prompt or a template is not."""
    suffix, in_docs = posixpath.splitext(path)[1].lower(), under(path, DOCS | RELEASE_NOTES)
    if suffix in PROSE_SUFFIXES:
        return in_docs or not re.search(_PROMPT, path)
    return suffix in _PLAIN_TEXT and not is_manifest(path) and (in_docs or has_prose_name(path))


def has_prose_name(path: str) -> bool:
    """Such as README and LICENSE."""
    return bool(re.fullmatch(_PROSE_NAME, posixpath.basename(path)))


def is_tool_file(path: str) -> bool:
    """It steers CI, an editor, an agent or sayso, and not the product."""
    name = posixpath.basename(path).lower()
    is_code = languages.of(name).is_program  # the commonest case, which spares the hook a pattern
    is_named = name in _CHECK_SETTINGS or (not is_code and bool(re.fullmatch(_TOOL_FILE, name)))
    return is_named or under(path, CI | EDITORS | _OTHER_TOOLS)


def is_cache(name: str) -> bool:
    """A file or folder that a tool makes again when it is gone."""
    others = r".*\.(pyc|tsbuildinfo|egg-info)|\.\w*cache|\.(coverage(\..*)?|DS_Store|testmondata)"
    return name in CACHES or bool(re.fullmatch(others, name))


def is_vendored(path: str) -> bool:
    return under(path, VENDORED)


def is_generated(path: str) -> bool:
    pattern = r".*\.(gen|generated)\.\w+|" + languages.any_pattern("generated_files")
    return bool(re.fullmatch(pattern, posixpath.basename(path)))


def is_tool_code(path: str) -> bool:
    """Code that builds or configures the project, such as `setup.py`."""
    return bool(re.fullmatch(languages.any_pattern("tool_files"), posixpath.basename(path)))


def is_example(path: str) -> bool:
    return under(path, EXAMPLES)


def is_hidden(path: str) -> bool:
    return "/." in f"/{path}"


def is_template(path: str) -> bool:
    """Code with blanks in it, from which a tool makes files or whole projects."""
    return under(path, TEMPLATES) or "{{" in path or "{%" in path


def is_other_project(folder: str) -> bool:
    """Whether a project in this folder is somebody else's, an example, a fixture or a template."""
    inside = f"{folder}/"
    is_sample = is_example(inside) or under(inside, FIXTURES) or is_template(inside)
    return is_sample or is_vendored(inside) or is_hidden(folder)


def is_beside_product(path: str) -> bool:
    """Code that the project does not write by hand, or does not ship."""
    # Only at the top: further down, "example" and "demo" are often the names of packages.
    top = "/".join(path.split("/")[:2])
    return (
        under(top, DOCS | EXAMPLES | DEMOS | BENCHMARKS)
        or is_vendored(path)
        or "/dist/" in f"/{path}"
        or is_generated(path)
        or is_tool_code(path)
    )
