"""Finding the user's repository, and calling git on it without writing to it."""

import os
import subprocess
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from sayso.errors import CannotCheck, UsageError, file_problem
from sayso.git import damage, filters
from sayso.git.invocation import QUIET, command, environment, without_git_variables
from sayso.git.secret_files import mask_secrets_of


class GitError(CannotCheck):
    pass


class Repaired(GitError):
    """Damaged objects of sayso's own are gone, so the same work can succeed now."""

    repaired = True


class NotARepository(UsageError):
    pass


class Repository:
    """The user's checkout. Objects that sayso makes go to its own store, never to theirs."""

    def __init__(self, root: Path, git_dir: Path, common_dir: Path, index: Path) -> None:
        self.root = root
        self.git_dir = git_dir
        self.common_dir = common_dir
        self.index = index
        self.record_dir = common_dir / "sayso"
        self.objects = self.record_dir / "objects"
        # For a task's worktree, whose commits need what a filter stores, such as LFS objects.
        self.filters_write = False
        mask_secrets_of(*self.checkouts())

    @classmethod
    def find(cls, cwd: Path) -> "Repository":
        # Git's variables count here and nowhere else: in a hook they name the index to commit.
        asked = ["--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "index"]
        done = _call(["rev-parse", "--path-format=absolute", *asked], cwd, os.environ)
        # An old git prints an option that it does not know, and goes on.
        if done.returncode == 0 and not done.stdout.startswith(b"--path-format"):
            return cls(*map(Path, os.fsdecode(done.stdout).rstrip("\n").split("\n")[-4:]))
        message = done.stderr.decode(errors="replace").strip()
        if "not a git repository" in message or "must be run in a work tree" in message:
            raise NotARepository(
                f'{cwd} is not in a git working tree. Go to the project, or run "git init".'
            )
        raise GitError(_too_old(cwd) or f"git refuses this directory: {message}")

    @classmethod
    def near(cls, cwd: Path) -> "Repository | None":
        """For commands that also work outside git."""
        try:
            return cls.find(cwd)
        except NotARepository:
            return None

    @staticmethod
    def create(root: Path, message: str) -> None:
        """Make a folder a repository, whose one commit holds all its files."""
        # The user's own settings could ask for a signature.
        env = {**without_git_variables(os.environ), "GIT_CONFIG_GLOBAL": os.devnull}
        author = ["-c", "user.name=demo", "-c", "user.email=demo@example.com"]
        for step in (["init", "-b", "main"], ["add", "."], [*author, "commit", "-m", message]):
            if (done := _call(step, root, env)).returncode:
                raise GitError(f"git could not make a repository: {os.fsdecode(done.stderr)}")

    def scratch(self) -> Path:
        """A folder for short-lived files, beside sayso's objects. Makes both."""
        try:
            for folder in (self.objects, self.record_dir / "tmp"):
                folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise CannotCheck(f"sayso cannot write its record. {file_problem(error)}") from error
        return self.record_dir / "tmp"

    def call(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> "subprocess.CompletedProcess[bytes]":
        """Run git, whatever its exit status."""
        self.scratch()
        full, words = environment(self.root, self.git_dir, self.record_dir), list(args)
        if not (self.filters_write or filters.COMMANDS.isdisjoint(args)):
            full |= self._filters.environment(full)
            words = [*self._filters.settings(), *args]
        full |= env or {}
        done = _call(words, Path(full["GIT_WORK_TREE"]), full, stdin)
        message = done.stderr.decode(errors="replace")
        if damage.speaks_of_damage(message) and damage.delete_damaged(self.record_dir):
            raise Repaired(f"Damaged files in {self.record_dir} are now deleted. Try again.")
        return done

    @cached_property
    def _filters(self) -> filters.Filters:
        env = environment(self.root, self.git_dir, self.record_dir)
        listing = _call(list(filters.LISTING), self.record_dir, env).stdout
        return filters.Filters(os.fsdecode(listing), self.git_dir, self.common_dir, self.record_dir)

    def git(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        """Run git and return its output. An error is never an empty answer."""
        done = self.call(*args, stdin=stdin, env=env)
        if done.returncode != 0:
            raise self.failure(args, done.stderr, (env or {}).get("GIT_WORK_TREE"))
        return done.stdout

    def failure(self, args: tuple[str, ...], stderr: bytes, folder: str | None = None) -> GitError:
        message = stderr.decode(errors="replace").strip()[-1000:]
        name = next(word for word in args if not word.startswith("-") and "=" not in word)
        advice = damage.advice(message, Path(folder or self.root), self.objects)
        return GitError(
            _too_old(self.record_dir) or f'"git {name}" failed: {message}\n{advice}'.strip()
        )

    def text(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.git(*args, stdin=stdin, env=env)).strip()

    def paths(self, *args: str, env: Mapping[str, str] | None = None) -> list[str]:
        """The NUL-separated answer of a command that was given `-z`."""
        return os.fsdecode(self.git(*args, env=env)).split("\0")[:-1]

    def maybe(self, *args: str) -> str | None:
        """The answer to a question that git may answer with "no such thing"."""
        done = self.call(*args)
        return os.fsdecode(done.stdout).strip() if done.returncode == 0 else None

    def resolve(self, name: str, kind: str = "commit") -> str | None:
        if name.startswith("-"):  # git would take it for an option
            return None
        return self.maybe("rev-parse", "-q", "--verify", f"{name}^{{{kind}}}")

    def branch(self) -> str | None:
        return self.maybe("symbolic-ref", "-q", "--short", "HEAD")

    def untracked(self, folder: Path, index: Path) -> list[str]:
        """The topmost files and folders in `folder` that `index` lacks, ignored or not."""
        env = {"GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(index)}
        return self.paths("ls-files", "-zo", "--directory", env=env)

    def ignored(self, checkout: Path, paths: list[str]) -> set[str]:
        """Those of `paths` that git ignores in a checkout."""
        if not paths:
            return set()
        asked = os.fsencode("".join(f"./{path}\0" for path in paths))
        env = {"GIT_WORK_TREE": str(checkout)}
        done = self.call("check-ignore", "-z", "--no-index", "--stdin", stdin=asked, env=env)
        return {path[2:] for path in os.fsdecode(done.stdout).split("\0")[:-1]}

    def is_shallow(self) -> bool:
        return (self.common_dir / "shallow").exists()

    def checkouts(self) -> tuple[Path, ...]:
        """This checkout, then the main one if this is a linked worktree."""
        linked = self.git_dir != self.common_dir and self.common_dir.name == ".git"
        return (self.root, self.common_dir.parent) if linked else (self.root,)


def _too_old(cwd: Path) -> str:
    return damage.too_old(os.fsdecode(_call(["version"], cwd, os.environ).stdout))


def _call(
    args: list[str], cwd: Path, env: Mapping[str, str], stdin: bytes = b""
) -> "subprocess.CompletedProcess[bytes]":
    try:
        return subprocess.run(
            command(args),
            cwd=cwd,
            env={**env, **QUIET},
            input=stdin,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        if error.filename != "git":
            raise GitError(f"git could not start. {file_problem(error)}") from error
        raise GitError(f"git could not start ({error}). Install git 2.31 or later.") from error
