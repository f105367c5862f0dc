import os
import signal
from pathlib import Path

import pytest

from aia import Attachment, Tool, cache_dir
from aia_plugins.models import local
from support import documents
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


def test_it_gets_the_text_of_a_pdf(talk, server, local_model):
    talk(local_model).send("read this", Attachment("a.pdf", "application/pdf", documents.pdf("Otters")))
    assert "[Page 1]\\nOtters" in repr(server.requests[-1].body)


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


def test_an_image_from_a_tool_is_described(talk, server, local_model):
    server.script(Reply(tool_calls=[("look", {})]))

    async def look(*_):
        return Attachment("dot.png", "image/png", b"\x89PNG\r\n")

    chat = talk(local_model)
    robot = chat.session.robot().but(tools=[Tool("look", "", {"type": "object"}, look, read_only=True)])
    assert chat.run(robot.ask("hi")) == "OK"
    assert "You cannot see dot.png" in server.requests[1].body["messages"][-1]["content"]


def test_an_effort_gets_a_notice(talk, local_model):
    chat = talk(local_model, llm__effort="high")
    assert chat.send() == "OK"
    assert "does not take the effort high" in chat.said


def test_an_option_is_passed_on_or_named(talk, server, local_model):
    chat = talk(local_model, llm__options={"top_k": "5", "seed": "1"})
    chat.send()
    assert server.requests[0].body["top_k"] == 5
    assert "takes no seed" in chat.said and "top_k" not in chat.said


def test_children_share_a_process_that_outlasts_the_first(talk, server, local_model):
    chat = talk("gpt-4o-mini")

    async def ask_a_child():
        async with chat.session.child(local_model) as child:
            return await child.ask("hi")

    assert [chat.run(ask_a_child()) for _ in range(2)] == ["OK", "OK"]
    assert len({request.body["pid"] for request in server.requests}) == 1


@pytest.fixture
def weights_used(talk, server, local_model):
    """Asks in a new session. The double's weights name their precision and the process that made them."""

    def ask(**settings):
        ask.chat = talk(local_model, **{"local__quantize": True} | settings)
        assert ask.chat.send() == "OK", ask.chat.said
        return server.requests[-1].body["weights"]

    return ask


def copies():
    return list(cache_dir().glob("local/*/*/*.uqff"))


def test_the_8_bit_copy_is_made_once(weights_used):
    first = weights_used()
    assert first.startswith("Q8_0") and weights_used() == first


def test_the_copy_is_replaced_when_the_model_changes(weights_used, local_model):
    first = weights_used()
    Path(local_model.removeprefix("local/"), "model.safetensors").write_text("trained further")
    assert weights_used() != first and len(copies()) == 1


def test_the_weights_are_used_as_published_by_default(talk, server, local_model):
    talk(local_model).send()
    assert server.requests[0].body["weights"] == "published" and not copies()


def test_a_model_that_is_quantized_already_runs_as_it_is(weights_used, local_model):
    Path(local_model.removeprefix("local/"), "config.json").write_text('{"quantization_config": {"bits": 4}}')
    assert weights_used() == "published"


def test_a_damaged_copy_is_passed_over_and_made_again_next_time(weights_used):
    weights_used()
    copies()[0].write_text("")
    assert weights_used() == "published" and "header too small" in weights_used.chat.said
    assert weights_used().startswith("Q8_0")


def test_a_cache_that_cannot_be_written_costs_only_speed(weights_used):
    cache_dir().mkdir(parents=True, exist_ok=True)
    (cache_dir() / "local").write_text("in the way")
    assert weights_used() == "published" and "runs unquantized" in weights_used.chat.said
