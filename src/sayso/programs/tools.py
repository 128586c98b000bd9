"""The programs that agents and CI run: what each is for, and what it prints. Data."""

from sayso.programs import ClaimKind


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
    "go+vet go+fmt cargo+clippy cargo+fmt deno+lint deno+check next+lint astro+check"
)
_BUILDERS = _names(
    "webpack rollup esbuild tsup ninja gcc clang javac rustc xcodebuild build py_compile"
    " compileall go+install cmake+--build"
) | {"g++", "clang++"}
# By a program's name, or that and its first argument: each kind of work, and the tool that does it.
PROGRAMS: dict[str, dict[ClaimKind, str]] = {
    **{call: {ClaimKind.TESTS: call.split()[0]} for call in _RUNNERS},
    **{call: {ClaimKind.LINT: call.split()[-1]} for call in _LINTERS | _LINT_VERBS},
    **{call: {ClaimKind.BUILD: call.split()[0]} for call in _BUILDERS},
    "ruff format": {ClaimKind.LINT: "format"},
    "biome format": {ClaimKind.LINT: "format"},
    "tsc": {ClaimKind.LINT: "tsc", ClaimKind.BUILD: "tsc"},
    "cargo check": {ClaimKind.LINT: "check", ClaimKind.BUILD: "cargo"},
    "sayso check": {ClaimKind.TESTS: "sayso"},
}
# The same, where an option decides.
WITH_OPTION = {
    "go test": ("-c", {ClaimKind.BUILD: "go"}),
    "node": ("--test", {ClaimKind.TESTS: "node"}),
    "tsx": ("--test", {ClaimKind.TESTS: "node"}),
}
SHIPPING = {
    "committed": _names("git+commit git+cherry-pick git+revert"),
    "pushed": _names("git+push"),
    "merged": _names("git+merge git+rebase git+pull gh+pr+merge glab+mr+merge"),
    "pull-request": _names("gh+pr+create glab+mr+create"),
    "deployed": _names("gh+release+create kubectl+apply terraform+apply helm+upgrade vercel"),
}
PACKAGE_MANAGERS = _names("npm pnpm yarn bun")
MANY_TARGETS = _names("make gmake turbo")
# In these, a later phase such as `package` takes in the earlier ones.
PHASED = {"mvn": "maven", "mvnw": "maven", "gradle": "gradle", "gradlew": "gradle"}
TESTING_PHASES = _names("test verify package install check build")
BUILDING_PHASES = TESTING_PHASES | _names("compile assemble compileJava compileKotlin")
SKIPS_TESTS = ("-x", "-DskipTests", "-Dmaven.test.skip")
TASK_RUNNERS = PACKAGE_MANAGERS | MANY_TARGETS | {*PHASED}
TASK_RUNNERS |= _names("just task mise rake nx hatch poe invoke composer deno")
RUN_VERBS = _names("run run-script task exec")
TASK_OPTIONS = "-C -f -j --prefix --cwd --dir -w --workspace --filter -F -pl -p -x"
INTERPRETERS = _names("python node tsx ts-node ruby php bash sh zsh")
SCRIPT_WORDS = (
    (_names("test tests spec e2e pytest jest vitest coverage t"), ClaimKind.TESTS, "test"),
    (_names("typecheck types type tsc mypy pyright"), ClaimKind.LINT, "typecheck"),
    (_names("fmt format prettier"), ClaimKind.LINT, "format"),
    (_names("lint eslint ruff clippy vet"), ClaimKind.LINT, "lint"),
    (_names("build compile assemble bundle"), ClaimKind.BUILD, "build"),
    (_names("deploy publish release"), ClaimKind.SHIPPED, "deployed"),
)
EVERYTHING = _names("check ci verify validate precommit preflight")
NO_NARROWER = _names("test tests t run all ci full once coverage cov race pytest jest vitest sh")
NO_RUN = _names(
    "--help -h --version --collect-only --co --list --listTests -list --no-run --dry-run --fixtures"
)
NARROWING = _names(
    "-k -m -run -skip -t -g --grep --testNamePattern --test-name-pattern --testPathPattern"
    " --testPathPatterns --deselect --ignore --filter -F --package --test --tests -Dtest --project"
    " --lf --last-failed --onlyChanged --changed --lib --doc --shard -pl -short"
)
WITH_VALUE = _names(
    "-n -c -o -W -p -s -e -j -r -C -timeout -count -tags -parallel -coverprofile --tb --maxfail"
    " --timeout --config --reporter --cov --cov-report --durations --junitxml --rootdir --features"
    " --manifest-path --maxWorkers --workers --format --import --require --test-reporter --settings"
    " --test-threads --color --dist --prefix --cwd --dir --target --verbosity"
)
WHOLE = _names(". ./... ... //... all test tests spec src __tests__ run discover")
# Options that change how a run looks or how fast it is, and leave no test out of a green one.
KEEPS_ALL_TESTS = (
    r"-[qvxsb]+|-r[a-zA-Z]*|-[nj]\w*|-[mpW]|--|-(?:race|count|cover\w*|timeout|parallel|json)"
    r"|--(?:quiet|silent|verbos\w+|tb|(?:no-)?colou?rs?|(?:no-)?cov[\w-]*|(?:test-)?reporter|bail"
    r"|no-header|no-fail-fast|failfast|exitfirst|maxfail|durations|disable-warnings|timeout|ci|run"
    r"|watch(?:All)?|runInBand|maxWorkers|junit-?xml|all|workspace|locked|offline|nocapture)"
)
# A runner's own reading of an option, where it differs from the lists above.
OWN_NARROWING = {"cargo": {"-p"}, "unittest": {"-p"}}
OWN_FLAGS = {"pytest": {"-s"}}
ONE_PACKAGE = ("go",)  # with no `...` pattern, it tests one package
COMPILING = _names("go cargo mvn mvnw gradle gradlew dotnet swift gotestsum")  # before they test
ONE_SUMMARY = _names("pytest unittest jest vitest")  # which tells of the whole run
LINT_SCRIPTS = _names("lint pre-commit golangci-lint")  # these may run any linter
SCRIPT_LANGUAGES = _names("python node ruby")
STREAM_EDITORS = _names("sed perl")
WRITING_CALLS = (".write(", "write_text(", "writeFile", "write_bytes(")

