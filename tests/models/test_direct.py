"""The direct provider against the quirks of real servers."""

import json
import time
from email.utils import formatdate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aia import (
    Attachment,
    ChatCompletions,
    Message,
    Model,
    Request,
    Tool,
    ToolCall,
    TooLong,
    Usage,
    http_error,
)
from aia_plugins.models import direct
from aia_plugins.models.direct.claude_schemas import narrowed
from support.servers import free_port
from support.standin import Reply
from support.wire import event

DONE = "data: [DONE]\n\n"
REQUEST = Request(Model("m", "openai", "m"), (Message("user", "hi"),))


async def echo(use):
    return json.dumps(use.arguments)


ECHO = Tool("echo", "Repeats", {"type": "object"}, echo, read_only=True)


def delta(**fields):
    return {"choices": [{"delta": fields}]}


def read(*chunks):
    exchange = ChatCompletions(REQUEST)
    return [*(out for chunk in chunks for out in exchange.read(chunk)), *exchange.end(closed=True)]


@settings(max_examples=60)
@given(
    arguments=st.lists(st.text('{}" a', min_size=1, max_size=12), min_size=1, max_size=4),
    size=st.integers(1, 5),
    indexes=st.sampled_from(["own", "interleaved", "zero", "none"]),
    ids=st.sampled_from(["first", "every", "none"]),
)
def test_tool_calls_are_put_together_however_a_server_cuts_and_numbers_them(arguments, size, indexes, ids):
    fragments = []
    for number, text in enumerate(arguments):
        for at in range(0, len(text), size):
            fragment = {"function": {"arguments": text[at : at + size], "name": None if at else "f"}}
            if indexes != "none":
                fragment["index"] = 0 if indexes == "zero" else number
            if ids == "every" or (ids == "first" and not at):
                fragment["id"] = f"id{number}"
            fragments.append((at if indexes == "interleaved" else 0, fragment))
    chunks = read(*(delta(tool_calls=[f]) for _, f in sorted(fragments, key=lambda each: each[0])))
    assert [chunk.arguments for chunk in chunks if isinstance(chunk, ToolCall)] == arguments


def test_reasoning_that_only_the_total_counts_is_output():
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 115}
    assert Usage(10, 105, reasoning=100) in read({"usage": usage})


