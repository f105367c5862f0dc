"""Version 0.2.0 wrote the outputs, journals and kept answers in `released/`, from the files there."""

import json
import shutil
from pathlib import Path

import pytest

from aia import data_dir
from support.batches import json_lines

RELEASED = Path(__file__).with_name("released")
SORT = ("Sort this.", "rules.txt", "--each", "rows.csv", "-o", "sorted.csv", "--max-tokens", "50")
REFUND = ("Refund this.", "--each", "rows.csv", "-o", "refunded.jsonl", "--tools", "refund.py")


@pytest.fixture
def run(chat):
    """The model now answers every row, and says 2 where it said 1."""
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    chat.model.default = "Answer: 2"
    return lambda *words: chat.command(*words, "-m", "shop/model")


def answers():
    return [line.split(";")[3] for line in Path("sorted.csv").read_text().splitlines()[1:]]


def test_a_journal_is_taken_up(run, chat):
    assert [run(*SORT).returncode for _ in range(2)] == [0, 0]
    assert (answers(), len(chat.requests)) == (["Answer: 1", "Answer: 2", "Answer: 1"], 1)
    assert b"1.234,50" not in Path("sorted.csv.journal").read_bytes()


def test_its_rows_may_have_been_mended(run, write):
    write("rows.csv", "text;amount\nnew;5\nbroken;-1.234,50\n")
    run(*SORT)
    assert answers() == ["Answer: 2", "Answer: 1"]


@pytest.mark.parametrize(
    ("name", "cause"), [("rules.txt", "in: the files"), ("sorted.csv", "has been edited")]
)
def test_a_change_stops_the_run_and_spoils_nothing(run, write, name, cause):
    write(name, Path(name).read_text() + "Mine")
    assert cause in run(*SORT).stderr
    shutil.copy(RELEASED / name, name)
    assert (run(*SORT).returncode, answers().count("Answer: 1")) == (0, 2)


def test_a_row_that_broke_off_after_a_call_is_held_back(run, chat):
    assert "with refund. Add --again" in run(*REFUND, "--tool-approval", "approve").stderr
    assert [bool(line["error"]) for line in json_lines(Path("refunded.jsonl").read_text())] == [0, 1, 0]
    assert (run(*REFUND, "--tool-approval", "approve", "--again").returncode, len(chat.requests)) == (0, 1)


def test_kept_answers_are_used(run, chat):
    data_dir().mkdir(parents=True, exist_ok=True)
    shutil.copy("evaluations.db", data_dir())
    for _ in range(2):
        arm = json.loads(run("--eval", "questions.jsonl", "--max-tokens", "50", "--json").stdout)
        assert (arm["right"], chat.requests) == (2, [])
