import dataclasses
import io
import json
import os
import re
import subprocess
import sys

import chess
import chess.pgn
import numpy as np
import pytest

import sparring
from sparring.chess.boards import own_board, own_move
from sparring.chess.engines import Engine, stockfish
from sparring.chess.material import lead_of
from sparring.chess.review.causes import diagnose
from sparring.chess.review.lessons import in_time_trouble
from sparring.chess.rules.lookahead import MATE, move_values
from sparring.core.errors import SparringError
from tests.chess.helpers import random_board, read

HANGS_A_QUEEN = "1. e4 e5 2. Nf3 Nc6 3. Bc4 Qh4 4. Nxh4 Nf6 5. d3 Bc5 1-0"
EVALUATED = """1. e4 {[%eval 0.3]} e5 {[%eval 0.3] [%clk 0:10:00]} 2. Nf3 {[%eval 0.3]} Nc6 {[%eval 0.3] [%clk 0:00:20]}
3. Bc4 {[%eval 0.2]} Qh4 {[%eval 9.5]} 4. Nxh4 {[%eval 9.4]} Nf6 {[%eval 9.9]} 1-0"""
LEGALS_MATE = "1. e4 e5 2. Nf3 d6 3. Bc4 Bg4 4. Nc3 g6 5. Nxe5 Bxd1 6. Bxf7+ Ke7 7. Nd5# 1-0"


def game(moves, **tags):
    tags = {"Event": "Club", "White": "Walter", "Black": "Müller, Ann"} | tags
    return "".join(f'[{name} "{value}"]\n' for name, value in tags.items()) + f"\n{moves}\n\n"


@pytest.fixture
def review(tmp_path, monkeypatch):
    monkeypatch.setattr("sparring.chess.review.judge.cache_folder", lambda: tmp_path)

    def run(text, player="Müller, Ann", encoding="utf-8", **options):
        (tmp_path / "games.pgn").write_bytes(text.encode(encoding))
        return sparring.chess_review(tmp_path / "games.pgn", player, **{"engine": "none"} | options)

    return run


def minimax(board, plies):
    """An independent answer, for positions where nothing can be taken at the horizon."""
    if board.is_checkmate():
        return -MATE
    if board.is_stalemate() or board.is_insufficient_material():
        return 0
    if plies == 0:
        return None if board.is_check() or any(board.generate_legal_captures()) else 100 * lead_of(board, board.turn)
    values = []
    for move in board.legal_moves:
        board.push(move)
        values.append(minimax(board, plies - 1))
        board.pop()
    return None if None in values else -min(values)


def test_the_search_agrees_with_plain_minimax():
    compared = 0
    for seed in range(60):
        board = random_board(seed, 6, "6k1/5ppp/8/8/2n5/8/1R3PPP/6K1 w - - 0 1")
        moves = np.array([own_move(move, board.turn) for move in board.legal_moves])
        for move, value in zip(board.legal_moves, move_values(own_board(board), moves, 2), strict=True):
            board.push(move)
            if (expected := minimax(board, 1)) is not None:
                assert value == pytest.approx(-expected, abs=3), board.fen()
                compared += 1
            board.pop()
    assert compared > 50


@pytest.mark.parametrize(
    ("fen", "move", "cause", "punishment"),
    [
        ("r1bqkbnr/pppp1ppp/2n5/4p3/2B1P3/5N2/PPPP1PPP/RNBQK2R b KQkq - 3 3", "Qh4", "hanging_piece", "f3h4"),
        ("r1b1kbnr/pppp1ppp/2n5/4p3/2B1P1q1/5N1P/PPPP1PP1/RNBQK2R w KQkq - 0 5", "Nc3", "missed_capture", None),
        ("r3k3/pp3ppp/8/3N4/8/8/PP3PPP/4K3 w - - 0 1", "a3", "missed_fork", None),
        ("r3k3/pp3ppp/8/3N4/8/8/PP3PPP/4K3 b - - 0 1", "h6", "allowed_fork", "d5c7"),
        ("3r2k1/5ppp/8/8/8/8/5PPP/1R4K1 w - - 0 1", "Rb7", "back_rank", "d8d1"),
        ("6k1/5ppp/8/8/8/2r5/5PPP/1R4K1 w - - 0 1", "h3", "back_rank", None),
        ("r1bqkbnr/pppp1ppp/2n5/4p2Q/2B1P3/8/PPPP1PPP/RNB1K1NR b KQkq - 3 3", "Nf6", "allowed_mate", "h5f7"),
        ("r1bqkb1r/pppp1ppp/2n2n2/4p2Q/2B1P3/8/PPPP1PPP/RNB1K1NR w KQkq - 4 4", "Qe2", "missed_mate", None),
        ("r2qk2r/ppp2ppp/2n5/8/8/2R5/PPP1QPPP/5RK1 b kq - 0 1", "Qe7", "tactic", "c3e3"),
        (chess.STARTING_FEN, "g4", "other", None),
        ("r2q1rk1/ppp2ppp/2n5/8/8/2R5/PPP1QPPP/5RK1 w - - 0 1", "Rxc6", "bad_trade", "b7c6"),
        ("8/8/4k3/8/8/4K3/4P3/8 w - - 0 1", "Kd2", "endgame", None),
    ],
)
def test_each_cause_is_named(fen, move, cause, punishment):
    found = diagnose(board := chess.Board(fen), board.parse_san(move))
    assert (found.cause, found.punishment and found.punishment.uci()) == (cause, punishment)


