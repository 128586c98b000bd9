"""What users' programs rely on: flags, JSON keys, config keys and finding ids.

`contract/` has a line for each. Add a line for something new. A line that changes or goes breaks
somebody's program, and needs an upgrade step in CHANGELOG.md.
"""

import argparse
import json
from pathlib import Path

import msgspec
import pytest
from msgspec import inspect

from sayso.cli.dispatch import COMMANDS, build_parser
from sayso.config import Config
from sayso.record.calibration import Calibration, CalibrationPlan
from sayso.record.decisions import Dismissal
from sayso.record.stats.model import Stats
from sayso.render.doctor import Diagnosis
from sayso.render.tasks import TaskSummary
from sayso.report import Preview, Report
from sayso.setup.install import InstallResult
from sayso.tasks.model import Task
from support.shop import add_test, break_coupons

DOCUMENTS = {
    "report": Report,
    "review --dry-run": Preview,
    "dismiss": Dismissal,
    "task": TaskSummary,
    "task's state.json": Task,
    "init": InstallResult,
    "log --stats": Stats,
    "doctor": Diagnosis,
    "calibrate": Calibration,
    "calibrate --dry-run": CalibrationPlan,
}


def expect(name, lines):
    assert list(lines) == (Path(__file__).with_name("contract") / name).read_text().splitlines()


def flags(parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from flags(command)
        elif action.dest != "help":
            choices = "|".join(sorted(map(str, action.choices or ())))
            value = choices or ("" if action.nargs == 0 else f"VALUE{action.nargs or ''}")
            yield " ".join(filter(None, (parser.prog, *action.option_strings, value)))


def keys(kind, path):
    """Each path to a value of a type, with the values that it may have if they are few."""
    if isinstance(kind, inspect.StructType | inspect.DataclassType | inspect.NamedTupleType):
        for field in kind.fields:
            yield from keys(field.type, f"{path}.{field.encode_name}")
    elif isinstance(kind, inspect.UnionType):
        inner = (each for each in kind.types if not isinstance(each, inspect.NoneType))
        yield from dict.fromkeys(line for each in inner for line in keys(each, path))
    elif inner := getattr(kind, "item_type", None) or getattr(kind, "value_type", None):
        yield from keys(inner, f"{path}[]")
    elif isinstance(kind, inspect.EnumType):
        yield f"{path} {'|'.join(str(member.value) for member in kind.cls)}"
    else:
        yield " ".join([path, "|".join(map(str, getattr(kind, "values", ())))]).strip()


def keys_in(value, path):
    if isinstance(value, dict):
        return {line for key, inner in value.items() for line in keys_in(inner, f"{path}.{key}")}
    if isinstance(value, list) and value:
        return {line for inner in value for line in keys_in(inner, f"{path}[]")}
    return {path}


def test_flags():
    expect("flags.txt", sorted(flags(build_parser(list(COMMANDS)))))


def test_config_keys_and_their_order_which_a_tasks_approval_is_hashed_in():
    expect("config.txt", (line[1:] for line in keys(inspect.type_info(Config), "")))


def test_config_defaults():
    expect("defaults.json", json.dumps(msgspec.to_builtins(Config()), indent=2).splitlines())


def test_json_keys_of_typed_documents():
    typed = (keys(inspect.type_info(kind), f"{name}: ") for name, kind in DOCUMENTS.items())
    expect("json.txt", sorted(line for lines in typed for line in lines))


def test_json_keys_of_other_commands(project):
    project.commit({"message.txt": "All 3 tests pass. I did not run the linter.\n"})
    commands = ("claims message.txt", "config", "cache", "audit", "task list", "task clean", "show")
    printed = {name: project.sayso(*name.split(), "--json").json for name in commands}
    expect("other-json.txt", sorted(keys_in(printed, "")))


@pytest.mark.parametrize("story", ["broken", "silenced"])
def test_finding_ids_on_which_dismissals_rest(shop, story):
    rule = '[[rules]]\nmessage = "No printing."\npattern = "print"\n'
    shop.commit({"sayso.toml": rule})
    break_coupons(shop)
    if story == "silenced":
        shop.edit("test_cart.py", "def test_coupon", "@pytest.mark.skip\ndef test_coupon")
    else:
        add_test(shop, "def test_new():\n    assert False\n")
        stub = "import os\n\n\ndef later():\n    # TODO\n    raise NotImplementedError\n"
        shop.write({"more.py": f"{stub}\n\ndef now():\n    print(os.invented())\n"})
        shop.write({"sayso.toml": f"{rule}\n[checks]\ntimeout = 99\n"})
    found = shop.check()["findings"]
    expect(f"findings-{story}.txt", sorted(f"{f['source']} {f['rule']} {f['id']}" for f in found))
