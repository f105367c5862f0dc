import asyncio
import re
from pathlib import Path

import pytest


def test_a_task_is_created_and_listed_and_no_model_hears_of_it(chat, database):
    assert chat.type("/tasks") == "No ready tasks.\n"
    shown = chat.type("/task Write release notes for 2.0", "/tf")
    assert shown.replace(database.rows()[0]["id"], "tf-a1b2").splitlines() == [
        "Task created: [tf-a1b2] Write release notes for 2.0",
        "Ready tasks (1):",
        "  - [tf-a1b2] Write release notes for 2.0 (open)",
    ]
    assert Path(".trak_flow").is_dir()
    assert chat.requests == []


def test_a_board_of_the_ruby_command_is_read_and_keeps_its_rows(chat, ruby_board):
    tables = ("tasks", "dependencies", "labels", "blocked_tasks", "comments")
    before = {table: ruby_board.rows(table) for table in tables}
    assert re.findall(r"tf-\w+", chat.type("/tasks")) == [
        "tf-0b09",
        "tf-f4ee",
        "tf-e91c",
        "tf-0a01",
        "tf-01d0",
    ]
    assert chat.type("/tasks summary") == (
        "open: 9\nin_progress: 1\nblocked: 1\ndeferred: 1\nclosed: 1\ntombstone: 0\npinned: 1\n"
    )
    chat.type("/task One", "/plan Two")
    after = {table: ruby_board.rows(table) for table in tables}
    assert [after["tasks"].pop()["title"] for _ in range(2)] == ["Two", "One"]
    assert after == before


def test_plan_makes_one_ordinary_task_that_holds_the_whole_description(chat, database):
    description = "Move the site\n\nFirst the DNS, " + "and then more, " * 100 + "at last the mail."
    chat.type(f"/plan {description}")
    (row,) = database.rows()
    assert (row["title"], row["description"], row["plan"]) == ("Move the site", description, 0)


def test_a_title_is_stored_as_typed_and_shown_as_text(chat, database):
    title = 'It\'s "[/red]" <b>日本</b> $HOME $(touch ran) \x1b[2J\n  - [tf-0000] second line'
    shown = chat.type(f"/task {title}", "/tasks")
    assert database.rows()[0]["title"] == title
    assert shown.count('It\'s "[/red]" <b>日本</b> $HOME $(touch ran) ␛[2J\n') == 2
    assert len(re.findall(r"^  - ", shown, re.M)) == 1


@pytest.mark.parametrize("line", ["/task", "/plan  ", "/tasks sumary"])
def test_wrong_arguments_get_the_usage_and_start_nothing(chat, database, line):
    assert f"Usage: {line.split()[0]} " in chat.type(line)
    assert not database.path.exists()


def test_a_chat_that_uses_no_tasks_leaves_nothing(chat, database):
    chat.start(flags__track_pipeline=True)
    chat.type("hello", "/help")
    chat.end()
    assert chat.requests[0].tools == ()
    assert not database.path.parent.exists()
    assert not Path(".trak_flow").exists()


def test_a_task_is_kept_where_the_project_folder_cannot_be_made(chat, database):
    Path(".trak_flow").write_text("a file")
    assert "Task created" in chat.type("/task One")


def test_cancelling_the_wait_for_a_lock_creates_nothing_later(chat, ruby_board):
    async def cancel_while_locked(session):
        with ruby_board.locked():
            entering = asyncio.create_task(session.enter("/task Never mind"))
            while not (Path(".trak_flow").exists() or entering.done()):
                await asyncio.sleep(0.01)
            entering.cancel()
            await asyncio.wait([entering])
        assert entering.cancelled()
        await asyncio.get_running_loop().shutdown_default_executor()

    before = ruby_board.rows()
    chat.run(cancel_while_locked(chat.session))
    assert ruby_board.rows() == before


def test_on_a_terminal_a_title_controls_nothing(terminal, server, tf):
    tf("create", "[/red] <b>x</b> \x1b]0;owned\x07 \x1b[2J end")
    screen = terminal("--chat")
    assert "[/red] <b>x</b> ␛]0;owned␇ ␛[2J end (open)" in screen.enter("/tasks")
    assert b"\x1b]0;owned" not in screen.raw
