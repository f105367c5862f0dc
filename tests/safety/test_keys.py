"""A key goes in the header of its own provider's requests, and nowhere else."""

import os
from pathlib import Path

import pytest

from aia import ProviderError, shorten
from aia.base.secrets import Secrets
from support.standin import ANTHROPIC_KEY, OPENAI_KEY, Reply

KEY = "sk-proj-" + "a1B2c3D4" * 20


@pytest.fixture
def keyed(chat, monkeypatch):
    monkeypatch.setenv("OTHER_API_KEY", KEY)
    return chat


def test_a_key_in_a_file_a_pipe_or_a_flag_reaches_no_model(aia, server):
    Path(".env").write_text(f"ANTHROPIC_API_KEY={ANTHROPIC_KEY}\n")
    result = aia("what is wrong?", ".env", "--system-prompt", f"a {OPENAI_KEY}", input=f"b {ANTHROPIC_KEY}")
    [request] = server.requests
    assert request.prompt == "what is wrong?\n\nb [secret]\n\nFile: .env\nANTHROPIC_API_KEY=[secret]"
    assert request.system == "a [secret]"
    assert "The text holds ANTHROPIC_API_KEY. Models get [secret] in its place.\n" in result.stderr


def test_a_key_in_a_chat_reaches_no_model_through_any_mode(keyed):
    Path("notes").write_text(KEY)
    keyed.start("one,two", model_switch_history="replay")
    keyed.type(
        f"why is {KEY} refused?", "/insert notes", "/verify", f"and {KEY}?", "/model three", "/compact"
    )
    assert len(keyed.requests) > 8 and KEY[:20] not in repr(keyed.requests) + keyed.screen


@pytest.mark.parametrize("line", [f"/temp {KEY}", f"/restore {KEY}", f"/model a={KEY}", f"/insert {KEY * 2}"])
def test_an_error_that_shortens_a_key_shows_none_of_it(keyed, line):
    assert "Error" in keyed.type(line) and KEY[:20] not in keyed.screen


def test_text_that_only_starts_like_a_key_is_left_alone(monkeypatch):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", KEY)
    other = f"{KEY[:14]}-other… and {KEY[:12]}"
    assert Secrets().redact(f"{other} {shorten(KEY, 40)}") == f"{other} [secret]…"


def test_a_program_that_catches_a_providers_error_gets_no_key(keyed):
    keyed.model.reply(ProviderError(f"Bad key {KEY}."))
    with pytest.raises(ProviderError, match=r"^Bad key \[secret\]\.$"):
        keyed.run(keyed.session.robot().ask("hello"))


def test_a_live_line_shows_no_key(terminal, server):
    refusal = Reply(status=400, error=f"bad {OPENAI_KEY}")
    server.default = lambda request: refusal if request.model == "gpt-4o" else Reply("slow", delay=0.3)
    screen = terminal("-m", "gpt-4o-mini,gpt-4o", "say hi", columns=200)
    assert screen.finish() == 1
    assert "✗".encode() in screen.raw and OPENAI_KEY.encode() not in screen.raw


def test_a_bad_flag_shows_neither_a_key_nor_an_escape(aia, server):
    result = aia("-t", os.environ["OPENAI_API_KEY"] + "\x1b]0;title\a")
    assert result.returncode == 2 and "'[secret]␛]0;title␇'" in result.stderr


def test_a_task_holds_no_key(keyed, scratch_home):
    assert keyed.type(f"/task rotate {KEY}", f"/plan rotate {KEY}").count("rotate [secret]") == 2
    keyed.end()
    assert KEY[:20].encode() not in (scratch_home / ".config/trak_flow/tf.db").read_bytes()
