"""Writing a file whole or not at all. Standard library only, because the guard's hook uses it."""

import contextlib
import os


def write_whole(path: "str | os.PathLike[str]", content: bytes) -> None:
    """A reader, or a run after a crash, sees the old content or the new, and never a part."""
    folder, name = os.path.split(path)
    os.makedirs(folder, exist_ok=True)
    partial = os.path.join(folder, f".{name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(partial, "wb") as file:
            file.write(content)
        os.replace(partial, path)
    except OSError as error:
        # A failed write names no file, and a failed open names the partial one.
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        with contextlib.suppress(OSError):
            os.unlink(partial)
