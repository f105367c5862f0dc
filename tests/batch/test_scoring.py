import json
import sys
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aia import EvalCase
from aia_plugins.batch.scorers import grade
from support.batches import as_json_lines
from support.examples import blocks

RIGHT, WRONG, UNREAD = True, False, None
CITIES = "Which?\n\nA. Rome\nB. Paris\nC. Oslo"


def graded(target, reply, question="?", kind=""):
    return grade(EvalCase(question, target, reply, ""), kind)


@pytest.mark.parametrize(
    ("target", "line", "expected"),
    [
        *[("18", line, RIGHT) for line in ["18", "$18.00", "**18**.", "18 eggs", "18kg", "x = 18", "36 / 2"]],
        *[("18", line, RIGHT) for line in [r"\(\boxed{18}\)", r"$18 \text{ cm}^2$", "18 miles per hour"]],
        *[("18", line, WRONG) for line in ["19", "-18", "–18", "180", "18 million", "18½", "18²", "18/5"]],
        *[
            ("18", line, UNREAD)
            for line in ["", "unknown", "18 or 19", "18k", "18 M", "$18 m", "18!", "(18)"]
        ],
        *[("18", line, UNREAD) for line in ["not 18", "18 Millionen", "18π", "18 tenths", "18x", "18,5"]],
        *[("18", line, UNREAD) for line in ["18 days to lay 3 eggs", "18 and a half", "18万", "< 18", "18+"]],
        ("9 * 2 = <<9*2=18>>18\n#### 1,200", r"$\boxed{1{,}200}$", RIGHT),
        ("-3", "−3", RIGHT),
        ("-0.5", "-½", RIGHT),
        ("-4", "-2^2", RIGHT),
        ("0.75", r"\dfrac34", RIGHT),
        ("1.5", r"$1\frac{1}{2}$ cups", RIGHT),
        ("1200", "1\u202f200 euros", RIGHT),
        ("1200", "1, 200", UNREAD),
        ("1200", "\n1\n200", UNREAD),
        ("1024", "2^10", RIGHT),
        ("300000000", r"3 \times 10^{8} m/s", RIGHT),
        ("1e-05", ".00001", RIGHT),
        ("9007199254740993", "9007199254740992", WRONG),
        ("20", "20%", RIGHT),
        ("0.25", "25%", RIGHT),
        ("25%", "1/4", RIGHT),
        ("0.25", "0.25%", UNREAD),
        ("5", "500%", WRONG),
        ("$5", "5 dollars", RIGHT),
        ("$5", "5 cents", UNREAD),
        ("5 mW", "5 MW", UNREAD),
        ("02134", "2134", WRONG),
        ("2,5,7", "2, 5, 7", RIGHT),
        ("2,5,7", "7", WRONG),
        (r"2\sqrt{3}", "2√3", RIGHT),
        (r"\sqrt{23}", r"\sqrt23", WRONG),
        ("New York", '"new  york".\nThough some say Albany.', RIGHT),
        ("Newton’s law", "Newton's law", RIGHT),
        ("York", "New York", WRONG),
        ("C++", "C", WRONG),
        ("A*", "A", WRONG),
    ],
)
def test_an_answer_line_is_one_value_or_unread(target, line, expected):
    assert graded(target, f"It may be 18.\nAnswer: {line}") is expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        *[(line, RIGHT) for line in ["B", "**(b)**", "$B$", "Option B", "B. Paris", "B (Paris)", "Paris"]],
        *[(line, RIGHT) for line in ["The correct answer is B.", "**B**. Paris", "(B) paris", "B - Paris"]],
        *[(line, WRONG) for line in ["A", "Rome", "C) Oslo"]],
        *[(line, UNREAD) for line in ["B, C", "(B) or (C)", "B. Rome", "Berlin", "B is wrong", "not B", "Z"]],
    ],
)
def test_a_choice_is_a_letter_with_at_most_its_own_text(line, expected):
    assert graded("B", f"Not (A).\nAnswer: {line}", CITIES) is expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Answer: 17\nNo, wait.\n**Final Answer:** 18\n\nWith 3 hens it would be 20.", RIGHT),
        ("**Answer: 18**", RIGHT),
        ("**Answer**: **18**", RIGHT),
        ("### Answer:\n\n\\[\n\\boxed{18}\n\\]\n\nThat is 2 a day.", RIGHT),
        ("It is 9 times 2. Answer: 18", RIGHT),
        ("So $\\boxed{18}$ eggs, from 3 hens.", RIGHT),
        ("So $\\boxed{18}$ million.", WRONG),
        ("Either $\\boxed{17}$ or $\\boxed{18}$.", UNREAD),
        ("She has 9, so 18.", RIGHT),
        ("9 * 2 = **$18** a day.", RIGHT),
        ("She has 18 more eggs than he.", RIGHT),
        ("It is 18. Thousands agree.", RIGHT),
        ("About 18 million people live there.", WRONG),
        ("It is 3 / 18.", WRONG),
        ("It is minus 18.", UNREAD),
        ("It is 2,5,18", UNREAD),
        ("It is between 10 and 18.", UNREAD),
        ("It takes 18 and a half days.", UNREAD),
        ("No idea.", UNREAD),
    ],
)
def test_the_value_is_found_in_the_reply(reply, expected):
    assert graded("18", reply) is expected


