"""Token counts, list prices and context windows, from the table that genai-prices ships."""

import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

# US dollars for a million tokens read, and written: an expensive model's.
_ASSUMED = (5, 25)
_loading = threading.Lock()


def estimate_tokens(text: str) -> int:
    """On the high side: code takes three to four bytes a token."""
    return -(-len(text.encode(errors="replace")) // 3)


def price(model: str, input_tokens: int, output_tokens: int, cached: int = 0) -> float | None:
    """In US dollars, or None for a model that the table lacks."""
    found = _calculate(model, input_tokens, output_tokens, min(cached, input_tokens))
    return None if found is None else float(found.total_price)


def against_cap(cost: float | None, input_tokens: int, output_tokens: int) -> float:
    """What counts towards a cap on money. Where the cost is unknown, that caps the tokens."""
    if cost is not None:
        return cost
    return (input_tokens * _ASSUMED[0] + output_tokens * _ASSUMED[1]) / 1e6


def context_window(model: str) -> int | None:
    found = _calculate(model, 0, 0, 0)
    return None if found is None else found.model.context_window


def load_in_background() -> None:
    """The table takes half a second to load, which can pass while a reviewer works."""
    threading.Thread(target=context_window, args=("",), daemon=True).start()


def _calculate(model: str, read: int, written: int, cached: int) -> "PriceCalculation | None":
    with _loading:
        from genai_prices import Usage, calc_price

        usage = Usage(input_tokens=read, output_tokens=written, cache_read_tokens=cached)
        for name in _names(model.rpartition("/")[2].lower()):
            with suppress(LookupError):
                return calc_price(usage, name)
        return None


def _names(model: str) -> Iterator[str]:
    """The model, then the latest of its line, for an alias or a model newer than the table."""
    from genai_prices.data_snapshot import get_snapshot

    yield model
    makers = (p for p in get_snapshot().providers if p.id in ("anthropic", "openai", "google"))
    line = [m.id for maker in makers for m in maker.models if _line(m.id) == _line(model)]
    if line:
        yield max(line, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])


def _line(model: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"\[.*", "", model))) - {"latest", "preview"}
