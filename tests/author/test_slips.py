"""Slips and nested requests in a listener, a guard or a mode."""

import pytest

LISTENER = """
from aia import *

def run(session, event):
    {}

@hookimpl
def aia_listeners():
    return [Listener(TurnStarted, run)]
"""
MODERATOR = """
from aia import *

async def moderate(session, request):
    if request.messages[-1].text != "safe?":
        await session.robot().but(history=()).ask("safe?")

@hookimpl
def aia_guards():
    return [Guard(before_request=moderate)]
"""
MODE = """
from aia import *

async def run(turn):
    turn.reply(None)

@hookimpl
def aia_modes():
    return [Mode("mine", "", run)]
"""


@pytest.mark.parametrize(
    "line",
    ['event.turn.context += "words"', "event.turn.context.append({})", 'event.turn.sources += ["a.md"]'],
)
def test_a_wrong_addition_to_a_turn_is_named_at_its_line(chat, line):
    chat.drop_in("mine", LISTENER.format(line))
    assert "mine.py, line" in chat.type("one")
    assert chat.requests[0].messages[0].text == "one"


def test_a_reply_that_is_no_text_is_named_at_its_line(chat):
    chat.drop_in("mine", MODE)
    assert "takes text, not NoneType" in chat.type("/mine", "one")


def test_a_guard_can_ask_a_model_while_every_slot_is_taken(chat):
    chat.drop_in("mine", MODERATOR)
    chat.start("a,b", requests_in_flight=1)
    chat.type("one")
    assert [request.messages[-1].text for request in chat.requests] == ["safe?", "one"] * 2
