import os
from pathlib import Path

import pytest

from sayso.runners.base import Suite
from sayso.runners.command import COMMAND, last_resort
from support import jobs
from support.tools import need

GREEN = '<testsuite><testcase name="adds"/></testsuite>'
DEBIAN = Path("/usr/share/maven-repo")
ON_REQUEST = "CI has no Maven or Gradle. Set SAYSO_TESTS_JAVA=1: see docs/other-runners.md"
POM = """
    <project><modelVersion>4.0.0</modelVersion>
      <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
      <properties>
        <maven.compiler.source>8</maven.compiler.source>
        <maven.compiler.target>8</maven.compiler.target>
      </properties>
      <dependencies><dependency>
        <groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>
      </dependency></dependencies>
    </project>
    """
GRADLE = """
    apply plugin: 'java'
    dependencies {
        testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar')
    }
    """


def test_an_old_green_report_is_not_read(project):
    project.write({"junit.xml": GREEN, "target/surefire-reports/TEST-a.xml": GREEN})
    run = jobs.run(project, COMMAND, command="echo broken; exit 3")
    (case,) = run.cases.values()
    assert run.exit_status_only
    assert (case.outcome, case.message) == ("failed", "exit status 3\nbroken")


def test_a_report_written_again_with_the_same_content_is_read(project):
    project.write({"junit.xml": GREEN, "green": GREEN})
    run = jobs.run(project, COMMAND, command="cat green > junit.xml; echo '<x/>' > report.xml")
    assert (jobs.outcomes(run), run.exit_status_only, run.problem) == (
        {"adds": "passed"},
        False,
        "",
    )


def test_a_failure_that_the_report_does_not_show_is_a_case_of_its_own(project):
    project.write({"green": GREEN})
    run = jobs.run(project, COMMAND, command="cp green junit.xml; false")
    assert jobs.outcomes(run) == {"adds": "passed", "the test command": "failed"}


def test_named_reports_are_read_and_must_be_written(project):
    project.write({"green": GREEN})
    suite = Suite(COMMAND, "", "mkdir -p o/p; cp green o/p/q.xml", True, ("o/**.xml",))
    assert jobs.outcomes(jobs.run(project, COMMAND, suite=suite)) == {"adds": "passed"}
    suite = Suite(COMMAND, "", "true", True, ("o/*.xml",))
    assert "wrote no o/*.xml" in jobs.run(project, COMMAND, suite=suite).problem


@pytest.mark.parametrize("command", ["no-such-runner", "./not-executable", "make test"])
def test_a_missing_runner_is_a_problem_with_a_remedy(project, command):
    project.write({"not-executable": "", "Makefile": "test:\n\tno-such-runner\n"})
    run = jobs.run(project, COMMAND, command=command)
    assert "checks.test" in run.problem
    assert not run.cases


def test_a_timeout_is_no_pass(project):
    assert "checks.timeout" in jobs.run(project, COMMAND, command="sleep 60", timeout=0.2).problem


def test_builds_are_detected_once_with_their_wrappers(project):
    files = ["api/pom.xml", "api/core/pom.xml", "api/core/src/test/ATest.java", "bare/pom.xml"]
    files += ["app/settings.gradle.kts", "app/gradlew", "app/x/src/test/ATest.kt"]
    project.write(dict.fromkeys(files, ""))
    found = [(suite.root, suite.command) for suite in COMMAND.detect(jobs.head_tree(project))]
    assert found == [("api", "mvn test"), ("app", "sh gradlew test")]


@pytest.mark.parametrize(
    ("makefile", "commands"),
    [
        ("check:\nall test: build\n", ["make test"]),
        ("check::\r\n", ["make check"]),
        (".PHONY: test\ntest := 1\n# test:\n", []),
    ],
)
def test_a_makefile_is_the_last_resort(project, makefile, commands):
    project.write({"Makefile": makefile})
    assert [suite.command for suite in last_resort(jobs.head_tree(project))] == commands


def test_surefires_settings_come_from_the_tests_side():
    plugin = b"<plugin><artifactId>maven-surefire-plugin</artifactId>%s</plugin>"
    old, new = b"<v>1</v>" + plugin % b"", b"<v>2</v>" + plugin % b"<skipTests>true</skipTests>"
    assert COMMAND.mix("pom.xml", new, old) == b"<v>2</v>" + plugin % b""


def java(name, body):
    test = f"public class {name} {{ @org.junit.Test public void works() {{ {body} }} }}"
    return {f"src/test/java/shop/{name}.java": f"package shop; {test}"}


@pytest.mark.skipif(not os.environ.get("SAYSO_TESTS_JAVA"), reason=ON_REQUEST)
@pytest.mark.parametrize("tool", ["mvn", "gradle"])
def test_a_real_java_build(project, tmp_path, tool):
    need(tool)
    command = f"gradle --offline -g {tmp_path}/gradle test"
    if tool == "mvn":
        command = f"mvn -o -Dmaven.repo.local={DEBIAN} test"
    project.write({"pom.xml": POM, "build.gradle": GRADLE} | java("OtherTest", ""))
    project.write(java("CartTest", "org.junit.Assert.assertEquals(1, 2);"))
    path = "src/test/java/shop/CartTest.java"
    run = jobs.run(project, COMMAND, command=command, files=[path])
    assert jobs.outcomes(run) == {f"{path}::CartTest::works": "failed"}, run.output
    project.write(java("CartTest", "missing();"))
    run = jobs.run(project, COMMAND, command=command)
    assert [error.message.partition(":")[0] for error in run.load_errors] == [path], run.output
    project.write(java("CartTest", "System.exit(0);"))
    run = jobs.run(project, COMMAND, command=command)
    assert "System.exit" in run.problem


def test_a_file_that_jest_cannot_load_is_missed_in_its_report(project):
    report = '<testsuite><testcase name="old"><failure/></testcase></testsuite>'
    project.commit({".gitignore": "node_modules\n", "package.json": "{}", "a.test.js": "nope();"})
    command = f"echo '{report}' > junit.xml; {need('jest')} --no-cache"
    (error,) = jobs.run(project, COMMAND, command=command).load_errors
    assert (error.path, error.message) == ("a.test.js", "ReferenceError: nope is not defined")
