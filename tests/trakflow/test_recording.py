"""Recording, driven by a mode of the tests' own: the plugin knows plans only by their events."""

import asyncio
from pathlib import Path

import pytest

from aia import ProviderError
from aia.testing import HANG
from aia_plugins.trakflow import recorder, tracker

STEPS = """
from aia import Mode, Plan, Step, hookimpl

async def run(turn):
    first, *later = [Step(title, "Zen") for title in turn.prompt.split(",")]
    async with Plan(turn.session, turn.args, "The job", [first, *later[:1]]) as plan:
        for step in [first, *later]:
            if step not in plan.steps:
                await plan.add(step)
            async with plan.doing(step):
                step.result = await turn.answer(turn.chief, step.title)

@hookimpl
def aia_modes():
    return [Mode("steps", "Take each word as a step of a plan of the given kind", run, usage="KIND")]
"""


@pytest.fixture
def chat(chat, database):
    chat.drop_in("steps", STEPS)
    chat.start(flags__track_pipeline=True)
    return chat


def outline(rows):
    return [(row["title"], row["status"], row["notes"]) for row in rows]


def test_a_pipeline_is_a_plan_and_each_run_and_repeat_has_its_own_step(chat, database, tf):
    chat.model.reply("A", "B", "C", "D", ProviderError("No credit."))
    chat.type("/steps pipeline", "draft,edit,draft", "/steps pipeline", "draft,edit")
    chat.end()
    rows = database.rows()
    assert outline(rows) == [
        ("The job", "open", ""),
        ("01. draft", "closed", "[Closed] A"),
        ("02. edit", "closed", "[Closed] B"),
        ("03. draft", "closed", "[Closed] C"),
        ("The job", "open", "[Stopped] No credit."),
        ("01. draft", "closed", "[Closed] D"),
        ("02. edit", "blocked", "[Blocked] No credit."),
    ]
    root = rows[0]["id"]
    assert [row["plan"] for row in rows[:4]] == [1, 0, 0, 0]
    assert tf("dep", "list", root).splitlines() == [f"{root} -> {root}.{n} (parent-child)" for n in (1, 2, 3)]


def test_a_step_is_in_progress_while_it_runs(chat, database):
    async def look(request):
        await recorder.recorder_of(chat.session).caught_up()
        return " ".join(row["status"] for row in database.rows()[1:])

    chat.model.default = look
    shown = chat.type("/steps pipeline", "one,two")
    assert "in_progress open" in shown
    assert "closed in_progress" in shown


def test_a_delegation_is_a_short_lived_run_that_lists_leave_out(chat, database, tf):
    chat.type("/steps delegate", "draft,edit", "/steps delegate", "again")
    chat.end()
    source, *rows = database.rows()
    assert (source["plan"], source["ephemeral"], source["status"]) == (1, 0, "open")
    assert [(row["source_plan_id"], row["assignee"]) for row in rows[:2]] == [
        (source["id"], None),
        (None, "Zen"),
    ]
    assert [(row["plan"], row["ephemeral"], row["status"]) for row in rows] == [(0, 1, "closed")] * 5
    assert tf.ids("list") == []


def test_a_specialists_work_is_one_task_that_the_next_line_already_counts(chat, database):
    assert "closed: 1" in chat.type("/steps spawn", "Is it safe?", "/tasks summary")
    assert outline(database.rows()) == [("Is it safe?", "closed", "[Closed] OK")]
    assert database.rows()[0]["assignee"] == "Zen"


@pytest.mark.parametrize("kind", ["pipeline", "delegate", "spawn"])
def test_a_cancelled_run_leaves_nothing_in_progress_or_ready(chat, database, tf, kind):
    chat.model.reply(HANG)
    chat.type(f"/steps {kind}", "one,two")
    chat.end()
    assert "in_progress" not in [row["status"] for row in database.rows()]
    (step,) = [row for row in database.rows() if row["title"].endswith("one")]
    assert step["status"] == "blocked"
    assert "cancelled" in step["notes"].lower()
    assert tf.ids("ready") == []


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("pipeline", {}),
        ("spawn", {"flags__save": False}),
        ("debate", {"track_pipeline": True}),
        ("delegate", {"plugins__disabled": "trakflow"}),
    ],
)
def test_other_work_is_answered_and_not_recorded(chat, database, kind, settings):
    chat.start(**settings)
    assert chat.type(f"/steps {kind}", "one,two").count("OK") == 2
    chat.end()
    assert not database.path.exists()
    assert not Path(".trak_flow").exists()


def test_long_odd_and_secret_text_is_made_fit_to_keep(chat, database):
    chat.session.secrets.add("sk-0123456789abcdef")
    chat.model.reply("nul\0 sk-0123456789abcdef " + "long " * 9999)
    chat.type("/steps spawn", "word " * 100)
    chat.end()
    (row,) = database.rows()
    assert (len(row["title"]), row["description"]) == (120, ("word " * 100).strip())
    assert row["notes"].startswith("[Closed] nul? [secret] long")
    assert len(row["notes"]) < 1100


def test_with_a_damaged_tracker_the_user_is_told_once_and_gets_every_answer(chat, database):
    database.path.parent.mkdir()
    database.path.write_text("Not a database at all")
    chat.type("/steps delegate", "one,two", "/steps spawn", "three")
    chat.end()
    assert chat.stdout.count("OK") == 3
    assert chat.screen.count("could not be recorded") == chat.screen.count("is damaged") == 1
    assert database.path.read_text() == "Not a database at all"


def test_answers_do_not_wait_for_a_lock_and_the_record_follows(chat, ruby_board):
    with ruby_board.locked():
        assert chat.type("/steps pipeline", "one,two").count("OK") == 2
    chat.end()
    assert [row["status"] for row in ruby_board.rows()[-2:]] == ["closed", "closed"]
    assert "could not be recorded" not in chat.screen


def test_a_write_that_failed_is_made_up_for_at_exit(chat, ruby_board, monkeypatch):
    monkeypatch.setattr(tracker, "PATIENCE", 0)
    with ruby_board.locked():
        chat.type("/steps spawn", "one")
        chat.run(recorder.recorder_of(chat.session).caught_up())
    chat.end()
    assert outline(ruby_board.rows()[-1:]) == [("one", "closed", "[Closed] OK")]
    assert chat.screen.count("could not be recorded") == 1


def test_a_lock_that_stays_does_not_keep_the_session_from_ending(chat, ruby_board, monkeypatch):
    monkeypatch.setattr(recorder, "EXIT_PATIENCE", 0.05)
    monkeypatch.setattr(tracker, "PATIENCE", 9999)
    with ruby_board.locked():
        chat.type("/steps spawn", "one")
        chat.end()
        chat.run(no_thread_is_left())
    assert chat.screen.count("locked") == 1


async def no_thread_is_left():
    await asyncio.get_running_loop().shutdown_default_executor()
