"""`/insert`, `/paste`, `/attach`, `/ruby` and `/python`."""

import base64
import json
import os
import shutil
import sys

import pyperclip
import pytest

from aia import ProviderError

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
PDF = b"%PDF-1.7\n\xe2\xe3\n%%EOF"


def attached(chat):
    return [[each.name for each in request.messages[-1].attachments] for request in chat.requests]


def test_long_output_is_shown_shortened_and_sent_whole(chat, sent, write):
    text = "".join(f"line {n}\n" for n in range(500))
    write("log.txt", text)
    shown = chat.type("/read log.txt")
    assert "line 3\n" in shown
    assert "line 400" not in shown
    assert sent() == [f"Output of /read log.txt:\n\n{text}"]


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("my résumé.txt", "my résumé.txt"),
        ("my résumé.txt", "'my résumé.txt'"),
        ("my résumé.txt", "my\\ résumé.txt"),
        ("Ada's [id].txt", "Ada's [id].txt"),
        ("../home/notes", "~/notes"),
    ],
)
def test_a_name_can_be_typed_in_any_usual_way(chat, sent, write, name, typed):
    write(name, "one\r\ntwo".encode("utf-16"))
    chat.type(f"/insert {typed}", f"/include {typed}")
    assert [text.partition("\n\n")[2] for text in sent()] == ["one\ntwo"] * 2


def test_globs_give_each_file_once_under_its_name(chat, sent, write):
    for name in ("src/b.py", "src/a.py", "src/deep/c.py", "src/.env", "top.md"):
        write(name, f"{name[-4:]}\n")
    write("src/cache.pyc", b"\0\1")
    assert "Left out: 1 binary, 1 with keys." in chat.type("/insert top.md src/** src/a.py")
    files = "File: top.md\np.md\n\nFile: src/a.py\na.py\n\nFile: src/b.py\nb.py\n\nFile: src/deep/c.py\nc.py"
    assert sent()[0].partition("\n\n")[2] == files


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("/insert", "Usage: /insert FILE"),
        ("/include", "Usage: /include FILE"),
        ("/insert no such.txt", "Cannot read no such.txt: No such file"),
        ("/insert *.rs", "No file matches *.rs"),
        ("/insert old.txt", "old.txt is not UTF-8 text"),
        ("/include old.txt", "old.txt is not UTF-8 text"),
        ("/insert a.png", "Use /attach"),
        ("/insert empty", "empty is empty"),
        ("/insert part*", "limits.input_mb"),
        ("/attach old.txt", "old.txt is no PNG"),
    ],
)
def test_bad_input_is_named_and_nothing_is_sent(chat, write, line, error):
    chat.start(input_mb=0.001)
    for name, content in {
        "old.txt": b"caf\xe9",
        "a.png": PNG,
        "empty": "",
        "part1": "x" * 900,
        "part2": "y" * 900,
    }.items():
        write(name, content)
    assert error in chat.type(line)
    assert not chat.requests


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for xclip")
def test_paste_reads_the_systems_clipboard(aia, server, write):
    xclip = write("bin/xclip", "#!/bin/sh\nprintf 'copied é $HOME'").absolute()
    xclip.chmod(0o755)
    env = {"DISPLAY": ":99", "WAYLAND_DISPLAY": "", "PATH": f"{xclip.parent}:{os.environ['PATH']}"}
    aia("--script", "-", input="/clipboard", env=env)
    assert server.requests[0].prompt == "Output of /clipboard:\n\ncopied é $HOME"


def test_an_empty_or_missing_clipboard(chat, monkeypatch):
    monkeypatch.setattr(pyperclip, "paste", lambda: "")
    assert "holds no text" in chat.type("/paste")
    monkeypatch.setattr(pyperclip, "paste", pyperclip.init_no_clipboard()[1])
    assert "install wl-clipboard or xclip" in chat.type("/paste")
    assert not chat.requests


def test_attachments_go_with_the_next_message_only(chat, write):
    write("a.png", PNG)
    write("b.pdf", PDF)
    assert "Attached to your next message: a.png, b.pdf" in chat.type("/attach *.png b.pdf")
    chat.type("what are these?", "and now?", "/attach a.png", "/attach --clear", "last")
    assert attached(chat) == [["a.png", "b.pdf"], [], []]


def test_attachments_outlast_a_failed_turn_but_not_a_failed_prompt(chat, write, render):
    path = write("a.png", PNG).absolute()
    assert "failed" not in render(f"/attach {path}\nDescribe it.")
    assert attached(chat) == [["a.png"]]
    assert "Cannot read" in render(f"/attach {path}\n/insert missing")
    chat.model.reply("OK", ProviderError("down"))
    assert "Still attached: a.png" in chat.type("unrelated", "/attach a.png", "look")
    chat.type("again")
    assert attached(chat) == [[], ["a.png"], ["a.png"]]


@pytest.mark.parametrize("model", ["gpt-4o-mini", "claude-sonnet-5"])
def test_attachments_reach_the_wire(aia, server, prompt, write, model):
    prompt("describe", "Describe.")
    write("b.pdf", PDF)
    result = aia(
        "-m", model, "describe", write("a.png", PNG), "--script", "-", input="/attach b.pdf\nand this?"
    )
    assert result.returncode == 0, result.stderr
    first, second = (json.dumps(request.body["messages"][-1]) for request in server.requests)
    assert base64.b64encode(PNG).decode() in first
    assert base64.b64encode(PDF).decode() in second


def test_a_model_that_takes_no_images_says_so_before_the_request(aia, server, write):
    result = aia("-m", "gpt-3.5-turbo", "what is this?", write("a.png", PNG))
    assert result.returncode == 1
    assert "gpt-3.5-turbo" in result.stderr
    assert "image" in result.stderr
    assert not server.requests


@pytest.mark.parametrize(
    ("language", "alias", "code", "failing"),
    [
        ("python", "py", "x = 6; print('é'); x * 7", "raise ValueError('no luck')"),
        ("ruby", "rb", "x = 6; puts 'é'; x * 7", "raise 'no luck'"),
    ],
)
def test_code_runs_only_with_its_flag(chat, sent, language, alias, code, failing):
    assert f"--allow-{language}-eval" in chat.type(f"/{language} {code}")
    if language == "ruby" and not shutil.which("ruby"):
        pytest.skip("needs ruby")
    chat.start(**{f"allow_{language}_eval": True})
    assert "Error: no luck" in chat.type(f"/{language} {failing}")
    assert "42" in chat.type(f"/{alias} {code}")
    assert sent() == [f"Output of /{alias} {code}:\n\né\n42\n"]
