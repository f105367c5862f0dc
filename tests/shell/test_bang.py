"""`!COMMAND` in a chat."""

import os
from pathlib import Path

import pytest

from aia import Line


def test_the_output_goes_with_the_next_message_only(chat):
    assert "one\ntwo\nIt ended with status 3." in chat.type("!echo one; printf two >&2; exit 3")
    assert not chat.requests
    chat.type("why?", "and?")
    assert chat.requests[0].messages[-1].text.endswith("status 3. Its output:\none\ntwo")
    assert chat.requests[1].messages[-1].text == "and?"


@pytest.mark.parametrize(
    "line",
    [
        Line("!touch ran"),
        Line("!touch ran", "script"),
        Line("!touch ran", pasted=((0, 10),), at_keyboard=True),
        Line("! see\ntouch ran\nls", pasted=((6, 18),), at_keyboard=True),
        Line(" !touch ran", at_keyboard=True),
        Line("![a](b); touch ran", at_keyboard=True),
        Line("/decompose !touch ran", at_keyboard=True),
    ],
)
def test_what_was_not_typed_as_a_command_stays_text(chat, line):
    chat.type(line)
    assert chat.requests and not Path("ran").exists()


def test_no_shell_makes_it_text(chat):
    chat.start(flags__shell=False)
    chat.type("!touch ran")
    assert chat.requests[0].messages[-1].text == "!touch ran" and not Path("ran").exists()


def test_a_key_in_the_output_is_hidden(chat, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "sk-a1b2c3d4e5f6g7h8i9")
    chat.type("!printenv MY_TOKEN", "what is it?")
    assert "a1b2c3" not in chat.screen + chat.requests[0].messages[-1].text


def test_endless_output_is_refused(chat):
    chat.start(limits__input_mb=0.1)
    assert "larger than 0.1 MB" in chat.type("!yes") and not chat.session.waiting_text


def test_ctrl_c_stops_the_command_and_keeps_its_output(terminal, server):
    screen = terminal("--chat")
    screen.ready()
    screen.send("!echo $$ > pid; echo begun; exec sleep 600\r")
    screen.until("\nbegun")
    screen.send("\x03")
    screen.ready()
    screen.enter("and?")
    assert server.requests[0].prompt.endswith("It was stopped. Its output:\nbegun")
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


def test_a_line_that_is_redrawn_shows_once(chat):
    assert chat.type(r"!printf '10%%\r100%%\r\n'").startswith("100%\n")
