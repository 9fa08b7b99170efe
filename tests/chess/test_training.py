import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import torch

import sparring
from sparring.chess.model.conditions import conditions_at
from sparring.chess.model.model import HumanModel
from sparring.chess.model.network import HumanNetwork
from sparring.chess.model.operations import Groups
from sparring.chess.model.shortlist import Sampling, shortlist_of
from sparring.chess.model.torch_operations import TorchOperations, _sum_rows
from sparring.chess.rules.features import Features
from sparring.chess.rules.games import Games, as_strings
from sparring.chess.rules.positions import positions_at
from sparring.chess.training.selection import plan
from sparring.chess.training.settings import Selection
from sparring.core.errors import SparringError
from sparring.core.peers import Peers
from sparring.games.microrts.game import MicroRTS
from sparring.learning.muon import orthogonalised
from sparring.learning.optimiser import Optimiser
from tests.chess.helpers import pgn_of, random_board, read, styled_games

SMALL = {f"network.{key}": 16 for key in ("position", "move", "candidate", "hidden")}
SMALL |= {"network.blocks": 1, "budget.steps": 16_000, "compute.threads": 2, "games.held_out_games": 0.15}


@pytest.fixture(scope="module")
def styled(tmp_path_factory):
    path = tmp_path_factory.mktemp("games") / "styled.pgn"
    path.write_text(styled_games(200))
    return path


@pytest.fixture(scope="module")
def trained(styled, tmp_path_factory):
    return sparring.chess_train(styled, tmp_path_factory.mktemp("model"), settings=SMALL)


def test_it_learns_each_ratings_style_and_where_blunders_come(trained):
    assert (trained.games, trained.games_learned_from, trained.ratings) == (200, 169, (1100, 2000))
    weak, strong = (sparring.chess_predict("startpos", rating, model=trained.model) for rating in (1150, 1950))
    pushes = [sum(chance for move, chance in found.moves.items() if move[1] == "2") for found in (weak, strong)]
    assert pushes[0] > 0.8 and pushes[1] < pushes[0] - 0.2
    assert weak.outcome["win"] > 0.3 > weak.outcome["draw"]
    quiet, loud = (
        sparring.chess_predict("startpos", 1150, moves=moves, model=trained.model).blunder_probability
        for moves in ("a2a3 h7h6", "e2e4 d7d5 c2c4 f7f5 g2g4 b7b5")
    )
    assert quiet < 0.05 and loud > 0.15


def test_an_interrupted_run_resumes_and_a_finished_one_is_left_alone(styled, trained, tmp_path):
    def interrupt(progress):
        if progress.phase == "learning" and progress.amount > 8000:
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        sparring.chess_train(styled, tmp_path, settings=SMALL, on_progress=interrupt)
    with pytest.raises(SparringError, match="Has its training finished"):
        HumanModel.load(tmp_path)
    seen = []
    resumed = sparring.chess_train(styled, tmp_path, on_progress=seen.append)
    assert min(progress.amount for progress in seen if progress.phase == "learning") > 8000
    assert resumed.held_out["nll"] == pytest.approx(trained.held_out["nll"], abs=0.05)
    weights = (tmp_path / "weights.safetensors").read_bytes()
    assert sparring.chess_train(styled, tmp_path).steps == resumed.steps
    assert (tmp_path / "weights.safetensors").read_bytes() == weights


def test_a_run_refuses_other_games_settings_and_folders(styled, trained, tmp_path):
    run = shutil.copytree(trained.model, tmp_path / "run")
    (tmp_path / "other.pgn").write_text(styled_games(4, seed=1))
    for games, out, settings, cause in [
        (tmp_path / "other.pgn", run, {}, "other games"),
        (styled, run, {"network.blocks": 2}, "network.blocks = 1"),
        (styled, tmp_path, {}, "is not a run"),
        (styled, tmp_path / "new", {"games.least_rating": 2500}, "0 of the 200 read"),
        (styled, tmp_path / "new", {"games.bulet": False}, r"games\.bullet"),
    ]:
        with pytest.raises(SparringError, match=cause):
            sparring.chess_train(games, out, settings=settings)
    assert not (tmp_path / "new").exists()


def test_what_the_games_never_said_is_not_predicted_and_a_seed_repeats(tmp_path):
    (tmp_path / "bare.pgn").write_text(2 * "".join(pgn_of(random_board(seed, 20)) for seed in range(3)))
    runs = [sparring.chess_train(tmp_path / "bare.pgn", tmp_path / name, settings=SMALL) for name in "ab"]
    found, again = (sparring.chess_predict("startpos", time_control="600", model=run.model) for run in runs)
    assert (runs[0].games_learned_from, found.blunder_probability, found.outcome, found) == (2, None, None, again)
    with pytest.raises(SparringError, match="without ratings"):
        sparring.chess_predict("startpos", 1500, model=runs[0].model)


