"""Replacing a file of the user's own. Unlike the record's, it has a mode and links to keep."""

import shutil
import tempfile
from pathlib import Path


def rewrite(path: Path, content: bytes) -> None:
    """Whole or not at all. A link stays a link."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    target.open("ab").close()  # a new file gets the usual mode, and a read-only one refuses
    # Settings can hold keys, so the new file is private until it has the old one's mode.
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".sayso-") as folder:
        whole = Path(folder, target.name)
        whole.write_bytes(content)
        shutil.copymode(target, whole)
        whole.replace(target)
