import os
import sys
from pathlib import Path

import pytest

from support.projects import has_bubblewrap, plain_git, project


@pytest.fixture
def repository(scratch_home, monkeypatch):
    """A committed project whose one test fails, with a key file and an ignored folder."""
    # The sandbox shows what is on the PATH.
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    project(Path.cwd())
    plain_git("init", "--initial-branch=main")
    plain_git("add", ".")
    plain_git("commit", "-m", "Begin")
    return Path.cwd()


@pytest.fixture
def use(chat):
    """Has the model make these calls in one reply, and returns the result that it then reads of the last."""

    def run(*calls):
        chat.model.reply(list(calls), "Done.")
        chat.type("go on")
        return chat.requests[-1].messages[-1].text

    return run


@pytest.fixture
def asking(chat, repository):
    return chat.start(workspace=True)


@pytest.fixture
def trusting(chat, repository):
    return chat.start(workspace=True, tools__approval="approve")


@pytest.fixture
def bubblewrap():
    if not has_bubblewrap():
        pytest.skip("needs bubblewrap")


@pytest.fixture
def sandboxed(bubblewrap, chat, repository):
    return chat.start(sandbox__enabled=True)
