"""One scripted job of reads, edits and commands, done by one agent.

`python -m benchmarks.harness.long_job JOB` takes a `Job` as JSON, and prints its `Outcome`. It is made to
run cut off from the network, with an empty HOME, so it serves the model itself.
"""

import json
import os
import subprocess
import sys
from collections import deque
from pathlib import Path
from typing import NamedTuple

from support.agents import AgentsModel
from support.standin import Received, Reply

from .agents import AGENTS, QUIET, Agent
from .program import Program

TASK = "Mark each module as checked."
DONE = "All modules are checked."
NOTES = "The modules so far are marked as checked, and the next one is to be read. " * 27  # 2 KB
BYTES_PER_TOKEN = 4
PRICE_OF_CACHED = 0.1


class Job(NamedTuple):
    agent: str
    rounds: int
    window: int
    """The tokens past which the server refuses a request."""
    told_window: int
    """What the agent's settings say."""
    plugin: str = ""
    """The source of one for AIA."""


class Outcome(NamedTuple):
    cpu: float
    input: float
    """In MB, with a cached byte at a tenth."""
    summaries: int
    """Requests for one. More of them would mean that a low input was got by forgetting sooner."""
    report: str
    """What the plugin wrote to ~/report."""


class Model:
    """Three rounds for each module: it reads 6 KB, changes a line, and has a command print 1 KB."""

    def __init__(self, job: Job, agent: Agent, modules: list[Path]) -> None:
        self.paid_bytes = 0.0
        self.summaries = 0
        self._window = job.window
        self._agent = agent
        self._cached: set[int] = set()
        self._calls = iter(
            call
            for module in modules
            for call in (
                agent.read(module),
                agent.edit(module, "CHECKED = False", "CHECKED = True"),
                agent.run(f"head -n 30 {module}"),
            )
        )

    def __call__(self, request: Received) -> Reply:
        body = request.body
        parts = [body.get("tools"), body.get("instructions"), *(body.get("input") or body["messages"])]
        blocks = [json.dumps(part) for part in parts if part]
        tokens = sum(map(len, blocks)) // BYTES_PER_TOKEN
        if tokens > self._window:
            message = f"This model's maximum context length is {self._window} tokens. You sent {tokens}."
            return Reply(status=400, error={"error": {"message": message, "code": "context_length_exceeded"}})
        self._bill(blocks)
        words = self._agent.asks_for_summary
        if not body.get("tools") or (words and words in blocks[-1]):
            self.summaries += 1
            return Reply(NOTES, chunk=200, usage=(tokens, len(NOTES) // BYTES_PER_TOKEN))
        call = next(self._calls, None)
        return Reply("" if call else DONE, tool_calls=[call] if call else (), usage=(tokens, 30))

    def _bill(self, blocks: list[str]) -> None:
        """A block is cached if an earlier request had it after all the same blocks."""
        prefix = 0
        for block in blocks:
            prefix = hash((prefix, block))
            self.paid_bytes += len(block) * (PRICE_OF_CACHED if prefix in self._cached else 1)
            self._cached.add(prefix)


def repository(folder: Path, count: int) -> list[Path]:
    (folder / "src").mkdir(parents=True)
    modules = [folder / f"src/module{number}.py" for number in range(count)]
    for number, module in enumerate(modules):
        function = (
            "def handler_{0}_{1}(request, options):\n    return respond(request, options, code={1})\n\n"
        )
        module.write_text("CHECKED = False\n\n" + "".join(function.format(number, n) for n in range(70)))
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Start"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)
    return modules


def carry_out(job: Job) -> Outcome:
    agent = AGENTS[job.agent]
    folder = Path.home().with_name("project")
    modules = repository(folder, job.rounds // 3)
    model = Model(job, agent, modules)
    with AgentsModel(default=model) as server:  # type: ignore[no-untyped-call]
        server.requests = deque(maxlen=1)  # all of them would fill the memory
        variables = QUIET | server.env | {"PATH": os.environ["PATH"]}
        program = Program(Path(agent.command[0]), Path.home(), variables)
        program.write(agent.config_file, agent.config(f"{server.url}/v1", job.told_window))
        if job.plugin:
            program.write(".config/aia/plugins/probe.py", job.plugin)
        if job.agent == "aia" and job.rounds > 200:
            program.env["AIA_LIMITS__TOOL_ROUNDS"] = str(job.rounds)
        program.home = folder
        cost = program.run(*agent.command[1:], TASK, expect=DONE, timeout=900)
    if missed := [module.name for module in modules if "CHECKED = True" not in module.read_text()]:
        raise RuntimeError(f"{job.agent} did not change {', '.join(missed)}")
    report = Path.home().joinpath("report").read_text() if job.plugin else ""
    return Outcome(cost.cpu, model.paid_bytes / 1e6, model.summaries, report)


if __name__ == "__main__":
    print(json.dumps(carry_out(Job(*json.loads(sys.argv[1])))))
