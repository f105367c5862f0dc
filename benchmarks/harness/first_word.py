"""For each agent's name on standard input, prints its CPU seconds and MB at the first word of an answer.

It is run through `support.agents.offline`, which gives it a fresh home and no network but loopback.
"""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from support.agents import AgentsModel
from support.command import AIA
from support.google import GoogleModel
from support.workplace import write

from .bench import GPT

ANSWER = "Sunlight scatters off the air."
GEMINI = {
    "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
    "model": {"name": "gemini-3.8-flash"},
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
}


def set_up(openai: AgentsModel, google: GoogleModel) -> dict[str, tuple[list[str], dict[str, str]]]:
    """Each agent's command and variables. All three have their tools for the folder."""
    write(Path.home() / ".gemini/settings.json", json.dumps(GEMINI))
    options = {"baseURL": f"{openai.url}/v1", "apiKey": "dummy"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {GPT: {}}}
    opencode = {"model": f"standin/{GPT}", "provider": {"standin": provider}, "autoupdate": False}
    write(Path.home() / ".config/opencode/opencode.json", json.dumps(opencode))
    return {
        "aia": ([str(AIA), "-w", "-m", GPT, "--acp"], openai.env),
        "gemini": (["gemini", "--acp"], {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": google.url}),
        "opencode": (["opencode", "acp"], {"OPENCODE_DISABLE_MODELS_FETCH": "1"}),
    }


def first_word(command: list[str], env: dict[str, str], folder: Path) -> tuple[float, float]:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, cwd=folder, env=os.environ | env
    ) as agent:
        try:
            _ask(agent, "initialize", protocolVersion=1, clientCapabilities={})
            session = _ask(agent, "session/new", cwd=str(folder), mcpServers=[])["result"]["sessionId"]
            last = _ask(agent, "session/prompt", sessionId=session, prompt=[{"type": "text", "text": "Why?"}])
            if "method" not in last:
                raise RuntimeError(f"{command[0]} gave no answer: {last}")
            return _cost(_family(agent.pid))
        finally:
            for process in _family(agent.pid):
                with suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)


def _ask(agent: subprocess.Popen[bytes], method: str, **params: Any) -> Any:
    """The reply, or else the update that holds the answer's first word."""
    assert agent.stdin and agent.stdout
    request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
    agent.stdin.write(json.dumps(request).encode() + b"\n")
    agent.stdin.flush()
    for line in agent.stdout:
        message = json.loads(line)
        if message.get("id") == method or (b"agent_message_chunk" in line and b"Sunlight" in line):
            return message
    raise RuntimeError(f"The agent ended during {method}")


def _family(process: int) -> list[int]:
    """The process, and all that it has started."""
    parents = {}
    for each in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            parents[int(each.name)] = int(_status(int(each.name))[1])
    family = [process]
    for member in family:
        family += [child for child, parent in parents.items() if parent == member]
    return family


def _status(process: int) -> list[str]:
    return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()


def _cost(family: list[int]) -> tuple[float, float]:
    """CPU time includes that of children that have ended. A page that several share counts once."""
    ticks = 0
    kilobytes = 0
    for process in family:
        with suppress(OSError, IndexError):  # it has just ended
            ticks += sum(map(int, _status(process)[11:15]))
            kilobytes += int(Path(f"/proc/{process}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return ticks / os.sysconf("SC_CLK_TCK"), kilobytes / 1024


def main() -> None:
    folder = Path.home() / "project"
    write(folder / "README.md", "A project.\n")
    with AgentsModel(default=ANSWER) as openai, GoogleModel(default=ANSWER) as google:
        agents = set_up(openai, google)
        for line in sys.stdin:
            print(json.dumps(first_word(*agents[line.strip()], folder)), flush=True)


if __name__ == "__main__":
    main()
