"""Each wish reaches a model in its provider's terms, or is left out with a notice."""

import json

import pytest

from aia import AiaError, Attachment, Message, Source, Tool, price, total_price
from support.sdk_types import problems_in
from support.standin import Reply

GPT = "gpt-6-luna"
CLAUDE = "claude-haiku-5-5"
PAGE = ("https://example.org/news", "The news")
QUESTION = (Message("user", "hi"),)
both_ways = pytest.mark.parametrize("disabled", ["litellm", "direct"])


@pytest.fixture(autouse=True)
def every_vendor_here(server, monkeypatch):
    for vendor in ("OPENROUTER", "DEEPSEEK", "GEMINI", "GROQ", "MISTRAL", "OLLAMA"):
        monkeypatch.setenv(f"{vendor}_API_BASE", server.url)
        monkeypatch.setenv(f"{vendor}_API_KEY", "key")


def tool(parameters=None, result=None, name="look"):
    async def run(use):
        return result or json.dumps(use.arguments)

    return Tool(name, "Looks", parameters or {}, run, read_only=True)


def ask(chat, *tools, **options):
    return chat.run(chat.session.robot().but(tools=tools).ask("go", **options))


@both_ways
@pytest.mark.parametrize("model", [GPT, CLAUDE, "gpt-7-nova", "claude-sonnet-5-6"])
def test_a_temperature_is_left_out_with_a_notice(talk, server, model, disabled):
    chat = talk(model, temperature=0.2, plugins__disabled=[disabled])
    assert chat.send() == chat.send() == "OK"
    assert "temperature" not in server.requests[0].body
    assert chat.said.count("takes no temperature") == 1


def test_gpt_takes_a_temperature_when_it_does_not_reason(talk, server):
    talk(GPT, temperature=0.2, effort="none").send()
    assert server.requests[0].body["temperature"] == 0.2


def test_gemini_gets_no_penalty(talk, server):
    talk("gemini-flash-latest", frequency_penalty=1).send()
    assert "frequency_penalty" not in server.requests[0].body


@both_ways
def test_a_claude_that_the_catalogue_lacks_has_room_to_think(talk, server, disabled):
    talk("claude-sonnet-9-9", plugins__disabled=[disabled]).send()
    assert server.requests[0].body["max_tokens"] == 64_000


ADAPTIVE = {"type": "adaptive"}
REASONING = [
    (GPT, {"effort": "max"}, {"reasoning": {"effort": "max"}}),
    ("gpt-5.4-mini", {"effort": "max"}, {"reasoning_effort": "xhigh"}),
    ("gpt-6.2-sol", {"effort": "none"}, {"reasoning_effort": "low"}),
    (GPT, {"thinking": True, "effort": "low"}, {"reasoning": {"effort": "low", "summary": "auto"}}),
    ("gpt-5.4-mini", {"thinking": True}, {"reasoning": {"effort": "medium", "summary": "auto"}}),
    ("gpt-4o-mini", {"effort": "high"}, {}),
    (CLAUDE, {}, {}),
    (CLAUDE, {"effort": "max"}, {"thinking": ADAPTIVE, "output_config": {"effort": "max"}}),
    (CLAUDE, {"effort": "none"}, {"thinking": {"type": "disabled"}}),
    (CLAUDE, {"thinking": True}, {"thinking": ADAPTIVE | {"display": "summarized"}}),
    ("claude-opus-5-5", {"effort": "none"}, {"thinking": ADAPTIVE, "output_config": {"effort": "low"}}),
    ("claude-haiku-4-5", {"effort": "low"}, {"thinking": {"type": "enabled", "budget_tokens": 2048}}),
    (
        "claude-haiku-4-5",
        {"effort": "max", "max_tokens": 2000},
        {"thinking": {"type": "enabled", "budget_tokens": 1500}},
    ),
    ("claude-haiku-4-5", {"effort": "max", "max_tokens": 100}, {}),
]
OTHER_VENDORS = [
    ("openrouter/a/b", {"effort": "high"}, {"reasoning": {"effort": "high"}}),
    ("deepseek-flash", {"effort": "none"}, {"thinking": {"type": "disabled"}}),
    ("deepseek-flash", {"effort": "max"}, {"thinking": {"type": "enabled"}, "reasoning_effort": "max"}),
    ("mistral-small-latest", {"thinking": True}, {"reasoning_effort": "high"}),
    ("ollama/qwen3", {"effort": "max"}, {"reasoning_effort": "high"}),
]


