import numpy as np
import pytest

from sparring.agents.coaching import CoachShape
from sparring.core.protocol import GameSpec, Step
from sparring.play.reward_shaping import RewardShaper
from sparring.play.settings import Coach, PlaySettings, Reward


def shaper_for(sides, coach=None, **reward):
    spec = GameSpec(name="g", observation_size=1, heads=(1,), sides=sides, events=("win", "gold", "ranged"))
    reward = Reward(**{"payoff": 0, "weights": {"win": 1, "gold": 0.1}} | reward)
    settings = PlaySettings(reward=reward, coach=Coach(share=1, changed=1))
    shaper = RewardShaper(spec, settings, {"ranged": 2}, coach, 1, np.random.default_rng(1))
    shaper.begin(np.zeros(1, int))
    return shaper


def paid(shaper, tally, team_spirit=1.0, seconds=0, payoff=None):
    ended = np.zeros(int(payoff is not None), int)
    standing = np.float32([seconds]), np.float32([tally]), np.float32([payoff or 0]), np.array([False]), None
    shaper.count(Step(None, None, None, None, ended, *standing), team_spirit)
    return shaper.so_far[0].tolist()


@pytest.mark.parametrize(("zero_sum", "expected"), [(True, 1 + 0.1 * (5 - 3) + 2), (False, 1 + 0.1 * 5 + 2)])
def test_reward_is_events_times_weights_and_a_members_bonus_is_its_own(zero_sum, expected):
    assert paid(shaper_for((0, 1), zero_sum=zero_sum), [[1, 5, 1], [0, 3, 7]])[0] == pytest.approx(expected)


def test_team_spirit_shares_reward_within_a_side_and_the_whole_sums_to_zero():
    rewards = paid(shaper_for((0, 0, 1, 1)), [[0, gold, 0] for gold in (10, 30, 2, 6)], team_spirit=0.25)
    # 0.75 * 1 of its own, 0.25 * 2 of its side's mean, less the other side's mean of 0.4.
    assert (rewards[0], sum(rewards)) == pytest.approx((0.85, 0))


def test_a_change_of_team_spirit_does_not_pay_the_past_again():
    shaper, tally = shaper_for((0, 0, 1, 1)), [[0, gold, 0] for gold in (10, 30, 2, 6)]
    assert paid(shaper, tally, team_spirit=0) == paid(shaper, tally, team_spirit=1)


def test_shaping_fades_with_time_but_the_outcome_does_not():
    shaper = shaper_for((0, 1), half_life_seconds=60, payoff=5)
    paid(shaper, [[0, 10, 0], [0, 0, 0]], seconds=60)
    assert paid(shaper, [[1, 20, 0], [0, 0, 0]], seconds=120, payoff=1) == pytest.approx([0.5 + 0.25 + 1 + 5, -5.75])


def test_a_coach_multiplies_only_its_own_sides_events():
    coach = CoachShape(events=("gold",), most=3)
    shaper = shaper_for((0, 1), coach=coach)
    first, second = shaper.multipliers(np.zeros(2, int), np.arange(2))[:, 0].tolist()
    assert first != second
    assert paid(shaper, [[0, 10, 0], [0, 40, 0]]) == pytest.approx([first - 4, 4 * second - 1])


def test_coaches_are_drawn_over_the_whole_range():
    drawn = CoachShape(events=("a", "b"), most=3).draw(20_000, 0.75, 0.4, np.random.default_rng(0))
    shares = [(drawn == 1).mean(), (drawn == 0).mean(), (drawn == 3).mean(), (drawn == 1).all(1).mean()]
    assert shares == pytest.approx([0.7, 0.1, 0.1, 0.25 + 0.75 * 0.6**2], abs=0.01)
