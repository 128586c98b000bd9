"""Reading a Makefile's plain rules. Make itself would run its `$(shell …)` to tell them."""

import posixpath
import re
from dataclasses import dataclass, field

from sayso.git import Tree
from sayso.runners.command import MAKEFILES

_VARIABLE = re.compile(r"^(?:export +)?([\w.-]+) *([:?+]{0,2})= *([^#\n]*)", re.MULTILINE)
_RULE = re.compile(r"^([^\s#:=][^#:=\n]*)::?(?![:=])([^#\n]*).*((?:\n(?:\t.*|#.*|$))*)", re.M)
_USE = re.compile(r"\$\$|\$[({]([\w.-]+)[)}]")
_MAX_LENGTH = 10_000


@dataclass
class Makefile:
    path: str = ""
    rules: dict[str, tuple[list[str], list[str]]] = field(default_factory=dict)  # needs, lines
    variables: dict[str, str] = field(default_factory=lambda: {"MAKE": "make"})
    program: str = "make"

    @classmethod
    def read(cls, tree: Tree, folder: str) -> "Makefile":
        paths = (posixpath.join(folder, name) for name in MAKEFILES)
        made = cls(next((path for path in paths if path in tree), ""))
        text = re.sub(r"\\\n\s*", " ", tree.text(made.path).replace("\r\n", "\n"))
        for name, how, value in _VARIABLE.findall(text):
            if how == "+":
                made.variables[name] = f"{made.variables.get(name, '')} {value}".strip()
            elif how != "?" or name not in made.variables:
                made.variables[name] = value.strip()
        for targets, needs, body in _RULE.findall(text):
            lines = [line.strip() for line in body.splitlines() if line.startswith("\t")]
            for target in targets.split():
                known = made.rules.setdefault(target, ([], []))
                known[0].extend(made.expanded(needs).split())
                known[1].extend(filter(None, map(made.expanded, lines)))
        return made

    def expanded(self, text: str) -> str:
        """With its plain variables' values. Functions, and those that are not set, stay."""
        for _ in range(5):
            text = _USE.sub(lambda use: self.variables.get(use[1], use[0]), text[:_MAX_LENGTH])
        return text.replace("$$", "$")
