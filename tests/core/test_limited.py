from pathlib import Path

import numpy as np
import pytest

import sparring
from sparring.core.errors import SparringError
from sparring.core.limited import under_limits
from sparring.core.limits import Limits, OrderCap
from sparring.core.protocol import Game, GameSpec, Matches, Options
from sparring.core.recording import read_recording
from sparring.games.registry import load_game


class Clock(Game):
    """Both seats see the step's number. The third action is illegal on every seventh step."""

    spec = GameSpec(name="clock", observation_size=1, heads=(3,), kind="real_time")

    def matches(self, count, options):
        return Ticks(self.spec, count)


class Ticks(Matches):
    def start(self, match, seed, players):
        self.steps = -1

    def step(self, actions):
        self.steps += 1
        self.seconds[0] = self.steps / 10
        mask, seen = np.array([[True, True, self.steps % 7 > 0]] * 2), np.full((2, 1), self.steps, np.float32)
        return self.report(np.zeros(2, int), np.arange(2), seen, mask, np.zeros(0, int))


@pytest.mark.parametrize("bound", [0, 1])
def test_a_bound_seat_sees_late_and_changes_its_action_only_so_often(bound):
    limits = Limits(reaction_seconds=0.3, orders=(OrderCap(seconds=1, most=3), OrderCap(seconds=5, most=8)))
    matches = under_limits(Clock(), limits).matches(1, Options())
    matches.bind(np.zeros(1, int), [limits if side == bound else None for side in (0, 1)])
    matches.start(0, 0, [None, None])
    random, step, held, chosen = np.random.default_rng(bound), matches.step(np.zeros(0, int)), None, []
    for number in range(300):
        assert step.observation[[bound, 1 - bound], 0].tolist() == [max(number - 3, 0), number]
        assert step.mask[1 - bound, :2].all()
        actions = np.array([random.choice(np.flatnonzero(mask)) for mask in step.mask])
        chosen.append(actions[bound] != held and step.mask[bound].sum() > 1)
        held, step = actions[bound], matches.step(actions)
    assert [np.convolve(chosen, np.ones(steps)).max() for steps in (10, 50)] == [3, 8]


def test_a_turn_based_game_has_no_limits():
    with pytest.raises(SparringError, match="real-time"):
        under_limits(load_game("openspiel:kuhn_poker"), Limits(reaction_seconds=1))


def test_a_pettingzoo_game_trains_under_limits_and_its_agent_keeps_them(tmp_path):
    game, settings = "pettingzoo:tests.games.pettingzoo.zoo:Counting(rounds=100)", {"game.step_seconds": 0.1}
    (tmp_path / "slow.toml").write_text("[[orders]]\nseconds = 5\nmost = 2")
    sparring.match(game, "random", "random", games=4, record=tmp_path / "demos", settings=settings)
    settings |= {"budget.steps": 3000, "rollout.decisions": 512, "league.snapshots": 1, "measure.share": 0}
    limits, demos = tmp_path / "slow.toml", tmp_path / "demos"
    run = sparring.train(game, tmp_path / "run", demos=demos, limits=limits, settings=settings).run
    (path,) = sparring.match(game, f"{run}/agents/main-000", "random", games=1, record=tmp_path).recordings
    moves = read_recording(Path(path)).moves[0]
    bound, free = (np.count_nonzero(np.diff(moves[moves[:, 0] == seat, 1])) for seat in (0, 1))
    # Ten seconds allow four orders, and the first sets the action.
    assert bound <= 3 < 20 < free
