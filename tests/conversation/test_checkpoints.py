import pytest

from aia import Member
from support.common import texts


def test_restore_goes_back_and_discards_later_checkpoints(chat):
    chat.type("one", "two", "three")
    assert chat.type("/checkpoint before_refactor") == "Checkpoint 'before_refactor' created at position 6.\n"
    chat.type("a detour", "/cp later")
    shown = chat.type("/restore before_refactor")
    assert shown.startswith("Context restored to checkpoint 'before_refactor' (position 6).\n")
    chat.type("four")
    assert texts(chat.requests[-1].messages) == ["one", "OK", "two", "OK", "three", "OK", "four"]
    assert "not found. The checkpoints: before_refactor." in chat.type("/restore later")


def test_unnamed_checkpoints_are_numbered_and_a_bare_restore_takes_the_second_most_recent(chat):
    assert "'1' created at position 2" in chat.type("one", "/ckp")
    assert "at least two" in chat.type("/restore")
    assert "'2' created at position 4" in chat.type("two", "/checkpoint")
    assert chat.type("/checkpoints_list") == "Checkpoints:\n  1  position 2  one\n  2  position 4  two\n"
    assert "checkpoint '1' (position 2)" in chat.type("three", "/restore")
    assert "'2' created at position 2" in chat.type("/checkpoint")


def test_a_name_used_again_moves_its_checkpoint(chat):
    chat.type("/cp my place", "one")
    assert "replaced" in chat.type("/cp my place")
    assert "position 2" in chat.type("two", "/restore my place")


def test_restore_takes_a_whole_crew_back(chat):
    chat.start("a,b")
    chat.type("one", "/cp", "a detour", "/restore 1", "two")
    for request in chat.requests[-2:]:
        assert request.messages[0].text == "one"
        assert "detour" not in "".join(texts(request.messages))


def test_review_shows_messages_and_markers(chat):
    chat.start(system_prompt="Be brief.")
    assert chat.type("/cp start", "one", "/cp", "two", "/context").splitlines()[4:] == [
        "The conversation has 4 messages.",
        "System: Be brief.",
        "── checkpoint 'start' ──",
        "1. You: one",
        f"2. {chat.session.crew[0].name}: OK",
        "── checkpoint '1' ──",
        "3. You: two",
        f"4. {chat.session.crew[0].name}: OK",
    ]


def test_review_shows_no_part_of_a_key(chat, monkeypatch):
    monkeypatch.setenv("SOME_KEY", "sk-0123456789abcdefghij")
    chat.type("x" * 185 + " sk-0123456789abcdefghij")
    assert "sk-0" not in chat.type("/review")


def test_clear_keeps_the_system_prompt(chat):
    chat.start(system_prompt="Be brief.")
    chat.type("one", "/cp", "/clear", "two")
    assert (chat.requests[-1].system, texts(chat.requests[-1].messages)) == ("Be brief.", ["two"])
    assert "No checkpoints" in chat.type("/checkpoints")


def test_clear_all_forgets_every_system_prompt(chat):
    session = chat.start(system_prompt="Be brief.")
    session.recruits = (Member("critic", "test-model", instructions="Find fault."),)
    chat.type("one", "/clear --all", "two")
    assert "Be brief." not in chat.requests[-1].system
    assert session.recruits == (Member("critic", "test-model"),)


def test_a_misspelt_option_clears_nothing(chat):
    assert "Nothing was cleared" in chat.type("one", "/clear --al")
    assert len(chat.session.transcript) == 2


@pytest.mark.parametrize(
    "line",
    ["/cp", "/checkpoints", "/review", "/restore x", "/clear", "/cost", "/model", "/undo", "/export a.md"],
)
def test_a_directive_that_only_shows_or_sets_never_reaches_the_model(chat, line):
    chat.type("one")
    shown = chat.type(line)
    chat.type("two")
    assert shown and "Unknown directive" not in shown
    assert len(chat.requests) == 2
    assert set(texts(chat.requests[-1].messages)) <= {"one", "OK", "two"}
