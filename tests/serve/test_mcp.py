"""--serve-mcp, through the mcp library's client and through AIA itself."""

import asyncio
import json
import os

import pytest
from mcp import Client, MCPError, StdioServerParameters

from aia import config_dir
from support.command import AIA
from support.common import write_config
from support.examples import EXAMPLE
from support.standin import Reply


def with_client(work, **options):
    async def run():
        command = StdioServerParameters(command=AIA, args=["--serve-mcp"], env=dict(os.environ))
        async with Client(command, **options) as client:
            await work(client)

    asyncio.run(run())


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_asking_and_a_mode_with_its_progress(server, mode):
    server.script("Plain.", Reply("One", delay=0.1), "Two", "Settled.")
    progress = []

    async def note(done, total, message):
        progress.append(message)

    async def work(client):
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert {"ask", "verify", "debate", "consensus"} <= names and "orchestrate" not in names
        asked = await client.call_tool("ask", {"prompt": "$(touch ran)", "models": "claude-haiku-4-5"})
        verified = await client.call_tool("verify", {"prompt": "why?"}, progress_callback=note)
        assert (asked.content[0].text, verified.content[0].text) == ("Plain.", "Settled.")
        assert (await client.call_tool("orchestrate", {"prompt": "build"})).is_error

    with_client(work, mode=mode)
    assert (server.requests[0].model, server.requests[0].prompt) == ("claude-haiku-4-5", "$(touch ran)")
    assert progress[0].startswith("Running verification")


def test_a_cancelled_call_ends_its_requests(server):
    server.script(Reply("Wait", end="stall"))

    async def work(client):
        call = asyncio.create_task(client.call_tool("ask", {"prompt": "why?"}))
        await until(lambda: server.requests)
        call.cancel()
        await until(lambda: server.requests[0].abandoned)
        assert (await client.call_tool("ask", {"prompt": "and now?"})).content[0].text == "OK"

    with_client(work)


def test_a_mode_that_is_dropped_in_is_announced(server, write):
    heard = []

    async def hear(message):
        heard.append(getattr(message, "method", ""))

    async def work(client):
        await client.list_tools()
        write(config_dir() / "plugins/example.py", EXAMPLE)
        await until(lambda: "notifications/tools/list_changed" in heard)
        assert (await client.call_tool("rethink", {"prompt": "why?"})).content[0].text == "OK"

    with_client(work, mode="legacy", message_handler=hear)


def test_only_the_listed_prompts_are_served(server, prompt):
    prompt("greet", "---\nparameters:\n  name: null\n---\nGreet <%= name %>.")
    prompt("private", "A secret.")
    write_config("serve: {prompts: [greet]}")

    async def work(client):
        (listed,) = (await client.list_prompts()).prompts
        assert (listed.name, listed.arguments[0].name, listed.arguments[0].required) == (
            "greet",
            "name",
            True,
        )
        result = await client.get_prompt("greet", {"name": "$(touch ran)"})
        assert result.messages[0].content.text.strip() == "Greet $(touch ran)."
        with pytest.raises(MCPError, match="is not served"):
            await client.get_prompt("private")

    with_client(work)


def test_aia_is_a_client_of_aia(aia, server, write):
    variables = {name: os.environ[name] for name in (*server.env, "HOME")}
    write(
        "crew.json", json.dumps({"name": "crew", "command": AIA, "args": ["--serve-mcp"], "env": variables})
    )
    call = Reply(tool_calls=[("ask", {"prompt": "your view?", "models": "claude-haiku-4-5"})])
    server.script(call, "A second opinion.", "Done.")
    result = aia("--mcp", "crew.json", "--tool-approval", "approve", "ask another model")
    assert (result.stdout, server.requests[-1].prompt) == ("Done.\n", "A second opinion.")
