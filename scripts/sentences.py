"""Finds the sentences that the source can show, as templates such as "{0} is missing"."""

import ast
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src/sayso"
# What these say goes to a model or a program, or is text that they look for.
NOT_SHOWN = (
    *("translation/", "languages/", "syntax/", "programs/", "mask/", "guard/claims/", "mcp/"),
    *("panel/prompt.py", "doctor/samples.py", "setup/demo.py", "render/sarif.py"),
    *("shell.py", "paths.py", "folders.py", "record/bindings.py", "sandbox/landlock/seccomp.py"),
    *("setup/proposal.py", "llm/files.py", "runners/python/stand_in.py", "doctor/faults.py"),
    *("runners/gates/hooks.py", "runners/gates/tools.py", "runners/gates/usual.py"),
    *("runners/gates/workflows.py", "runners/watch/", "agents/codex/permissions.py"),
)
# The text in a call of one of these is a pattern, a name or a command.
NOT_PROSE = {
    *("compile", "search", "match", "fullmatch", "findall", "finditer", "sub", "split"),
    *("startswith", "endswith", "removeprefix", "removesuffix", "partition", "rpartition"),
    *("namedtuple", "strftime", "execute", "cast"),
}
ANY, NUMBER = "\0", "\1"  # stand for a value until the placeholders are numbered
_PROGRAMS = "sayso|git|gh|npm|npx|node|bun|go|cargo|python|uvicorn|flask|sh|cd|export"
_COMMAND = re.compile(rf'\$ |bold |--format=|(?:{_PROGRAMS})(?: [a-z|.]+){{0,2}}(?: [-\0"].*)?$')
_CODE = re.compile(
    r"\\[bdswSW(.]|\(\?|\$\$\$|\$[A-Z]\b|[=!]=|=>|\w\(\w*[\0,]|^(?:import|from \S+ import|def) "
)
_END = re.compile(
    r"(?<=[^.\s])\.(?: +(?=[A-Z\0\1\"`-]|sayso)| *\0?$)|; |  +|(?<=\0) ?(?=[A-Z][a-z]+,? [a-z])"
)


def sentences() -> dict[str, tuple[str, str]]:
    """For each template: the first file that has it, and its plural if it counts something."""
    found: dict[str, tuple[str, str]] = {}
    for file in sorted(SOURCE.rglob("*")):
        path = file.relative_to(SOURCE).as_posix()
        if file.suffix == ".py" and not path.startswith(NOT_SHOWN):
            for template, plural in in_python(file.read_text()):
                if plural or template not in found:
                    found[template] = (found.get(template, (path,))[0], plural)
        elif file.suffix == ".html":
            for template in re.findall(r'\bt\("([^"]+)"', file.read_text()):
                for part in filter(None, _parts(template.replace("{}", ANY))):
                    found.setdefault(_numbered(part), (path, ""))
    return found


def in_python(source: str) -> Iterator[tuple[str, str]]:
    tree = ast.parse(source)
    for text in _texts(tree, {}):
        if not _CODE.search(text) and text.count("\n") < 4:
            yield from ((_numbered(part), "") for part in _parts(text) if _is_prose(part))
    for node in ast.walk(tree):
        if _called(node) == "count" and isinstance(node.func, ast.Name):
            for noun in filter(lambda noun: ANY not in noun, _forms(node.args[1], {})):
                plural = _forms(node.args[2], {})[0] if node.args[2:] else f"{noun}s"
                yield f"{{0:n}} {noun}", f"{{0:n}} {plural}"


