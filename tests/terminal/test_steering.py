"""Typing while a robot works: steering it, stopping it, and refusing a call with a reason."""

import threading

import pytest

from support.standin import Reply

TOOLS = '''
from pathlib import Path
from aia import read_only

@read_only
def look(at: int) -> str:
    """Looks."""
    return f"saw {at}"

def touch(name: str) -> str:
    """Makes a file."""
    Path(name).touch()
    return "made"
'''


@pytest.fixture
def screen(terminal, server, write):
    window = terminal("--chat", "--tools", write("tools.py", TOOLS))
    window.ready()
    return window


def held(gate, reply):
    return lambda request: gate.wait(30) and reply


def test_an_entered_message_waits_and_then_goes_with_the_next_request(screen, server):
    gate = threading.Event()
    server.script(held(gate, Reply(tool_calls=[("look", {"at": 1})])), "Done.", "Next.")
    screen.send("start\r")
    screen.until("waiting")
    for keys in ("use tabx", "\x7f", "s", "\x1b[1;3C", "\r"):  # Alt+Right is no Esc
        screen.send(keys)
    screen.until("waiting: use tabs")
    screen.send("half a line")
    screen.until("> half a line")
    gate.set()
    assert "waiting: " not in screen.ready()
    assert [text for role, text in server.requests[1].turns if role != "assistant"] == [
        "start",
        "saw 1",
        "use tabs",
    ]
    screen.enter("!")
    assert server.requests[2].prompt == "half a line!"


def test_a_directive_waits_for_the_end_of_the_turn(screen, server):
    gate = threading.Event()
    server.script(held(gate, Reply(tool_calls=[("look", {"at": 1})])), "Done.")
    screen.send("start\r")
    screen.until("waiting")
    screen.send("/undo\r")
    screen.until("waiting: /undo")
    gate.set()
    screen.until("Undone: start")
    assert [request.prompt for request in server.requests] == ["start", "saw 1"]


@pytest.mark.parametrize("at_once", [False, True])
def test_esc_stops_the_work_and_swallows_no_key(screen, server, at_once):
    server.script(Reply("half", end="stall"))
    screen.send("start\r")
    screen.until("half")
    screen.send("never mind\r")
    screen.until("waiting: never mind")
    screen.send("half a line")
    screen.until("> half a line")
    screen.send("\x1b/hel" if at_once else "\x1b")
    screen.until("Not sent, but ↑ brings it back: never mind")
    screen.until("Not sent, but ↑ brings it back: half a line")
    screen.ready()
    assert "/continue" in screen.enter("p" if at_once else "/help")
    assert len(server.requests) == 1


def test_esc_at_an_approval_stops_the_work(screen, server):
    server.script(Reply(tool_calls=[("touch", {"name": "a"})]))
    screen.send("start\r")
    screen.until("[y/N/a]")
    screen.send("\x1b")
    screen.until("Cancelled.")
    assert len(server.requests) == 1


@pytest.mark.parametrize(("rest", "heard"), [("y\r", ["the lexer only"]), ("\x15", [])])
def test_a_question_takes_no_key_of_a_line_that_is_being_typed(screen, server, rest, heard):
    gate = threading.Event()
    server.script(held(gate, Reply(tool_calls=[("touch", {"name": "a"})])), "Done.")
    screen.send("start\r")
    screen.until("waiting")
    screen.send("the lexer onl")
    screen.until("> the lexer onl")
    gate.set()
    screen.until("A question waits")
    screen.send(rest)
    screen.until("[y/N/a]")
    screen.send("n\r")
    screen.until("Done.")
    _, result, *said = [text for role, text in server.requests[1].turns if role != "assistant"]
    assert "Declined" in result
    assert said == heard


def test_in_a_one_shot_run_a_question_gets_the_whole_of_a_begun_line(terminal, server, write):
    gate = threading.Event()
    server.script(held(gate, Reply(tool_calls=[("touch", {"name": "a"})])), "Done.")
    screen = terminal("--tools", write("tools.py", TOOLS), "start it")
    screen.until("waiting")
    screen.send("the lexer onl")
    gate.set()
    screen.until("[y/N/a] the lexer onl")
    screen.send("y\r")
    screen.until("Done.")
    assert "The user says: the lexer only" in server.requests[1].prompt


def test_a_long_message_waits_under_its_first_words(screen, server):
    gate = threading.Event()
    server.script(held(gate, Reply("Done.")))
    screen.send("start\r")
    screen.until("waiting")
    screen.send("first words" + " and more" * 30 + "\r")
    screen.until("waiting: first words")
    gate.set()


def test_the_live_lines_hold_no_command_that_has_ended(terminal, server, write):
    write("notes.txt", "one\ntwo\n")
    calls = [("read", {"path": "notes.txt"})]
    calls += [("run", {"command": "sleep 9", "timeout": 0.2}), ("run", {"command": "sleep 8"})]
    server.script(Reply(tool_calls=calls))
    screen = terminal("--chat", "-w", "--tool-approval", "approve")
    screen.ready()
    screen.send("start\r")
    shown = screen.until("$ sleep 8")
    assert "read notes.txt, which has 2 lines" in shown
    assert "stopped at its time limit" in shown and "done" not in shown and "run, run" not in shown
    screen.send("\x03")
