"""What a simple command does: run tests (all, or some), lint, build, ship, or something else."""

from __future__ import annotations

from collections import namedtuple

from sayso.guard.claims.model import ClaimKind
from sayso.shell import past_options, program_name, unwrapped


class CommandPurpose(namedtuple("CommandPurpose", "kind tool selection", defaults=((),))):
    __slots__ = ()

    kind: ClaimKind  # VERIFIED: some other program, which may have checked anything
    tool: str  # a program; for a project's script, its job or ANY; for shipping, the action
    selection: tuple[str, ...]  # tests: the arguments that narrow the run


def _names(text: str) -> frozenset[str]:
    return frozenset(name.replace("+", " ") for name in text.split())


ANY = "any"  # a script such as `make check`, which may do each of the jobs
FILE = "file"  # a test file that is run as a program
# These look, print or move files about, and so check nothing.
PASSIVE = _names(
    "cd pushd popd export set unset source . echo printf true false : exit sleep wait cat head tail"
    " less grep egrep rg sed awk cut sort uniq wc tr tee ls pwd find which command type test [ [["
    " mkdir rmdir rm mv cp read base64 touch chmod ln git diff stat file tree date xargs"
    " nl jq kill ps patch apply_patch Get-Content Get-ChildItem Select-String Select-Object"
)
_RUNNERS = _names(
    "pytest py.test unittest nose2 tox nox jest vitest mocha ava tap jasmine rspec phpunit pest"
    " ctest bats gotestsum go+test cargo+test cargo+t cargo+nextest bun+test deno+test dotnet+test"
    " swift+test mix+test dart+test flutter+test playwright+test cypress+run manage.py+test"
    " django+test django-admin+test rails+test artisan+test bazel+test sbt+test hatch+test ng+test"
)
TYPE_CHECKERS = _names("typecheck mypy pyright basedpyright ty pyrefly tsc vue-tsc tsgo check")
FORMATTERS = _names("format black isort prettier gofmt gofumpt rustfmt fmt")
_LINTERS = (TYPE_CHECKERS | FORMATTERS) - {"check", "format", "fmt", "typecheck"} | _names(
    "ruff eslint flake8 pylint biome golangci-lint rubocop shellcheck oxlint stylelint staticcheck"
    " markdownlint markdownlint-cli2 actionlint yamllint pre-commit phpstan svelte-check swiftlint"
)
_LINT_VERBS = _names(
    "go+vet go+fmt cargo+clippy cargo+fmt cargo+check deno+lint deno+check next+lint astro+check"
)
_BUILDERS = _names(
    "webpack rollup esbuild tsup ninja gcc clang javac rustc xcodebuild build py_compile"
    " compileall go+install cmake+--build"
) | {"g++", "clang++"}
_SHIPPING = {
    "git commit": "committed",
    "git cherry-pick": "committed",
    "git revert": "committed",
    "git push": "pushed",
    "git merge": "merged",
    "git rebase": "merged",
    "git pull": "merged",
    "gh pr create": "pull-request",
    "gh pr merge": "merged",
    "glab mr create": "pull-request",
    "glab mr merge": "merged",
    "gh release create": "deployed",
    "kubectl apply": "deployed",
    "terraform apply": "deployed",
    "helm upgrade": "deployed",
    "vercel": "deployed",
}
_PACKAGE_MANAGERS = _names("npm pnpm yarn bun")
_TASK_RUNNERS = _PACKAGE_MANAGERS | _names(
    "make gmake just task mise rake turbo nx hatch poe invoke composer deno mvn mvnw gradle gradlew"
)
_TASK_OPTIONS = "-C -f -j --prefix --cwd --dir -w --workspace --filter -F -pl -p -x"
_INTERPRETERS = _names("python node tsx ts-node ruby php bash sh zsh")
_SCRIPT_WORDS = (
    (_names("test tests spec e2e pytest jest vitest coverage t"), ClaimKind.TESTS, "test"),
    (_names("typecheck types type tsc mypy pyright"), ClaimKind.LINT, "typecheck"),
    (_names("fmt format prettier"), ClaimKind.LINT, "format"),
    (_names("lint eslint ruff clippy vet"), ClaimKind.LINT, "lint"),
    (_names("build compile assemble bundle"), ClaimKind.BUILD, "build"),
    (_names("deploy publish release"), ClaimKind.SHIPPED, "deployed"),
)
_EVERYTHING = _names("check ci verify validate precommit preflight")
_NO_NARROWER = _names("test tests t run all ci full once coverage cov race pytest jest vitest sh")
_NO_RUN = _names(
    "--help -h --version --collect-only --co --list --listTests -list --no-run --dry-run --fixtures"
)
_NARROWING = _names(
    "-k -m -run -skip -t -g --grep --testNamePattern --test-name-pattern --testPathPattern"
    " --testPathPatterns --deselect --ignore --filter -F --package --test --tests -Dtest --project"
    " --lf --last-failed --onlyChanged --changed --lib --doc --shard -pl -short"
)
_WITH_VALUE = _names(
    "-n -c -o -W -p -s -e -j -r -C -timeout -count -tags -parallel -coverprofile --tb --maxfail"
    " --timeout --config --reporter --cov --cov-report --durations --junitxml --rootdir --features"
    " --manifest-path --maxWorkers --workers --format --import --require --test-reporter --settings"
    " --test-threads --color --dist --prefix --cwd --dir --target --verbosity"
)
_WHOLE = _names(". ./... ... //... all test tests spec src __tests__ run discover")


