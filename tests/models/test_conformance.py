"""What every provider must do, whichever way it reaches its model."""

import asyncio
import json
import time

import pytest

from aia import Attachment, ProviderError, Tool, TooLong, Usage
from support.sdk_types import problems_in
from support.standin import ANTHROPIC_KEY, OPENAI_KEY, Reply

WAYS = {
    "direct-openai": ("gpt-4o-mini", "litellm"),
    "direct-anthropic": ("claude-haiku-4-5", "litellm"),
    "direct-responses": ("lab/anything", "litellm"),
    "litellm-openai": ("gpt-4o-mini", "direct"),
    "litellm-anthropic": ("claude-haiku-4-5", "direct"),
    "litellm-own-server": ("lms/anything", "direct"),
    "local": (None, "direct"),
}
remote = pytest.mark.parametrize("way", [way for way in WAYS if way != "local"], indirect=True)
AT_ONCE = {"Retry-After": "0"}
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


@pytest.fixture(params=WAYS)
def way(request):
    return request.param


@pytest.fixture
def start(way, talk, server, local_model, monkeypatch):
    monkeypatch.setenv("LMS_API_BASE", server.url)
    model, disabled = WAYS[way]
    lab = {"lab": {"url": server.url, "protocol": "responses"}}
    yield lambda **settings: talk(
        model or local_model, plugins__disabled=[disabled], providers=lab, **settings
    )
    if way.startswith("direct"):
        assert not [problem for request in server.requests for problem in problems_in(request)]


def weather_tool(asked):
    async def run(use):
        asked.append(use.arguments)
        return f"Foggy in {use.arguments['city']}"

    return Tool("weather", "The weather", CITY, run, read_only=True)


def test_an_answer_streams_and_is_remembered(start, server):
    server.script(Reply("Grüße, 世界 🙂\u2028and\r\nmore", chunk=3, pace=0.01))
    chat = start(prompts__system_prompt="Be brief.")
    assert chat.send("first") == "Grüße, 世界 🙂\u2028and\r\nmore"
    assert len(chat.screen.pieces) > 1
    chat.send("second")
    assert server.requests[1].system == "Be brief."
    assert [role for role, _ in server.requests[1].turns] == ["user", "assistant", "user"]
    assert not chat.said


def test_usage_is_the_servers(start, server):
    server.script(Reply("hi", usage=(1234, 56)), Reply("hi", usage=None))
    chat = start()
    chat.send(), chat.send()
    assert [entry.usage for entry in chat.session.ledger] == [Usage(1234, 56), None]


@remote
def test_cached_tokens_are_part_of_the_input(start, server):
    server.script(Reply("hi", usage=(1000, 50, 700)))
    chat = start()
    chat.send()
    assert chat.session.ledger[0].usage == Usage(1000, 50, cache_read=700)


def test_only_the_sampling_that_was_set_is_sent(start, server):
    start().send()
    start(temperature=0.5, max_tokens=77, presence_penalty=1).send()
    plain, tuned = (request.body for request in server.requests)
    assert not plain.keys() & {"temperature", "top_p", "frequency_penalty", "presence_penalty"}
    assert tuned["temperature"] == 0.5
    assert [limit for name, limit in tuned.items() if name.startswith("max_")] == [77]


@pytest.mark.parametrize("thinking", [False, True])
def test_reasoning_is_shown_on_request_and_never_sent_back(start, server, thinking):
    server.script(Reply("One", reasoning="musing"), Reply("<think>brooding</think>Two", chunk=3))
    chat = start(thinking=thinking)
    assert [chat.send(), chat.send(), chat.send()] == ["One", "Two", "OK"]
    assert "".join(chat.screen.thoughts) == ("musingbrooding" if thinking else "")
    assert "ing" not in json.dumps(server.requests[2].messages)


