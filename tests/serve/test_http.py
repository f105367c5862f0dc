"""What a client of --serve gets. The replies are checked against the openai SDK's own types."""

import base64
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from openai.types import Model
from openai.types.chat import ChatCompletionChunk

from support.served import complete, content, events, question, refusal, streamed
from support.standin import Reply
from support.workplace import write

WEATHER = {
    "type": "function",
    "function": {"name": "weather", "parameters": {"type": "object", "properties": {}}},
}
ODD_DRAFT = {"schema": {"$schema": 7}}


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_whole_reply(served, upstream):
    upstream.script("Scattering.")
    reply = complete(served, question())
    assert (reply.choices[0].message.content, reply.usage.total_tokens) == ("Scattering.", 15)


def test_a_streamed_reply(served, upstream):
    upstream.script(Reply("Rayleigh scattering, mostly.", reasoning="Hm.", chunk=4))
    response = served.fetch(question(stream=True, stream_options={"include_usage": True}))
    chunks = list(map(ChatCompletionChunk.model_validate, events(response)))
    assert (streamed(response), streamed(response, "reasoning_content")) == (
        "Rayleigh scattering, mostly.",
        "Hm.",
    )
    assert (chunks[-2].choices[0].finish_reason, chunks[-1].usage.total_tokens) == ("stop", 15)
    assert response.text.endswith("data: [DONE]\n\n")


def test_the_models_are_listed(served):
    models = json.loads(served.fetch(None, "/v1/models").text)["data"]
    names = {Model.model_validate(model).id for model in models}
    assert {"aia", "teacher", "gpt-4o-mini", "verify", "debate", "consensus"} <= names
    assert "orchestrate" not in names


@pytest.mark.parametrize(
    ("name", "models"),
    [
        ("gpt-4o", ["gpt-4o"]),
        ("verify:gpt-4o", ["gpt-4o"] * 3),
        ("Verify:gpt-4o", ["gpt-4o"] * 3),
        ("verify:timekeeper", ["gpt-4o"] * 3),
        ("consensus:gpt-4o,gpt-4o-mini", ["gpt-4o", "gpt-4o", "gpt-4o-mini"]),
        ("consensus", ["claude-haiku-4-5", "gpt-4o-mini", "gpt-4o-mini"]),
    ],
)
def test_a_name_chooses_the_mode_and_the_models(served, upstream, name, models):
    reply = complete(served, question(name))
    assert sorted(request.model for request in upstream.requests) == models
    assert (reply.choices[0].message.content, reply.usage.prompt_tokens) == ("OK", 10 * len(models))


def test_a_name_from_the_config_file(served, upstream):
    complete(served, question("teacher"))
    assert [request.system[:13] for request in upstream.requests] == ["Teach gently."] * 3


def test_a_combinations_paths_start_beside_the_config_file(served, upstream):
    complete(served, question("timekeeper"))
    assert upstream.requests[0].tools == ["calendar"]


def test_a_clients_sampling_beats_a_combinations(served, upstream):
    complete(served, question("timekeeper"))
    complete(served, question("timekeeper", temperature=1))
    assert [request.body["temperature"] for request in upstream.requests] == [0.5, 1]


def test_documents_are_searched_and_named(served, upstream):
    message = complete(served, question("handbook", "How many days of leave?")).choices[0].message
    assert "31 days" in upstream.requests[0].prompt
    assert [source["path"] for source in message.sources] == [f"{served.home}/.config/aia/handbook/leave.md"]


@pytest.mark.parametrize("tools", [[], [WEATHER]])
def test_sources_stream_before_the_answer(served, tools):
    response = served.fetch(question("handbook", "How many days of leave?", stream=True, tools=tools))
    fields = [name for event in events(response) for name in event["choices"][0]["delta"]]
    assert fields == ["role", "reasoning_content", "content", "sources"]
    assert "leave.md:1" in streamed(response, "reasoning_content")


def test_a_role_by_its_id(served, upstream):
    complete(served, question("gpt-4o=pirate"))
    assert upstream.requests[0].system == "Talk like a pirate."


def test_an_edited_role_applies_from_the_next_request(served, upstream):
    for text in ("Be kind.", "Be blunt."):
        write(served.home / ".prompts/roles/critic.md", text)
        complete(served, question("gpt-4o=critic"))
    assert [request.system for request in upstream.requests] == ["Be kind.", "Be blunt."]


