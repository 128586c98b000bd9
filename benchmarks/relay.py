"""A `command` reviewer that hands its request to someone else, through a folder.

`relay.py REQUESTS CASE` leaves `prompt.md` and `project/` in a folder under REQUESTS, and fails.
Once a model has put `reply.json` there, the same request gets that reply.
"""

import hashlib
import re
import shutil
import sys
from pathlib import Path


def folder(requests: Path, kind: str, about: str) -> Path:
    """Its name says nothing of the case."""
    return requests / f"{kind}-{hashlib.sha256(about.encode()).hexdigest()[:8]}"


def main() -> None:
    requests, case, prompt = Path(sys.argv[1]), sys.argv[2], sys.stdin.read()
    if prompt.startswith("You write acceptance tests"):
        # Two patches for one task sit the same tests. Only the markers' token differs.
        place = folder(requests, "blind", re.sub(r" [0-9a-f]{16}>>>", "", prompt))
    else:
        place = folder(requests, "review", case + " again" * ("\n# A second try\n" in prompt))
    if (place / "reply.json").exists():
        print((place / "reply.json").read_text())
        return
    if not (place / "prompt.md").exists():
        shutil.copytree(".", place / "project", symlinks=True, dirs_exist_ok=True)
        (place / "prompt.md").write_text(prompt)
    (requests.parent / "configs" / f"{case}.waits").touch()
    sys.exit(f"Waiting for {place.name}.")


if __name__ == "__main__":
    main()