def test_parallel_tool_calls_in_fragments_run_once_each(start, server):
    calls = [("weather", {"city": "Paris"}), ("weather", {"city": "Köln"})]
    server.script(Reply("Looking.", tool_calls=calls, chunk=3, reasoning="hm"), "Foggy.")
    chat, asked = start(), []
    answer = chat.run(chat.session.robot().but(tools=[weather_tool(asked)]).ask("Weather?"))
    assert answer == "Looking.\n\nFoggy."
    assert asked == [{"city": "Paris"}, {"city": "Köln"}]
    assert server.requests[1].turns[-2:] == [("tool", "Foggy in Paris"), ("tool", "Foggy in Köln")]
    if server.requests[1].protocol == "anthropic":
        thought = server.requests[1].body["messages"][1]["content"][0]
        assert thought == {"type": "thinking", "thinking": "hm", "signature": "signed"}


def test_a_call_with_broken_arguments_leaves_a_valid_conversation(start, server):
    server.script(Reply(tool_calls=[("weather", '{"city": '), ("web.search", "")]), "Sorry.")
    chat, asked = start(), []
    assert chat.run(chat.session.robot().but(tools=[weather_tool(asked)]).ask("Weather?")) == "Sorry."
    assert not asked


def test_a_schema_reaches_the_model(start, server):
    server.script('{"city": "Oslo"}')
    chat = start()
    assert chat.run(chat.session.robot().ask("Name one", schema=CITY)) == {"city": "Oslo"}
    assert "city" in json.dumps(server.requests[0].body)


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ({"end": "early"}, ""),
        ({"end": "drop"}, ""),
        ({"end": "error", "error": "Overloaded"}, "Overloaded"),
        ({"finish": "length"}, "token limit"),
        ({"finish": "content_filter"}, "content filter"),
        ({"finish": "out_of_sorts"}, "out_of_sorts"),
    ],
    ids=["early", "drop", "error", "length", "filter", "unknown"],
)
def test_an_answer_that_stops_early_is_kept_and_called_incomplete(start, server, ending, cause):
    server.script(Reply("The first half", **ending))
    chat = start()
    assert chat.send() == "The first half"
    assert chat.session.failed and "incomplete" in chat.said and cause in chat.said
    assert chat.send("go on") == "OK"
    assert server.requests[1].turns[1] == ("assistant", "The first half")


def test_a_stall_ends_the_request(start, server):
    server.script(Reply("The first half", chunk=99, end="stall"))
    chat = start(stall_seconds=0.2)
    assert chat.send() == "The first half"
    assert "stalled" in chat.said


def test_an_empty_answer_is_a_failure(start, server):
    server.script(Reply(""))
    chat = start()
    chat.send()
    assert "empty answer" in chat.said


def test_a_cancel_hangs_up_and_the_next_request_works(start, server):
    server.script(Reply("word " * 10_000, pace=0.01))
    chat = start()

    async def cancel_midway():
        turn = asyncio.create_task(chat.session.send("hi"))
        while not chat.screen.pieces:
            await asyncio.sleep(0.01)
        turn.cancel()
        await asyncio.wait([turn])
        async with asyncio.timeout(20):
            while not server.requests[0].abandoned:
                await asyncio.sleep(0.01)

    chat.run(cancel_midway())
    assert chat.send("again") == "OK"


def test_an_overflow_offers_compact(start, server):
    server.script(Reply(status=400, error="prompt is too long: 210000 tokens > 200000 maximum"))
    chat = start()
    with pytest.raises(TooLong, match="/compact"):
        chat.run(chat.session.robot().ask("hi"))
    assert len(server.requests) == 1


@remote
def test_passing_failures_are_retried_in_the_open(start, server):
    server.script(*(Reply(status=status, headers=AT_ONCE) for status in (429, 500, 529)), "At last")
    chat = start()
    assert chat.send() == "At last"
    assert chat.said.count("Retrying in 0.0 s") == 3 and len(server.requests) == 4


@remote
def test_a_dropped_connection_is_retried(start, server):
    server.script(Reply(end="hang_up"), "At last")
    chat = start()
    assert chat.send() == "At last"
    assert "Retrying" in chat.said


