import asyncio

import pytest

from aia import ProviderError
from aia.testing import call
from support.mcp_server import definition, reading

SERVERS = [
    definition("github", tools=[reading("list_issues")], group="code"),
    definition("git", tools=[reading("get_commit")], group="code"),
    definition("weather", tools=[reading("get_forecast")]),
    definition("mail", tools=["send_email"]),
]


def work(request):
    """Each robot calls its first tool, and reports the result."""
    if request.messages[-1].role == "tool":
        return request.messages[-1].text
    return call(request.tools[0].name) if request.robot != "Tobor" else "All together."


def tools_by_robot(chat):
    return {request.robot: [tool.name for tool in request.tools] for request in chat.requests}


def test_each_group_has_its_robot_all_at_once_and_the_chief_merges(chat, write):
    everyone = asyncio.Barrier(3)

    async def together(request):
        if request.robot != "Tobor":
            await asyncio.wait_for(everyone.wait(), 30)
        return work(request)

    chat.start(mcp_servers=SERVERS, tools__paths=write("t.py", 'def mine():\n "No group."'))
    chat.model.default = together
    chat.answer("y")
    assert "Concurrent MCP mode enabled for next prompt." in chat.type("/conc", "What is new?")
    assert tools_by_robot(chat) == {
        "code": ["list_issues", "get_commit"],
        "weather": ["get_forecast"],
        "mail": ["send_email"],
        "Tobor": ["list_issues", "get_commit", "get_forecast"],
    }
    [merge] = [request.messages[-1].text for request in chat.requests if request.robot == "Tobor"]
    assert all(part in merge for part in ("What is new?", "github.list_", "weather.get_", "mail.send_"))
    assert "mail wants to run send_email (mail)" in chat.screen
    assert [message.text for message in chat.session.transcript] == ["What is new?", "All together."]


def test_a_robot_cannot_reach_another_groups_tool(chat):
    chat.start(mcp_servers=SERVERS[1:3])
    chat.model.default = lambda r: (
        call("get_forecast") if r.robot == "code" and len(r.messages) == 1 else "ok"
    )
    assert "There is no tool named 'get_forecast'" in chat.type("/concurrent", "go")


def test_with_one_group_it_answers_normally_and_says_nothing(chat):
    chat.start(mcp_servers=SERVERS[:2])
    chat.type("/tools", "/concurrent")
    assert chat.type("go").strip() == "OK"
    assert tools_by_robot(chat) == {"Tobor": ["list_issues", "get_commit"]}


def test_one_failure_is_named_and_the_rest_is_merged(chat):
    chat.start(mcp_servers=SERVERS[1:3])
    chat.model.default = lambda r: ProviderError("No luck.") if r.robot == "code" else work(r)
    assert "code failed: No luck." in chat.type("/concurrent", "go")
    assert "[FAILED] No luck." in chat.requests[-1].messages[-1].text
    assert chat.session.last_turn.text == "All together."


def test_when_all_fail_it_falls_back(chat):
    chat.start(mcp_servers=SERVERS[1:3])
    chat.model.default = lambda r: "Alone." if r.robot == "Tobor" else ProviderError("No luck.")
    assert "Concurrent MCP failed: No luck. Falling back to normal mode." in chat.type("/concurrent", "go")
    assert chat.session.last_turn.text == "Alone."


def test_a_failed_merge_does_not_send_the_mail_twice(chat):
    chat.start(mcp_servers=SERVERS[2:], tools__approval="approve")
    chat.model.default = lambda r: ProviderError("No luck.") if r.robot == "Tobor" else work(r)
    assert "Falling back" not in chat.type("/concurrent", "go")
    assert [request.robot for request in chat.requests].count("Tobor") == 1


@pytest.mark.parametrize(
    ("message", "threshold", "robots"),
    [
        ("Any open issues? And what is the forecast?", 2, {"code", "weather", "Tobor"}),
        ("Check my mail and the weather", 2, {"mail", "weather", "Tobor"}),
        ("Check my mail and the weather", 3, {"Tobor"}),
        ("List the issues and get the last commit, then send me a poem", 2, {"Tobor"}),
    ],
)
def test_auto_takes_a_message_that_bears_on_enough_groups(chat, message, threshold, robots):
    chat.start(mcp_servers=SERVERS, concurrency__auto=True, concurrency__threshold=threshold)
    chat.type(message)
    assert set(tools_by_robot(chat)) == robots


def test_auto_is_off_by_default_and_gives_way_to_a_mention(chat):
    chat.start(mcp_servers=SERVERS[2:])
    chat.type("mail and weather", "/config concurrency.auto true", "@tobor mail and weather")
    assert [request.robot for request in chat.requests] == ["Tobor", "Tobor"]
