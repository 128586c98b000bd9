"""An agent sends each event to all its hooks, and the guard may be among them more than once."""

import fcntl
import os
import zlib

_KEPT = 64  # events, of all the conversations in a repository


def is_first(record: str, event: str, source: str) -> bool:
    """False if a hook from another source has taken this event.

    Two events can be alike to the letter. A source that comes again has brought a new one.
    """
    key = b"%08x" % zlib.crc32(event.encode(errors="replace"))
    mine = source.encode() or b"project"
    try:
        os.makedirs(os.path.join(record, "seen"), exist_ok=True)
        with open(os.path.join(record, "seen", "deliveries"), "a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            rows = {row[0]: row[1:] for row in map(bytes.split, file) if row}
            came = rows.pop(key, [])
            first = not came or mine in came
            rows[key] = [mine] if first else [*came, mine]
            file.truncate(0)
            file.writelines(b" ".join([k, *v]) + b"\n" for k, v in list(rows.items())[-_KEPT:])
    except OSError:  # better twice than never
        return True
    return first
