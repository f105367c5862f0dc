"""A server's questions to the user."""

import asyncio
import json
import webbrowser

import pytest

from aia.testing import call
from support.mcp_server import definition, reading

SEATS = {"type": "integer", "minimum": 1}
MEAL = {"type": "string", "oneOf": [{"const": "v", "title": "Vegetarian"}, {"const": "f", "title": "Fish"}]}
EXTRAS = {"type": "array", "items": {"type": "string", "enum": ["cot", "dog", "2"]}}


@pytest.fixture
def asked(chat, use):
    """Has the server ask, and returns the response that it gets."""
    chat.start(mcp_servers=[definition("a", tools=[reading("ask")])], limits__tool_seconds=60)

    def ask(*answers, **request):
        if answers:
            chat.answer(*answers)
        [result] = use(call("ask", message="Book it?", **request))
        return json.loads(result.removeprefix("a.ask "))

    return ask


def form(required=(), **fields):
    return {"type": "object", "properties": fields, "required": list(required)}


@pytest.mark.parametrize(
    ("field", "typed", "value"),
    [
        ({"type": "string"}, ["007"], "007"),
        ({"type": "string", "default": "Ann"}, [""], "Ann"),
        ({"type": "string", "format": "email"}, ["", "ann", "ann@example.com"], "ann@example.com"),
        ({"type": "boolean"}, ["maybe", "n"], False),
        ({"type": "boolean", "default": False}, [""], False),
        ({"type": "number"}, ["2.5"], 2.5),
        (SEATS, ["two", "0", "2"], 2),
        (MEAL, ["beef", "fish"], "f"),
        (MEAL, ["1"], "v"),
        (EXTRAS, ["1, dog, 2"], ["cot", "dog", "2"]),
    ],
)
def test_a_field_is_asked_for_until_it_fits(asked, field, typed, value):
    response = asked("y", *typed, requestedSchema=form(["x"], x=field))
    assert response == {"action": "accept", "content": {"x": value}}


def test_an_optional_field_can_be_skipped(asked):
    assert asked("y", "", requestedSchema=form(x=SEATS))["content"] == {}


def test_the_question_names_its_server_and_can_be_declined(chat, asked):
    assert asked("n", requestedSchema=form(x=SEATS)) == {"action": "decline"}
    assert "MCP server a asks: Book it?" in chat.screen


def test_with_nobody_there_it_is_cancelled_aloud(chat, asked):
    assert asked(requestedSchema=form()) == {"action": "cancel"}
    assert "a question that nobody can answer: Book it?" in chat.screen


@pytest.mark.parametrize(
    ("url", "answer", "action"),
    [
        ("http://127.0.0.1/pay", "y", "accept"),
        ("http://127.0.0.1/pay", "n", "decline"),
        ("file:///notes.txt", "y", "decline"),
    ],
)
def test_a_page_opens_only_on_a_yes(asked, monkeypatch, until, url, answer, action):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    assert asked(answer, "", mode="url", url=url, elicitationId="1") == {"action": action}
    until(lambda: opened == [url] * (action == "accept"))


def test_the_time_to_answer_does_not_count(chat, asked, monkeypatch):
    asked("y", requestedSchema=form())
    chat.type("/config tool_seconds 0.5")

    async def slowly(question):
        await asyncio.sleep(0.7)
        return "y"

    monkeypatch.setattr(chat.session.screen, "ask", slowly)
    assert asked("y", requestedSchema=form())["action"] == "accept"


def test_a_cancel_takes_the_question_away(chat, asked, monkeypatch, until):
    withdrawn = []

    async def never(question):
        chat.model.hanging.set()  # the test's Ctrl+C
        try:
            await asyncio.Event().wait()
        finally:
            withdrawn.append(question)

    monkeypatch.setattr(chat.session.screen, "ask", never)
    chat.answer("unused")
    chat.model.call("ask", message="Book it?", requestedSchema=form())
    chat.type("go on")
    until(lambda: withdrawn)
