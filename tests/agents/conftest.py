import json
import os
import sys
import time
from pathlib import Path

import pytest

from aia import config_dir
from support import scripted_agent
from support.agents import AgentsModel, reach_real_providers
from support.workplace import write


class Agents:
    """Scripted agents in the config file, and the model that they all ask."""

    def __init__(self, model, log):
        self.model = model
        self.command = [sys.executable, "-S", scripted_agent.__file__, model.url]
        self._log = log
        self._entries = {}

    def add(self, name, quirks="", env=(), **fields):
        env = {"LOG": str(self._log), "QUIRKS": quirks, **dict(env)}
        self._entries[name] = {"command": self.command, "env": env, **fields}
        self.save()

    def save(self, **settings):
        write(config_dir() / "aia.yml", json.dumps({"agents": self._entries, **settings}))

    def events(self, name):
        lines = self._log.read_text().splitlines() if self._log.exists() else []
        return [event for event in map(json.loads, lines) if event["event"] == name]

    def running(self):
        return [each["pid"] for each in (*self.events("start"), *self.events("child")) if _runs(each["pid"])]

    @staticmethod
    def until(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)


def _runs(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.fixture
def agents(scratch_home, tmp_path, monkeypatch):
    """Has `agent/bot`. No real agent of this machine's is on the PATH."""
    reach_real_providers(monkeypatch)
    real = ("claude-agent-acp", "codex-acp", "gemini")
    folders = [each for each in os.get_exec_path() if not any(Path(each, name).exists() for name in real)]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    with AgentsModel() as model:
        agents = Agents(model, tmp_path / "agents.log")
        agents.add("bot")
        yield agents
