"""What the editor sends as a prompt, and what it is shown."""

import base64
import json
import subprocess
import threading
from pathlib import Path

import pytest

from aia import Finish, ProviderError, Reasoning
from aia.testing import HANG, call
from support.command import AIA
from support.crews import play
from support.editor import Editor, Failure
from support.mcp_server import PIXEL
from support.workplace import write

CREW = ("-m", "gpt-4o-mini,claude-haiku-4-5")


def embedded(name, **content):
    return {"type": "resource", "resource": {"uri": Path(name).absolute().as_uri(), **content}}


def test_an_answer_streams_and_reasoning_is_a_thought(editor, chat):
    chat.model.reply([Reasoning("Let me "), Reasoning("see."), "It is ", "blue."])
    client = editor()
    client.new()
    assert client.prompt("The sky?") == "It is blue."
    assert len(client.of_kind("agent_message_chunk")) == 2
    assert client.text("agent_thought_chunk") == "**Tobor** [test-model] thinks:\n\nLet me see."


def test_a_crews_words_never_mix(editor, chat):
    chat.model.default = lambda request: [f"{request.robot}{number} " for number in range(3)]
    client = editor(*CREW)
    client.new()
    assert client.prompt("Hello").split("\n\n") == [
        "**Tobor** [gpt-4o-mini]",
        "Tobor0 Tobor1 Tobor2 ",
        "**Zen** [claude-haiku-4-5]",
        "Zen0 Zen1 Zen2 ",
    ]
    assert "Tobor0" not in client.prompt("@Zen only you")


def test_drafts_are_thoughts_and_steps_are_a_plan(editor, chat):
    chat.model.default = lambda r: play(r.messages[-1].text) or f"{r.robot} says #{len(chat.requests)}."
    client = editor(*CREW)
    client.new()
    client.prompt("/delegate Plan a trip")
    assert "**Tobor** [gpt-4o-mini]\n\n" in client.text("agent_thought_chunk")
    statuses = [[entry["status"] for entry in plan["entries"]] for plan in client.of_kind("plan")]
    assert set(statuses[0]) == {"pending"} and set(statuses[-1]) == {"completed"}
    assert any("in_progress" in each for each in statuses)


def test_images_files_and_links_reach_the_model(editor, chat):
    client = editor("-m", "gpt-4o-mini")
    client.new()
    link = {"type": "resource_link", "name": "b", "uri": Path("my b.py").absolute().as_uri()}
    notes = embedded("notes.txt", blob=base64.b64encode("é".encode("utf-16")).decode())
    image = {"type": "image", "mimeType": "image/png", "data": PIXEL}
    client.prompt("Compare ", embedded("a.py", text="x = 1\n"), " with ", link, notes, image)
    message = chat.requests[0].messages[-1]
    assert message.text == "Compare a.py with my b.py notes.txt\n\nFile: a.py\nx = 1\n\nFile: notes.txt\né"
    assert [each.media_type for each in message.attachments] == ["image/png"]


@pytest.mark.parametrize("start", ["", "!", "@secret.txt ", "/verify ", "/retry ", "/etc/hosts "])
def test_nothing_is_expanded_or_run(editor, chat, start):
    write("secret.txt", "PRIVATE")
    words = "$(touch ran) `touch ran` $HOME <%= 6 * 7 %> <!-- kept --> @secret.txt"
    client = editor("--shell")
    client.new()
    client.prompt("first")
    client.prompt(start + words)
    sent = "\n".join(message.text for message in chat.requests[1].messages)
    assert words in sent and "PRIVATE" not in sent
    assert not Path("ran").exists()


