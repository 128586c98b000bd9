"""Small applications for the check of the running program."""

import os
import shutil

from support.tools import TOOLS, missing, need

IGNORED = {".gitignore": "node_modules/\n__pycache__/\n.env\n*.sqlite3\n"}
# The browser has tests of its own, and is most of a check's time.
NO_BROWSER = '[app]\nbrowser = "no-such-browser"\n'


def install_express(project, package="express"):
    """`package` is "express" or "express4". The project gets it under the first name."""
    need("node")
    installed, own = TOOLS / "express" / "node_modules", project.root / "node_modules"
    if not (installed / package).is_dir():
        missing("Express is not installed; see .ci/run")
    shutil.copytree(installed, own, symlinks=True, copy_function=_link_or_copy)
    if package != "express":
        (own / "express").rename(own / "express5")
        (own / package).rename(own / "express")


def _link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def statuses(report):
    """Of each route: its status, or why it was not reached."""
    return {each["route"]: each.get("cause") or each["status"] for each in report["routes"]}


def from_app(report):
    return [finding for finding in report["findings"] if finding["source"] == "app"]


def gaps(report):
    return "\n".join(" ".join(map(str, each.values())) for each in report["not_checked"])
