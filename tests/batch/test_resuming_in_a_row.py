"""Rows that take several requests: what is asked again, and how they share a budget."""

import json
from pathlib import Path

import pytest

from aia import Attachment, Cost, Finish, ProviderError, Reasoning, Source, Usage
from aia.testing import call
from support.batches import doublings, json_lines, numbered_sheet

OUTAGE = ProviderError("Down.", status=503)
TWICE = """
from aia import Mode, hookimpl

async def twice(turn):
    first = await turn.chief.ask(turn.prompt)
    second = await turn.chief.ask(turn.prompt)
    turn.reply(f"{first} {second}")

@hookimpl
def aia_modes():
    return [Mode("twice", "Asks twice", twice)]
"""


@pytest.fixture
def run(chat, write):
    write("t.csv", numbered_sheet(1))
    chat.drop_in("twice", TWICE)
    words = ["Say it.", "--each", "t.csv", "-m", "gpt-4o-mini", "--mode", "twice"]
    return lambda *flags, out="out.jsonl": chat.command(*words, "-o", out, *flags)


def results(name="out.jsonl"):
    return json_lines(Path(name).read_text())


def test_a_row_that_is_taken_up_again_asks_only_what_is_missing(chat, run):
    rich = [Reasoning("Hm."), "one", Source("https://a.example"), Cost(0.25), Finish(echo={"id": [1]})]
    rich.append(Attachment("a.bin", "application/octet-stream", b"\xff\0"))
    chat.model.reply(rich, "two")
    run(out="whole.jsonl")
    chat.model.reply(rich, OUTAGE, OUTAGE)
    assert run().returncode == 1
    chat.requests.clear()
    chat.model.reply("two")
    assert (run().returncode, len(chat.requests)) == (0, 1)
    assert results() == results("whole.jsonl")


def test_a_run_reports_only_what_it_has_itself_spent(chat, run):
    chat.model.reply(["one", Cost(0.25)], OUTAGE, OUTAGE, ["two", Cost(0.5)])
    run()
    assert "$0.5000" in run().stderr
    assert results()[0]["cost"] == 0.75


def test_a_mode_that_had_to_make_do_has_failed_its_row(chat, run):
    chat.model.reply("one", OUTAGE, "without the mode")
    assert run().returncode == 1
    assert results()[0]["error"] == "Down."


def test_an_answer_without_the_mode_does_not_count_for_its_arm(chat, write):
    write("q.jsonl", doublings(1))
    chat.drop_in("twice", TWICE)
    chat.model.reply(OUTAGE, "Answer: 0")
    arm = json.loads(chat.command("--eval", "q.jsonl", "--arm", "--mode twice", "--json").stdout)
    assert (arm["right"], arm["errors"]) == (0, 1)


def test_replies_that_were_at_fault_are_not_used_again(chat, write):
    write("t.csv", numbered_sheet(1))
    write("s.json", '{"type": "object"}')
    chat.model.reply("no", "still no", "{}")
    words = ["Say it.", "--each", "t.csv", "--schema", "s.json", "-o", "out.csv"]
    assert [chat.command(*words).returncode for _ in range(2)] == [1, 0]


def test_a_row_resumes_after_its_tool_call(chat, write):
    write("t.csv", numbered_sheet(1))
    write(
        "tools.py", "from aia import read_only\n@read_only\ndef clock():\n    'The time.'\n    return 'noon'"
    )
    chat.model.reply(call("clock"), OUTAGE, "It is noon.")
    for _ in range(2):
        chat.command("Say it.", "--each", "t.csv", "--tools", "tools.py", "-o", "out.jsonl")
    assert (len(chat.requests), results()[0]["answer"]) == (3, "It is noon.")


def test_a_budget_goes_to_whole_rows(chat, write, run):
    write("t.csv", numbered_sheet(40))
    chat.model.default = ["OK", Usage(10, 1000)]
    run("--max-cost", "0.0125")
    done = [line["index"] for line in results() if not line["error"]]
    assert done == list(range(10))


def test_a_run_keeps_the_code_that_it_began_with(chat, write, run):
    write("t.csv", numbered_sheet(40))

    def edit(request):
        chat.drop_in("twice", TWICE.replace("{first} {second}", "new"))
        return "old"

    chat.model.default = edit
    run()
    assert {line["answer"] for line in results()} == {"old old"}


def test_a_change_to_the_modes_code_is_a_change(chat, run):
    run()
    chat.drop_in("twice", TWICE.replace("{first} {second}", "new"))
    assert "in: the plugin twice." in run().stderr


def test_another_modes_code_is_no_change(chat, run):
    run()
    chat.drop_in("other", TWICE.replace("twice", "other"))
    assert run().returncode == 0