def _texts(node: ast.AST, names: dict[str, ast.expr]) -> Iterator[str]:
    """Each form of each text under the node."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        names = _endings(node)
    if _is_text(node):
        yield from _forms(node, names)
        children = _values(node)
    else:
        children = _children(node)
    for child in children:
        for inner in _values(child) if child in names.values() else [child]:
            yield from _texts(inner, names)


def _children(node: ast.AST) -> Iterator[ast.AST]:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if is_docstring or isinstance(node, ast.Compare | ast.Assert) or _called(node) in NOT_PROSE:
        return
    types = (getattr(node, "returns", None), getattr(node, "annotation", None))
    yield from (child for child in ast.iter_child_nodes(node) if child not in types)


def _endings(function: ast.AST) -> dict[str, ast.expr]:
    """Variables that hold an optional part of a sentence, such as `" in it" if x else ""`."""
    nodes = list(ast.walk(function))
    stored = [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    placed = {getattr(n.value, "id", "") for n in nodes if isinstance(n, ast.FormattedValue)}
    return {
        node.targets[0].id: node.value
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
        if stored.count(node.targets[0].id) == 1 and node.targets[0].id in placed
        if _is_text(node.value) and _is_fragment(_forms(node.value, {}))
    }


def _is_fragment(forms: list[str]) -> bool:
    """A part that cannot be translated alone. One that is set off by punctuation can."""
    worded = [form for form in forms if re.search("[a-z]", form)]
    if len(forms) < 2 or not worded:
        return False
    return all(re.match(r" [a-z]|[a-z ]+ $|[a-z]+(?: [a-z]+)?$", form) for form in worded)


def _is_text(node: ast.AST) -> bool:
    match node:
        case ast.Constant(value=str()) | ast.JoinedStr():
            return True
        case ast.BinOp(op=ast.Add() | ast.Mult()):
            return _is_text(node.left) or _is_text(node.right)
        case ast.IfExp():
            return _is_text(node.body) or _is_text(node.orelse)
    return False


def _values(node: ast.AST) -> Iterator[ast.AST]:
    """What fills the placeholders of a text."""
    if not _is_text(node):
        yield node
    elif not isinstance(node, ast.Constant):
        for child in ast.iter_child_nodes(node):
            yield from _values(child.value if isinstance(child, ast.FormattedValue) else child)


def _forms(node: ast.AST, names: dict[str, ast.expr]) -> list[str]:
    match node:
        case ast.Constant(value=str(text)):
            return [re.sub(r"\{\w*\}|%s", ANY, text)]
        case ast.JoinedStr(values=parts):
            return _joined([_forms(part, names) for part in parts])
        case ast.FormattedValue(value=value, format_spec=spec):
            is_number = _called(value) == "len" or (
                spec and re.search("[,dfg]'$", ast.unparse(spec))
            )
            return [NUMBER] if is_number else _forms(value, names)
        case ast.BinOp(op=ast.Add()) if _is_text(node):
            return _joined([_forms(node.left, names), _forms(node.right, names)])
        case ast.BinOp(op=ast.Mult()) if _is_text(node.left):
            return [*_forms(node.left, names), ""]
        case ast.IfExp() if _is_text(node):
            return [*_forms(node.body, names), *_forms(node.orelse, names)]
        case ast.Name(id=name) if name in names:
            return _forms(names[name], {})
    return [ANY]


def _joined(parts: list[list[str]]) -> list[str]:
    return list(dict.fromkeys(map("".join, product(*parts))))


def _called(node: ast.AST) -> str:
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", None) or getattr(function, "id", "")


def _parts(text: str) -> Iterator[str]:
    """Sentence by sentence, as text is taken apart when it is shown."""
    if re.match(r" [a-z]|, ", text):  # it goes on from some other text
        text = ANY + text
    if re.search(r"[a-z] $", text):
        text += ANY
    for line in text.split("\n"):
        start = 0
        for end in [*_END.finditer(line), None]:
            part = line[start : end.start() if end else None]
            if end is None or (part.count("(") == part.count(")") and part.count('"') % 2 == 0):
                yield _bare(part)
                start = end.end() if end else 0


def _bare(part: str) -> str:
    """Without the values and marks around it that are split off when it is shown."""
    part = re.sub("[\0\1]{2,}", ANY, part).strip()
    part = re.sub(r"^(?:(?:##+ )?sayso: |[-#→] |##+ |: )", "", part)
    return part[1:-1] if re.fullmatch(r"\([^()]*\)", part) else part


def _is_prose(part: str) -> bool:
    words = re.findall(r"(?<![^\s(\0])[A-Za-z][a-z']*(?![^\s,:)?\0])", re.sub(r'"[^"]*"', "", part))
    is_code = _COMMAND.match(part) or re.search(r"\w\|\w|\$[0@]", part)
    return " " in part and not is_code and any(len(word) > 1 for word in words)


def _numbered(text: str) -> str:
    numbers = iter(range(100))
    return re.sub("[\0\1]", lambda m: f"{{{next(numbers)}{':n' * (m[0] == NUMBER)}}}", text)
