import random
import re
from pathlib import Path

import pytest

from aia import ProviderError
from aia.testing import HANG

pytest_plugins = ["aia.testing"]

ANSWERS = {"model-a": "Fair", "model-b": "Best", "model-c": "Poor", "model-d": "Good"}
MERIT = ["Best", "Good", "Fair", "Poor"]


def answers_in(request):
    return re.findall(r'<answer number="\d+">\n(.*)', request.messages[-1].text)


def member(request):
    shown = answers_in(request)
    if request.schema:
        return {"critique": "", "ranking": [shown.index(text) + 1 for text in MERIT if text in shown]}
    return "The final word" if shown else ANSWERS[request.model.name]


def ballots(chat):
    return [request for request in chat.requests if request.schema]


@pytest.fixture(autouse=True)
def council(chat):
    chat.plug_in(Path(__file__).parents[1] / "aia_council.py")
    chat.start(",".join(ANSWERS))
    chat.model.default = member


def test_the_ranking_is_shown_and_the_chief_writes_the_only_answer(chat):
    shown = chat.type("/council", "a question")
    assert re.findall(r"(\d)\.  \S+ \[(.*)\] +mean place (\S+)", shown) == [
        ("1", "model-b", "1.00"),
        ("2", "model-d", "1.67"),
        ("3", "model-a", "2.33"),
        ("4", "model-c", "3.00"),
    ]
    assert (chat.requests[-1].model.name, answers_in(chat.requests[-1])) == ("model-a", MERIT)
    assert chat.stdout == "The final word\n"
    assert [message.text for message in chat.session.transcript] == ["a question", "The final word"]


def test_a_judge_sees_the_others_answers_with_no_names(chat):
    chat.type("/council", "a question")
    assert len(ballots(chat)) == 4
    for request in ballots(chat):
        assert set(answers_in(request)) == set(MERIT) - {ANSWERS[request.model.name]}
        for robot in chat.session.crew:
            assert robot.name not in request.messages[-1].text
            assert robot.model not in request.messages[-1].text


def test_the_order_is_shuffled(chat):
    random.seed(1)
    for _ in range(5):
        chat.type("/council", "a question")
    orders = {tuple(answers_in(request)) for request in ballots(chat) if request.model.name == "model-a"}
    assert len(orders) > 1


def test_one_model_gets_two_stand_ins_and_a_tie_shares_its_place(chat):
    chat.start("model-a")
    chat.model.reply("One", "Two", "Three")
    beaten_by = {"One": "Two", "Two": "Three", "Three": "One"}

    def judge(request):
        first, second = answers_in(request)
        return {"critique": "", "ranking": [2, 1] if beaten_by[first] == second else [1, 2]}

    chat.model.reply(judge, judge, judge)
    shown = chat.type("/council", "a question")
    assert "Skeptic, Pragmatist" in shown
    assert re.findall(r"(\d)\. .* mean place 1.50", shown) == ["1", "1", "1"]


def test_when_the_chief_fails_the_best_ranked_robot_writes(chat):
    chat.model.reply(ProviderError("The server broke."))
    shown = chat.type("/council", "a question")
    assert "[model-a] failed: The server broke." in shown
    assert (chat.requests[-1].model.name, chat.stdout) == ("model-b", "The final word\n")


def test_a_ballot_that_repeats_an_answer_is_left_out(chat):
    chat.model.reply(*[member] * 4, {"critique": "", "ranking": [1, 1, 2]})
    shown = chat.type("/council", "a question")
    assert "ranking is left out: it did not place every answer once." in shown
    assert re.search(r"\[model-c\] +mean place 3.00", shown)


def test_two_answers_are_merged_without_a_ranking(chat):
    chat.model.reply(member, *[ProviderError("The server broke.")] * 2)
    assert "There is no ranking" in chat.type("/council", "a question")
    assert (ballots(chat), answers_in(chat.requests[-1])) == ([], ["Fair", "Good"])


def test_with_no_answer_it_falls_back(chat):
    chat.model.reply(*[ProviderError("The server broke.")] * 4)
    assert "Council failed: The server broke. Falling back" in chat.type("/council", "a question")


def test_a_cancel_ends_it(chat):
    chat.model.reply(HANG)
    chat.type("/council", "a question")
    assert (ballots(chat), chat.session.transcript) == ([], ())
