"""A turn as a log of steps: its events, its limits, steering, and going on after a break."""

import pytest

from aia import CallEnded, MessageAdded, ProviderError, read_only, unfinished_turn
from aia.testing import HANG, call
from support.crews import killed, stopped

BENCH = '''
import asyncio
from pathlib import Path
from aia import Mode, ToolResult, ToolSource, hookimpl, read_only

@read_only
def look(at: int) -> str:
    """Looks."""
    return f"saw {at}"

def pay(amount: int) -> str:
    """Pays."""
    with open("paid", "a") as file:
        file.write(f"{amount} ")
    return f"paid {amount}"

async def secretly(turn):
    await turn.chief.ask("Pay in private.")
    raise ValueError("and then it broke")

@hookimpl
def aia_tool_sources():
    return [ToolSource("bench", [look, pay])]

@hookimpl
def aia_modes():
    return [Mode("secretly", "Works in private", secretly)]
'''

CHOOSER = """
from aia import Service, ToolFilter, hookimpl

class ByName:
    def allows(self, session, tool):
        return True

    def select(self, session, tools, message):
        return [tool for tool in tools if tool.name in message]

@hookimpl
def aia_services():
    return [Service(ToolFilter, ByName())]
"""


@pytest.fixture
def job(chat):
    chat.drop_in("bench", BENCH)
    chat.start(tools__approval="approve")
    return chat


def paid():
    with open("paid") as file:
        return file.read().split()


def test_the_events_tell_all_of_a_turn_in_order(job):
    events = []
    job.session.subscribe(events.append)
    job.model.reply(["Looking.", call("look", at=1), call("nothing")], "Done.")
    job.type("go")
    assert [type(event).__name__ for event in events] == [
        *["MessageAdded", "WorkStarted", "RoundStarted", "TextWritten", "RoundEnded", "MessageAdded"],
        *["CallMade", "MessageAdded", "CallEnded"] * 2,
        *["RoundStarted", "TextWritten", "RoundEnded", "MessageAdded", "WorkEnded"],
    ]
    assert {event.origin.turn for event in events} == {job.session.last_turn.id}
    assert {event.origin.robot for event in events[1:]} == {job.session.crew[0].name}
    assert [event.status for event in events if isinstance(event, CallEnded)] == ["done", "failed"]
    assert (
        tuple(event.message for event in events if isinstance(event, MessageAdded)) == job.session.transcript
    )


def test_a_childs_work_names_the_call_that_started_it_and_counts_in_the_ledger(job):
    parents = []

    @read_only
    async def consult() -> str:
        """Asks a second opinion."""
        async with job.session.child() as child:
            child.subscribe(lambda event: parents.append(event.origin.parent))
            return await child.ask("well?")

    job.model.reply(call("consult"), "Yes.", "Done.")
    job.run(job.session.robot().but(tools=[consult]).ask("go"))
    assert set(parents[1:]) == {"call_1_0"}
    assert len(job.session.ledger) == 3


def test_an_async_listener_of_a_turns_event_is_named(job):
    job.drop_in(
        "late",
        """
        from aia import CallMade, Listener, hookimpl
        async def hear(session, event): ...
        @hookimpl
        def aia_listeners(): return [Listener(CallMade, hear)]
        """,
    )
    job.model.reply(call("look", at=1), "Done.")
    assert "need a plain function" in job.type("go")


def test_at_the_limit_the_model_says_where_it_stands_and_continue_goes_on(job):
    job.session.settings.set("limits.tool_rounds", 2)
    job.model.reply(*(call("pay", amount=n) for n in (1, 2, 3)), "Two are paid.")
    shown = job.type("pay three")
    assert "Two are paid." in shown and "after 2 rounds" in shown and "/continue" in shown
    assert "Not run" in job.requests[-1].messages[-1].text and paid() == ["1", "2"]
    job.model.reply(call("pay", amount=3), "All paid.")
    job.type("/continue")
    assert paid() == ["1", "2", "3"] and not job.session.unfinished