def reasoning_fields(request):
    names = ("reasoning", "reasoning_effort", "thinking", "output_config")
    return {name: value for name, value in request.body.items() if name in names}


@both_ways
@pytest.mark.parametrize(("model", "settings", "fields"), REASONING)
def test_effort_in_the_terms_of_openai_and_anthropic(talk, server, model, settings, fields, disabled):
    assert talk(model, **settings, plugins__disabled=[disabled]).send() == "OK"
    assert reasoning_fields(server.requests[0]) == fields
    assert disabled == "direct" or not problems_in(server.requests[0])


@pytest.mark.parametrize(("model", "settings", "fields"), OTHER_VENDORS)
def test_effort_in_the_terms_of_other_vendors(talk, server, model, settings, fields):
    talk(model, **settings).send()
    assert reasoning_fields(server.requests[0]) == fields


def test_an_effort_that_a_model_lacks_is_named(talk):
    chat = talk("gpt-6.2-sol", effort="none")
    chat.send()
    assert "does not take the effort none, so low is sent" in chat.said


def test_the_effort_directive_holds_until_it_is_reset(chat):
    chat.type("/effort HIGH", "one", "/effort default", "two")
    assert [request.extras.get("effort") for request in chat.requests] == ["high", None]


def test_each_entry_of_models_has_its_own_settings(talk, server):
    models = [{"name": GPT, "effort": "low", "options": {"seed": 1}}, {"name": "gpt-4o", "temperature": 0.1}]
    talk(None, models=models, options={"user": "me"}).send()
    bodies = {request.model: request.body for request in server.requests}
    assert bodies[GPT].items() >= {"reasoning_effort": "low", "seed": 1, "user": "me"}.items()
    assert bodies["gpt-4o"].keys() & {"temperature", "seed", "user"} == {"temperature", "user"}


def test_options_on_the_command_line_are_read_as_json(aia, server):
    options = ["seed=7", 'stop=["a,b", "c"]', "user=me, myself", "stream_options=null", 'metadata.n="1"']
    assert aia(*(word for option in options for word in ("--option", option)), "say hello").returncode == 0
    body = server.requests[0].body
    assert (
        body.items()
        >= {"seed": 7, "stop": ["a,b", "c"], "user": "me, myself", "metadata": {"n": "1"}}.items()
    )
    assert "stream_options" not in body


def test_an_option_cannot_go_past_the_guards(chat):
    with pytest.raises(AiaError, match="--max-tokens sets it"):
        chat.start(options={"max_completion_tokens": 9})


@pytest.mark.parametrize(
    ("model", "asked", "disabled"),
    [
        (GPT, "web_search", "litellm"),
        (GPT, "web_search", "direct"),
        (CLAUDE, "web_search", "litellm"),
        (CLAUDE, "web_search", "direct"),
        ("openrouter/a/b", "web", "litellm"),
        ("openrouter/a/b", "web", "direct"),
    ],
)
def test_a_search_gives_its_sources(talk, server, model, asked, disabled):
    server.script(Reply("It rains.", sources=[PAGE]))
    chat = talk(model, web_search=True, plugins__disabled=[disabled])
    assert chat.send() == "It rains.", chat.said
    assert f'"{asked}' in json.dumps(server.requests[0].body)
    assert chat.session.transcript[-1].sources == (Source(*PAGE),)