def test_a_files_evaluations_give_a_lesson_with_its_cost_priority_and_clock(review):
    found = review(game(EVALUATED, TimeControl="600+0"), rating=1200)
    ((position,),) = (lesson["positions"] for lesson in found.lessons)
    assert (position["cause"], position["san"], position["move_number"]) == ("hanging_piece", "Qh4", 3)
    assert position["cost"] == pytest.approx(1 / (1 + np.exp(0.368208 * 0.2)) - 1 / (1 + np.exp(0.368208 * 9.5)))
    told = {"moves": "e2e4 e7e5 g1f3 b8c6 f1c4", "time_control": "600+0", "clock": 20}
    own, target = (sparring.chess_predict("startpos", rating, **told).moves for rating in (1200, 1400))
    assert position["priority"] == pytest.approx(position["cost"] * (1 - target["d8h4"] / own["d8h4"]), rel=1e-3)
    assert position["better_san"] in ("Nf6", "Bc5", "h6", "d6") and not position["better_is_checked"]
    assert (position["in_time_trouble"], found.evidence, found.notes) == (True, {"file": 1}, [])
    json.dumps(dataclasses.asdict(found), allow_nan=False)


def test_time_trouble_depends_on_the_time_control():
    clock, base = np.array(
        [(9, 60), (11, 60), (29, 180), (59, 600), (61, 600), (299, 5400), (29, np.nan), (np.nan, 60)]
    ).T
    assert in_time_trouble(clock, base).tolist() == [True, False, True, True, False, True, True, False]


def test_without_an_engine_it_proves_what_it_can_and_spares_a_sacrifice(review):
    found = review(game(HANGS_A_QUEEN) + game(LEGALS_MATE, White="müller ann", Black="Walter"))
    assert [(each["san"], each["evidence"]) for each in found.mistakes] == [("Qh4", "material")]
    assert "install Stockfish" in found.notes[0]


@pytest.mark.skipif(not stockfish(), reason="Stockfish is not installed.")
def test_stockfish_judges_once_and_checks_the_better_move(review, monkeypatch):
    text = game(HANGS_A_QUEEN) + game(LEGALS_MATE, Date="2024.01.01")
    found = review(text, engine=None)
    assert {"Qh4", "Bxd1"} <= {each["san"] for each in found.mistakes} and found.evidence == {"engine": 2}
    assert all(position["better_is_checked"] for lesson in found.lessons for position in lesson["positions"])
    assert review(text, "Walter", engine=None).mistakes == []
    monkeypatch.setattr(Engine, "judge", None)
    assert review(text, engine=None) == found


@pytest.mark.parametrize(
    ("player", "encoding"),
    [("MÜLLER, ANN", "latin-1"), ("muller  ann", "utf-8-sig"), (["x", "Müller,Ann"], "utf-16"), (None, "utf-8")],
)
def test_names_are_found_however_they_are_written_and_copies_count_once(review, player, encoding):
    bare = re.sub(r"\{.*?\}", "", EVALUATED)
    text = (
        game(bare, Black="MÜLLER, Ann".lower()) + game(EVALUATED, Black="müller, ann") + game(LEGALS_MATE, White="Bo")
    )
    found = review(text, player, encoding)
    assert (found.games, found.duplicates, found.evidence["file"], found.player.lower()) == (2, 1, 1, "müller, ann")


def test_filters(review):
    text = game(EVALUATED, UTCDate="2024.03.31", TimeControl="60+0") + game(
        LEGALS_MATE, Date="2024.04.??", TimeControl="300+3"
    )
    text += game(HANGS_A_QUEEN, Date="????.??.??") + game("1. d4 d5 *", Date="2.5.2024", TimeControl="600")
    counts = [review(text, **options).games for options in ({"since": "2024-04"}, {"since": "2024"}, {"last": 1})]
    assert counts == [2, 3, 1]
    assert [review(text, speed=speed).games for speed in ("Bullet", ["blitz", "rapid"], "bullet,rapid")] == [1, 2, 2]


