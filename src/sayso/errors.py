"""The two ways in which sayso stops short of a verdict. Each message gives cause and remedy."""


class UsageError(Exception):
    """The command line or the configuration is wrong: exit 2."""


class CannotCheck(Exception):
    """Something outside the change stands in the way: the verdict is `unverified`."""


def crash_message(error: BaseException) -> str:
    return (
        f"sayso itself failed ({type(error).__name__}: {error}), so nothing is known. "
        "Run it again with SAYSO_DEBUG=1, and report what it prints."
    )
