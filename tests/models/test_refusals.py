"""A refusal costs only the thing that was refused."""

import json
from base64 import b64encode

import pytest

from aia import Attachment, Message, Tool, ToolCall, plain_schema, total_price
from support.standin import Reply
from support.wire import event


async def screenshot(use):
    return Attachment(f"{use.arguments['n']}.png", "image/png", f"picture {use.arguments['n']}".encode())


CAMERA = Tool("shoot", "Takes a screenshot", {"type": "object"}, screenshot, read_only=True)


def shots(*numbers):
    return Reply(tool_calls=[("shoot", {"n": number}) for number in numbers])


def pictures_in(request):
    return [n for n in (1, 2, 3) if b64encode(f"picture {n}".encode()).decode() in json.dumps(request.body)]


def test_claude_loses_only_the_picture_that_it_points_to(talk, server):
    place = "messages.2.content.1.tool_result.content.0.image.source.base64.data"
    server.script(shots(1, 2), Reply(status=400, error=f"{place}: too tall"), shots(3))
    chat = talk("claude-haiku-4-5")
    assert chat.run(chat.session.robot().but(tools=[CAMERA]).ask("go")) == "OK"
    assert pictures_in(server.requests[-1]) == [1, 3] and "refused 2.png" in chat.said


def test_a_server_that_points_to_none_loses_those_of_the_last_round(talk, server):
    server.script(shots(1), shots(2), Reply(status=400, error="You uploaded an unsupported image."), shots(3))
    chat = talk("gpt-4o-mini")
    assert chat.run(chat.session.robot().but(tools=[CAMERA]).ask("go")) == "OK"
    assert pictures_in(server.requests[-1]) == [1, 3]


def test_a_refused_effort_leaves_the_others(talk, server):
    server.script(Reply(status=400, error="Unsupported value: 'reasoning_effort' does not support 'high'."))
    chat = talk("lab/model", providers={"lab": {"url": server.url}}, effort="high")
    assert chat.send() == "OK" and "so medium is sent" in chat.said
    assert [request.body["reasoning_effort"] for request in server.requests] == ["high", "medium"]


def test_a_gateway_without_responses_gets_the_highest_effort_of_chat_completions(talk, server):
    server.script(Reply(status=404, error="Not found"))
    chat = talk("gpt-6-luna", effort="max")
    assert chat.send() == "OK" and "so xhigh is sent" in chat.said
    assert [request.protocol for request in server.requests] == ["responses", "openai"]


def test_an_effort_beside_tools_takes_the_responses_api(talk, server):
    chat = talk("gpt-5.4", effort="low")
    chat.run(chat.session.robot().but(tools=[CAMERA]).ask("go"))
    chat.send()
    assert [request.protocol for request in server.requests] == ["responses", "openai"]


@pytest.mark.parametrize("model", ["moonshot/kimi-k3", "zai/glm-5.3-flash"])
def test_a_model_that_always_reasons_gets_its_lowest_effort_for_none(talk, server, monkeypatch, model):
    monkeypatch.setenv(f"{model.partition('/')[0].upper()}_API_BASE", server.url)
    monkeypatch.setenv(f"{model.partition('/')[0].upper()}_API_KEY", "key")
    talk(model, effort="none").send()
    assert server.requests[0].body["reasoning_effort"] == "low" and "thinking" not in server.requests[0].body


def test_gemini_gets_a_stand_in_for_a_missing_signature(talk, server, monkeypatch):
    monkeypatch.setenv("GEMINI_API_BASE", f"{server.url}/v1")
    monkeypatch.setenv("GEMINI_API_KEY", "key")
    robot = talk("gemini").session.robot().but(tools=[CAMERA])
    call = robot.message("")._replace(tool_calls=(ToolCall("a", "shoot", "{}"),))
    result = call._replace(role="tool", text="Done", tool_calls=(), call_id="a")
    talk("gemini").run(robot.respond((Message("user", "go"), call, result), []))
    assert "skip_thought_signature_validator" in json.dumps(server.requests[0].body)
    assert server.requests[0].path == "/v1/chat/completions"


def test_only_a_search_is_billed_and_not_the_opening_of_a_page(talk, server):
    calls = [{"type": "web_search_call", "action": {"type": kind}} for kind in ("search", "open_page")]
    answer = {"type": "message", "content": [{"type": "output_text", "text": "News"}]}
    response = {"output": [*calls, answer], "usage": {"input_tokens": 1, "output_tokens": 1}}
    server.script(Reply(events=[event({"type": "response.completed", "response": response})]))
    chat = talk("gpt-6-luna", web_search=True)
    chat.send()
    assert total_price(chat.session, chat.session.ledger) == pytest.approx(0.01, abs=1e-5)


def test_a_keep_alive_in_a_data_field_and_half_a_character_are_taken(talk, server):
    half = 'data: {"choices":[{"delta":{"content":"%s"}}]}\n\n'
    events = ["data: : busy\n\n", half % r"a\ud83d", half % "", half % r"\ude00b", "data: [DONE]\n\n"]
    server.script(Reply(events=events))
    assert talk("gpt-4o-mini").send() == "a😀b"


def test_a_schema_of_an_older_draft_is_brought_up_to_date():
    pair = {"type": "array", "items": [{"type": "number"}] * 2, "additionalItems": False}
    size = {"minimum": 0, "exclusiveMinimum": True, "maximum": 9, "exclusiveMaximum": False}
    assert plain_schema({"properties": {"pair": pair, "size": size}})["properties"] == {
        "pair": {"type": "array", "prefixItems": [{"type": "number"}] * 2, "items": False},
        "size": {"exclusiveMinimum": 0, "maximum": 9},
    }
