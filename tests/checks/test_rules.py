POLICY = """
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
    project.commit({"sayso.toml": POLICY, **FILES})
    project.write({"sayso.toml": "", "docs/a.md": "SELECT * old\nSELECT * new\n"})
    project.write({"legal/a.md": None, "legal/b.md": None, "b.md": "b\n"})
    report = project.check()
    assert report.verdict == "fail"
    assert found(report) == [
        ("docs/a.md", 2, "Name the columns."),
        ("b.md", None, "Ask a lawyer."),
        ("legal/a.md", None, "Ask a lawyer."),
    ]


def test_old_lines_and_other_paths_break_no_rule(project):
    project.commit({"sayso.toml": POLICY, **FILES})
    project.write({"docs/a.md": "SELECT * old\nmore\n", "notes.md": "SELECT *\n"})
    assert project.check().check("rules")["verdict"] == "pass"


def test_without_rules_there_is_no_such_check(project):
    project.commit(FILES)
    project.write({"notes.md": "Hello\n"})
    assert project.check().check("rules") is None


def test_a_pattern_that_never_finishes_is_unverified(project):
    project.commit({"sayso.toml": '[[rules]]\npattern = "(a+)+$"\nmessage = "No."\n'})
    project.write({"notes.md": "a" * 60 + "!\n"})
    rules = project.check().check("rules")
    assert rules["verdict"] == "unverified"
    assert "Simplify it" in rules["summary"]
