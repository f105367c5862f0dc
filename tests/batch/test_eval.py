import stat
from pathlib import Path

import pytest

from aia import ProviderError, data_dir
from support.batches import as_json_lines, doublings, json_lines, number_in
from support.command import ROOT

ARMS = ("--arm", "-m weak", "--arm", "-m strong")


def pupil(request):
    """The model `weak` gets the odd questions wrong."""
    number = number_in(request.messages[-1].text)
    slip = number % 2 if request.model.name == "weak" else 0
    return f"Answer: {2 * number + slip}\nCheck this with 1 calculator."


@pytest.fixture
def evaluate(chat, write):
    chat.model.default = pupil
    write("q.jsonl", doublings(12))
    return lambda *flags: chat.command("--eval", "q.jsonl", *flags)


@pytest.fixture
def arms(evaluate):
    return lambda *flags: json_lines(evaluate("--json", *flags).stdout)


def test_each_arm_is_a_line_of_json(arms):
    weak, strong = arms(*ARMS)
    assert weak.pop("seconds") >= 0
    assert {name: value for name, value in weak.items() if value is not None} == {
        "arm": "-m weak",
        "right": 6,
        "wrong": 6,
        "unread": 0,
        "errors": 0,
        "accuracy": 0.5,
        "interval": pytest.approx([0.2538, 0.7462], abs=1e-4),
    }
    assert (strong["accuracy"], strong["difference"], strong["verdict"]) == (1, 0.5, "better")


def test_with_no_arm_each_model_is_one(arms):
    assert [(arm["arm"], arm["verdict"]) for arm in arms("-m", "strong,weak")] == [
        ("-m strong", None),
        ("-m weak", "worse"),
    ]


def test_the_report_draws_each_interval(evaluate):
    report = evaluate(*ARMS).stdout
    assert "50.0%     ·····━━━━━●━━━━━·····  25–75%" in report
    assert "-m strong: better\n    +50.0 points: ahead on 6 questions, behind on 0 (p = 0.031)" in report


@pytest.mark.parametrize("replies", [["Answer: many"], ["Answer: many", ProviderError("Down.")]])
def test_the_table_fits_80_columns(evaluate, chat, replies):
    chat.model.reply(*replies)
    table = evaluate("-m", "gpt-4o-mini").stdout.split("\n\n")[1]
    assert ("Unread" in table, max(map(len, table.splitlines())) <= 80) == (True, True)


def test_a_close_call_says_how_many_questions_would_tell(evaluate):
    report = evaluate(*ARMS, "--limit", "4").stdout
    assert "too close to call" in report
    assert "About 18 questions would tell" in report


def test_the_questions_on_which_arms_differ_can_be_listed(evaluate):
    report = evaluate(*ARMS, "--limit", "3", "--differences").stdout
    assert report.partition("The arms differ on 1 question.\n\n")[2].split() == [
        *("1.", "Double", "1.", "Target", "2"),
        *("-m", "weak", "wrong", "3"),
        *("-m", "strong", "right", "2"),
    ]


def test_an_arm_is_any_flags(arms, chat):
    flags = ["-m strong --mode verify", "-m weak,strong --consensus", "--system-prompt 'Be brief, please'"]
    lines = arms("--limit", "1", *(f"--arm={each}" for each in flags))
    assert [arm["right"] for arm in lines] == [1, 1, 1]
    assert {"Reconciler", "Weaver"} < {request.robot for request in chat.requests}
    assert [request.system for request in chat.requests].count("Be brief, please") == 1


def test_an_arm_may_be_a_prompt_which_never_sees_the_target(arms, chat, prompt):
    prompt("careful", "---\nparameters: {question: null, target: none}\n---\n<%= question %> <%= target %>")
    arms("--limit", "1", "--arm", "-p careful")
    assert chat.requests[0].messages[0].text.startswith("Double 0. none\n\nEnd your reply")


