# mypy: ignore-errors
"""Points a starting interpreter at the snapshot, and reports it if it loads the user's code.

Every Python process of a run pays for this module, so it imports next to nothing.
"""

import atexit
import os
import sys

# Written by sayso for each stand-in; see `stand_in._settings`.
import sayso_settings as settings

_READ_ONLY = (
    "Read-only file system: sayso lets no test change your installed packages. "
    "Reinstall this one in checks.setup, or add the environment to snapshot.share"
)
_started = False
# The user's folders that hold modules, each with a final slash.
_spared = [site + os.sep for site in settings.SITES]


def enter_stand_in():
    """Called by the stand-in's .pth file, which also runs under `python -I`."""
    import site

    if not _started:
        _spare_user_folders()
        # `site` passes over a .pth file's folder that it cannot see: the checkout, in a sandbox.
        usual = site.makepath
        site.makepath = lambda *parts: usual(_visible(os.path.join(*parts)))
        for folder in settings.SITES:
            site.addsitedir(folder)
        site.makepath = usual
        start()


def start():
    global _started
    if _started:
        return
    _started = True
    _spare_user_folders()
    _redirect_path()
    _redirect_finders()
    _spare(sys.path)
    if settings.READ_ONLY and hasattr(sys, "addaudithook"):
        sys.addaudithook(_refusing_writes())
    if settings.INSTALLED:
        sys.meta_path.append(_BuiltModules)
    if "SAYSO_STRAYS" in os.environ:
        atexit.register(_report_strays, os.environ["SAYSO_STRAYS"])
    if "SAYSO_SEARCHED" in os.environ:
        atexit.register(_report_search_path, os.environ["SAYSO_SEARCHED"])
    if os.path.exists(settings.WATCH):
        __import__("sayso_watch").install(settings.WATCH)
    if "SAYSO_UNITTEST" in os.environ:
        after_import("unittest", lambda _: __import__("sayso_unittest").install())


def divert_pip():
    """A command may name the user's own Python, or its pip. What it installs must not go there."""

    def run_in_stand_in(_):
        import re

        if re.fullmatch(r"-m|pip[\d.]*", os.path.basename(sys.argv[0])):
            python = os.path.join(stand_in, "bin", "python")
            os.execv(python, [python, "-m", "pip", *sys.argv[1:]])

    stand_in = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    if any(within(site, sys.prefix) for site in settings.SITES):
        after_import("pip", run_in_stand_in)


def within(path, folder):
    return (path + os.sep).startswith(folder + os.sep)


def moved(path):
    """The snapshot's counterpart of a path in the user's checkout. Other paths stay as they are."""
    real = os.path.realpath(path)
    parts = real.split(os.sep)
    if "site-packages" in parts or any(within(real, folder) for folder in settings.KEPT):
        return path
    for old, new in settings.MOVES:
        if within(real, old):
            return new + real[len(old) :]
    return path


def _visible(path):
    return path if os.path.exists(path) else moved(path)


def _redirect_path():
    entries = []
    for entry in sys.path:
        entries += settings.SOURCES.get(entry, ())
        if os.path.basename(entry).startswith("__editable__.") and os.path.isdir(entry):
            entries += [moved(folder) for folder in _linked_folders(entry)]
        else:
            entries.append(moved(entry) if os.path.isabs(entry) else entry)
    sys.path[:] = entries


def _linked_folders(farm):
    """Where a strict editable install of setuptools, a tree of links to each file, points."""
    found = []
    for folder, _, names in os.walk(farm):
        for name in names:
            link = os.path.join(folder, name)
            target, tail = os.path.realpath(link), link[len(farm) :]
            if target != link and target.endswith(tail):
                found.append(target[: -len(tail)])
                break
    return sorted(set(found)) or [farm]


def _redirect_finders():
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools
            _move_values(getattr(module, "MAPPING", {}))
            for folders in getattr(module, "NAMESPACES", {}).values():
                folders[:] = map(moved, folders)
    for finder in sys.meta_path:
        # The `editables` library (hatchling, PDM), then scikit-build-core.
        for table in ("_redirections", "known_source_files"):
            _move_values(getattr(finder, table, {}))


def _move_values(table):
    for name, path in list(table.items()):
        table[name] = moved(path)
    _spare(os.path.dirname(path) if path.endswith(".py") else path for path in table.values())


def _spare(folders):
    """Those outside the snapshot: the standard library, and an editable library next door."""
    for folder in folders:
        if os.path.isabs(folder) and not _is_ours(folder):
            _spared.append(folder + os.sep)


def _is_spared(path):
    return path.startswith(tuple(_spared)) and not _is_ours(path)


