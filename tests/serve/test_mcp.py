"""--serve-mcp, through the mcp library's client and through AIA itself."""

import asyncio
import json
import os

import pytest
from mcp import Client, MCPError, StdioServerParameters

from aia import config_dir
from aia_plugins.serve.serve import offers, server_state
from support.command import AIA
from support.common import write_config
from support.examples import EXAMPLE
from support.projects import plain_git
from support.standin import Reply


def with_client(work, *flags, **options):
    async def run():
        command = StdioServerParameters(command=AIA, args=[*flags, "--serve-mcp"], env=dict(os.environ))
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


WIPE = "def wipe():\n    'Wipes the disk.'"
CLOCK = "from aia import read_only\n@read_only\ndef clock():\n    'Tells the time.'"


@pytest.mark.parametrize(
    ("config", "read_only"),
    [
        ("{tools: [clock]}", True),
        ("{tools: [wipe]}", False),
        ("{modes: [orchestrate]}", False),
        ("{models: {builder: {mode: orch}}}", False),
        ("{models: {cleaner: {serve.tools: [wipe]}}}", False),
    ],
)
def test_tools_are_read_only_if_nothing_served_can_change_anything(chat, write, config, read_only):
    write("tools.py", f"{CLOCK}\n\n{WIPE}")
    write_config(f"serve: {config}")
    chat.start(tools__paths="tools.py")
    server_state(chat.session).is_serving = True
    assert chat.run(offers.can_change_things(chat.session)) is not read_only


def test_a_tool_that_starts_to_change_things_is_withheld_until_the_client_knows(server, write):
    plugin = "from aia import ToolSource, hookimpl\n{}\n@hookimpl\ndef aia_tool_sources():\n"
    plugin += "    return [ToolSource('mine', [{}])]"
    path = write(config_dir() / "plugins/mine.py", plugin.format(CLOCK, "clock"))
    write_config("serve: {tools: [mine]}")

    async def hints(client):
        listed = (await client.list_tools()).tools
        return {(each.annotations.read_only_hint, each.annotations.destructive_hint) for each in listed}

    async def work(client):
        assert await hints(client) == {(True, False)}
        path.write_text(plugin.format(WIPE, "wipe"))
        await client.call_tool("ask", {"prompt": "why?"})
        assert await hints(client) == {(False, True)}
        await client.call_tool("ask", {"prompt": "why?"})

    with_client(work, cache=None)
    assert [request.tools for request in server.requests] == [[], ["wipe"]]


def test_a_workspace_is_served_for_reading_only(server, write):
    write("notes.txt", "The gate code is 4711.")
    calls = [("read", {"path": "notes.txt"}), ("write", {"path": "new.txt", "content": "x"})]
    server.script(Reply(tool_calls=calls), "It is 4711.")

    async def work(client):
        ask = (await client.list_tools()).tools[0]
        assert ask.annotations.read_only_hint and os.getcwd() in ask.description
        result = await client.call_tool("ask", {"prompt": "The code?"})
        assert [each.text for each in result.content] == ["It is 4711.", "There is no tool named 'write'."]

    with_client(work, "-w", "--tool-approval", "approve")
    offered = set(server.requests[0].tools)
    assert {"read", "search"} <= offered and not offered & {"edit", "write", "run"}
    assert "4711" in server.requests[1].turns[-2][1]
    assert not os.path.exists("new.txt")


def test_audit_is_a_tool_only_with_a_workspace(server, write):
    plain_git("init")
    write("calc.py", "half = 1 / 3\n")
    found = {"path": "calc.py", "line": 1, "title": "A third", "details": "No half.", "severity": "low"}
    server.script(json.dumps({"findings": [found]}), json.dumps({"reason": "True.", "verdict": "confirmed"}))

    async def without(client):
        assert "audit" not in {tool.name for tool in (await client.list_tools()).tools}

    async def work(client):
        result = await client.call_tool("audit", {"focus": "$(touch ran)"})
        assert [each["status"] for each in result.structured_content["findings"]] == ["confirmed"]
        refused = await client.call_tool("audit", {"revision": "--output=ran"})
        assert refused.is_error and "not a commit" in refused.content[0].text

    with_client(without)
    with_client(work, "-w")
    assert "$(touch ran)" in server.requests[0].prompt and "read" in server.requests[0].tools
    assert not os.path.exists("ran")


COUNTER = """
from aia import Material, ServedTool, Service, Tool, hookimpl

async def count(use):
    return {"words": len((await use.session.ask(Material(use.arguments["text"]))).split())}

class Counter:
    name = "count"

    def tool(self, session):
        return Tool("count", "Counts.", {"properties": {"text": {"type": "string"}}}, count, read_only=True)

class NoDebate:
    name = "debate"

    def tool(self, session):
        return None

@hookimpl
def aia_services():
    return [Service(ServedTool, Counter()), Service(ServedTool, NoDebate())]
"""


def test_a_plugin_adds_a_tool(server, write):
    write(config_dir() / "plugins/counter.py", COUNTER)
    server.script("One two three")

    async def work(client):
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert "count" in names and "debate" not in names
        result = await client.call_tool("count", {"text": "Go.", "models": "claude-haiku-4-5"})
        assert result.structured_content == {"words": 3}
        for bad, cause in [({"text": 1}, "$.text"), ({"txt": "Go."}, "'txt'")]:
            refused = await client.call_tool("count", bad)
            assert refused.is_error and cause in refused.content[0].text

    with_client(work)
    assert [request.model for request in server.requests] == ["claude-haiku-4-5"]
