"""When each hook last fired. An agent can skip an installed hook without a word."""

import os


def note(record: str, agent: str, event: str) -> None:
    folder = os.path.join(record, "seen")
    os.makedirs(folder, exist_ok=True)
    with open(os.path.join(folder, f"{agent}.{event}"), "wb") as file:
        os.utime(file.name)


def last_seen(record: str, agent: str, event: str) -> float | None:
    """Seconds since the epoch; None if it never fired in this repository."""
    try:
        return os.stat(os.path.join(record, "seen", f"{agent}.{event}")).st_mtime
    except FileNotFoundError:
        return None