def test_damaged_and_foreign_models_are_named(trained, tmp_path):
    with pytest.raises(SparringError, match="not a chess model"):
        HumanModel.load(MicroRTS.champions / "8x8")
    folder = shutil.copytree(trained.model, tmp_path / "model")
    card = json.loads((folder / "agent.json").read_text())
    for change, cause in [({"version": 2}, "Upgrade"), ({"architecture": {"blocks": 2}}, "safetensors is damaged")]:
        (folder / "agent.json").write_text(json.dumps(card | change))
        with pytest.raises(SparringError, match=cause):
            HumanModel.load(folder)


def test_players_are_capped_and_held_out():
    games, random = Games.empty(30_000, 90_000), np.random.default_rng(0)
    games.headers["plies"] = 3
    names = np.char.add("p", random.integers(2000, size=(30_000, 2)).astype(str)).astype("S48")
    names[:5000, 0], names[5000:10_000, 1], names[10_000:13_000, 0] = b"busy", b"BUSY", b"?"
    games.headers["players"] = names.view(np.uint8).reshape(-1, 2, 48)
    found = plan(games, Selection(games_per_player=500, held_out_players=30), random)
    names, used = np.char.lower(as_strings(games.headers["players"])), found.taught | found.held_out
    assert 450 < used[names == b"busy"].sum() <= 500 and 1800 < used[names[:, ::-1] == b"busy"].sum() <= 2000
    assert used[names == b"?"].mean() > 0.9
    assert not (found.taught.any(1) & found.held_out.any(1)).any()
    assert len(found.held_out_players) == 30
    for name in found.held_out_players:
        theirs = (names == name.encode()).any(1)
        assert theirs.sum() >= 20 and not used[theirs].any()


def test_the_plies_of_chosen_sides():
    games = Games.empty(3, 9)
    games.headers["plies"], games.headers["black_first"] = [3, 3, 3], [False, False, True]
    assert games.plies_of(np.array([[False, True], [True, False], [True, False]])).tolist() == [1, 3, 5, 7]


def test_torch_and_numpy_agree_and_the_fast_gradient_is_torchs(trained):
    model, games = HumanModel.load(Path(trained.model)), read(styled_games(2))[0]
    where = games.locate(np.arange(50))
    features, conditions = Features(positions_at(games, *where)), conditions_at(games, *where)
    do, weights = TorchOperations(torch.device("cpu")), {k: torch.tensor(v) for k, v in model.weights.items()}
    ours = HumanNetwork(model.card.architecture, weights, do)(features, conditions)
    for found, expected in zip(model._network(features, conditions), ours, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-3)
    table = weights["moves"].requires_grad_()
    fast, plain = (
        torch.autograd.grad(f(table, features.of_moves).sin().sum(), table)[0] for f in (do.embed, _sum_rows)
    )
    np.testing.assert_allclose(fast, plain, atol=1e-3)


def test_sampling_the_lesser_candidates_leaves_the_loss_unbiased():
    """At the true logits the mean gradient is 0, though the chances at a glance are wrong."""
    truth, glance = np.array([0.4, 0.2, 0.2, 0.1, 0.05, 0.05]), np.array([0.9, 0.037, 0.03, 0.02, 0.01, 0.003])
    count, random = 200_000, np.random.default_rng(0)
    legal = Groups(np.repeat(np.arange(count), 6), 6 * np.arange(count + 1))
    played = legal.starts[:-1] + random.choice(6, count, p=truth)
    listed = shortlist_of(np.tile(np.log(glance, dtype=np.float32), count), legal, 0.005, Sampling(played, random))
    odds = truth * np.exp(listed.corrections.reshape(count, 6))
    assert (odds / odds.sum(1, keepdims=True)).mean(0) == pytest.approx(truth, abs=0.004)
    assert len(listed.candidates) < 3 * count
    assert set(listed.candidates[listed.voice > -100] % 6) == {0, 1}


def test_muon_evens_out_singular_values_and_its_state_survives():
    matrix = torch.randn(24, 8, generator=torch.Generator().manual_seed(0)) * torch.logspace(-1, 0, 8)
    assert torch.linalg.svdvals(orthogonalised(matrix)).numpy() == pytest.approx(1, abs=0.35)

    def descend(steps, state=None):
        bias, weights = torch.zeros(8, requires_grad=True), torch.zeros(24, 8, requires_grad=True)
        optimiser = Optimiser({"bias": bias, "weights": weights}, Peers(), max_norm=1, matrices=["weights"])
        optimiser.restore(state or {})
        for _ in range(steps):
            optimiser.step((weights + bias - matrix).square().mean(), 0.1)
        return optimiser.state()

    np.testing.assert_equal(descend(3, descend(3)), descend(6))


def test_a_model_names_no_player_and_is_not_scored_on_its_own_games(styled, tmp_path):
    found = sparring.chess_train(styled, tmp_path / "model", settings=SMALL | {"budget.steps": 500})
    assert "w1" not in (tmp_path / "model/agent.json").read_text()
    scored = sparring.chess_score(styled, model=tmp_path / "model")
    assert scored.training_games == found.games_learned_from == 169 and "left out" in scored.training_note
    assert scored.positions == 20 * 31
    (tmp_path / "others.pgn").write_text(styled_games(20, seed=1))
    assert sparring.chess_score(tmp_path / "others.pgn", model=tmp_path / "model").training_note is None
