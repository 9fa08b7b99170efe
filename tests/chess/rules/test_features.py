import numba
import numpy as np
import pytest

from sparring.chess.rules import candidate_features, move_features, position_features
from sparring.chess.rules.board import load
from sparring.chess.rules.features import CANDIDATE_ROWS, MOVE_ROWS, POSITION_ROWS, Features
from sparring.chess.rules.notation import as_uci, game_from, legal_after
from sparring.chess.rules.positions import positions_at
from sparring.chess.rules.tactics import MATE, exchange, new_stack, search
from tests.chess.helpers import STARTS, pgn_of, random_board, read

CROWDED = "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1"  # It has 218 moves.


@pytest.fixture(scope="module")
def tactics():
    """Not cached: the cache would not notice a change in the kernels that this calls."""

    @numba.njit
    def both(row, move, threats, stack):
        return exchange(load(row), move), search(load(row), threats, numba.boolean(False), stack)

    def ask(fen, move, threats=0):
        games = game_from(fen, [])
        won, (value, best) = both(games.headers["start"][0], legal_after(games, 0, 0)[move], threats, new_stack())
        return won, value, as_uci(best, games.headers["black_first"][0]) if best else None

    return ask


@pytest.mark.parametrize(
    ("fen", "move", "won"),
    [
        ("4k3/8/8/3p4/8/8/8/3RK3 w - - 0 1", "d1d5", 1),
        ("4k3/8/4p3/3p4/8/8/8/3RK3 w - - 0 1", "d1d5", -4),
        ("3rk3/8/8/3p4/8/8/3R4/3RK3 w - - 0 1", "d2d5", 1),
        ("3rk3/3r4/8/3p4/8/8/3R4/3RK3 w - - 0 1", "d2d5", -4),
        ("4k3/8/4p3/3r4/8/4N3/8/4K3 w - - 0 1", "e3d5", 2),
        ("4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 1", "e5d6", 1),
        ("4k3/8/8/8/8/8/p7/4K3 b - - 0 1", "a2a1q", 8),
    ],
)
def test_exchanges_by_hand(tactics, fen, move, won):
    assert tactics(fen, move)[0] == won


def test_the_search_finds_a_fork_and_a_mate_only_when_it_may_threaten(tactics):
    fork, mate = "r3k3/8/8/3N4/8/8/8/4K3 w - - 0 1", "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1"
    assert [tactics(fork, "e1e2", threats)[1:] for threats in (0, 1)] == [(-2, None), (3, "d5c7")]
    assert [tactics(mate, "e1e2", threats)[1:] for threats in (0, 1)] == [(2, None), (MATE, "a1a8")]


def bags_of(games, game, ply, forget=False):
    positions = positions_at(games, np.asarray(game), np.asarray(ply))
    positions.known[:] *= not forget
    features = Features(positions)
    bags = features.of_positions, features.of_moves, features.of_candidates(np.arange(len(positions.moves)))
    return [[part.tolist() for part in np.split(bag.rows, bag.starts[1:-1])] for bag in bags]


def test_bags_fit_their_tables_and_their_memory():
    games, _ = read("".join(pgn_of(random_board(n, 100, fen)) for n, fen in enumerate([*STARTS, *8 * [CROWDED]])))
    found = bags_of(games, *games.locate(np.arange(len(games.moves))))
    limits = zip(
        (POSITION_ROWS, MOVE_ROWS, CANDIDATE_ROWS), (position_features, move_features, candidate_features), strict=True
    )
    for bags, (rows, module) in zip(found, limits, strict=True):
        assert all(min(bag) >= 0 and max(bag) < rows and len(bag) <= module.MOST_ROWS for bag in bags)


def test_features_do_not_depend_on_the_batch_or_on_the_moves_to_come():
    board = random_board(1, 40)
    games, _ = read(pgn_of(board))
    together = bags_of(games, [0] * 40, range(40))
    for ply in (39, 17, 3):
        while len(board.move_stack) > ply:
            board.pop()
        alone, start = (
            bags_of(read(pgn_of(board))[0], [0], [ply]),
            sum(len(legal_after(games, 0, p)) for p in range(ply)),
        )
        assert alone[0] == together[0][ply : ply + 1]
        assert alone[1:] == [bags[start : start + len(alone[1])] for bags in together[1:]]


def test_no_feature_reads_memory_that_was_not_written(monkeypatch):
    games, _ = read("".join(pgn_of(random_board(n, 60, fen)) for n, fen in enumerate(3 * STARTS)))
    found = []
    for byte in (0, 5, 255):

        def stale(shape, dtype, byte=byte):
            array = np.zeros(shape, dtype)
            array.view(np.uint8)[:] = byte
            return array

        monkeypatch.setattr(np, "empty", stale)
        found.append(bags_of(games, *games.locate(np.arange(len(games.moves)))))
    assert found[0] == found[1] == found[2]


def test_a_hidden_past_leaves_no_trace():
    for seed in range(10):
        board = random_board(seed, 30)
        hidden = bags_of(read(pgn_of(board))[0], [0], [len(board.move_stack)], forget=True)
        assert hidden == bags_of(game_from(board.fen(en_passant="fen"), []), [0], [0])
