"""For each ability, a tiny game that the right model solves and a plain perceptron does not."""

from pathlib import Path

import numpy as np
import pytest

import sparring
from sparring.core.recording import read_recording
from sparring.runs import train
from tests.models import puzzles

QUICK = {"rollout.decisions": 1024, "rollout.matches": 128, "learner.batch": 128, "learner.learning_rate": 0.01}
QUICK |= {"learner.epochs": 2, "network.hidden": [32], "compute.threads": 1, "measure.share": 0}
QUICK |= {"league.snapshots": 1, "league.choosing_share": 0, "league.double_check": False}


@pytest.fixture(autouse=True)
def without_report_or_graph(monkeypatch):
    monkeypatch.setattr(train, "report", lambda *_, **__: "")
    monkeypatch.setattr(train, "add_graph", lambda *_: None)


def solved(game, folder, steps, settings, demos=None):
    """The share of 400 puzzles."""
    run = sparring.train(
        game, folder, recipe="self-play", demos=demos, settings=QUICK | {"budget.steps": steps} | settings
    )
    own = sparring.match(game, run.agent, run.agent, games=400, record=folder / "games")
    return np.mean([each.payoff for each in read_recording(Path(own.recordings[0])).games])


@pytest.mark.parametrize(
    ("game", "steps", "settings"),
    [
        (puzzles.Recall, 30_000, {"network.lstm": 16}),
        (puzzles.Wanted, 10_000, {"network.model": "auto"}),
        (puzzles.Moves, 10_000, {"network.model": "auto"}),
        (puzzles.Corner, 12_000, {"network.model": "auto", "network.blocks": 1}),
    ],
)
def test_only_the_right_model_solves_it(game, steps, settings, tmp_path):
    assert solved(game(), tmp_path / "right", steps, settings) > 0.85
    assert solved(game(), tmp_path / "plain", steps, {"network.model": "perceptron"}) < 0.4


def test_only_a_real_number_is_exact_enough(tmp_path):
    assert solved(puzzles.Aim(), tmp_path / "real", 60_000, {}) > 0.85
    assert solved(puzzles.AimByLevels(), tmp_path / "levels", 20_000, {}) < 0.4  # Seven levels cover 0.3 at most.


def test_only_heads_in_order_can_vary_together(tmp_path):
    """The demos play each pair as often. Heads that are drawn apart then agree one time in four."""
    first = np.arange(2000) % 4
    np.savez(tmp_path / "log.npz", observation=np.ones((2000, 1)), action=np.c_[first, first], seat=0 * first)
    imitating = {"imitation.share": 1, "imitation.learning_rate": 0.02, "imitation.batch": 128, "league.temperature": 1}
    for in_order, (least, most) in {True: (0.95, 1), False: (0.15, 0.35)}.items():
        settings = imitating | {"network.heads_in_order": in_order}
        assert least <= solved(puzzles.Echo(), tmp_path / str(in_order), 15_000, settings, tmp_path / "log.npz") <= most
