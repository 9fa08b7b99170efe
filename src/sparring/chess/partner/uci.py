"""The Universal Chess Interface. Commands are read on one thread, and each `go` is answered on another.

Nothing heavy is imported here, so the handshake is immediate while the model loads.
"""

import itertools
import re
import threading
import time
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING, Any

import chess
import numpy as np

from sparring.chess.line import Line
from sparring.chess.material import greedy_value, lead_of
from sparring.chess.partner.thinking import Clock, thinking_seconds
from sparring.chess.partner.uci_options import UciOptions
from sparring.core.errors import SparringError

if TYPE_CHECKING:
    from sparring.chess.partner.analysis import Analyst

_PATIENCE = 7.0  # Seconds to wait for a model. Only the very first start, which compiles, takes longer.
_NUMBERS = ("wtime", "btime", "winc", "binc", "movestogo", "movetime", "depth", "nodes", "mate")
_COMMANDS = ("uci", "isready", "setoption", "ucinewgame", "position", "go", "stop", "ponderhit", "quit")


class _Search:
    """One `go`."""

    def __init__(self, board: chess.Board, words: list[str]) -> None:
        self.board, self.began = board.copy(), time.monotonic()
        self.is_infinite, self.stopped, self.released = "infinite" in words, threading.Event(), threading.Event()
        self.is_open_ended = self.is_infinite or "ponder" in words
        if not self.is_open_ended:
            self.released.set()
        given = {k: int(v) for k, v in itertools.pairwise(words) if k in _NUMBERS and re.fullmatch(r"-?\d{1,15}", v)}
        seconds, side = {key: max(value, 0) / 1000 for key, value in given.items()}, "w" if board.turn else "b"
        left, increment = seconds.get(f"{side}time"), seconds.get(f"{side}inc", 0.0)
        self.clock = Clock(left, increment, max(given.get("movestogo", 0), 0) or None, seconds.get("movetime"))
        named = [move for move in board.legal_moves if "searchmoves" in words and move.uci() in words]
        self.allowed = named or list(board.legal_moves)


def _info(search: _Search, rank: int, line: Line, shows_wdl: bool) -> str:
    wdl = " wdl {} {} {}".format(*line.wdl) if shows_wdl and line.wdl else ""
    counts = f"nodes {len(search.allowed)} time {round(1000 * (time.monotonic() - search.began))}"
    return (
        f"info depth 1 seldepth 1 multipv {rank} score {line.score}{wdl} {counts} pv {' '.join(map(str, line.moves))}"
    )


