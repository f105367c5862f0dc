"""What a tool does to its process stays out of AIA's output and paths."""

import json
from pathlib import Path

import pytest

from aia.testing import call
from support.standin import Reply

TOOLS = '''
    import os, subprocess, time
    from pathlib import Path

    def append(word: str):
        """Add a word to a file, slowly."""
        text = Path("words").read_text()
        time.sleep(0.05)
        Path("words").write_text(text + word)

    def shout():
        """Print by every route."""
        subprocess.run(["echo", "from a child"])
        os.write(1, b"from the descriptor")

    def wander():
        """Change the directory."""
        os.chdir("elsewhere")

    def hang():
        """Outlast the limit."""
        time.sleep(30)
'''


@pytest.fixture
def run(aia, server, write):
    def run(calls, *options, **more):
        server.script(Reply(tool_calls=calls), "Done.")
        return aia("--tools", write("t.py", TOOLS), "--tool-approval", "approve", *options, "do it", **more)

    return run


def test_two_edits_in_one_reply_both_last(run, write):
    write("words", "")
    run([("append", {"word": "a"}), ("append", {"word": "b"})])
    assert Path("words").read_text() == "ab"


def test_edits_by_robots_that_work_at_once_both_last(chat, write):
    write("words", "")
    chat.start("gpt-4o-mini,claude-haiku-4-5", tools__paths=write("t.py", TOOLS), tools__approval="approve")
    chat.model.default = lambda r: "Done." if r.messages[-1].role == "tool" else call("append", word="x")
    chat.type("@crew go")
    assert Path("words").read_text() == "xx"


def test_what_a_tool_prints_stays_out_of_json(run):
    result = run([("shout", {})], "--json")
    assert "Done." in str(json.loads(result.stdout))
    assert "from a child" in result.stderr


def test_a_tool_cannot_move_the_output_file(run):
    Path("elsewhere").mkdir()
    run([("wander", {})], "-o", "log.md")
    assert "Done." in Path("log.md").read_text()


def test_a_file_that_changes_directory_as_it_loads_moves_nothing(chat, write):
    here = Path.cwd()
    chat.start(tools__paths=write("t.py", 'import os\nos.chdir("..")\ndef ping():\n "Ping."'))
    assert Path.cwd() == here


def test_the_model_is_told_that_a_call_may_still_take_effect(run, server):
    run([("hang", {})], env={"AIA_LIMITS__TOOL_SECONDS": "0.1"})
    assert "may still take effect" in server.requests[-1].turns[-1][1]