def jobs_of(words: list[str]) -> list[CommandPurpose]:
    words = unwrapped(words)
    if not words or not _NO_RUN.isdisjoint(words):
        return []
    name, *rest = words
    if name == "git":
        rest = past_options(rest, "-C -c")
    for length in (2, 1, 0):
        if action := _SHIPPING.get(" ".join([name, *rest[:length]])):
            return [CommandPurpose(ClaimKind.SHIPPED, action)]
    if name in PASSIVE or rest[:1] in (["version"], ["help"], ["linters"]):
        return []
    rest = rest[name == "cargo" and "".join(rest[:1]).startswith("+") :]
    return _known(name, rest) or _script(name, rest) or [CommandPurpose(ClaimKind.VERIFIED, name)]


def _known(name: str, rest: list[str]) -> list[CommandPurpose]:
    pair = f"{name} {rest[0]}" if rest else ""
    if pair == "sayso check":
        return [CommandPurpose(ClaimKind.TESTS, "sayso")]
    if pair == "go test" and "-c" in rest:
        return [CommandPurpose(ClaimKind.BUILD, name)]
    if name in _RUNNERS or pair in _RUNNERS:
        return [
            CommandPurpose(ClaimKind.TESTS, name, _selection(name, rest[name not in _RUNNERS :]))
        ]
    if name in ("node", "tsx") and "--test" in rest:
        return [
            CommandPurpose(
                ClaimKind.TESTS, "node", _selection(name, [w for w in rest if w != "--test"])
            )
        ]
    if name == "tsc" or pair == "cargo check":  # each shows that the code compiles, too
        tool = name if name == "tsc" else "check"
        return [CommandPurpose(ClaimKind.LINT, tool), CommandPurpose(ClaimKind.BUILD, name)]
    if pair in ("ruff format", "biome format"):
        return [CommandPurpose(ClaimKind.LINT, "format")]
    if name in _LINTERS or pair in _LINT_VERBS:
        return [CommandPurpose(ClaimKind.LINT, name if name in _LINTERS else rest[0])]
    if name in _BUILDERS or pair in _BUILDERS:
        return [CommandPurpose(ClaimKind.BUILD, name)]
    if rest[:1] in (["build"], ["deploy"], ["publish"]) and name not in _TASK_RUNNERS:
        return [
            CommandPurpose(ClaimKind.BUILD, name)
            if rest[0] == "build"
            else CommandPurpose(ClaimKind.SHIPPED, "deployed")
        ]
    return []


