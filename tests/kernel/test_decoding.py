"""A few bad bytes are escaped and named. More than that is another encoding, and is refused."""

import pytest

LOG = "línea \ufffd of a log\n" * 20
FLAWED = {
    "cut in a character": (LOG.encode() + "é".encode()[:1], LOG + "\\xc3"),
    "one Latin-1 letter": (b"caf\xe9\n" + LOG.encode(), "caf\\xe9\n" + LOG),
    "a few NULs": (LOG.encode() + b"\0\0end", LOG + "\\x00\\x00end"),
    "cut UTF-16": (LOG.encode("utf-16") + b"e", LOG + "\\x65"),
}


@pytest.mark.parametrize("flaw", FLAWED)
@pytest.mark.parametrize("way", ["file", "command", "prompt"])
def test_a_few_bad_bytes_are_escaped_with_a_notice(chat, write, prompt, flaw, way):
    data, text = FLAWED[flaw]
    write("app.log", data)
    prompt("command", "$(cat app.log)")
    prompt("prompt", data)
    result = chat.command("app.log" if way == "file" else way)
    assert chat.requests[0].messages[0].text.endswith(text.rstrip("\n"))
    assert "has bytes that are not UTF-8 text" in result.stderr


def test_a_pipe_that_was_cut_short_is_sent(aia, server):
    data, text = FLAWED["cut in a character"]
    assert "Standard input has bytes that are not UTF-8 text (1)" in aia(input=data).stderr
    assert server.requests[0].prompt == text


@pytest.mark.parametrize(
    "data", [LOG.encode("latin-1", "ignore"), LOG.encode("utf-16-le"), b"\xe9" + b"a" * 99]
)
def test_one_percent_or_more_is_refused(chat, write, data):
    assert "UTF-8" in chat.command(str(write("app.log", data))).stderr
    assert not chat.requests


def test_a_config_file_must_be_clean(aia, write):
    write("aia.yml", b"system_prompt: caf\xe9\n" + b"# comment\n" * 50)
    assert "aia.yml is not UTF-8 text (byte 0xe9 on line 1)" in aia("-c", "aia.yml", "--version").stderr