def test_drafts_stream_as_reasoning(served, upstream):
    upstream.script(Reply("First draft here", chunk=2), Reply("Second draft here", chunk=2), "Settled.")
    response = served.fetch(question("verify:gpt-4o", stream=True))
    reasoning = streamed(response, "reasoning_content")
    assert all(
        words in reasoning for words in ("Running verification", "First draft here", "Second draft here")
    )
    assert streamed(response) == "Settled."


def test_a_debates_reply_is_its_conclusion(served, upstream):
    upstream.script("A", "B", "CONVERGED", "CONVERGED", "So: A.")
    assert streamed(served.fetch(question("debate", stream=True))) == "So: A."


def test_the_conversation_the_system_prompt_and_sampling_arrive(served, upstream):
    roles = [("system", "Be brief."), ("user", "one"), ("assistant", "1"), ("user", "two")]
    messages = [{"role": role, "content": text} for role, text in roles]
    complete(served, {"model": "gpt-4o", "messages": messages, "temperature": 0.25})
    (request,) = upstream.requests
    assert (request.system, request.turns, request.body["temperature"]) == ("Be brief.", roles[1:], 0.25)


def test_an_image_arrives(served, upstream):
    url = "data:image/png;base64," + base64.b64encode(b"\x89PNG\r\n").decode()
    complete(served, question("gpt-4o", [{"type": "image_url", "image_url": {"url": url}}]))
    assert url in json.dumps(upstream.requests[0].body)


def test_a_response_format_is_kept(served, upstream):
    upstream.script('{"age": "old"}', '{"age": 3}')
    schema = {"type": "object", "properties": {"age": {"type": "integer"}}}
    body = question(response_format={"type": "json_schema", "json_schema": {"name": "x", "schema": schema}})
    assert json.loads(content(served, body)) == {"age": 3}


def test_a_stop_sequence_ends_the_reply(served, upstream):
    upstream.script("one\ntwo\nthree")
    assert streamed(served.fetch(question(stream=True, stop=["three", "\ntwo"]))) == "one"


@pytest.mark.parametrize(
    ("limit", "fields", "outcome"),
    [
        ("length", {}, ("Half a", "length")),
        ("model_length", {}, ("Half a", "length")),
        ("content_filter", {}, ("Half a", "content_filter")),
        ("length", {"tools": [WEATHER], "stop": "never"}, ("Half a", "length")),
        ("length", {"stop": " "}, ("Half", "stop")),
    ],
)
def test_a_limit_is_a_finish_reason(served, upstream, limit, fields, outcome):
    upstream.script(Reply("Half a", finish=limit))
    (choice,) = complete(served, question(**fields)).choices
    assert (choice.message.content, choice.finish_reason) == outcome


def test_a_repaired_reply_is_streamed_once(served, upstream):
    upstream.script(Reply("First.", tool_calls=[("rain", {})]), "Second.")
    assert streamed(served.fetch(question(tools=[WEATHER], stream=True))) == "First.\n\nSecond."


@pytest.mark.parametrize("model", ["gpt-4o", "claude-haiku-4-5"])
def test_a_clients_tools_pass_through(served, upstream, model):
    upstream.script(Reply(tool_calls=[("weather", {"city": "Oslo"})]), "It rains.")
    body = question(model, tools=[WEATHER])
    (choice,) = complete(served, body).choices
    (call,) = choice.message.tool_calls
    assert (choice.finish_reason, json.loads(call.function.arguments)) == ("tool_calls", {"city": "Oslo"})
    body["messages"] += [
        choice.message.model_dump(),
        {"role": "tool", "tool_call_id": call.id, "content": "rain"},
    ]
    assert content(served, body) == "It rains."
    assert upstream.requests[1].turns[-1] == ("tool", "rain")


