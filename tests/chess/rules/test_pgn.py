import bz2
import contextlib
import csv
import gzip
import io
import itertools
import tracemalloc

import chess
import chess.pgn
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.chess.rules import pgn, pgn_files
from sparring.chess.rules.blunders import blundered, win_probability
from sparring.chess.rules.games import Games, as_strings
from sparring.chess.rules.pgn import UNWANTED, Reader, sample_games
from sparring.chess.rules.pgn_files import zstd
from sparring.core.errors import SparringError
from tests.chess.helpers import STARTS, lines_of, pgn_of, random_board, read, ucis

BOARDS = [random_board(seed, 60, fen) for seed, fen in enumerate(2 * STARTS)]
CLEAN, LINES = "".join(map(pgn_of, BOARDS)), list(map(ucis, BOARDS))
GOOD = '[Event "Good"]\n[Result "1-0"]\n\n1. e4 e5 1-0\n\n'


def test_wild_files_give_their_listed_games_and_plies(chess_data):
    with (chess_data / "wild" / "SOURCES.tsv").open() as listing:
        rows = list(csv.DictReader(listing, delimiter="\t"))
    assert len(rows) == 12
    for row in rows:
        reader = Reader([chess_data / "wild" / row["file"]])
        games = Games.joined(list(reader))
        assert (len(games), len(games.moves), reader.examples) == (int(row["games"]), int(row["mainline_plies"]), [])


def test_lichess_games_are_read_as_python_chess_reads_them(chess_data):
    path = chess_data / "games" / "train.pgn.zst"
    games = next(iter(Reader([path]))).take(np.arange(150))
    with zstd.open(path, "rt") as file:
        for header, line, first in zip(games.headers, lines_of(games), games.first, strict=True):
            game = chess.pgn.read_game(file)
            assert line == [move.uci() for move in game.mainline_moves()]
            assert header["ratings"].tolist() == [int(game.headers[tag]) for tag in ("WhiteElo", "BlackElo")]
            for index, node in enumerate(game.mainline(), first):
                np.testing.assert_equal(games.clocks[index], np.float32(node.clock()))
                if score := node.eval():
                    assert games.evals[index] == np.clip(score.white().score(mate_score=9999), -1000, 1000)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " "),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace(". ", ".").replace("O-O-O", "0-0-0").replace("O-O", "0-0"),
        lambda text: text.replace(". ", ".\xa0").encode("latin-1"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("[Event", "\ufeff[Event").rstrip(),
        lambda text: text.replace(" 3. ", " {a ) [Note] 1-0 (} $14 (3. Ke2 {x} (3. Qh5 1-0)) ; *\n% skipped\n3. "),
        lambda text: text.replace("+", "+!?").replace("=", ""),
        lambda text: text.replace(" *", "").replace('"?"', '"a "quoted" \\"'),
    ],
)
def test_files_as_people_save_them(save):
    games, reader = read(save(CLEAN))
    assert (lines_of(games), reader.examples) == (LINES, [])


@pytest.mark.parametrize("letters", ["SLTDK", "CFTDR", "CATDR", "PLTDK", "♘♗♖♕♔"])
def test_other_alphabets_and_long_notation(letters):
    board, words = chess.Board(), {"short": [], "long": []}
    for move in random_board(3).move_stack:
        words["short"].append(board.san(move))
        words["long"].append(board.lan(move))
        board.push(move)
    for moves in words.values():
        assert lines_of(read(" ".join(moves).translate(str.maketrans("NBRQK", letters)))[0]) == [ucis(board)]


def test_a_german_knight_is_not_a_pawn():
    assert lines_of(read("1. Sf3 *")[0]) == [["g1f3"]]


