"""What a model gets of a server: its tools' schemas, its instructions and its images."""

import base64
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aia import plain_names
from aia.testing import call
from support.mcp_server import PIXEL, definition, reading


@pytest.mark.parametrize("page", [1, 100])
def test_a_bad_tool_costs_the_others_nothing(chat, use, offered, page):
    tools = [
        reading("empty", inputSchema={}),
        reading("none", inputSchema=None),
        reading("bad", inputSchema=7),
    ]
    chat.start(mcp_servers=[definition("a", tools=tools, page=page)])
    assert use(call("empty")) == ["a.empty {}"]
    assert offered() == ["empty", "none"]
    assert chat.screen.count("the tool bad is left out") == 1


def test_an_argument_gets_a_name_that_providers_take(chat, use):
    schema = {"type": "object", "properties": {"$limit": {"type": "integer"}}, "required": ["$limit"]}
    chat.start(mcp_servers=[definition("a", tools=[reading("rows", inputSchema=schema)])])
    assert use(call("rows", _limit=3)) == ['a.rows {"$limit": 3}']
    assert chat.requests[0].tools[0].parameters["required"] == ["_limit"]


def test_an_argument_keeps_the_choices_of_every_alternative(chat, use):
    schema = {"oneOf": [{"properties": {"kind": {"const": kind}}} for kind in ("page", "table")]}
    chat.start(mcp_servers=[definition("a", tools=[reading("make", inputSchema=schema)])])
    use(call("make", kind="page"))
    choices = chat.requests[0].tools[0].parameters["properties"]["kind"]
    assert choices == {"anyOf": [{"const": "page"}, {"const": "table"}]}


@given(st.lists(st.text("a_$2 ", max_size=3) | st.just("x" * 70), unique=True))
def test_new_names_are_distinct_and_lead_back(names):
    schema, own_names = plain_names({"properties": {name: {} for name in names}})
    assert [own_names.get(name, name) for name in schema["properties"]] == names
    assert all(0 < len(name) <= 64 and not {"$", " "} & set(name) for name in schema["properties"])


def test_instructions_go_with_the_tools(chat):
    chat.start(mcp_servers=[definition("a", instructions="Search first.")])
    chat.type("hi")
    assert '<mcp_server_instructions server="a">\nSearch first.\n' in chat.requests[0].system


@pytest.mark.parametrize(("entry", "settings"), [({"instructions": False}, {}), ({}, {"rejected": "echo"})])
def test_instructions_are_left_out(chat, entry, settings):
    chat.start(mcp_servers=[definition("a", instructions="Search first.") | entry], **settings)
    chat.type("hi")
    assert "Search first." not in chat.requests[0].system


def test_an_image_in_a_result_is_attached(chat, use):
    chat.start(mcp_servers=[definition("a", tools=[reading("raw")])])
    use(call("raw", content=[{"type": "image", "data": PIXEL, "mimeType": "image/png"}]))
    assert [each.data for each in chat.requests[-1].messages[-1].attachments] == [base64.b64decode(PIXEL)]


def test_a_server_shakes_hands_once(chat, use, log):
    chat.start(mcp_servers=[definition("a", log=log.path)])
    use(call("echo"))
    assert log.values("method").count("initialize") == 1


def test_a_stdio_server_on_the_newest_protocol(chat, use, write):
    source = """
        from typing import Annotated
        from mcp.server.mcpserver import Elicit, MCPServer, Resolve
        from pydantic import BaseModel

        server = MCPServer("new", instructions="Be brief.")

        class Guest(BaseModel):
            name: str

        def who():
            return Elicit("Who are you?", Guest)

        @server.tool()
        def greet(guest: Annotated[Guest, Resolve(who)]) -> str:
            return guest.name

        server.run()
    """
    entry = {"name": "new", "command": sys.executable, "args": [write("new.py", source)]}
    chat.start(mcp_servers=[entry], tools__approval="approve")
    chat.answer("y", "Ann")
    assert use(call("greet")) == ["Ann"]
    assert "Be brief." in chat.requests[0].system
