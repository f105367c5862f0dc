import os
import subprocess

import pytest
from hypothesis import settings

from support.command import AIA
from support.standin import StandIn
from support.terminal import Terminal

pytest_plugins = ["aia.testing"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def server(scratch_home, monkeypatch):
    """A stand-in for OpenAI and Anthropic, with the environment pointed at it and `gpt-4o-mini` set."""
    with StandIn() as standin:
        for name, value in {**standin.env, "AIA_MODEL": "gpt-4o-mini"}.items():
            monkeypatch.setenv(name, value)
        yield standin
    assert not standin.rejected


@pytest.fixture
def aia(scratch_home):
    """Runs the installed command in the scratch home, with no terminal: `aia("a message", input="piped")`."""

    def run(*arguments, input="", env=None, timeout=90, **options):
        result = subprocess.run(
            [AIA, *map(os.fspath, arguments)],
            input=input.encode() if isinstance(input, str) else input,
            env=os.environ | (env or {}),
            capture_output=True,
            start_new_session=True,
            timeout=timeout,
            **options,
        )
        result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
        return result

    return run


@pytest.fixture
def terminal(scratch_home):
    """Starts the installed command on a real terminal: `terminal("--chat")`, or `terminal(shell="...")`."""
    opened = []

    def start(*arguments, shell=None, **options):
        opened.append(Terminal(["/bin/sh", "-c", shell] if shell else [AIA, *arguments], **options))
        return opened[-1]

    yield start
    for each in opened:
        each.close()
