"""The references are from statsmodels 0.15: `proportion_confint(method="wilson")`, and
`mcnemar(exact=False, correction=False)`."""

import random

import pytest

from aia_plugins.batch.statistics import compare, wilson


def scores(wins, losses, alike=10):
    return [0] * wins + [1] * losses + [1] * alike, [1] * wins + [0] * losses + [1] * alike


def share_called_different(questions, repeats, gain=0.0, trials=1500):
    """Questions differ in how hard they are, so that an arm's answers to one go together."""
    chance = random.Random(1)

    def arm(odds):
        return [sum(chance.random() < each for _ in range(repeats)) / repeats for each in odds]

    different = 0
    for _ in range(trials):
        odds = [chance.uniform(0.2, 0.8) for _ in range(questions)]
        different += compare(arm(odds), arm([each + gain for each in odds])).verdict != "too close to call"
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
        (1, 0, 0.3173105079, "too close to call"),
        (6, 0, 0.01430587844, "better"),
        (7, 1, 0.03389485352, "better"),
        (10, 10, 1.0, "too close to call"),
        (5, 15, 0.02534731868, "worse"),
        (59, 80, 0.07488031404, "too close to call"),
        (121, 59, 3.815135865e-06, "better"),
    ],
)
def test_the_paired_test_agrees_with_the_reference(wins, losses, p_value, verdict):
    found = compare(*scores(wins, losses))
    assert (found.p_value, found.verdict) == (pytest.approx(p_value, rel=1e-9), verdict)


def test_five_questions_decide_nothing():
    assert compare(*scores(5, 0)).verdict == "too close to call"


@pytest.mark.parametrize(("questions", "repeats"), [(30, 1), (150, 1), (40, 3)])
def test_equal_arms_are_called_different_about_one_time_in_twenty(questions, repeats):
    assert 0.035 < share_called_different(questions, repeats) < 0.065


def test_the_questions_that_would_tell_do_so_four_times_in_five():
    # These are the shares of wins and losses that the simulation has with a gain of 20 points.
    needed = compare(*scores(8, 3, 14)).questions_needed
    assert 0.75 < share_called_different(needed, 1, gain=0.2, trials=600) < 0.86


def test_arms_that_never_differ_still_get_a_number_of_questions():
    assert compare(*scores(0, 0)).questions_needed == 160