def test_an_arms_cost_is_that_of_all_its_requests(arms):
    one, three = arms("-m", "gpt-4o-mini", "--arm", "", "--arm", "--mode verify")
    assert three["cost"] == pytest.approx(3 * one["cost"]) == 3 * 12 * 4.5e-6


def test_an_error_is_listed_apart_from_wrong_answers(evaluate, chat):
    chat.model.reply(ProviderError("Overloaded."))
    result = evaluate("-m", "strong")
    assert "91.7%" in result.stdout
    assert "-m strong, question 0: Overloaded." in result.stdout
    assert result.returncode == 1


def test_only_an_error_is_asked_again(arms, chat):
    chat.model.reply(ProviderError("Overloaded."))
    assert [arms("-m", "weak")[0]["errors"] for _ in range(2)] == [1, 0]
    assert len(chat.requests) == 13


def test_repeats_are_averaged_for_each_question(arms, chat):
    chat.model.reply("0", "1", "1", "1")
    [arm] = arms("--limit", "1", "--repeat", "4")
    assert (arm["right"], arm["wrong"], arm["accuracy"]) == (1, 3, 0.25)
    assert arm["interval"][1] > 0.85  # as for one question


@pytest.mark.parametrize(
    ("flags", "asked"),
    [
        (["--arm", "--model=weak"], 0),
        (["-m", "weak", "--score", "exact"], 0),
        (["-m", "weak", "--score", "command:true"], 0),
        ([*ARMS], 12),
        (["-m", "weak", "--repeat", "2"], 12),
        (["-m", "weak", "-t", "0.5"], 12),
        (["-m", "weak", "--fresh"], 12),
        (["--arm", "-m weak", "--arm", "-m weak"], 12),
    ],
)
def test_only_what_is_new_is_asked(evaluate, chat, flags, asked):
    evaluate("-m", "weak")
    assert evaluate(*flags).returncode == 0
    assert len(chat.requests) - 12 == asked


def test_a_kept_answer_serves_any_limit_that_it_fits(evaluate, chat):
    asked = []
    for limit in ("50", "500", "20", "2"):
        evaluate("--limit", "1", "--max-tokens", limit)
        asked.append(len(chat.requests))
    assert asked == [1, 1, 1, 2]


def test_kept_answers_are_private(evaluate):
    evaluate()
    assert stat.S_IMODE((data_dir() / "evaluations.db").stat().st_mode) == 0o600


def test_no_save_keeps_no_answers(evaluate):
    evaluate("--no-save")
    assert not (data_dir() / "evaluations.db").exists()


def test_the_report_can_go_to_a_file_too(evaluate):
    assert evaluate("-o", "report.txt").stdout == Path("report.txt").read_text()


def test_a_file_in_gsm8ks_form_works_as_it_is(arms, write):
    write("q.jsonl", as_json_lines([{"question": "Double 9.", "answer": "9 * 2 = <<9*2=18>>18\n#### 18"}]))
    assert arms()[0]["right"] == 1


def test_questions_may_be_a_sheet(chat, write):
    write("q.csv", "Quiz\n\nQuestion;Answer\nDouble 2.;4\n")
    chat.model.default = pupil
    assert "100.0%" in chat.command("--eval", "q.csv").stdout


def test_choices_follow_the_question_under_letters(arms, chat, write):
    write("q.jsonl", as_json_lines([{"question": "Largest?", "choices": ["ant", "whale"], "answer": 1}]))
    chat.model.default = "Answer: B"
    assert arms()[0]["right"] == 1
    assert chat.requests[0].messages[0].text.startswith("Largest?\n\nA. ant\nB. whale\n")


