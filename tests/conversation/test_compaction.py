"""A robot with tools makes room in its context by itself."""

import json

import pytest

from aia import Attachment, Material, TooLong, Usage, data_dir
from aia.testing import HANG, call
from aia_plugins.conversation.cost.status import context_used

TOOLS = '''
from aia import ToolResult, ToolSource, hookimpl, read_only

@read_only
def page(number: int, size: int = 2000):
    """Reads a page."""
    rules = "RULES: use tabs." * (number == 1)
    return ToolResult(f"page {number} " + "x" * size + rules, pinned=rules)

@hookimpl
def aia_tool_sources():
    return [ToolSource("book", [page])]
'''
WINDOW = 8000


class Reader:
    """A model that reads on from the last page that it can see, and refuses what is past its window."""

    def __init__(self, pages, size=2000):
        self.pages = pages
        self.size = size
        self.read = {}
        self.summed_up_at = []
        self.refusals = 0
        self._last_size = 0

    def __call__(self, request):
        tokens = request.characters // 4
        if tokens > WINDOW:
            self.refusals += 1
            return TooLong("Too long.")
        if "Reply with the notes alone" in request.messages[-1].text:
            self.summed_up_at.append(self._last_size)
            return "NOTES"
        self._last_size = tokens
        read = self.read[request.robot] = self.read.get(request.robot, 0) + 1
        reply = call("page", number=read, size=self.size) if read <= self.pages else "The end."
        return [reply, Usage(tokens, 10)]


@pytest.fixture
def book(chat):
    chat.drop_in("book", TOOLS)

    def start(pages, listed=WINDOW, models=("m",), size=2000, **settings):
        entries = [{"name": name} for name in models]
        chat.start(
            None, models=entries, limits__tool_rounds=200, model_info={"m": {"context": listed}}, **settings
        )
        chat.model.default = Reader(pages, size)
        return chat.model.default

    return start


def test_a_long_job_keeps_the_users_words_the_rules_and_the_latest_rounds(book, chat):
    model = book(60)
    chat.session.steer("skip the index")
    shown = chat.type("read the book")
    assert shown.endswith("The end.\n") and model.refusals == 0
    assert shown.count("Compacted: ") == len(model.summed_up_at) >= 3
    assert min(model.summed_up_at) + 520 >= WINDOW * 0.75
    last = "\n".join(message.text for message in chat.requests[-1].messages)
    assert [
        last.count(text) for text in ("read the book", "skip the index", "RULES", "NOTES", "page 60 ")
    ] == [1] * 5


def test_the_round_before_a_summary_stays_word_for_word(book, chat):
    book(14)
    chat.type("read")
    at = next(at for at, request in enumerate(chat.requests) if "NOTES" in request.messages[0].text)
    before, asking, after = chat.requests[at - 2 : at + 1]
    assert after.messages[-1].text.startswith(f"page {at - 1} ")
    assert [tool.name for tool in asking.tools] == [tool.name for tool in before.tools] != []
    starts = [[(each.text, each.tool_calls) for each in request.messages[:9]] for request in (asking, before)]
    assert asking.system == before.system and starts[0] == starts[1]


def test_a_misreported_window_is_learned_from_one_refusal(book, chat):
    model = book(60, listed=1_000_000)
    assert chat.type("read").endswith("The end.\n") and model.refusals == 1


def test_a_result_larger_than_the_window_is_summed_up_in_parts(book, chat):
    book(2, size=50_000)
    assert chat.type("read").endswith("The end.\n")


def test_a_message_that_can_never_fit_is_an_error_and_costs_no_summary(book, chat):
    model = book(1)
    assert "Too long." in chat.type("x" * 40_000) and model.summed_up_at == []


def test_the_whole_history_is_saved_and_a_later_run_goes_on_from_the_summary(book, chat):
    model = book(30)
    chat.type("read")
    summaries = len(model.summed_up_at)
    before = chat.requests[-1].messages
    messages = json.loads(chat.command("--show", "--json").stdout)["messages"]
    assert [each["text"].split()[1] for each in messages if each["role"] == "tool"] == list(
        map(str, range(1, 31))
    )
    chat.start(None, **{"continue": True})
    chat.type("thanks")
    assert [each.text for each in chat.requests[-1].messages[: len(before)]] == [each.text for each in before]
    assert len(model.summed_up_at) == summaries


def test_each_robot_of_a_crew_has_its_own_summary_and_still_hears_the_others(book, chat):
    book(30, models=("m", "m"))
    chat.type("read", "well?")
    for request in chat.requests[-2:]:
        assert "NOTES" in request.messages[0].text and "<answer from=" in request.messages[-1].text


def test_a_robot_that_works_in_private_makes_room_too(book, chat):
    book(30)
    assert chat.run(chat.session.robot().ask("read")) == "The end."


def test_the_setting_turns_it_off(book, chat):
    book(30, flags__auto_compact=False)
    assert "Too long." in chat.type("read")


