"""Each file in docs/writing-plugins.md, as it stands there."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from aia import API_VERSION
from support.command import BIN
from support.examples import blocks

BLOCKS = blocks("writing-plugins.md", "python")
FILES = {block.split()[1].removesuffix(".py"): block for block in BLOCKS if block.startswith("# ")}


@pytest.fixture
def example(chat, request):
    """Drops in the file that the test is named after."""
    name = request.node.name.removeprefix("test_")
    return chat.drop_in(name, FILES[name])


def test_every_example_has_its_test():
    assert [name for name in FILES if f"test_{name}" not in globals()] == []
    assert [block for block in BLOCKS if block not in FILES.values()] == [f"AIA_API = {API_VERSION}\n"]


def test_todo(chat, example):
    Path("busy.py").write_text("x = 1  # TODO: name it\ny = 2\n")
    Path("done.py").write_text("y = 2\n")
    assert chat.type("/todo", "/todo done.py") == "Error: Name a file: /todo FILE\nNothing to do.\n"
    chat.type("/todo busy.py")
    assert [request.messages[-1].text[-29:] for request in chat.requests] == [
        "first?\nx = 1  # TODO: name it"
    ]


def test_second_opinion(chat, example):
    chat.model.reply("It is 4.", {"doubts": []})
    chat.type("/doubt", "what is 2 + 2?")
    assert (chat.stdout, len(chat.requests)) == ("It is 4.\n", 2)


def test_test_second_opinion(scratch_home):
    for name in ("second_opinion", "test_second_opinion"):
        Path(f"{name}.py").write_text(FILES[name])
    result = subprocess.run([sys.executable, "-m", "pytest", "-W", "error"], capture_output=True, text=True)
    assert "1 passed" in result.stdout, result.stdout


def test_dice(chat, example):
    chat.model.call("roll", sides=1, count=3)
    chat.type("roll three dice")
    assert chat.requests[-1].messages[-1].text == "[1, 1, 1]"


def test_formatter(chat, example, monkeypatch):
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    original = "x=1\ny=2\n"
    Path("a.py").write_text(original)
    chat.start(flags__workspace=True, tools__approval="approve")
    chat.model.call("read", path="a.py")
    chat.model.call("edit", path="a.py", old="x=1", new="x=3")
    chat.model.call("edit", path="a.py", old="y = 2", new="y=4")
    chat.type("change both")
    assert Path("a.py").read_text() == "x = 3\ny = 4\n"
    assert "ruff has reformatted" in chat.requests[-1].messages[-1].text
    chat.answer("y")
    chat.type("/undo")
    assert Path("a.py").read_text() == original


def test_json_lines(chat, example):
    chat.model.call("write", path="a.txt", content="a")
    result = chat.command("-w", "--json-lines", "make a file")
    assert list(map(json.loads, result.stdout.splitlines())) == [
        {"call": "write", "status": "declined"},
        {"robot": "Tobor", "text": "OK"},
    ]
    assert "Describe the change" in chat.requests[-1].messages[-1].text


def test_acme(chat, example, event_server, monkeypatch, aia):
    monkeypatch.setenv("ACME_API_BASE", event_server.url)
    assert "saved" in aia("--set-key", "acme", input="a-key-for-acme").stderr
    event_server.reply()  # a stream that ends too soon
    event_server.reply({"type": "text", "text": "Hello."}, {"type": "end", "input": 500, "output": 125})
    chat.start("acme/small")
    assert "Retrying" in chat.type("hello") and chat.stdout == "Hello.\n"
    assert "0.000200" in chat.type("/cost")
    assert ["acme/small", "32,000", "0.2", "0.8"] in map(str.split, chat.type("/models acme").splitlines())


def test_an_error_event_reaches_no_provider(chat, event_server, monkeypatch):
    chat.drop_in("acme", FILES["acme"])
    monkeypatch.setenv("ACME_API_BASE", event_server.url)
    monkeypatch.setenv("ACME_API_KEY", "a-key-for-acme")
    event_server.reply(
        {"type": "ping"}, {"type": "error", "error": {"type": "invalid", "message": "No such tone"}}
    )
    chat.start("acme/small")
    assert chat.type("hello") == "Error: acme/small failed: No such tone.\n"


def test_a_providers_mistake_is_placed_in_its_own_file(chat, event_server, aia):
    chat.drop_in("acme", FILES["acme"])
    event_server.reply({"type": "end"})
    env = {"ACME_API_BASE": event_server.url, "ACME_API_KEY": "a-key-for-acme"}
    said = aia("-m", "acme/small", "say hello", env=env).stderr
    assert "KeyError: 'input'" in said and "acme.py, line" in said


def test_quota(chat, example, monkeypatch):
    monkeypatch.setenv("AIA_QUOTA__REQUESTS", "2")
    chat.type("one", "two")
    example.write_text(FILES["quota"] + "# edited\n")
    shown = chat.type("three")
    assert "Plugin reloaded: quota" in shown
    assert "test-model has had its share" in shown
    assert len(chat.requests) == 2


def test_glossary(chat, example):
    chat.type("/verify", "do we meet the SLO?", "thanks")
    assert ["99.9%" in repr(request.messages) for request in chat.requests] == [True, True, True, False]


def test_private(chat, example):
    chat.type("a public question", "a CONFIDENTIAL one")
    assert [request.model.name for request in chat.requests] == ["test-model", "ollama/qwen3:8b"]


def test_extras(chat, example):
    chief, second = chat.start("one,two").crew
    assert (chief.name, second.name.startswith("Captain")) == ("Captain", False)
    Path("film.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello there.\n")
    chat.command("sum it up", "film.srt")
    assert chat.requests[0].messages[0].text == "sum it up\n\nFile: film.srt\nHello there."


def test_the_extras_status_and_key(chat, server, terminal):
    chat.drop_in("extras", FILES["extras"])
    screen = terminal("--chat")
    screen.until(lambda _: "0 messages" in screen.status)
    screen.send("why?\x1bOQ")
    screen.until("why? Answer in one line.")
    screen.send("\r")
    screen.until(lambda _: "2 messages" in screen.status)
    assert server.requests[0].prompt == "why? Answer in one line."


def test_translate(chat, example):
    chat.model.default = lambda request: request.messages[-1].text.split()[2]
    assert chat.command("--translate", "good day", "French", "Dutch").stdout == "French,\nDutch,\n"
    chat.command("good day", "--tone", "warmly", "--translate", "hello")
    assert "warmly" in chat.requests[-1].messages[-1].text
    assert chat.command("--tone", "warmly", "a b") == (2, "", "Error: --tone goes with --translate.\n")