def test_the_same_call_with_the_same_result_is_pointed_out_and_then_stops_the_turn(job):
    job.model.reply(*[call("look", at=1)] * 5, "I am stuck.")
    shown = job.type("go")
    results = [request.messages[-1].text for request in job.requests[1:]]
    assert ["times in a row" in text for text in results] == [False, False, True, True, True]
    assert "I am stuck." in shown and "the same result 5 times" in shown and job.session.unfinished


def test_a_repeated_check_between_changes_is_no_circle(job):
    job.model.reply(*([call("pay", amount=n), call("look", at=1)] for n in range(8)), "Done.")
    job.type("go")
    assert not job.session.unfinished and "in a row" not in str(job.requests[-1].messages)


def test_steering_reaches_each_robot_once_and_one_undo_takes_the_whole_turn(job):
    session = job.start("a,b", tools__approval="approve")

    def reply(request):
        if len(job.requests) == 2:
            session.steer("be brief")
        return "Done." if len(request.messages) > 3 else call("look", at=len(request.messages))

    job.model.default = reply
    job.type("go", "and now?")
    for request in job.requests[-2:]:
        assert sum(message.text.count("be brief") for message in request.messages) == 1
    job.type("/undo", "/undo")
    assert session.transcript == ()


def test_a_reason_goes_to_the_model_and_drops_the_later_changes_unasked(job):
    job.session.settings.set("tools.approval", "ask")
    job.answer("yes but only half", "no, pay in euros", "y")
    job.model.reply([call("pay", amount=1), call("pay", amount=2), call("look", at=3)], "Very well.")
    shown = job.type("go")
    declined, dropped, looked = (message.text for message in job.requests[-1].messages[-3:])
    assert "no, pay in euros" in declined and "Not run" in dropped and looked == "saw 3"
    assert "amount: 2" not in shown and job.session.changes_made == 0
    assert "Dropped a later call of pay" in shown


def test_a_call_that_nobody_can_approve_is_named_whole(job):
    job.session.settings.set("tools.approval", "ask")
    job.model.reply(call("pay", amount=12345), "Very well.")
    assert "amount: 12345" in job.type("go")


def test_a_guard_amends_a_result_and_one_that_fails_withholds_it(job):
    job.drop_in(
        "amend",
        """
        from aia import Guard, hookimpl
        def amend(session, use, result): return f"{result.text} {1 / use.arguments['at']}"
        @hookimpl
        def aia_guards(): return [Guard(after_tool=amend)]
        """,
    )
    job.model.reply([call("look", at=2), call("look", at=0)], "Done.")
    job.type("go")
    amended, withheld = (message.text for message in job.requests[-1].messages[-2:])
    assert amended == "saw 2 0.5" and "saw" not in withheld and "look ran" in withheld


def test_a_mode_that_fails_after_a_private_change_is_on_record(job):
    job.model.reply(call("pay", amount=7), "Paid.")
    shown = job.type("/secretly settle up")
    assert "and then it broke" in shown and "IndexError" not in shown
    job.type("/continue")
    assert "paid 7" in job.requests[-1].messages[-1].text and paid() == ["7"]
    assert "Undone: settle up" in job.type("/undo", "/undo")


def test_after_ctrl_c_the_command_goes_on_with_no_message(job):
    job.model.reply(call("pay", amount=1), HANG)
    job.type("pay")
    job.end()
    job.model.reply("All paid.")
    assert job.command("--continue").stdout == "All paid.\n"
    assert "paid 1" in str(job.requests[-1].messages) and paid() == ["1"]
    assert "## You\n\n/continue\n" in job.command("--show").stdout


def test_saved_steps_repeat_no_request_and_no_call(job):
    steps = {}

    def keep(event):
        if isinstance(event, MessageAdded):
            steps.setdefault(event.origin.key, []).append(event.message)

    job.session.subscribe(keep)
    job.model.reply([call("pay", amount=1), call("pay", amount=2)], ProviderError("Down."))
    job.type("pay")
    list(steps.values())[-1].pop()  # as if the run was killed within the second call
    job.start(tools__approval="approve").saved_steps = steps
    job.type("pay")
    first, second = (message.text for message in job.requests[-1].messages[-2:])
    assert first == "paid 1" and "may have run" in second and paid() == ["1", "2"]


