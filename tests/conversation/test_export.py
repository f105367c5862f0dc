import json
from pathlib import Path

from aia import Message, ToolCall

KEY = "sk-0123456789abcdefghij"


def test_markdown_has_everything_but_secrets(chat, monkeypatch):
    monkeypatch.setenv("SOME_KEY", KEY)
    session = chat.start(system_prompt="Be brief.")
    session.transcript = (
        Message("user", f"Why is {KEY} refused, señor?"),
        Message("assistant", "", robot="Zen", model="m", tool_calls=(ToolCall("1", "look", "{}"),)),
        Message("tool", "```\nfenced\n```", call_id="1"),
        Message("assistant", "Because", robot="Zen", model="m", error="Cancelled."),
    )
    chat.type('/export "my chat.md"')
    assert Path("my chat.md").read_text(encoding="utf-8").split("\n\n") == [
        "## System",
        "Be brief.",
        "## You",
        "Why is [secret] refused, señor?",
        "## Zen [m]",
        "### Tool call: look",
        "```json\n{}\n```",
        "### Tool result",
        "````\n```\nfenced\n```\n````",
        "## Zen [m]",
        "Because",
        "*Incomplete: Cancelled.*\n",
    ]


def test_json_through_the_command(server, aia):
    assert aia("--script", "-", input="one\n/export chat.json\ntwo\n/export chat.json\n").returncode == 0
    messages = json.loads(Path("chat.json").read_text())["messages"]
    assert [message["text"] for message in messages] == ["one", "OK", "two", "OK"]
    assert (messages[1]["role"], messages[1]["model"]) == ("assistant", "gpt-4o-mini")


def test_another_file_is_replaced_only_after_a_yes(chat):
    Path("notes.md").write_text("mine")
    assert "left as it was" in chat.type("one", "/export notes.md")
    chat.answer("", "y")
    chat.type("/export notes.md")
    assert Path("notes.md").read_text() == "mine"
    chat.type("/export notes.md")
    assert Path("notes.md").read_text().startswith("## You")


def test_what_cannot_be_exported_is_explained(chat):
    assert "no conversation" in chat.type("/export a.md")
    assert "needs a file" in chat.type("one", "/export")
    assert "not a file" in chat.type("/export .")
    assert "No such file or directory" in chat.type("/export missing/a.md")