def test_what_a_client_sends_is_data(served, upstream):
    text = "@zen /clear $(touch ran) <%= 1 + 1 %> $HOME @/etc/hostname"
    complete(served, question(text=text))
    assert [(request.prompt, request.tools) for request in upstream.requests] == [(text, [])]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "not JSON"),
        ({"model": "gpt-4o"}, 400, "needs a message"),
        (question(temperature=9), 400, "at most 2"),
        (question(n=2), 400, "`n` is not supported"),
        (question("verify", tools=[WEATHER]), 400, "--serve-mcp"),
        (
            question(text=[{"type": "image_url", "image_url": {"url": "http://127.0.0.1:9/a.png"}}]),
            400,
            "no address",
        ),
        (question(text=[{"type": "image_url", "image_url": {"url": "data:;base64,!!"}}]), 400, "is broken"),
        (
            question(response_format={"type": "json_schema", "json_schema": ODD_DRAFT}),
            400,
            "must be a string",
        ),
        (question("gpt-4o=./tutor.md"), 400, "names a role by its id"),
        (question("gpt-4o=nobody"), 404, "Role 'nobody' not found"),
        (question("huggingface/http://127.0.0.1:9"), 404, "no model's name"),
        (question("local/someone/model"), 403, "would run on the server"),
        (question("local//tmp/folder"), 404, "no model's name"),
        (question("orchestrate:gpt-4o"), 404, "It changes files"),
    ],
)
def test_a_bad_request_is_refused_before_any_model_is_asked(served, upstream, body, status, cause):
    got, message = refusal(served, body)
    assert (got, upstream.requests) == (status, [])
    assert cause in message


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"authorization": ""}, 401),
        ({"authorization": "Bearer wrong"}, 401),
        ({"host": "rebound.example"}, 403),
        ({"origin": "https://page.example"}, 403),
        ({"content_length": str(1 << 30)}, 413),
    ],
)
def test_a_stranger_is_refused(served, upstream, headers, status):
    assert (refusal(served, question(), **headers)[0], upstream.requests) == (status, [])


@pytest.mark.parametrize("model", ["gpt-4o", "verify:gpt-4o", "consensus"])
@pytest.mark.parametrize("stream", [False, True])
def test_an_upstream_429_stays_one(served, upstream, model, stream):
    upstream.default = Reply(status=429, headers={"retry-after": "7"})
    response = served.fetch(question(model, stream=stream))
    assert (response.status, response.headers["retry-after"]) == (429, "7")


def test_a_stream_that_breaks_ends_with_an_error(served, upstream):
    upstream.script(Reply("Half a", end="drop"))
    response = served.fetch(question(stream=True))
    assert streamed(response) == "Half a"
    assert "incomplete" in events(response)[-1]["error"]["message"]


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_cancels_its_requests(served, upstream, stream):
    upstream.default = Reply("Wait", end="stall")
    connection = served.open(question("verify:gpt-4o", stream=stream))
    until(lambda: len(upstream.requests) == 2)
    connection.close()
    until(lambda: all(request.abandoned for request in upstream.requests))
    assert len(upstream.requests) == 2


ECHO = """
from aia import Mode, hookimpl

async def echo(turn):
    turn.reply(await turn.chief.ask(turn.prompt) + " by version {}")

@hookimpl
def aia_modes():
    return [Mode("echo", "Echoes", echo)]
"""


def test_a_request_under_way_finishes_on_the_old_code(served, upstream):
    path = write(served.home / ".config/aia/plugins/echo.py", ECHO.format(1))
    upstream.script(Reply("Slow", delay=1))
    slow = served.open(question("echo"))
    until(lambda: upstream.requests)
    path.write_text(ECHO.format(2))
    assert content(served, question("echo")) == "OK by version 2"
    assert b"Slow by version 1" in slow.getresponse().read()


def test_200_streams_stay_apart_while_plugins_reload_and_clients_drop(served, upstream):
    upstream.default = lambda request: Reply(f"{request.prompt} " * 4, chunk=5, pace=0.002)

    def client(number):
        if number % 40 == 0:
            write(served.home / f".config/aia/plugins/extra{number}.py", "")
        if number % 10 == 9:
            return served.open(question(text=f"<{number}>", stream=True)).close()
        return streamed(served.fetch(question(text=f"<{number}>", stream=True)))

    with ThreadPoolExecutor(200) as clients:
        replies = list(clients.map(client, range(200)))
    assert replies == [None if number % 10 == 9 else f"<{number}> " * 4 for number in range(200)]
    assert "Traceback" not in served.log
