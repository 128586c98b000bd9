"""The files that a message says it changed, and the tools that it says it used.

These can contradict an agent, so only the plainest wordings count.
"""

from collections.abc import Iterator

from sayso.guard.claims.detect import read
from sayso.guard.claims.matching import Phrasebook
from sayso.guard.claims.model import TOOLS, Mention
from sayso.guard.claims.phrasebook import Paths
from sayso.guard.claims.prose import ProseLine
from sayso.guard.claims.scope import asserted
from sayso.guard.claims.words import Sentence

# Beside those of the languages. Not any will do: `config.timeout` has a dot too.
_OTHER_SUFFIXES = "astro sql scss md mdx rst txt json toml ini cfg xml proto"
_NAMES = ("Makefile", "Dockerfile", ".gitignore")
_RECEIVERS = ("res", "req", "response", "request", "self", "this")  # as in `res.json`


def changed_files(text: str, extra: Paths = ()) -> list[Mention]:
    """The files said to be changed or created, spelled as in the message, each once."""
    book, lines = read(text, extra)
    found: dict[str, Mention] = {}
    for line in _own(book, lines):
        for sentence in line.sentences:
            for at in _file_positions(book, line, sentence):
                if path := _path(sentence.literals.get(at, "")):
                    found.setdefault(path, Mention(path, sentence.text))
    return list(found.values())


def tools_used(text: str, extra: Paths = ()) -> list[Mention]:
    """Those of `TOOLS` that the agent says it has used, each once."""
    book, lines = read(text, extra)
    sentences = [each for line in _own(book, lines) for each in line.sentences]
    quotes = {
        tool: [each.text for each in sentences if asserted(book, f"used {tool}", each)]
        for tool in TOOLS
    }
    return [Mention(tool, said[0]) for tool, said in quotes.items() if said]


def all_committed(text: str, extra: Paths = ()) -> str:
    """The sentence that says that no work is left uncommitted, if there is one."""
    book, lines = read(text, extra)
    sentences = (each for line in _own(book, lines) for each in line.sentences)
    return next((each.text for each in sentences if asserted(book, "all committed", each)), "")


def _own(book: Phrasebook, lines: list[ProseLine]) -> Iterator[ProseLine]:
    for line in lines:
        if not line.is_code and not any(book.find("unless under", each) for each in line.leads):
            yield line


def _file_positions(book: Phrasebook, line: ProseLine, sentence: Sentence) -> Iterator[int]:
    is_item = line.is_listed and sentence is line.sentences[0]
    is_listed = is_item and line.leads and book.find("files under", line.leads[-1])
    if is_listed and not book.find("not files under", sentence):
        yield 0
    said = {at for span in asserted(book, "changed file", sentence) for at in range(*span)}
    yield from sorted(said)


def _path(code: str) -> str:
    from sayso import languages  # most stops never get here

    path = code.partition(":")[0].partition("#")[0]  # without a line number
    name = path.rpartition("/")[2]
    stem, _, suffix = name.rpartition(".")
    if not set(code).isdisjoint(" *<{($"):
        return ""
    is_product = path == name and suffix == "js" and stem.istitle()  # Next.js
    is_known = languages.of(name).name or suffix in _OTHER_SUFFIXES.split()
    is_file = stem and is_known and stem not in _RECEIVERS and not is_product
    return path if is_file or name in _NAMES else ""
