import pytest
from scipy.stats import binomtest

from sparring.measure.scores import score_interval


@pytest.mark.parametrize(("wins", "games"), [(0, 10), (7, 10), (190, 200), (40, 40)])
def test_distinct_games_get_scipys_wilson_interval(wins, games):
    expected = binomtest(wins, games).proportion_ci(method="wilson")
    assert score_interval([1] * wins + [0] * (games - wins), range(games)) == pytest.approx(expected, abs=1e-6)


def test_repeating_games_does_not_narrow_the_interval():
    assert score_interval([1, 0] * 100, [5, 6] * 100) == pytest.approx(score_interval([1, 0], [5, 6]))
