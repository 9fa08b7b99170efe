import dataclasses

import numpy as np
import pytest

import sparring
from examples.sticks import Heaps, Sticks
from sparring.core.errors import SparringError


def broken(change):
    class BrokenHeaps(Heaps):
        def step(self, actions):
            step = super().step(actions)
            return step._replace(**change(step))

    game = Sticks()
    game.matches = lambda count, options: BrokenHeaps(game.spec, count)
    return game


@pytest.mark.parametrize("game", [Sticks(), "python:examples.sticks:Sticks", "microrts(max_cycles=60)"])
def test_a_sound_game_passes(game):
    assert sparring.check(game).repeatable


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda s: {"observation": s.observation.astype(float)}, "observation is float64"),
        (lambda s: {"observation": s.observation[:, 1:]}, r"not float32 \(4, 22\)"),
        (lambda s: {"observation": s.observation * np.nan}, "observation is not finite"),
        (lambda s: {"mask": s.mask & False}, "no legal action"),
        (lambda s: {"seat": s.seat + 1}, "a seat is not from 0 to 1"),
        (lambda s: {"payoff": 2 * s.payoff - 1}, "a payoff is not from 0 to 1"),
        (lambda s: {"seconds": -s.seconds}, "seconds ran backwards"),
        (lambda s: {"ended": s.match}, "has ended asks"),
        (lambda s: {"ended": list(s.ended)}, "ended is a list"),
        (lambda s: {"match": s.match * 0}, "asked twice"),
        (lambda s: {"seat": 1 // 0}, r"ZeroDivisionError.*test_conformance.py"),
    ],
)
def test_each_broken_promise_is_named(change, fault):
    with pytest.raises(SparringError, match=fault):
        sparring.check(broken(change))


def test_a_bad_spec_is_named():
    game = Sticks()
    game.spec = dataclasses.replace(game.spec, sides=(0, 0))
    with pytest.raises(SparringError, match="sides"):
        sparring.check(game)


def test_luck_that_does_not_come_from_the_seed_is_noticed():
    random = np.random.default_rng(0)
    assert not sparring.check(broken(lambda s: {"observation": s.observation + np.float32(random.random())})).repeatable