def test_a_command_in_a_file_is_data(editor, chat):
    client = editor()
    client.new()
    client.prompt(embedded("a.txt", text="/undo"))
    assert chat.requests[0].messages[-1].text == "a.txt\n\nFile: a.txt\n/undo"


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        (" ", "nothing to send"),
        ("/undoo", "Did you mean /undo"),
        ("/shell touch ran", "only in a terminal"),
        ({"type": "audio", "mimeType": "audio/wav", "data": ""}, "cannot hold audio"),
        ({"type": "image", "mimeType": "image/png", "data": "?!"}, "not Base64"),
        ({"type": "image", "mimeType": "image/bmp", "data": "AAAA"}, "no PNG"),
        ({"type": "text"}, "Invalid params"),
        ("x" * 2000, "limits.input_mb"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_prompt_is_an_error_for_itself_alone(editor, chat, monkeypatch, block, cause):
    monkeypatch.setenv("AIA_LIMITS__INPUT_MB", "0.001")
    client = editor()
    client.new()
    with pytest.raises(Failure, match=cause):
        client.prompt(block)
    assert (client.prompt("Hello"), len(chat.requests)) == ("OK", 1)


def test_a_failed_request_is_told_once(editor, chat):
    chat.model.reply(ProviderError("The model is gone."))
    client = editor()
    client.new()
    with pytest.raises(Failure, match="The model is gone"):
        client.prompt("Hello")
    assert not client.text("agent_message_chunk")
    assert client.prompt("Again") == "OK"


def test_an_answer_that_reaches_a_limit_ends_with_that_reason(editor, chat, monkeypatch):
    monkeypatch.setenv("AIA_LIMITS__TOOL_ROUNDS", "1")
    chat.model.reply(
        ["Half", Finish("It reached its token limit.", limit="tokens")],
        call("search"),
        call("search"),
        "So far.",
    )
    client = editor("-w")
    client.new()
    assert client.result(client.begin_prompt("Write")) == {"stopReason": "max_tokens"}
    assert client.result(client.begin_prompt("Look")) == {"stopReason": "max_turn_requests"}
    assert "/continue goes on" in client.text("agent_message_chunk")
    assert client.prompt("/continue").endswith("OK")


def test_going_in_circles_is_a_limit_and_no_error(editor, chat):
    chat.model.reply(*[call("search")] * 5, "I am stuck.")
    client = editor("-w")
    client.new()
    assert client.result(client.begin_prompt("Look")) == {"stopReason": "max_turn_requests"}


def test_one_robots_failure_is_shown_beside_the_others_answer(editor, chat):
    chat.model.default = lambda request: ProviderError("No luck.") if request.robot == "Zen" else "Fine."
    client = editor(*CREW)
    client.new()
    assert client.prompt("Hello").endswith("Fine.\n\n> Zen \\[claude-haiku-4-5\\] failed: No luck.")


def test_a_cancel_stops_the_crew_and_the_prompts_that_wait(editor, chat):
    chat.model.reply(["Half", HANG], ["Half", HANG])
    client = editor(*CREW)
    client.new()
    numbers = [client.begin_prompt("Go"), client.begin_prompt("And then")]
    client.until(lambda: client.text("agent_message_chunk"))
    client.notify("session/cancel", sessionId=client.session_id)
    assert [client.result(number) for number in numbers] == [{"stopReason": "cancelled"}] * 2
    assert "OK" in client.prompt("Again")
    assert len(chat.requests) == 4


def test_the_command_writes_only_the_protocol_and_outlasts_bad_lines(server, scratch_home, monkeypatch):
    write(scratch_home / ".config/aia/plugins/noisy.py", "import os\nprint('noise')\nos.system('echo noise')")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    server.default = "Hello to you"
    command = [AIA, "--acp", "-m", "sonnet"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
    ) as agent:
        client = Editor(lambda line: print(line, file=agent.stdin))
        threading.Thread(target=lambda: [*map(client.lines.put, agent.stdout), client.lines.put("")]).start()
        for line, code in {
            "{oops": -32700,
            "[" * 100_000: -32700,
            "[1]": -32600,
            '{"id": 1}': -32600,
        }.items():
            client.write(line)
            assert json.loads(client.lines.get(timeout=60))["error"]["code"] == code
        with pytest.raises(Failure, match="Method not found"):
            client.request("session/unheard_of")
        client.initialize()
        client.new()
        with pytest.raises(Failure, match="ANTHROPIC_API_KEY"):
            client.prompt("Hello")
        client.choose("model", "gpt-4o-mini")
        assert client.prompt("Hello") == "Hello to you"
        agent.stdin.close()
        assert agent.wait(60) == 0
