import json
import random
from itertools import combinations

import pytest

from aia import AnswerValue, Cost, ProviderError
from aia_plugins.batch.cascades import Cascades, Record
from support.batches import doublings, json_lines, number_in

MODELS = {"a": (0.001, 5), "b": (0.002, 7), "top": (0.1, 0)}  # an answer's price, and how often it errs


@pytest.fixture
def evaluate(chat, write):
    def pupil(request):
        number = number_in(request.messages[-1].text)
        if request.model.name not in MODELS:
            return ProviderError("Down.") if request.model.name == "down" else f"Answer: {2 * number}"
        price, every = MODELS[request.model.name]
        return [f"Answer: {2 * number + (every if every and number % every == 0 else 0)}", Cost(price)]

    chat.model.default = pupil
    write("q.jsonl", doublings(30))
    return lambda *flags: chat.command("--eval", "q.jsonl", *flags)


def recommended(result):
    return json_lines(result.stdout)[-1]["recommended"]


def test_the_cheapest_cascade_is_found_with_no_further_request(evaluate, chat):
    result = evaluate("-m", "top,a,b", "--recommend", "--json")
    found = recommended(result)
    assert (found["flags"], found["accuracy"], len(chat.requests)) == ("-m a,b,top --mode cascade", 1, 90)
    assert (found["questions"], found["too_few"], "too few questions" in result.stderr) == (10, True, True)
    assert found["cost"] < found["best_model"]["cost"] == pytest.approx(3)
    assert json.loads(evaluate("--arm", found["flags"], "--json").stdout)["accuracy"] == 1


def test_the_best_model_alone_may_be_the_cheapest(evaluate):
    report = evaluate("-m", "a,top", "--recommend").stdout
    assert "Recommended: -m top\n" in report
    assert "100.0% │" + " " * 55 + "*" in report


def test_the_figures_are_from_questions_that_the_choice_did_not_see(evaluate, chat):
    """Among many models that guess, the one that is chosen has been lucky."""
    chance = random.Random(0)

    def guess(request):
        return [f"Answer: {2 * number_in(request.messages[-1].text) + chance.randrange(2)}", Cost(1)]

    chat.model.default = guess
    *arms, last = json_lines(evaluate("-m", ",".join("cdefghij"), "--recommend", "--json").stdout)
    found = last["recommended"]
    [arm] = [arm for arm in arms if arm["arm"] == found["flags"]]
    assert found["accuracy"] < arm["accuracy"]


def test_a_model_with_no_price_or_no_answers_is_named_and_left_out(evaluate):
    result = evaluate("-m", "top,unpriced,down", "--recommend", "--json")
    assert "-m unpriced, which has no price" in result.stderr
    assert "-m down, which met 30 errors" in result.stderr
    assert recommended(result)["flags"] == "-m top"


def test_the_arms_other_flags_are_among_those_to_paste(evaluate):
    arms = [f"--arm=-t 0 --model {name}" for name in MODELS]
    found = recommended(evaluate(*arms, "--arm=-m a --mode verify", "--limit", "12", "--recommend", "--json"))
    assert found["flags"] == "-m a,b,top --mode cascade -t 0"


def test_with_nothing_to_choose_from_or_on_it_says_so(evaluate, chat):
    assert "single models" in evaluate("--arm=-m a --mode verify", "--recommend").stderr
    assert chat.requests == []
    assert recommended(evaluate("-m", "a,b", "--limit", "1", "--recommend", "--json")) is None


@pytest.mark.parametrize("seed", range(20))
def test_the_search_finds_what_trying_every_cascade_does(seed):
    chance = random.Random(seed)
    records = []
    for skill in (0.5, 0.55, 0.6, 0.6, 0.7, 0.95):
        lines = ["1" if chance.random() < skill else chance.choice(["2", "2", "3", ""]) for _ in range(40)]
        values = [AnswerValue.of(line) if line else None for line in lines]
        records.append(
            Record(values, [line == "1" for line in lines], [skill**9 * chance.random() for _ in lines])
        )

    def tried(first, last):
        right = cost = 0
        for n in range(40):
            values = {records[model].values[n] for model in first}
            agreed = len(values) == 1 and None not in values
            right += records[first[0] if agreed else last].right[n]
            cost += sum(records[model].costs[n] for model in ([*first] if agreed else [*first, last]))
        return right, cost

    crews = [crew for size in (0, 2, 3, 4, 5) for crew in combinations(range(6), size)]
    every = [tried(crew, last) for crew in crews for last in range(6) if last not in crew]
    cascades = Cascades(records)
    single = cascades.figures((5,), 2**40 - 1)
    found = cascades.cheapest(2**40 - 1, single.right, single)
    assert found.cost == pytest.approx(min(cost for right, cost in every if right >= single.right), rel=1e-4)
