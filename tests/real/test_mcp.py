"""The protocol's reference servers from npm, and the library's own server on HTTP, through `aia`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.mcp_http import TOKEN, serving
from support.standin import Reply

INSTALLED = Path(sys.prefix) / "real" / "mcp-servers"
PACKAGES = ["@modelcontextprotocol/server-filesystem", "@modelcontextprotocol/server-everything"]
# It also has tools that fetch an address and print the environment. Those are never offered.
HARMLESS = ["echo", "get-sum", "get-tiny-image", "get-structured-content", "trigger-long-running-operation"]


@pytest.fixture(scope="session")
def programs():
    folder = INSTALLED / "node_modules" / ".bin"
    if not (shutil.which("npm") and shutil.which("node")):
        pytest.skip("needs node and npm")
    if not (folder / "mcp-server-everything").exists():
        subprocess.run(
            ["npm", "install", "--silent", "--ignore-scripts", "--prefix", INSTALLED, *PACKAGES], check=True
        )
    return folder


@pytest.fixture
def shared(programs, scratch_home):
    """The folder that the filesystem server may use. Both servers are defined in servers.json."""
    folder = Path("shared").resolve()
    folder.mkdir()
    (folder / "note.txt").write_text("The café opens at nine.", "utf-8")
    servers = {
        "files": {"command": str(programs / "mcp-server-filesystem"), "args": [str(folder)]},
        "everything": {
            "command": str(programs / "mcp-server-everything"),
            "args": ["stdio"],
            "only": HARMLESS,
        },
    }
    Path("servers.json").write_text(json.dumps({"mcpServers": servers}))
    return folder


def results(request):
    return [text for role, text in request.turns if role == "tool"]


def test_both_are_listed(aia, shared):
    result = aia("--mcp", "servers.json", "--mcp-list")
    assert result.stdout.startswith("Defined: 2  Connected: 2  Failed: 0\n")
    assert all(name in result.stdout for name in ("read_text_file", "get-sum", "/args-prompt"))
    assert result.stderr == ""


@pytest.mark.parametrize("model", ["gpt-4o-mini", "claude-sonnet-5"])
@pytest.mark.parametrize("disabled", ["litellm", "direct"])
def test_reading_needs_no_approval_and_writing_does(aia, server, shared, model, disabled):
    calls = [
        ("read_text_file", {"path": str(shared / "note.txt")}),
        ("read_text_file", {"path": str(shared / "absent.txt")}),
        ("write_file", {"path": str(shared / "new.txt"), "content": "x"}),
        ("get-sum", {"a": 2, "b": 40}),
        ("get-tiny-image", {}),
    ]
    server.script(Reply(tool_calls=calls), "At nine.")
    result = aia(
        "-m", model, "--mcp", "servers.json", "when does it open?", env={"AIA_PLUGINS__DISABLED": disabled}
    )
    read, absent, written, total, image = results(server.requests[-1])
    assert (result.returncode, result.stdout) == (0, "At nine.\n")
    assert read == "The café opens at nine." and absent.startswith("Error: ENOENT")
    assert "42" in total and "image/png" in image and len(image) < 300
    assert "Declined" in written and "--tool-approval approve" in result.stderr
    assert not (shared / "new.txt").exists()


def test_a_file_is_written_after_a_yes_and_not_after_a_no(terminal, server, shared):
    chat = terminal("--chat", "--mcp", "servers.json")
    chat.ready()
    for answer in "ny":
        arguments = {"path": str(shared / f"{answer}.txt"), "content": f"after {answer}"}
        server.script(Reply(tool_calls=[("write_file", arguments)]), "Noted.")
        chat.send("write it down\r")
        screen = chat.until(
            lambda text, answer=answer: "[y/N/a]" in text.partition(f"content: after {answer}")[2]
        )
        assert "wants to run write_file (files)" in screen
        assert not Path(arguments["path"]).exists()
        chat.send(f"{answer}\r")
        chat.ready()
    assert sorted(path.name for path in shared.iterdir()) == ["note.txt", "y.txt"]
    assert (shared / "y.txt").read_text() == "after y"


def test_prompts_and_resources(aia, server, shared):
    lines = ['/args-prompt "New York" state=NY', "/resource", "/resource demo://resource/dynamic/text/7"]
    result = aia("--mcp", "servers.json", "--script", "-", input="\n".join(lines))
    assert result.returncode == 0, result.stderr
    assert "New York, NY" in server.requests[0].prompt
    assert "demo://resource/static/" in result.stderr
    assert "Resource 7" in server.requests[1].prompt


def test_concurrent_gives_each_server_its_own_robot(aia, server, shared):
    def reply(request):
        if "Merge the reports" in request.prompt or results(request):
            return request.prompt
        files = "read_text_file" in request.tools
        assert files != ("get-sum" in request.tools)
        call = (
            ("read_text_file", {"path": str(shared / "note.txt")})
            if files
            else ("get-sum", {"a": 2, "b": 40})
        )
        return Reply(tool_calls=[call])

    server.default = reply
    result = aia("--mcp", "servers.json", "--mode", "concurrent", "read and add")
    assert "opens at nine" in result.stdout and "42" in result.stdout
    assert len(server.requests) == 5


def test_http_with_a_bearer_token(aia, server):
    server.script(Reply(tool_calls=[("add", {"a": 2, "b": 40})]), "It is 42.")
    with serving() as calculator:
        Path("calc.json").write_text(json.dumps({"url": calculator.url, "bearer_token": "${CALC_TOKEN}"}))
        right = aia("--mcp", "calc.json", "add them", env={"CALC_TOKEN": TOKEN})
        wrong = aia("--mcp", "calc.json", "--mcp-list", env={"CALC_TOKEN": "not-the-token-123"})
    assert right.stdout == "It is 42.\n" and results(server.requests[-1]) == ["42"]
    assert "HTTP 401" in wrong.stdout
    assert TOKEN not in json.dumps([[request.headers, request.body] for request in server.requests])


@pytest.mark.parametrize("seconds", [0, 5])
def test_the_librarys_server_on_stdio_even_if_it_starts_too_late_for_the_probe(aia, server, seconds):
    code = f"import time; time.sleep({seconds}); from support.mcp_http import calculator; calculator().run()"
    entry = {"command": sys.executable, "args": ["-c", code], "cwd": str(Path(__file__).parents[1])}
    Path("calc.json").write_text(json.dumps(entry))
    server.script(Reply(tool_calls=[("add", {"a": 2, "b": 40})]), "It is 42.")
    assert aia("--mcp", "calc.json", "add them").stdout == "It is 42.\n"
    assert results(server.requests[-1]) == ["42"]
