"""Each field of a client's request is honoured, or refused by name."""

import json

import pytest

from support.served import complete, content, question, refusal
from support.standin import Reply

CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}},
    "required": ["city"],
    "additionalProperties": False,
}
CLOCK, WEATHER = (
    {"type": "function", "function": {"name": name, "parameters": CITY, "strict": True}}
    for name in ("clock", "weather")
)
CALL = ("weather", {"city": "Oslo"})


def shaped(schema):
    return {"type": "json_schema", "json_schema": {"name": "x", "schema": schema}}


def calls(served, **fields):
    made = complete(served, question(tools=[CLOCK, WEATHER], **fields)).choices[0].message.tool_calls
    return [(call.function.name, json.loads(call.function.arguments)) for call in made]


@pytest.mark.parametrize(
    ("body", "param"),
    [
        (question(store=True), "store"),
        (question(web_search_options={}), "web_search_options"),
        (question(enable_thinking=False), "enable_thinking"),
        (question(stream_options={"chunk_size": 2}), "stream_options.chunk_size"),
        (question(messages=[{"role": "user", "content": "hi", "mood": "sad"}]), "messages[0].mood"),
        (question(tools=[{"type": "custom", "custom": {"name": "x"}}]), "tools[0].type"),
        (question(tools=[WEATHER], tool_choice="always"), "tool_choice"),
        (question(tools=[WEATHER], tool_choice=CLOCK | {"function": {"name": "clock"}}), "tool_choice"),
        (question(tools=[WEATHER], parallel_tool_calls="no"), "parallel_tool_calls"),
        (question(response_format=shaped({"$ref": "#/$defs/lost"})), "response_format.json_schema.schema"),
        (question("claude-haiku-4-5", seed=1), "seed"),
        (question("consensus", frequency_penalty=1), "frequency_penalty"),
        (question("gpt-4o", reasoning_effort="high"), "reasoning_effort"),
    ],
)
def test_a_field_is_refused_by_name_before_any_model_is_asked(served, upstream, body, param):
    response = served.fetch(body)
    error = json.loads(response.text)["error"]
    assert (response.status, error["param"], upstream.requests) == (400, param, [])
    assert f"`{param}`" in error["message"]


@pytest.mark.parametrize("model", ["gpt-4.1", "verify:gpt-4.1-mini"])
def test_a_field_that_only_the_upstream_server_turns_down_is_refused_too(served, upstream, model):
    upstream.script(
        Reply(status=400, error="Unsupported parameter: 'top_p' is not supported with this model.")
    )
    for _ in range(2):
        response = served.fetch(question(model, top_p=0.5))
        assert (response.status, json.loads(response.text)["error"]["param"]) == (400, "top_p")
    assert {request.body.get("top_p") for request in upstream.requests} == {0.5}
    assert content(served, question(model)) == "OK"


def test_defaults_labels_and_ignored_fields_pass(served):
    fields = {"n": 1, "store": False, "logit_bias": {}, "audio": None, "frequency_penalty": 0}
    assert content(served, question("claude-haiku-4-5", user="ann", top_k=5, **fields)) == "OK"


def test_a_seed_goes_with_each_request_of_a_mode(served, upstream):
    complete(served, question("verify:gpt-4o", seed=0))
    assert [request.body["seed"] for request in upstream.requests] == [0, 0, 0]


def test_speakers_keep_their_names(served, upstream):
    votes = [{"role": "user", "name": name, "content": vote} for name, vote in [("ann", "yes"), ("bo", "no")]]
    complete(served, question(messages=votes))
    assert upstream.requests[0].prompt.split() == [
        *("<message", 'from="ann">', "yes", "</message>"),
        *("<message", 'from="bo">', "no", "</message>"),
    ]


ONLY_WEATHER = {"type": "function", "function": {"name": "weather"}}


@pytest.mark.parametrize(
    ("choice", "offered"),
    [
        ("required", ["clock", "weather"]),
        (ONLY_WEATHER, ["weather"]),
        (
            {"type": "allowed_tools", "allowed_tools": {"mode": "required", "tools": [ONLY_WEATHER]}},
            ["weather"],
        ),
    ],
)
def test_a_call_is_forced(served, upstream, choice, offered):
    upstream.script(Reply(tool_calls=[CALL]))
    assert calls(served, tool_choice=choice) == [CALL]
    (request,) = upstream.requests
    assert (request.body["tool_choice"], request.tools, request.system) == ("required", offered, "")


@pytest.mark.parametrize(
    "slip",
    [Reply("Which city?"), Reply(tool_calls=[("weather", {"town": 1})]), Reply(tool_calls=[("rain", {})])],
)
def test_a_reply_that_breaks_a_rule_is_repaired_once(served, upstream, slip):
    upstream.script(slip, Reply(tool_calls=[CALL]), slip, slip)
    assert calls(served, tool_choice="required") == [CALL]
    assert refusal(served, question(tools=[WEATHER], tool_choice="required"))[0] == 502
    assert len(upstream.requests) == 4


def test_one_call_comes_from_a_server_that_makes_two(served, upstream):
    upstream.script(Reply(tool_calls=[CALL, ("clock", {"city": "Rome"})]))
    assert calls(served, parallel_tool_calls=False) == [CALL]
    assert upstream.requests[0].body["parallel_tool_calls"] is False


@pytest.mark.parametrize("tools", [[], [WEATHER]])
def test_a_schema_is_checked_and_digits_are_kept(served, upstream, tools):
    upstream.script("Many.", "12345678901234567.25")
    body = question(tools=tools, response_format=shaped({"type": "number"}))
    assert content(served, body) == "12345678901234567.25"


@pytest.mark.parametrize(("model", "returned"), [("openai/gemini-3-pro", True), ("gpt-4o", False)])
def test_geminis_signature_goes_to_the_client_and_back(served, upstream, model, returned):
    signature = {"google": {"thought_signature": "c2lnbmVk"}}
    function = {"name": "weather", "arguments": '{"city": "Oslo"}'}
    call = {"index": 0, "id": "c1", "type": "function", "function": function, "extra_content": signature}
    chunk = {"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]}
    upstream.script(Reply(events=[f"data: {json.dumps(chunk)}\n\n"]))
    body = question(model, tools=[WEATHER])
    asking = complete(served, body).choices[0].message.model_dump()
    body["messages"] += [asking, {"role": "tool", "tool_call_id": "c1", "content": "rain"}]
    complete(served, body)
    assert ("c2lnbmVk" in json.dumps(upstream.requests[1].body)) is returned


@pytest.mark.parametrize("tools", [[], [WEATHER]])
def test_a_filtered_answer_is_a_finish_reason(served, upstream, tools):
    upstream.script(Reply("Half a", finish="content_filter"))
    (choice,) = complete(served, question(tools=tools)).choices
    assert (choice.message.content, choice.finish_reason) == ("Half a", "content_filter")


@pytest.mark.parametrize(
    "messages",
    [
        [{"role": "user", "content": "half an emoji \ud83d"}],
        [{"role": "user", "content": "hi"}, {"role": "user", "content": " "}],
        [{"role": "user", "content": "hi"}, {"role": "tool", "content": "from no call"}],
    ],
)
def test_a_clients_mistake_is_no_server_error(served, upstream, messages):
    assert (refusal(served, question(messages=messages))[0], upstream.requests) == (400, [])
