import queue
import subprocess
import sys
import threading
import time

import chess
import chess.engine
import numpy as np
import pytest

import sparring
from sparring.chess.boards import as_move, own_board, own_move, positions_of
from sparring.chess.commands.engine import _load
from sparring.chess.partner.player import Partner
from sparring.chess.partner.thinking import Clock, thinking_seconds
from sparring.chess.partner.uci import UciEngine
from sparring.chess.rules.fen import parse_fen
from tests.chess.helpers import STARTS, random_board

LICHESS_BOT = {"Move Overhead": 100, "Threads": 4, "Hash": 512, "SyzygyPath": "./syzygy/", "UCI_ShowWDL": True}


@pytest.fixture(scope="module")
def analyst():
    return _load("")


class Talk:
    """An engine in this process, with the test as its GUI."""

    def __init__(self, load):
        self._commands, self._answers = queue.Queue(), queue.Queue()
        engine = UciEngine(load, self._answers.put, {})
        self.thread = threading.Thread(target=engine.serve, args=(iter(self._commands.get, None),), daemon=True)
        self.thread.start()

    def ask(self, *commands, until="bestmove"):
        for command in commands:
            self._commands.put(command)
        lines = [self._answers.get(timeout=60)]
        while not lines[-1].startswith(until):
            lines.append(self._answers.get(timeout=60))
        return lines

    def move(self, *commands):
        return self.ask(*commands)[-1].split()[1]

    def game(self, go, plies=12):
        moves = []
        for _ in range(plies):
            moves.append(self.move(f"position startpos moves {' '.join(moves)}", go))
        return moves


@pytest.fixture
def talk(analyst):
    made = Talk(lambda model: _load(model) if model else analyst)
    made.ask("setoption name Human Time value false", "isready", until="readyok")
    return made


@pytest.mark.parametrize("fen", STARTS)
def test_boards_and_moves_convert_both_ways(fen):
    for plies in (0, 1, 7, 20, 33):
        board = random_board(plies, plies, fen)
        assert own_board(board).tolist() == parse_fen(board.fen(en_passant="fen"))[0].tolist()
        moves = positions_of([board]).moves.tolist()
        assert sorted(moves) == sorted(own_move(move, board.turn) for move in board.legal_moves)
        assert {as_move(move, board.turn) for move in moves} == set(board.legal_moves)


def test_it_plays_as_lichess_bot_would_drive_it(analyst):
    with chess.engine.SimpleEngine.popen_uci(
        [sys.executable, "-m", "sparring", "chess", "engine"], timeout=60
    ) as engine:
        engine.configure(LICHESS_BOT | {"UCI_Elo": 1900, "Seed": 1})
        board, clock = chess.Board(), chess.engine.Limit(white_clock=4, black_clock=4)
        engine.analyse(board, chess.engine.Limit(depth=1))
        for turn in range(8):
            found = engine.play(board, clock, info=chess.engine.INFO_ALL, ponder=True)
            assert abs(found.info["score"].relative.score()) <= 1000 and found.info["wdl"].relative.total() == 1000
            assert found.info["pv"] == [found.move, found.ponder]
            board.push(found.move)
            board.push(found.ponder if turn % 2 else next(iter(board.legal_moves)))
        lines = engine.analyse(
            chess.Board("3qk3/8/8/8/8/8/PPP5/1K1R4 b - - 0 1"), chess.engine.Limit(nodes=1), multipv=4
        )
        assert len({line["pv"][0] for line in lines}) == 4
        assert lines[0]["pv"][0].uci() == "d8d1" and lines[0]["score"].relative == chess.engine.Mate(1)
        assert engine.play(board, clock, root_moves=[move := list(board.legal_moves)[-1]]).move == move


def test_piped_commands_get_their_answer_whatever_their_bytes(analyst):
    given = b"\xef\xbb\xbfuci\r\n\xff\xfe\x00\r\nposition startpos moves e2e4\r\ngo depth 1\r\n"
    done = subprocess.run([sys.executable, "-m", "sparring", "chess", "engine"], input=given, capture_output=True)
    assert done.returncode == 0 and b"uciok" in done.stdout and b"only counts" not in done.stdout
    assert done.stdout.splitlines()[-1].startswith(b"bestmove ")


def test_a_seed_repeats_a_game_whatever_the_limits_and_games_otherwise_vary(talk):
    games = []
    for go in ("go depth 1", "go depth 30", "go nodes 1", "go movetime 1", "go wtime 100 btime 100", "go"):
        talk.ask("setoption name Seed value 0", "ucinewgame", "isready", until="readyok")
        games.append(talk.game(go))
    assert all(game == games[0] for game in games)
    talk.ask("setoption name seed value -1", "isready", until="readyok")
    assert len({tuple(talk.game("go", 6)) for _ in range(20)}) >= 12