# Each pattern comes after words of which a line must hold one. Compiling every pattern would take
# longer than the rest of the hook, and this way only those of the runner at hand are compiled.
TALLIES = (
    # pytest, Playwright, Mocha, Bun
    (
        (" pass", " fail", " error", " skipped", " deselected"),
        r"(?:\d+ [a-z]+(?:, | \| )?)+(?: in [\d.]+ ?m?s.*| \([\d.]+ ?m?[sm]?\))?$",
    ),
    # Jest, Vitest, cargo, nextest, Deno
    (("Test", "test result", " | ", "Summary"), r"(?:Tests?(?: Suites| Files)?:? +\d|test result: "
     r"|(?:ok|FAILED) \| \d|Summary \[)"),
    # RSpec, Minitest, ExUnit, Gradle, Jasmine, Bats
    ((" failure", "tests completed"),
     r"(?:\d+ doctests?, )?\d+ (?:example|run|test|spec)s?\b.*, \d+ fail"),
)  # fmt: skip
COUNT = r"(\d+) (pass|fail|error|examples?,|runs?,|tests?,|specs?,|tests completed)"
# node:test and TAP, Maven and PHPUnit, dotnet: the word comes before the number.
LABELLED = (
    (("pass ", "fail "), r"[#ℹ] (?:pass +(?P<passed>\d+)|fail +(?P<failed>\d+))$"),
    (("Tests run: ",), r"(?:\[\w+\] )?Tests run: (?P<passed>\d+), Failures: (?P<failed>\d+), "
     r"Errors: (?P<errors>\d+), Skipped: (?P<skipped>\d+)$"),
    (("Failed: ",), r"\w+! +- Failed: +(?P<failed>\d+), Passed: +(?P<passed>\d+)"),
    (("OK (",), r"OK \((?P<passed>\d+) tests?,"),
)  # fmt: skip
RAN_THEN_OK = r"(?m)^Ran (?P<ran>\d+).*\nOK(?:.*skipped=(?P<skipped>\d+))?.*"  # unittest
NONE_FAILED = r"(?m)^0 fail\n(?:.*\n){0,2}Ran [1-9]\d* tests? across.*"  # Bun, less its passes
COUNTS_FILES = ("Test Suites", "Test Files")
PASSED_TEST = (("--- PASS: ",), "--- PASS: ")  # go counts nothing itself
FAILED_TEST = (
    ("FAIL", "ERROR", "(fail)", "not ok"),
    r"(?:--- FAIL: |FAILED (?=\S+::)|ERROR (?=\S+\.py)|(?:FAIL|ERROR): (?=\w+ \()|\(fail\) "
    r"|test (?=\S+ \.\.\. FAILED)|FAIL +(?=\S+\.\w+))(\S+)",
)
_BUILD_FAILED = (
    ("rror", "ERROR", "ailed", "FAIL"),
    r"error(?:\[E\d+\]|: could not compile)|\S+ ?[-:]? error TS\d+|Failed to compile"
    r"|(?:\[\w+\] )?BUILD FAIL|.{0,9}Build (?:failed|error)|error during build",
)
_TASK_FAILED = (
    ("rror", "ERROR", "ELIFECYCLE"),
    r"g?make(?:\[\d+\])?: \*\*\* .*Error \d+$|ERROR task failed|ELIFECYCLE"
    r"|error: script .* exited with code|npm (?:error|ERR!) Lifecycle",
)
_GO_DIAGNOSTIC = ((".go:",), r"\S+\.go:\d+:\d+: ")
BAD = {
    ClaimKind.TESTS: (
        (("FAIL",), r"FAIL(?:\t|$| +\S+ +[\d\[])|FAILED \(\w+=|FAILURES!|(?:\[\w+\] )?BUILD FAIL"),
        (("during collection", "tests failed"), r"!+ Interrupted|\d+% tests passed, [1-9]"),
        (("could not compile",), "error: "),
    ),
    ClaimKind.LINT: (
        (("rror", "issues", "ould "), r"Found [1-9]\d* errors?\b(?!.* 0 remaining)|[1-9]\d* issues:"
         r"|✖ \d+ problems? \([1-9]|[1-9]\d* errors?, \d+ warn|Would reformat|\[warn\] Code style"),
        _GO_DIAGNOSTIC, _BUILD_FAILED, _TASK_FAILED,
    ),
    ClaimKind.BUILD: (_GO_DIAGNOSTIC, _BUILD_FAILED, _TASK_FAILED),
}  # fmt: skip
_BUILT = (
    ("Finished", "BUILD SUCC", "uccess", "uilt in", "Build ", "prerendered"),
    r"Finished `?(?:dev|release|test)|(?:\[\w+\] )?BUILD SUCCESS|.{0,9}built in \d|Build succeeded"
    r"|Successfully built|.{0,40}[Cc]ompiled successfully|.{0,9}Build (?:complete|success)"
    r"|. +\(\w+\) +prerendered",
)
GOOD = {
    ClaimKind.TESTS: (
        (("ok", "PASS"), r"ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*no tests to run)|PASS$"),
        (("tests passed", "BUILD SUCC"), r"100% tests passed|(?:\[\w+\] )?BUILD SUCCESS"),
    ),
    ClaimKind.LINT: (
        (("passed!", "issues", "remaining", "0 errors", "formatted", "Prettier", "No ", "offenses"),
         r"All checks passed!|Success: no issues|0 issues\.|(?:Found )?0 errors|All matched files"
         r"|\d+ files? already formatted|. No ESLint|Checked \d+ files?.*No fixes|.*no offenses"
         r"|. \d+ problems? \(0 errors|Found .* 0 remaining"),
        _BUILT,
    ),
    ClaimKind.BUILD: (_BUILT,),
}  # fmt: skip
EMPTY = (
    ("no test", "No test", "Ran 0", "NO TESTS"),
    r"no tests ran|(?:\[INFO\] )?No tests? (?:files )?(?:found|to run)|Ran 0 tests|NO TESTS RAN"
    r"|(?:ok|\?)\s.*\[no test|testing: warning: no tests",
)
SHIPPED = {
    "committed": (
        r"\[.+ [0-9a-f]{7,}\] ",
        r"nothing (?:added )?to commit|no changes added to commit|fatal: |husky - .* failed",
    ),
    "pushed": (
        r"[+*]? *(?:[0-9a-f]{7,}\.\.\.?[0-9a-f]{7,}|\[new \w+\]) .*->|Everything up-to-date",
        r"! \[(?:remote )?rejected\]|error: (?:failed to push|src refspec)|fatal: ",
    ),
    "pull-request": (r"https://\S+/(?:pull|merge_requests)/\d+$", r"pull request create failed"),
    "merged": (r"Merge made by|Fast-forward|Successfully rebased|.{0,20}[Mm]erged pull", r"(?!)"),
    "deployed": (r"(?!)", r"(?!)"),
}
NEVER_STARTED = (
    r"(?i)command not found|: not found|No module named '?(?:pytest|ruff|mypy)|missing script"
    r"|no rule to make|no task .* found|no such file or directory|unknown (?:flag|option)"
    r"|unrecognized arg|operation not permitted|script not found|directory not found"
    r"|does not contain (?:main module|package)|no Go files|is not recognized as"
)
SETUP_FAILED = r"FAIL$|.*\[setup failed\]"  # go, of a package that is not there
LINTERS_TALLY = r"\d issues:|\d problems? \(|Found \d"
WHOLE_RUN = r"Tests|\d+ passed.* in "  # Jest, Vitest, pytest; go prints a line for each package
# How some lines start.
UNCOUNTED = ("ok", "PASS")  # go's subtests can be counted many ways
COMPILED = ("ok  \t", "test result: ")
ECHOED_SCRIPT = ("> echo ", "$ echo ", "echo ")  # npm, Bun and make print what they run
FRAMING = ("$ ", "> ", "(Bash completed with no output)", "Finished in")
SCRATCH = ("/tmp/", "/var/folders/", "/dev/", "~", "$")
# A program that ended on an error that it did not handle: Python, Go, Rust, Node and Java.
CRASHED = (
    r"(?m)^(?:Traceback \(most recent call|panic: |thread '.*panicked at|Node\.js v\d"
    r"|Exception in thread |Segmentation fault)"
)
TASK_FAILED = _TASK_FAILED[1]
# These run programs that sayso does not see.
RUN_OTHERS = _names("docker docker-compose podman kubectl ssh act vagrant devcontainer tmux")
USES = {
    "curl": r"\bcurl\b",
    "browser": r"(?i)playwright|puppeteer|selenium|cypress|chrom|firefox|browse|screenshot|e2e"
    r"|\bopen +\S*(?:http|\.html)|sayso (?:check|review)",
}
