import asyncio
import os
from contextlib import suppress
from pathlib import Path

import pytest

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


@pytest.mark.parametrize(
    "command",
    [
        "echo; touch x",
        "echo a && touch x",
        "echo a | touch x",
        "echo a\ntouch x",
        "echo $(touch x)",
        'echo "`touch x`"',
        "echo a > x",
        "echo a & touch x",
        "echo \\'; touch x #'",
        "echoes",
    ],
)
@pytest.mark.parametrize("rule", ["always", "setting"])
def test_a_rule_passes_only_one_plain_command(chat, repository, use, rule, command):
    chat.start(workspace=True, workspace__allow=["echo"] * (rule == "setting"))
    if rule == "always":
        chat.answer("a")
        use(call("run", command="echo -n"))
    assert use(call("run", command="echo 'a; b'")) == "[exit status 0]\na; b\n"
    assert "Declined run" in use(call("run", command=command))


@pytest.mark.parametrize(
    ("command", "offer"),
    [
        ("pytest -q tests/a.py", "`pytest`"),
        ("python -m pytest -q", "`python -m pytest`"),
        ("git status --short", "`git status`"),
        ("python -c 'print(1)'", "`python -c 'print(1)'`"),
        ("rm -r build", "`rm -r build`"),
        ("pytest; rm x", "yes or no"),
    ],
)
def test_the_question_says_what_always_covers(chat, asking, use, command, offer):
    chat.answer("n")
    use(call("run", command=command))
    assert f"$ {command}\n" in chat.screen and f"{offer} [" in chat.screen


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
