import csv
import gzip
import shutil
import sys

import numpy as np
import pytest

import sparring
from sparring.chess.commands.inputs import load_model
from sparring.chess.model.predictions import Guesses
from sparring.chess.rules.blunders import blundered
from sparring.chess.rules.games import Games, as_strings
from sparring.chess.rules.notation import as_uci
from sparring.chess.rules.pgn import Reader
from sparring.chess.rules.pgn_files import zstd
from sparring.chess.scoring.blunder_scores import balanced, foresight, trap_foresight
from sparring.chess.scoring.contestants import open_model
from sparring.chess.scoring.matching import sample_of
from sparring.core.errors import SparringError
from sparring.measure.scores import clustered_mean, clustered_share, wilson_interval
from tests.chess.helpers import pgn_of, random_board, read, styled_games

FIRST_MOVE_ENGINE = """
import sys, chess
for words in map(str.split, sys.stdin):
    if words[0] == "position":
        board = chess.Board()
        [board.push_uci(move) for move in words[3:]]
    if words[0] == "go":
        print("bestmove", sorted(move.uci() for move in board.legal_moves)[int(words[2]) - 1], flush=True)
    if words[0] in ("uci", "isready"):
        print("id name <b>First\\nuciok" if words[0] == "uci" else "readyok", flush=True)
"""


def shuffle(white, black, control="600+0", clocks=(), extra=""):
    """Sixteen plies of knights going out and back."""
    notes = [f"{{[%clk 0:00:{clocks[ply]}]}}" if ply in clocks else "" for ply in range(16)]
    moves = " ".join(f"{move} {note}" for move, note in zip(4 * ["Nf3", "Nf6", "Ng1", "Ng8"], notes, strict=True))
    return f'[Event ""]\n[WhiteElo "{white}"]\n[BlackElo "{black}"]\n[TimeControl "{control}"]\n{extra}\n{moves} *\n\n'


def test_the_protocol_by_hand(tmp_path):
    games = [
        shuffle(1100, 1199),  # Six moves come after the first ten plies.
        shuffle(1199, 1200),
        shuffle(1500, 1500, "179+0"),
        shuffle(1500, 1500, "60+3"),  # Not bullet: six more.
        shuffle(1500, 1500, clocks={10: 29, 11: 30, 15: "01"}),  # Only ply 12 is made in haste.
        shuffle(1500, 1500, extra='[BlackTitle "BOT"]\n'),
        shuffle("?", "?"),
        shuffle(1500, 1500, extra='[Variant "Crazyhouse"]\n'),
    ]
    (tmp_path / "games.pgn").write_text("".join(games))
    found = sparring.chess_score(tmp_path)
    assert {level: row["positions"] for level, row in found.bins.items()} == {"1100": 6, "1500": 11}
    assert (found.games, found.positions, sum(found.skipped.values()), found.blunder_accuracy) == (7, 17, 1, None)
    line = 4 * ["g1f3", "g8f6", "f3g1", "f6g8"]
    chances = [
        sparring.chess_predict(
            "startpos",
            (1100, 1199)[ply % 2],
            opponent_rating=(1199, 1100)[ply % 2],
            moves=line[:ply],
            time_control="600",
        ).moves[line[ply]]
        for ply in range(10, 16)
    ]
    assert found.bins["1100"]["nll"] == pytest.approx(-np.log(chances).mean(), abs=1e-3)


@pytest.mark.parametrize(
    ("game", "cause"),
    [(shuffle("?", 1500), "WhiteElo"), (shuffle(1400, 1500), "one 100-point bin"), (shuffle(900, 900, "60"), "bullet")],
    ids=["unrated", "unequal", "bullet"],
)
def test_nothing_to_score_names_the_cause(tmp_path, game, cause):
    (tmp_path / "games.pgn").write_text(game)
    with pytest.raises(SparringError, match=cause):
        sparring.chess_score(tmp_path)


def test_an_engine_is_scored_at_each_depth_and_names_stay_text(tmp_path):
    board = random_board(0, 10)
    for index in (0, 0, 0, 1):
        board.push(sorted(board.legal_moves, key=str)[index])
    (tmp_path / "<i>.pgn").write_text(pgn_of(board, WhiteElo=1500, BlackElo=1500) + "1. <script>")
    (tmp_path / "my engine.py").write_text(FIRST_MOVE_ENGINE)
    command = f'"{sys.executable}" "{tmp_path / "my engine.py"}"'
    found = sparring.chess_score(tmp_path, engine=command, depth=[1, 2], html=tmp_path / "page.html")
    assert (found.accuracy, found.others[0]["accuracy"], found.nll) == (0.75, 0.25, None)
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "&lt;b&gt;First, depth 2" in page and not any(tag in page for tag in ("<b>First", "<script", "<i>"))
    for broken, cause in [("no-such-engine", "no program"), (f'"{sys.executable}" -c pass', "failed as a UCI engine")]:
        with pytest.raises(SparringError, match=cause):
            sparring.chess_score(tmp_path, engine=broken)


