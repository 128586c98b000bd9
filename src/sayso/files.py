"""Writing a file whole or not at all. Standard library only, because the guard's hook uses it."""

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
        if os.path.lexists(partial):
            os.unlink(partial)


def rewrite(path: "str | os.PathLike[str]", content: bytes) -> None:
    """Replace a file of the user's own, whole or not at all. Its mode stays, as does a link."""
    import tempfile  # slow to load, and the hook has no need of it

    target = os.path.realpath(path)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    open(target, "ab").close()  # a new file gets the usual mode, and a read-only one refuses
    # Settings can hold keys, so the new file is private until it has the old one's mode.
    with tempfile.TemporaryDirectory(dir=os.path.dirname(target), prefix=".sayso-") as folder:
        whole = os.path.join(folder, "new")
        with open(whole, "wb") as file:
            file.write(content)
        os.chmod(whole, os.stat(target).st_mode)
        os.replace(whole, target)
