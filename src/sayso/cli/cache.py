import argparse

from sayso.cli.output import print_json
from sayso.render import terminal
from sayso.render.tables import Table
from sayso.report import SCHEMA, Verdict
from sayso.setup import cache


def configure(parser: argparse.ArgumentParser) -> None:
    help = "clear deletes it all; it is made again when it is needed (default: show)"
    parser.add_argument("action", nargs="?", choices=("show", "clear"), default="show", help=help)
    parser.add_argument("--json", action="store_true", help="print only JSON on stdout")


def run(args: argparse.Namespace) -> int:
    entries = cache.entries()
    in_use = cache.clear() if args.action == "clear" else []
    entries = [entry for entry in entries if entry.path not in in_use]
    total = sum(entry.bytes for entry in entries)
    if args.json:
        print_json({"schema": SCHEMA, "bytes": total, "entries": entries, "in_use": in_use})
    elif args.action == "clear":
        terminal.tell(f"Deleted {_size(total)}.")
    else:
        _list(entries, total)
    for path in in_use:
        terminal.say(f"{path} stays, as a run is using it. Try again after that run.")
    return Verdict.UNVERIFIED.exit_code if in_use else 0


def _list(entries: list[cache.CacheEntry], total: int) -> None:
    rows = [(entry.holds, _size(entry.bytes), entry.path) for entry in entries]
    note = 'Snapshots hold copies of ignored files such as .env. See "sayso cache clear".'
    table = Table(
        f"The cache: {_size(total)}", ("holds", "size", "folder"), rows, note, has_names=False
    )
    terminal.show(table if entries else terminal.text("The cache is empty."))


def _size(count: int) -> str:
    return f"{count / 2**20:,.1f} MB"
