"""The local ports that a front end calls. The servers beside it are started there."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from sayso import paths
from sayso.checks.app.base import Stage
from sayso.checks.app.frameworks.front_end.modules import SUFFIXES
from sayso.git import Tree
from sayso.runners.base import within

_SOURCES = tuple(f"*{suffix}" for suffix in (*SUFFIXES, ".html"))
_ADDRESS = re.compile(
    r"(?:http|ws)s?://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\$\{[\w.]+\}):([1-5]?\d{4})\b"
)
# Ollama, LM Studio, Supabase, Elasticsearch, Qdrant and Storybook.
_OF_OTHER_PROGRAMS = frozenset({11434, 1234, 54321, 9200, 6333, 6006})


def api_ports(stage: Stage, root: str, own: int | None) -> tuple[int, ...]:
    """`own` is the front end's own port."""
    sources = _naming_a_port(stage.snapshot.tree, root, _SOURCES)
    return likeliest(stage.variables.values(), sources, own)


def calls_this_machine(tree: Tree, root: str) -> bool:
    """Or may: a variable that git does not hold can name the address."""
    texts = _naming_a_port(tree, root, (*_SOURCES, "*.env*"))
    reads = tree.mentioning(("env.VITE_", "env.NEXT_PUBLIC_", "$env/"), _SOURCES)
    return bool(likeliest((), texts, None)) or any(within(path, root) for path in reads)


def _naming_a_port(tree: Tree, root: str, patterns: Sequence[str]) -> list[str]:
    return [
        tree.text(path)
        for path in tree.mentioning(("localhost:", "127.0.0.1:", "0.0.0.0:", "://${"), patterns)
        if within(path, root) and not (paths.is_test(path) or paths.is_vendored(path))
    ]


def likeliest(values: Iterable[str], sources: Iterable[str], own: int | None) -> tuple[int, ...]:
    """A variable's value comes first, since the source may hold only its default."""
    ports: list[int] = []
    for texts in (values, sources):
        named = Counter(int(port) for text in texts for port in _ADDRESS.findall(text))
        ports += [port for port, _ in named.most_common()]
    return tuple(p for p in dict.fromkeys(ports) if p != own and p not in _OF_OTHER_PROGRAMS)
