import chess
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.chess.boards import board_at
from sparring.chess.rules.fen import parse_fen
from sparring.chess.rules.games import Games
from sparring.chess.rules.notation import game_from, legal_after
from sparring.chess.rules.positions import board_digests, positions_at
from sparring.core.errors import SparringError
from tests.chess.helpers import EN_PASSANT_PINS, KIWIPETE, PROMOTIONS, STARTS, pgn_of, random_board, read, ucis


def perft(fen, depth):
    boards = parse_fen(fen)[0][None]
    for _ in range(depth - 1):
        games, every = Games.empty(len(boards)), np.arange(len(boards))
        games.headers["start"] = boards
        now = positions_at(games, every, 0 * every)
        games, every = Games.empty(len(now.moves), len(now.moves)), np.arange(len(now.moves))
        games.headers["start"], games.headers["plies"], games.moves[:] = boards[now.owners], 1, now.moves
        after = positions_at(games, every, 0 * every + 1)
        boards = after.boards[after.now]
    return len(after.moves)


# The published counts.
@pytest.mark.parametrize(
    ("fen", "depth", "leaves"),
    [
        (chess.STARTING_FEN, 5, 4_865_609),
        (KIWIPETE, 4, 4_085_603),
        (EN_PASSANT_PINS, 6, 11_030_083),
        (PROMOTIONS, 4, 422_333),
        (STARTS[-1], 4, 422_333),
        ("rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8", 4, 2_103_487),
    ],
)
def test_perft(fen, depth, leaves):
    assert perft(fen, depth) == leaves


@pytest.mark.parametrize("fen", STARTS)
def test_moves_and_boards_agree_with_python_chess(fen):
    boards = [random_board(seed, fen=fen) for seed in range(8)]
    games, _ = read("".join(map(pgn_of, boards)))
    for game, board in enumerate(boards):
        for ply in reversed(range(len(board.move_stack))):
            board.pop()
            assert set(legal_after(games, game, ply)) == {move.uci() for move in board.legal_moves}
            reached = positions_at(games, np.array([game]), np.array([ply]))
            assert (reached.boards[reached.now[0]] == parse_fen(board.fen(en_passant="fen"))[0]).all()
            if ply % 20 == 0:
                assert board_at(games, game, ply).epd() == board.epd()


def test_a_batch_in_any_order_gives_each_position_its_own_past():
    games, _ = read("".join(pgn_of(random_board(seed)) for seed in range(3)))
    plies = np.concatenate([np.arange(100), [5, 5, 70, 30, 31, 60], np.random.default_rng(0).integers(200, size=50)])
    together = positions_at(games, *games.locate(plies))
    for index, (game, ply) in enumerate(zip(*games.locate(plies), strict=True)):
        for back in range(min(ply, 16) + 1):
            alone = positions_at(games, np.array([game]), np.array([ply - back]))
            assert (together.boards[together.now[index] - back] == alone.boards[alone.now[0]]).all()


def test_transpositions_share_a_digest():
    games, _ = read("1. Nf3 Nf6 2. Nc3 Nc6 3. e4 *\n1. Nc3 Nc6 2. Nf3 Nf6 3. d4 *")
    first, second = board_digests(games, np.arange(10)).reshape(2, 5)
    assert (first == second).tolist() == [True, False, False, False, True]


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("hello", "eight ranks"),
        ("4k3/8/8/8/8/8/8/4K4 w - - 0 1", "eight ranks"),
        ("4k3/8/8/8/8/8/8/4K3", "followed by w or b"),
        ("8/8/8/8/8/8/8/4K3 w - - 0 1", "one king"),
        ("P3k3/8/8/8/8/8/8/4K3 w - - 0 1", "first or last rank"),
        ("4k3/4R3/8/8/8/8/8/4K3 w - - 0 1", "just moved is in check"),
        ("4k3/8/8/8/8/8/8/4K3 w K - 0 1", "castling right"),
        ("4k3/8/8/8/8/8/8/4K3 w - e6 0 1", "en passant"),
        ("4k3/8/8/8/8/8/PPPPPPPP/QQ2K3 w - - 0 1", "more pieces"),
    ],
)
def test_an_illegal_fen_is_named(fen, cause):
    with pytest.raises(SparringError, match=cause):
        parse_fen(fen)


@given(st.sampled_from(STARTS), st.integers(0, 70), st.text("pnbrqkPNBRQK12345678/ wb-e♔", max_size=2))
def test_a_changed_fen_is_refused_or_read_as_python_chess_reads_it(fen, at, text):
    fen = fen[:at] + text + fen[at + 1 :]
    try:
        games, board = game_from(fen, []), chess.Board(" ".join(fen.split()[:4]))
    except (SparringError, ValueError):
        return
    assert set(legal_after(games, 0, 0)) == {move.uci() for move in board.legal_moves}


def test_moves_follow_the_fen_or_lead_to_it():
    board = random_board(0, 9)
    assert legal_after(game_from(board.fen(), ucis(board)), 0, 9) == legal_after(
        game_from("startpos", ucis(board)), 0, 9
    )
    assert "e8g8" in legal_after(game_from(KIWIPETE, ["E1G1"]), 0, 1)
    with pytest.raises(SparringError, match=r"Move 2, 'e2e4', is not legal"):
        game_from("startpos", ["e2e4", "e2e4"])