def test_a_session_reads_files_from_its_own_folder(job, write, tmp_path):
    write(tmp_path / "there/a.txt", "from there")
    child = job.session.child(folder=tmp_path / "there")
    job.run(child.ask("read", files=["a.txt"]))
    job.run(child.close())
    assert "from there" in job.requests[-1].messages[-1].text


def test_what_was_said_to_a_mode_outlasts_a_stop_and_a_kill(job):
    steps = []
    job.session.subscribe(lambda event: isinstance(event, MessageAdded) and steps.append(event))
    job.session.steer("only in euros")
    job.model.reply(call("look", at=1), HANG, "Done.")
    job.type("/secretly settle up")
    after_a_kill = unfinished_turn(steps)
    assert [each.text for each in after_a_kill[:2]] == ["settle up", "only in euros"]
    job.type("/continue")
    assert job.requests[-1].messages[0].text.count("only in euros") == 1


def test_work_that_has_lost_its_tools_waits_for_them(job):
    job.model.reply(call("look", at=1), HANG, "Done.")
    job.type("look")
    job.session.has_tools = False
    assert "this run lacks: look" in job.type("/continue")
    job.session.has_tools = True
    assert job.type("/continue").endswith("Done.\n")


def hang_unless_from(model):
    return lambda request: "Mine." if request.model.name == model else [*[""] * 50, HANG]


@pytest.mark.parametrize("stop", [stopped, killed])
def test_the_robot_that_had_not_spoken_is_the_one_that_goes_on(chat, stop):
    chat.start("quick,slow")
    chat.model.default = hang_unless_from("quick")
    stop(chat, "both of you")
    chat.model.default = "Mine too."
    assert "Mine too." in chat.type("/continue")
    assert [request.model.name for request in chat.requests[2:]] == ["slow"]
    assert not chat.session.unfinished


@pytest.mark.parametrize(("line", "mode"), [("/verify is it so", "verify"), ("is it so", "")])
def test_a_message_that_a_kill_left_unanswered_is_asked_again_as_it_was(chat, line, mode):
    chat.start("one,two")
    chat.model.default = HANG
    killed(chat, line)
    chat.model.default = "It is."
    chat.type("/continue")
    turn = chat.session.last_turn
    assert (turn.prompt, turn.mode) == ("is it so", mode)
    assert mode or len(turn.answers) == 2
    assert sum(message.is_question for message in chat.session.transcript) == 1


def test_tools_are_chosen_for_the_question_and_not_for_the_words_to_go_on(job):
    job.drop_in("chooser", CHOOSER)
    job.model.reply(call("look", at=1), HANG, "Done.")
    job.type("look around", "/continue")
    assert [tool.name for tool in job.requests[-1].tools] == ["look"]


def test_a_plugins_note_does_not_use_up_the_repair_of_a_schema(chat):
    chat.drop_in(
        "noting",
        """
        from aia import Message, RoundPreparer, Service, hookimpl

        class Noting:
            async def prepare(self, coming):
                return Message("user", "Be exact.", aside="note")

        @hookimpl
        def aia_services():
            return [Service(RoundPreparer, Noting())]
        """,
    )
    chat.model.reply("not JSON", {"n": 1})
    assert chat.run(chat.session.ask("a number", schema={"type": "object"})) == {"n": 1}


def test_with_no_terminal_a_killed_mode_that_nothing_came_of_runs_again_in_its_place(chat):
    chat.model.default = HANG
    killed(chat, "/verify is it so")
    chat.model.default = "It is."
    turn = chat.run(chat.session.go_on())
    assert (turn.prompt, turn.mode, turn.resumes) == ("is it so", "verify", False)
    assert chat.session.transcript == turn.messages


def test_going_on_without_a_mode_says_so(job):
    job.model.reply(call("pay", amount=1), HANG, "Done.")
    assert "Going on without /secretly." in job.type("/secretly settle up", "/continue")


def test_a_retry_keeps_what_was_said_to_the_job(job):
    job.session.steer("only in euros")
    job.model.reply(call("look", at=1), "Done.", "Again.")
    job.type("settle up", "/retry")
    assert [each.text for each in job.requests[-1].messages] == ["settle up\n\nonly in euros"]
