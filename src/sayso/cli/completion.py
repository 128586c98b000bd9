import argparse

import shtab

from sayso.cli.dispatch import COMMANDS, build_parser


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh"), help="the shell that will read it")


def run(args: argparse.Namespace) -> int:
    parser = build_parser(list(COMMANDS))
    _complete_files(parser)
    print(shtab.complete(parser, args.shell))
    return 0


def _complete_files(parser: argparse.ArgumentParser) -> None:
    # argparse has no public way to list a parser's arguments.
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                _complete_files(command)
        elif str(action.metavar).startswith(("FILE", "TRANSCRIPT")):
            vars(action)["complete"] = shtab.FILE
        elif action.metavar == "DIR":
            vars(action)["complete"] = shtab.DIRECTORY
