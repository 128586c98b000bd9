"""Which mutants the deep check would try. Each table is one change, with a file for each row."""

from sayso.checks.coverage.changed import hunks_of, is_program
from sayso.checks.deep.plan import Mutant, most_telling_first, plan_file
from sayso.git import Repository, read_change
from sayso.syntax.mutations import MAY_HANG

FEE = "def fee(n):\n    a = n\n    b = a\n    return b\n"
# Old text, new text, and each undone hunk's line, with the function that holds all of it.
UNDOS = {
    "waiver.go": ("package a\nvar N = 1\n", "package a\nvar N = 1 //nolint:unused\n", []),
    "value.go": ("package a\nvar N = 1\n", "package a\nvar N = 2 //nolint:unused\n", [(2, None)]),
    "waiver.rs": ("fn a() {}\n", "#[allow(dead_code)]\nfn a() {}\n", []),
    "import.go": ("package b\n", 'package b\nimport "os"\n', []),
    "log.go": ("package c\nfunc c() {\n}\n", 'package c\nfunc c() {\nlog.Print("c")\n}\n', []),
    "removal.go": ("package d\nvar M = 1\nvar N = 1\n", "package d\nvar M = 1\n", []),
    "new.go": (None, "package e\nvar E = 1\n", []),
    "new.py": (None, "RATE = 7\n", []),
    "body.py": (FEE, FEE.replace("b = a", "b = -a"), [(3, "fee")]),
    "comment.py": (FEE, FEE.replace("b = a", "b = a  # why"), []),
    "was_broken.py": (FEE.replace("b = a", "b = ?"), FEE, [(3, "fee")]),
    "broken.py": (FEE, FEE.replace("b = a", "b = ?"), [(3, None)]),
    "removal.py": (FEE, FEE.replace("    b = a\n", ""), [(2, "fee")]),
    "dead.py": (f"DEAD = 1\n\n\n{FEE}", FEE, []),
    "moved.py": (FEE, "def fee(n):\n    b = a\n    return -b\n", [(3, "fee")]),
    "added.py": (FEE, f"{FEE}def tax(n):\n    return n\n", []),
    "inserted.py": (FEE, FEE.replace("    b = a", "    a += 1\n    b = a"), [(3, "fee")]),
    "constant.py": (FEE, f"{FEE}RATE = 1\n", [(5, None)]),
    "signature.py": (FEE, FEE.replace("(n)", "(n=1)"), [(1, None)]),
    "parameter.py": (FEE.replace("(n)", "(\nn=1)"), FEE.replace("(n)", "(\nn=2)"), [(2, None)]),
    "rewritten.py": (FEE, "def tax(m):\n    return m\n", [(1, None)]),
    "explained.py": (FEE, FEE.replace("    b = a", "    # Why.\n    b = -a"), [(4, "fee")]),
    "nested.py": (FEE, FEE.replace("b = a", "b = 0\n    def own():\n        b.go()"), [(3, "fee")]),
    "past_the_end.py": (FEE, FEE.replace("return b", "return a\n# The end."), [(4, None)]),
}


def change_of(project, old, new):
    project.commit(old)
    project.write(new)
    return read_change(Repository.find(project.root))


def test_a_hunk_is_undone_only_where_a_test_could_tell(project):
    old = {path: row[0] for path, row in UNDOS.items() if row[0]}
    change = change_of(project, old, {path: row[1] for path, row in UNDOS.items()})

    def undos(file, undo):
        mutants = plan_file(file, hunks_of(file, change), undo=undo).mutants
        return [(each.line, each.function and each.function.name) for each in mutants if each.undo]

    assert {file.path: undos(file, True) for file in change.files} == {
        path: row[2] for path, row in UNDOS.items()
    }
    assert not any(undos(file, False) for file in change.files)


def test_only_what_a_person_wrote_for_the_product_is_a_program(project):
    mark = "# @generated\n"
    programs = {"cart.py": "A = 1\n", "tool": "#!/bin/sh\n", "marked.py": f"{mark}B = 1\n"}
    others = {"page.css": "a {}\n", "examples/a.py": "C = 1\n", "made.py": mark, "gone.py": None}

    change = change_of(project, {"marked.py": "B = 1\n", "gone.py": "x\n"}, programs | others)

    assert {file.path for file in filter(is_program, change.files)} == programs.keys()


def test_only_a_waiver_that_the_change_adds_needs_a_person(project):
    old = "a = 1  # pragma: no cover\n"
    new = f"if a:\n    {old}b = 2  # pragma: no cover\n"
    (file,) = change_of(project, {"cart.py": old}, {"cart.py": new}).files
    assert plan_file(file, [], undo=False).waived == [3]


def test_undos_go_first_each_line_takes_its_turn_and_a_hang_goes_last():
    def mutant(line, rank, undo=False, path="a.py"):
        return Mutant(path, line, range(line, line + 1), (), (str(rank),), undo, rank)

    expected = [
        mutant(1, 0, undo=True),
        mutant(2, 0, undo=True),
        mutant(1, 0),
        mutant(1, 2, path="b.py"),
        mutant(2, 1),
        mutant(1, 1),
        mutant(1, MAY_HANG, path="c.py"),
    ]
    assert most_telling_first([*reversed(expected[2:]), *expected[:2]]) == expected
