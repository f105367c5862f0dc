"""Sessions as saved chats, each in its own folder, and the editor's menus."""

import json
import os

import pytest

from aia import Finish
from aia.testing import call
from support.editor import Failure
from support.mcp_http import TOKEN, serving
from support.mcp_server import definition
from support.workplace import write

SHOUT = """
from aia import Mode, hookimpl

async def shout(turn):
    turn.reply(turn.prompt.upper())

@hookimpl
def aia_modes():
    return [Mode("shout", "Say it loudly", shout)]
"""


def values(options, name):
    [option] = (each for each in options["configOptions"] if each["id"] == name)
    return option["currentValue"], [each["value"] for each in option["options"]]


def test_each_session_has_its_own_conversation_and_workspace(editor, chat, tmp_path):
    client = editor("-w")
    for name in ("one", "two"):
        write(tmp_path / name / "name.txt", f"I am {name}.")
        client.new(tmp_path / name)
        chat.model.reply(call("read", path="name.txt"), "Done.")
        client.prompt(f"Ask {name}")
        question, _, result = chat.requests[-1].messages
        assert (question.text, f"I am {name}." in result.text) == (f"Ask {name}", True)


def test_commands_take_paths_from_the_sessions_folder(editor, chat, tmp_path, monkeypatch):
    monkeypatch.setenv("AIA_SEARCH__VECTORS", "false")
    project = tmp_path / "project"
    write(project / "notes/leave.md", "Staff get 31 days of leave.")
    client = editor()
    client.new(project)
    client.prompt("/insert notes")
    assert "31 days" in chat.requests[-1].messages[-1].text
    assert str(project / "notes") in client.prompt("/docs notes").replace("\\", "")
    client.prompt("/export chat.md")
    client.prompt("/task Water the plants")
    assert (project / "chat.md").exists() and (project / ".trak_flow").is_dir()
    assert not os.listdir()


def test_a_session_is_loaded_by_a_later_run_and_resumed_in_a_terminal(editor, chat):
    write("a.txt", "Apples")
    chat.model.reply(["Looking.", call("read", path="a.txt")], "It is about apples.")
    client = editor("-w")
    session_id = client.new()["sessionId"]
    client.prompt("What is a.txt?")
    editor.end()
    assert chat.command("--resume", session_id, "And in a terminal?").stdout == "OK\n"

    client = editor("-w")
    [listed] = client.request("session/list", cwd=os.getcwd())["sessions"]
    assert (listed["sessionId"], listed["title"]) == (session_id, "What is a.txt?")
    assert client.request("session/list", cwd="/")["sessions"] == []
    client.load(session_id)
    assert [each["content"]["text"] for each in client.of_kind("user_message_chunk")] == [
        "What is a.txt?",
        "And in a terminal?",
    ]
    assert client.text("agent_message_chunk") == "Looking.\n\nIt is about apples.OK"
    [read] = client.calls
    assert (read["title"], read["kind"], read["status"]) == ("read a.txt", "read", "completed")
    client.prompt("Go on")
    assert len(chat.requests[-1].messages) == 7
    client.load(session_id)
    assert len(client.of_kind("user_message_chunk")) == 3


def test_a_loaded_debate_names_each_speaker_once_and_a_cut_answer_says_so(editor, chat):
    client = editor("-m", "gpt-4o-mini,claude-haiku-4-5")
    client.new()
    client.prompt("/debate Tabs?")
    chat.model.reply(["Half", Finish("It reached its token limit.", limit="tokens")])
    client.result(client.begin_prompt("@Tobor Why?"))
    client.load(client.session_id)
    shown = client.text("agent_message_chunk")
    assert shown.startswith("### Round 1") and shown.count("Zen") == shown.count("### Round")
    assert shown.endswith("Half\n\n> Incomplete: It reached its token limit.")


def test_what_is_not_there_is_an_error(editor, scratch_home):
    client = editor("-w")
    with pytest.raises(Failure, match="no saved chat") as missing:
        client.load("0123456789")
    assert missing.value.code == -32002
    with pytest.raises(Failure, match="absolute path of a folder"):
        client.new("nowhere")
    with pytest.raises(Failure, match="home"):
        client.new(scratch_home)
    client.new()
    with pytest.raises(Failure, match="Did you mean debate"):
        client.choose("mode", "debat")
    with pytest.raises(Failure, match="compete"):
        client.choose("mode", "compete")
    with pytest.raises(Failure, match="mode and model"):
        client.choose("colour", "red")
    client.request("session/close", sessionId=client.session_id)
    with pytest.raises(Failure, match="is open"):
        client.prompt("Hello")


