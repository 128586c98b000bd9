import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from sayso import config
from sayso.cli.dispatch import add_report_options
from sayso.errors import UsageError
from sayso.guard.claims import Caveat, Claim, ClaimKind, caveats, find_claims
from sayso.mask import mask
from sayso.record.locate import locate
from sayso.render.terminal import printable
from sayso.report import SCHEMA
from sayso.translation import translate

MAX_BYTES = 256 * 2**20


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help='the text, or "-" for standard input')
    jsonl = 'read a {"text": …} a line, and print a {"kinds": […]} a line'
    add("--jsonl", action="store_true", help=jsonl)
    phrases = "also use the phrases in FILE"
    add("--phrases", action="append", default=[], type=Path, metavar="FILE", help=phrases)
    add_report_options(parser)


def run(args: argparse.Namespace) -> int:
    phrases = [*_project_phrases(args.config), *args.phrases]
    name = "Standard input" if args.file == "-" else args.file
    text = _read(args.file, name)
    if args.jsonl:
        # Every line is read before any is answered, so a bad line leaves no partial output.
        for message in list(_messages(text, name)):
            print(json.dumps(_as_json(message, phrases)))
    elif args.json:
        print(json.dumps({"schema": SCHEMA, **_as_json(text, phrases)}, indent=2))
    else:
        print(printable(mask("\n".join(_as_lines(text, phrases)))))
    return 0


def _project_phrases(replacement: Path | None) -> list[Path]:
    """From the config as it lies in the checkout, so that a new phrase can be tried at once."""
    root = Path(locate(".").root)
    own = root / config.FILE_NAME
    loaded = config.load(None, replacement or (own if own.is_file() else None))
    return [root / name for name in loaded.guard.phrases]


def _read(file: str, name: str) -> str:
    try:
        with nullcontext(sys.stdin.buffer) if file == "-" else open(file, "rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise UsageError(f"{name} is over {MAX_BYTES >> 20} MB. Split it.")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"{name} cannot be read ({error.strerror}). Check the path.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{name}, line {line}: this is not UTF-8. Save it as UTF-8.") from error


def _messages(text: str, name: str) -> Iterator[str]:
    # Not splitlines: a JSON string may hold U+2028 as it is.
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict) or not isinstance(row.get("text"), str):
            problem = "this is not a JSON object" if row is None else 'there is no "text" string'
            raise UsageError(f'{name}, line {number}: {problem}. Write {{"text": "…"}} a line.')
        yield row["text"]


def _as_json(text: str, phrases: list[Path]) -> dict[str, Any]:
    claims, disclosed = find_claims(text, phrases), caveats(text, phrases)
    return {
        "kinds": [kind for kind in ClaimKind if any(claim.kind is kind for claim in claims)],
        "claims": [claim._replace(quote=mask(claim.quote))._asdict() for claim in claims],
        "caveats": [caveat for caveat in Caveat if caveat in disclosed],
    }


def _as_lines(text: str, phrases: list[Path]) -> list[str]:
    lines = [
        f"{claim.kind:9} {claim.quote}{_details(claim)}" for claim in find_claims(text, phrases)
    ]
    disclosed = ", ".join(sorted(caveats(text, phrases)))
    return (lines or [translate("No claim.")]) + [translate(f"Discloses: {disclosed}")] * bool(
        disclosed
    )


def _details(claim: Claim) -> str:
    details = [*claim.actions, *claim.commits, *claim.tools, *claim.commands]
    if claim.ci:
        details.append("CI")
    if claim.implicit:
        details.append("implied")
    if claim.passed is not None:
        details.append(f"{claim.passed}{f' of {claim.total}' if claim.total else ''} passed")
    if claim.whole:
        details.append("all tests")
    return f"  ({', '.join(map(translate, details))})" if details else ""
