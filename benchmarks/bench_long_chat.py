"""A long chat on a terminal, with tool calls, reloads and cancels. Only its record may grow."""

import json
from pathlib import Path
from typing import Any

from . import GPT, PROMPT, Bench, Received, Reply, Skip

TURNS, SAMPLE = 2000, 100

# A drop-in that gives the model a tool, and lets the benchmark look inside the chat's process.
PROBE = """
import asyncio, gc, json, os, sys, threading, time, typing
from aia import Directive, Message, Model, RequestEnded, ToolCall, ToolSource, Usage, hookimpl, read_only

RECORD = Message, ToolCall, RequestEnded, Model, Usage

@read_only
def double(number: int) -> int:
    "Doubles a number."
    return 2 * number

def held(session, args):
    cpu = time.process_time()
    for clear in typing._cleanups:  # caches of 128 entries, which take more reloads than these to fill
        clear()
    gc.collect()
    objects = (each for each in gc.get_objects() if type(each) not in RECORD)
    figures = {
        "Objects": sum(not (type(each) is tuple and each and type(each[-1]) in RECORD) for each in objects),
        "Modules": len(sys.modules),
        "Threads": threading.active_count(),
        "Tasks": len(asyncio.all_tasks()),
        "Open files": len(os.listdir("/proc/self/fd")),
        "memory": int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20,
        "blocks": sys.getallocatedblocks(),
        "messages": len(session.transcript),
        "cpu": [cpu, time.process_time()],
    }
    session.show(f"<<{json.dumps(figures)}>>")

@hookimpl
def aia_directives():
    return [Directive("held", "", held)]

@hookimpl
def aia_tool_sources():
    return [ToolSource("probe", [double])]
"""


class LongChat:
    """Of every 20 turns, one calls a tool, one is cancelled, and one follows a reload."""

    def __init__(self, bench: Bench) -> None:
        self._server = bench.serve(self._reply)
        self._aia = bench.aia(self._server)
        self._turns = 0
        self._save_probe()
        self.terminal = bench.enter_context(self._aia.chat("-m", GPT))

    def take_turns(self, count: int) -> tuple[float, dict[str, Any]]:
        """The CPU seconds for each, and what the process holds after them."""
        before = self.held()
        for _ in range(count):
            self._turns += 1
            if self._turns % 20 == 5:
                self._save_probe()
                self.terminal.expect("Plugin reloaded: probe")
            if self._turns % 20 == 10:
                self.terminal.send("stall\r")
                self.terminal.expect("Half of it")
                self.enter("\x03", "Cancelled.")
            else:
                self.enter(
                    f"{'tool' if self._turns % 20 == 15 else 'question'} {self._turns}\r", "Scattering"
                )
        after = self.held()
        return (after["cpu"][0] - before["cpu"][1]) / count, after

    def enter(self, keys: str, until: str) -> None:
        self.terminal.send(keys)
        self.terminal.expect(until)
        self.terminal.expect(PROMPT)

    def held(self) -> Any:
        self.enter("/held\r", ">>")
        return json.loads(self.terminal.text.rpartition("<<")[2].partition(">>")[0])

    def _save_probe(self) -> None:
        self._aia.write(".config/aia/plugins/probe.py", f"{PROBE}\n# {self._turns}\n")

    def _reply(self, request: Received) -> Reply:
        self._server.requests.clear()  # each holds the whole conversation
        last = request.body["messages"][-1]["content"]
        if last == "stall":
            return Reply("Half of it", end="stall")
        if last.startswith("tool"):
            return Reply(tool_calls=[("double", {"number": 2})])
        return Reply(f"**Scattering**, says answer {self._turns}.\n\n```python\nx = 1\n```")


def bench_long_chat(bench: Bench) -> None:
    if not Path("/proc/self/statm").exists():
        raise Skip("needs /proc")
    chat = LongChat(bench)
    chat.take_turns(SAMPLE)  # loads the libraries, and fills the history
    chat.enter("/clear\r", "cleared")
    first_cpu, first = chat.take_turns(SAMPLE)
    chat.take_turns(TURNS - 2 * SAMPLE)
    last_cpu, last = chat.take_turns(SAMPLE)
    chat.enter("/clear\r", "cleared")
    cleared_cpu, _ = chat.take_turns(SAMPLE)

    after, early = f"after {TURNS:,} turns", f"after {SAMPLE}"
    for name in ("Modules", "Threads", "Tasks", "Open files"):
        bench.ratio(f"{name} {after}", last[name], first[name], of=early, goal=1, unit="")
    objects = f"Objects {after}, less transcript and ledger"
    bench.ratio(objects, last["Objects"], first["Objects"], of=early, goal=1.01, unit="")
    blocks = (last["blocks"] - first["blocks"]) / (last["messages"] - first["messages"])
    bench.limit("Allocations kept for each message", round(blocks), goal=None, unit="")
    bench.ratio(f"Memory {after}", last["memory"], first["memory"], of=early, goal=None, unit="MB")
    # Every request carries the whole transcript, so only with that cleared can a turn cost the same.
    bench.ratio(f"CPU for a turn {after}", last_cpu, first_cpu, of="at first", goal=None)
    bench.ratio(f"CPU for a turn {after} and /clear", cleared_cpu, first_cpu, of="at first", goal=1.2)
