import asyncio
from pathlib import Path

import pytest

from aia.testing import call

TOOLS = '''
    from pathlib import Path
    from aia import read_only

    def save(name: str, text: str = "") -> str:
        """Write a file."""
        Path(name).write_text(text)
        return "saved"

    def erase(name: str) -> None:
        """Remove a file."""
        Path(name).unlink()

    @read_only
    def look() -> str:
        """Look around."""
        return "nothing"
'''


@pytest.fixture
def start(chat, write):
    return lambda model="test-model", **settings: chat.start(
        model, tools__paths=write("t.py", TOOLS), **settings
    )


def test_the_question_shows_the_tool_its_source_and_every_argument(chat, start, use):
    start()
    chat.answer("y")
    assert use(call("save", name="a", text="one\nname: b\x1b[2J" + "x" * 5000 + "END")) == ["saved"]
    assert (
        "Tobor wants to run save (python)\n  name: a\n  text:\n    | one\n    | name: b␛[2Jxx" in chat.screen
    )
    assert "xEND\nRun save?" in chat.screen


@pytest.mark.parametrize("answer", ["n", "", "NO"])
def test_a_no_runs_nothing_and_tells_the_model(chat, start, use, answer):
    start()
    chat.answer(answer)
    assert use(call("save", name="a")) == ["Error: Declined save (python): the user said no."]
    assert not Path("a").exists()


def test_yes_is_for_one_call_and_always_for_one_tool(chat, start, use):
    start()
    chat.answer("y", "a", "n")
    assert use(*(call("save", name=name) for name in "abcd")) == ["saved"] * 4
    saved, erased = use(call("save", name="e"), call("erase", name="a"))
    assert saved == "saved" and "Declined erase" in erased
    assert chat.screen.count("wants to run") == 3


def test_with_nobody_to_ask_it_is_declined_and_the_flag_is_named(chat, start, use):
    start()
    assert use(call("save", name="a"), call("look"))[1] == "nothing"
    assert "--tool-approval approve" in chat.screen
    assert not Path("a").exists()


@pytest.mark.parametrize(("policy", "runs"), [("approve", True), ("deny", False)])
def test_a_policy_never_asks_and_spares_read_only_tools(chat, start, use, policy, runs):
    start(tools__approval=policy)
    chat.answer("y")
    assert use(call("save", name="a"), call("look"))[1] == "nothing"
    assert Path("a").exists() == runs
    assert "wants to run" not in chat.screen


def test_robots_in_parallel_ask_one_at_a_time(chat, start):
    session, open_questions = start("one,two,three"), []

    async def ask(question):
        open_questions.append(question)
        await asyncio.sleep(0.01)
        return "y" if open_questions.pop() == question and not open_questions else "n"

    session.screen.ask = ask
    chat.model.default = lambda r: (
        "Done." if r.messages[-1].role == "tool" else call("save", name=r.model.name)
    )
    chat.type("go")
    assert all(Path(name).exists() for name in ("one", "two", "three"))


@pytest.mark.parametrize(
    "lines", [["/spawn builder", "go"], ["/add_recruit pal", "@pal go"], ["/decompose", "go"]]
)
def test_helpers_get_the_chiefs_tools_under_the_same_approval(chat, start, lines):
    def reply(request):
        if request.schema:
            return {next(iter(request.schema["properties"])): ["first part", "second part"]}
        fresh = request.robot != "Tobor" and request.messages[-1].role != "tool"
        return call("save", name="a") if fresh else "Done."

    start()
    chat.model.default = reply
    chat.answer("n", "n")
    chat.type(*lines)
    assert "wants to run save" in chat.screen and "Tobor wants" not in chat.screen
    assert not Path("a").exists()
