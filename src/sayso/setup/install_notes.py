"""What `init` found at a path, so that `uninstall` removes no more than `init` added."""

import hashlib
import os
from pathlib import Path

from sayso.folders import state_folder
from sayso.record import documents


class InstallNotes:
    def __init__(self, about: Path) -> None:
        name = hashlib.sha256(os.fsencode(about)).hexdigest()[:24]
        self._path = Path(state_folder(), "installs", f"{name}.json")

    def read(self, default: list[str]) -> list[str]:
        facts: list[str] = documents.read(str(self._path)).get("facts", default)
        return facts

    def write(self, facts: list[str]) -> None:
        documents.write(str(self._path), {"facts": facts})

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)
