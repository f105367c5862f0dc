"""What MCP servers cost: at the start, for each call, and split across robots."""

import asyncio
import json
import statistics
import time
from functools import partial
from typing import Any

from support.mcp_server import definition, reading
from support.standin import Received

from . import GPT, PROMPT, Bench, Reply

CALLS = 200


def _file(bench: Bench, *servers: dict[str, Any]) -> str:
    path = bench.folder() / "servers.json"
    path.write_text(json.dumps(servers))
    return str(path)


def bench_no_server(bench: Bench) -> None:
    aia = bench.aia(PYTHONPROFILEIMPORTTIME="1")
    with aia.chat("-m", GPT) as chat:
        chat.ask("hello", until="OK")
        chat.ask("/mcp", until="Defined: 0")
        modules = [line.rpartition("|")[2].strip() for line in chat.text.splitlines()]
    assert "pluggy" in modules
    imported = sum(name.partition(".")[0] == "mcp" for name in modules)
    bench.limit("Modules of `mcp` imported by a chat with no server", imported, goal=0, unit="")


def bench_one_shot(bench: Bench) -> None:
    server = bench.serve("Scattering")
    question = ("-m", GPT, "why is the sky blue?")
    servers = _file(bench, definition("a", tools=[reading(f"tool_{n}") for n in range(20)]))
    ours, theirs = bench.medians(
        partial(bench.aia(server).run, "--mcp", servers, *question, expect="Scattering"),
        partial(bench.llm(server).run, *question, expect="Scattering"),
    )
    assert any(len(request.tools) == 20 for request in server.requests)
    bench.ratio("One-shot answer with one MCP server", ours.wall, theirs.wall, of="llm with none", goal=None)


def bench_connecting(bench: Bench) -> None:
    aia = bench.aia()

    def ready(count: int) -> float:
        servers = _file(bench, *(definition(f"s{n}", delay=1) for n in range(count)))
        return aia.run("--mcp", servers, "--mcp-list", expect=f"Connected: {count}").wall

    eight, one = bench.medians(lambda: ready(8), lambda: ready(1), rounds=3)
    bench.ratio("Eight MCP servers that each wait 1 s, ready", eight, one, of="one server", goal=1.5)


def bench_typing_while_connecting(bench: Bench) -> None:
    aia, servers = bench.aia(), _file(bench, definition("slow", delay=1))

    def chat_ready(*options: str) -> float:
        with aia.terminal("--chat", "-m", GPT, *options) as chat:
            return chat.expect(PROMPT)

    def echoes() -> tuple[float, float]:
        waits = []
        with aia.chat("-m", GPT, "--mcp", servers) as chat:
            while "slow connected" not in chat.text:
                key = chr(0x4E00 + len(waits))
                chat.send(key)
                waits.append(chat.expect(key))
                chat.idle(0.03)
        return statistics.median(waits), max(waits)

    with_server, without = bench.medians(lambda: chat_ready("--mcp", servers), chat_ready, rounds=5)
    bench.ratio("Chat ready with an MCP server to connect", with_server, without, of="no server", goal=1.25)
    [(usual, worst)] = bench.medians(echoes, rounds=3, warm_up=False)
    bench.limit("A key's echo while `mcp` loads, median", usual, goal=0.05)
    bench.limit("A key's echo while `mcp` loads, worst", worst, goal=None)


# A provider that asks for one call after another, and reports the time from each request to the next.
_CALLER = f"""
import statistics, time
from aia import Provider, ToolCall, hookimpl

async def stream(session, request):
    gaps, now = session.state("gaps", list), time.perf_counter()
    if gaps:
        gaps[-1] = now - gaps[-1]
    if len(gaps) == {CALLS}:
        yield f"seconds={{statistics.median(gaps)}};"
    else:
        gaps.append(time.perf_counter())
        yield ToolCall("", "echo", '{{"word": "%d"}}' % len(gaps))

@hookimpl
def aia_providers():
    return [Provider("caller", stream, accepts=lambda session, model: True)]
"""


def bench_a_call(bench: Bench) -> None:
    """AIA's figure is a whole round: the checks, the call, showing it, and making the next request."""
    from mcp import Client, StdioServerParameters

    server = definition("a", tools=[reading(name) for name in ("echo", *(f"other_{n}" for n in range(19)))])
    aia, servers = bench.aia(AIA_LIMITS__TOOL_ROUNDS=str(CALLS)), _file(bench, server)
    aia.write(".config/aia/plugins/caller.py", _CALLER)

    def through_aia() -> float:
        aia.run("-m", "caller", "--mcp", servers, "call away", expect="seconds=")
        return float(aia.output.partition("seconds=")[2].partition(";")[0])

    async def bare() -> float:
        async with Client(StdioServerParameters(command=server["command"], args=server["args"])) as client:
            gaps = []
            for _ in range(CALLS):
                started = time.perf_counter()
                await client.call_tool("echo", {"word": "hi"})
                gaps.append(time.perf_counter() - started)
        return statistics.median(gaps)

    ours, theirs = bench.medians(through_aia, lambda: asyncio.run(bare()), rounds=3)
    bench.ratio("One MCP tool call", ours, theirs, of="the bare client", goal=None)
    bench.limit("One MCP tool call, more than the bare client", ours - theirs, goal=0.005)


def bench_cancelling(bench: Bench) -> None:
    aia = bench.aia(bench.serve(Reply(tool_calls=[("sleep", {"seconds": 60}), ("block", {})])))
    tools = aia.write(
        "tools.py", 'import aia, time\n@aia.read_only\ndef block():\n "Take a minute."\n time.sleep(60)'
    )
    servers = _file(bench, definition("a", tools=[reading("sleep")]))
    with aia.chat("-m", GPT, "--mcp", servers, "--tools", tools, "--tool-approval", "approve") as chat:

        def cancel() -> float:
            chat.ask("take your time", until="running sleep, block")
            chat.send("\x03")
            return chat.expect(PROMPT)

        [seconds] = bench.medians(cancel, rounds=5)
    bench.limit("Ctrl+C during an MCP call and a blocking function", seconds, goal=0.2)


def bench_concurrent(bench: Bench) -> None:
    """Four groups. The critical path is a request, a call, a request, and the merge."""
    step = 0.5

    def reply(request: Received) -> Reply:
        if len(request.tools) > 1:  # only the robot that merges has every group's tools
            return Reply("Merged.", delay=step)
        if request.turns[-1][0] == "tool":
            return Reply("A part.", delay=step)
        return Reply(tool_calls=[(request.tools[0], {"seconds": step})], delay=step)

    aia = bench.aia(bench.serve(reply))
    servers = _file(bench, *(definition(f"s{n}", tools=[reading("sleep")]) for n in range(4)))
    with aia.chat("-m", GPT, "--mcp", servers) as chat:
        chat.ask("/tools", until="Tools (4)")

        def turn() -> float:
            chat.expect(PROMPT)
            chat.ask("/concurrent", until=PROMPT)
            return chat.ask("all at once", until="Merged.")

        [seconds] = bench.medians(turn, rounds=3)
    bench.ratio("/concurrent with four groups", seconds, 4 * step, of="its critical path", goal=1.1)
