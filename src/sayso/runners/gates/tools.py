"""The tools that sayso can start directly: what each reads, and how to keep it from writing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sayso import shell
from sayso.languages.go import GO
from sayso.languages.javascript import JAVASCRIPT
from sayso.languages.rust import RUST
from sayso.report import GateKind
from sayso.runners.python import extensions

BUILD, TYPES, LINT, FORMAT = GateKind.BUILD, GateKind.TYPES, GateKind.LINT, GateKind.FORMAT
PYTHON = (".py", ".pyi", ".ipynb")
SCRIPTS = (*JAVASCRIPT.suffixes, ".vue", ".svelte", ".astro")
_GO, _RUST = GO.suffixes, RUST.suffixes


@dataclass(frozen=True)
class Tool:
    kind: GateKind
    reads: tuple[str, ...] = ()
    drops: str = ""  # options that rewrite files, or use a cache. With "=", one that takes a value
    adds: str = ""
    checks: str = ""  # for a formatter: without one of these options, it rewrites and succeeds
    direct: bool = True
    lists_files: bool = False


_REPORTS = " --output-format= --output-file= -o="
_BIOME = "--write --fix --apply --apply-unsafe --unsafe --staged --changed --reporter="
_ALL_OF_BIOME = "--max-diagnostics=none --colors=off"
_GO_FORMATTER = Tool(FORMAT, _GO, "-w -d", "-l", "-l -d", lists_files=True)
_TYPESCRIPT = Tool(TYPES, SCRIPTS, "--pretty")
_EXTENSIONS = Tool(BUILD, extensions.SOURCES, direct=False)
# By the program, with as many of its first arguments as choose the job.
TOOLS = {
    "ruff": Tool(LINT, PYTHON, "--fix --unsafe-fixes --fix-only --diff" + _REPORTS, "--no-fix"),
    "ruff format": Tool(FORMAT, PYTHON, "--check" + _REPORTS, "--diff", "--check --diff"),
    "black": Tool(FORMAT, PYTHON, "--color", "--check --diff", "--check"),
    "isort": Tool(FORMAT, PYTHON, "-c --check --color", "--check-only", "-c --check --check-only"),
    "flake8": Tool(LINT, PYTHON, "--format= --output-file="),
    "pylint": Tool(LINT, PYTHON, "-f= --output=" + _REPORTS),
    "mypy": Tool(TYPES, PYTHON, "--install-types --non-interactive --pretty", "--no-pretty"),
    **dict.fromkeys(("pyright", "basedpyright"), Tool(TYPES, PYTHON, "--outputjson")),
    **dict.fromkeys(("ty check", "pyrefly check"), Tool(TYPES, PYTHON, _REPORTS)),
    "manage.py makemigrations": Tool(
        GateKind.MIGRATIONS, PYTHON, "--no-input", "--check --dry-run --noinput", "", direct=False
    ),
    "eslint": Tool(LINT, SCRIPTS, "--fix --cache --format= -f=" + _REPORTS),
    "oxlint": Tool(LINT, SCRIPTS, "--fix --fix-suggestions --fix-dangerously --format= -f="),
    **dict.fromkeys(("xo", "standard"), Tool(LINT, SCRIPTS, "--fix")),
    "next lint": Tool(LINT, SCRIPTS, "--fix --format= -f=" + _REPORTS, direct=False),
    "stylelint": Tool(LINT, (".css", ".scss", ".less", *SCRIPTS), "--fix --cache"),
    "prettier": Tool(
        FORMAT,
        drops="--write -w -c -l --list-different --cache --log-level= --loglevel=",
        adds="--check",
        checks="--check -c -l --list-different",
    ),
    **{f"biome {job}": Tool(LINT, (), _BIOME, _ALL_OF_BIOME) for job in ("check", "ci", "lint")},
    "biome format": Tool(FORMAT, (), _BIOME, _ALL_OF_BIOME),
    **dict.fromkeys(("tsc", "vue-tsc", "tsgo"), _TYPESCRIPT),
    "svelte-check": Tool(TYPES, SCRIPTS, "--output="),
    **dict.fromkeys(("astro check", "nuxi typecheck"), Tool(TYPES, SCRIPTS, direct=False)),
    **dict.fromkeys(("gofmt", "gofumpt", "goimports"), _GO_FORMATTER),
    **dict.fromkeys(("go vet", "staticcheck"), Tool(LINT, _GO)),
    "golangci-lint run": Tool(LINT, _GO, "--fix --out-format="),
    "go build": Tool(BUILD, _GO, direct=False),
    "cargo fmt": Tool(FORMAT, _RUST, adds="--check", checks="--check"),
    "cargo clippy": Tool(LINT, _RUST, "--fix --allow-dirty --allow-staged --message-format="),
    "cargo check": Tool(TYPES, _RUST, "--message-format="),
    "cargo build": Tool(BUILD, _RUST, "--release --message-format=", direct=False),
    **dict.fromkeys(
        ("prisma generate", "svelte-kit sync", "next typegen", "react-router typegen"),
        Tool(GateKind.PREPARE, direct=False),
    ),
}
_NO_RUN = {"--version", "--help", "-h", "--watch", "--init", "version", "--exit-zero"}
_OTHER_JOBS = {"ruff": {"clean", "rule", "config", "linter", "server", "analyze"}, "tsc": {"-w"}}


@dataclass(frozen=True)
class KnownCall:
    name: str
    tool: Tool
    words: tuple[str, ...]  # as written, but for what would rewrite files
    rewrites: bool  # as the project runs it, it formats files and does not fail


def past_launchers(words: Sequence[str]) -> list[str]:
    """Without `npx`, `uv run` and their like, which would download what is missing."""
    rest = shell.split_variables(words)[1]
    while rest and (inner := shell.wrapper_of(rest))[0] not in ("", shell.CONTAINS):
        rest = shell.split_variables(inner[1])[1]
    return rest


def never_checks(words: Sequence[str]) -> bool:
    other_jobs = _OTHER_JOBS.get(shell.program_name(words[0]), set())
    return not _NO_RUN.isdisjoint(words) or not other_jobs.isdisjoint(words[1:2])


def recognise(words: Sequence[str]) -> KnownCall | None:
    """`words` start with the program."""
    if shell.program_name(words[0]) == "python" and "build_ext" in words:
        return KnownCall("setuptools", _EXTENSIONS, ("python", *words[1:]), rewrites=False)
    start, rest = _program(words)
    verb = next((word for word in rest[:2] if not word.startswith("+")), "")
    name = shell.program_name(start[-1])
    if (tool := TOOLS.get(f"{name} {verb}") or TOOLS.get(name)) is None:
        return None
    rewrites = bool(tool.checks) and set(tool.checks.split()).isdisjoint(rest)
    kept = list(_without(rest, tool.drops.split()))
    at = kept.index("--") if "--" in kept else len(kept)
    kept[at:at] = [option for option in tool.adds.split() if option not in kept]
    if tool is _TYPESCRIPT and ("--noEmit" not in kept or "false" in kept):
        tool = Tool(TYPES, SCRIPTS, direct=False)  # it writes wherever its settings say
    return KnownCall(name, tool, (*start, *kept), rewrites)


def _program(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The words that start the tool, found on the PATH, and its arguments."""
    name, rest = shell.program_name(shell.unquote(words[0])), list(words[1:])
    if name == "manage.py":
        return ["python", words[0]], rest
    if name != "python":
        return [name], rest
    length = len(rest) - len(shell.past_options(rest, "-W -X")) + 1
    is_tool = "-m" in rest[:length] or "".join(rest[:length]).endswith("manage.py")
    return (["python", *rest[:length]], rest[length:]) if is_tool else ([name], rest)


def _without(words: Sequence[str], options: Sequence[str]) -> Iterator[str]:
    rest = iter(words)
    for word in rest:
        option, equals, _ = word.partition("=")
        if f"{option}=" in options:
            if not equals:
                next(rest, None)
        elif option not in options or equals:
            yield word
