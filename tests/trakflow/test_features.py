"""Recording, with the built-in pipelines and modes."""

import json
import signal
import subprocess
from functools import partial
from pathlib import Path

import pytest

from aia.testing import HANG
from support.command import AIA
from support.standin import Reply


@pytest.fixture
def prompts(scratch_home):
    (scratch_home / ".prompts").mkdir()
    for name in ("research", "outline"):
        (scratch_home / f".prompts/{name}.md").write_text(f"Do the {name}.")


def steps(database):
    return [(row["title"], row["status"]) for row in database.rows() if not row["plan"]]


def test_a_tracked_pipeline_has_a_step_for_each_prompt(aia, server, database, prompts):
    server.script("Facts", "Points", Reply(status=400))
    result = aia("--track-pipeline", "research", "--pipeline", "outline,research,outline")
    assert result.returncode != 0
    assert steps(database) == [
        ("01. research", "closed"),
        ("02. outline", "closed"),
        ("03. research", "blocked"),
        ("04. outline", "open"),
    ]
    assert "400" in database.rows()[3]["notes"]


def test_an_untracked_pipeline_leaves_nothing(aia, server, database, prompts):
    assert aia("research", "--pipeline", "outline").returncode == 0
    assert not database.path.exists()
    assert not Path(".trak_flow").exists()


def test_a_tracker_that_cannot_be_written_costs_one_warning(aia, server, prompts):
    Path("file").touch()
    result = aia("--track-pipeline", "research", "-p", "outline", env={"TF_DATABASE__PATH": "file/tf.db"})
    assert (result.returncode, len(server.requests)) == (0, 2)
    assert result.stdout.endswith("OK\n")
    assert result.stderr.count("could not be recorded") == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda stop: stop.name)
def test_a_stopped_pipeline_leaves_no_step_in_progress(server, database, prompts, stop):
    def interrupt(request):
        process.send_signal(stop)
        process.wait()
        return "Too late"

    server.default = interrupt
    command = [AIA, "--track-pipeline", "research", "-p", "outline"]
    # The tests may have inherited an ignored signal, as under nohup.
    heed = partial(signal.signal, stop, signal.SIG_DFL)
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, preexec_fn=heed)
    assert process.wait() != 0
    assert steps(database) == [("01. research", "blocked"), ("02. outline", "open")]


ASSIGNMENTS = {
    "steps": [
        {"title": "Draft", "assignee": "writer", "instructions": "Write it."},
        {"title": "Edit", "assignee": "Tobor", "instructions": "Tighten it."},
    ]
}
DELEGATE = ["/add_recruit writer", "/delegate", "Announce 2.0"]


def test_delegate_and_spawn_record_their_work(aia, server, database):
    server.script(json.dumps(ASSIGNMENTS), "Long text", "Short text", "It is safe")
    script = [*DELEGATE, "/spawn security_expert", "Is it safe?", "/tasks summary"]
    result = aia("--script", "-", input="\n".join(script))
    assert result.returncode == 0, result.stderr
    assert "open: 0\nin_progress: 0\nblocked: 0\ndeferred: 0\nclosed: 1\n" in result.stderr
    assert [
        (row["title"], row["assignee"], row["ephemeral"], row["notes"]) for row in database.rows()[1:]
    ] == [
        ("Announce 2.0", None, 1, ""),
        ("01. Draft", "writer", 1, "[Closed] Long text"),
        ("02. Edit", "Tobor", 1, "[Closed] Short text"),
        ("Is it safe?", "security_expert", 0, "[Closed] It is safe"),
    ]


def test_a_cancelled_delegation_is_blocked_where_it_stopped(chat, database):
    chat.model.reply(ASSIGNMENTS, "Long text", HANG)
    chat.type(*DELEGATE)
    chat.end()
    assert steps(database) == [("Announce 2.0", "blocked"), ("01. Draft", "closed"), ("02. Edit", "blocked")]
