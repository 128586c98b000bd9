"""Finding the command, and turning whatever stops it into a message and an exit code."""

import argparse
import contextlib
import importlib
import io
import json
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from sayso import __version__
from sayso.agents import AGENTS
from sayso.errors import CannotCheck, UsageError, crash_message, require_a_supported_system
from sayso.mask import mask

# Each command's job and an example. Only the module of the command that runs is imported.
COMMANDS = {
    "check": ("judge a change from evidence, with no model", "check --base main --intent fix"),
    "review": ("run the checks, then other vendors' models", "review --requirements task.md"),
    "approve": ("settle a run in the change's favour", 'approve 7c1e --reason "intended"'),
    "reject": ("settle a run against the change", 'reject 7c1e --reason "breaks the API"'),
    "dismiss": ("set one finding aside, for good", 'dismiss 3f9a --reason "a sample key"'),
    "task": ("take a requirement to a reviewed branch", 'task new "Add a --dry-run flag"'),
    "config": ("show each setting and where it came from, or set a role", "config"),
    "init": ("install the guard in this project's agents", "init"),
    "uninstall": ("remove the guard's hooks", "uninstall"),
    "cache": ("show or clear the snapshots and other files that sayso keeps", "cache clear"),
    "hook": ("the guard: an agent calls it, with a payload on stdin", f"hook {min(AGENTS)}"),
    "run": ("run a command, and record it as evidence", "run -- pytest -q"),
    "show": ("print a report from the record", "show 7c1e"),
    "log": ("list the record's reports, or sum them up", "log -n 5"),
    "claims": ("find the claims in a text", "claims message.txt"),
    "audit": ("hold past conversations' claims against their evidence", "audit"),
    "doctor": ("prove that the gate works in this repository", "doctor --reviewers"),
    "calibrate": ("measure the reviewers on this repository's history", "calibrate --dry-run"),
    "ci": ("the steps of the GitHub Action", "ci check --out report"),
    "mcp": ("serve check, review and the record over MCP", "mcp"),
    "completion": ("print a shell's completion script", "completion bash"),
    "demo": ("see a green test run that hides a lie", "demo"),
}
USAGE, UNVERIFIED, INTERRUPTED = 2, 3, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f'{message}. See "{self.prog} --help".')


def dispatch(arguments: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    as_json = "--json" in arguments
    try:
        require_a_supported_system()
        parser = build_parser(arguments[:1])
        args = parser.parse_args(arguments)
        if args.command is None:
            parser.print_help()
            return USAGE
        code: int = args.run(args)
        sys.stdout.flush()
        return code
    except UsageError as error:
        return _stop(str(error), USAGE, as_json)
    except CannotCheck as error:
        return _stop(str(error), UNVERIFIED, as_json)
    except KeyboardInterrupt:
        return _stop("Interrupted.", INTERRUPTED, as_json)
    except BrokenPipeError:
        _drop_output()
        return UNVERIFIED
    except Exception as error:  # a crash must not exit with 1, which means "fail"
        if os.environ.get("SAYSO_DEBUG"):
            traceback.print_exc()
        return _stop(crash_message(error), UNVERIFIED, as_json)


def build_parser(loaded: Sequence[str]) -> argparse.ArgumentParser:
    """The parser, with the options of the commands in `loaded`."""
    parser = _Parser(
        prog="sayso",
        description="Checks a coding agent's work and claims against evidence.",
        epilog="Exit codes: 0 pass, 1 fail, 2 wrong usage, 3 unverified, 4 needs-human.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"sayso {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, (job, example) in COMMANDS.items():
        command = commands.add_parser(
            name, help=job, description=job, epilog=f"Example: sayso {example}", allow_abbrev=False
        )
        if name in loaded:
            module = importlib.import_module(f"sayso.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def add_report_options(parser: argparse.ArgumentParser) -> None:
    """The options of every command that reports."""
    parser.add_argument("--json", action="store_true", help="print JSON alone on stdout")
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="use FILE in place of the project's sayso.toml"
    )


def _stop(message: str, code: int, as_json: bool) -> int:
    message = mask(message)
    try:
        if as_json:
            verdict = {} if code == USAGE else {"verdict": "unverified"}
            print(json.dumps({"schema": 1, **verdict, "error": message}))
        sys.stdout.flush()
    except OSError:  # it goes to a full disk, say
        _drop_output()
    with contextlib.suppress(OSError):
        _say(f"sayso: {message}")
    return code


def _say(line: str) -> None:
    try:
        from sayso.render.terminal import say
    except ImportError:  # the installation is broken, and the line says so
        print(ascii(line)[1:-1], file=sys.stderr)
    else:
        say(line)


def _drop_output() -> None:
    """Or Python would try to write it again at exit, and change the exit code."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