@pytest.mark.parametrize("model", [GPT, CLAUDE])
def test_a_search_is_part_of_the_cost(talk, server, model):
    server.script(Reply("It rains.", sources=[PAGE]))
    chat = talk(model, web_search=True)
    chat.send()
    [ended] = chat.session.ledger
    tokens = price(chat.session, ended.model, ended.usage)
    assert total_price(chat.session, [ended]) == pytest.approx(tokens + 0.01)
    assert not problems_in(server.requests[0])


def test_a_search_that_claude_pauses_goes_on(talk, server):
    server.script(Reply("Looking.", sources=[PAGE], finish="pause_turn"), Reply("Rain.", sources=[PAGE]))
    chat = talk(CLAUDE, web_search=True)
    assert chat.send() == "Looking.\n\nRain."
    assert chat.session.ledger[0].usage[:2] == (20, 10)
    assert not problems_in(server.requests[1])


def test_a_model_with_no_search_says_so_before_the_request(talk, server):
    chat = talk("ollama/qwen3", web_search=True)
    chat.send()
    assert "has no web search" in chat.said and not server.requests


@both_ways
def test_tools_on_a_reasoning_gpt_go_by_the_responses_api(talk, server, disabled):
    server.script(Reply(tool_calls=[("look", {})]), "Seen.")
    assert ask(talk(GPT, plugins__disabled=[disabled]), tool()) == "Seen."
    assert [request.protocol for request in server.requests] == ["responses"] * 2


def test_the_responses_api_gets_its_own_items_back(talk, server):
    server.script(
        Reply("Looking.", reasoning="hm", tool_calls=[("look", {})]), Reply("Seen.", reasoning="so")
    )
    chat = talk(GPT)
    robot = chat.session.robot().but(tools=[tool()])
    said = []
    chat.run(robot.respond(QUESTION, said))
    chat.run(robot.respond((*QUESTION, *said, *QUESTION), []))
    kinds = [item.get("phase") or item.get("type") for item in server.requests[2].body["input"][1:-1]]
    assert kinds == [
        "reasoning",
        "commentary",
        "function_call",
        "function_call_output",
        "reasoning",
        "final_answer",
    ]
    assert server.requests[2].turns[-2] == ("assistant", "Seen.")
    assert not problems_in(server.requests[2])


def test_reasoning_sealed_for_another_account_is_left_out(talk, server):
    server.script(Reply("One", reasoning="hm"), Reply(status=400, error="The encrypted content is not valid"))
    chat = talk(GPT, thinking=True)
    assert [chat.send(), chat.send()] == ["One", "OK"]
    assert "sealed" not in json.dumps(server.requests[2].body)


def test_a_gateway_without_the_responses_api_gets_chat_completions(talk, server):
    server.script(Reply(status=404, error="Not found"))
    assert ask(talk(GPT, effort="none"), tool()) == "OK"
    assert [request.protocol for request in server.requests] == ["responses", "openai"]


def test_claude_streams_a_calls_arguments_as_it_writes_them(talk, server):
    ask(talk(CLAUDE), tool())
    assert server.requests[0].body["tools"][0]["eager_input_streaming"] is True


def test_deepseek_gets_the_reasoning_of_every_reply_back(talk, server):
    server.script(Reply("One", reasoning="hm"), "Two")
    chat = talk("deepseek-flash")
    chat.send(), chat.send()
    ask(chat, tool())
    replies = [message for message in server.requests[2].messages if message["role"] == "assistant"]
    assert [reply["reasoning_content"] for reply in replies] == ["hm", ""]


@pytest.mark.parametrize("model", ["groq/openai/gpt-oss-120b", "ollama/qwen3"])
def test_a_schema_beside_tools_goes_in_the_prompt(talk, server, model):
    server.script("{}")
    ask(talk(model), tool(), schema={"type": "object"})
    assert "response_format" not in server.requests[0].body and "JSON Schema" in server.requests[0].prompt


def test_ollama_gets_the_models_own_sampling(talk, server):
    server.other_paths["/api/show"] = 200, {"parameters": 'stop    "<end>"\ntemperature     0.6'}
    talk("ollama/qwen3").send()
    talk("ollama/qwen3", temperature=0).send()
    sent = [(request.body["temperature"], request.body["top_p"]) for request in server.requests]
    assert sent == [(0.6, 0.9), (0, 0.9)]


