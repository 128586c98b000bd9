"""What every command owes a terminal: help with an example, completion, and fitting output."""

import argparse
import contextlib
import fcntl
import os
import pty
import re
import shlex
import struct
import subprocess
import termios

import pytest
from rich.cells import cell_len

from sayso import process
from sayso.cli.dispatch import COMMANDS, build_parser
from sayso.errors import UsageError
from support.project import SAYSO
from support.tools import need

NARROW = 40
_STYLE = re.compile(r"\x1b\[([\d;]*)m")
REPORTING = ("check", "show", "log", "log --stats", "doctor", "config", "task list")


def parsers(parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield command
                yield from parsers(command)


def test_each_commands_help_has_an_example_that_parses():
    whole, lacking = build_parser(list(COMMANDS)), []
    for command in parsers(whole):
        example = (command.epilog or "").partition("Example: ")[2]
        try:
            whole.parse_args(shlex.split(example)[1:])
        except UsageError as error:
            lacking.append(f"{command.prog}: {error}")
        if not example.startswith(command.prog):
            lacking.append(command.prog)
        lacking += [
            f"{command.prog} {a.dest}" for a in command._actions if not (a.help or a.choices)
        ]
    assert lacking == []


def test_bash_completes_commands_options_choices_and_files(project):
    project.write({"policy.toml": "", "script": project.sayso("completion", "bash").stdout})
    wanted = {
        "doc": "doctor",
        "doctor --rev": "--reviewers",
        "check --intent re": "refactor",
        "task sta": "status",
        "check --config pol": "policy.toml",
    }
    ask = """
        source ./script
        complete=$(complete -p sayso | sed 's/.*-F \\([^ ]*\\).*/\\1/')
        for line in "$@"; do
            COMP_WORDS=(sayso $line); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            $complete; echo "${COMPREPLY[*]}"
        done
    """
    said = subprocess.check_output([need("bash"), "-c", ask, "-", *wanted], cwd=project.root)
    assert said.decode().splitlines() == list(wanted.values())


def test_zsh_gets_a_completion_function(project):
    script = project.sayso("completion", "zsh").stdout
    assert script.startswith("#compdef sayso")
    assert "--reviewers" in script


def on_a_terminal(project, command, **env):
    """What a command writes to stdout, where that is a narrow terminal."""
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("HHHH", 24, NARROW, 0, 0))
    with subprocess.Popen(
        [*SAYSO, *command.split()],
        cwd=project.root,
        env=os.environ | {"TERM": "xterm-256color"} | env,
        stdin=subprocess.DEVNULL,
        stdout=terminal,
        stderr=subprocess.DEVNULL,
    ):
        os.close(terminal)
        written = b""
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(screen, 65536):
                written += chunk
    os.close(screen)
    return written.decode()


@pytest.fixture
def failing(project):
    project.commit({"값.txt": "1\n", "sayso.toml": '[checks]\ntest = "grep -q 1 값.txt"\n'})
    project.write({"값.txt": "2\n"})
    return project


def test_a_narrow_terminal_with_no_color_gets_every_word_and_no_colour(failing):
    for command in REPORTING:
        written, piped = (
            on_a_terminal(failing, command, NO_COLOR="1"),
            failing.sayso(*command.split()),
        )
        styles = {part for code in _STYLE.findall(written) for part in code.split(";")}
        assert styles <= {"0", "1", "2"}, command  # reset, bold and dim
        assert max(map(cell_len, process.plain(written).splitlines())) <= NARROW, command
        assert "\x1b" not in piped.stdout + piped.stderr, command
        assert written.count("…") <= piped.stdout.count("…"), process.plain(written)


def test_a_terminal_gets_colour(failing):
    assert "\x1b[1;31mFAIL" in on_a_terminal(failing, "check")
