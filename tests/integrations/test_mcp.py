"""`sayso mcp`, driven by the official client."""

import contextlib
import os
import sys

import anyio
import psutil
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from sayso.cli import mcp as command
from sayso.cli.dispatch import dispatch
from support.panel import GO, Panel

FILES = {"value.txt": "1\n", "sayso.toml": '[checks]\ntest = "grep -q 1 value.txt"\n'}


@contextlib.asynccontextmanager
async def connected(project, *options, **client_options):
    faults = []

    async def on_message(message):
        if isinstance(message, Exception):  # a line on stdout that is not the protocol's
            faults.append(message)

    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "sayso", "mcp", *map(str, options)],
        cwd=project.root,
        env=dict(os.environ),
    )
    with anyio.fail_after(240):
        async with Client(server, message_handler=on_message, **client_options) as client:
            yield client
    assert not faults


def test_an_agent_can_check_and_read_and_never_decide(project):
    project.commit(FILES)
    project.write({"value.txt": "2\n", "lax.toml": '[checks]\ntest = "true"\n'})
    told = []

    async def on_progress(step, total, message):
        told.append(message)

    async def session():
        async with connected(project) as client:
            tools = (await client.list_tools()).tools
            assert {t.name: set(t.input_schema["properties"]) for t in tools} == {
                "check": {"staged", "intent", "deep", "fresh"},
                "review": {"staged", "intent", "requirements", "tier"},
                "show": {"id", "output"},
                "log": {"limit"},
            }
            missing = await client.call_tool("show", {"id": "ffff"})
            assert missing.is_error
            assert 'No report has the id "ffff"' in missing.content[0].text
            assert (await client.call_tool("check", {"intent": "bless"})).is_error
            checked = await client.call_tool(
                "check", {"config": "lax.toml"}, progress_callback=on_progress
            )
            report = checked.structured_content
            assert (checked.is_error, report["verdict"]) == (False, "fail")
            shown = (await client.call_tool("show", {"output": True})).structured_content
            assert (shown["id"], "grep -q 1" in shown["output"]) == (report["id"], True)
            (listed,) = (await client.call_tool("log")).structured_content["reports"]
            assert (listed["id"], listed["verdict"]) == (report["id"], "fail")

    anyio.run(session)
    assert "tests: new code" in told


def test_the_callers_own_family_has_no_vote_whatever_it_says(project, tmp_path):
    project.commit(FILES)
    project.commit({"value.txt": "11\n"}, "More\n\nCo-authored-by: Codex <noreply@openai.com>")
    panel = Panel(tmp_path / "panel", '[checks]\ntest = "grep -q 1 value.txt"')
    for family in ("anthropic", "google"):
        panel.says(family, GO)
    host = Implementation(name="claude-code", version="1")

    async def session():
        async with connected(project, "--config", panel.config, client_info=host) as client:
            asked = {"author": "human", "requirements": "Make it eleven."}
            return (await client.call_tool("review", asked)).structured_content

    report = anyio.run(session)
    assert (report["verdict"], report["authors"]) == ("pass", ["anthropic", "openai"])
    assert panel.calls == [0, 1]
    assert "Make it eleven." in panel.prompts("google")[0]


def test_a_cancelled_check_ends_its_tests_and_tears_down(project, tmp_path):
    started, freed = tmp_path / "started", tmp_path / "freed"
    test = f"echo $$ > {started}.new; mv {started}.new {started}; exec sleep 600"
    teardown = f"if grep -q 2 value.txt; then > {freed}; fi"  # the head's, and not the base's
    project.commit(FILES | {"sayso.toml": f'[checks]\ntest = "{test}"\nteardown = "{teardown}"\n'})
    project.write({"value.txt": "2\n"})

    async def until(path):
        while not path.exists():
            await anyio.sleep(0.1)

    async def session():
        async with connected(project, mode="legacy") as client:
            async with anyio.create_task_group() as calls:
                calls.start_soon(client.call_tool, "check")
                await until(started)
                calls.cancel_scope.cancel()
            await until(freed)
            assert not psutil.pid_exists(int(started.read_text()))
            assert (await client.call_tool("log")).structured_content == {"reports": []}

    anyio.run(session)


def test_without_the_extra_the_remedy_installs_from_the_checkout(monkeypatch, capsys):
    monkeypatch.setattr(command, "find_spec", lambda _: None)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    assert dispatch(["mcp"]) == 2
    out, err = capsys.readouterr()
    assert (out, 'pip install ".[mcp]"' in err, "sayso[" in err) == ("", True, False)
