"""Finding the real program behind `uv run`, `npx`, `timeout` and the like."""

from __future__ import annotations

# Each wrapper's options that take a value.
_WRAPPERS = {
    "env": "-u -C",
    "time": "-f -o",
    "timeout": "-s -k",
    "gtimeout": "-s -k",
    "nice": "-n",
    "nohup": "",
    "exec": "",
    "sudo": "-u",
    "stdbuf": "",
    "xvfb-run": "-s",
    "cross-env": "",
    "dotenv": "-e",
    "npx": "-p --package -w --workspace",
    "pnpx": "",
    "bunx": "",
    "uvx": "--from --with --python -p",
    "nyc": "",
    "c8": "",
    "rtk": "",
    "uv run": "--with --python -p --project --directory --extra --group --package --env-file",
    "poetry run": "",
    "pipenv run": "",
    "pipx run": "--spec",
    "pdm run": "",
    "rye run": "",
    "pixi run": "-e",
    "conda run": "-n -p --name",
    "micromamba run": "-n -p --name",
    "coverage run": "--source --rcfile",
    "bundle exec": "",
    "npm exec": "-w --workspace",
    "pnpm exec": "",
    "pnpm dlx": "",
    "yarn exec": "",
    "yarn dlx": "",
    "bun x": "",
    "sayso run": "--config",
}
# These take arguments of their own, up to a `--`.
_UNTIL_DASHES = ("mise exec", "mise x", "op run", "doppler run", "nix develop")
_IN_CONTAINER = "-e --env -w --workdir -u --user -v --volume -p --name --network -f --file"


def unwrapped(words: list[str]) -> list[str]:
    """The program, by its plain name unless it is a script, and its arguments."""
    for _ in range(12):
        words = words[next((at for at, w in enumerate(words) if not _assigns(w)), len(words)) :]
        if not words:
            break
        program, *rest = words
        name = name_of(program)
        pair = f"{name} {rest[0]}" if rest else ""
        if pair in _WRAPPERS:
            words = past_options(rest[1:], _WRAPPERS[pair])
        elif name in _WRAPPERS:
            words = past_options(rest, _WRAPPERS[name])[name.endswith("timeout") :]
        elif pair in _UNTIL_DASHES and "--" in rest:
            words = rest[rest.index("--") + 1 :]
        elif name in ("docker", "docker-compose", "podman") and {"exec", "run"} & set(rest[:4]):
            verb = rest.index("exec" if "exec" in rest[:4] else "run")
            words = past_options(rest[verb + 1 :], _IN_CONTAINER)[1:]
        elif name == "python" and "-m" in rest[: len(rest) - len(past_options(rest, "-W -X"))]:
            words = past_options(rest, "-W -X")
        else:
            return [name, *rest]
    return []


def name_of(program: str) -> str:
    name = program.replace("\\", "/").rpartition("/")[2].removesuffix(".exe").removesuffix(".cmd")
    name = name.partition("@")[0] or name
    return "python" if name.rstrip("0123456789.") in ("python", "py", "pypy") else name


def past_options(words: list[str], with_value: str) -> list[str]:
    at, valued = 0, with_value.split()
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in valued else 1
        if words[at - 1 : at] == ["--"]:
            break
    return words[at:]


def _assigns(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()
