"""Choosing the commit that a change is compared with."""

from sayso.errors import CannotCheck, UsageError
from sayso.git.repository import Repository

_USUAL_NAMES = ("main", "master", "trunk", "develop")
_SHALLOW = (
    'The base is missing from this shallow clone. Run "git fetch --unshallow", or pass --base.'
)


def named_base(repository: Repository, name: str, head: str | None) -> str:
    """The point where HEAD left the named commit's history; a named tree stands as it is."""
    commit = repository.resolve(name)
    if commit is None:
        if tree := repository.resolve(name, "tree"):
            return tree
        raise _unknown(repository, name)
    fork = _fork_point(repository, [commit]) if head else None
    if fork is None and head and repository.is_shallow():
        raise CannotCheck(_SHALLOW)
    return fork or commit


def default_base(repository: Repository, head: str | None, dirty: bool) -> tuple[str | None, str]:
    """The base commit (None before the first one), and its name for people."""
    if head is None:
        return None, "nothing"
    branch = repository.branch()
    name, refs = _default_branch(repository, branch)
    if name != branch:
        fork = _fork_point(repository, refs)
        if fork is None:
            if repository.is_shallow():
                raise CannotCheck(_SHALLOW)
            raise UsageError("No default branch shares history with HEAD. Pass --base REF.")
        # A detached HEAD on the default branch's history counts as that branch.
        if branch is not None or fork != head:
            return fork, name
    if dirty:
        return head, "HEAD"
    parent = repository.resolve("HEAD^")
    if parent is None and repository.is_shallow():
        raise CannotCheck(_SHALLOW)
    return parent, "HEAD~1" if parent else "nothing"


def _default_branch(repository: Repository, current: str | None) -> tuple[str, list[str]]:
    """Its name, and its local and remote refs: either may lag the other."""
    listing = repository.text(
        "for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes"
    )
    refs: dict[str, list[str]] = {}
    declared = []
    for row in listing.splitlines():
        ref, _, target = row.partition(" ")
        if target:
            declared.append(_branch_name(target))
        else:
            refs.setdefault(_branch_name(ref), []).append(ref)
    configured = repository.maybe("config", "init.defaultBranch")
    # A clone of one branch has nothing else to offer, and is no sign that it is the default.
    only = list(refs) if len(refs) == 1 and not repository.is_shallow() else []
    if current in ("main", "master") and not declared:
        return current, refs[current]
    for name in (*declared, *_USUAL_NAMES, configured, *only):
        if name is not None and name in refs:
            return name, refs[name]
    return "", []


def _branch_name(ref: str) -> str:
    return ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1]


def _fork_point(repository: Repository, others: list[str]) -> str | None:
    """The newest commit that HEAD, or a merge in progress, shares with any of `others`."""
    if not others:
        return None
    merging = (repository.git_dir / "MERGE_HEAD").exists()
    tips = ["HEAD", "MERGE_HEAD"] if merging else ["HEAD"]
    forks = [fork for tip in tips if (fork := repository.maybe("merge-base", tip, *others))]
    if len(forks) > 1:
        return repository.text("merge-base", "--independent", *forks).split()[0]
    return forks[0] if forks else None


def _unknown(repository: Repository, name: str) -> Exception:
    stem = name.split("~", maxsplit=1)[0].split("^", maxsplit=1)[0]
    is_hash = len(name) >= 7 and set(name) <= set("0123456789abcdef")
    remote, _, branch = name.partition("/")
    remotes = repository.text("remote").split()
    beyond_depth = is_hash or (stem != name and repository.resolve(stem))
    could_be_remote = remotes and (branch if remote in remotes else name) in _USUAL_NAMES
    if repository.is_shallow() and (beyond_depth or could_be_remote or remote in remotes):
        return CannotCheck(
            f'The base "{name}" is missing from this shallow clone. Fetch it, with '
            '"git fetch --unshallow", or pass another --base.'
        )
    if (is_hash and len(name) in (40, 64) and remotes) or (remote in remotes and could_be_remote):
        return CannotCheck(f'The base "{name}" is not fetched. Run "git fetch", or pass another.')
    return UsageError(
        f'git knows no commit "{name}". Check the spelling with "git branch --all", or fetch it.'
    )