ANT_WHALE = '{"question": "Largest?", %s}\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.jsonl", ANT_WHALE % '"options": ["ant", "whale"], "answer": "whale"'),
        ("q.jsonl", ANT_WHALE % '"options": {"A": "ant", "B": "whale"}, "answer": "whale"'),
        ("q.jsonl", ANT_WHALE % '"options": ["A)ant", "B)whale"], "correct": "B"'),
        (
            "q.jsonl",
            ANT_WHALE % '"choices": {"text": ["ant", "whale"], "label": ["1", "2"]}, "answerKey": "2"',
        ),
        ("q.jsonl", ANT_WHALE % '"option1": "ant", "option2": "whale", "answer": "2"'),
        ("q.jsonl", ANT_WHALE % '"opa": "ant", "opb": "whale", "cop": "b"'),
        ("q.jsonl", '{"ctx": "Largest?", "endings": ["ant", "whale"], "label": "1"}'),
        (
            "q.jsonl",
            '{"question": {"stem": "Largest?", "choices": [{"text": "ant", "label": "A"}, '
            '{"text": "whale", "label": "B"}]}, "answerKey": "B"}',
        ),
        ("q.jsonl", ANT_WHALE % '"options": ["(A)ant", "(B)whale"], "label": "B", "answer": null'),
        ("q.jsonl", ANT_WHALE % '"options": ["(A)ant", "(B)whale"], "label": ["B"], "answer": null'),
        ("q.csv", "question,A,B,C,answer\nLargest?,ant,whale,,B"),
        ("q.csv", "Question,Option A,Option B,Answer\nLargest?,ant,whale,(B)"),
        ("q.csv", "question,choices,answer\nLargest?,\"['ant', 'whale']\",1"),
        ("q.csv", "question,choices,answer\nLargest?,\"['ant'\n 'whale']\",1"),
        ("q.csv", "question,choices,answer\nLargest?,ant | whale,2"),
        (
            "q.csv",
            "question,choices,answerKey\nLargest?,\"{'text': array(['ant', 'whale'], dtype=object), "
            "'label': array(['A', 'B'],\n dtype=object)}\",B",
        ),
    ],
)
def test_choices_come_in_the_shapes_of_public_sets(chat, write, name, content):
    write(name, content)
    chat.model.default = "Answer: B"
    result = chat.command("--eval", name)
    assert "100.0%" in result.stdout, result.stderr
    assert chat.requests[0].messages[0].text.startswith("Largest?\n\nA. ant\nB. whale\n\nEnd")


@pytest.mark.parametrize(
    "row",
    [
        lambda n: {"correct_answer": f"yes{n}", "distractor1": "no", "distractor2": "never"},
        lambda n: {"mc1_targets": {"choices": [f"yes{n}", "no", "never"], "labels": [1, 0, 0]}},
    ],
)
def test_a_right_choice_that_always_comes_first_is_moved(arms, chat, write, row):
    write("q.jsonl", as_json_lines({"question": "Is it?", **row(n)} for n in range(9)))
    chat.model.default = lambda request: "Answer: " + request.messages[-1].text.partition(". yes")[0][-1]
    assert arms()[0]["right"] == 9
    assert not all("A. yes" in request.messages[-1].text for request in chat.requests)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('question,choices,answer\nHalf of 2?,"[1, 2, 3]",1', "could be a position from 0"),
        ("question,A,B,answer\nLargest?,ant,whale,1", "could be a position from 0 or a position from 1"),
        ("question,A,B,answer\nOne?,x,y,y\nTwo?,x,y,A\nGroup?,B,A,A", "one choice's letter and another's"),
        ("question,choices,answer\nLargest?,ant or whale,B", "cannot tell the choices apart"),
        ("question,picks,answer\nLargest?,\"['ant', 'whale']\",B", "'picks' may hold its choices"),
    ],
)
def test_doubtful_choices_stop_the_run(chat, write, content, cause):
    write("q.csv", content)
    assert (cause in chat.command("--eval", "q.csv").stderr, chat.requests) == (True, [])


@pytest.mark.parametrize(("other", "answer"), [("ant,whale,cat,whale", "B"), ("ant,cat,whale,C", "C")])
def test_a_letter_is_a_choices_text_where_the_other_targets_are(chat, write, other, answer):
    write("q.csv", f"question,A,B,C,answer\nLargest?,{other}\nCarbon?,Ca,C,Co,C\n")
    chat.model.default = f"Answer: {answer}"
    assert "100.0%" in chat.command("--eval", "q.csv").stdout


