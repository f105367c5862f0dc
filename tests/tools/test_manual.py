"""The examples of docs/tools.md and docs/mcp.md."""

import datetime
from pathlib import Path

from aia.testing import call
from support.examples import blocks


def test_the_tool_file_and_the_plugin(chat, write, use):
    notes, plugin = blocks("tools.md", "python")
    chat.drop_in("calendar", plugin)
    chat.start(tools__paths=write("notes.py", notes))
    chat.answer("y")
    words, added, today = use(
        call("count_words", path="notes.py"), call("add_note", text="milk", urgent=True), call("today")
    )
    assert (words, added) == (str(len(notes.split())), "Added.")
    assert Path("notes.txt").read_text() == "!milk\n"
    assert datetime.date.fromisoformat(today)


def test_the_server_definitions(chat, write, scratch_home, monkeypatch):
    monkeypatch.setenv("PATH", "")  # so that nothing is fetched
    monkeypatch.delenv("TRACKER_TOKEN", raising=False)
    write(scratch_home / ".config/aia/aia.yml", blocks("mcp.md", "yaml")[0])
    chat.start(mcp_files=write("servers.json", blocks("mcp.md", "json")[0]))
    chat.type("hi")
    assert sorted(line for line in chat.screen.splitlines() if "MCP" in line) == [
        "MCP server files failed: cannot run npx: No such file or directory.",
        "MCP server tracker failed: it needs the variable TRACKER_TOKEN, which is not set.",
    ]
