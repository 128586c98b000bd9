import argparse
import json
import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from rich.table import Table

from sayso.agents import AGENTS
from sayso.agents.headless import INSIDE
from sayso.cli.dispatch import add_report_options
from sayso.cli.output import print_json
from sayso.config import FILE_NAME, Layer, roles
from sayso.config.writing import Value, write_key
from sayso.errors import UsageError
from sayso.folders import config_folder
from sayso.git import Repository, Tree
from sayso.mask import mask
from sayso.render import terminal
from sayso.report import SCHEMA
from sayso.translation import SETTING, translate

_UNSET = {"roles.planner": "none: no plan steps", "roles.rescue": "a person's report"}


class Setting(msgspec.Struct, frozen=True):
    key: str
    value: Any
    origin: str


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", choices=["show", "set", "unset"], default="show", help="default: show")
    add("role", nargs="?", choices=[*roles.NAMES, roles.REVIEWERS], help="the one to set or unset")
    add("who", nargs="*", help=f"{', '.join(AGENTS)}; a reviewer may also be PROVIDER:MODEL")
    add("--command", dest="program", metavar="TEXT", help="a program, in place of an agent")
    add("--model", help="the model that the agent is asked for")
    add("--family", help="who trained the model, if its name does not say")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--user", action="store_true", help="write to your own file, for all projects")
    where("--project", action="store_true", help=f"write to {FILE_NAME}, for you to commit")
    add_report_options(parser)


def run(args: argparse.Namespace) -> int:
    base = _base()
    note = "" if args.action == "show" else _write(args, base)
    settings = list(_settings(base, args.config))
    if args.json:
        print_json({"schema": SCHEMA, "settings": settings, "note": note})
    elif note:
        terminal.tell(note)
    else:
        grid = Table.grid(padding=(0, 2))
        grid.add_column(overflow="fold", no_wrap=terminal.console().width >= 80)
        grid.add_column(overflow="fold", max_width=70)
        grid.add_column(overflow="fold")
        for each in settings:
            unset = translate(_UNSET.get(each.key, "not set"))
            value = unset if each.value is None else json.dumps(each.value, ensure_ascii=False)
            grid.add_row(
                *map(terminal.verbatim, (each.key, value)), terminal.text(each.origin, "dim")
            )
        terminal.show(grid)
    return 0


def _base() -> Tree | None:
    repository = Repository.near(Path.cwd())
    return Tree.of(repository, repository.resolve("HEAD")) if repository else None


def _settings(base: Tree | None, replacement: Path | None) -> Iterator[Setting]:
    layers = roles.task_layers(base, replacement)
    config = _masked(msgspec.to_builtins(roles.task_config(base, replacement)))
    for name in (*roles.NAMES, roles.REVIEWERS):
        layer, key = roles.deciding(layers, name), _key(name)
        value = config.pop(name) if name == roles.REVIEWERS else config["roles"].pop(name, None)
        yield Setting(".".join(key), value, layer.origin if layer else "default")
    if layers and SETTING in layers[0].settings:
        config[SETTING] = layers[0].settings[SETTING]
    yield from _leaves(config, (), layers)


def _leaves(
    table: dict[str, Any], above: tuple[str, ...], layers: list[Layer]
) -> Iterator[Setting]:
    for name, value in table.items():
        naming = [
            Layer(each.origin, each.settings[name]) for each in layers if name in each.settings
        ]
        if isinstance(value, dict):
            yield from _leaves(value, (*above, name), naming)
        elif naming or value != []:
            yield Setting(
                ".".join((*above, name)), value, naming[-1].origin if naming else "default"
            )


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, list | tuple):
        return [_masked(inner) for inner in value]
    return mask(value) if isinstance(value, str) else value


def _write(args: argparse.Namespace, base: Tree | None) -> str:
    if os.environ.get(INSIDE):
        raise UsageError("An agent that sayso started cannot choose the roles. Ask the person.")
    if args.role is None:
        raise UsageError(f'Name a role, as in "sayso config {args.action} implementer".')
    file, read = _file(args, base), _reviewers if args.role == roles.REVIEWERS else _role
    write_key(file, _key(args.role), read(args) if args.action == "set" else None)
    done = f"{'Set' if args.action == 'set' else 'Removed'} {args.role} in {file}."
    return done + _effect(args, base, file)


def _effect(args: argparse.Namespace, base: Tree | None, file: Path) -> str:
    """Where the edit does not simply apply: when it will, and which file wins over it."""
    layer = roles.deciding(roles.task_layers(base, args.config), args.role)
    origin = layer.origin if layer else str(file)
    overridden = f" Tasks here use the {args.role} of {origin}."
    if args.project and base and not args.config:
        later = " Tasks that start from a commit with this edit will use it."
        return later + overridden if origin == str(roles.clone_file(base.repository)) else later
    return "" if origin == str(file) else overridden


def _file(args: argparse.Namespace, base: Tree | None) -> Path:
    if args.config:
        return Path(args.config)
    if args.user:
        return Path(config_folder(), FILE_NAME)
    if base is None:
        raise UsageError("This is no git repository. Pass --user, or --config FILE.")
    return base.repository.root / FILE_NAME if args.project else roles.clone_file(base.repository)


def _model(args: argparse.Namespace) -> dict[str, str]:
    return {name: value for name in ("model", "family") if (value := getattr(args, name))}


def _reviewers(args: argparse.Namespace) -> Value:
    if not args.who or args.program or (_model(args) and len(args.who) > 1):
        raise UsageError("Name the reviewers. --model and --family go with a single one.")
    return [_reviewer(who) | _model(args) for who in args.who]


def _role(args: argparse.Namespace) -> Value:
    if args.program and not args.who:
        try:
            return {"command": shlex.split(args.program), **_model(args)}
        except ValueError as error:
            raise UsageError(f"--command cannot be read ({error}). Fix its quotes.") from error
    if args.program or len(args.who) != 1 or args.who[0].lower() not in AGENTS:
        raise UsageError(f"Give one of {', '.join(AGENTS)}, or --command.")
    return {"agent": args.who[0].lower(), **_model(args)}


def _reviewer(who: str) -> dict[str, Any]:
    if who.lower() in AGENTS:
        return {"name": who.lower(), "agent": who.lower()}
    if ":" not in who:
        raise UsageError(f'"{who}" is none of {", ".join(AGENTS)}, and no PROVIDER:MODEL.')
    return {"name": who, "model": who}


def _key(role: str) -> Sequence[str]:
    return (role,) if role == roles.REVIEWERS else ("roles", role)
