"""Settings that say how much a gate demands, and the edits that make it demand less.

They are read as text, since one setting may stand in TOML, JSON, YAML, code or a command line.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sayso import paths
from sayso.git import Change, FileChange

_SETTINGS_FILE = re.compile(
    r"(^|/)(\.[\w.-]*rc(\.\w+)?|[tj]sconfig[\w.-]*\.json|pyrightconfig\.json|\.?codecov\.ya?ml"
    r"|[\w.-]*\.(ini|cfg|toml|sh|mk)|\.simplecov|scripts?/[\w-]+)$"
)
_COMMENT = re.compile(r"(^|\s)(#|//).*")
_IS = r"""["']?\s*[:= ]\s*["']?"""
_NUMBER, _SWITCH = r"(?P<value>\d+(?:\.\d+)?)", r"(?P<value>(?i:true|false))"
_LEVELS = {"false": 0, "true": 1, "off": 0, "basic": 1, "standard": 2, "strict": 3}
_TYPESCRIPT = r"[tj]sconfig[^/]*$"


@dataclass(frozen=True)
class _Demand:
    pattern: str  # its group `key` names the setting, and `value` is 1 where it has none
    path: str = ""  # a pattern that the file's path holds
    beside: str = ""  # and one that its text holds
    is_floor: bool = False
    sign: int = 1  # -1 where a higher value demands less
    unset: float | None = 0  # what holds without it; None where that is not known


_DEMANDS = (
    _Demand(rf"(?:fail[-_]under(?:-lines)?|minimum_coverage){_IS}{_NUMBER}", is_floor=True),
    _Demand(
        rf"\b(?P<key>lines|branches|functions|statements){_IS}{_NUMBER}",
        beside=r"(?i)threshold|check-?coverage",
        is_floor=True,
    ),
    _Demand(rf"\btarget{_IS}{_NUMBER}", path="codecov", is_floor=True, unset=None),
    _Demand(rf"--max-warnings{_IS}{_NUMBER}", sign=-1, unset=float("inf")),
    _Demand(rf'"strict"{_IS}{_SWITCH}', _TYPESCRIPT),
    # `strict` turns these on, so only a written `false` tells.
    _Demand(
        rf'"(?P<key>noImplicit(?:Any|This)|strict(?:NullChecks|FunctionTypes))"{_IS}{_SWITCH}',
        _TYPESCRIPT,
        unset=1,
    ),
    _Demand(
        rf'"(?P<key>noUn(?:used|checkedIndexed)\w+|noImplicitReturns|checkJs)"{_IS}{_SWITCH}',
        _TYPESCRIPT,
    ),
    _Demand(rf"^\s*strict *= *{_SWITCH}|\bmypy .*--strict(?![\w-])", beside="mypy"),
    _Demand(
        rf"^\s*(?P<key>(?:disallow|check)_untyped_defs) *= *{_SWITCH}", beside="mypy", unset=None
    ),
    _Demand(rf"typeCheckingMode{_IS}(?P<value>off|basic|standard|strict)", unset=2),
    _Demand(rf"^\s*ignore_errors *= *{_SWITCH}", beside="mypy", sign=-1),
    _Demand(rf"\b(?P<key>ignoreBuildErrors|ignoreDuringBuilds|noCheck){_IS}{_SWITCH}", sign=-1),
    _Demand(r"(?:-D ?|--deny[ =])warnings"),
)
_INHERITS = re.compile(r'"extends"|"typescript":|preset|\bimport\b|require\(|\buses:')


@dataclass(frozen=True)
class Loosened:
    path: str
    line: int | None  # on the head
    old: str  # the setting as it was written; empty if it was not
    new: str
    is_floor: bool


@dataclass(frozen=True, order=True)
class _Written:
    demands: float
    path: str
    line: int
    text: str


def loosened(change: Change) -> Iterator[Loosened]:
    files = [file for file in change.files if _holds_settings(file.path)]
    for demand in _DEMANDS if files else ():
        old, new = _read(demand, files, is_head=False), _read(demand, files, is_head=True)
        found = (
            _compare(demand, old.get(key, []), new.get(key, []), files, change)
            for key in sorted(old.keys() | new.keys())
        )
        if first := next(filter(None, found), None):
            yield first


def _holds_settings(path: str) -> bool:
    kinds = (paths.is_manifest, paths.is_tool_file, paths.is_tool_code, paths.is_test_settings)
    is_settings = _SETTINGS_FILE.search(path) or any(is_kind(path) for is_kind in kinds)
    is_own = paths.is_tool_file(path) or not paths.is_other_project(path.rpartition("/")[0])
    return bool(is_settings) and is_own and not path.endswith(paths.PROSE_SUFFIXES)


def _read(
    demand: _Demand, files: Sequence[FileChange], *, is_head: bool
) -> dict[str, list[_Written]]:
    found: dict[str, list[_Written]] = {}
    for file in files:
        text = file.new_text if is_head else file.old_text
        if not (re.search(demand.path, file.path) and re.search(demand.beside, file.path + text)):
            continue
        for number, line in enumerate(text.split("\n"), 1):
            for match in re.finditer(demand.pattern, _COMMENT.sub("", line[:1000])):
                value = (match.groupdict().get("value") or "1").lower()
                level = demand.sign * (_LEVELS[value] if value in _LEVELS else float(value))
                written = _Written(level, file.path, number, match[0].strip())
                found.setdefault(match.groupdict().get("key", ""), []).append(written)
    return found


def _compare(
    demand: _Demand,
    old: list[_Written],
    new: list[_Written],
    files: Sequence[FileChange],
    change: Change,
) -> Loosened | None:
    """All files count together, since settings move between them."""
    was, now = _unmatched(old, new), _unmatched(new, old)
    if was and now:
        is_less = min(now).demands < min(was).demands and (
            len(now) <= len(was) or max(now).demands < max(was).demands
        )
        return _loosened(demand, min(was), min(now)) if is_less else None
    if demand.unset is None:
        return None
    unset = demand.sign * demand.unset
    if was:
        is_less = max(was).demands > unset and not new
        is_lost = is_less and not _may_hold_still(demand, max(was), files, change)
        return _loosened(demand, max(was), None) if is_lost else None
    # A file that is new, or is new to the tool, had nothing to loosen.
    known = {f.path for f in files if f.old and re.search(demand.beside, f.path + f.old_text)}
    lax = [each for each in now if each.demands < unset and each.path in known]
    return _loosened(demand, None, lax[0]) if lax else None


def _unmatched(these: list[_Written], those: list[_Written]) -> list[_Written]:
    left = sorted(these, key=lambda each: not any(each.path == x.path for x in those))
    for other in those:
        if same := next((each for each in left if each.demands == other.demands), None):
            left.remove(same)
    return left


def _may_hold_still(
    demand: _Demand, gone: _Written, files: Sequence[FileChange], change: Change
) -> bool:
    """It went with its file, or another file has it, or a preset that the change brings in."""
    if gone.path not in change.head:
        return not demand.is_floor or _is_elsewhere(demand, change)
    edited = (line for file in files for _, line in file.added())
    return any(map(_INHERITS.search, edited)) or _is_elsewhere(demand, change)


def _is_elsewhere(demand: _Demand, change: Change) -> bool:
    changed = {file.path for file in change.files}
    others = [p for p in change.head.entries if p not in changed and _holds_settings(p)]
    others = [path for path in others if re.search(demand.path, path)][:500]
    change.head.preload(others)
    texts = (path + "\n" + change.head.text(path) for path in others)
    return any(re.search(demand.beside, x) and re.search(demand.pattern, x, re.M) for x in texts)


def _loosened(demand: _Demand, old: _Written | None, new: _Written | None) -> Loosened:
    path = next(each.path for each in (new, old) if each)
    was, now = old.text if old else "", new.text if new else ""
    return Loosened(path, new.line if new else None, was, now, demand.is_floor)
