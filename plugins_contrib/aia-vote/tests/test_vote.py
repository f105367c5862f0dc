import asyncio
import json
from pathlib import Path

import pytest

from aia import ProviderError

pytest_plugins = ["aia.testing"]


@pytest.fixture(autouse=True)
def plugin(chat):
    chat.plug_in(Path(__file__).parents[1] / "aia_vote.py")


def ballots(*answers):
    return [{"reasoning": f"Reason {number}", "answer": answer} for number, answer in enumerate(answers, 1)]


def test_the_majority_answers_with_its_reasoning_and_count(chat):
    chat.model.reply(*ballots("41", "42", "40", "42", "42"))
    shown = chat.type("/vote", "six times seven?")
    assert "with 5 samples" in shown
    assert chat.stdout == "42\n\nReason 2\n\nMajority: 3 of 5 votes; others: 41 (1), 40 (1).\n"
    assert [message.role for message in chat.session.transcript] == ["user", "assistant"]


def test_samples_run_at_once_and_the_slow_ones_stop_when_the_majority_is_safe(chat):
    stopped = []

    async def slow(request):
        try:
            await asyncio.Event().wait()
        finally:
            stopped.append(request)

    chat.model.reply(slow, slow, *ballots("yes", "yes", "yes"))
    assert "Majority: 3 of 5 votes; 2 stopped early." in chat.type("/vote", "is it so?")
    assert len(stopped) == 2


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Paris", "**paris**.", True),
        ("1,000", 1000.0, True),
        ("0.50", "0.5", True),
        ("(B)", "b", True),
        ("−5", "-5", True),
        ("-5", "5", False),
        ("1,5", "15", False),
        ("100", "1", False),
        ("C++", "C", False),
        (".5", "5", False),
    ],
)
def test_which_answers_count_as_one(chat, one, other, same):
    chat.model.reply(*ballots(one, other))
    assert ("Majority: 2 of 2" if same else "A tie: 1 of 2") in chat.type("/vote 2", "which one?")


def test_a_lead_short_of_half_is_not_called_a_majority(chat):
    chat.model.reply(*ballots("a", "b", "b", "c", "d"))
    assert "No majority: 2 of 5 votes" in chat.type("/vote", "which one?")


def test_failed_and_blank_samples_are_named_and_do_not_count(chat):
    chat.model.reply(ProviderError("The server broke."), *ballots(" ", "a", "b", "a"))
    shown = chat.type("/vote", "which one?")
    assert "A sample failed: The server broke." in shown
    assert "Majority: 2 of 3 votes; others: b (1); 2 failed." in shown


def test_with_no_sample_the_message_is_answered_normally(chat):
    chat.model.reply(*[ProviderError("The server broke.")] * 2, "A plain answer")
    shown = chat.type("/vote 2", "which one?")
    assert "Falling back to normal mode" in shown
    assert chat.stdout == "A plain answer\n"


def test_the_crew_takes_turns(chat):
    chat.start("one,two")
    chat.model.reply(*ballots(*"abcd"))
    chat.type("/vote 4", "which one?")
    assert [request.model.name for request in chat.requests] == ["one", "two", "one", "two"]


@pytest.mark.parametrize("size", ["1", "26", "many", "2.5"])
def test_a_bad_size_is_refused_and_sends_nothing(chat, size):
    assert "from 2 to 25" in chat.type(f"/vote {size}")
    chat.start(mode=f"vote {size}")
    assert "from 2 to 25" in chat.type("which one?")
    assert chat.requests == []


def test_with_a_schema_the_vote_is_on_the_data(chat):
    chat.model.reply({"a": 2, "b": 2}, {"a": 1, "b": 2}, json.dumps({"b": 2, "a": 1}))
    assert chat.run(chat.session.ask("which?", mode="vote 3", schema={"type": "object"})) == {"a": 1, "b": 2}


def test_samples_get_only_the_tools_that_change_nothing(chat):
    chat.drop_in(
        "files",
        """
        from aia import ToolSource, hookimpl, read_only

        @read_only
        def look(): "Looks."
        def erase(): "Erases."

        @hookimpl
        def aia_tool_sources(): return [ToolSource("files", [look, erase])]
        """,
    )
    chat.model.reply(*ballots("a", "a"))
    chat.type("/vote 2", "which one?")
    assert [[tool.name for tool in request.tools] for request in chat.requests] == [["look"], ["look"]]
