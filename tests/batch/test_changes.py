"""Rows whose tools change something: no change is made twice unasked."""

import json
import subprocess
from pathlib import Path

import pytest

from aia import ProviderError, config_dir
from aia.testing import call
from support.batches import json_lines
from support.command import AIA
from support.standin import Reply

OUTAGE = ProviderError("Down.", status=503)
TOOLS = """
import os

def refund(order: str):
    "Refunds an order."
    with open("refunds.txt", "a") as file:
        print(order, file=file)
    if os.path.exists("crash"):
        os.remove("crash")
        os.kill(os.getpid(), 9)

def mail():
    "Tells the customer."
    open("mailed", "w").close()
"""
VETO = """
from pathlib import Path
from aia import Guard, Refused, hookimpl

def veto(session, use):
    if use.tool.name == "mail" and Path("veto").exists():
        raise Refused("No.")

@hookimpl
def aia_guards():
    return [Guard(before_tool=veto)]
"""
WORDS = ["--each", "t.csv", "--tools", "shop.py", "-o", "out.jsonl", "--tool-approval"]


def refunds():
    return Path("refunds.txt").read_text().split()


def errors():
    return [line["error"] for line in json_lines(Path("out.jsonl").read_text())]


@pytest.fixture
def run(chat, write):
    """Its model refunds the row's order, and then gives the next of `afterwards`."""
    write("t.csv", "order\nA\n")
    write("shop.py", TOOLS)

    def clerk(request):
        if request.messages[-1].role == "user" and len(request.messages) == 1:
            return call("refund", order=request.messages[0].text.split()[-1])
        return run.afterwards.pop(0) if run.afterwards else "{}"

    def run(*flags, message="Refund it.", approval="approve"):
        return chat.command(message, *WORDS, approval, *flags)

    run.afterwards = []
    chat.model.default = clerk
    return run


@pytest.mark.parametrize("afterwards", [[OUTAGE], [ProviderError("Bad.", status=400)], ["no", "no"]])
def test_a_row_that_failed_after_its_change_goes_on_from_there(run, write, afterwards):
    write("s.json", "{}")
    run.afterwards += afterwards
    assert [run("--schema", "s.json").returncode for _ in range(2)] == [1, 0]
    assert refunds() == ["A"]


def test_a_row_that_can_go_on_does_so_even_with_again(run):
    run.afterwards.append(OUTAGE)
    run()
    assert (run("--again").returncode, refunds()) == (0, ["A"])


def test_a_declined_call_fails_its_row_and_the_next_run_makes_it(run):
    assert run(approval="ask").returncode == 1
    assert "refund was declined" in errors()[0]
    assert (run().returncode, refunds()) == (0, ["A"])


@pytest.mark.parametrize(("afterwards", "status"), [([call("mail")], 0), ([], 1)])
def test_a_call_that_was_declined_after_a_change_is_still_owed(run, chat, write, afterwards, status):
    chat.drop_in("veto", VETO)
    write("veto", "")
    chat.model.reply([call("refund", order="A"), call("mail")])
    assert run().returncode == 1
    Path("veto").unlink()
    run.afterwards += afterwards
    assert (run().returncode, refunds(), Path("mailed").exists()) == (status, ["A"], not status)


def test_a_new_prompt_does_not_repeat_the_changes(run, write):
    run()
    write("t.csv", "order\nA\nB\n")
    assert "Move it away" in run(message="Refund it now.").stderr
    Path("out.jsonl").unlink()
    assert "changed something with refund. Add --again" in run(message="Refund it now.").stderr
    assert refunds() == ["A", "B"]
    assert (run("--again", message="Refund it now.").returncode, refunds()) == (0, ["A", "B", "A"])


@pytest.mark.parametrize("first", [("-o", "first.csv"), ("-o", "-")])
@pytest.mark.parametrize("sheet", ["note,order\nlate,A\nnew,B\n", "note,order\nmended,A\nnew,B\n"])
def test_another_output_does_not_repeat_the_changes(run, write, first, sheet):
    write("t.csv", "note,order\nlate,A\n")
    run(*first)
    write("t.csv", sheet)
    assert ("does the rest" in run().stderr, refunds()) == (False, ["A", "B"])
    assert "--again lets it" in errors()[0]
    assert (run("--again").returncode, refunds()) == (0, ["A", "B", "A"])


def test_a_removed_journal_does_not_repeat_the_changes_and_one_refusal_is_paid_for(run, chat, write):
    write("t.csv", "order\nA\nB\nC\n")
    run()
    for name in ("out.jsonl", "out.jsonl.journal"):
        Path(name).unlink()
    before = len(chat.requests)
    write(config_dir() / "aia.yml", "limits:\n  requests_in_flight: 1\n")
    assert (run().returncode, len(refunds()), len(chat.requests) - before) == (1, 3, 2)


def test_a_change_that_was_declined_holds_no_other_run_back(run):
    run("-o", "first.csv", approval="ask")
    assert (run().returncode, refunds()) == (0, ["A"])


def test_a_run_that_changes_nothing_is_not_held_back(run, chat):
    run()
    chat.model.default = "Polite."
    assert run("-o", "tone.csv", message="What is its tone?").returncode == 0


def test_a_row_that_is_edited_after_its_change_is_held_back(run, write):
    write("t.csv", "order\nA\nB\n")
    run.afterwards.append(OUTAGE)
    run("--limit", "1")
    write("t.csv", "order\nmended A\nB\n")
    for _ in range(2):
        assert "could be an edit of a row" in run().stderr
    assert refunds() == ["A", "B"]
    assert (run("--again").returncode, refunds()) == (0, ["A", "B", "A"])
    write("t.csv", "order\nmended A\nB\nC\n")
    assert run().returncode == 0


def test_a_row_does_not_take_the_place_of_an_equal_one_that_failed(run, chat, write):
    write("t.csv", "order\nA\nA\n")
    chat.model.reply(OUTAGE)
    run()
    write("t.csv", "order\nA\n")
    assert (run().returncode, refunds()) == (1, ["A"])


def test_a_row_whose_message_turns_out_otherwise_repeats_nothing(run, chat, write, prompt, monkeypatch):
    prompt("dated", "$TODAY <%= order %>")
    run.afterwards.append(OUTAGE)
    for day in ("Monday", "Tuesday"):
        monkeypatch.setenv("TODAY", day)
        run(message="dated")
    assert "takes another course" in errors()[0]
    assert refunds() == ["A"]
    assert (run("--again", message="dated").returncode, refunds()) == (0, ["A", "A"])


def test_an_evaluation_repeats_no_change_either(run, chat, write):
    write("q.jsonl", json.dumps({"input": "Refund A", "target": "yes"}))
    run.afterwards.append(OUTAGE)
    words = [
        "--eval",
        "q.jsonl",
        "--tools",
        "shop.py",
        "--tool-approval",
        "approve",
        "--score",
        "command:true",
    ]
    assert ([chat.command(*words).returncode for _ in range(2)], refunds()) == ([1, 0], ["A"])


def test_a_call_during_which_the_run_was_killed_is_not_made_again(server, write):
    for name, content in {"t.csv": "order\nA\n", "shop.py": TOOLS, "crash": ""}.items():
        write(name, content)
    server.script(*[Reply(tool_calls=[("refund", {"order": "A"})])] * 2)
    for _ in range(2):
        subprocess.run([AIA, "Refund it.", *WORDS, "approve"], stdin=subprocess.DEVNULL, capture_output=True)
    assert "stopped during this call" in errors()[0]
    assert refunds() == ["A"]