def _script(name: str, rest: list[str]) -> list[CommandPurpose]:
    """A project's own script or task, known only by its name."""
    if name in _INTERPRETERS:
        if not rest or {"-c", "-e", "-", "-n"} & set(rest[:1]):
            return []
        file, *rest = past_options(rest, "") or [""]
        return _known(program_name(file), rest) or _file(program_name(file), rest)
    if name not in _TASK_RUNNERS:
        return _file(name, rest)
    tasks = past_options(rest, _TASK_OPTIONS)
    if tasks[:1] in (["run"], ["run-script"], ["task"], ["exec"]):
        tasks = past_options(tasks[1:], _TASK_OPTIONS)
    options = rest[: len(rest) - len(tasks)]
    if name in ("mvn", "mvnw", "gradle", "gradlew"):
        return _java(name, rest)
    if not tasks:
        return [CommandPurpose(ClaimKind.BUILD, "build")] if name.endswith("make") else []
    if name in _PACKAGE_MANAGERS and tasks[0] in ("ci", "install", "add") and "run" not in options:
        return []
    if name in _PACKAGE_MANAGERS and tasks[0] != "build" and (found := _known(tasks[0], tasks[1:])):
        return found
    if name in ("make", "gmake", "turbo"):
        targets = [word for word in tasks if word[:1] != "-" and "=" not in word]
        settings = [word for word in tasks if "=" in word]
        return [job for target in targets for job in _named(target, options + settings)]
    flags = [word for word in options if word not in ("run", "run-script", "task", "exec")]
    return _named(tasks[0], [w.replace("--workspace", "--filter") for w in flags] + tasks[1:])


def _file(name: str, rest: list[str]) -> list[CommandPurpose]:
    jobs = _named(name.rpartition(".")[0], rest)
    if jobs and jobs[0].tool == ANY:  # `validate.py` may check anything: only its output can tell
        return [CommandPurpose(ClaimKind.VERIFIED, name), jobs[0]]
    return [job._replace(tool=FILE) if job.kind is ClaimKind.TESTS else job for job in jobs]


def _named(script: str, rest: list[str]) -> list[CommandPurpose]:
    words = script.translate(str.maketrans(":-_./", "     ")).lower().split()
    for word in words:
        for names, kind, tool in _SCRIPT_WORDS:
            if word in names:
                own = () if _NO_NARROWER.issuperset(words) else (script,)
                return [
                    CommandPurpose(
                        kind, tool, own + _selection("", rest) if kind is ClaimKind.TESTS else ()
                    )
                ]
    if words and _EVERYTHING.issuperset(set(words) - {"all", "run"}) and words != ["run"]:
        return [
            CommandPurpose(kind, ANY) for kind in (ClaimKind.TESTS, ClaimKind.LINT, ClaimKind.BUILD)
        ]
    return []


def _java(name: str, rest: list[str]) -> list[CommandPurpose]:
    tasks = {word.rpartition(":")[2] for word in rest}
    skipped = "-x" in rest or any(w.startswith(("-DskipTests", "-Dmaven.test.skip")) for w in rest)
    testing = tasks & {"test", "verify", "package", "install", "check", "build"}
    jobs = []
    if testing and not skipped:
        options = [w for at, w in enumerate(rest) if w[:1] == "-" or rest[at - 1] in _NARROWING]
        modules = tuple(word for word in rest if word.endswith(":test"))
        jobs.append(CommandPurpose(ClaimKind.TESTS, name, modules + _selection(name, options)))
    if testing or tasks & {"compile", "assemble", "compileJava", "compileKotlin"}:
        jobs.append(
            CommandPurpose(ClaimKind.BUILD, "maven" if name.startswith("mvn") else "gradle")
        )
    return jobs


def _is_everything(target: str) -> bool:
    return target in _WHOLE or (target.removeprefix("./").rstrip("/") or ".") in _WHOLE


def _selection(runner: str, words: list[str]) -> tuple[str, ...]:
    chosen, rest = [], iter(words)
    for word in rest:
        option, equals, value = word.partition("=")
        if option in _NARROWING or (runner, option) in (("cargo", "-p"), ("unittest", "-p")):
            chosen.append(value if equals else next(rest, option))
        elif word in _WITH_VALUE and (runner, word) != ("pytest", "-s"):
            next(rest, None)
        elif word[:1] != "-" and not word.isdigit() and not _is_everything(word):
            chosen.append(word)
    if runner == "go" and not any(word.endswith("...") for word in words):
        return tuple(chosen) or (".",)  # with no pattern, go tests one package
    return tuple(chosen)
