"""Trees on disk, where the project's commands can run without touching the user's checkout."""

from sayso.snapshot.files import remove
from sayso.snapshot.model import Snapshot
from sayso.snapshot.slots import Snapshots

__all__ = ["Snapshot", "Snapshots", "remove"]
