import pytest
from scipy.stats import binomtest

from sparring.measure.scores import summarise


@pytest.mark.parametrize(("wins", "games"), [(0, 10), (7, 10), (190, 200), (40, 40)])
def test_distinct_games_get_scipys_wilson_interval(wins, games):
    expected = binomtest(wins, games).proportion_ci(method="wilson")
    for fingerprints in (range(games), None):
        assert summarise([1] * wins + [0] * (games - wins), fingerprints).interval == pytest.approx(expected, abs=1e-6)


def test_repeating_games_does_not_narrow_the_interval():
    assert summarise([1, 0] * 100, [5, 6] * 100).interval == pytest.approx(summarise([1, 0], [5, 6]).interval)


def test_payoffs_that_vary_little_get_a_narrow_interval():
    # 1.96 * 0.1 / sqrt(10,000) either way.
    assert summarise([0.4, 0.6] * 5000).interval == pytest.approx((0.498, 0.502), abs=1e-4)
