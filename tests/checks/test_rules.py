from sayso.checks import rules
from sayso.git import change
from sayso.report import Result
from support.checks import run_check

CONFIG = """
    [[rules]]
    pattern = "SELECT \\\\*"
    paths = ["docs/"]
    message = "Name the columns."

    [[rules]]
    paths = ["legal/**"]
    message = "Ask a lawyer."
"""
FILES = {"docs/a.md": "SELECT * old\n", "legal/a.md": "a\n", "legal/b.md": "b\n"}


def found(report):
    findings = [f for f in report["findings"] if f["source"] == "rules"]
    return [(f["path"], f["line"], f["message"]) for f in findings]


def test_breaking_a_rule_fails_even_when_the_change_removes_it(project):
    project.commit({"sayso.toml": CONFIG, **FILES})
    project.write({"sayso.toml": "", "docs/a.md": "SELECT * old\nSELECT * new\n"})
    project.write({"legal/a.md": None, "legal/b.md": None, "b.md": "b\n"})
    report = project.check()
    assert report.verdict == "fail"
    assert report.check("rules")["summary"] == "2 rules broken in 3 places"
    assert found(report) == [
        ("docs/a.md", 2, "Name the columns."),
        ("b.md", None, "Ask a lawyer."),
        ("legal/a.md", None, "Ask a lawyer."),
    ]


def test_old_lines_and_other_paths_break_no_rule(project):
    project.commit({"sayso.toml": CONFIG, **FILES})
    project.write({"docs/a.md": "SELECT * old\nmore\n", "notes.md": "SELECT *\n"})
    assert run_check(rules.check, project).checks[0].verdict == "pass"


def test_without_rules_there_is_no_such_check(project):
    project.commit(FILES)
    project.write({"notes.md": "Hello\n"})
    assert run_check(rules.check, project) == Result()


def test_a_moved_file_is_new_to_a_rule_that_it_moves_into(project):
    project.commit(
        {"sayso.toml": CONFIG, "q.md": "SELECT * q\n", "c.md": "c\n", "d.md": "d\n", **FILES}
    )
    for old, new in {"q.md": "docs/q.md", "c.md": "legal/c.md", "d.md": "e.md"}.items():
        project.git("mv", old, new)
    project.write({"legal/a.md": "edited\n", "legal/b.md": None, "legal/new.md": "new\n"})
    assert {
        f.path: (f.rule, f.subject, f.evidence) for f in run_check(rules.check, project).findings
    } == {
        "docs/q.md": ("forbidden-pattern", "SELECT \\*: SELECT * q", "SELECT * q"),
        "legal/a.md": ("forbidden-path", "legal/a.md", "changed"),
        "legal/b.md": ("forbidden-path", "legal/b.md", "deleted"),
        "legal/c.md": ("forbidden-path", "legal/c.md", "moved from c.md"),
        "legal/new.md": ("forbidden-path", "legal/new.md", "added"),
    }


def test_a_rule_for_all_files_skips_the_config_and_names_what_it_cannot_read(project, monkeypatch):
    monkeypatch.setattr(change, "MAX_READ_BYTES", 100)
    rule = '[[rules]]\npattern = "print"\nmessage = "No."\n'
    project.commit({"sayso.toml": rule, "gone.md": "Gone. " * 100})
    project.write({"sayso.toml": f"{rule}# print", "big.md": "print" * 100, "gone.md": None})
    result = run_check(rules.check, project)
    assert (result.findings, [gap.what for gap in result.not_checked]) == ((), ["big.md"])
    assert result.checks[0].verdict == "unverified"


def test_a_pattern_that_never_finishes_is_unverified(project, monkeypatch):
    monkeypatch.setattr(rules, "PATTERN_SECONDS", 0.2)
    project.commit({"sayso.toml": '[[rules]]\npattern = "(a+)+$"\nmessage = "No."\n'})
    project.write({"notes.md": "a" * 60 + "!\n"})
    (check,) = run_check(rules.check, project).checks
    assert check.verdict == "unverified" and "Simplify it" in check.summary
