"""The two ways in which sayso stops short of a verdict. Each message gives cause and remedy."""


class UsageError(Exception):
    """The command line or the configuration is wrong: exit 2."""


class CannotCheck(Exception):
    """Something outside the change stands in the way: the verdict is `unverified`."""