def test_exact_compares_only_the_text():
    assert [graded("1200", f"Answer: {line}", kind="exact") for line in ("1200.", "1,200")] == [RIGHT, WRONG]


def test_under_number_a_target_may_be_a_worked_solution():
    assert graded("Twice 9 is 18.", "Answer: 18", kind="number") is RIGHT


@st.composite
def written_values(draw):
    """A line, and the value that it has. That is `None` if it is no one rational number."""
    a, b, c = (draw(st.integers(1, 12) | st.sampled_from([100, 200, 1000])) for _ in range(3))
    n = b % 9
    forms = [
        *[(form, a) for form in (f"{a}", f"{a:,}", f"{a}.0", f"${a}", f"{a} eggs")],
        *[(form, Fraction(a, b)) for form in (f"{a}/{b}", f"{a} / {b}", rf"\frac{{{a}}}{{{b}}}")],
        *[(form, a + Fraction(1, 2)) for form in (f"{a}½", f"{a} 1/2", f"{a}.5", f"{a} and a half")],
        *[(form, a * 10**6) for form in (f"{a} million", f"{a}M", f"{a} mn", f"{a} × 10⁶", f"{a}e6")],
        *[(form, a**n) for form in (f"{a}^{n}", f"{a}^{{{n}}}", f"{a}{'⁰¹²³⁴⁵⁶⁷⁸'[n]}")],
        *[(f"{a} {word}", a * factor) for word, factor in [("dozen", 12), ("grand", 1000), ("squared", a)]],
        (f"{a} + {b}", a + b),
        (f"{a} x {b}", a * b),
        (f"{a}/{b}/{c}", Fraction(a, b * c)),
        (f"{a} thirds", Fraction(a, 3)),
        *[(f"{a}{between}{b + a}", None) for between in (", ", " or ", " to ", "–", "; ", ":", " ± ")],
        *[(form, None) for form in (f"{a}√7", rf"{a}\pi", f"{a} pi", f"{a}i", f"not {a}", f"more than {a}")],
    ]
    line, value = draw(st.sampled_from(forms))
    if (sign := draw(st.sampled_from(["", "", "-", "−", "–"]))) and value is not None:
        line, value = sign + line, b - a if " + " in line else -value
    wrapper = draw(st.sampled_from(["@", "@.", "**@**", "$@$", r"\boxed{@}", r"\(@\).", "`@`"]))
    return wrapper.replace("@", line), value, [a, b, c, a + b, -a, n, 1, 2, 10, Fraction(a, b)]


@settings(max_examples=600, derandomize=True)
@given(written_values())
def test_no_answer_line_is_right_for_a_target_of_another_value(written):
    line, value, targets = written
    for target in targets:
        assert not graded(str(target), f"Answer: {line}") or target == value
    assert value is None or graded(str(value), f"Answer: {line}") is not WRONG


@settings(max_examples=300, derandomize=True)
@given(
    st.text("ab B15,./-*$\\{}()'½²", min_size=1).map(str.strip).filter(bool), st.sampled_from(["", "exact"])
)
def test_equal_text_is_always_the_same_value(text, kind):
    assert graded(text, f"Answer: {text}", CITIES, kind) is RIGHT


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


@pytest.mark.parametrize(
    ("code", "expected"), [("import not_there", (0, 0, 2)), ("assert 'Paris' in input()", (1, 1, 0))]
)
def test_a_scorer_that_crashes_is_an_error_and_a_failed_assertion_is_not(tally, write, code, expected):
    write("check.py", code)
    assert tally(f"command:{sys.executable} -S check.py") == expected


def test_the_scorers_service_by_name_still_works(chat, tally):
    service = 'Service("eval.scorers", {"has": lambda session, case: case.target in case.answer})'
    chat.drop_in("has", f"from aia import *\n@hookimpl\ndef aia_services():\n    return [{service}]")
    assert tally("has") == (1, 1, 0)


def test_only_the_first_three_scorers_ask_for_an_answer_line(chat, tally):
    tally("command:true")
    assert chat.requests[0].messages[0].text == "Capital 0?"


def test_the_manuals_scorer_works(chat, tally):
    chat.drop_in("contains", *blocks("evaluating.md", "python"))
    assert tally("contains") == (1, 1, 0)


def test_choices_may_stand_in_the_questions_line():
    assert graded("B", "Answer: B) Paris", "Which? A) Rome B) Paris") is RIGHT
