"""What the command runner knows of Maven and Gradle."""

import posixpath
import re
import shlex

from sayso import process
from sayso.git import Tree
from sayso.runners.base import Job, LoadError, Outcome, Run, files_named, within
from sayso.runners.toolchain import outermost
from sayso.shell import simple_words

SOURCES = (".java", ".kt", ".scala", ".groovy")
_GRADLE_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
MANIFESTS = ("pom.xml", *_GRADLE_FILES)
_TOOLS = {"mvn": "maven", "mvnw": "maven", "gradle": "gradle", "gradlew": "gradle"}
_MAX_SELECTED = 200
_SOURCE = r"(/[^\n:]+\.(?:java|kt|scala|groovy))"
_COMPILE_ERROR = re.compile(
    rf"^(?:\[ERROR\] {_SOURCE}:|e: (?:file://)?{_SOURCE}:|(?::\w+)*{_SOURCE}:(?=\d+: error:))(.*)",
    re.M,
)
_TEST_PLUGIN = re.compile(
    rb"<plugin>(?:(?!</?plugin>).){0,500}?maven-(?:surefire|failsafe)-plugin.*?</plugin>", re.S
)
# An indented "test {" may be a source set.
_GRADLE_TEST_BLOCK = re.compile(
    rb"^(?:test|[ \t]*tasks\.(?:test|withType[<(]Test\b[^{\n]*"
    rb"|(?:named|getByName)(?:<Test>)?\(.test.[^{\n]*))[ \t]*\{",
    re.M,
)
_MAY_NOT_RUN = re.compile(
    r"\b(abstract|interface)\b|@(Disabled|Enabled|Ignore|Tag|Category)|assume"
)
_TROUBLE = {
    r"forked VM terminated without|Gradle Test Executor \d+' finished with non-zero": (
        "The test JVM ended before its tests did. Look for System.exit or a crash."
    ),
    r"Could not (resolve|transfer) |could not be resolved|Non-resolvable|No plugin found": (
        "The build cannot fetch its dependencies. Run it once where it can reach them."
    ),
    r"JAVA_HOME (is not set|is set to an invalid|environment variable is not)": (
        "The build finds no Java. Install a JDK, or set JAVA_HOME."
    ),
}
# Gradle may restore a test task's reports from its build cache, and run no test.
_GRADLE_INIT = """allprojects {
    tasks.withType(Test) {
        outputs.upToDateWhen { false }
        outputs.cacheIf { false }
        filter.failOnNoMatchingTests = false
    }
}
"""


def builds(tree: Tree) -> list[tuple[str, str]]:
    """The folder and test command of each build that is not a module of another."""
    tests = [path for path in tree.entries if path.endswith(SOURCES) and "test" in path.lower()]
    roots = outermost(files_named(tree, *MANIFESTS))
    return [(r, f"{_program(tree, r)} test") for r in roots if any(within(t, r) for t in tests)]


def _program(tree: Tree, root: str) -> str:
    pom, gradlew = (posixpath.join(root, name) for name in ("pom.xml", "gradlew"))
    program = "mvn" if pom in tree and gradlew not in tree else "gradle"
    if wrapper := tree.entries.get(posixpath.join(root, f"{program}w")):
        return f"./{program}w" if wrapper.mode == "100755" else f"sh {program}w"
    return program


def tool(command: str) -> str | None:
    """ "maven" or "gradle", for a command that is one call of either."""
    words = [word for word in simple_words(command) if word != "sh" and "=" not in word]
    return _TOOLS.get(posixpath.basename(words[0])) if words else None


def command_line(job: Job) -> str:
    """The suite's command, made to go on after a failure and to run the job's classes."""
    command = job.suite.command.strip()
    words, classes = simple_words(command), _classes(job)
    match tool(command):
        case "maven":
            # These would put each side's build in the user's own repository, or a server's.
            command = re.sub(r"(?<=\s)(install|deploy)(?=\s|$)", "verify", command)
            extra = ["--batch-mode", "-Dmaven.test.failure.ignore=true"]
            # -Dtest would hand Failsafe's tests to Surefire, or replace the user's own choice.
            if classes and "test" in words and not any(w.startswith("-Dtest=") for w in words):
                extra += [f"-Dtest={','.join(f'{name},{name}$*' for name in classes)}"]
                extra += ["-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false"]
        case "gradle":
            init = job.scratch / "init.gradle"
            init.write_text(_GRADLE_INIT)
            # --tests belongs to the task before it, and Android's `test` does not take it.
            takes_filter = words[-1] == "test" and not job.snapshot.tree.mentioning(
                ["android"], ["*.gradle", "*.gradle.kts"]
            )
            extra = [w for name in classes if takes_filter for w in ("--tests", f"*{name}*")]
            extra += ["--continue", "--console=plain", "--no-daemon", "--init-script", str(init)]
        case _:
            return command
    return f"{command} {shlex.join(extra)}"


