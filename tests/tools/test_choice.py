"""Which tools are offered, under which names, and the listings."""

import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aia import Tool
from aia.testing import call
from support.mcp_server import definition, reading

FILES = ["read_file", "write_file", "admin.wipe"]
SUBJECTS = [
    "invoice",
    "customer",
    "calendar",
    "ticket",
    "branch",
    "playlist",
    "recipe",
    "printer",
    "sensor",
    "label",
]
VERBS = {"create": "Makes a new", "delete": "Removes one", "list": "Shows every", "update": "Changes one"}
MANY = [
    reading(f"{verb}{each.title()}", description=f"{does} {each}.")
    for each in SUBJECTS
    for verb, does in VERBS.items()
]


@pytest.mark.parametrize(
    ("allowed", "rejected", "left"),
    [
        ("FILE", None, ["read_file", "write_file"]),
        (None, "write,admin.wipe", ["read_file"]),
        ("file,wipe", "write", ["read_file", "admin_wipe"]),
        (None, "fs_read_file", ["write_file", "admin_wipe"]),
    ],
)
def test_the_lists_match_parts_of_names_and_rejection_wins(chat, offered, allowed, rejected, left):
    chat.start(mcp_servers=[definition("fs", tools=FILES)], tools__allowed=allowed, tools__rejected=rejected)
    assert offered() == left


def test_a_rejected_tool_cannot_be_called_either(chat, use, log):
    server = definition("fs", tools=FILES, log=log.path)
    chat.start(mcp_servers=[server], tools__rejected="write", tools__approval="approve")
    assert "There is no tool named 'write_file'" in use(call("write_file"))[0]
    assert "tools/call" not in log.values("method")


def test_past_thirty_tools_the_best_matches_are_offered(chat, offered, use):
    weather = reading("meteo", description="The forecast of rain and sun for a city.")
    chat.start(mcp_servers=[definition("a", tools=[*MANY, weather])])
    names = offered("Which labels do we have, and is rain coming?")
    assert len(names) == 30 and {"listLabel", "meteo"} <= set(names)
    chat.model.reply(call("updateSensor"), "Done.")
    chat.type("/clear", "Update the sensors")
    assert "updateSensor" in offered("yes, once more")
    assert "30 at most" in chat.type("/tools")
    chat.type("/config auto_tool_filter false")
    assert len(offered()) == 41


@pytest.fixture
def many(chat):
    forecast = reading("get_forecast", description="The weather to come.")
    chat.start(mcp_servers=[definition("a", tools=[*MANY, forecast])])


def names_in(request):
    return [tool.name for tool in request.tools]


@pytest.mark.parametrize("query", ["get_forecast", "weather tomorrow"])
def test_the_model_can_find_a_tool_that_was_left_out(chat, many, query):
    chat.model.reply(call("find_tools", query=query), call("get_forecast"), "Take one.")
    chat.type("do I need an umbrella in Oslo?")
    first, second, third = chat.requests
    assert "get_forecast" not in names_in(first) and "get_forecast" in first.tools[-1].description
    assert "get_forecast" in names_in(second) and len(second.tools) == 30
    assert third.messages[-1].text == "a.get_forecast {}"


def test_a_search_that_finds_nothing_lists_the_names(many, use):
    assert "get_forecast" in use(call("find_tools", query="paraply"))[0]


def test_a_tool_that_was_left_out_can_be_called_by_name(many, use):
    assert use(call("get_forecast")) == ["a.get_forecast {}"]


def test_the_user_is_told_once_that_tools_are_left_out(chat, many):
    assert chat.type("one", "two").count("Offering 29 of 41 tools") == 1


def test_a_set_on_request_is_offered_only_when_named(chat, offered):
    chat.drop_in(
        "extra",
        """
        from aia import Tool, ToolSource, hookimpl

        @hookimpl
        def aia_tool_sources():
            return [ToolSource("extra", [Tool("more", "More.", {}, print)], on_request=True)]
        """,
    )
    assert offered() == []
    chat.type("/config tools.paths extra")
    assert offered() == ["more"]


def test_the_listing(chat):
    assert "No tools are loaded" in chat.type("/tools")
    tools = [
        reading("look", description="Looks\naround.\n\nMore."),
        {"name": "zap", "description": "\x1b[2JGone"},
    ]
    chat.start(mcp_servers=[definition("a", tools=tools)])
    assert chat.type("/tools").endswith(
        "Tools (2):\n  look  a        Looks around.\n  zap   a  asks  ␛[2JGone\n"
    )
    assert chat.type("/tools AROUND") == "Tools (1 of 2):\n  look  a  Looks around.\n"
    assert chat.type("/tools -zap") == chat.type("/tools AROUND")
    assert chat.type("/tools nope") == "None of the 2 tools matches 'nope'.\n"
    assert chat.requests == []


NAMES = st.sampled_from(["a", "a.b", "a_b", "s_a", "s_a_2", "x" * 64, "x" * 70, "", "9"]) | st.text(
    max_size=70
)


def test_any_names_become_distinct_and_acceptable(chat):
    chat.drop_in(
        "named",
        """
        from aia import ToolSource, hookimpl

        @hookimpl
        def aia_tool_sources():
            return [ToolSource("s", lambda session: session.state("tools", list))]
        """,
    )
    session = chat.start()

    @given(st.lists(NAMES, max_size=12))
    @settings(suppress_health_check=list(HealthCheck))
    def check(names):
        session.state("tools", list)[:] = [Tool(name, name, {}, print) for name in names]
        tools = chat.run(session.tools())
        assert [tool.description for tool in tools] == names
        assert len({tool.name for tool in tools}) == len(names)
        assert all(re.fullmatch("[a-zA-Z][a-zA-Z0-9_-]{0,63}", tool.name) for tool in tools)

    check()
