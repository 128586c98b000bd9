"""Reading a justfile's plain recipes, as the rules of a Makefile."""

import posixpath
import re

from sayso.git import Tree
from sayso.runners.gates.makefile import Makefile

JUSTFILES = ("justfile", "Justfile", ".justfile")
_VARIABLE = re.compile(r"""(?m)^(?:export +)?([\w-]+) *:= *(["'])([^"'\n]*)\2 *(?:#.*)?$""")
_RECIPE = re.compile(r"(?m)^@?([\w-]+)([^:\n]*):(?!=)([^#\n]*).*((?:\n(?:[ \t].*|$))*)")
_PARAMETER = re.compile(r"""\*([\w-]+)(?![\w=-])|([\w-]+)=["']([^"']*)""")
_USE = re.compile(r"\{\{ *(.*?) *\}\}")


def read_justfile(tree: Tree, folder: str) -> Makefile:
    paths = (posixpath.join(folder, name) for name in JUSTFILES)
    made = Makefile(next((path for path in paths if path in tree), ""), program="just")
    text = re.sub(r"\\\n\s*", " ", tree.text(made.path).replace("\r\n", "\n"))
    variables = {name: value for name, _, value in _VARIABLE.findall(text)}
    for name, parameters, needs, body in _RECIPE.findall(text):
        known = variables | {a or b: value for a, b, value in _PARAMETER.findall(parameters)}
        lines = [line.strip() for line in _filled(body, known).splitlines() if line.strip()]
        is_script = bool(lines) and lines[0].startswith("#!")
        if is_script:  # one program's text, and not a command a line
            lines = ["\n".join(lines[1:])] if lines[0].split()[-1].endswith("sh") else ["$(script)"]
        made.rules[name] = (re.findall(r"[\w-]+", re.sub(r"\(.*?\)", "", needs)), lines)
    return made


def _filled(text: str, known: dict[str, str]) -> str:
    """An expression that only just can work out is left as one of make's."""
    return _USE.sub(lambda use: known.get(use[1], "$(unknown)"), text)