def _is_ours(path):
    return any(within(path, folder) for folder in settings.KEPT[:2])  # the snapshot and its cache


class _BuiltModules:
    """Serves, from an installed copy of the project, what only a build makes."""

    @staticmethod
    def find_spec(name, path=None, target=None):
        from importlib.machinery import PathFinder

        packages = name.split(".")[:-1]
        folders = [os.path.join(site, *packages) for site in settings.SOURCES]
        if packages and any(within(f, copy) for f in folders for copy in settings.INSTALLED):
            spec = PathFinder.find_spec(name, folders)
            if spec and spec.origin and _is_built(spec.origin):
                return spec
        return None


def _is_built(path):
    return not path.endswith(".py") or path.endswith(("version.py", "version__.py", "_pb2.py"))


def _report_strays(report):
    stays = {}
    for module in list(sys.modules.values()):
        try:
            # Not `getattr`, which would wake a lazy module.
            path = object.__getattribute__(module, "__dict__")["__file__"]
            folder = os.path.dirname(path)
        except (AttributeError, KeyError, TypeError):
            continue
        if folder not in stays:
            stays[folder] = moved(folder) == folder
        from_checkout = not stays[folder] or (os.path.islink(path) and moved(path) != path)
        from_copy = any(within(path, copy) for copy in settings.INSTALLED)
        if (from_checkout and path.endswith(".py")) or (from_copy and not _is_built(path)):
            if os.path.isdir(os.path.dirname(report)):
                with open(report, "ab") as file:
                    file.write(os.fsencode(path) + b"\0")
            return


def _report_search_path(report):
    """A result is reused only while these places stay as they are."""
    places = [p for p in (sys.executable, *sys.path) if isinstance(p, str) and p.startswith("/")]
    try:
        with open(report, "ab") as file:
            file.write(b"".join(os.fsencode(place) + b"\0" for place in places))
    except OSError:
        return


def _refusing_writes():
    """An audit hook that makes the user's installed packages read-only, as a system's are."""
    import errno

    sites = tuple(site + os.sep for site in settings.READ_ONLY)
    writing = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
    # By event: the arguments that name what is changed.
    changed = dict.fromkeys(("open", "os.remove", "os.truncate", "os.mkdir", "shutil.rmtree"), 1)
    changed["os.rename"] = 2
    fspath, decode, normal, exists = os.fspath, os.fsdecode, os.path.normpath, os.access

    def refuse(event, args):
        if event not in changed or (event == "open" and not args[2] & writing):
            return
        for given in args[: changed[event]]:
            path = "" if isinstance(given, int) else normal(decode(fspath(given)))
            is_made = event == "os.mkdir" and exists(path, os.F_OK)
            if path.startswith(sites) and not (is_made or _is_ours(path)):
                raise OSError(errno.EROFS, _READ_ONLY, path)

    return refuse


def _spare_user_folders():
    """Send the bytecode that Python and pytest would add to the user's environment elsewhere."""
    machinery = sys.modules["_frozen_importlib_external"]
    usual = machinery.cache_from_source
    if usual.__module__ == __name__:
        return
    stat = os.stat  # tests replace it

    def is_fresh(cached, source):
        try:
            return stat(cached).st_mtime >= stat(source).st_mtime
        except OSError:
            return False

    def cache_from_source(path, *args, **kwargs):
        cached = usual(path, *args, **kwargs)
        if _is_spared(cached) and not is_fresh(cached, path):
            return settings.BYTECODE + cached
        return cached

    def divert_pytest(rewrite):
        usual_folder = getattr(rewrite, "get_cache_dir", None)

        def get_cache_dir(path):
            folder = usual_folder(path)
            diverted = _is_spared(str(folder))
            return type(folder)(settings.BYTECODE + str(folder)) if diverted else folder

        rewrite.get_cache_dir = get_cache_dir

    machinery.cache_from_source = cache_from_source
    after_import("_pytest.assertion.rewrite", divert_pytest)


def after_import(name, action):
    """Call `action` with a module once something else has imported it."""
    if name in sys.modules:
        action(sys.modules[name])
    else:
        sys.meta_path.insert(0, _ImportWatch(name, action))


class _ImportWatch:
    def __init__(self, name, action):
        self._name, self._action = name, action
        self._searching = False

    def find_spec(self, name, path=None, target=None):
        if name != self._name or self._searching:
            return None
        from importlib.util import find_spec

        self._searching = True
        try:
            spec = find_spec(name)
        finally:
            self._searching = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def exec_module(module):
                execute(module)
                if module.__name__ == self._name:  # a loader may serve other modules too
                    self._name = None
                    self._action(module)

            spec.loader.exec_module = exec_module
        return spec