@pytest.mark.parametrize(
    ("tags", "options", "expected"),
    [
        ({"Site": "https://lichess.org/abcdefgh"}, {}, ("file", 1333, 1533)),
        ({"Event": "Rated Blitz game"}, {"target": 1900}, ("file", 1333, 1900)),
        ({"Event": "Rated Blitz game", "BlackElo": 450}, {}, ("file", 450, 1000)),
        ({"Site": "Chess.com"}, {"rating": 1000}, ("given", 1000, 1200)),
    ],
)
def test_the_rating_and_its_target(review, tags, options, expected):
    found = review(game(EVALUATED, **{"BlackElo": 1333} | tags), **options)
    assert (found.rating_source, found.rating, found.target) == expected and found.lessons


def test_another_sites_rating_gives_way_to_the_estimate_which_does_not_see_it(review):
    low, high = (review(game(EVALUATED, Site="Chess.com", BlackElo=elo, WhiteElo=elo)) for elo in (500, 2500))
    assert low.rating_source == "estimate" and low.rating == low.estimated_rating == high.rating
    assert low.estimated_interval[1] - low.estimated_interval[0] > 1000


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"player": "Nobody"}, "commonest names are: .*Walter"),
        ({"player": None}, r"--player.*Walter \(1\)"),
        ({"since": "31.03.2024"}, "Write --since"),
        ({"since": "2030"}, "pass the filters"),
        ({"speed": "fast"}, "bullet, blitz"),
        ({"rating": 1500, "target": 1400}, "must be above"),
        ({"rating": float("nan")}, "from 100 to 4000"),
        ({"engine": "no-such-engine"}, "no program"),
        ({"html": "games.pgn"}, r"must end in \.html"),
    ],
)
def test_bad_input_is_explained(review, options, cause):
    with pytest.raises(SparringError, match=cause):
        review(game(EVALUATED), **options)


def test_the_page_and_the_study_keep_names_as_text_and_never_replace_games(review, tmp_path):
    name, page, study = r"<script>x</script> \"}", tmp_path / "out/page.html", tmp_path / "study.pgn"
    for _ in range(2):
        found = review(game(EVALUATED, White=name, Site="javascript:alert(1)"), html=page, study=study)
    text = page.read_text("utf-8")
    assert "<script" not in text and "&lt;script&gt;" in text and text.count("<svg") == 1 and "javascript:" not in text
    chapter = chess.pgn.read_game(io.StringIO(study.read_text("utf-8")))
    assert not chapter.errors and chapter.headers["White"].startswith("<script>")
    assert [each.san() for each in chapter.variations] == [found.lessons[0]["positions"][0]["better_san"], "Qh4"]
    assert len(read(study.read_text("utf-8"))[0]) == 1
    with pytest.raises(SparringError, match=r"would replace it|--force"):
        review(game(EVALUATED), study=tmp_path / "games.pgn")


def test_the_command_prints_a_name_that_the_terminal_cannot(tmp_path):
    (tmp_path / "games.pgn").write_text(
        game(EVALUATED, Black="Аня") + game(LEGALS_MATE, White="Bo", Black="Аня"), "utf-8"
    )
    command = [sys.executable, "-m", "sparring", "chess", "review", tmp_path / "games.pgn", "--engine", "none"]
    said = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, text=True)
    assert "2 games of \\u0410" in said and "Hanging pieces" in said


def test_every_wild_file_can_be_reviewed(chess_data, review):
    for path in sorted((chess_data / "wild").glob("*.pgn")):
        names = re.findall(r'\[White "(.+?)"\]', path.read_bytes().decode("latin-1"))
        if (
            name := next((name for name in names if name.isascii() and name != "?"), None)
        ) and "no-moves" not in path.name:
            assert sparring.chess_review(path, name, engine="none", last=2).moves > 0, path


def test_a_crowds_lessons_and_the_rating_estimate_on_real_games(chess_data):
    games = chess_data / "games/test.pgn.zst"
    found = sparring.chess_review(games, rating=1100, target=1900, last=30, engine="none")
    rates = np.array(
        [[lesson[key] for key in ("per_100_moves", "per_100_moves_at_target")] for lesson in found.lessons]
    )
    assert (found.player, found.games) == (None, 30) and rates[:, 0].sum() > 1.3 * rates[:, 1].sum()
    weak, strong = (sparring.chess_review(games, name, last=8, engine="none") for name in ("p_7089ec29", "p_4bf057f8"))
    assert weak.estimated_rating + 300 < strong.estimated_rating