def test_a_mode_that_is_dropped_in_is_offered_at_once_and_lasts(editor, chat):
    client = editor("--mode", "verify 0.4")
    assert client.new()["modes"]["currentModeId"] == "verify"
    chat.drop_in("shout", SHOUT)
    client.until(lambda: client.of_kind("config_option_update"))
    assert "shout" in values(client.of_kind("config_option_update")[0], "mode")[1]
    commands = [each["name"] for each in client.of_kind("available_commands_update")[-1]["availableCommands"]]
    assert {"shout", "undo", "diff", "model"} <= set(commands)
    assert not {"exit", "edit", "shell", "clear"} & set(commands)

    client.request("session/set_mode", sessionId=client.session_id, modeId="shout")
    assert [client.prompt("one"), client.prompt("two")] == ["ONE", "TWO"]
    client.prompt("/off")
    assert client.of_kind("current_mode_update")[0]["currentModeId"] == "default"
    assert client.prompt("three") == "OK"
    client.choose("mode", "verify")
    assert "verify 0.4" in client.prompt("/config mode")


def test_a_model_or_a_crew_is_chosen_for_one_session(editor, chat, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-test-0123456789")
    client = editor("-m", "gpt-4o-mini,claude-haiku-4-5")
    current, offered = values(client.new(), "model")
    assert current == "gpt-4o-mini,claude-haiku-4-5"
    assert {"gpt-4o-mini", "sonnet"} <= set(offered) and "grok" not in offered
    assert values(client.choose("model", "gpt-4o,gpt-4o-mini"), "model")[0] == "gpt-4o,gpt-4o-mini"
    client.prompt("Hello")
    assert [request.model.name for request in chat.requests] == ["gpt-4o", "gpt-4o-mini"]
    assert values(client.new(), "model")[0] == current


def test_the_editors_mcp_servers_are_its_sessions_alone_and_are_not_expanded(editor, chat, tmp_path):
    entry = definition("notes", instructions="Costs ${HOME}.", log="server.log")
    write("mine.json", json.dumps([definition("mine", tools=["where"], instructions="In ${PWD}.")]))
    (project := tmp_path / "project").mkdir()
    client = editor("--mcp", "mine.json")
    client.new(project, [{**entry, "env": []}])
    chat.model.reply(call("echo"), "Done.")
    client.prompt("Use it")
    assert "notes.echo" in chat.requests[-1].messages[-1].text
    assert "Costs ${HOME}." in chat.requests[-1].system and f"In {project}." in chat.requests[-1].system
    assert (project / "server.log").exists()
    client.new()
    client.prompt("And here?")
    assert [tool.name for tool in chat.requests[-1].tools] == ["where"]


@pytest.mark.parametrize("kind", ["http", "sse"])
def test_the_editors_server_is_reached_with_its_headers(editor, chat, kind):
    chat.model.reply(call("add", a=2, b=3), "Done.")
    headers = [{"name": "Authorization", "value": f"Bearer {TOKEN}"}]
    with serving(sse=kind == "sse") as server:
        client = editor()
        client.new(servers=[{"type": kind, "name": "calc", "url": server.url, "headers": headers}])
        client.prompt("Add them")
        editor.end()
    assert chat.requests[-1].messages[-1].text == "5"


def test_a_server_that_does_not_start_is_named(editor):
    client = editor()
    client.new(servers=[{"type": "http", "name": "broken", "url": "ftp://x", "headers": []}])
    shown = client.prompt("Hello")
    assert "broken" in shown and shown.endswith("OK")


def test_a_stored_key_is_hidden(editor, chat, aia):
    key = "sk-stored-0123456789abcdef"
    assert aia("--set-key", "openai", input=key).returncode == 0
    chat.model.reply(f"It is {key}")
    client = editor()
    client.new()
    assert client.prompt("Hello") == "It is [secret]"
