"""Tools through the installed command, and on a terminal."""

import signal
from pathlib import Path

from support.mcp_server import definition, reading
from support.standin import Reply

TOOLS = '''
    import time
    from pathlib import Path
    from aia import read_only

    def save(name: str) -> str:
        """Write a file."""
        print("a stray print")
        Path(name).touch()
        return "saved"

    @read_only
    def block() -> None:
        """Take a long time."""
        time.sleep(300)
'''


def servers(*entries):
    return {"mcpServers": {entry["name"]: entry for entry in entries}}


def test_one_answer_with_both_kinds_of_tool(aia, server, write, log):
    write("m.json", servers(definition("a", prompts=[{"name": "greet"}], child=True, log=log.path)))
    server.script("Hello.", Reply(tool_calls=[("save", {"name": "x"}), ("echo", {})]), "Done.")
    options = ["--tools", write("t.py", TOOLS), "--mcp", "m.json", "--tool-approval", "approve"]
    result = aia(*options, "--script", "-", input="/greet\ndo it\n")
    assert (result.returncode, result.stdout.split()) == (0, ["Hello.", "Done."])
    assert server.requests[-1].turns[-2:] == [("tool", "saved"), ("tool", "a.echo {}")]
    assert '→ save name="x"' in result.stderr
    assert log.survivors() == []


def test_the_listings(aia, write):
    write("m.json", servers(definition("a"), {"name": "b", "command": "no-such-program"}))
    listed = aia("--mcp", "m.json", "--mcp-list").stdout
    assert listed.startswith("Defined: 2  Connected: 1  Failed: 1\n\na (connected)\n  Tools (1): echo\n")
    listed = aia("--tools", write("t.py", TOOLS), "--mcp", "m.json", "--no-mcp", "--list-tools").stdout
    assert (
        listed
        == "Tools (2):\n  save   python  asks  Write a file.\n  block  python        Take a long time.\n"
    )
    missing = aia("--tools", "nope.py", "--list-tools")
    assert "nope.py (tools.paths)" in missing.stderr and missing.returncode == 1


def test_without_servers_or_tools_no_library_for_them_is_imported(aia, server):
    aia("warm the caches")  # a model's first price loads genai-prices, and with it pydantic
    result = aia("say hi", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.stdout == "OK\n" and "pluggy" in imported
    assert not imported & {"mcp", "pydantic", "aia_plugins.tools.mcp.servers"}


def test_a_chat_with_a_hanging_server_questions_and_ctrl_c(terminal, server, write, log):
    good = definition("good", tools=[reading("sleep")], log=log.path)
    write("m.json", servers(good, definition("stuck", gate="never", timeout=300, log=log.path)))
    chat = terminal("--chat", "--mcp", "m.json", "--tools", write("t.py", TOOLS))
    banner = chat.ready()
    assert "Tools: 2 loaded" in banner and "MCP: good, stuck (connecting)" in banner
    chat.until("MCP server good connected: 1 tool")

    def interrupt(shown, *calls):
        server.script(*[Reply(tool_calls=calls)] * bool(calls))
        chat.send("go\r")
        chat.until(shown)
        chat.send("\x03")
        chat.ready()

    interrupt("waiting for stuck")
    interrupt("running block, sleep", ("block", {}), ("sleep", {"seconds": 300}))
    interrupt("Run save?", ("save", {"name": "no"}))
    server.script(Reply(tool_calls=[("save", {"name": "yes"}), ("sleep", {"seconds": 0})]), "All done.")
    chat.send("again\r")
    chat.until(lambda text: "Run save?" in text.partition("name: yes")[2])
    chat.send("y\r")
    assert "All done." in chat.ready()
    assert server.requests[-1].prompt == 'good.sleep {"seconds": 0}'
    assert Path("yes").exists() and not Path("no").exists()
    chat.child.kill(signal.SIGHUP)
    chat.finish()
    assert len(log.values("pid")) == 2 and log.survivors() == []
