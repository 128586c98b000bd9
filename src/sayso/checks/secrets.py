"""Secrets that a change adds, in its files or in a commit on the way to them."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from sayso import mask
from sayso.checks import kingfisher, secret_values
from sayso.checks.context import Context
from sayso.checks.kinds import FileKind
from sayso.checks.lines import added_lines, quote
from sayso.checks.secret_values import CONTEXT, HASH_FILE, PossibleSecret, is_sample
from sayso.errors import CannotCheck
from sayso.git import Change, Tree, between
from sayso.git.trees import decode
from sayso.paths import may_hold_samples
from sayso.report import Finding, NotChecked, Result, Verdict, advisory, blocking, count, result

NAME = "secrets"
MAX_FINDINGS = 20
MAX_COMMITS = 200
_NEAR = 3  # lines each side of a random word that Kingfisher sees: some of its rules need context

_IGNORE = re.compile(
    r"(?i)kingfisher:ignore|(?:git|better)leaks:allow|allowlist.secret|trufflehog:"
)
_WORD = re.compile(r"[\w+-]{16,}", re.ASCII)
_HASH = re.compile(r"(?i)sha\d+[-:=]\S+|h1:\S+|base64,\S+|[\w+/]{600,}")
_HEX = re.compile(r"(?i)(?:0x|[a-z]+-)?[0-9a-f-]+")
_HINT = re.compile(r"(?i)key|token|secret|passw|auth\b|credential|api\b|bearer|webhook")


@dataclass(frozen=True, eq=False)
class _Added:
    """The lines that the change, or one of its commits, adds to a file."""

    change: Change
    commit: str | None
    path: str
    lines: dict[int, str]
    is_fixture: bool

    def candidate(self, kind: str, text: str, start: int, end: int) -> PossibleSecret:
        before, after = text[max(0, start - CONTEXT) : start], text[end : end + CONTEXT]
        return PossibleSecret(kind, text[start:end], before, after, self.path, self.is_fixture)


@dataclass(frozen=True)
class _Leak:
    place: _Added
    line: int
    value: str
    kind: str
    certain: bool


def check(context: Context) -> Result:
    change = context.change
    if not (change.files or change.steps):
        return Result()
    leaks, doubts = _search(context)
    not_checked, incomplete = _gaps(context)
    if doubts:
        context.progress("searching for secrets")
        try:
            leaks += _other_vendors(doubts)
        except CannotCheck as error:
            not_checked.append(NotChecked("keys of less common shapes", str(error)))
            incomplete = True
    new = _new(change, [_softened(leak, change) for leak in leaks])
    for leak in new:
        mask.remember(leak.value)
    # The worst come first, so that the cap on findings cannot soften the verdict.
    shown = sorted(_one_for_each_key(new), key=lambda leak: (not leak.certain, _is_excused(leak)))
    findings = map(_finding, shown[:MAX_FINDINGS])
    floor = Verdict.UNVERIFIED if incomplete else Verdict.PASS
    return result(NAME, _summary(shown, incomplete), findings, not_checked, floor=floor)


def _search(context: Context) -> tuple[list[_Leak], list[_Added]]:
    """What sayso finds itself, and the lines to ask Kingfisher about."""
    leaks, doubts = [], []
    for commit, step in _changes(context.change):
        for place, searched in _additions(context, commit, step):
            known = list(_known_shapes(place, searched))
            leaks += [*known, *_own_settings(place, known)]
            if near := _near_random_words(place, known):
                doubts.append(replace(place, lines=near))
    return leaks, doubts


def _gaps(context: Context) -> tuple[list[NotChecked], bool]:
    """What is not searched, and whether some of it is code."""
    unread = [file.path for file in context.change.files if file.new and file.too_large]
    gaps = [NotChecked(path, "too large to search for secrets") for path in unread]
    if older := context.change.steps[:-MAX_COMMITS]:
        why = f"only the last {MAX_COMMITS} are searched for secrets that were later removed"
        gaps.append(NotChecked(count(len(older), "commit"), why))
    return gaps, any(context.kinds[path] in (FileKind.SOURCE, FileKind.TEST) for path in unread)


def _summary(leaks: list[_Leak], incomplete: bool) -> str:
    if certain := sum(leak.certain for leak in leaks):
        return f"{count(certain, 'secret')} added"
    if leaks:
        return f"{count(len(leaks), 'value')} may be secret"
    return "could not search everything" if incomplete else "none added"


def _changes(change: Change) -> Iterator[tuple[str | None, Change]]:
    """The whole change, then each commit against its parent. A merge brings nothing of its own."""
    yield None, change
    if commits := [commit for commit, _ in change.steps[-MAX_COMMITS:]]:
        rows = change.repository.text("rev-list", "--no-walk=unsorted", "--parents", *commits, "--")
        for commit, *parents in map(str.split, rows.splitlines()):
            if len(parents) == 1:
                yield commit, between(change.repository, parents[0], commit)


def _additions(
    context: Context, commit: str | None, step: Change
) -> Iterator[tuple[_Added, list[tuple[int, str]]]]:
    """What each file gains, and the lines to search for it."""
    for file in step.files:
        if lines := added_lines(file):
            is_fixture = context.kinds.get(file.path) is FileKind.TEST or may_hold_samples(
                file.path
            )
            place = _Added(step, commit, file.path, dict(lines), is_fixture)
            # A private key that is replaced keeps its first and last lines.
            has_key = b"PRIVATE KEY" in file.old_bytes
            yield place, added_lines(file, whole=True) if has_key else lines


def _known_shapes(place: _Added, lines: list[tuple[int, str]]) -> Iterator[_Leak]:
    text = "\n".join(line for _, line in lines)
    row, done = 0, 0
    for secret in sorted(secret_values.find(place.path, text), key=lambda secret: secret.start):
        if secret.start < done:
            continue
        row += text.count("\n", done, secret.start)
        done, number = secret.end, lines[row][0]
        found = place.candidate(secret.kind, text, secret.start, secret.end)
        if number in place.lines and (certain := secret_values.certainty(found)) is not None:
            yield _Leak(place, number, found.value, secret.kind, certain)


def _own_settings(place: _Added, known: list[_Leak]) -> Iterator[_Leak]:
    """A value copied from ".env" is masked for reviewers, so only this can point it out."""
    text, numbers = "\n".join(place.lines.values()), list(place.lines)
    judged = {leak.line for leak in known}
    for secret in mask.find_known(text)[:MAX_FINDINGS]:
        number = numbers[text.count("\n", 0, secret.start)]
        if number not in judged:
            judged.add(number)
            yield _Leak(place, number, text[secret.start : secret.end], secret.kind, certain=False)


def _near_random_words(place: _Added, known: list[_Leak]) -> dict[int, str]:
    """The lines worth Kingfisher's second or more: those round an unexplained random word."""
    if HASH_FILE.search(place.path):
        return {}
    explained = defaultdict(list)
    for leak in known:
        if leak.certain or leak.kind != mask.ASSIGNED:
            explained[leak.line].append(leak.value)
    near = {}
    for number, line in place.lines.items():
        if _WORD.search(line) and _holds_random_word(line, explained.get(number, [])):
            window = range(number - _NEAR, number + _NEAR + 1)
            near.update({n: place.lines[n] for n in window if n in place.lines})
    return near