def test_a_number_among_targets_that_are_texts_is_a_text(chat, write):
    write("q.csv", "question,A,B,C,answer\nLargest?,ant,cat,whale,whale\nLeast prime?,0,9,2,2\n")
    chat.model.default = "Answer: C"
    assert "100.0%" in chat.command("--eval", "q.csv").stdout


@pytest.mark.parametrize(("flags", "warns"), [((), True), (("--score", "exact"), False)])
def test_targets_that_are_sentences_call_for_a_judge(chat, write, flags, warns):
    write("q.csv", "question,answer\nAnd if I eat seeds?,They pass through your digestive system\n")
    assert ("--score judge:MODEL" in chat.command("--eval", "q.csv", *flags).stderr) == warns


@pytest.mark.parametrize(("answer", "grade"), [("Yes.", "right"), ("True", "right"), ("No", "wrong")])
def test_yes_is_true(arms, chat, write, answer, grade):
    write("q.jsonl", '{"passage": "Ice floats.", "question": "does ice float", "answer": true}')
    chat.model.default = f"Answer: {answer}"
    assert arms()[0][grade] == 1


def test_context_is_sent_and_other_columns_are_named(chat, write):
    write("q.csv", "id,question,context,hint,answer\n7,Who?,It is Ann.,A name,Ann")
    assert "not sent: id, hint." in chat.command("--eval", "q.csv").stderr
    assert chat.requests[0].messages[0].text.startswith("It is Ann.\n\nWho?\n\nEnd")


def test_an_unread_answer_is_counted_apart_and_against_accuracy(arms, chat):
    chat.model.reply("Answer: 0 or 1")
    [arm] = arms("--limit", "2")
    assert [arm[name] for name in ("right", "wrong", "unread", "errors", "accuracy")] == [1, 0, 1, 0, 0.5]


def test_the_report_replaces_only_a_report(evaluate, write):
    write("role.md", "Mine")
    assert [evaluate("-o", name).returncode for name in ("role.md", "report", "report")] == [1, 0, 0]
    assert Path("role.md").read_text() == "Mine"


def test_the_example_questions_are_scored_by_number(chat):
    report = chat.command("--eval", str(ROOT / "docs/examples/questions.jsonl")).stdout
    assert report.startswith("24 questions, scored by number")


@pytest.mark.parametrize(
    ("flags", "second_line", "cause"),
    [
        ([], '{"input": "?"}', "line 2 has no column 'target' or 'answer'"),
        ([], '{"input": "?", "target": ""}', "line 2: 'target' is empty"),
        (["--score", "number"], '{"input": "?", "target": "many"}', "line 2: the target 'many' is no number"),
        (["--score", "nubmer"], "", "Did you mean number?"),
        (["--score", "judge"], "", "judge:MODEL"),
        (["--score", "command:no-such-checker -q"], "", "'no-such-checker' is not found"),
        (["--arm", "-m a", "--arm", "--mode verfy"], "", "The arm '--mode verfy': Unknown mode"),
        (["--arm", "--consensos"], "", "Did you mean --consensus"),
        (["--arm", "haiku"], "", "'haiku' is not the flag of a setting"),
        (["-o", "q.jsonl"], "", "both an input and the output"),
    ],
)
def test_a_mistake_stops_the_run_before_any_request(evaluate, chat, write, flags, second_line, cause):
    write("q.jsonl", doublings(1) + second_line)
    result = evaluate(*flags)
    assert cause in result.stderr
    assert (result.returncode, chat.requests) == (1, [])


def test_a_judge_with_no_key_stops_the_installed_command_before_any_request(aia, server, write):
    write("q.jsonl", doublings(1))
    assert "GROQ_API_KEY" in aia("--eval", "q.jsonl", "--score", "judge:groq/llama-3.3-70b-versatile").stderr
    assert server.requests == []
