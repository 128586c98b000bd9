import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.llm import families


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("anthropic:claude-opus-4-5", "anthropic"),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "anthropic"),
        ("openai:anthropic/claude-sonnet-4.5", "anthropic"),
        ("Sonnet", "anthropic"),
        ("opus[1m]", "anthropic"),
        ("openai:gpt-5.5", "openai"),
        ("openai:o3-mini", "openai"),
        ("gpt-oss:20b", "openai"),
        ("openai.gpt-oss-120b-1:0", "openai"),
        ("models/gemini-3.8-flash", "google"),
        ("openai:gemma3:4b", "google"),
        ("openai:qwen3-coder:30b", "alibaba"),
        ("anthropic:glm-4.6", "zhipu"),
        ("deepseek-r1-distill-qwen-32b", "deepseek"),
        ("meta-llama/Llama-3.3-70B-Instruct", "meta"),
        ("/models/Devstral-Small.gguf", "mistral"),
        ("openai:my-deployment", None),
        ("openai:ollama/dolphin", None),
        ("llama.cpp", None),
        ("EleutherAI/gpt-j-6b", None),
    ],
)
def test_a_family_is_who_trained_the_model(name, family):
    assert families.of_model(name) == family


@pytest.mark.parametrize(
    ("family", "words"),
    [
        ("anthropic", ["Anthropic", " claude ", "claude-code", "Claude Code"]),
        ("openai", ["OpenAI", "Open AI", "codex", "ChatGPT", "gpt-5"]),
        ("google", ["GOOGLE", "gemini", "gemini-cli", "DeepMind"]),
        ("our-lab", ["Our Lab"]),
    ],
)
def test_synonyms_are_one_family(family, words):
    assert {families.normalise(word) for word in words} == {family}


def test_an_agent_has_the_family_of_its_model():
    assert families.of_agent("codex") == "openai"
    assert families.of_agent("gemini-cli", "pro") == "google"
    assert families.of_agent("claude-code", "kimi-k2") == "moonshot"


@pytest.mark.parametrize(
    ("line", "family"),
    [
        ("Co-Authored-By: Claude <noreply@anthropic.com>", "anthropic"),
        ("Co-Authored-By: Claude Opus 4.5 (1M context) <noreply@anthropic.com>", "anthropic"),
        ("co-authored-by: claude[bot] <1+claude[bot]@users.noreply.github.com>", "anthropic"),
        ("🤖 Generated with [Claude Code](https://claude.com/claude-code)", "anthropic"),
        ("Co-authored-by: Codex <noreply@openai.com>\r", "openai"),
        ("Co-authored-by: chatgpt-codex-connector[bot] <x@users.noreply.github.com>", "openai"),
        ("Co-authored-by: aider (openai/gpt-5) <aider@aider.chat>", "openai"),
        ("Co-authored-by: gemini-code-assist[bot] <x@users.noreply.github.com>", "google"),
        ("Assisted-by: Gemini 3 Pro", "google"),
        ("Assisted-by: Claude:claude-opus-4-5", "anthropic"),
        ("Co-authored-by: Claude Shannon <claude@example.com>", None),
        ("Co-authored-by: Claude <claude.dupont@example.fr>", None),
        ("Co-authored-by: Ada <ada@anthropic.com>", None),
        ("Co-authored-by: Copilot <copilot@github.com>", None),
        ("Switch the chatbot from Claude to Gemini", None),
        ("Co-authored-by:", None),
    ],
)
def test_a_commit_credits_agents_and_not_people(line, family):
    assert families.of_commits([f"Fix the total\n\n{line}\n"]) == {family} - {None}


def test_every_author_counts():
    messages = ["One\n\nCo-authored-by: Codex <codex@openai.com>", "Two"]
    authors = ["Claude <noreply@anthropic.com>", "Ada <ada@example.com>"]

    assert families.of_commits(messages, authors) == {"anthropic", "openai"}


@given(st.text())
def test_normalising_twice_changes_nothing(word):
    assert families.normalise(families.normalise(word)) == families.normalise(word)
