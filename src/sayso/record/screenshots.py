"""Screenshots, kept beside the reports that name them. `pruning.LIMITS` says how many stay."""

import hashlib
from pathlib import Path

from sayso.record.store import save


def keep_screenshot(record: Path, png: bytes) -> str:
    """Gives its absolute path. Equal pictures share one file."""
    path = record.absolute() / "screenshots" / f"{hashlib.sha256(png).hexdigest()[:12]}.png"
    save(path, png, "A screenshot could not be saved.")
    return str(path)
