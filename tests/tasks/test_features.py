"""Recording, with the built-in pipelines and modes, through the installed command."""

import signal
import subprocess
from pathlib import Path

import pytest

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
    process = subprocess.Popen(
        [AIA, "--track-pipeline", "research", "-p", "outline"], stdin=subprocess.DEVNULL
    )
    assert process.wait() != 0
    assert steps(database) == [("01. research", "blocked"), ("02. outline", "open")]
