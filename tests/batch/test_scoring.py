import json

import pytest

from aia_plugins.batch.scorers import Case, scorer_for
from support.batches import as_json_lines
from support.examples import blocks


@pytest.mark.parametrize(
    ("target", "reply", "is_right"),
    [
        ("18", "Answer: 18\n\nIf she had 3 hens, it would be 20.", True),
        ("18", "Answer: 17\nNo, wait.\n**Final Answer:** $18.00", True),
        ("18", "**Answer:**\n\n18 dollars a day, for 2 weeks", True),
        ("18", "Answer: 9 * 2 = 18 (with 3 = left over)", True),
        ("18", "It is 9 times 2. Answer: 18", True),
        ("18", "She has 9, so 18.", True),
        ("18", "It is 18.\nAnswer: 19", False),
        ("18", "It is 18.\nAnswer: unknown", False),
        ("18", "Answer: -18", False),
        ("18", "Answer: 18 or 19", False),
        ("18", "Answer: 180", False),
        ("18", "No idea.", False),
        ("9 * 2 = <<9*2=18>>18\n#### 1,200", r"Answer: $\boxed{1{,}200}$", True),
        ("-3", "Answer: −3", True),
        ("3", "It is 10-3", True),
        ("0.75", r"Answer: \frac{3}{4}", True),
        ("1", "Answer: 1 1/2", False),
        ("1.5", r"Answer: $1\frac{1}{2}$ cups", True),
        ("1200", "Answer: 1 200 euros", True),
        ("100", "She ran 3 100-metre races.", True),
        ("1024", "Answer: 2^10", True),
        ("300000000", r"Answer: 3 \times 10^{8} m/s", True),
        ("B", "The answer is B.", True),
        ("0.5", "Answer: .5", True),
        ("200", "The sides are 5, 200", True),
        ("9007199254740993", "Answer: 9007199254740992", False),
        ("B", "Not (A).\nAnswer: **(b)**", True),
        ("(B)", "Answer: B. Paris", True),
        ("B", "Answer: Option B", True),
        ("A", "Answer: A good question", False),
        ("B", "Answer: (B) or (C)", False),
        ("B", "Answer: B, C", False),
        ("B", "Answer: Berlin", False),
        ("New York", 'Answer: "new  york".\nThough some say Albany.', True),
        ("New York", "New York", True),
        ("York", "Answer: New York", False),
        ("C++", "Answer: C", False),
    ],
)
def test_the_final_answer_is_scored(target, reply, is_right):
    assert scorer_for([target]).score(None, Case("?", target, reply, "")) is is_right


@pytest.fixture
def tally(chat, write):
    """Right, wrong and errors, for the model's replies to two questions."""
    write("q.jsonl", as_json_lines({"input": f"Capital {n}?", "target": "Paris"} for n in range(2)))
    chat.model.default = lambda request: "In Paris" if "Capital 0" in request.messages[-1].text else "Rome"

    def run(scorer, *flags):
        line = json.loads(chat.command("--eval", "q.jsonl", "--json", "--score", scorer, *flags).stdout)
        return line["right"], line["wrong"], line["errors"]

    return run


def judging(chat, verdict):
    answer = chat.model.default
    chat.model.default = lambda request: (verdict if request.robot == "Judge" else answer)(request)


def test_a_judge_decides(chat, tally):
    judging(chat, lambda request: f"No.\n**Verdict:** {'wrong' if 'Rome' in str(request) else 'right'}.")
    assert tally("judge:gpt-4o-mini") == (1, 1, 0)


def test_a_judge_has_none_of_the_arms_settings(chat, tally):
    judging(chat, lambda _: "Verdict: right")
    tally("judge:gpt-4o-mini", "--system-prompt", "Be a pirate.", "-t", "2")
    assert {(each.system, *each.sampling) for each in chat.requests if each.robot == "Judge"} == {("",)}


def test_a_judges_verdicts_are_kept(chat, tally):
    judging(chat, lambda _: "Verdict: wrong")
    assert tally("judge:gpt-4o-mini") == tally("judge:gpt-4o-mini") == (0, 2, 0)
    assert len(chat.requests) == 4


def test_a_judge_with_no_verdict_is_an_error(chat, tally):
    judging(chat, lambda _: "Verdict: not right")
    assert tally("judge:gpt-4o-mini") == (0, 0, 2)


@pytest.mark.parametrize(
    ("command", "expected"), [('grep -q "$EVAL_TARGET"', (1, 1, 0)), ("echo oh; exit 3", (0, 0, 2))]
)
def test_a_commands_exit_status_decides(tally, command, expected):
    assert tally(f"command:{command}") == expected


def test_only_the_first_three_scorers_ask_for_an_answer_line(chat, tally):
    tally("command:true")
    assert chat.requests[0].messages[0].text == "Capital 0?"


def test_the_manuals_scorer_works(chat, tally):
    chat.drop_in("contains", *blocks("evaluating.md", "python"))
    assert tally("contains") == (1, 1, 0)
