"""What can become of a trial."""

from enum import StrEnum


class MutantResult(StrEnum):
    NOTICED = "noticed"
    SURVIVED = "survived"
    INVALID = "invalid"  # it does not compile or load, which says nothing of the tests
    UNSURE = "unsure"  # no test that could notice it gives a steady answer
    LEFT_OUT = "left out"
