import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.agents.strategy import StrategyShape, edit_distance, order_built
from sparring.core.protocol import GameSpec, Step
from sparring.play.settings import Strategy
from sparring.play.strategy_conditioning import StrategyConditioning, StrategyPool

SHAPE = StrategyShape(events=("barracks", "light", "ranged"), length=3)
BARRACKS, LIGHT, RANGED = range(3)


def test_edit_distance():
    assert [edit_distance(*pair) for pair in [("kitten", "sitting"), ("", "ab"), ("ab", "ba")]] == [3, 2, 2]


@given(st.lists(st.integers(0, 2), max_size=8))
def test_the_order_is_read_back_from_running_counts(built):
    counts = np.eye(3)[built].cumsum(0).repeat(2, axis=0)
    assert order_built(counts) == built
    assert SHAPE.distances(SHAPE.of_order(built), built) == (0, 0)


def test_the_condition_says_what_is_next_and_what_is_missing():
    z = SHAPE.of_order([BARRACKS, LIGHT, LIGHT, RANGED])
    condition = SHAPE.condition(z[None], np.array([[1, 0, 0]]))[0].tolist()
    assert condition == [1, 1, *[1, 0, 0], *[0, 1, 0], *[0, 1, 0], *[1, 1, 1], *[0, 0, 1, 0], *[0, 1, 1]]
    blank = SHAPE.masked(z[None], np.array([False]), np.array([False]))
    assert not SHAPE.condition(blank, np.array([[1, 0, 0]])).any()


def test_pseudo_rewards_pay_for_each_fall_in_distance():
    spec = GameSpec(name="g", observation_size=1, heads=(1,), events=("other", *SHAPE.events))
    pool = StrategyPool(SHAPE, SHAPE.of_order([BARRACKS, LIGHT])[None], np.ones(1))
    settings = Strategy(share=1, keep_order=1, keep_made=1, order_weight=0.5, made_weight=2)
    conditioning, here = StrategyConditioning(pool, settings, spec, 1, np.random.default_rng(0)), np.zeros(1, int)
    conditioning.begin(here)
    step, rewards = Step(*[None] * 6, np.zeros((1, 2, 4), np.float32), *[None] * 3), []
    for kind in (BARRACKS, RANGED, LIGHT):
        step.tally[0, 0, 1 + kind] += 1
        rewards.append(conditioning.reward_so_far(step, here, here)[0].tolist())
    # The edit distance goes from 2 to 1, 1, 1; the Hamming distance from 2 to 1, 2, 1.
    assert rewards == [pytest.approx(pair) for pair in ([0.5, 2], [0.5, 0], [0.5, 2])]