@pytest.mark.parametrize(
    ("broken", "reason", "line"),
    [
        ('[Event "x"]\n\n1. e4 e5\n2. Ke3 1-0\n', "an illegal move: 'Ke3'", 9),
        ('[Event "x"]\n\n1. d4 d5 2. Nf3 e6 3. Nd2 *\n', "an ambiguous move: 'Nd2'", 8),
        ('[Event "x"]\n\n1. e4 Xe5 *\n', "text that is not a move", 8),
        ('[Event "x"]\n\n1. e4 -- *\n', "a null move", 8),
        ('[Event "x"]\n[Variant "Atomic"]\n\n1. e4 *\n', "a variant", 7),
        ('[Event "x"]\n[FEN "8/8 w"]\n\n1. e4 *\n', "an illegal FEN", 7),
        ('[Event "x"]\n\n1. e4 { oops e5 1-0\n', "a comment that is not closed", 8),
        ('[Event "x"]\n\n1. e4 (1. d4 e5 1-0\n', "brackets", 8),
        ('[Event "x"]\n[White "cut', "a tag that is not closed", 7),
        ('[Event "x"]\n[White "no moves"]\n', "no moves", 6),
        ('[Event "x"]\n\n' + "Nf3 Nf6 Ng1 Ng8 " * 1025 + "*\n", "over 4,096 plies", 8),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_broken_game_is_named_and_costs_no_neighbour(broken, reason, line):
    games, reader = read(GOOD + broken + GOOD.replace("e4", "e4 {a comment}"))
    assert lines_of(games) == [["e2e4", "e7e5"]] * 2
    assert (reader.games, reader.skipped.total(), reader.examples[0]["line"]) == (2, 1, line)
    assert reason in reader.examples[0]["reason"]


@given(
    st.integers(12, 400), st.integers(0, 60), st.text('{}()[]";%$\\\n\r .1-0*eNx4½', max_size=8) | st.binary(max_size=8)
)
def test_no_damage_costs_a_neighbour(at, lost, noise):
    middle = pgn_of(BOARDS[1]).encode()
    middle = middle[:at] + (noise.encode() if isinstance(noise, str) else noise) + middle[at + lost :]
    lines = lines_of(read(pgn_of(BOARDS[0]).encode() + middle + pgn_of(BOARDS[2]).encode())[0])
    assert (lines[0], lines[-1]) == (LINES[0], LINES[2])


@given(st.binary(max_size=200) | st.text('{}()[]";%$\\\n .1-0*/2eNOxa48=♘…', max_size=200))
def test_any_bytes_give_legal_games_or_a_message(text):
    with contextlib.suppress(SparringError):
        for line in lines_of(read(text)[0]):
            board = chess.Board()
            assert all(board.push_uci(move) for move in line)


@pytest.mark.parametrize("piece", [1, 7, 100])
def test_where_the_stream_is_cut_changes_nothing(monkeypatch, piece):
    text = (CLEAN + GOOD.replace("e5", "{\n} e4") + GOOD.replace("e5", "{ open") + CLEAN).replace("\n", "\r\n")
    whole, reader = read(text)
    monkeypatch.setattr(pgn_files, "_READ_BYTES", piece)
    monkeypatch.setattr(pgn, "_BATCH_BYTES", 16)
    monkeypatch.setattr(pgn, "_BATCH_GAMES", 2)
    games, again = read(text)
    assert lines_of(games) == lines_of(whole) == 2 * LINES
    assert [game["line"] for game in again.examples] == [game["line"] for game in reader.examples]


def test_an_oversized_game_is_passed_over(monkeypatch):
    monkeypatch.setattr(pgn, "MOST_GAME_BYTES", 1 << 17)
    monkeypatch.setattr(pgn, "_BATCH_BYTES", 1 << 10)
    games, reader = read(GOOD + GOOD.replace("e5", "{" + "x" * (1 << 20) + "}") + GOOD)
    assert (len(games), [game["line"] for game in reader.examples]) == (2, [6])


def test_packed_files_and_folders(tmp_path):
    for suffix, library in ((".zst", zstd), (".GZ", gzip), (".bz2", bz2)):
        (tmp_path / f"two parts.pgn{suffix}").write_bytes(2 * library.compress(CLEAN.encode()))
    (tmp_path / "._two.pgn").write_bytes(b"\0\5")
    (tmp_path / "notes.txt").write_text("not games")
    reader = Reader([tmp_path, tmp_path / "two parts.pgn.zst"])
    assert (lines_of(Games.joined(list(reader))), reader.examples) == (6 * LINES, [])


def test_a_cut_download_keeps_its_whole_games(tmp_path):
    (tmp_path / "cut.pgn.gz").write_bytes(gzip.compress(CLEAN.encode())[:-200])
    reader = Reader([tmp_path])
    lines = lines_of(Games.joined(list(reader)))
    assert len(lines) > 5 and lines == LINES[: len(lines)]
    assert "cannot be read further" in reader.examples[0]["reason"]


@pytest.mark.parametrize(("text", "cause"), [("", "empty"), ("Dear diary", "not a move"), (b"PK\3\4\0\0", "not PGN")])
def test_a_file_without_games_is_refused(text, cause):
    with pytest.raises(SparringError, match=cause):
        read(text)


def test_tags_clocks_and_blunders_by_hand():
    games, _ = read("""[White "Ann"] [Black "Bo"] [WhiteElo "1523?"] [BlackElo "?"] [TimeControl "40/7200+30"]
        1. f3 {[%eval 0.0] [%clk 1:00:05.5]} e5 {[%eval -1.10,22]} 2. g4 {[%eval #-1]} Qh4# {[%clk 0:09]} 0-1
        1. e4 {[%eval 0]} e5 {[%eval 1.11]} 2. d4 {[%eval 25]} d5 *""")
    header = games.headers[0]
    assert as_strings(header["players"]).tolist() == [b"Ann", b"Bo"]
    np.testing.assert_equal([*header["ratings"], header["base"], header["increment"]], [1523, np.nan, 7200, 30])
    np.testing.assert_equal(games.headers["result"], [0, np.nan])
    np.testing.assert_equal(games.clocks[:4], [3605.5, np.nan, np.nan, 9])
    np.testing.assert_equal(games.evals, [0, -110, -1000, -1000, 0, 111, 1000, np.nan])
    # Ten points from level is ln(1.5) / 0.00368208 = 110.1 centipawns.
    assert win_probability(np.array([110, 111, 1000])) == pytest.approx([0.5999, 0.6008, 0.9754], abs=1e-4)
    np.testing.assert_equal(blundered(games, *games.locate(np.arange(8))), [np.nan, 0, 1, 0, np.nan, 1, 0, np.nan])


def test_sampling_is_even_and_its_memory_does_not_grow(tmp_path, monkeypatch):
    monkeypatch.setattr(pgn, "_BATCH_BYTES", 1 << 16)
    peaks = []
    for count in (10_000, 100_000):
        text = io.StringIO()
        for number, rating in zip(range(count), itertools.cycle([1000, 1000, 1000, 2000, 3000])):
            text.write(f'[Site "{number}"]\n[WhiteElo "{rating}"]\n\n1. e4 e5 *\n\n')
        (tmp_path / "many.pgn").write_text(text.getvalue())
        tracemalloc.start()
        games, reader = sample_games(
            [tmp_path],
            500,
            lambda headers: np.where(headers["ratings"][:, 0] < 3000, headers["ratings"][:, 0] > 1500, UNWANTED),
            np.random.default_rng(0),
            lambda _: None,
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert reader.games == count
        assert np.unique(games.headers["ratings"][:, 0], return_counts=True)[1].tolist() == [500, 500]
        quarters = np.bincount(as_strings(games.headers["site"]).astype(int) * 4 // count)
        assert (abs(quarters - 250) < 50).all()
    assert peaks[1] < 1.3 * peaks[0]