def test_a_model_that_calls_no_tools_answers_without_them(talk, server):
    server.other_paths["/api/show"] = 200, {"capabilities": ["completion"]}
    chat = talk("ollama/gemma")
    assert ask(chat, tool()) == "OK"
    assert not server.requests[0].tools and "not made to call tools" in chat.said


def test_a_model_without_sight_gets_a_description_of_a_tools_image(talk, server):
    server.script(Reply(tool_calls=[("look", {})]))
    ask(talk("gpt-3.5-turbo"), tool(result=Attachment("dot.png", "image/png", b"1234")))
    assert "You cannot see dot.png: image/png, 4 bytes" in server.requests[1].prompt


@both_ways
def test_an_argument_that_claude_refuses_is_renamed_there_and_back(talk, server, disabled):
    properties = {"$limit": {"type": "integer"}, "_limit": {"type": "string"}}
    server.script(Reply(tool_calls=[("look", {"_limit_2": 5, "_limit": "a"})]))
    ask(talk(CLAUDE, plugins__disabled=[disabled]), tool({"properties": properties, "required": ["$limit"]}))
    assert server.requests[0].body["tools"][0]["input_schema"]["required"] == ["_limit_2"]
    assert json.loads(server.requests[1].prompt) == {"$limit": 5, "_limit": "a"}


TEXT = {"type": "string"}
NODE = {"type": "object", "properties": {"next": {"$ref": "#/$defs/node"}}}


@pytest.mark.parametrize(
    ("given", "properties"),
    [
        ({}, {}),
        ({"type": "object", "properties": None, "required": None}, {}),
        ({"properties": {"items": {"type": "array"}}}, {"items": {"type": "array", "items": {}}}),
        (
            {"oneOf": [{"properties": {"a": TEXT}, "required": ["a"]}, {"properties": {"b": TEXT}}]},
            {"a": TEXT, "b": TEXT},
        ),
        ({"properties": {"a": {"$ref": "#/$defs/text"}}, "$defs": {"text": TEXT}}, {"a": TEXT}),
        ({"$ref": "#/$defs/node", "$defs": {"node": NODE}}, {"next": {"type": "object"}}),
    ],
)
def test_a_tools_schema_becomes_a_plain_object(talk, server, given, properties):
    ask(talk("ollama/qwen3"), tool(given))
    assert server.requests[0].body["tools"][0]["function"]["parameters"] == {
        "type": "object",
        "properties": properties,
    }


@pytest.mark.parametrize("schema", [TEXT, {"properties": {"a": {"$ref": "other.json"}}}, {"properties": [1]}])
def test_a_tool_with_no_acceptable_schema_is_left_out_by_name(talk, server, schema):
    chat = talk(GPT)
    ask(chat, tool(), tool(schema, name="odd"))
    assert server.requests[0].tools == ["look"] and "not offered the tool odd" in chat.said


def test_a_python_tool_on_the_default_model_imports_no_heavy_library(aia, server, write):
    write("weather.py", 'def weather(city: str) -> str:\n    """The weather."""\n    return "Fog"\n')
    result = aia("--tools", "weather.py", "say hello", env={"AIA_MODEL": "", "PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert server.requests[0].tools == ["weather"]
    assert imported & {"httpx2", "litellm"} == {"httpx2"}


def test_several_choices_are_not_mixed_into_one_answer(talk, server):
    chat = talk(GPT, options={"n": "2"})
    chat.send()
    assert "Name the model twice" in chat.said and not server.requests


def test_a_completed_response_that_used_all_its_tokens_is_incomplete(talk, server):
    server.script(Reply("One, two", usage=(10, 50)))
    chat = talk("lab/model", providers={"lab": {"url": server.url, "protocol": "responses"}}, max_tokens=50)
    assert chat.send() == "One, two" and "reached its token limit" in chat.said
