"""Importing the providers' SDKs, which takes seconds, and so waits until one is needed."""

import gc
import importlib
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sayso.llm.endpoint import Wire

_MODULES = {"anthropic": "anthropic", "responses": "openai", "chat": "openai", "google": "google"}
# Two threads that enter one cycle of imports at different points would see half-made modules.
_turn = threading.Lock()


@contextmanager
def importing() -> Iterator[None]:
    with _turn:
        loaded = len(sys.modules)
        # Collecting among thousands of new classes takes up to a third of the time, for nothing.
        gc.disable()
        try:
            yield
        finally:
            if len(sys.modules) > loaded:
                gc.freeze()
            gc.enable()


def load_in_background(wire: Wire) -> None:
    def load() -> None:
        with importing():
            importlib.import_module(f"pydantic_ai.models.{_MODULES[wire]}")

    threading.Thread(target=load, daemon=True).start()