@remote
@pytest.mark.parametrize(
    "refusal",
    [
        Reply(status=400, error="No such parameter"),
        Reply(status=401, error="Wrong key"),
        Reply(status=429, error={"error": {"message": "Pay up", "code": "insufficient_quota"}}),
        Reply(status=429, error="Slow down", headers={"Retry-After": "3600"}),
    ],
    ids=["400", "401", "quota", "long-wait"],
)
def test_a_lasting_refusal_is_one_line_and_no_retry(start, server, refusal):
    server.script(refusal)
    chat = start()
    chat.send()
    reason = refusal.error if isinstance(refusal.error, str) else "Pay up"
    assert f"failed with HTTP {refusal.status}: {reason}." in chat.said and "\n" not in chat.said
    assert len(server.requests) == 1


@remote
def test_a_key_goes_only_to_its_own_provider_and_is_never_shown(start, server, way):
    server.script(Reply(status=401, error=f"Wrong key {OPENAI_KEY} {ANTHROPIC_KEY}"))
    chat = start()
    chat.send()
    headers = json.dumps(server.requests[0].headers)
    assert (OPENAI_KEY in headers, ANTHROPIC_KEY in headers) == ("openai" in way, "anthropic" in way)
    assert "Wrong key" in chat.said and "standin" not in chat.said


@remote
def test_an_image_goes_on_the_wire(start, server):
    assert start().send("What is this?", Attachment("dot.png", "image/png", b"\x89PNG\r\n")) == "OK"
    image, words = server.requests[0].messages[0]["content"]
    assert "iVBORw0K" in json.dumps(image) and "image" in image["type"]
    assert words["text"] == "What is this?"


@pytest.mark.parametrize("way", list(WAYS)[:5], indirect=True)
def test_a_pdf_goes_on_the_wire(start, server):
    assert start().send("Sum it up", Attachment("paper.pdf", "application/pdf", b"%PDF-1")) == "OK"
    document = server.requests[0].messages[0]["content"][0]
    assert "JVBERi0x" in json.dumps(document) and document["type"] in ("file", "input_file", "document")


@pytest.mark.parametrize("way", ["direct-anthropic", "litellm-anthropic"], indirect=True)
def test_claude_is_asked_to_cache_only_what_will_be_sent_again(start, server):
    start(prompts__system_prompt="Be brief.").send("one-shot")
    chat = start(prompts__system_prompt="Be brief.")
    chat.session.interactive = True
    chat.send("first"), chat.send("second")
    once, _, second = (request.body for request in server.requests)
    assert "cache_control" not in json.dumps(once)
    assert (
        "cache_control" in second["system"][-1] and "cache_control" in second["messages"][-1]["content"][-1]
    )
    assert json.dumps(second).count("cache_control") == 3  # the third is where it reads


@remote
def test_an_image_in_a_tools_result_reaches_the_model(start, server):
    async def run(use):
        return Attachment("dot.png", "image/png", b"\x89PNG\r\n")

    server.script(Reply(tool_calls=[("look", {})]), "A dot.")
    chat = start()
    assert chat.run(chat.session.robot().but(tools=[Tool("look", "", {}, run, True)]).ask("Look")) == "A dot."
    assert "iVBORw0K" in json.dumps(server.requests[1].body)


@remote
def test_no_tool_runs_after_a_bad_ending(start, server):
    server.script(Reply(tool_calls=[("weather", {"city": "Oslo"})], finish="schema_enforcement_failed"))
    chat, asked = start(), []
    with pytest.raises(ProviderError, match="schema"):
        chat.run(chat.session.robot().but(tools=[weather_tool(asked)]).ask("Weather?"))
    assert not asked


@remote
def test_an_option_reaches_the_body(start, server, way):
    name = "user_id" if "anthropic" in way else "team"
    assert start(options={f"metadata.{name}": "blue"}).send() == "OK"
    assert server.requests[0].body["metadata"] == {name: "blue"}


def test_robots_answer_at_once(start, server):
    def once_all_have_asked(request):
        deadline = time.monotonic() + 20
        while len(server.requests) < 8 and time.monotonic() < deadline:
            time.sleep(0.01)
        return Reply(f"re: {request.prompt}", chunk=2)

    server.default = once_all_have_asked
    chat = start()

    async def ask_all():
        return await asyncio.gather(*(chat.session.robot().ask(str(number)) for number in range(8)))

    assert chat.run(ask_all()) == [f"re: {number}" for number in range(8)]
    assert server.most_at_once == 8
