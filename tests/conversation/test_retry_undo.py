import sys

import pyperclip
import pytest

from aia import Attachment, Finish, Material, ProviderError, Status, TooLong, Usage
from aia.testing import HANG, call
from support.common import texts
from support.standin import Reply

CUT = Finish("It reached its token limit.")


def test_undo_takes_back_a_whole_turn_with_its_tool_calls(chat):
    chat.model.reply("first", call("echo"), "second")
    chat.type("one", "two")
    assert chat.type("/undo") == "Undone: two\n"
    assert texts(chat.session.transcript) == ["one", "first"]
    assert "nothing to undo" in chat.type("/undo", "/undo")


def test_undo_after_a_failure_takes_no_earlier_turn_unasked(chat):
    chat.model.reply("first", ProviderError("Down."))
    assert "got no answer" in chat.type("one", "two", "/undo")
    assert chat.type("/undo") == "Undone: one\n"


def test_redo_takes_back_each_undo_until_the_next_answer(chat):
    chat.type("one", "two")
    whole = chat.session.transcript
    assert chat.type("/undo", "/undo", "/redo", "/redo").endswith("Redone: one\nRedone: two\n")
    assert chat.session.transcript == whole
    assert "nothing to redo" in chat.type("/redo")
    assert "nothing to redo" in chat.type("/undo", "three", "/redo")


@pytest.mark.parametrize("lines", [("/compact", "/undo"), ("two", "/restore start")])
def test_redo_brings_back_a_summary_and_what_a_restore_dropped(chat, lines):
    chat.type("one", "/checkpoint start", lines[0])
    before = chat.session.transcript
    chat.type(lines[1], "/redo")
    assert chat.session.transcript == before


def test_a_redone_turn_is_saved(chat):
    chat.type("one", "two", "/undo", "/redo")
    assert texts(chat.start(**{"continue": True}).transcript)[2] == "two"


def test_redo_outlasts_an_exit(chat):
    chat.type("one", "dropped", "/undo", "two", "three", "/undo", "/undo", "/undo")
    chat.start(**{"continue": True})
    assert chat.type("/redo", "/redo", "/redo").endswith("Redone: one\nRedone: two\nRedone: three\n")
    assert "nothing to redo" in chat.type("/redo")


def test_retry_replaces_the_answer(chat):
    chat.model.reply("first", "poor", "better")
    assert chat.type("one", "two", "/retry").endswith("better\n")
    assert chat.requests[2].messages == chat.requests[1].messages
    assert texts(chat.session.transcript) == ["one", "first", "two", "better"]


@pytest.mark.parametrize("failure", [ProviderError("Down."), HANG])
def test_retry_asks_a_failed_message_again_and_a_failed_retry_keeps_the_old_answer(chat, failure):
    chat.model.reply("first", failure, "second", failure)
    chat.type("one", "two", "/retry", "/retry")
    assert len(chat.requests) == 4
    assert texts(chat.session.transcript) == ["one", "first", "two", "second"]


def test_retry_does_not_bring_back_a_message_from_before_a_restore(chat):
    chat.type("one", "/cp", "two", "/restore 1", "/retry")
    assert texts(chat.requests[-1].messages) == ["one"]
    assert "no message to retry" in chat.type("/clear", "/retry")


def test_retry_runs_no_command_again_and_sends_attachments_once(chat):
    picture = Attachment("a.png", "image/png", b"\x89PNG")
    chat.session.attachments = (picture,)
    chat.model.reply(ProviderError("Down."))
    chat.answer("y")
    chat.type("count $(echo x >> runs; wc -l < runs)", "/retry", "next")
    assert chat.requests[1].messages == chat.requests[0].messages
    assert [message.attachments for message in chat.requests[2].messages] == [(picture,), (), ()]


def test_retry_keeps_the_mode_unless_another_is_armed(chat):
    chat.type("/twice a:", "one", "/retry", "/twice b:", "/retry")
    assert [request.messages[-1].text for request in chat.requests[::2]] == ["a:one", "a:one", "b:one"]
    assert len(chat.session.transcript) == 2


def test_retry_compares_the_same_models_again(chat):
    chat.type("/compare hi --models a,b", "/retry")
    assert sorted(request.model.name for request in chat.requests) == ["a", "a", "b", "b"]
    assert len(chat.session.transcript) == 3


