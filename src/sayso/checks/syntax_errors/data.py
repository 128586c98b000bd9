"""JSON, YAML and TOML."""

import json
import posixpath
import re
import tomllib
from collections.abc import Sequence

import tomlkit
import yaml
from tomlkit.exceptions import TOMLKitError

from sayso import languages, paths
from sayso.checks.context import Context
from sayso.checks.syntax_errors.model import FileText, ParseError
from sayso.git import Tree
from sayso.syntax.damage import find_damage
from sayso.syntax.parse import MAX_CHARS

_JSON = (".json", ".jsonc", ".ipynb", ".webmanifest", ".geojson")
_YAML = (".yml", ".yaml")
_STRING = r'("(?:[^"\\\n]|\\.)*+")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[\]}}])")
# Their tools take comments and trailing commas.
_LENIENT = re.compile(
    r"(?i).*\.jsonc|([jt]sconfig|deno|biome|turbo|nx|project|angular|typedoc|tslint|tsdoc|rush"
    r"|cspell|api-extractor|devcontainer|wrangler|pyrightconfig|appsettings|launch\w*|knip|dprint"
    r"|renovate|language-configuration|keybindings|keymap|opencode|.*-theme|.*snippets)\b.*"
)
_READS_COMMENTS = ("json5", "jsonc", "strip-json-comments", "comment-json", "commentjson", "hjson")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def reads(path: str) -> bool:
    return path.lower().endswith((*_JSON, *_YAML, ".toml", "pipfile"))


def errors(context: Context, files: Sequence[FileText]) -> list[ParseError | None]:
    return [_error(file, context.change.head) for file in files]


def _error(file: FileText, head: Tree) -> ParseError | None:
    try:
        if file.path.lower().endswith(_JSON):
            return _json(file, head)
        return _yaml(file) if file.path.lower().endswith(_YAML) else _toml(file.text)
    except RecursionError:
        return ParseError(None, "it is nested too deeply to read", certain=False)


def _json(file: FileText, head: Tree) -> ParseError | None:
    if not (error := _strict_json(file.text)):
        return None
    plain = _without(_COMMENT, file.text)
    is_lenient = _is_lenient(file)
    if not plain.strip():
        is_needed = paths.is_manifest(file.path) or _is_read_strictly(file.path, head)
        return None if is_lenient else ParseError(None, "it is empty", is_needed)
    if rest := _strict_json(_without(_LAST_COMMA, plain)):
        return None if _is_json_lines(file) else rest
    if is_lenient:
        return None
    if plain == file.text:
        return ParseError(error.line, "JSON allows no trailing comma")
    is_strict = paths.is_manifest(file.path) or _is_read_strictly(file.path, head)
    return ParseError(error.line, "JSON allows no comments", is_strict)


def _strict_json(text: str) -> ParseError | None:
    try:
        json.loads(text, parse_int=str)  # Python refuses very long numbers
    except json.JSONDecodeError as error:
        return ParseError(error.lineno, error.msg)
    return None


def _without(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)


def _is_lenient(file: FileText) -> bool:
    is_named = _LENIENT.fullmatch(posixpath.basename(file.path)) or paths.is_hidden(file.path)
    return bool(is_named) or '"compilerOptions"' in file.text


def _is_json_lines(file: FileText) -> bool:
    lines = (line for line in file.text.split("\n") if line.strip())
    return all(line[0] in "{[" and not _strict_json(line) for line in lines)


def _is_read_strictly(path: str, head: Tree) -> bool:
    """Whether the project's own code names it, and has nothing that reads comments."""
    is_named = head.mentioning([posixpath.basename(path)], languages.PROGRAM_GLOBS, whole=True)
    return bool(is_named) and not head.mentioning(_READS_COMMENTS, languages.PROGRAM_GLOBS)


def _yaml(file: FileText) -> ParseError | None:
    """Nothing is built from it, so any tag will do."""
    anchors = set()
    try:
        for event in yaml.parse(file.text, _LOADER):
            if not isinstance(event, yaml.AliasEvent):
                anchors.add(getattr(event, "anchor", None))
            elif event.anchor not in anchors:
                line = event.start_mark.line + 1 if event.start_mark else None
                # Some tools join several files before they read them.
                is_alone = not re.search(r"(?m)^\W*(include|import|extends)s?:", file.text)
                return ParseError(line, f'there is no anchor "{event.anchor}"', is_alone)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        message = getattr(error, "problem", None) or str(error).partition("\n")[0]
        # PyYAML reads YAML 1.1, and the grammar 1.2.
        if len(file.text) > MAX_CHARS or find_damage(file.path, file.text):
            return ParseError(mark.line + 1 if mark else None, message)
    return None


def _toml(text: str) -> ParseError | None:
    try:
        tomllib.loads(text)
    except ValueError as error:
        try:
            tomlkit.parse(text).unwrap()  # it reads TOML 1.1
        except (TOMLKitError, ValueError):
            line = re.search(r"at line (\d+)", str(error))
            return ParseError(int(line[1]) if line else text.count("\n") + 1, str(error))
    return None
