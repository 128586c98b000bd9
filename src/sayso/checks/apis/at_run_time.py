"""A member that the tests find on the real object is not invented, whatever the types say.

The tests run once more, on a copy of the head in which each missing member's object passes through
a probe. That a test ran the line would not do: a mock has every member, and an error can be caught.
"""

import contextlib
import json
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import resources
from pathlib import Path

from ast_grep_py import SgNode

from sayso import runners
from sayso.checks.context import Context
from sayso.checks.kinds import is_test_side
from sayso.checks.session import open_session
from sayso.git import Tree
from sayso.paths import is_test_file
from sayso.report import Finding
from sayso.runners.base import Suite
from sayso.runners.node.deep import without_type_checks
from sayso.syntax.parse import Source, is_docstring, parse, parts, text_of, walk

RULES = ("invented-member", "left-behind")
_PROBE = "_sayso_member"
_MEMBER_FIELDS = {"attribute": "attribute", "member_expression": "property"}
_MODULE_FIELDS = {"import_from_statement": "module_name", "import_statement": "source"}
_NO_CALLS = ("type_query", "jsx_opening_element", "jsx_closing_element", "jsx_self_closing_element")
_IMPORTED = re.compile(r"\{[^{}]*\}\s*(from\b|=\s*(require|await import)\b)")
_Insertion = tuple[int, str]  # an offset, and what goes there


def found_by_tests(context: Context, findings: Sequence[Finding]) -> set[Finding]:
    head = context.change.head
    with tempfile.TemporaryDirectory(prefix="sayso-") as folder:
        (log := Path(folder, "members")).touch()
        by_path: defaultdict[str, dict[int, Finding]] = defaultdict(dict)
        for number, finding in enumerate(findings):
            by_path[finding.path or ""][number] = finding
        entries = {
            path: head.store(text.encode(), head.entries[path].mode)
            for path, own in by_path.items()
            if (text := with_probes(path, head.text(path), own, log))
        }
        if not entries:
            return set()
        root = _run_tests(context, head.with_entries(entries), list(entries))
        rows = set(log.read_text(errors="replace").split("\n")[:-1])
    found = set()
    for index, _, origin in (row.partition(" ") for row in rows):
        with contextlib.suppress(ValueError, IndexError):  # a kill may cut a row short
            finding = findings[int(index)]
            if not is_a_fake(head, finding, origin, root):
                found.add(finding)
    return found


def with_probes(path: str, text: str, findings: Mapping[int, Finding], log: Path) -> str:
    """The file with a probe at each use of these members; empty where there is none to place."""
    source = parse(path, text)
    if source is None:
        return ""
    insertions = [
        insertion
        for number, finding in findings.items()
        for probes in (_at_uses, _after_imports)
        for insertion in probes(source, number, finding)
    ]
    if not insertions:
        return ""
    is_python = source.language == "python"
    probe = resources.files(__package__) / f"member_probe.{'py' if is_python else 'js'}"
    code = probe.read_text(encoding="utf-8").replace('"LOG"', json.dumps(str(log)))
    names = {number: finding.subject for number, finding in findings.items()}
    code = code.replace('"NAMES"', json.dumps(names))
    # JavaScript lifts a function's declaration to the top of its file.
    at = _after_the_preamble(source) if is_python else len(source.text)
    text = source.text
    for offset, added in sorted([(at, f"\n{code}\n"), *insertions], reverse=True):
        text = text[:offset] + added + text[offset:]
    return without_type_checks(path, text)


def _at_uses(source: Source, number: int, finding: Finding) -> Iterator[_Insertion]:
    """A finding stands for every use of its member on the same object in its file."""
    uses = list(_uses(source, finding.subject))
    owners = {owner.text() for node, owner in uses if node.range().end.line + 1 == finding.line}
    for node, owner in uses:
        around = next(each.kind() for each in node.ancestors() if each.kind() not in _MEMBER_FIELDS)
        if owner.text() not in owners or around in _NO_CALLS or _is_standard_module(source, owner):
            continue
        # Only there, since a line that starts with a bracket would continue the one before.
        before, after = ("(", ")") if around == "new_expression" else ("", "")
        yield owner.range().start.index, f"{before}{_PROBE}({number}, "
        yield owner.range().end.index, f"){after}"


