"""The parts of Python and JavaScript that nobody expects a test to cover."""

import re

from ast_grep_py import SgNode

from sayso.syntax.parse import is_comment, is_docstring, parts, text_of

_KINDS = frozenset(
    {
        *("import_statement", "import_from_statement", "future_import_statement", "export_clause"),
        *("type", "type_parameter", "type_alias_statement", "assert_statement", "pass_statement"),
        *("global_statement", "nonlocal_statement", "line_continuation", "hash_bang_line"),
        *("type_annotation", "type_arguments", "type_parameters", "type_alias_declaration"),
        *("type_predicate_annotation", "asserts_annotation", "interface_declaration"),
        *("ambient_declaration", "function_signature", "method_signature", "index_signature"),
        *("abstract_method_signature", "accessibility_modifier", "override_modifier"),
        *("implements_clause", "empty_statement", "debugger_statement", "readonly"),
    }
)
LOGGING = re.compile(
    r"(await )?([\w.]*\.)?(_*(\w+_)?(log|logger|logging|LOG|LOGGER|Logger)|console|slog|warnings)"
    r"(\([^()]*\))?\??\.(debug|info|warn|error|exception|critical|fatal|trace|log|print)\w*\("
    r"|((self|this)\.)?_?(debug|log|trace|debuglog)\(|(\w+::)?(debug|info|warn|trace|error)!\(",
    re.IGNORECASE,
)
_STATEMENT = re.compile(
    r"""\.\.\.$|['"]use \w+['"]|__(all|version|author|slots)__\b|(VERSION|version)\s*=\s*['"(]"""
    r"|_?(\w+_)?(msg|message)\s*\+?=\s*\(?\s*(_\(|[rf]?['\"])|[\w.]+\s*:\s*(\w+\.)?TypeAlias\b"
    r"|\w+\s*=\s*(\w+\.)?(getLogger\(|(TypeVar|ParamSpec|NewType)\(|(Union|Optional|Callable)\[)"
    r"|raise (NotImplementedError|AssertionError)\b|except (ImportError|ModuleNotFoundError)\b"
    r"|(\w+\.)?assert_never\("
    r"|(const|var|let) [^=]+=\s*require\([^()]*\)[\w.]*;?$|export (type|interface|declare|\*|\{)"
)
_NEVER_IN_TESTS = re.compile(
    r"""(\w+\.)?TYPE_CHECKING$|__name__ == ['"]__main__['"]$|\(require\.main === module\)$"""
)
_ONLY_TYPES = re.compile(r"@(\w+\.)?overload\b|class \w+\([^)]*\b(Protocol|TypedDict)\b")
WAIVER = re.compile(r"pragma:? no (cover|mutate)|(istanbul|[cv]8) ignore (next|if)|Stryker disable")
_NUMBER = re.compile(r"(\w+\s*=\s*)?\d+")
_STATEMENTS = ("_statement", "_declaration", "_definition", "_clause")


def is_quiet(node: SgNode, kind: str) -> bool:
    """Types, imports, comments, logging, errors' wording, and what the project waives."""
    if kind in _KINDS:
        return node.is_named() or kind == "readonly"
    if is_comment(kind) or _words_an_error(node):
        return True
    if not kind.endswith(_STATEMENTS):
        return False
    text = node.text()
    if _STATEMENT.match(text) or _ONLY_TYPES.match(text) or _is_waived(node, text):
        return True
    if kind == "expression_statement":
        return bool(LOGGING.match(text)) or is_docstring(node) or _only_declares(node)
    return kind == "if_statement" and _is_idle(node)


def without_cast(node: SgNode, kind: str) -> SgNode | None:
    """The value, if the node only gives it a type."""
    if kind in ("as_expression", "satisfies_expression", "non_null_expression"):
        return parts(node)[0]
    if kind == "call" and text_of(node.field("function")) in ("cast", "t.cast", "typing.cast"):
        return next(reversed(parts(node.field("arguments"))), None)
    return None


def _words_an_error(node: SgNode) -> bool:
    """Any argument of what is raised but a number, such as a status, on which callers act."""
    arguments = node.parent()
    if arguments is None or arguments.kind() not in ("argument_list", "arguments"):
        return False
    call = arguments.parent()
    above = call.parent() if call else None
    raised = above is not None and above.kind() in ("raise_statement", "throw_statement")
    return raised and not _NUMBER.fullmatch(node.text())


def _is_waived(node: SgNode, text: str) -> bool:
    """By a comment on its first line or, in JavaScript, on the line before."""
    line, before, after = node.range().start.line, node.prev(), node.next()
    comments = [text.partition("\n")[0]]
    if after and is_comment(after.kind()) and after.range().start.line == line:
        comments.append(after.text())
    if before and before.kind() == "comment" and before.text().startswith("/"):
        comments.append(before.text())
    return any(map(WAIVER.search, comments))


def _only_declares(statement: SgNode) -> bool:
    inner = statement.child(0)
    return inner is not None and inner.kind() == "assignment" and inner.field("right") is None


def _is_idle(branch: SgNode) -> bool:
    if _NEVER_IN_TESTS.match(text_of(branch.field("condition"))):
        return True
    body = branch.field("consequence")
    if body is None or branch.field("alternative"):
        return False
    inside = parts(body) if body.kind().endswith("block") else [body]
    return all(is_quiet(statement, statement.kind()) for statement in inside)