def test_mistrals_typed_parts_and_a_refusal_are_read(talk, server):
    parts = [
        {"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]},
        {"type": "text", "text": "No. "},
    ]
    server.script(Reply(events=[event(delta(content=parts)), event(delta(refusal="I can't.")), DONE]))
    chat = talk("gpt-4o-mini", thinking=True)
    assert (chat.send(), chat.screen.thoughts) == ("No. I can't.", ["hm"])


def test_events_may_be_cut_anywhere_with_comments_and_crlf(talk, server):
    stream = (": busy\n\n" + event(delta(content="né 🙂")) + DONE).replace("\n", "\r\n").encode()
    server.script(Reply(events=[stream[at : at + 1] for at in range(len(stream))]))
    assert talk("gpt-4o-mini").send() == "né 🙂"


def test_an_event_may_span_lines_but_not_grow_without_end(talk, server):
    spread = 'data:{"choices":\ndata: [{"delta": {"content": "a "}}]}\nid: 1\n\n'
    server.script(Reply(events=[spread, "data: ", *["x" * 1_000_000] * 21]))
    chat = talk("gpt-4o-mini")
    assert chat.send() == "a " and "over 20 MB" in chat.said


def test_a_server_that_lingers_after_its_closing_event_is_not_awaited(talk, server):
    server.script(Reply(events=[event(delta(content="Done")), DONE], end="stall"))
    chat = talk("gpt-4o-mini")
    assert (chat.send(), chat.said) == ("Done", "")


def test_signatures_go_back_within_the_tool_loop_and_not_after_it(talk, server):
    signed = {"google": {"thought_signature": "sig"}}
    call = {"id": "a", "function": {"name": "echo", "arguments": "{}"}, "extra_content": signed}
    detail = {"type": "reasoning.text", "index": 0}
    chunks = [
        delta(reasoning_content="Let ", reasoning_details=[detail | {"text": "Let "}]),
        delta(reasoning_content="me", reasoning_details=[detail | {"text": "me", "signature": "s"}]),
        delta(tool_calls=[call]),
    ]
    server.script(Reply(events=[*map(event, chunks), DONE]))
    chat, said = talk("gpt-4o-mini"), []
    chat.run(chat.session.robot().but(tools=[ECHO]).respond(REQUEST.messages, said))
    chat.run(chat.session.robot().but(tools=[ECHO], history=(*REQUEST.messages, *said)).ask("more"))
    during, after = (request.body["messages"][1] for request in server.requests[1:])
    assert during["tool_calls"][0]["extra_content"] == signed
    assert during["reasoning_details"] == [detail | {"text": "Let me", "signature": "s"}]
    assert during["reasoning_content"] == after["reasoning_content"] == "Let me"
    assert "signature" not in json.dumps(after)


def test_claudes_thinking_is_left_out_once_what_it_was_bound_to_has_changed(talk, server):
    server.script(Reply(reasoning="hm", tool_calls=[("echo", {})]))
    chat, said = talk("claude-haiku-4-5"), []
    robot = chat.session.robot().but(tools=[ECHO])
    chat.run(robot.respond(REQUEST.messages, said))
    chat.run(robot.respond((*REQUEST.messages, *said, Message("user", "more")), []))
    more_tools = robot.but(tools=[ECHO, ECHO._replace(name="other")])
    chat.run(more_tools.respond((*REQUEST.messages, *said[:-1]), []))
    assert ["signed" in json.dumps(request.body) for request in server.requests] == [
        False,
        True,
        True,
        False,
    ]


@pytest.mark.parametrize("model", ["gpt-4o-mini", "claude-haiku-4-5"])
def test_a_call_that_was_cut_short_is_not_run(talk, server, model):
    server.script(Reply(tool_calls=[("echo", '{"a": "unfini')], finish="length"))
    chat = talk(model)
    with pytest.raises(Exception, match="reached its token limit"):
        chat.run(chat.session.robot().but(tools=[ECHO]).ask("go"))
    assert len(server.requests) == 1


@pytest.mark.parametrize("model", ["gpt-4o-mini", "claude-haiku-4-5"])
def test_one_connection_serves_a_whole_chat(talk, server, model):
    chat = talk(model)
    assert [chat.send(), chat.send(), chat.send()] == ["OK"] * 3
    assert server.connections == 1


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Reply(events=["<html>Log in</html>"], headers={"Content-Type": "text/html"}), "sent no stream"),
        (Reply(events=["data: not json\n\n"]), "unreadable event: not json"),
        (Reply(events=["data: [1]\n\n"]), "unreadable event: [1]"),
    ],
)
def test_nonsense_from_a_server_is_one_clear_line(talk, server, reply, said):
    server.script(reply)
    chat = talk("gpt-4o-mini")
    chat.send()
    assert said in chat.said and "\n" not in chat.said


@pytest.mark.parametrize("disabled", ["direct", "litellm"])
def test_a_server_that_is_not_running_is_named_at_once(talk, monkeypatch, disabled):
    monkeypatch.setenv("OLLAMA_API_BASE", address := f"127.0.0.1:{free_port()}")
    chat = talk("ollama/model", plugins__disabled=[disabled])
    chat.send()
    assert f"{address}. Start the server" in chat.said and "Retrying" not in chat.said


@pytest.mark.parametrize(
    ("model", "asked", "declined"),
    [
        ("gpt-6-luna", {"tools": (ECHO,)}, False),
        ("gpt-5.5-pro", {}, False),
        ("gemini/gemini-flash-latest", {}, False),
        ("gemini/gemini-flash-latest", {"extras": {"thinking": True}}, True),
        (
            "gemini/gemini-flash-latest",
            {"messages": (Message("user", "", (Attachment("a", "application/pdf", b""),)),)},
            True,
        ),
    ],
)
def test_what_needs_a_vendors_other_api_is_left_to_litellm(chat, monkeypatch, model, asked, declined):
    vendor, _, id = model.rpartition("/")
    request = REQUEST._replace(model=Model(model, vendor or "openai", id), **asked)
    assert direct.declines(chat.session, request) == declined
    monkeypatch.setenv(f"{request.model.vendor.upper()}_API_BASE", "http://127.0.0.1:1")
    assert not direct.declines(chat.session, request)


