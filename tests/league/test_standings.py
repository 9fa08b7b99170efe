import numpy as np
import pytest

from sparring.league.event_statistics import EventStatistics
from sparring.league.payoffs import Payoffs
from sparring.league.standings import Standings
from sparring.measure.nash import nash_mixture
from sparring.measure.ratings import evenly_spaced, performance
from sparring.measure.scores import Tally


def standings(scores, games=1000):
    """From each pair's mean score, as wins and losses."""
    results = Payoffs()
    for (player, opponent), score in scores.items():
        results.add(player, opponent, Tally.of((np.arange(games) < round(score * games)).astype(float)))
    names = sorted({name for pair in scores for name in pair})
    return Standings(names, results, names[0])


def test_odds_of_ten_to_one_are_400_points():
    ratings = standings({("b", "a"): 10 / 11, ("c", "b"): 10 / 11}, games=11_000).ratings
    assert ratings.elo == pytest.approx([0, 400, 800], abs=0.5)
    # One link: 1.96 / sqrt(n p (1 - p)) logits. Two independent links: sqrt(2) times that.
    link = 1.96 / (11_000 * 10 / 121) ** 0.5 * 400 / np.log(10)
    assert ratings.margin == pytest.approx([0, link, 2**0.5 * link], rel=0.01)


def test_an_unbeaten_player_has_a_finite_rating_and_a_wide_interval():
    elo, margin = standings({("b", "a"): 1.0}, games=20).ratings
    assert 400 < elo[1] < 1500
    assert margin[1] > 300


@pytest.mark.parametrize("spread", [None, 0.1])
def test_the_intervals_cover_the_truth_95_times_in_100(spread):
    random, truth, names, covered = np.random.default_rng(0), np.array([0, 50, 120, -80]), list("abcd"), []
    for _ in range(150):
        results = Payoffs()
        for i, j in zip(*np.triu_indices(4, 1), strict=True):
            mean = 1 / (1 + 10 ** ((truth[j] - truth[i]) / 400))
            scores = random.normal(mean, spread, 200) if spread else random.random(200) < mean
            results.add(names[i], names[j], Tally.of(scores))
        elo, margin = Standings(names, results, "a").ratings
        covered += (np.abs(elo - truth) <= margin)[1:].tolist()
    assert 0.91 < np.mean(covered) < 0.985


def test_the_nash_mixture_of_a_cycle_leaves_out_the_weak():
    cycle = {("a", "b"): 0.6, ("b", "c"): 0.7, ("c", "a"): 0.8}
    found = standings(cycle | {(name, "d"): 0.9 for name in "abc"}, games=100_000)
    # Each share is in proportion to the lead in the pair that the player is not part of.
    assert found.nash() == pytest.approx({"a": 2 / 6, "b": 3 / 6, "c": 1 / 6}, abs=1e-3)
    assert found.nash(2) == {"a": 1}


def test_relative_population_performance_is_the_value_between_populations():
    # Rock and paper against paper and scissors: a third rock makes the two columns equal.
    assert nash_mixture(np.array([[0, 1], [0.5, 0]]))[1] == pytest.approx(1 / 3)


def test_forgetting_is_the_worst_score_against_a_past_self():
    found = standings({("b", "a"): 0.9, ("c", "b"): 0.8, ("c", "a"): 0.3}, games=100_000).forgetting("abc")
    assert found == {"b": ("a", pytest.approx(0.9, abs=1e-3)), "c": ("a", pytest.approx(0.3, abs=1e-3))}


def test_levels_are_spaced_by_rating_and_not_by_age():
    assert evenly_spaced(np.array([0, 290, 580, 590, 595, 600, 310.0]), 3) in ([0, 1, 5], [0, 6, 5])
    assert evenly_spaced(np.array([0, 1, 2, 900.0]), 4) == [0, 1, 2, 3]


def test_conduct_lists_a_habit_and_not_noise():
    counts = np.random.default_rng(0).poisson([[1, 5, 3], [0, 5, 1]], (400, 2, 3))
    (found,) = EventStatistics().plus(("win", "walk", "bluff"), Tally.of(np.ones(400), 0, counts)).differences()
    assert (found.event, found.own, found.other) == ("bluff", *counts[:, :, 2].mean(0))


def test_a_newcomer_who_scores_three_in_four_is_191_points_up():
    # Odds of 3 are 400 * log10(3) points. The error is 400 / ln(10) / sqrt(4000 * 3 / 16), or 6.3.
    elo, margin = performance(np.full(4000, 100.0), np.tile([1.0, 1, 1, 0], 1000))
    assert (elo, margin) == pytest.approx((291, 1.96 * 6.34), abs=0.5)