def _holds_random_word(line: str, explained: list[str]) -> bool:
    for value in explained[:MAX_FINDINGS]:
        line = line.replace(value, " ")
    hinted = _HINT.search(line)
    for word in _WORD.findall(_HASH.sub(" ", line)):
        is_digest = not hinted and _HEX.fullmatch(word)  # a commit, a checksum or a UUID
        if not is_digest and mask.looks_random(word) and not is_sample(word):
            return True
    return False


def _other_vendors(doubts: list[_Added]) -> Iterator[_Leak]:
    for match in kingfisher.scan(["\n".join(place.lines.values()) for place in doubts]):
        # These kinds are judged already, and Kingfisher would report them again.
        if any(secret.kind != mask.ASSIGNED for secret in mask.find(match.value)):
            continue
        place = doubts[match.text]
        number = list(place.lines)[match.line - 1]
        before, _, after = place.lines[number].partition(match.value)
        found = PossibleSecret(match.kind, match.value, before, after, place.path, place.is_fixture)
        if (certain := secret_values.certainty_of_rule(found, match.certain)) is not None:
            yield _Leak(place, number, match.value, match.kind, certain)


def _softened(leak: _Leak, change: Change) -> _Leak:
    """No commit would hold an edit that git is told to overlook, which is why people do that."""
    is_local = not leak.place.commit and leak.place.path in change.local_edits
    return replace(leak, certain=False) if is_local else leak


