"""`aia -e`."""

import json
from pathlib import Path

import pytest

from aia import Material
from aia_plugins.shell.execute.proposal import propose


@pytest.mark.parametrize("reply", ["touch ran", "`touch ran`", "Here:\n```sh\ntouch ran\n```\nEnjoy."])
def test_with_no_terminal_the_command_is_only_printed(chat, reply):
    chat.model.reply(reply)
    assert chat.command("-e", "make a file") == (0, "touch ran\n", "") and not Path("ran").exists()


def test_json_gives_the_command_as_an_object(chat):
    chat.model.reply('echo "hi"')
    assert json.loads(chat.command("--json", "-e", "greet me").stdout) == {"command": 'echo "hi"'}


def test_the_model_learns_the_shell_the_words_and_what_is_piped(chat, monkeypatch):
    monkeypatch.setenv("SHELL", "/usr/bin/fish")
    chat.command("--execute", "remove", "these", input="a.log")
    [request] = chat.requests
    assert "the fish shell" in request.system and not request.tools
    assert "a.log" in request.messages[-1].text and request.messages[-1].text.endswith("remove these")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("NO COMMAND: that is a poem.", "that is a poem"),
        ("```\nls\n```\nor\n```\nrm x\n```", "not one whole"),
        ("Sorry, I cannot.", "not one whole"),
        ("rm x #\x1b[2Kls", "control characters"),
        ("```sh\nrm -r /tmp/", "not one whole"),
    ],
)
def test_what_is_not_one_command_is_an_error(chat, reply, cause):
    chat.model.default = reply
    status, stdout, stderr = chat.command("-e", "do it")
    assert (status, stdout) == (1, "") and cause in stderr


def test_a_command_with_loose_prose_is_asked_for_again(chat):
    chat.model.reply("ls -a\n\nThis lists the files.", "```\nls -a\n```")
    assert chat.command("-e", "list the files").stdout == "ls -a\n"


def test_it_is_explained_edited_and_run(terminal, server):
    server.script("echo one > made", "It **writes** a file.")
    screen = terminal("-e", "make a file", env={"SHELL": "/bin/sh"})
    for sign, keys in (("[Q]uit?", "x\r"), ("It writes a file.\n\necho one > made\n\n[r]un", "e\r")):
        screen.until(sign)
        screen.send(keys)
    screen.until("> echo one")
    screen.send("; exit 7\r")
    screen.until("exit 7\n\n[r]un")
    screen.send("run\r")
    assert screen.finish() == 7 and Path("made").read_text() == "one\n"


def test_enter_alone_runs_nothing(terminal, server):
    server.script("touch ran")
    screen = terminal("-e", "make a file")
    screen.until("[Q]uit?")
    screen.send("\r")
    assert screen.finish() == 0 and not Path("ran").exists()


def test_it_is_copied(chat, monkeypatch):
    copied = []
    monkeypatch.setattr("pyperclip.copy", copied.append)
    monkeypatch.setattr(type(chat.session.screen), "out_width", 80)
    chat.model.reply("du -a | sort -n")
    chat.answer("c")
    assert chat.run(propose(chat.session, "big files", Material())) == 0 and copied == ["du -a | sort -n"]


def test_a_command_with_a_hidden_key_is_refused(chat, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "sk-proj-a1B2c3D4e5F6g7H8")
    chat.model.reply("echo [secret] > key")
    assert chat.command("-e", "store sk-proj-a1B2c3D4e5F6g7H8")[:2] == (1, "")
