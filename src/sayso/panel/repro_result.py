"""What running a reviewer's test showed."""

from dataclasses import dataclass
from enum import Enum


class ReproStatus(Enum):
    FAULT = "fails"
    NO_FAULT = "passes"
    NOTHING = "proves nothing"  # it is broken
    NOT_RUN = "was not run"


@dataclass(frozen=True)
class ReproResult:
    shows: ReproStatus
    detail: str = ""  # the failure, or why there is none to trust