def _new(change: Change, leaks: list[_Leak]) -> list[_Leak]:
    """Each value once, at its surest, but for those that were in the repository already."""
    by_value: dict[str, _Leak] = {}
    for leak in sorted(leaks, key=lambda leak: (not leak.certain, bool(leak.place.commit))):
        by_value.setdefault(leak.value, leak)
    old = _held(change.base, by_value)
    by_step = defaultdict(set)
    for value in by_value.keys() - old:
        by_step[by_value[value].place.change].add(value)
    for step, values in by_step.items():
        # Git's search passes over UTF-16, and a commit's parent may hold what the base has lost.
        wide = [f.old_bytes.replace(b"\0", b"") for f in step.files if b"\0" in f.old_bytes]
        old |= _held(step.base, values, map(decode, wide))
    return [leak for value, leak in by_value.items() if value not in old]


def _held(tree: Tree, values: Collection[str], also: Iterable[str] = ()) -> set[str]:
    paths = tree.mentioning(values)
    tree.preload(paths)
    texts = [*map(tree.text, paths), *also]
    return {value for value in values if any(value in text for text in texts)}


def _one_for_each_key(leaks: list[_Leak]) -> Iterator[_Leak]:
    last: dict[_Added, int] = {}
    for leak in leaks:
        if leak.kind == mask.PRIVATE_KEY:
            continues = leak.line - last.get(leak.place, -_NEAR) < _NEAR
            last[leak.place] = leak.line
            if continues:
                continue
        yield leak


def _is_excused(leak: _Leak) -> bool:
    return any(_IGNORE.search(leak.place.lines.get(leak.line - above, "")) for above in (0, 1))


def _finding(leak: _Leak) -> Finding:
    commit, rule = leak.place.commit, "secret"
    message = f"A secret is added ({leak.kind}). Revoke it, and read it from the environment."
    if not leak.certain:
        rule, where = "possible-secret", f" in commit {commit[:8]}" if commit else ""
        message = f"This may be a secret ({leak.kind}){where}. If it is real, revoke and remove it."
    elif commit:
        rule = "secret-in-history"
        message = (
            f"Commit {commit[:8]} adds a secret ({leak.kind}). It is gone from the files, but "
            "stays in the history. Revoke it, and rewrite that commit before you push."
        )
    excused = leak.certain and _is_excused(leak)
    if excused:
        message += " A comment marks it as harmless, which is for a person to confirm."
    finding = advisory(
        NAME,
        rule,
        message,
        path=leak.place.path,
        line=leak.line,
        evidence=quote(leak.place.lines[leak.line].replace(leak.value, mask.MARKER)),
        subject=f"{leak.kind} {hashlib.sha256(leak.value.encode()).hexdigest()[:6]}",
    )
    if not leak.certain:
        return finding
    return blocking(finding, Verdict.NEEDS_HUMAN if excused else Verdict.FAIL)