def compile_errors(job: Job, done: process.Finished) -> list[LoadError]:
    """One error for the whole suite: a file that does not compile stops its module and the rest."""
    if done.ok or not tool(job.suite.command):
        return []
    lines = dict.fromkeys(
        f"{job.snapshot.relative(path) or path}:{match[4][:300].rstrip()}"
        for match in _COMPILE_ERROR.finditer(done.output)
        for path in filter(None, match.groups()[:3])
    )
    return [LoadError(job.suite.root, "\n".join(list(lines)[:6]))] if lines else []


def trouble(job: Job, done: process.Finished) -> str:
    if tool(job.suite.command):
        for position, (pattern, problem) in enumerate(_TROUBLE.items()):
            # Maven exits 0 after a JVM's early end, since it was told to ignore failures.
            if (position == 0 or not done.ok) and re.search(pattern, done.output):
                return problem
    return ""


def silent_exit(job: Job, run: Run) -> str:
    """Gradle passes when a test JVM exits with 0, and may just leave the class out."""
    if tool(job.suite.command) != "gradle" or job.selective:
        return ""
    tree, patterns = job.snapshot.tree, [f"*{suffix}" for suffix in SOURCES]
    if not tree.mentioning(["System.exit(0)", "exitProcess(0)", ".halt(0)"], patterns):
        return ""
    reported = {case.path for case in run.cases.values() if case.outcome is not Outcome.SKIPPED}
    for path in tree.mentioning(["@Test", "junit.Test"], patterns):
        ours = within(path, job.suite.root) and "/src/test/" in f"/{path}"
        if ours and path not in reported and not may_not_run(path, tree):
            return f"No test of {path} finished. Look for a test that reaches System.exit."
    return ""


def may_not_run(path: str, tree: Tree) -> bool:
    """Whether a JVM file may hold tests that the `test` task is not meant to run."""
    if not path.endswith(SOURCES):
        return False
    is_unit_test = "/src/test/" in f"/{path}" and not re.search(r"(IT|ITCase)\.\w+$", path)
    return not is_unit_test or bool(_MAY_NOT_RUN.search(tree.text(path)))


def mix(path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
    """A build file with the other version's settings for Surefire, Failsafe or Gradle's tests."""
    if code is None or tests is None or posixpath.basename(path) not in MANIFESTS:
        return code
    if path.endswith("pom.xml"):
        theirs = iter(_TEST_PLUGIN.findall(tests))
        return _TEST_PLUGIN.sub(lambda _: next(theirs, b""), code)
    ours, others = _gradle_parts(code), _gradle_parts(tests)
    blocks = iter(others[1::2])
    mixed = b"".join(next(blocks, b"") if at % 2 else part for at, part in enumerate(ours))
    return b"\n".join([mixed, *blocks])


def _gradle_parts(script: bytes) -> list[bytes]:
    """A script cut in turn into what is not, and what is, a block that sets up the test task."""
    parts, at = [], 0
    while start := _GRADLE_TEST_BLOCK.search(script, at):
        depth, end = 0, len(script)
        for brace in re.compile(rb"[{}]").finditer(script, start.start()):
            depth += 1 if brace[0] == b"{" else -1
            if depth == 0:
                end = brace.end()
                break
        parts += [script[at : start.start()], script[start.start() : end]]
        at = end
    return [*parts, script[at:]]


def _classes(job: Job) -> list[str]:
    """The job's test classes; none where everything has to run."""
    paths = {*job.files, *(case.path or "" for case in job.cases)}
    if len(paths) > _MAX_SELECTED or not all(path.endswith(SOURCES) for path in paths):
        return []
    return sorted({posixpath.splitext(posixpath.basename(path))[0] for path in paths})
