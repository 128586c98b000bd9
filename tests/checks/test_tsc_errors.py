"""Which of tsc's errors block (True), draw a note (False) or are honest (None), without tsc."""

from dataclasses import dataclass

from sayso.checks.apis.tsc_errors import TscJudge, parse
from sayso.git import Repository, read_change
from sayso.report import Severity

NAME = "TS2304: Cannot find name 'go'."
PROPERTY = "TS2339: Property 'go' does not exist on type 'Box'."
EXPORT = "TS2305: Module '\"./box\"' has no exported member 'go'."
KEYWORD = "TS2353: Object literal may only specify known properties, and 'go' does not exist."
OTHER = "TS2304: Cannot find name 'other'."
IGNORE, EXPECT = "// @ts-ignore\n", "// @ts-expect-error\n"


def module(name):
    return f"TS2307: Cannot find module '{name}' or its corresponding type declarations."


@dataclass(frozen=True)
class Case:
    """The error is on the last line of `old + added`."""

    error: str
    added: str = ""
    old: str = ""
    old_error: str = ""  # on the last line of `old`
    path: str = "src/{}.ts"
    included: bool = True
    gone: str = ""
    name: str = "go"  # in the place of "go", which is otherwise made unique to the case


IN_A_TEST = {"path": "src/{}.test.ts"}
UNSOUND = {"old": "other;\n", "old_error": OTHER}
CASES = {
    Case(PROPERTY, "box.go"): True,
    Case("TS2322: Property 'go' has the wrong type.", "box.go"): None,
    Case("TS2339: It names nothing.", "box.go"): None,
    Case(PROPERTY, "box.go", old="box.go;\n", old_error=PROPERTY): None,
    # Comments that silence the compiler
    Case(PROPERTY, EXPECT + "box.go()", **IN_A_TEST): None,
    Case(PROPERTY, IGNORE + "box.go()", **IN_A_TEST): True,
    Case(PROPERTY, EXPECT + "box.go()"): True,
    Case(PROPERTY, IGNORE + "box.go"): None,
    Case(PROPERTY, "// @ts-nocheck\n\nbox.go"): None,
    Case(EXPORT, IGNORE + "import { go } from './box'"): True,
    Case(PROPERTY, IGNORE + "box.known()", name="known"): None,
    Case(PROPERTY, "box.known()", name="known"): True,
    # Code that allows for it, or sets it
    Case(NAME, "typeof go;\ngo()"): None,
    Case(NAME, "go()"): True,
    Case(KEYWORD, "typeof go;\nf({ go: 1 })"): True,
    Case(PROPERTY, "box.go?.()"): None,
    Case(PROPERTY.replace("Box", "object"), "box.go"): None,
    Case(PROPERTY, "Object.assign(box, more);\nbox.go"): None,
    Case(PROPERTY, "Reflect.set(other, 'go', 1);\nbox.go"): None,
    Case(PROPERTY.replace("Box", "{ a: 1 }"), "box.go"): True,
    Case(PROPERTY.replace("Box", "Row"), "class Row { p = new Proxy() }\nrow.go"): None,
    # A file that the project does not compile, or that had errors before
    Case(NAME, "go()", included=False): None,
    Case(PROPERTY, "box.go()", included=False): True,
    Case(PROPERTY, "box.go", included=False): False,
    Case(PROPERTY, "box.go()", included=False, **IN_A_TEST): False,
    Case(PROPERTY, "box.go()", **UNSOUND): True,
    Case(PROPERTY, "box.go", **UNSOUND): False,
    Case(NAME, "go()", **UNSOUND): False,
    Case(NAME, IGNORE + "go()"): True,
    Case(NAME, "go", old=IGNORE + "other;\n", old_error=OTHER): True,
    # What the change removes
    Case(EXPORT, old="import { go } from './box'"): None,
    Case(EXPORT, old="import { go } from './box'", gone="go"): True,
    Case(EXPORT, old=IGNORE + "import { go } from './box'", gone="go"): None,
    Case(NAME, old="typeof go;\ngo", gone="go"): True,
    Case(PROPERTY, old="box.go", gone="go"): None,
    Case(PROPERTY.replace("Box", "typeof import(a)"), old="box.go", gone="go"): True,
    Case(module("./go"), old="import './go'", gone="go"): True,
    Case(module("~/go"), old="import '~/go'", gone="go"): True,
    Case(module("go"), old="import 'go'", gone="go"): None,
    # Modules
    Case(module("go"), "import 'go'"): True,
    Case(module("go"), "import 'go'", included=False): False,
    Case(module("go"), "import 'go'", path="scripts/{}.ts"): False,
    Case(module("~/go"), "import '~/go'"): False,
    Case(module("go"), "try {\nawait import('go')"): None,
    Case(module("./go.css"), "import './go.css'"): None,
    Case(module("./go"), "import './go'"): True,
    Case(module("./plain.js"), "import './plain.js'"): None,
    Case(module("./generated/go"), "import './generated/go'"): None,
    Case(module("../../go"), "import '../../go'"): None,
    Case(module("./made"), "import './made'"): None,
    Case(module("imported"), "import 'imported'"): None,
    Case(module("declared/inner"), "import 'declared/inner'"): None,
    Case(module("@scope/declared"), "import '@scope/declared'"): None,
    Case(module("fs"), "import 'fs'"): None,
}
BASE = {
    ".gitignore": "generated",
    "package.json": '{"dependencies": {"declared": "1", "@scope/declared": "1"}}',
    "src/plain.js": "import './made'; import 'imported'; thing.known()",
}


def judged(project, cases, files=None):
    names = {case: f"go{n}" if case.name == "go" else case.name for n, case in enumerate(cases)}
    paths = {case: case.path.format(n) for n, case in enumerate(cases)}
    project.commit(BASE | {paths[c]: c.old.replace("go", names[c]) for c in cases})
    project.write({paths[c]: (c.old + c.added).replace("go", names[c]) for c in cases})
    project.write(files or {})
    change = read_change(Repository.find(project.root))
    for case, path in paths.items():
        errors = {case.old.count("\n"): case.old_error}
        errors[(case.old + case.added).count("\n") + 1] = case.error
        output = "\n".join(f"{path}({line},1): error {error}" for line, error in errors.items())
        errors = parse(output.replace("go", names[case]))
        judge = TscJudge(change, errors, [path] * case.included, [names[case]] * bool(case.gone))
        yield next((f.severity is Severity.BLOCKING for f in judge.result().findings), None)


def test_each_error_is_judged_by_what_speaks_for_it(project):
    drawn = dict(zip(CASES, judged(project, CASES), strict=True))
    assert {case: it for case, it in drawn.items() if it is not CASES[case]} == {}


def test_a_change_cannot_excuse_a_file_by_leaving_it_out_of_the_configuration(project):
    left_out = Case(NAME, "go", included=False)
    assert list(judged(project, [left_out], {"tsconfig.json": "{}"})) == [True]
