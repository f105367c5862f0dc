import os
import signal
from pathlib import Path

import pytest

from aia import Attachment, Tool
from aia_plugins.models import local
from support.standin import Reply


def test_with_no_key_only_a_chat_gets_the_embedded_model(local_model, chat, monkeypatch):
    for name in ("AIA_MODEL", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name)
    session = chat.start(None)
    assert session.crew[0].model == local.DEFAULT
    assert "727 MB" in chat.screen and "For a stronger one" in chat.screen
    session.interactive = False
    assert local.default_model(session) is None


def test_without_the_extra_it_says_how_to_get_it(talk, local_model, monkeypatch):
    monkeypatch.setattr(local, "is_installed", lambda: False)
    chat = talk(local_model)
    chat.send()
    assert "`local` extra" in chat.said


@pytest.mark.parametrize("name", ["local/./nowhere", "local/.", "local/word"])
def test_a_name_that_is_no_model(talk, local_model, name):
    chat = talk(name)
    chat.send()
    assert "neither a model's folder" in chat.said


def test_a_model_that_is_not_downloaded_and_cannot_be(talk, local_model, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
    chat = talk("local/some/model")
    chat.send()
    assert chat.said.startswith("Error: Cannot load local/some/model: ") and "\n" not in chat.said


def test_a_crash_is_named_and_the_next_message_starts_the_model_again(talk, server, local_model):
    server.script(lambda request: os.kill(request.body["pid"], signal.SIGKILL) or Reply(end="hang_up"))
    chat = talk(local_model)
    chat.send()
    assert "process ended with status -9" in chat.said
    assert chat.send() == "OK"


def test_one_process_serves_the_session_and_ends_with_it(aia, server, local_model):
    result = aia("-m", f"{local_model},{local_model}", "--script", "-", input="one\ntwo\n")
    assert result.returncode == 0 and "chatter" not in result.stdout + result.stderr
    [pid] = {request.body["pid"] for request in server.requests}
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_a_model_without_tools_says_so_and_answers(talk, server, local_model):
    Path(local_model.removeprefix("local/"), "chat_template.jinja").write_text("{{ messages }}")
    chat = talk(local_model)
    assert chat.run(chat.session.robot().but(tools=[Tool("t", "", {}, None)]).ask("hi")) == "OK"
    assert "not made to call tools" in chat.said and not server.requests[0].tools


def test_an_image_is_refused_before_the_request(talk, server, local_model):
    chat = talk(local_model)
    chat.send("Look", Attachment("dot.png", "image/png", b"\x89PNG\r\n"))
    assert "dot.png cannot be sent" in chat.said and not server.requests
