"""Finds the user's Chrome or Chromium, and the folders that it needs in the sandbox."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

_ON_PATH = (
    *("google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "chrome"),
    *("microsoft-edge", "brave-browser"),
)
_MACOS_APPS = ("Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser")
# What the launchers of Debian and Fedora read, and fonts.
_NEEDED = (
    *("/etc/chromium.d", "/etc/chromium", "/etc/fonts", "/var/cache/fontconfig"),
    *("/sys/devices/system/cpu", "/Library/Fonts"),
)


def find_browser(setting: str | None) -> tuple[str, list[Path]] | None:
    """`setting` is a name on the PATH, a path or a macOS application. It alone is then tried."""
    for name in [os.path.expanduser(setting)] if setting else _usual():
        inner = f"{name}/Contents/MacOS/{Path(name).stem}"
        found = shutil.which(inner if name.rstrip("/").endswith(".app") else name)
        if found and not _is_snap(program := Path(found).resolve()):
            bundle = next((p for p in program.parents if p.suffix == ".app"), program.parent)
            own = program if bundle == Path.home() else bundle
            return str(program), [own, *(Path(p) for p in _NEEDED if os.path.exists(p))]
    return None


def _usual() -> Iterator[str]:
    yield from filter(None, map(os.environ.get, ("CHROME_PATH", "CHROME_BIN")))
    yield from _ON_PATH
    for app in _MACOS_APPS:
        yield from (f"{folder}/Applications/{app}.app" for folder in ("", Path.home()))
    # The browsers that Playwright and Puppeteer have downloaded.
    for pattern in (
        ".cache/ms-playwright/chromium-*/chrome-linux*/chrome",
        ".cache/puppeteer/chrome/*/chrome-linux*/chrome",
    ):
        yield from map(str, sorted(Path.home().glob(pattern), reverse=True))


def _is_snap(program: Path) -> bool:
    """A Snap or Flatpak starts through a service of the host, which the sandbox cannot reach."""
    if program.name in ("snap", "flatpak"):
        return True
    with program.open("rb") as file:
        start = file.read(8192)
    return start.startswith(b"#!") and bool(re.search(rb"/snap/bin/|flatpak run", start))
