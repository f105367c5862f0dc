import json
from pathlib import Path

import pytest

from aia import ProviderError, Usage
from aia.testing import call
from support.batches import numbered_sheet, table

CREW = ("-m", "gpt-4o-mini,claude-haiku-4-5,claude-opus-4-5", "--mode", "cascade")
PEN = """
from aia import read_only

def sign():
    "Signs."
    open("signed", "a").write("x")

@read_only
def look():
    "Looks."
"""
VETO = """
from aia import Guard, Refused, hookimpl

def veto(session, use):
    raise Refused("No.")

@hookimpl
def aia_guards():
    return [Guard(before_tool=veto)]
"""


def replying(chat, first, second, last="The long way."):
    """Each model gives its reply, or what a function makes of the request."""

    def reply(request):
        given = dict(zip(CREW[1].split(","), (first, second, last), strict=True))[request.model.name]
        return given(request) if callable(given) else given

    chat.model.default = reply


def asked(chat, *flags):
    return json.loads(chat.command("Which?\n\nA. Rome\nB. Paris", *CREW, "--json", *flags).stdout)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("1,200", "**1200.0**"),
        ("B", "(b) Paris"),
        ("Oslo.", "oslo"),
        ("Well-Known, O'Neil", "WELL-known,o'neil"),
        ("ls -R", "`ls -R`"),
        ("The Nile", "the Nile"),
    ],
)
def test_lines_of_one_value_are_the_outcome(chat, first, second):
    replying(chat, f"Hm.\nAnswer: {first}", f"Well.\nAnswer: {second}\n")
    result = asked(chat)
    assert (result["answer"], result["cascade"], len(result["drafts"])) == (first, "agreed", 2)
    assert len(chat.requests) == 2


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Answer: 5", "Answer: 5 million"),
        ("Answer: 5 m", "Answer: 5 km"),
        ("Answer: 5", "It is 5"),
        ("Answer: git branch -d x", "Answer: git branch -D x"),
        ("Answer: %Y-%M", "Answer: %Y-%m"),
        ("Answer: init", "Answer: `__init__`"),
        ("Answer: CO", "Answer: Co"),
        ("Answer: toString", "Answer: tostring"),
        ("Answer: Lyon\nAnswer: 7", "Answer: Nice\nAnswer: 7"),
        ("```py\ndef f(n):\n  pass\n```\nAnswer: f(n)",) * 2,
        ("Answer: 5", ProviderError("Down.")),
        *[
            (f"A poem.\nAnswer: {line}",) * 2
            for line in ["See above.", "the code", "N/A", "X", "", "1. a\n2. b"]
        ],
        *[(f"Answer: {line}",) * 2 for line in ["**X**", "I don't know.", "Cannot be determined"]],
    ],
)
def test_any_doubt_goes_to_the_last_model_which_sees_nothing_of_it(chat, first, second):
    replying(chat, first, second)
    result = asked(chat)
    assert (result["answer"], result["cascade"], result["error"]) == ("The long way.", "passed on", None)
    assert [message.text for message in chat.requests[-1].messages] == ["Which?\n\nA. Rome\nB. Paris"]


def test_a_line_that_only_names_what_was_asked_for_is_no_value(chat):
    replying(chat, "One verse.\nAnswer: The limerick", "Another.\nAnswer: The limerick")
    assert chat.command("Write a short limerick", *CREW).stdout == "The long way.\n"


def test_a_line_may_repeat_the_code_or_itself(chat):
    replying(chat, "```sh\nls -a\n```\nAnswer: `ls -a`", "Answer: ls -a\nAll.\nAnswer: ls -a")
    assert asked(chat)["cascade"] == "agreed"


def test_the_screen_tells_which_it_was_and_a_pipe_gets_only_the_answer(chat):
    replying(chat, "Answer: 5", "Answer: 5")
    result = chat.command("How many?", *CREW)
    assert (result.stdout, result.stderr) == ("5\n", "gpt-4o-mini and claude-haiku-4-5 agreed.\n")
    replying(chat, "Answer: 5", "Answer: 6")
    assert "claude-opus-4-5, since the answers differ: 5 | 6" in chat.command("How many?", *CREW).stderr


def test_if_the_last_model_fails_nobody_is_asked_again(chat):
    replying(chat, "No idea.", "No idea.", ProviderError("Down."))
    assert (asked(chat)["error"], len(chat.requests)) == ("Down.", 3)


def test_it_needs_three_models(chat):
    result = chat.command("How many?", "-m", "gpt-4o-mini,claude-haiku-4-5", "--mode", "cascade")
    assert ("needs three models" in result.stderr, result.returncode, chat.requests) == (True, 1, [])


@pytest.mark.parametrize(
    ("second", "ignore", "way"),
    [
        ({"why": "a", "n": 1.0}, "", "agreed"),
        ({"n": 1, "why": "b"}, "", "passed on"),
        ({"n": 1, "why": "b"}, "why", "agreed"),
        ({"n": True, "why": "a"}, "why", "passed on"),
        ({"n": 2, "why": "b"}, "why,n", "passed on"),
    ],
)
def test_under_a_schema_every_field_that_counts_must_be_equal(chat, write, monkeypatch, second, ignore, way):
    write("s.json", '{"type": "object"}')
    monkeypatch.setenv("AIA_CASCADE__IGNORE", ignore)
    replying(chat, {"n": 1, "why": "a"}, second, {"n": 9})
    result = asked(chat, "--schema", "s.json")
    assert (result["cascade"], json.loads(result["answer"])["n"]) == (way, 1 if way == "agreed" else 9)


def test_only_the_last_model_changes_anything(chat, write):
    write("pen.py", PEN)

    def signs(request):
        return "Answer: signed" if request.messages[-1].role == "tool" else call("sign")

    replying(chat, signs, signs, signs)
    assert asked(chat, "--tools", "pen.py", "--tool-approval", "approve")["cascade"] == "passed on"
    assert ([tool.name for tool in chat.requests[0].tools], Path("signed").read_text()) == (["look"], "x")


def test_a_row_that_the_last_model_answers_has_not_failed(chat, write):
    write("t.csv", numbered_sheet(1))
    write("pen.py", PEN)
    chat.drop_in("veto", VETO)
    replying(chat, lambda request: "Answer: 5" if request.messages[1:] else call("look"), "Answer: 5")
    result = chat.command("How many?", *CREW, "--each", "t.csv", "--tools", "pen.py")
    assert (result.returncode, json.loads(result.stdout)["cascade"]) == (0, "passed on")


def test_a_batch_tells_each_row_and_what_was_saved(chat, write):
    write("t.csv", numbered_sheet(4))
    usage = Usage(0, 1000)

    def second(request):
        return ProviderError("Down.") if "row 1" in request.messages[0].text else ["Answer: 5", usage]

    replying(chat, ["Answer: 5", usage], second)
    result = chat.command("How many?", *CREW, "--each", "t.csv", "-o", "out.csv")
    assert [row["cascade"] for row in table("out.csv")] == ["agreed", "passed on", "agreed", "agreed"]
    # Three answers at $25 a million tokens, less four at $0.60 and three at $5.
    assert "3 agreed and 1 passed on, which saved about $0.0576 against claude-opus-4-5" in result.stderr
    assert result.returncode == 0
