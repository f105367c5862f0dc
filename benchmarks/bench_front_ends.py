"""A job with tools, a cascade and an audit, small and large, through each of the six front ends.

The model answers at once, so the figure is AIA's own work. A chat and the servers are timed once they are up.
"""

import json
import subprocess
import time
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from support.projects import plain_git

from . import GPT, Bench, Program, Received, Reply

MODELS = [GPT, "gpt-4o", "gpt-4.1"]
PROGRAM = """
import asyncio, sys
from aia import Session

async def main(line):
    async with Session() as session:
        await session.enter(line)
        print(session.last_turn.text)

asyncio.run(main(*sys.argv[1:]))
"""


class Job(NamedTuple):
    mode: str
    flags: tuple[str, ...]
    """For a one-shot run."""
    ending: str
    models: int


JOBS = {
    "Reading with tools": Job("", (), "Scattering", 1),
    "A cascade": Job("cascade", ("--mode", "cascade"), "Scattering", 3),
    "An audit": Job("audit", ("--audit",), "Cost: ", 2),
}


def playing(files: int, request: Received) -> Reply:
    if "Audit this change" in request.prompt:
        return Reply(json.dumps({"findings": []}))
    read = sum(role == "tool" for role, _ in request.turns)
    if request.model == GPT and "Answer:" not in request.prompt and read < files:
        return Reply(tool_calls=[("read", {"path": f"note{read}.md"})])
    return Reply("Light bounces. " * 20 * files + "\nAnswer: Scattering", chunk=200)


def project(bench: Bench, files: int) -> Path:
    folder = bench.folder()
    for number in range(files):
        (folder / f"note{number}.md").write_text(f"Note {number} is on why the sky is blue.\n" * 50)
    plain_git("init", cwd=folder)
    return folder


def bench_front_ends(bench: Bench) -> None:
    message = "why is the sky blue?"
    for files in (3, 100):
        server = bench.serve(partial(playing, files))
        folder = project(bench, files)
        for name, job in JOBS.items():
            models = ",".join(MODELS[: job.models])
            home = bench.folder()
            aia = bench.aia(server, AIA_MODEL=models, AIA_FLAGS__WORKSPACE="true", HOME=str(home))
            aia.home = folder
            python = Program(aia.command.with_name("python"), folder, aia.env)
            line = f"/{job.mode} {message}" if job.mode else message
            ways = {
                "a script": partial(_wall, aia, "--script", "-", stdin=line, expect=job.ending),
                "Python": partial(_wall, python, "-c", PROGRAM, line, expect=job.ending),
                "a chat": partial(typed, aia, line, job),
                "MCP": partial(over_mcp, aia, message, job),
                "ACP": partial(over_acp, aia, line, job),
            }
            one_shot = partial(_wall, aia, *job.flags, message, expect=job.ending)
            base, *others = bench.medians(one_shot, *ways.values(), rounds=1)
            for way, seconds in zip(ways, others, strict=True):
                bench.ratio(f"{name}, {files} files, from {way}", seconds, base, of="one-shot", goal=None)


def _wall(program: Program, *args: str, expect: str, stdin: str | None = None) -> float:
    return program.run(*args, expect=expect, stdin=stdin).wall


def typed(aia: Program, line: str, job: Job) -> float:
    with aia.chat() as chat:
        chat.idle(0.5)
        return chat.ask(line, until=job.ending)


class Peer(subprocess.Popen[str]):
    """A server that speaks JSON-RPC on its standard streams."""

    def __init__(self, aia: Program, flag: str) -> None:
        pipes: dict[str, Any] = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.DEVNULL,
        }
        super().__init__([aia.command, flag], cwd=aia.home, env=aia.env, text=True, bufsize=1, **pipes)

    def tell(self, method: str, **fields: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=self.stdin)

    def ask(self, method: str, expect: str = "", **params: Any) -> Any:
        assert self.stdout
        self.tell(method, id=method, params=params)
        heard = [self.stdout.readline()]
        while json.loads(heard[-1]).get("id") != method:
            heard.append(self.stdout.readline())
        if expect not in "".join(heard):
            raise RuntimeError(f"{method} gave no {expect!r}: {heard[-1][:1000]}")
        return json.loads(heard[-1])["result"]


def over_mcp(aia: Program, message: str, job: Job) -> float:
    with Peer(aia, "--serve-mcp") as server:
        client = {"name": "bench", "version": "1"}
        server.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        server.tell("notifications/initialized")
        arguments = {"focus" if job.mode == "audit" else "prompt": message}
        ending = "findings" if job.mode == "audit" else job.ending
        started = time.perf_counter()
        server.ask("tools/call", ending, name=job.mode or "ask", arguments=arguments)
        return time.perf_counter() - started


def over_acp(aia: Program, line: str, job: Job) -> float:
    with Peer(aia, "--acp") as server:
        server.ask("initialize", protocolVersion=1, clientCapabilities={})
        session = server.ask("session/new", cwd=str(aia.home), mcpServers=[])["sessionId"]
        started = time.perf_counter()
        server.ask("session/prompt", job.ending, sessionId=session, prompt=[{"type": "text", "text": line}])
        return time.perf_counter() - started
