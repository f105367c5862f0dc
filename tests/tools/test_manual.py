"""The examples of docs/tools.md and docs/mcp.md."""

import datetime
import re
from pathlib import Path

from aia.testing import call

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def test_the_tool_file_and_the_plugin(chat, write, use):
    notes, plugin = examples("tools.md", "python")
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
    write(scratch_home / ".config/aia/aia.yml", examples("mcp.md", "yaml")[0])
    chat.start(mcp_files=write("servers.json", examples("mcp.md", "json")[0]))
    chat.type("hi")
    assert sorted(line for line in chat.screen.splitlines() if "MCP" in line) == [
        "MCP server files failed: cannot run npx: No such file or directory.",
        "MCP server tracker failed: it needs the variable TRACKER_TOKEN, which is not set.",
    ]
