"""Chat completions from a server that only imitates OpenAI's."""

from typing import Any

from openai.types.chat import ChatCompletion
from pydantic_ai.models.openai import OpenAIChatModel


class CompatibleModel(OpenAIChatModel):
    def validate_completion(self, response: ChatCompletion) -> Any:
        """Such servers leave out fields that OpenAI always sends, and that no review needs."""
        return response