class UciEngine:
    def __init__(self, load: Callable[[str], "Analyst"], say: Callable[[str], None], defaults: dict[str, Any]) -> None:
        """`load` opens the model that the option `Model` names. `say` writes one line, from any thread."""
        self._load, self._say, self._options = load, say, UciOptions(defaults)
        self._board, self._games, self._is_rating_set = chess.Board(), 0, "UCI_Elo" in defaults
        self._search: tuple[_Search, threading.Thread] | None = None
        self._begin_loading()

    def serve(self, lines: Iterable[str]) -> None:
        for line in lines:
            # The protocol says to pass over unknown words and try the rest.
            words = list(itertools.dropwhile(lambda word: word not in _COMMANDS, line.split()))
            if words[:1] == ["quit"]:
                break
            try:
                if words:
                    getattr(self, f"_{words[0]}")(line.partition(words[0])[2].strip())
                elif line.strip():
                    raise SparringError(f"Unknown command {line.split()[0][:40]!r}.")
            except (SparringError, ValueError) as error:
                self._tell(f"Ignored: {error}")
        else:
            # The input has ended, as when commands are piped in. The last `go` still gets its answer.
            wait([self._analyst] if self._search else [])
        self._stop()

    def _tell(self, news: str) -> None:
        self._say(f"info string {' '.join(news.split())[:300]}")

    def _begin_loading(self) -> None:
        def load(model: str, into: Future) -> None:
            try:
                into.set_result(self._load(model))
            except (SparringError, OSError) as error:
                self._tell(f"{error} The included model plays instead.")
                into.set_result(self._load(""))

        self._analyst: Future[Analyst] = Future()
        self._patient_until = time.monotonic() + _PATIENCE
        threading.Thread(target=load, args=(self._options["Model"], self._analyst), daemon=True).start()

    def _uci(self, _: str) -> None:
        for line in ["id name sparring", "id author the sparring project", *self._options.declared(), "uciok"]:
            self._say(line)

    def _isready(self, _: str) -> None:
        if not (self._search and self._search[1].is_alive()):
            wait([self._analyst], max(0.0, self._patient_until - time.monotonic()))
        self._say("readyok")

    def _setoption(self, text: str) -> None:
        if not (found := re.fullmatch(r"name\s+(.+?)(?:\s+value(?:\s+(.*))?)?", text)):
            raise SparringError("Write setoption name NAME value VALUE.")
        model, name = self._options["Model"], self._options.set(" ".join(found[1].split()), found[2] or "")
        self._is_rating_set |= name == "UCI_Elo"
        self._games *= name != "Seed"
        if self._options["Model"] != model:
            self._begin_loading()

    def _ucinewgame(self, _: str) -> None:
        self._stop()
        self._board, self._games = chess.Board(), self._games + 1

    def _position(self, text: str) -> None:
        start, _, moves = " ".join(text.split()).partition("moves")
        if start.strip() != "startpos" and not start.startswith("fen "):
            raise SparringError("Write position startpos or position fen FEN, then any moves.")
        board = chess.Board(start[4:].strip()) if start.startswith("fen ") else chess.Board()
        for move in moves.split():
            if not board.push_uci(move):
                board.clear_stack()  # The model cannot remember a null move.
        self._board = board

    def _go(self, text: str) -> None:
        self._stop()
        search = _Search(self._board, text.split())
        self._search = search, threading.Thread(target=self._answer, args=(search, dict(self._options)), daemon=True)
        self._search[1].start()

    def _ponderhit(self, _: str) -> None:
        if self._search and not self._search[0].is_infinite:
            self._search[0].released.set()

    def _stop(self, _: str = "") -> None:
        if self._search:
            (search, thread), self._search = self._search, None
            search.stopped.set()
            search.released.set()
            thread.join()

    def _answer(self, search: _Search, options: dict[str, Any]) -> None:
        board, overhead, best = search.board, options["Move Overhead"] / 1000, "(none)"
        # With a seed, a move follows from the game alone, whatever was pondered or analysed on the way.
        played = zlib.crc32(f"{board.fen()} {board.move_stack}".encode())
        random = np.random.default_rng(None if options["Seed"] < 0 else [options["Seed"], self._games, played])
        report, pause = [f"info depth 0 score {'mate' if board.is_check() else 'cp'} 0"], 0.0
        if search.allowed:
            lines, chances = self._think(search, options, random)
            report = [_info(search, rank, line, options["UCI_ShowWDL"]) for rank, line in enumerate(lines, 1)]
            best = " ponder ".join(move.uci() for move in lines[0].moves)
            pause = options["Human Time"] * thinking_seconds(search.clock, overhead, board.ply(), chances, random)
        # What is said while pondering is not counted towards the move, so it is said again afterwards.
        for text in report * search.is_open_ended:
            self._say(text)
        search.released.wait()
        # A person who foresaw the move answers sooner, but not at once.
        search.stopped.wait(max(search.began + pause - time.monotonic(), pause / 3 * search.is_open_ended))
        for text in [*report, f"bestmove {best}"]:
            self._say(text)

    def _think(
        self, search: _Search, options: dict[str, Any], random: np.random.Generator
    ) -> tuple[list[Line], np.ndarray]:
        board, most = search.board, search.clock.most(options["Move Overhead"] / 1000)
        deadline = np.inf if most is None else max(self._patient_until, search.began + most / 4)
        while not self._analyst.done() and time.monotonic() < deadline:
            if search.stopped.wait(0.02) and time.monotonic() > self._patient_until:
                break
        if self._analyst.done() and board.is_valid():
            rating = options["UCI_Elo"] if self._is_rating_set else None
            return self._analyst.result().lines(board, search.allowed, rating, options["MultiPV"], random)
        cause = "The position cannot arise in a game" if self._analyst.done() else "The model is still compiling"
        self._tell(f"{cause}, so this move only counts material.")
        move = max(search.allowed, key=lambda move: greedy_value(board, move) + random.random() / 2)
        return [Line([move], f"cp {100 * lead_of(board, board.turn)}")], np.ones(1)