def _uses(source: Source, member: str) -> Iterator[tuple[SgNode, SgNode]]:
    """Each use of a member, with the object that it is asked of."""
    for node, kind in walk(source.root):
        if kind in _MEMBER_FIELDS and text_of(node.field(_MEMBER_FIELDS[kind])) == member:
            yield from ((node, o) for o in node.field_children("object") if o.kind() != "super")


def _after_imports(source: Source, number: int, finding: Finding) -> Iterator[_Insertion]:
    for node, kind in walk(source.root):
        span = node.range()
        is_at_finding = span.start.line < (finding.line or 0) <= span.end.line + 1
        if not (kind in _MODULE_FIELDS and is_at_finding):
            continue
        module = text_of(node.field(_MODULE_FIELDS[kind]))
        if source.language != "python":
            name = f"{_PROBE}{number}"
            yield span.end.index, f";import * as {name} from {module};{_PROBE}({number}, {name});"
        elif module.partition(".")[0] not in sys.stdlib_module_names:
            loaded = f'__import__("importlib").import_module("{module}", __package__)'
            yield span.end.index, f"; {_PROBE}({number}, {loaded})"


def _is_standard_module(source: Source, owner: SgNode) -> bool:
    """Python itself has answered for these, so they are not worth a run."""
    name = owner.text()
    is_standard = source.language == "python" and name in sys.stdlib_module_names
    return is_standard and bool(re.search(rf"^import {name}$", source.text, re.MULTILINE))


def _after_the_preamble(source: Source) -> int:
    """Nothing may come before a module's docstring or `from __future__`."""
    statements = (node for node in parts(source.root) if node.kind() != "future_import_statement")
    return next(node for node in statements if not is_docstring(node)).range().start.index


def _run_tests(context: Context, tree: Tree, paths: Sequence[str]) -> Path:
    """Gives the folder in which they ran."""
    with open_session(context, tree, "new code, looking for members") as session:
        for suite in runners.find_suites(tree, context.config.checks):
            if (files := tests_to_run(context, suite, paths)) is not None:
                session.run(suite, files=files)
        return session.snapshot.path


def tests_to_run(context: Context, suite: Suite, probed: Sequence[str]) -> list[str] | None:
    """Empty for the whole suite, and None for none of it."""
    if not (suite.configured or any(map(suite.runner.owns, probed))):
        return None
    only: Iterable[str] = context.options.only
    if context.options.junit:  # the whole suite is too slow for one job
        only = filter(is_test_file, (file.path for file in context.readable))
    elif not only:
        return []
    return list(filter(suite.runner.owns, filter(suite.holds, only))) or None


def is_a_fake(head: Tree, finding: Finding, origin: str, root: Path) -> bool:
    """Whether a test wrote the member, for an object that only stands in for the real one."""
    if is_test_side(finding.path or "", head):
        return False
    if origin:
        file = Path(origin)
        return file.is_relative_to(root) and _is_own_test(head, str(file.relative_to(root)))
    # JavaScript cannot tell where a value was written.
    name = re.escape(finding.subject)
    defines = re.compile(rf"(?<![\w$.]){name}\s*(:|\([^()]*\)\s*\{{|[,}}])|\.{name}\s*=(?!=)")
    paths = head.mentioning([finding.subject], ["*.[jt]s", "*.[cm][jt]s", "*.[jt]sx"], whole=True)
    texts = (_IMPORTED.sub("", head.text(path)) for path in paths if _is_own_test(head, path))
    return any(map(defines.search, texts))


def _is_own_test(head: Tree, path: str) -> bool:
    return path in head and is_test_side(path, head)
