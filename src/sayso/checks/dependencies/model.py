"""What the parts of the check share."""

import re
from dataclasses import dataclass
from enum import Enum

from sayso.checks.lines import quote
from sayso.git import Tree
from sayso.report import Finding, advisory, blocking

NAME = "dependencies"
# Files that run only on a developer's machine, wherever they lie.
FOR_DEVELOPERS = re.compile(
    r"(?i)(^|[/_.-])(dev|development|local|debug|seeds?|seeders?|fakes?|factories|stories|pytest"
    r"|storybook|locustfile|devtools?)[/_.-]"
)


class Supply(Enum):
    """How a module that the project does not declare for its users comes to be there."""

    DEV = "which {manifest} declares only for development"
    INDIRECT = "which {manifest} does not declare: it comes only with another dependency"
    ELSEWHERE = "which {manifest} does not declare, though another file names it"
    UNKNOWN = "which {manifest} does not declare: it may come with another dependency"
    NONE = "which {manifest} does not declare"


@dataclass(frozen=True)
class UndeclaredImport:
    path: str
    line: int
    module: str
    manifest: str
    supply: Supply
    is_reached: bool  # the program that users run surely gets to this line

    def finding(self, head: Tree) -> Finding:
        is_absent = self.is_reached and self.supply in (Supply.DEV, Supply.NONE)
        why = self.supply.value.format(manifest=self.manifest)
        effect = "A clean installation lacks it. " * is_absent
        found = advisory(
            NAME,
            "undeclared-import",
            f'{self.path} imports "{self.module}", {why}. {effect}Declare it, or drop the import.',
            path=self.path,
            line=self.line,
            evidence=quote("".join(head.text(self.path).split("\n")[self.line - 1 :][:1])),
            subject=self.module,
        )
        return blocking(found) if is_absent else found
