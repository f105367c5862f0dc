import asyncio
import os
from contextlib import suppress
from pathlib import Path

import pytest

from aia import CallEnded
from aia.testing import call
from support.projects import BUGGY, PYTEST

HOLDS_THE_PIPE = "(echo up; sleep 60) > pipe & sleep 60"


def test_a_bug_is_found_fixed_tested_then_undone(chat, asking):
    chat.model.reply(
        call("search", pattern="def add"),
        call("run", command=PYTEST),
        call("edit", path="calc.py", old="a - b", new="a + b"),
        call("run", command=PYTEST),
        "Fixed.",
    )
    chat.answer("a", "y", "y")
    chat.type("fix the failing test", "/undo")
    found, failed, _, passed = (each.text for each in chat.requests[-1].messages if each.role == "tool")
    assert found == "calc.py:1:def add(a, b):"
    assert failed.startswith("[exit status 1]") and "assert -1 == 5" in failed
    assert passed.startswith("[exit status 0]") and "1 passed" in passed
    assert Path("calc.py").read_text() == BUGGY


def test_commands_run_in_bash(trusting, use, write):
    write("settings", "SIZES=(1 2 3)\n")
    assert use(call("run", command="source settings && [[ a == a ]] && echo ${SIZES[1]}")).endswith("\n2\n")


def test_a_command_gets_no_editor_and_no_pager(trusting, use, monkeypatch):
    for name in ("EDITOR", "VISUAL", "GIT_EDITOR", "PAGER"):
        monkeypatch.setenv(name, "sleep 60;")
    amend = "git -c user.name=Test -c user.email=test@example.com commit --amend"
    assert use(call("run", command=f"{amend} && $EDITOR x && git -p log", timeout=20)).startswith(
        "[exit status 0]"
    )


@pytest.mark.parametrize(
    ("command", "ending", "status"),
    [
        ("true", "exit status 0", "done"),
        ("exit 3", "exit status 3", "failed"),
        ("sleep 60", "stopped at its time limit of 0.5 s", "failed"),
    ],
)
def test_the_user_sees_the_last_lines_and_the_true_ending(chat, trusting, use, command, ending, status):
    heard = []
    trusting.subscribe(heard.append)
    use(call("run", command=f"seq 100 200; echo $((6 * 7)) passed; {command}", timeout=0.5))
    [ended] = [event for event in heard if isinstance(event, CallEnded)]
    assert (ended.status, ended.result.summary) == (status, f"{ending}\n198\n199\n200\n42 passed")
    assert "42 passed" in chat.screen and ending in chat.screen


def test_a_workspace_allows_more_rounds_unless_the_user_has_set_them(chat, repository):
    def rounds_allowed():
        chat.type("hello")
        return chat.session.settings["limits.tool_rounds"]

    chat.type("/workspace")
    assert rounds_allowed() == 200
    chat.type("/workspace off")
    assert rounds_allowed() == 25
    chat.type("/config limits.tool_rounds 25", "/workspace")
    assert rounds_allowed() == 25


def test_the_model_gets_the_head_and_the_tail(trusting, use):
    result = use(call("run", command="seq 100000; echo broken >&2; exit 3"))
    assert result.startswith("[exit status 3]\n1\n2\n") and result.endswith("100000\nbroken\n")
    assert "bytes left out" in result and len(result) < 41_000


def test_a_flood_is_stopped(trusting, use):
    assert use(call("run", command="yes")).startswith("[stopped after 2")


def test_a_child_in_the_background_does_not_hold_up_the_result(trusting, use):
    assert use(call("run", command="sleep 600 & echo done")) == "[exit status 0]\ndone\n"


@pytest.fixture
def pipe(repository):
    """It reads as ended once no process is left to write to it."""
    os.mkfifo("pipe")
    descriptor = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    yield descriptor
    os.close(descriptor)


def rest_of(pipe):
    os.set_blocking(pipe, True)
    return b"".join(iter(lambda: os.read(pipe, 100), b""))


@pytest.mark.timeout(30)
def test_the_time_limit_ends_the_whole_group(trusting, use, pipe):
    result = use(call("run", command=f"echo begun; {HOLDS_THE_PIPE}", timeout=0.5))
    assert result == "[stopped at its time limit of 0.5 s]\nbegun\n"
    assert rest_of(pipe) == b"up\n"


@pytest.mark.timeout(30)
def test_a_cancel_ends_the_whole_group(chat, trusting, pipe):
    async def cancel():
        turn = asyncio.create_task(trusting.enter("go"))
        while not turn.done():
            await asyncio.sleep(0.01)
            with suppress(BlockingIOError):
                if os.read(pipe, 100):
                    turn.cancel()

    chat.model.call("run", command=HOLDS_THE_PIPE)
    chat.run(cancel())
    assert rest_of(pipe) == b""
