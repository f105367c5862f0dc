"""`aia --acp` with acpx, a real client of the Agent Client Protocol. The model is scripted."""

import json
import subprocess
import time
from pathlib import Path

from support.agents import runs_agents
from support.command import AIA
from support.crews import play
from support.editor import check
from support.standin import Reply
from support.workplace import write

EDIT = Reply(tool_calls=[("edit", {"path": "a.py", "old": "two", "new": "2"})])


def start(flags, *words):
    command = ["acpx", "--agent", f"{AIA} --acp {flags}", "--format", "json", "--ttl", "1", *words]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)


def messages_of(process):
    """The protocol's messages in both directions, which acpx prints. Each is held to the schema."""
    lines = map(json.loads, process.communicate(timeout=120)[0].splitlines())
    messages = [each for each in lines if "jsonrpc" in each]
    asked = []
    for message in messages:
        if "method" in message:
            asked.append(message)
            check(message)
        else:  # both sides count their ids from 0, and the inner request is answered first
            request = next(each for each in reversed(asked) if each.get("id") == message["id"])
            asked.remove(request)
            check(message, request["method"])
    return messages


def acpx(flags, *words):
    return messages_of(start(flags, *words))


def updates(messages, kind):
    every = (each["params"]["update"] for each in messages if each.get("method") == "session/update")
    return [each for each in every if each["sessionUpdate"] == kind]


def text(messages, kind="agent_message_chunk"):
    return "".join(each["content"]["text"] for each in updates(messages, kind))


def methods(messages):
    return [each.get("method") for each in messages]


@runs_agents("acpx")
def test_a_plain_answer(server):
    server.script("Sunlight scatters off the air.")
    messages = acpx("", "exec", "Why is the sky blue?")
    assert text(messages) == "Sunlight scatters off the air."
    assert messages[-1]["result"] == {"stopReason": "end_turn"}


@runs_agents("acpx")
def test_a_debate(server):
    server.default = lambda request: play(request.prompt) or f"Point {len(server.requests)}."
    messages = acpx("-m gpt-4o-mini,claude-haiku-4-5", "exec", "/debate Tabs or spaces?")
    everything = text(messages) + text(messages, "agent_thought_chunk")
    assert "Tobor" in everything and "Zen" in everything
    assert len(server.requests) > 2 and f"Point {len(server.requests)}." in text(messages)


@runs_agents("acpx")
def test_an_allowed_edit(server):
    write("a.py", "one\ntwo\n")
    server.script(EDIT, "Done.")
    messages = acpx("-w", "--approve-all", "exec", "Use a digit")
    assert {"session/request_permission", "fs/read_text_file", "fs/write_text_file"} <= set(methods(messages))
    assert updates(messages, "tool_call_update")[-1]["status"] == "completed"
    assert Path("a.py").read_text() == "one\n2\n"


@runs_agents("acpx")
def test_a_refused_edit(server):
    write("a.py", "one\ntwo\n")
    server.script(EDIT, "As you wish.")
    policy = json.dumps({"autoDeny": ["edit"]})
    messages = acpx("-w", "--approve-reads", "--permission-policy", policy, "exec", "Use a digit")
    assert updates(messages, "tool_call_update")[-1]["status"] == "failed"
    assert "the user said no" in server.requests[-1].prompt
    assert Path("a.py").read_text() == "one\ntwo\n"


@runs_agents("acpx")
def test_a_cancel(server):
    server.script(Reply("Half of", end="stall"))
    acpx("", "sessions", "new")
    prompt = start("", "prompt", "Go on for ever")
    while not server.requests and prompt.poll() is None:
        time.sleep(0.1)
    acpx("", "cancel")
    assert messages_of(prompt)[-1]["result"] == {"stopReason": "cancelled"}
    assert server.requests[0].abandoned


@runs_agents("acpx")
def test_a_load(server):
    acpx("", "sessions", "new")
    acpx("", "prompt", "Remember 42")
    while b"--acp" in b"".join(map(command_line, Path("/proc").glob("[0-9]*"))):  # acpx keeps it for --ttl
        time.sleep(0.2)
    assert "session/load" in methods(acpx("", "prompt", "Which number?"))
    assert [words for _, words in server.requests[-1].turns] == ["Remember 42", "OK", "Which number?"]


def command_line(process):
    try:
        return (process / "cmdline").read_bytes()
    except OSError:
        return b""
