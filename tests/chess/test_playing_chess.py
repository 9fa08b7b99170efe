"""Chess as a `Game`, and personal models."""

import io
import json
from pathlib import Path

import chess
import chess.pgn
import numpy as np
import pytest
import torch

import sparring
from sparring.chess.boards import as_move, own_move, positions_of
from sparring.chess.commands.inputs import load_model
from sparring.chess.engines import stockfish
from sparring.chess.game import Chess
from sparring.chess.rules.features import Features
from sparring.chess.rules.views import positions_in
from sparring.core.errors import SparringError
from sparring.core.protocol import Options
from sparring.models.devices import Device
from sparring.models.protocol import Inputs
from sparring.models.torch_agent import trainable
from sparring.runs.players import find_player
from tests.chess.helpers import pgn_of, random_board
from tests.helpers import act

QUICK = {"budget.steps": 600, "rollout.decisions": 300, "rollout.matches": 8, "rollout.cutoff_seconds": 12}
QUICK |= {"learner.batch": 128, "league.snapshots": 1, "measure.share": 0, "compute.threads": 1}


def test_games_end_as_python_chess_says_and_the_view_is_the_models():
    matches, random, endings = Chess().matches(1, Options()), np.random.default_rng(0), set()
    for seed in range(40):
        matches.start(0, seed, (None, None))
        board, step = chess.Board(), matches.step(np.zeros(0, int))
        while not len(step.ended):
            assert not (board.is_game_over() or board.is_repetition() or board.is_fifty_moves())
            assert (step.seat[0], step.mask.sum()) == (not board.turn, board.legal_moves.count())
            if board.ply() in (0, 5, 16, 17, 60):
                ours, theirs = Features(positions_in(step.observation)), Features(positions_of([board]))
                assert np.array_equal(ours.of_positions.rows, theirs.of_positions.rows)
            action = random.integers(step.mask.sum()) if seed % 8 else 0
            board.push(as_move(int(matches.legal(0)[action]), board.turn))
            step = matches.step(np.array([action]))
        outcome = board.outcome(claim_draw=True)
        endings.add(outcome.termination.name)
        assert step.payoff[0] == {True: 1, False: 0, None: 0.5}[outcome.winner]
    assert endings >= {"CHECKMATE", "INSUFFICIENT_MATERIAL", "THREEFOLD_REPETITION", "FIFTY_MOVES"}


def test_the_champion_is_the_human_model_whether_it_acts_or_learns():
    matches, agent = Chess().matches(1, Options()), find_player(Chess(), "champion(rating=1200)").policy
    matches.start(0, 0, (None, None))
    matches.step(np.zeros(0, int))
    step = matches.step(np.flatnonzero(matches.legal(0) == own_move(chess.Move.from_uci("e2e4"), True)))
    people = sparring.chess_predict("startpos", 1200, moves="e2e4", time_control="600+0").moves
    expected = np.array([people[as_move(move, False).uci()] for move in matches.legal(0).tolist()])
    out = act(agent, step.observation.repeat(400, 0), step.mask.repeat(400, 0))
    assert np.bincount(out.action[:, 0], minlength=20) / 400 == pytest.approx(expected, abs=0.003)
    agent = agent.at_temperature(1)
    out = act(agent, step.observation, step.mask)
    learned = trainable(agent.architecture, agent.weights, Device(torch.device("cpu"))).evaluate(
        Inputs(torch.tensor(step.observation), torch.tensor(step.mask)), torch.tensor(out.action)
    )
    assert learned.log_probability.item() == pytest.approx(out.log_probability[0, 0], abs=1e-4)
    assert learned.value.item() == pytest.approx(out.value[0], abs=1e-4)


def test_the_league_starts_from_people_and_its_agent_serves_every_command(tmp_path):
    report = sparring.train("chess", tmp_path / "run", settings=QUICK)
    assert report.scores["random"]["score"] > 0.8
    parent, child = load_model(None), load_model(report.run)
    assert 0 < np.abs(parent.weights["weigh.head"] - child.weights["weigh.head"]).max() < 0.01
    assert next(iter(sparring.chess_predict("startpos", 1500, model=report.run).moves)) == "e2e4"
    assert sparring.train("chess", tmp_path / "run", settings={"budget.steps": 900}).steps >= 900
    found = sparring.match("chess", report.run, "random", games=2, record=tmp_path / "games")
    game = chess.pgn.read_game(io.StringIO(Path(found.recordings[0]).read_text("utf-8")))
    assert (game.headers["Black"], game.headers["Result"]) == ("random", game.end().board().result(claim_draw=True))
    with pytest.raises(SparringError, match="sparring chess train"):
        sparring.train("chess", tmp_path / "other", demos=tmp_path / "games")


def test_an_exploiter_attacks_the_human_model(tmp_path):
    found = sparring.exploit("chess", "champion(rating=900)", out=tmp_path, settings=QUICK)
    assert found.started_from == "the player itself" and 0.2 < found.exploiter_score <= 1
    assert json.loads((tmp_path / "agent.json").read_text())["architecture"]["settings"]["rating"] == 900


@pytest.mark.skipif(not stockfish(), reason="Stockfish is not installed.")
def test_an_engine_is_a_player():
    assert sparring.match("chess", "uci:stockfish(depth=4)", "random", games=4).score == 1


def test_a_personal_model_knows_its_persons_openings_and_little_data_changes_nothing_else(tmp_path):
    fen, text = "rnbqkbnr/pppppppp/8/8/8/7P/PPPPPPP1/RNBQKBNR b KQkq - 0 1", ""
    for seed in range(20):
        board = chess.Board()
        for move in [chess.Move.from_uci("h2h3"), *random_board(seed, 20, fen).move_stack]:
            board.push(move)
        text += pgn_of(board, Event="Rated Blitz game", White="Ann", Black=f"b{seed}", WhiteElo=1234)
    (tmp_path / "ann.pgn").write_text(text)
    report = sparring.chess_train(
        tmp_path / "ann.pgn", tmp_path / "ann", player="ANN", settings={"learning.epochs": 0.2}
    )
    general = sparring.chess_predict("startpos", 1234).moves["h2h3"]
    assert sparring.chess_predict("startpos", model=report.model).moves["h2h3"] == pytest.approx(
        (20 + 2 * general) / 22
    )
    model = load_model(report.model)
    assert model.card.person.name == "Ann" and find_player(Chess(), report.model).policy.rating == 1234
    assert all(np.array_equal(model.weights[name], old) for name, old in load_model(None).weights.items())
    said = []
    sparring.chess_engine(["setoption name Seed value 1", "go"], said.append, model=report.model)
    assert said[-1].startswith("bestmove h2h3")
    with pytest.raises(SparringError, match="none of the games"):
        sparring.chess_train(tmp_path / "ann.pgn", tmp_path / "bo", player="Bo")


def test_with_enough_games_a_personal_model_learns_the_style(tmp_path):
    text, random = "", np.random.default_rng(0)
    for number in range(110):
        board = random_board(number, 10)
        while board.ply() < 24 and (moves := list(board.legal_moves)):
            pawns = [move for move in moves if board.piece_type_at(move.from_square) == chess.PAWN]
            board.push(min(pawns, key=chess.Move.uci) if pawns and board.turn else moves[random.integers(len(moves))])
        text += pgn_of(board, White="Ann", Black=f"b{number}")
    (tmp_path / "ann.pgn").write_text(text)
    report = sparring.chess_train(tmp_path / "ann.pgn", tmp_path / "ann", player="Ann", settings={"learning.epochs": 1})
    assert report.held_out["accuracy"] > report.held_out_before["accuracy"] + 0.3
