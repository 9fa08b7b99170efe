"""An engine's verdicts, remembered between reviews."""

import contextlib
import hashlib
import sqlite3
import threading
from pathlib import Path

import chess

from sparring.chess.engines import Engine
from sparring.chess.rules.games import EVAL_CAP
from sparring.core import stopping
from sparring.core.cache import cache_folder
from sparring.core.files import remove

QUICK, DEEP = 3_000, 40_000  # Nodes.


class Judge:
    def __init__(self, command: str, stack: contextlib.ExitStack) -> None:
        self._engine, self._lock = Engine(command, stack), threading.Lock()
        self.name, self._who = self._engine.name, f"{self._engine.name} {command}"
        self.verdicts = 0  # Given so far.
        path = cache_folder() / "verdicts-1.sqlite"
        self._cache, self._is_damaged = sqlite3.connect(path, isolation_level=None, check_same_thread=False), False
        stack.callback(self._close, path)
        self._ask("pragma journal_mode = wal")
        self._ask("pragma synchronous = off")
        self._ask("create table if not exists verdicts (key blob primary key, centipawns int, move text) without rowid")

    def _close(self, path: Path) -> None:
        """The next review starts a damaged cache again."""
        self._cache.close()
        for file in path.parent.glob(f"{path.name}*") if self._is_damaged else ():
            remove(file)

    def _ask(self, statement: str, *values: object) -> tuple | None:
        """A cache that is damaged, busy or full only costs time."""
        with self._lock:
            try:
                return self._cache.execute(statement, values).fetchone()
            except sqlite3.Error as error:
                self._is_damaged |= getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB")
                return None

    def verdict(self, board: chess.Board, nodes: int) -> tuple[int, chess.Move | None]:
        """The mover's centipawns and best move. It depends on the position alone, so that it can be kept."""
        if board.is_checkmate():
            return -EVAL_CAP, None
        if board.is_stalemate() or board.is_insufficient_material():
            return 0, None
        if stopping.is_requested():  # This may be another thread, which a signal does not reach.
            raise KeyboardInterrupt
        key = hashlib.sha256(f"{self._who} {nodes} {board.epd()}".encode(errors="replace")).digest()[:16]
        if not (found := self._ask("select centipawns, move from verdicts where key = ?", key)):
            found = self._engine.judge(chess.Board(board.epd()), nodes)
            self._ask("insert or replace into verdicts values (?, ?, ?)", key, *found)
        self.verdicts += 1
        return found[0], chess.Move.from_uci(found[1])

    def after(self, board: chess.Board, move: chess.Move, nodes: int) -> int:
        """The mover's centipawns."""
        later = board.copy(stack=False)
        later.push(move)
        return -self.verdict(later, nodes)[0]