def test_retry_goes_to_the_robot_that_was_addressed_even_after_a_resume(chat):
    chat.start("a,b")
    second = chat.session.crew[1].name
    chat.type(f"@{second} one", "/retry")
    chat.start(None, **{"continue": True})
    chat.type("/retry", "/retry")
    assert [request.robot for request in chat.requests] == [second] * 4
    assert len({request.messages for request in chat.requests}) == 1


@pytest.mark.parametrize("ending", [CUT, HANG, ProviderError("Dropped.")])
def test_continue_finishes_an_answer_and_copy_gets_all_of_it(chat, ending, monkeypatch):
    copied = []
    monkeypatch.setattr(pyperclip, "copy", copied.append)
    chat.model.reply(["Once upon", ending], " a time.")
    chat.type("a story", "/continue", "/copy")
    assert texts(chat.requests[1].messages)[:2] == ["a story", "Once upon"]
    assert copied == ["Once upon a time."]
    assert "nothing to continue" in chat.type("/continue")
    assert len(chat.requests) == 2


def test_continue_asks_only_the_robot_that_was_cut_short_and_leaves_a_mode_armed(chat):
    chat.start("a,b")
    chat.model.reply("whole", ["half", CUT], ProviderError("Down."))
    chat.type("one", "/twice", "/continue", "/continue")
    assert [request.model.name for request in chat.requests] == ["a", "b", "b", "b"]
    assert chat.session.armed.name == "twice"


def test_copy_names_each_robot_and_explains_a_missing_clipboard(chat, monkeypatch):
    copied = []
    monkeypatch.setattr(pyperclip, "copy", copied.append)
    first, second = chat.start("a,b").crew
    assert "no answer to copy" in chat.type("/copy")
    chat.model.reply("A", "B")
    chat.type("one", "/copy")
    assert copied == [f"**{first.name}**:\nA\n\n**{second.name}**:\nB"]
    monkeypatch.setattr(pyperclip, "copy", pyperclip.init_no_clipboard()[0])
    assert "no clipboard here" in chat.type("/copy")


def test_compact_costs_one_request_without_tools_and_can_be_undone(chat):
    chat.model.reply("first", "second", "THE GIST")
    chat.type("one", "/cp", "two")
    assert "Compacted 4 messages" in chat.type("/compact the numbers")
    assert chat.requests[2].tools == () and "the numbers" in chat.requests[2].messages[-1].text
    chat.type("three")
    [sent] = texts(chat.requests[3].messages)
    assert "THE GIST" in sent and sent.endswith("three") and "first" not in sent
    chat.type("/undo", "/undo")
    assert texts(chat.session.transcript) == ["one", "first", "two", "second"]


@pytest.mark.parametrize("failure", [ProviderError("Down."), HANG, ["half a summ", CUT]])
def test_a_failed_compact_changes_nothing(chat, failure):
    chat.model.reply("first", failure)
    chat.type("one", "/compact")
    assert texts(chat.session.transcript) == ["one", "first"]


def test_a_conversation_that_has_outgrown_the_context_is_summarised_in_parts(chat):
    def small_model(request):
        text = "".join(texts(request.messages))
        facts = " ".join(word for word in text.split() if word.startswith("fact"))
        return TooLong("Too long.") if len(text) > 5000 else facts or "none"

    chat.type(*(f"fact{number} " + "filler " * 300 for number in range(10)))
    chat.model.default = small_model
    assert "summarised in parts" in chat.type("/compact")
    assert chat.type("which?").split() == [f"fact{number}" for number in range(10)]


def test_a_model_with_no_room_at_all_ends_the_compact(chat):
    chat.type("word " * 5000)
    chat.model.default = TooLong("Too long.")
    assert "no room" in chat.type("/compact")
    assert len(chat.requests) < 10 and len(chat.session.transcript) == 2


def test_a_nearly_full_context_is_announced(chat):
    chat.start("gpt-4o-mini")
    chat.model.reply(["OK", Usage(100_000, 5)], ["OK", Usage(115_195, 5)])
    assert chat.type("one") == "OK\n"
    assert "fills 90% of gpt-4o-mini's context. /compact" in chat.type("two")


def test_an_overflow_offers_compact_which_rescues_the_chat(server, aia):
    refusal = Reply(status=400, error="This model's maximum context length is 128000 tokens.")
    server.script("first", refusal, refusal, "half", "THE GIST", "second")
    result = aia("--script", "-", input="one\ntwo\n/compact\n/retry\n")
    assert "/compact" in result.stderr.splitlines()[0]
    assert result.stdout == "first\nsecond\n"
    assert "THE GIST" in server.requests[-1].prompt and server.requests[-1].prompt.endswith("two")


