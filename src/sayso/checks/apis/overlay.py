"""A view of a snapshot in which a few files read differently. Other checks share the snapshot."""

import os
from collections.abc import Mapping
from pathlib import Path, PurePosixPath


def overlay(source: Path, texts: Mapping[str, str], target: Path) -> None:
    """Fill `target` with these files, and with links to everything else in `source`."""
    folders = {folder for path in texts for folder in PurePosixPath(path).parents}
    for folder in sorted(folders):
        (target / folder).mkdir(exist_ok=True)
        for name in os.listdir(source / folder):
            if folder / name not in folders and str(folder / name) not in texts:
                (target / folder / name).symlink_to(source / folder / name)
    for path, text in texts.items():
        (target / path).write_text(text, encoding="utf-8", newline="")
