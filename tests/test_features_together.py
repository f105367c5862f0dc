"""Features that meet only in use."""

import json
from base64 import b64decode
from pathlib import Path

import pytest

from aia import config_dir
from support.crews import seen, speakers
from support.mcp_server import PIXEL
from support.standin import Reply
from support.workplace import furnish, write

CREW = "gpt-4o-mini,claude-haiku-4-5"
GREETER = """
from aia import Directive, hookimpl

@hookimpl
def aia_directives():
    return [Directive("greet", "Greets", lambda session, _: session.show("{}"))]
"""


@pytest.fixture(autouse=True)
def furnished(scratch_home):
    furnish(scratch_home)


def test_a_mode_with_tools_then_a_restore_a_switch_a_reload_and_a_resume(terminal, server):
    def count_first(request):
        wants = request.tools and request.turns[-1][0] != "tool" and "long" in request.prompt
        return Reply(tool_calls=[("count_words", {"path": "notes.md"})]) if wants else "Three. CONVERGED"

    server.default = count_first
    plugin = write(config_dir() / "plugins/greeter.py", GREETER.format("Hello"))
    screen = terminal("--chat", "-m", CREW, "--tools", "notes.py")
    for line in ("/add critic", "how long is it?", "/cp start", "/debate"):
        screen.enter(line)
    shown = screen.enter("is that too long?")
    assert "Debate between Tobor, Zen, critic" in shown and "← critic: count_words 3" in shown

    screen.enter("/restore start")
    assert "Dropped from the crew: critic" in screen.enter("/model claude-sonnet-4-5")
    summary = server.requests[-1]
    assert not summary.tools and "how long" in str(summary.turns) and "too long" not in str(summary.turns)

    write(plugin, GREETER.format("Good day"))
    screen.until("Plugin reloaded: greeter")
    screen.send("/greet\r")
    screen.until("Good day")
    screen.send("exit\r")
    assert screen.finish() == 0

    screen = terminal("--continue", "--tools", "notes.py")
    assert "with 1 message." in screen.enter("/restore start")
    shown = screen.enter("and how long now?")
    last = server.requests[-1]
    assert last.model == "claude-sonnet-4-5" and last.turns[-1] == ("tool", "3")
    assert "how long is it?" in str(last.turns) and "Error" not in shown


def test_a_pipeline_in_a_mode_with_json_a_schema_a_file_and_a_budget_then_continued(aia, server):
    server.default = '{"name": "Matz"}'
    flags = "--mode verify --json --schema person.json -o out.json --max-cost 1 --track-pipeline"
    result = aia("research", "-p", "outline", *flags.split())
    turns = [json.loads(line) for line in result.stdout.splitlines()]
    assert [turn["usage"]["input_tokens"] for turn in turns] == [30, 30]
    assert json.loads(turns[1]["answer"]) == json.loads(Path("out.json").read_text()) == {"name": "Matz"}

    server.default = Reply("A draft.", usage=(100_000, 5))
    result = aia("--continue", "-p", "draft,summary", "-o", "out.json", "--max-cost", "0.01")
    assert result.returncode == 1 and "of $0.010000" in result.stderr and "step 2/2" in result.stderr
    assert len(server.requests) == 7 and "Do outline." in str(server.requests[-1].turns)
    assert json.loads(Path("out.json").read_text()) == {"name": "Matz"}


def test_an_image_outlasts_a_switch_a_retry_and_a_resume_in_scripts(aia, server):
    Path("dot.png").write_bytes(b64decode(PIXEL))
    lines = "/config model_switch_history keep\n/attach dot.png\nlook\n/model claude-haiku-4-5\n/retry"
    assert aia("--script", "-", input=lines).returncode == 0
    assert aia("--continue", "--script", "-", input="/verify\nsure?").returncode == 0
    assert [request.protocol for request in server.requests] == ["openai", *["anthropic"] * 4]
    assert all(json.dumps(request.body).count(PIXEL) == 1 for request in server.requests)


@pytest.mark.parametrize(
    "lines", [["@zen sure?"], ["@crew sure?"], ["/verify", "sure?"], ["/debate", "sure?"]]
)
def test_retry_asks_the_same_robots_and_undo_leaves_nothing(chat, lines):
    session = chat.start(CREW)
    chat.type("/add critic", "hello")
    before, first = session.transcript, len(chat.requests)
    chat.type(*lines)
    after, second = session.transcript, len(chat.requests)
    chat.type("/retry")
    assert speakers(chat.requests[second:]) == speakers(chat.requests[first:second])
    assert [(m.role, m.robot, m.text) for m in session.transcript] == [
        (m.role, m.robot, m.text) for m in after
    ]
    chat.type("/undo")
    assert session.transcript == before and not session.failed


@pytest.mark.parametrize("way", ["summarize", "keep", "replay"])
def test_retry_after_a_switch_asks_the_new_model(chat, way):
    session = chat.start("old", model_switch_history=way)
    chat.model.reply("First.", "Poor.")
    chat.type("one", "two", "/model new")
    chat.model.reply("Better.")
    chat.type("/retry")
    assert chat.requests[-1].model.name == "new" and "Poor." not in seen(chat.requests[-1])
    assert [message.text for message in session.transcript][-2:] == ["two", "Better."]
    assert len(session.transcript) == 4


def test_a_retry_that_fails_keeps_the_summary(chat):
    chat.type("one", "/compact")
    summary = chat.session.transcript
    chat.model.reply(RuntimeError("down"))
    chat.type("/retry")
    assert chat.session.transcript == summary


@pytest.mark.parametrize("mode", ["verify", "debate"])
def test_a_file_is_brought_after_the_name_of_a_mode(crew, mode):
    write(Path("plan.md"), "Ship on Friday.")
    crew.type(f"/{mode} is @plan.md wise?")
    assert "Ship on Friday." in crew.requests[0].messages[-1].text


def test_a_crews_tool_calls_each_name_their_robot(chat):
    chat.start(CREW, tools__paths=["notes.py"])
    chat.model.call("count_words", path="notes.md")
    assert "→ Tobor: count_words" in chat.type("@tobor how long is it?")
