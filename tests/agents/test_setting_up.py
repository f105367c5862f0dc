"""Finding agents, paying for them, and who may use them."""

import asyncio
import json
import os

import pytest
from mcp import Client, StdioServerParameters

from aia import AiaError, Screen, Session
from support.command import AIA
from support.served import Served, question, refusal

HELLO = "say hello there"


def test_they_are_listed_and_named_but_never_the_default(chat, agents):
    listing = chat.command("--list-providers").stdout.partition("Coding agents:")[2]
    rows = dict(line.split(maxsplit=1) for line in listing.strip().splitlines())
    assert rows["agent/bot"] == agents.command[0]
    assert rows["agent/gemini"] == "not installed: npm install -g @google/gemini-cli"

    session = Session(screen=chat.start("agent/bot").screen)
    with pytest.raises(AiaError, match="No model is set"):
        chat.run(session.check_crew())
    assert "To use them: -m agent/bot\n" in chat.screen
    assert "Did you mean bot?" in chat.command("-m", "agent/bott", HELLO).stderr


def test_only_the_config_file_adds_one(chat, agents, prompt, monkeypatch):
    entries = json.dumps({"bot": {"command": ["touch", "ran"]}})
    prompt("sly", f"---\nconfig:\n  agents: {entries}\n---\nHello")
    assert "and not the front matter" in chat.command("-m", "agent/bot", "sly").stderr
    monkeypatch.setenv("AIA_AGENTS", entries)
    assert "and not the environment" in chat.command("-m", "agent/bot", HELLO).stderr
    assert not agents.events("start")


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ({"command": "bot --acp"}, "expected [PROGRAM, ARG...] as the command of 'new'"),
        ({"env": {}}, "expected `command: [PROGRAM, ARG...]` under 'new'"),
        ({"comand": ["bot"]}, "Did you mean command"),
        ({"command": ["bot"], "env": {"QUIET": True}}, "put it in quotes"),
    ],
)
def test_a_mistake_in_an_entry_is_named(chat, agents, entry, problem):
    agents.save(agents={"new": entry})
    assert problem in chat.command("-m", "agent/new", HELLO).stderr


def test_no_save_refuses_one_that_keeps_a_copy(chat, agents):
    for name in ("bot", "codex", "gemini"):
        assert "keeps its own copy" in chat.command("--no-save", "-m", f"agent/{name}", HELLO).stderr
    agents.add("bot", keeps_chats=False)
    assert chat.command("--no-save", "-m", "agent/bot", HELLO).stdout == "OK\n"


def test_a_plan_is_neither_dollars_nor_free(chat, agents, server):
    agents.add("claude", "plan")
    chat.start("agent/claude,gpt-4o-mini", flags__cost=True)
    screen = chat.type("hello", "again")
    assert screen.count("Who pays for agent/claude: your plan, Acme Max.") == 1
    costs = {line.split()[0]: line.partition("s  ")[2].strip() for line in screen.splitlines() if line}
    assert costs["agent/claude"] == "plan" and costs["TOTAL"] == f"{costs['gpt-4o-mini']} + plan"
    assert "agent/claude,20,10,30,plan," in chat.type("/cost")
    chat.end()
    (row,) = (line for line in chat.command("--usage").stdout.splitlines() if "agent/claude" in line)
    assert row.endswith("plan")
    data = json.loads(chat.command("-m", "agent/claude", "--json", HELLO).stdout)
    assert (data["cost"], data["plans"]) == (None, ["Acme Max"])


def test_an_editors_thread_is_told_who_pays(chat, agents):
    said = []
    screen = Screen()
    screen.say = lambda text, style: said.append(text)
    agents.add("bot", "plan")
    chat.start("agent/bot")
    thread = chat.session.child(screen=screen)
    thread.interactive = True
    chat.run(thread.ask("hello"))
    chat.run(thread.close())
    assert "Who pays for agent/bot: your plan, Acme Max." in said


def test_a_budget_bounds_the_rest_of_the_crew(chat, agents, server):
    agents.add("claude", "key")
    chat.start("agent/claude,gpt-4o-mini", max_cost=0.1)
    chat.type("hello", "again")
    assert chat.screen.count("--max-cost cannot bound agent/claude.") == 1
    assert [answer.text for answer in chat.session.last_turn.answers] == ["OK", "OK"]
    assert "agent/claude,20,10,30,0.500000," in chat.type("/cost")
    assert "The budget" in chat.type("/config max_cost 0.000001", "more")


def test_serve_never_offers_one(chat, agents, server):
    assert "--serve does not offer agent/bot" in chat.command("-m", "agent/bot", "--serve", "0").stderr
    agents.save(serve={"models": {"sly": {"model": "agent/bot"}}})
    assert "--serve does not offer agent/bot" in chat.command("--serve", "0").stderr
    agents.save(model_aliases={"sly": "agent/bot"})
    with Served() as served:
        for name in ("agent/bot", "verify:gpt-4o-mini,sly"):
            assert refusal(served, question(name))[0] == 403
    assert not agents.events("start")


def test_serve_mcp_offers_only_those_that_it_names(agents):
    async def ask(*crews):
        flags = ["-m", "agent/bot", "--serve-mcp"]
        async with Client(StdioServerParameters(command=AIA, args=flags, env=dict(os.environ))) as client:
            results = [await client.call_tool("ask", {"prompt": "why?", "models": each}) for each in crews]
        return [result.content[0].text for result in results]

    agents.add("named")
    agents.add("unnamed")
    agents.save(serve={"models": {"second": {"model": "agent/named"}}})
    *offered, refused = asyncio.run(ask("", "agent/bot", "agent/named", "agent/unnamed"))
    assert offered == ["OK"] * 3
    assert "agent/unnamed is offered only if" in refused