def editor(tmp_path, code):
    script = tmp_path / "my editor.py"
    script.write_text(f"import sys, pathlib\nfile = pathlib.Path(sys.argv[-1])\n{code}")
    return f"{sys.executable} '{script}' --wait"


def test_edit_sends_what_the_editor_saved(chat, tmp_path, monkeypatch):
    monkeypatch.setenv(
        "VISUAL", editor(tmp_path, "file.write_text(file.read_text() + '/clear\\n', 'utf-16')")
    )
    chat.type("/edit first line")
    assert texts(chat.requests[0].messages) == ["first line\n/clear"]


@pytest.mark.parametrize(
    ("command", "shown"), [("true", "is empty"), ("false", "status 1"), ("no-such-editor", "not found")]
)
def test_edit_sends_nothing_if_the_editor_gives_nothing(chat, monkeypatch, command, shown):
    monkeypatch.setenv("VISUAL", command)
    assert shown in chat.type("/edit")
    assert chat.requests == []


def test_a_message_that_cannot_be_sent_is_there_at_the_next_edit(chat, tmp_path, monkeypatch):
    monkeypatch.setenv("VISUAL", editor(tmp_path, "file.write_text('long work, caf\\xe9', 'latin-1')"))
    assert "not UTF-8" in chat.type("/edit")
    monkeypatch.setenv("VISUAL", "true")
    chat.type("/edit", "/edit")
    assert [texts(request.messages) for request in chat.requests] == [["long work, caf\ufffd"]]


def test_the_editor_gets_the_terminal_even_after_piped_input(server, terminal, tmp_path):
    visual = editor(tmp_path, "file.write_text(input('Write here: '))")
    chat = terminal(shell="echo piped text | aia --chat", env={"VISUAL": visual})
    chat.ready()
    chat.send("/edit\r")
    chat.until("Write here:")
    chat.send("from the editor\r")
    chat.ready()
    chat.enter("and on")
    assert [request.prompt.strip() for request in server.requests] == [
        "piped text",
        "from the editor",
        "and on",
    ]


SIGNER = """
from aia import Listener, TurnStarted, hookimpl

def sign(session, event):
    event.turn.prompt += " (signed)"

@hookimpl
def aia_listeners():
    return [Listener(TurnStarted, sign)]
"""


def test_retry_applies_a_plugins_edit_once_even_after_a_resume(chat):
    chat.drop_in("signer", SIGNER)
    chat.type("one", "/retry")
    chat.start(None, **{"continue": True})
    chat.type("/retry", "/retry")
    assert [texts(request.messages) for request in chat.requests] == [["one (signed)"]] * 4


def test_retry_keeps_the_mode_after_a_resume(chat):
    chat.type("/twice a:", "one")
    chat.start(None, **{"continue": True})
    chat.type("/retry")
    assert chat.requests[2].messages[-1].text == "a:one"


def test_words_after_retry_join_the_message(chat):
    chat.type("a story", "/retry but in French")
    assert texts(chat.session.transcript) == ["a story\n\nbut in French", "OK"]


def test_retry_sends_waiting_text_once(chat):
    chat.session.attach(Material("THE LOG"))
    chat.model.reply(ProviderError("Down."))
    chat.type("why?", "/retry", "next")
    assert texts(chat.session.transcript)[::2] == ["why?\n\nTHE LOG", "next"]


def test_text_that_came_after_the_last_message_waits_through_a_retry(chat):
    chat.type("one")
    chat.session.attach(Material("THE LOG"))
    chat.type("/retry", "why?")
    assert texts(chat.session.transcript)[::2] == ["one", "why?\n\nTHE LOG"]


def test_a_summary_names_the_files_that_it_leaves_out(chat):
    chat.session.attach(Material(attachments=(Attachment("a.png", "image/png", b"\x89PNG"),)))
    assert "To go on with a.png" in chat.type("one", "/compact")


def test_words_after_undo_are_named_and_undo_nothing(chat):
    assert "takes no arguments" in chat.type("one", "/undo 3")
    assert len(chat.session.transcript) == 2


def test_the_status_line_follows_the_share_of_the_context(chat):
    def status():
        return [part.text(chat.session) for part in chat.session.registry.all(Status)]

    chat.start("gpt-4o-mini")
    chat.model.reply(["OK", Usage(63_995, 5)])
    chat.type("one")
    assert "context 50%" in status()
    chat.type("/twice", "two")
    assert "context 50%" in status()
    chat.type("/compact")
    assert "context <1%" in status()
