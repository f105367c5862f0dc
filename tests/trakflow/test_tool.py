import asyncio
import re

import pytest

from aia import AiaError, ToolUse
from aia.testing import call
from support.standin import Reply


@pytest.fixture
def board(chat, database):
    """Has the model call the tool, and gives what the model then reads."""
    chat.start(tools__paths="task_board", tools__approval="approve")

    def act(action, **arguments):
        chat.model.reply(call("task_board", action=action, **arguments))
        chat.type("go on")
        return chat.requests[-1].messages[-1].text

    return act


def ids(text):
    return re.findall(r"\[(tf-[\w.]+)\]", text)


def test_offering_the_tool_starts_nothing(board, chat, database):
    chat.type("hello")
    assert [tool.name for tool in chat.requests[0].tools] == ["task_board"]
    assert not database.path.exists()


def test_the_seven_actions(board, database):
    first, second, third = ids(board("plan", steps=["Dig", "Plant", "Water"]))
    assert ids(board("ready")) == [first]
    assert "waits for another task" in board("claim", task_id=second)
    assert re.search(r"Task claimed: .*Dig.*in_progress.*Assignee: +Tobor", board("claim"), re.S)
    assert board("complete", task_id=first, note="Deep") == f"Task closed: [{first}] Dig"
    assert ids(board("ready")) == [second]
    assert board("block", task_id=second, note="No seeds") == f"Task blocked: [{second}] Plant"
    assert board("ready") == "No ready tasks."
    (errand,) = ids(
        board("create", title="Buy seeds", priority=0, description="Beans", task_id=None, note="")
    )
    assert board("status").startswith("open: 2\nin_progress: 0\nblocked: 1\ndeferred: 0\nclosed: 1")
    assert "[Blocked] No seeds" in board("status", task_id=second)
    assert (database.task(errand)["priority"], database.task(errand)["description"]) == (0, "Beans")
    assert database.cached_as_blocked() == {third}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"action": "delete"}, "'create', 'plan'"),
        ({"action": "create"}, "needs `title`"),
        ({"action": "create", "title": "x", "priority": "high"}, "Wrong priority"),
        ({"action": "create", "title": "a\0b"}, "NUL"),
        ({"action": "plan", "steps": ["Good", " "]}, "needs a title"),
        ({"action": "plan", "steps": "one, two"}, "Wrong steps"),
        ({"action": "claim", "id": "tf-01d0"}, "'id' was unexpected"),
        ({"action": "complete", "task_id": "tf-dead"}, "already closed"),
        ({"action": "block", "task_id": "tf-none"}, "No task has the id"),
    ],
)
def test_odd_arguments_get_an_error_that_the_model_can_read(board, ruby_board, arguments, cause):
    before = ruby_board.rows()
    assert cause in board(**arguments)
    assert ruby_board.rows() == before


def test_a_long_ready_list_is_cut_and_says_so(board, database):
    board("plan", steps=["Step"] * 53)
    database.query("DELETE FROM dependencies")
    listed = board("ready")
    assert (len(ids(listed)), listed.splitlines()[-1]) == (50, "...and 3 more.")


def test_of_robots_that_claim_one_task_at_once_only_one_gets_it(board, chat, ruby_board):
    async def race(session):
        (tool,) = await session.tools()
        uses = [
            ToolUse(session, f"robot-{n}", tool, {"action": "claim", "task_id": "tf-01d0"}) for n in range(8)
        ]
        return await asyncio.gather(*map(tool.run, uses), return_exceptions=True)

    results = chat.run(race(chat.session))
    (winner,) = [n for n, result in enumerate(results) if not isinstance(result, AiaError)]
    assert ruby_board.task("tf-01d0")["assignee"] == f"robot-{winner}"
    assert sum(f"robot-{winner} is already working on it" in str(result) for result in results) == 7


def test_the_installed_command_offers_it_by_name(aia, server, database):
    server.script(Reply(tool_calls=[("task_board", {"action": "create", "title": "Buy milk"})]), "Noted.")
    result = aia("--tools", "task_board", "--tool-approval", "approve", "remember the milk")
    assert (result.returncode, result.stdout) == (0, "Noted.\n")
    assert [row["title"] for row in database.rows()] == ["Buy milk"]
