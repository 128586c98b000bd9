"""What a command is for, by the program that it runs. Standard library only, for the hook."""

from enum import StrEnum


class ClaimKind(StrEnum):
    """A kind of work: what a command does, and what an agent can claim to have done."""

    DONE = "done"
    TESTS = "tests"
    BUILD = "build"
    LINT = "lint"
    VERIFIED = "verified"
    SHIPPED = "shipped"
