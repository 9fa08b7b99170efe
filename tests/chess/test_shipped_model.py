import chess
import numpy as np
import pytest

import sparring
from sparring.chess.model.model import SHIPPED, HumanModel
from sparring.chess.rules.games import Games
from sparring.chess.rules.pgn import Reader
from sparring.chess.scoring.matching import sample_of
from sparring.core.errors import SparringError
from tests.chess.helpers import KIWIPETE, random_board, read, styled_games, ucis


def mirrored(uci):
    return uci.translate(str.maketrans("12345678", "87654321"))


def test_it_is_small_and_has_kept_a_hundred_players_out():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 15e6
    assert len(HumanModel.load().learned_from) > 130_000


@pytest.mark.parametrize(
    ("fen", "moves", "special", "least"),
    [
        ("7k/3p4/8/4P3/8/8/8/K7 b - - 0 1", ["d7d5"], "e5d6", 0.4),
        ("r1bqk2r/pppp1ppp/2n2n2/2b1p3/2B1P3/2NP1N2/PPP2PPP/R1BQK2R b KQkq - 0 5", [], "e8g8", 0.15),
        ("r3kb1r/pppq1ppp/2np1n2/4p3/4P1b1/2NPBP2/PPPQ2PP/R3KBNR w KQkq - 0 1", [], "e1c1", 0.003),
        ("8/1P6/8/8/8/6k1/8/K7 w - - 0 1", [], "b7b8q", 0.8),
    ],
)
def test_special_moves_are_predicted_alike_for_both_colours(fen, moves, special, least):
    found = sparring.chess_predict(fen, 1500, moves=moves)
    twin = sparring.chess_predict(chess.Board(fen).mirror().fen(), 1500, moves=list(map(mirrored, moves)))
    assert {mirrored(move): chance for move, chance in twin.moves.items()} == found.moves
    assert (twin.blunder_probability, twin.outcome) == (found.blunder_probability, found.outcome)
    assert found.moves[special] > least


@pytest.mark.parametrize("seed", range(6))
def test_every_legal_move_has_a_chance(seed):
    board = random_board(seed, 10 * seed, KIWIPETE)
    found = sparring.chess_predict(KIWIPETE, 1200, moves=ucis(board), time_control="3m+2", clock=5)
    assert set(found.moves) == {move.uci() for move in board.legal_moves}
    assert sum(found.moves.values()) == pytest.approx(1) == sum(found.outcome.values())
    assert min(found.moves.values()) > 0 and 0 < found.blunder_probability < 1


@pytest.mark.parametrize("given", [{}, {"rating": 1500}, {"time_control": "600+0"}])
def test_it_is_sound_without_any_input_but_the_board(given):
    assert next(iter(sparring.chess_predict("startpos", **given).moves)) == "e2e4"
    free_queen = "rnb1kbnr/pppp1ppp/8/4p3/4P2q/5N2/PPPP1PPP/RNBQKB1R w KQkq - 2 3"
    assert next(iter(sparring.chess_predict(free_queen, **given).moves)) == "f3h4"
    later = sparring.chess_predict("r1b2rk1/ppp2ppp/2np4/2b1p3/2B1P1q1/2NP3P/PPP2PP1/R1BQ1RK1 w - - 1 10", **given)
    assert later.moves["h3g4"] + later.moves["d1g4"] > 0.9


def test_weaker_players_fall_for_scholars_mate_more_often():
    weak, strong = (sparring.chess_predict("startpos", r, moves="e2e4 e7e5 d1h5 b8c6 f1c4") for r in (900, 2000))
    assert weak.moves["g8f6"] > 2 * strong.moves["g8f6"]
    assert weak.blunder_probability > 2 * strong.blunder_probability


def test_it_sees_no_evaluation_result_later_clock_or_move_played():
    games, model, plies = read(styled_games(2))[0], HumanModel.load(), np.array([20, 45])
    games.clocks[:] = 300
    before = model.guess(games, plies)
    games.evals[:], games.headers["result"], games.clocks[plies], games.moves[plies] = 900, 0, 1, before.likeliest
    after = model.guess(games, plies)
    assert (before.likeliest == after.likeliest).all() and (before.blunder == after.blunder).all()
    assert (before.surprise > after.surprise).all()


def test_it_matches_people_without_their_ratings_or_past(chess_data):
    sample = sample_of(Games.joined(list(Reader([chess_data / "games" / "test.pgn.zst"]))))
    games, plies, model = sample.games, sample.plies[::200], HumanModel.load()
    assert (model.guess(games, plies).likeliest == games.moves[plies]).mean() > 0.5
    assert (model.guess(games, plies, board_alone=True).likeliest == games.moves[plies]).mean() > 0.47


@pytest.mark.parametrize(
    ("fen", "given", "cause"),
    [
        ("startpos", {"rating": 100}, "outside the trained range"),
        ("startpos", {"rating": float("nan")}, "outside the trained range"),
        ("startpos", {"opponent_rating": 5000}, "outside the trained range"),
        ("startpos", {"moves": "f2f3 e7e5 g2g4 d8h4"}, "game is over"),
        ("startpos", {"time_control": "5+3"}, "in minutes"),
        ("startpos", {"time_control": "blitz"}, "600\\+5"),
        ("startpos", {"clock": 10}, "needs --time-control"),
        ("8/8/8/8/8/8/8/8 w - - 0 1", {}, "not a legal FEN"),
    ],
)
def test_bad_questions_get_a_message(fen, given, cause):
    with pytest.raises(SparringError, match=cause):
        sparring.chess_predict(fen, **given)