@pytest.mark.parametrize(
    ("go", "release"), [("infinite", "stop"), ("ponder", "stop"), ("ponder movetime 1", "ponderhit")]
)
def test_it_waits_for_leave_to_answer_and_is_ready_meanwhile(talk, go, release):
    talk.ask("position startpos", f"go {go}", until="info depth")
    time.sleep(0.1)
    assert talk.ask("isready", until="readyok") == ["readyok"]
    assert [line.split()[0] for line in talk.ask(release)] == ["info", "bestmove"]
    assert talk.ask("stop", "ponderhit", "isready", until="readyok") == ["readyok"]


def test_stop_cuts_a_long_think_short(talk):
    position = "position fen r1bq1rk1/pp2bppp/2n1pn2/3p4/3P4/2NBPN2/PP3PPP/R1BQ1RK1 w - - 0 60"
    talk.ask("setoption name Human Time value true", position, "go wtime 90000000", "isready", until="readyok")
    time.sleep(0.1)
    assert talk.ask("isready", until="readyok") == ["readyok"]
    assert talk.move("stop")


@pytest.mark.parametrize(
    "command",
    [
        *("", "nonsense", "position", "position fen", "position fen 8/8 w", "position startpos moves e2e5"),
        *("setoption", "setoption name UCI_Elo value much", "setoption name Nothing value 1", "setoption name MultiPV"),
        *(
            "setoption name UCI_Elo value 99999",
            "setoption name Model value /no/such/folder",
            "debug on",
            "x" * 100_000,
        ),
    ],
    ids=lambda command: command[:40],
)
def test_a_bad_command_changes_nothing(talk, command):
    move = talk.move("position fen 7k/8/8/8/8/8/8/K5R1 b - - 0 1", command, "go wtime x btime -5 movestogo 0 depth")
    assert move == "h8h7"


@pytest.mark.parametrize(
    ("fen", "moves"),
    [
        ("7k/5Q2/6K1/8/8/8/8/8 b - - 0 1", {"(none)"}),
        ("7k/8/8/8/8/8/8/K5R1 b KQkq e3", {"h8h7"}),
        ("k7/8/1PPPPPPP/PPPPPPPP/8/8/8/K7 b - - 0 1", {"a8b8"}),
        ("8/8/8/8/8/8/P7/8 w - - 0 1", {"a2a3", "a2a4"}),
    ],
)
def test_any_fen_gets_a_legal_answer(talk, fen, moves):
    assert talk.move(f"position fen {fen}", "go") in moves


def test_while_it_compiles_it_moves_in_time_and_says_so(analyst, monkeypatch):
    monkeypatch.setattr("sparring.chess.partner.uci._PATIENCE", 0.05)
    compiled = threading.Event()
    talk = Talk(lambda _: compiled.wait() and analyst)
    lines = talk.ask("isready", "position startpos moves e2e4 e7e5 g1f3 d8h4", "go movetime 200")
    assert "still compiling" in lines[1] and lines[-1] == "bestmove f3h4"
    compiled.set()
    assert len(talk.ask("go depth 1")) == 2


def test_thinking_varies_and_never_runs_out_the_clock():
    random, unsure = np.random.default_rng(0), np.full(20, 0.05)
    for left, increment in ((60, 0), (15, 0), (1, 1), (600, 5)):
        for ply in range(0, 400, 2):
            left += increment - 0.02 - thinking_seconds(Clock(left, increment), 0.05, ply, unsure, random) * 1.01
            assert left > 0 or ply > 180
    sure, doubtful = (
        [thinking_seconds(Clock(600), 0, 30, p, random) for _ in range(200)] for p in (np.ones(1), unsure)
    )
    assert 3 * np.mean(sure) < np.mean(doubtful) and np.std(doubtful) > 3
    assert thinking_seconds(Clock(for_this_move=0.5), 0.1, 30, unsure, random) <= 0.4


@pytest.mark.parametrize("pieces", ["KQ6", "KR6"])
def test_it_mates_a_bare_king(analyst, pieces):
    partner, random, mates = Partner(analyst.agent.model, 1500), np.random.default_rng(0), 0
    for _ in range(6):
        board = chess.Board(f"8/8/8/3k4/8/8/8/{pieces} w - - 0 1")
        while not board.is_game_over(claim_draw=True):
            moves, chances = partner.consider(board)
            board.push(moves[random.choice(len(moves), p=chances)])
        mates += board.is_checkmate()
    assert mates == 6


def test_it_takes_a_queen_that_is_offered_in_the_opening(analyst):
    board = chess.Board()
    for move in ("e4", "e5", "Nf3", "Qh4"):
        board.push_san(move)
    moves, chances = Partner(analyst.agent.model, 1500).consider(board)
    assert chances[moves.index(board.parse_san("Nxh4"))] > 0.85


def test_a_bad_rating_or_model_is_refused_at_the_start(tmp_path):
    for options, cause in (({"rating": 5}, "from 800"), ({"model": tmp_path / "none"}, "not a model's folder")):
        with pytest.raises(sparring.SparringError, match=cause):
            sparring.chess_engine([], print, **options)
