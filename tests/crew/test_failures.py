"""A failure, a cut and a Ctrl+C at each request of each mode."""

import asyncio
import re
from pathlib import Path

import pytest

from aia import Finish, ProviderError
from aia.testing import HANG, call
from support.crews import play

REQUESTS = {
    "verify": 3,
    "decompose": 5,
    "debate": 5,
    "spawn": 2,
    "delegate": 3,
    "orchestrate": 8,
    "consensus": 3,
    "mentions": 2,
}
FALLS_BACK = {
    "verify": (0, 1, 2),
    "decompose": (0, 4),
    "spawn": (0, 1),
    "delegate": (0, 1, 2),
    "orchestrate": (0,),
}
EACH_REQUEST = [(mode, number) for mode, count in REQUESTS.items() for number in range(count)]


def run(chat, mode, number=None, trouble=None):
    def reply(request):
        if len(chat.requests) - 1 == number:
            return trouble
        return play(request.messages[-1].text, layers=2, files=1) or "Fine. CONVERGED"

    chat.model.default = reply
    chat.start(
        "gpt-4o-mini,claude-haiku-4-5",
        consensus=mode == "consensus",
        plugins__disabled="trakflow,saved_chats",
    )
    if mode in ("consensus", "mentions"):
        return chat.type("Ask @zen and @tobor" if mode == "mentions" else "Go")
    return chat.type(f"/{mode}", "Go")


def assert_chat_goes_on(chat):
    chat.model.default = "Still here."
    assert chat.type("@zen next").endswith("Still here.\n")
    roles = [message.role for message in chat.requests[-1].messages]
    assert roles == ["user", "assistant"] * (len(roles) // 2) + ["user"]


@pytest.mark.parametrize("mode", REQUESTS)
def test_the_number_of_requests(chat, mode):
    run(chat, mode)
    assert len(chat.requests) == len(chat.session.last_turn.requests) == REQUESTS[mode]
    assert not chat.session.failed


@pytest.mark.parametrize(("mode", "number"), EACH_REQUEST)
def test_a_failure_is_named_and_the_message_still_gets_an_answer(chat, mode, number):
    screen = run(chat, mode, number, ProviderError("The server is down."))
    assert "failed: The server is down." in screen
    assert not re.search("Error: (?!1 of 2 files|The debate's conclusion)", screen)
    assert ("Falling back to normal mode." in screen) == (number in FALLS_BACK.get(mode, ()))
    assert re.search(r"Fine\.|: written", chat.session.last_turn.text)
    assert_chat_goes_on(chat)


@pytest.mark.parametrize(("mode", "number"), EACH_REQUEST)
def test_a_reply_that_is_cut_short_is_never_taken_for_whole(chat, mode, number):
    assert "incomplete: Out of tokens" in run(chat, mode, number, ["Half a", Finish("Out of tokens.")])
    assert chat.session.last_turn.text
    assert_chat_goes_on(chat)


@pytest.mark.parametrize(("mode", "number"), EACH_REQUEST)
def test_ctrl_c_leaves_nothing_running_and_sends_no_fallback(chat, mode, number):
    async def leftovers():
        await asyncio.sleep(0.001)
        names = {task.get_coro().__qualname__ for task in asyncio.all_tasks() - {asyncio.current_task()}}
        return names - {"in_thread"}  # the schema checker may still be loading

    screen = run(chat, mode, number, ["Half a", HANG])
    sent = len(chat.requests)
    assert chat.session.last_turn.cancelled and "Falling back" not in screen
    assert not chat.run(leftovers()) and len(chat.requests) == sent <= REQUESTS[mode]
    for build in Path().glob("orchestrated_build_*"):
        assert "stopped early" in (build / "INTEGRATION_REPORT.md").read_text() and build.name in screen
    assert_chat_goes_on(chat)


@pytest.mark.parametrize("mode", REQUESTS)
def test_when_every_request_fails_the_turn_fails_and_leaves_no_trace(chat, mode):
    chat.start("gpt-4o-mini,claude-haiku-4-5", consensus=True)
    chat.model.default = ProviderError("The server is down.")
    chat.type(*{"consensus": ["Go"], "mentions": ["Ask @zen"]}.get(mode, [f"/{mode}", "Go"]))
    assert chat.session.last_turn.error == "The server is down." and chat.session.transcript == ()
    assert not list(Path().glob("orchestrated_build_*"))


def test_a_mode_does_not_fall_back_once_a_tool_has_changed_something(chat):
    chat.drop_in(
        "mail",
        """
        from aia import ToolSource, hookimpl

        def send_mail() -> str:
            "Sends the mail."
            return "Sent"

        @hookimpl
        def aia_tool_sources():
            return [ToolSource("mail", [send_mail])]
        """,
    )
    chat.start(tools__approval="approve")

    def reply(request):
        if request.robot == "Sub-task 1" and request.messages[-1].role == "user":
            return call("send_mail")
        return ProviderError("The server is down.") if request.robot == "Tobor" else "Done"

    chat.model.reply({"subtasks": ["Mail it", "File it"]})
    chat.model.default = reply
    screen = chat.type("/decompose", "Go")
    assert "Decomposition failed: The server is down." in screen and "Falling back" not in screen
    assert len(chat.requests) == 5
