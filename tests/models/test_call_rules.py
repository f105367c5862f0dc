"""A request's rules for tool calls, and its seed, in each wire format."""

import asyncio

import pytest

from aia import Message, Request, Session, Tool, ToolCall, parts_left_out
from support.standin import Reply

CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}},
    "required": ["city"],
    "additionalProperties": False,
}
WEATHER = Tool("weather", "Tells the weather.", CITY, None, strict=True)
ASKED = (Message("user", "Oslo?"),)


@pytest.fixture
def send(server):
    """Sends one request, and gives the last body that the server got."""

    def send(model, messages=ASKED, **fields):
        async def run():
            async with Session() as session:
                async for _ in session.request(Request(session.route(model), messages, **fields)):
                    pass

        asyncio.run(run())
        return server.requests[-1].body

    return send


@pytest.mark.parametrize("model", ["gpt-4o", "gpt-5.4"])
def test_openai_gets_the_rules(send, model):
    body = send(model, tools=(WEATHER,), must_call=True, one_call=True)
    tool = body["tools"][0].get("function", body["tools"][0])
    assert (body["tool_choice"], body["parallel_tool_calls"], tool["strict"]) == ("required", False, True)


def test_claude_gets_the_rules(send):
    body = send("claude-haiku-4-5", tools=(WEATHER,), must_call=True, one_call=True)
    assert body["tool_choice"] == {"type": "any", "disable_parallel_tool_use": True}
    assert body["tools"][0]["strict"] is True


def test_claude_is_asked_for_a_call_while_it_thinks(send, server):
    body = send("claude-haiku-4-5", tools=(WEATHER,), must_call=True, extras={"effort": "low"})
    assert "tool_choice" not in body
    assert "must answer with a call" in server.requests[-1].system


def test_a_server_that_refuses_to_force_a_call_is_asked_for_one(send, server):
    server.script(Reply(status=400, error="tool_choice: type any is not supported for this model."))
    assert "tool_choice" not in send("claude-haiku-4-5", tools=(WEATHER,), must_call=True)
    assert "must answer with a call" in server.requests[-1].system


def test_claude_gets_broken_arguments_as_an_object(send):
    asking = Message("assistant", "", tool_calls=(ToolCall("c1", "weather", '{"city": "Os'),))
    messages = (*ASKED, asking, Message("tool", "Not JSON.", call_id="c1"))
    body = send("claude-haiku-4-5", messages, tools=(WEATHER,))
    assert body["messages"][1]["content"][0]["input"] == {"INVALID_JSON": '{"city": "Os'}


def test_any_object_is_asked_for_in_words(send, server):
    assert "response_format" not in send("gpt-4o", schema={"type": "object"})
    assert "JSON" in server.requests[-1].prompt


@pytest.mark.parametrize(("model", "takes_it"), [("gpt-4o", True), ("claude-haiku-4-5", False)])
def test_a_seed_is_sent_or_known_to_be_left_out(send, model, takes_it):
    async def left_out():
        async with Session() as session:
            return await parts_left_out(session, Request(session.route(model), ASKED, extras={"seed": 0}))

    assert ("seed" in send(model, extras={"seed": 0})) is takes_it
    assert ("seed" not in asyncio.run(left_out())) is takes_it


@pytest.mark.parametrize("abilities", [["completion"], ["completion", "tools"]])
def test_tools_that_an_ollama_model_cannot_call_are_known_to_be_left_out(server, monkeypatch, abilities):
    monkeypatch.setenv("OLLAMA_API_BASE", server.url)
    server.other_paths["/api/show"] = 200, {"capabilities": abilities}

    async def left_out():
        async with Session() as session:
            request = Request(session.route("ollama/gemma"), ASKED, tools=(WEATHER,))
            return await parts_left_out(session, request)

    assert ("tools" in asyncio.run(left_out())) is ("tools" not in abilities)
