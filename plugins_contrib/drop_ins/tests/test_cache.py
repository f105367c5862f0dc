from pathlib import Path

import pytest

from aia import Finish

pytest_plugins = ["aia.testing"]


@pytest.fixture(autouse=True)
def cache(chat):
    chat.plug_in(Path(__file__).parents[1] / "cache.py")


def test_the_same_question_is_sent_once(chat):
    chat.model.reply("First.", "Second.")
    assert [chat.command("why is it so?").stdout for _ in range(2)] == ["First.\n", "First.\n"]
    assert len(chat.requests) == 1


@pytest.mark.parametrize("flags", [["--no-cache"], ["-t", "0.3"], ["-m", "other"]])
def test_another_request_is_sent(chat, flags):
    chat.model.reply("First.", "Second.")
    chat.command("why is it so?")
    assert chat.command(*flags, "why is it so?").stdout == "Second.\n"


def test_an_answer_that_was_cut_short_is_not_kept(chat):
    chat.model.reply(["Half", Finish("Out of tokens.")], "Whole.")
    chat.command("why is it so?")
    assert chat.command("why is it so?").stdout == "Whole.\n"


def test_a_retry_asks_again(chat):
    chat.model.reply("First.", "Second.")
    chat.type("why is it so?", "/retry")
    assert chat.session.transcript[-1].text == "Second."