def test_stockfish_finds_the_mate_that_was_played(tmp_path):
    if not (shutil.which("stockfish") or shutil.which("/usr/games/stockfish")):
        pytest.skip("Stockfish is not installed.")
    tags = '[WhiteElo "1500"][BlackElo "1500"][FEN "r5k1/8/8/8/8/8/5PPP/6K1 b - - 0 1"]'
    (tmp_path / "mate.pgn").write_text(tags + "Kf8 Kf1 Ke8 Ke1 Kd8 Kf1 Kc8 Kg1 Kb8 Kh1 Ra1#")
    assert sparring.chess_score(tmp_path, engine="stockfish", depth=3).accuracy == 1


def test_the_report_has_the_papers_figures(tmp_path):
    (tmp_path / "games.pgn").write_text(styled_games(12))
    found = sparring.chess_score(tmp_path, per_bin=40, html=tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text("utf-8").count("<svg") == 3
    assert list(found.by_model_rating) == [str(level) for level in range(1100, 2000, 100)]
    assert sum(row["positions"] for row in found.by_quality.values()) == found.positions == 80


def test_maia_gives_the_reference_predictions(chess_data):
    games = Games.joined(list(Reader([chess_data / "games" / "test.pgn.zst"])))
    first = dict(zip(as_strings(games.headers["site"]).tolist(), games.first, strict=True))
    with zstd.open(chess_data / "maia1" / "test-predictions.tsv.zst", "rt") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert np.isin([first[row["site"].encode()] + int(row["ply"]) for row in rows], sample_of(games).plies).all()
    rows = rows[::40] + [row for row in rows if len(row["played"]) == 5]
    plies = np.array([first[row["site"].encode()] + int(row["ply"]) for row in rows])
    found = open_model([chess_data / "maia1"], load_model).guess(games, plies)
    assert np.exp(-found.surprise) == pytest.approx([float(row["maia1_p_played"]) for row in rows], abs=1e-3)
    moves = map(as_uci, found.likeliest.tolist(), games.colour(*games.locate(plies)))
    assert list(moves) == [row["maia1_top"] for row in rows]


@pytest.mark.parametrize(
    "content", [b"text", *(gzip.compress(inside, mtime=0) for inside in (b"\xff\xff", b"\x52\x00", b""))]
)
def test_a_file_that_is_not_maia_is_named(tmp_path, content):
    (tmp_path / "net.pb.gz").write_bytes(content)
    with pytest.raises(SparringError, match="not a Maia-1 network"):
        open_model([tmp_path / "net.pb.gz"], load_model)


def test_balanced_accuracy_and_calibration_at_the_true_rate():
    games, _ = read(styled_games(30))
    labels = blundered(games, *games.locate(np.arange(len(games.moves))))
    plies, rate = balanced(games, np.arange(len(games.moves)), 1000, np.random.default_rng(0))
    assert (rate, labels[plies].mean()) == (np.nanmean(labels), 0.5)
    constant = foresight(games, plies, rate, np.full(len(plies), rate), 0.5)
    assert constant["accuracy"] == 0.5 and constant["calibration"][0]["observed"] == pytest.approx(rate)
    assert foresight(games, plies, rate, labels[plies], 0.5)["accuracy"] == 1


def test_common_positions_by_hand():
    def games(first, sound, blunders):
        return "".join(f"1. {first} {{[%eval 0]}} a6 {{[%eval {cost}]}} *\n" for cost in sound * [0] + blunders * [3])

    found, _ = read(games("e4", 9, 2) + games("d4", 18, 2) + games("c4", 11, 0) + games("f4", 0, 10))
    figures = trap_foresight(found, lambda plies: Guesses(plies, plies, np.where(plies < 62, 0.5, 0)))
    assert (figures["positions"], figures["traps"], figures["accuracy"]) == (3, 1, 0.75)


def test_moves_of_one_game_count_as_less_evidence():
    hits = np.tile([0.0, 1.0], 50)
    assert clustered_mean(hits, np.arange(100)) == pytest.approx((0.5, np.std(hits, ddof=1) / 10))
    repeated = clustered_share(np.repeat(hits, 7), np.repeat(np.arange(100), 7))
    assert repeated[1] == pytest.approx(wilson_interval(0.5, 99))
