"""An engine's verdicts, remembered between reviews."""

import contextlib
import hashlib
import sqlite3
import threading

import chess

from sparring.chess.engines import Engine
from sparring.chess.rules.games import EVAL_CAP
from sparring.core.cache import cache_folder

GLANCE, LOOK = 3_000, 40_000  # Nodes.


class Judge:
    def __init__(self, command: str, stack: contextlib.ExitStack) -> None:
        self._engine, self._lock = Engine(command, stack), threading.Lock()
        self.name, self._who = self._engine.name, f"{self._engine.name} {command}"
        self._cache = sqlite3.connect(
            cache_folder() / "verdicts-1.sqlite",
            isolation_level=None,
            check_same_thread=False,
        )
        stack.callback(self._cache.close)
        self._ask("pragma journal_mode = wal")
        self._ask("pragma synchronous = off")
        self._ask("create table if not exists verdicts (key blob primary key, centipawns int, move text) without rowid")

    def _ask(self, statement: str, *values: object) -> tuple | None:
        """A cache that is damaged, busy or full only costs time."""
        with self._lock, contextlib.suppress(sqlite3.Error):
            return self._cache.execute(statement, values).fetchone()
        return None

    def verdict(self, board: chess.Board, nodes: int) -> tuple[int, chess.Move | None]:
        """The mover's centipawns and best move. It depends on the position alone, so that it can be kept."""
        if board.is_checkmate():
            return -EVAL_CAP, None
        if board.is_stalemate() or board.is_insufficient_material():
            return 0, None
        key = hashlib.sha256(f"{self._who} {nodes} {board.epd()}".encode()).digest()[:16]
        if not (found := self._ask("select centipawns, move from verdicts where key = ?", key)):
            found = self._engine.judge(chess.Board(board.epd()), nodes)
            self._ask("insert or replace into verdicts values (?, ?, ?)", key, *found)
        return found[0], chess.Move.from_uci(found[1])

    def after(self, board: chess.Board, move: chess.Move, nodes: int) -> int:
        """The mover's centipawns."""
        later = board.copy(stack=False)
        later.push(move)
        return -self.verdict(later, nodes)[0]
