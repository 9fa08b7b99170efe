"""Ask any UCI engine for its moves and verdicts."""

import contextlib
import os
import queue
import shlex
import shutil
import threading
import weakref
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path

import chess
import chess.engine
import numpy as np

from sparring.agents.policy import Choices, Policy, Turn
from sparring.chess.boards import board_at, own_move, positions_of
from sparring.chess.model.predictions import Guesses
from sparring.chess.rules.games import EVAL_CAP, Games
from sparring.chess.rules.notation import legal_after
from sparring.chess.rules.views import as_games
from sparring.core import stopping
from sparring.core.errors import SparringError

_DEBIAN_GAMES = "/usr/games"  # Where Debian puts Stockfish. It is not on every user's path.
_SECONDS_TO_START, _MOST_SECONDS = 20, 2.0


def stockfish() -> str | None:
    return shutil.which("stockfish") or shutil.which("stockfish", path=_DEBIAN_GAMES)


def _words(command: str) -> list[str]:
    try:
        words = [command] if Path(command).expanduser().is_file() else shlex.split(command, posix=os.name == "posix")
    except ValueError as error:
        raise SparringError(f"The engine's command {command!r} cannot be read: {error}.") from error
    name = str(Path(words[0].strip('"')).expanduser()) if words else ""
    if not (program := shutil.which(name) or shutil.which(name, path=_DEBIAN_GAMES)):
        raise SparringError(f"There is no program {name!r} to run as an engine. Give its path, such as ./stockfish.")
    return [program, *words[1:]]


def _start(words: list[str]) -> chess.engine.SimpleEngine:
    """In a process group of its own, so that it does not get the terminal's Ctrl-C."""
    started = Future[chess.engine.SimpleEngine]()

    def start() -> None:
        try:
            started.set_result(chess.engine.SimpleEngine.popen_uci(words, timeout=_SECONDS_TO_START, setpgrp=True))
        except Exception as error:
            started.set_exception(error)

    # Started from a daemon, python-chess's own thread is one too, and cannot keep the program from ending.
    threading.Thread(target=start, daemon=True).start()
    return started.result()


def _end(process: chess.engine.SimpleEngine) -> None:
    """`close` only starts to end it."""
    process.close()
    with contextlib.suppress(TimeoutError):
        process.returncode.result(_MOST_SECONDS)


class Engine:
    """One process for each thread that asks."""

    def __init__(self, command: str, stack: contextlib.ExitStack) -> None:
        """The processes end when `stack` closes."""
        self._command, self._words, self._stack = command, _words(command), stack
        self._idle: queue.SimpleQueue[chess.engine.SimpleEngine] = queue.SimpleQueue()
        with self.process() as process:
            self.name = process.id.get("name", Path(self._words[0]).name)

    @contextlib.contextmanager
    def process(self) -> Iterator[chess.engine.SimpleEngine]:
        try:
            try:
                process = self._idle.get_nowait()
            except queue.Empty:
                process = _start(self._words)
                self._stack.callback(_end, process)
                if (
                    "Hash" in process.options
                ):  # It is cleared for each position, which takes longer than a short search.
                    process.configure({"Hash": max(2, process.options["Hash"].min or 0)})
            yield process
            self._idle.put(process)
        except (chess.engine.EngineError, TimeoutError) as error:
            raise SparringError(f"{self._command!r} failed as a UCI engine: {str(error) or 'no answer'}.") from error

    def guess(self, games: Games, plies: np.ndarray, depth: int) -> Guesses:
        moves = []
        with self.process() as process:
            for game, ply in zip(*games.locate(plies), strict=True):
                if stopping.is_requested():  # This may be another thread, which a signal does not reach.
                    raise KeyboardInterrupt
                # Each position is a new game, so that no answer depends on what the engine remembers.
                move = process.play(board_at(games, game, ply), chess.engine.Limit(depth=depth), game=object()).move
                moves.append(legal_after(games, game, ply).get(move.uci(), 0) if move else 0)
        return Guesses(np.array(moves, np.uint16), *np.full((2, len(plies)), np.nan))

    def judge(self, board: chess.Board, nodes: int) -> tuple[int, str]:
        """The mover's centipawns, and the best move. The board must have one."""
        with self.process() as process:
            limit = chess.engine.Limit(nodes=nodes, time=_MOST_SECONDS)
            found = process.play(board, limit, game=object(), info=chess.engine.INFO_SCORE)
        if not found.move or "score" not in found.info:
            raise SparringError(f"{self._command!r} gave no move or no score for {board.fen()}.")
        score = found.info["score"].relative.score(mate_score=100_000)
        return min(max(score, -EVAL_CAP), EVAL_CAP), found.move.uci()


class EnginePolicy(Policy):
    """An engine as a player of `chess`. It is told only the moves that an agent remembers."""

    is_local = True

    def __init__(self, command: str, parameters: dict[str, str]) -> None:
        if set(parameters) - {"depth", "nodes", "skill"} or not all(map(str.isdecimal, parameters.values())):
            raise SparringError("Write an engine as uci:COMMAND(depth=N), with any of depth, nodes and skill.")
        given, stack = {key: int(value) for key, value in parameters.items()}, contextlib.ExitStack()
        self._options = {"Skill Level": given["skill"]} if "skill" in given else {}
        depth, nodes = given.get("depth", None if "nodes" in given else 1), given.get("nodes")
        self._limit = chess.engine.Limit(depth=depth and max(depth, 1), nodes=nodes and max(nodes, 1), time=60)
        weakref.finalize(self, stack.close)
        self._engine = Engine(command, stack)

    def act(self, turn: Turn, rows: np.ndarray, out: Choices) -> None:
        games, _ = as_games(turn.step.observation[rows])
        with self._engine.process() as process:
            for game, row in enumerate(rows.tolist()):
                board = board_at(games, game, games.headers["plies"][game])
                if not (move := process.play(board, self._limit, options=self._options).move):
                    raise SparringError(f"{self._engine.name} gave no move for {board.fen()}.")
                out.action[row] = positions_of([board]).moves.tolist().index(own_move(move, board.turn))
