"""Ask any UCI engine for its move at a fixed depth."""

import contextlib
import os
import queue
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

import chess
import chess.engine
import numpy as np

from sparring.agents.chess.predictions import Guesses
from sparring.errors import SparringError
from sparring.games.chess.games import Games
from sparring.games.chess.notation import as_uci, legal_after

_DEBIAN_GAMES = "/usr/games"  # Where Debian puts Stockfish. It is not on every user's path.
_SECONDS_TO_START = 20


def _words(command: str) -> list[str]:
    try:
        words = [command] if Path(command).expanduser().is_file() else shlex.split(command, posix=os.name == "posix")
    except ValueError as error:
        raise SparringError(f"The engine's command {command!r} cannot be read: {error}.") from error
    name = str(Path(words[0].strip('"')).expanduser()) if words else ""
    if not (program := shutil.which(name) or shutil.which(name, path=_DEBIAN_GAMES)):
        raise SparringError(f"There is no program {name!r} to run as an engine. Give its path, such as ./stockfish.")
    return [program, *words[1:]]


def board_at(games: Games, game: int, ply: int) -> chess.Board:
    """With the moves that led to it."""
    header, board = games.headers[game], chess.Board(None)
    us, them, pawns, knights, diagonal, straight, kings, rights = header["start"].view(np.uint64).tolist()
    queens = diagonal & straight
    for kind, squares in enumerate((pawns, knights, diagonal ^ queens, straight ^ queens, queens, kings), chess.PAWN):
        for square in chess.SquareSet(squares & (us | them)):
            board.set_piece_at(square, chess.Piece(kind, bool(us >> square & 1)))
    board.castling_rights = rights & chess.BB_BACKRANKS
    board.ep_square = next(iter(chess.SquareSet(rights & chess.BB_RANK_6)), None)
    board = board.mirror() if header["black_first"] else board
    for move in games.moves[games.first[game] :][:ply].tolist():
        board.push(chess.Move.from_uci(as_uci(move, not board.turn)))
    return board


class Engine:
    """One process for each thread that asks."""

    def __init__(self, command: str, stack: contextlib.ExitStack) -> None:
        """The processes end when `stack` closes."""
        self._command, self._words, self._stack = command, _words(command), stack
        self._idle: queue.SimpleQueue[chess.engine.SimpleEngine] = queue.SimpleQueue()
        with self._process() as process:
            self.name = process.id.get("name", Path(self._words[0]).name)

    @contextlib.contextmanager
    def _process(self) -> Iterator[chess.engine.SimpleEngine]:
        try:
            try:
                process = self._idle.get_nowait()
            except queue.Empty:
                process = chess.engine.SimpleEngine.popen_uci(self._words, timeout=_SECONDS_TO_START)
                self._stack.callback(process.close)
            yield process
            self._idle.put(process)
        except (chess.engine.EngineError, TimeoutError) as error:
            raise SparringError(f"{self._command!r} failed as a UCI engine: {str(error) or 'no answer'}.") from error

    def guess(self, games: Games, plies: np.ndarray, depth: int) -> Guesses:
        moves = []
        with self._process() as process:
            for game, ply in zip(*games.locate(plies), strict=True):
                # Each position is a new game, so that no answer depends on what the engine remembers.
                move = process.play(board_at(games, game, ply), chess.engine.Limit(depth=depth), game=object()).move
                moves.append(legal_after(games, game, ply).get(move.uci(), 0) if move else 0)
        return Guesses(np.array(moves, np.uint16), *np.full((2, len(plies)), np.nan))
