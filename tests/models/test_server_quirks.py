"""What other clients take from real servers, the direct provider takes."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aia import Tool, TooLong, http_error, total_price
from aia.kit.event_stream import _Parser as Events
from support.standin import Reply
from support.wire import event

DONE = "data: [DONE]\n\n"
MODELS = ["gpt-4o-mini", "claude-haiku-4-5", "gpt-5.5-pro"]


def delta(**fields):
    return event({"choices": [{"delta": fields}]})


async def echo(use):
    return json.dumps(use.arguments)


def ask_with_tool(chat):
    return chat.run(chat.session.robot().but(tools=[Tool("echo", "", {}, echo, read_only=True)]).ask("go"))


@given(
    texts=st.lists(st.text("ab:é \u2028", min_size=1).map(str.strip).filter(bool), max_size=4),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    size=st.integers(1, 9),
)
def test_events_are_the_same_wherever_a_stream_is_cut(texts, ending, size):
    stream = "".join(f": wait\nevent: e\ndata: {text}\n\n" for text in texts).replace("\n", ending).encode()
    events = Events()
    found = [each for at in range(0, len(stream), size) for each in events.feed(stream[at : at + size])]
    assert found == [(b"e", text.encode()) for text in texts]


@pytest.mark.parametrize("keep_alive", [": busy\n\n", "\n", "d"])
def test_any_byte_is_a_sign_of_life(talk, server, keep_alive):
    server.script(
        Reply(events=[delta(content="a"), *[keep_alive] * 12, "\n", delta(content="b"), DONE], pace=0.05)
    )
    assert talk("gpt-4o-mini", stall_seconds=0.45).send() == "ab"


@pytest.mark.parametrize("model", ["gpt-4o-mini", "lms/other"])
def test_a_keep_alive_is_a_sign_of_life_through_litellm(talk, server, monkeypatch, model):
    monkeypatch.setenv("LMS_API_BASE", server.url)
    end = event({"choices": [{"delta": {"content": "b"}, "finish_reason": "stop"}]})
    server.script(Reply(events=[delta(content="a"), *[": busy\n\n"] * 12, end, DONE], pace=0.05))
    assert talk(model, stall_seconds=0.45, plugins__disabled=["direct"]).send() == "ab"


@pytest.mark.parametrize(
    "reply",
    [
        Reply(events=["data: null\n\n", delta(content="Hi"), DONE]),
        Reply(events=[delta(content="Hi"), DONE], headers={"Content-Type": ""}),
        Reply(events=["\ufeff" + delta(content="Hi"), "data: [DONE]"]),
        Reply(events=["\n", " \n", json.dumps({"choices": [{"message": {"content": "Hi"}}]})]),
    ],
    ids=["null", "no type", "no last blank line", "whole after a wait"],
)
def test_odd_streams(talk, server, reply):
    server.script(reply)
    chat = talk("gpt-4o-mini")
    assert (chat.send(), chat.said) == ("Hi", "")


@pytest.mark.parametrize("model", MODELS)
def test_one_json_reply_in_place_of_a_stream(talk, server, model):
    calls = [("echo", {"a": 1}), ("echo", {"a": 2})]
    server.script(Reply("Looking.", tool_calls=calls, whole=True), Reply("Done.", whole=True))
    assert ask_with_tool(talk(model)) == "Looking.\n\nDone."
    assert server.requests[1].turns[-2:] == [("tool", '{"a": 1}'), ("tool", '{"a": 2}')]


@pytest.mark.parametrize("field", ["stream", "stream_options", "temperature"])
def test_a_field_that_a_server_refuses_is_left_out_from_then_on(talk, server, field):
    server.default = lambda request: (
        Reply(status=400, error=f"Unsupported parameter: '{field}'") if field in request.body else "OK"
    )
    chat = talk("gpt-4o-mini", temperature=0.5)
    assert [chat.send(), chat.send()] == ["OK", "OK"]
    assert len(server.requests) == 3
    assert ("takes no temperature" in chat.said) == (field == "temperature")


def test_a_value_out_of_range_is_an_error_and_is_not_left_out(talk, server):
    server.script(Reply(status=400, error="temperature: range: 0..1"))
    chat = talk("claude-haiku-4-5", temperature=2)
    chat.send()
    assert "range: 0..1" in chat.said and len(server.requests) == 1


@pytest.mark.parametrize(
    "failure",
    [
        'error: {"message": "Out of memory"}\n\n',
        'event: error\ndata: {"message": "Out of memory"}\n\n',
        event({"x_groq": {"error": "Out of memory"}}),
    ],
)
def test_an_error_in_a_stream_makes_the_answer_incomplete(talk, server, failure):
    server.script(Reply(events=[delta(content="Half") + failure + DONE]))
    chat = talk("gpt-4o-mini")
    assert chat.send() == "Half"
    assert "incomplete" in chat.said and "Out of memory" in chat.said


def test_claudes_refusal_is_explained(talk, server):
    stop = {"stop_reason": "refusal", "stop_details": {"explanation": "It could do harm."}}
    server.script(Reply(events=[event({"type": "message_delta", "delta": stop})]))
    chat = talk("claude-haiku-4-5")
    chat.send()
    assert "It could do harm." in chat.said


@pytest.mark.parametrize("pieces", [['{"a"', ": 1}", '{"a": 1}'], ["{}", '{"a": 1}']])
def test_arguments_that_come_twice_count_once(talk, server, pieces):
    calls = [{"index": 0, "id": "c", "function": {"name": "echo", "arguments": piece}} for piece in pieces]
    server.script(Reply(events=[*(delta(tool_calls=[call]) for call in calls), DONE]))
    ask_with_tool(talk("gpt-4o-mini"))
    assert server.requests[1].prompt == '{"a": 1}'


def test_a_call_that_groq_refuses_goes_back_to_the_model(talk, server):
    error = {"code": "tool_use_failed", "failed_generation": '{"name": "ecko", "arguments": {}}'}
    server.script(Reply(events=[event({"error": error})]), "Sorry.")
    assert ask_with_tool(talk("gpt-4o-mini")) == "Sorry."
    assert "ecko" in server.requests[1].prompt


def test_reasoning_with_no_opening_tag_is_hidden_for_the_models_known_for_it(talk, server):
    server.script(Reply("Let me see.\n</think>\n\nFour.", chunk=3), "Five.")
    chat = talk("openai/QwQ-32B")
    assert [chat.send(), chat.send()] == ["Four.", "Five."]


@pytest.mark.parametrize(
    ("answer", "sent_back"),
    [("Let me see.\n</think>\n\nFour.", "Four."), ("It ends so:\n```\n</think>\n```", None)],
)
def test_reasoning_with_no_opening_tag_is_not_sent_back(talk, server, answer, sent_back):
    server.script(answer)
    chat = talk("openai/other")
    chat.send(), chat.send()
    assert server.requests[1].turns[1] == ("assistant", sent_back or answer)


def test_a_model_that_once_reasons_with_no_opening_tag_is_known_for_it(talk, server):
    server.default = Reply("Let me see.\n</think>\n\nFour.", chunk=3)
    talk("openai/other").send()
    chat = talk("openai/other", thinking=True)
    assert (chat.send(), "".join(chat.screen.thoughts).strip()) == ("Four.", "Let me see.")


def test_a_model_that_stops_reasoning_so_streams_again(talk, server):
    server.script("Hm.\n</think>\nFour.", "Five.", Reply("Six and more.", chunk=3, pace=0.02))
    chat = talk("openai/other")
    chat.send()
    assert [chat.send(), chat.send()] == ["Five.", "Six and more."]
    assert len(chat.screen.pieces) > 1


@pytest.mark.parametrize("known", [False, True])
def test_an_answer_about_the_tag_is_left_whole(talk, server, known):
    about = "It ends with </think>\nand then the answer follows."
    server.script("Hm.\n</think>\nFour." if known else about, about)
    talk("openai/other").send("Add 2 and 2" if known else "What follows </think>?")
    assert talk("openai/other").send("What follows </think>?" if known else "Go on") == about


def test_citations_beside_the_choices_are_sources(talk, server):
    cited = event({"choices": [{"delta": {"content": "a"}}], "citations": ["https://a.org", "https://b.org"]})
    server.script(Reply(events=[cited, cited, DONE]))
    chat = talk("gpt-4o-mini")
    chat.send()
    assert [source.url for source in chat.session.transcript[-1].sources] == [
        "https://a.org",
        "https://b.org",
    ]


def test_the_providers_own_figure_is_the_cost(talk, server):
    server.script(
        Reply(events=[delta(content="a"), event({"usage": {"prompt_tokens": 9, "cost": 0.25}}), DONE])
    )
    chat = talk("gpt-4o-mini")
    chat.send()
    assert total_price(chat.session, chat.session.ledger) == 0.25


def test_a_gateways_error_shows_the_innermost_cause():
    raw = json.dumps({"error": {"message": "prompt is too long: 210000 tokens"}})
    body = {"error": {"message": "Provider returned error", "metadata": {"raw": raw}}}
    error = http_error("m", 400, json.dumps(body))
    assert isinstance(error, TooLong) and "210000 tokens" in str(error)


def test_a_login_and_a_query_in_an_address_are_sent(talk, server):
    url = server.url.replace("//", "//me:p%40ss@") + "/v1?version=2"
    assert talk("lab/model", providers={"lab": {"url": url}}).send() == "OK"
    assert server.requests[0].path == "/v1/chat/completions?version=2"
    assert server.requests[0].headers["authorization"] == "Basic bWU6cEBzcw=="


def test_children_share_a_connection(talk, server):
    chat = talk("gpt-4o-mini")
    for _ in range(3):
        child = chat.session.child()
        chat.run(child.ask("hi"))
        chat.run(child.close())
    assert server.connections == 1