def test_compact_and_then_continue_finishes_a_job_that_overflowed(book, chat):
    book(20, flags__auto_compact=False)
    chat.type("read")
    chat.model.reply(TooLong("Too long."), "First half.", "Both halves.")
    assert chat.type("/compact", "/continue").endswith("The end.\n")
    assert all(text in chat.requests[-1].messages[0].text for text in ("RULES", "<user>\nread\n"))


@pytest.mark.parametrize("go_on", ["yes, go ahead", "/continue"])
def test_the_task_stays_word_for_word_when_a_later_message_only_says_to_go_on(book, chat, go_on):
    book(30)
    chat.model.reply("Noted.", call("page", number=0), HANG)
    chat.type("old log " * 500, "read it, and change no name")
    chat.type(go_on)
    summary = chat.requests[-1].messages[0].text
    assert "<user>\nread it, and change no name\n" in summary
    assert "old log" not in summary and "from where you stopped" not in summary


def test_the_model_is_told_how_its_notes_stand_to_its_last_rounds(book, chat):
    book(14)
    chat.type("read")
    assert "came later than the notes" in chat.requests[-1].messages[0].text
    book(2, size=50_000)
    chat.type("read")
    assert "ask for a smaller part" in chat.requests[-1].messages[0].text


@pytest.mark.parametrize("listed", [WINDOW, 10 * WINDOW])
def test_what_is_typed_while_the_notes_are_written_goes_with_the_next_request(book, chat, listed):
    model = book(18, listed)

    def reply(request):
        if (answer := model(request)) == "NOTES":
            chat.session.steer("skip the index")
        return answer

    chat.model.default = reply
    chat.type("read")
    after = next(request for request in chat.requests if "NOTES" in request.messages[0].text)
    assert after.messages[-1].text == "skip the index"


def test_text_of_many_bytes_a_letter_fills_the_context_sooner(book, chat):
    model = book(0)
    chat.model.reply("長" * 9000)
    chat.type("write", "again")
    assert len(model.summed_up_at) == 1


def test_a_refused_file_does_not_shrink_the_window(book, chat):
    model = book(8)
    chat.session.attach(Material("", (Attachment("huge.png", "image/png", b"png"),)))
    chat.model.reply(TooLong("Too many bytes."))
    chat.type("look")
    chat.session.attachments = ()
    assert chat.type("read").endswith("The end.\n") and model.summed_up_at == []


def test_a_refusal_never_makes_the_window_smaller_than_what_the_server_has_taken(book, chat):
    model = book(7, listed=1_000_000)
    chat.model.reply(["Dense text. " * 100, Usage(7900, 10)], TooLong("Too long."))
    assert chat.type("hello", "read").endswith("The end.\n") and len(model.summed_up_at) == 1


def test_the_status_line_of_a_continued_chat_counts_from_the_summary(book, chat):
    book(30)
    chat.type("read")
    session = chat.start(None, model_info={"m": {"context": WINDOW}}, **{"continue": True})
    sent = chat.requests[-1].characters / 4 / WINDOW
    assert int(context_used(session).split()[1][:-1]) / 100 == pytest.approx(sent, abs=0.05)


def test_a_large_page_that_fills_the_context_is_seen_before_it_is_summed_up(book, chat):
    book(2, size=int(WINDOW * 0.39) * 4)
    assert "Compacted: " in chat.type("read")
    assert chat.requests[-1].messages[-1].text.startswith("page 2 ")


def test_a_summary_lets_the_files_of_earlier_messages_go(book, chat):
    book(14)
    chat.session.attach(Material("", (Attachment("old.png", "image/png", b"png"),)))
    chat.model.reply("A cat.")
    chat.type("look", "read")
    summary = chat.requests[-1].messages[0]
    assert "<user>\nlook\n" in summary.text and not summary.attachments


def test_notes_on_an_unsaved_turn_are_never_saved(book, chat):
    reader = book(30)
    stored = []

    def model(request):
        stored.extend(file.read_bytes() for file in data_dir().glob("chats.db*"))
        reply = reader(request)
        return "NOTES: xylophagous" if reply == "NOTES" else reply

    chat.model.reply("OK")
    chat.type("/config save false", "xylophagous", "/config save true")
    chat.model.default = model
    assert "Compacted: " in chat.type("read the book")
    chat.end()
    stored.extend(file.read_bytes() for file in data_dir().glob("chats.db*"))
    assert b"page 30 " in b"".join(stored) and not any(b"ylophag" in each for each in stored)


def test_a_replay_keeps_the_words_that_steered_a_turn(book, chat):
    book(2, model_switch_history="replay")
    chat.session.steer("in French")
    chat.type("read the book")
    chat.model.default = "Fin."
    chat.type("/model new")
    assert chat.requests[-1].messages[-1].text == "read the book\n\nin French"
