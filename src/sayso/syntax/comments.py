"""Telling the comments that do something from those that only explain."""

import re

from sayso.syntax.parse import Source

_DIRECTIVE = re.compile(
    r"^#!|^#.{0,40}coding[:=]|^//(?:go:|line |export |sys\b)|^// ?\+\w|^///\s*<|^//[#@] source"
    r"|@(?:jest|vitest)-|@ts-|@jsx|@flow|@vite-ignore|__PURE__|\bwebpack[A-Z]|@ngInject"
    r"|^\W{1,8}(?:type: |noqa|nosec|nolint|NOLINT|NOSONAR|(?:pragma|pylint|mypy|pyright|ruff|ty"
    r"|cython|distutils|rubocop|shellcheck|lint|typed|frozen_string_literal|encoding):"
    r"|eslint|biome-ignore|oxlint|deno-|(?:istanbul|[cv]8) ignore|shellcheck |swift-tools-version"
    r"|cloud-config|\[if )|^//~|^//@|>>> |iex>|@dataProvider|@test\b"
)
_GO_OUTPUT = re.compile(r"(?i)^/[/*]\s*(?:unordered )?output:")
_RUST_DOC = re.compile(r"//[/!](?!/)(.*)")
# Cgo's C code and a Python script's inline dependencies fill comments that bear no mark.
_ALL_LIVE = {"go": 'import "C"', "python": "# /// script"}


class Comments:
    """Judges a file's comments in order, since an example or its output spans several."""

    def __init__(self, source: Source) -> None:
        self._language = source.language
        self._all_live = (mark := _ALL_LIVE.get(source.language)) and mark in source.text
        self._in_example = False

    def does_something(self, comment: str) -> bool:
        if self._language == "go" and _GO_OUTPUT.match(comment):
            self._in_example = True
        if self._language == "rust":
            if doc := _RUST_DOC.match(comment):
                fence = doc[1].lstrip().startswith(("```", "~~~"))
                self._in_example ^= fence
                return fence or self._in_example or doc[1].startswith(" " * 5)
            return comment.startswith(("//~", "//@")) or (
                comment.startswith(("/**", "/*!")) and "```" in comment
            )
        return bool(self._all_live or self._in_example or _DIRECTIVE.search(comment))

    def end_block(self) -> None:
        self._in_example = False
