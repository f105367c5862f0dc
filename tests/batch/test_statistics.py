"""The intervals are from statsmodels 0.15, and the p-values are binomial sums in whole numbers."""

import random
from itertools import product

import pytest

from aia_plugins.batch.statistics import Scores, compare, exact_p_value, wilson


def without_errors(hits):
    return Scores(hits, [0] * len(hits))


def scores(wins, losses, alike=10):
    first = [0] * wins + [1] * losses + [1] * alike
    return without_errors(first), without_errors([1] * wins + [0] * losses + [1] * alike)


def share_called_different(questions, repeats, gain=0.0, trials=1500):
    """Questions differ in how hard they are, so that an arm's answers to one go together."""
    chance = random.Random(1)

    def arm(odds):
        return without_errors([sum(chance.random() < each for _ in range(repeats)) for each in odds])

    different = 0
    for _ in range(trials):
        odds = [chance.uniform(0.2, 0.8) for _ in range(questions)]
        found = compare(arm(odds), arm([each + gain for each in odds]), repeats)
        different += found.verdict != "too close to call"
    return different / trials


@pytest.mark.parametrize(
    ("right", "questions", "low", "high"),
    [
        (0, 1, 0.0, 0.793450685623),
        (0, 20, 0.0, 0.161125158053),
        (19, 20, 0.763868806553, 0.991118551199),
        (20, 20, 0.838874841947, 1.0),
        (50, 100, 0.403831530366, 0.596168469634),
        (81, 263, 0.255288519878, 0.366209576983),
        (1200, 1319, 0.893105566748, 0.924074748241),
    ],
)
def test_the_interval_agrees_with_the_reference(right, questions, low, high):
    assert wilson(right / questions, questions) == pytest.approx((low, high), abs=1e-11)


@pytest.mark.parametrize(
    ("wins", "losses", "p_value", "verdict"),
    [
        (1, 0, 1.0, "too close to call"),
        (6, 0, 0.03125, "better"),
        (7, 1, 0.0703125, "too close to call"),
        (10, 10, 1.0, "too close to call"),
        (5, 15, 0.041389465332, "worse"),
        (59, 80, 0.089452314994, "too close to call"),
        (121, 59, 4.4344492638e-06, "better"),
    ],
)
def test_the_paired_test_agrees_with_the_reference(wins, losses, p_value, verdict):
    found = compare(*scores(wins, losses))
    assert (found.p_value, found.verdict) == (pytest.approx(p_value, rel=1e-9), verdict)


def test_gaps_of_several_sizes_have_the_chance_that_counting_gives():
    gaps = [3, 1, -1, 2, 2, 0, 1, -2, 3, 1]
    sums = [
        sum(gap * sign for gap, sign in zip(gaps, signs, strict=True))
        for signs in product((1, -1), repeat=10)
    ]
    assert exact_p_value(gaps) == pytest.approx(sum(abs(each) >= sum(gaps) for each in sums) / len(sums))


@pytest.mark.parametrize(
    ("wrong", "errors", "verdict"), [(0, 20, "no verdict"), (0, 8, "no verdict"), (10, 1, "worse")]
)
def test_no_verdict_comes_from_errors(wrong, errors, verdict):
    right = 20 - wrong - errors
    other = Scores([1] * right + [0] * (20 - right), [0] * (20 - errors) + [1] * errors)
    assert compare(without_errors([1] * 20), other).verdict == verdict


def test_a_win_does_not_come_from_leaving_out_ones_own_errors():
    first = without_errors([0] * 6 + [1] * 6)
    assert compare(first, Scores([1] * 6 + [0] * 6, [0] * 6 + [1] * 6)).verdict == "no verdict"


def test_five_questions_decide_nothing():
    assert compare(*scores(5, 0)).verdict == "too close to call"


@pytest.mark.parametrize(("questions", "repeats"), [(30, 1), (150, 1), (40, 3)])
def test_equal_arms_are_called_different_at_most_one_time_in_twenty(questions, repeats):
    assert 0.01 < share_called_different(questions, repeats) < 0.05


def test_the_questions_that_would_tell_do_so_four_times_in_five():
    # These are the shares of wins and losses that the simulation has with a gain of 20 points.
    needed = compare(*scores(8, 3, 14)).questions_needed
    assert 0.75 < share_called_different(needed, 1, gain=0.2, trials=600) < 0.86


def test_arms_that_never_differ_still_get_a_number_of_questions():
    assert compare(*scores(0, 0)).questions_needed == 200
