import asyncio
import json
import os
import textwrap
import time
from pathlib import Path

import pytest

from support import workplace


@pytest.fixture
def use(chat):
    """Has the model make these calls in one reply, and returns the results that it then reads."""

    def run(*calls):
        chat.model.reply(list(calls), "Done.")
        chat.type("go on")
        return [message.text for message in chat.requests[-1].messages[-len(calls) :]]

    return run


@pytest.fixture
def offered(chat):
    """The names of the tools that go with a message."""

    def ask(message="hello"):
        chat.type(message)
        return [tool.name for tool in chat.requests[-1].tools]

    return ask


@pytest.fixture
def write(scratch_home):
    def save(name, content):
        text = textwrap.dedent(content) if isinstance(content, str) else json.dumps(content)
        workplace.write(name, text)
        return name

    return save


@pytest.fixture
def until(chat):
    """Lets the session's background work run until the condition holds."""

    async def wait(condition):
        async with asyncio.timeout(60):
            while not condition():
                await asyncio.sleep(0.01)

    return lambda condition: chat.run(wait(condition))


class ServerLog:
    def __init__(self, path):
        self.path = str(path)
        path.touch()

    def values(self, key):
        entries = map(json.loads, Path(self.path).read_text().splitlines())
        return [entry[key] for entry in entries if key in entry]

    def survivors(self):
        """The logged processes that still run, after a while for the signals to arrive."""
        pids, deadline = self.values("pid"), time.monotonic() + 5
        assert pids
        while (alive := list(filter(is_running, pids))) and time.monotonic() < deadline:
            time.sleep(0.05)
        return alive


def is_running(pid):
    try:
        os.kill(pid, 0)
        # In a container, nothing may be there to collect an orphan that has ended.
        return not Path("/proc/self").exists() or ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except (ProcessLookupError, FileNotFoundError):
        return False


@pytest.fixture
def log(tmp_path):
    return ServerLog(tmp_path / "server.log")