def test_ollama_is_asked_about_what_it_would_silently_drop(talk, server, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_BASE", server.url)
    server.other_paths["/api/chat"] = 400, {"error": "the input length exceeds the context length"}
    server.other_paths["/api/show"] = 200, {"capabilities": ["completion"]}
    chat = talk("ollama/model")
    assert chat.send("short") == "OK"
    with pytest.raises(TooLong, match=r"/compact.*OLLAMA_CONTEXT_LENGTH"):
        chat.run(chat.session.robot().ask("long " * 1000))
    chat.send("Look", Attachment("dot.png", "image/png", b""))
    assert "does not take images" in chat.said and len(server.requests) == 1


CLOSED = {"type": "object", "properties": {"n": {"type": "integer", "maximum": 3}}, "required": ["n"]}


@pytest.mark.parametrize(
    ("model", "schema", "answer", "sent"),
    [
        ("gpt-4o-mini", CLOSED | {"additionalProperties": False}, {"n": 1}, '"strict": true'),
        ("gpt-4o-mini", CLOSED, {"n": 1}, '"strict": false'),
        ("gpt-4o-mini", {"type": "array"}, [], None),
        ("gpt-3.5-turbo", CLOSED, {"n": 1}, None),
        ("claude-haiku-4-5", CLOSED, {"n": 1}, '"additionalProperties": false'),
        ("claude-haiku-4-5", {"type": "object"}, {"any": 1}, None),
    ],
)
def test_a_schema_goes_in_the_providers_format_if_it_can(talk, server, model, schema, answer, sent):
    server.script(json.dumps(answer))
    chat = talk(model)
    assert chat.run(chat.session.robot().ask("go", schema=schema)) == answer
    [request] = server.requests
    native = request.body.get("response_format") or request.body.get("output_config")
    assert sent in json.dumps(native) if sent else (not native and "JSON Schema" in request.prompt)


def test_anthropics_subset_keeps_a_bound_as_words():
    assert narrowed(CLOSED)["properties"]["n"] == {"type": "integer", "description": '{"maximum": 3}'}
    assert narrowed({"type": "array", "items": {"$ref": "#"}}) is None
    assert narrowed(CLOSED | {"oneOf": []}) is None


def body(message, **fields):
    return json.dumps({"error": {"message": message, **fields}})


@pytest.mark.parametrize(
    ("status", "text", "headers", "retry", "wait"),
    [
        (429, body("Slow"), {"retry-after": "2"}, True, 2),
        (429, body("Slow"), {"retry-after": "2", "retry-after-ms": "1500"}, True, 1.5),
        (429, body("Slow"), {"retry-after": "nan"}, True, None),
        (429, body("You exceeded your current quota"), {}, False, None),
        (429, f"[{body('You exceeded your current quota', details=[{'retryDelay': '7s'}])}]", {}, True, 7),
        (429, body("Quota", details=[{"quotaId": "RequestsPerDay", "retryDelay": "7s"}]), {}, False, 7),
        (500, body("No"), {"x-should-retry": "false"}, False, None),
        (502, "<html><title>Bad gateway</title></html>", {}, True, None),
        (402, body("Insufficient Balance"), {}, False, None),
        (403, "", {}, False, None),
        (None, body("Overloaded", type="overloaded_error"), {}, True, None),
        (None, body("No", type="invalid_request_error"), {}, False, None),
        (None, body("No", code=400), {}, False, None),
    ],
)
def test_which_errors_pass(status, text, headers, retry, wait):
    error = http_error("m", status, text, headers)
    assert (error.retry, error.retry_after) == (retry, wait)
    assert not set(str(error)) & set("{<")


def test_retry_after_may_be_a_date():
    later = formatdate(time.time() + 1000, usegmt=True)
    assert 900 < http_error("m", 503, "", {"retry-after": later}).retry_after <= 1000


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 128000 tokens.",
        "Your input exceeds the context window of this model.",
        "input length and `max_tokens` exceed context limit",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
        "the request exceeds the available context size",
    ],
)
def test_each_vendors_words_for_an_overflow(message):
    assert "/compact" in str(http_error("m", 400, body(message)))


@given(
    st.recursive(
        st.none() | st.integers() | st.text("a \n", max_size=5),
        lambda inner: (
            st.lists(inner, max_size=2)
            | st.dictionaries(st.sampled_from(["error", "message", "code", "type", "detail"]), inner)
        ),
        max_leaves=5,
    )
)
def test_any_error_body_gives_one_line(data):
    assert "\n" not in str(http_error("m", None, json.dumps(data)))
