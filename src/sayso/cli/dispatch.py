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
from typing import Any, NoReturn

from sayso import __version__, translation
from sayso.agents import AGENTS
from sayso.errors import CannotCheck, UsageError, crash_message, require_a_supported_system
from sayso.mask import mask

# Each command's job, and the arguments of an example.
# Only the module of the command that runs is imported.
COMMANDS = {
    "check": ("verify a change from evidence, with no model", "--base main --intent fix"),
    "review": ("run the checks, then ask other families' models", "--requirements task.md"),
    "approve": ("pass a run or a task, as a person", '7c1e --reason "intended"'),
    "reject": ("fail a run or a task, as a person", '7c1e --reason "breaks the API"'),
    "dismiss": ("ignore one finding, in later runs too", '3f9a --reason "a sample key"'),
    "task": ("take a requirement to a reviewed branch", 'new "Add a --dry-run flag"'),
    "config": ("show each setting and where it came from, or set a role", ""),
    "init": ("install the guard in this project's agents", ""),
    "uninstall": ("remove the guard's hooks", ""),
    "cache": ("show or clear the snapshots and other cached files", "clear"),
    "hook": ("the guard: an agent calls it, with a payload on stdin", min(AGENTS)),
    "run": ("run a command, and record it as evidence", "-- pytest -q"),
    "show": ("print a report from the record", "7c1e"),
    "log": ("list the record's reports, or sum them up", "-n 5"),
    "claims": ("find the claims in a text", "message.txt"),
    "audit": ("check past conversations' claims against their evidence", ""),
    "doctor": ("test that the checks and the guard work in this repository", "--reviewers"),
    "calibrate": ("measure the reviewers on this repository's history", "--dry-run"),
    "ci": ("the steps of the GitHub Action", "check --out report"),
    "mcp": ("serve check, review and the record over MCP", ""),
    "completion": ("print a shell's completion script", "bash"),
    "demo": ("see sayso catch a fault that a passing test run hides", ""),
}
# A command's module has its name, unless it shares one.
_SHARED = {"approve": "person", "reject": "person", "dismiss": "person", "uninstall": "init"}
USAGE, UNVERIFIED, INTERRUPTED = 2, 3, 130


class _Parser(argparse.ArgumentParser):
    def format_help(self) -> str:
        if translation.current() != translation.ENGLISH:
            from sayso.cli.help import TranslatedHelp

            self.formatter_class = TranslatedHelp
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        raise UsageError(f'{message}. See "{self.prog} --help".')


def dispatch(arguments: Sequence[str]) -> int:
    _set_up_process()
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


def _set_up_process() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)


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
        command = add_command(commands, name, job, example)
        if name in loaded:
            module = importlib.import_module(f"sayso.cli.{_SHARED.get(name, name)}")
            command.set_defaults(command=name, run=module.run)
            module.configure(command)
    return parser


def add_command(commands: Any, name: str, job: str, example: str) -> argparse.ArgumentParser:
    """`commands` is what `add_subparsers` gave."""
    command: argparse.ArgumentParser = commands.add_parser(
        name, help=job, description=job, allow_abbrev=False
    )
    command.epilog = f"Example: {command.prog} {example}".strip()
    return command


def add_report_options(parser: argparse.ArgumentParser) -> None:
    """The options of every command that reports."""
    parser.add_argument("--json", action="store_true", help="print only JSON on stdout")
    add_config(parser)


def add_config(parser: argparse.ArgumentParser) -> None:
    help = "use FILE in place of the project's sayso.toml"
    parser.add_argument("--config", type=Path, metavar="FILE", help=help)


def add_author(parser: argparse.ArgumentParser, who: str) -> None:
    help = f'{who}: a family, agent or model, whose family then has no vote; or "human"'
    parser.add_argument("--author", action="append", default=[], metavar="WHO", help=help)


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
