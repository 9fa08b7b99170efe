"""A batch of chess games behind the `Matches` protocol. A second of game time is a ply.

Draws need no claim: threefold repetition, fifty moves and insufficient material end a game at once.
"""

from collections.abc import Sequence

import numpy as np
from numba import int64

from sparring.chess.rules.bits import EMPTY, PAWN, VALUE
from sparring.chess.rules.board import FIELDS, START, checkers, load, piece_on, play, store, victim_of
from sparring.chess.rules.lookahead import cannot_mate
from sparring.chess.rules.moves import EVERYWHERE, MOST_MOVES, legal_moves
from sparring.chess.rules.positions import REMEMBERED
from sparring.chess.rules.views import MOST_LEGAL, VIEW
from sparring.core.jit import kernel
from sparring.core.protocol import OUTCOME_EVENTS, GameSpec, Matches, Options, Step, count_outcomes

EVENTS = (*OUTCOME_EVENTS, "material_taken", "check")
_MATERIAL, _CHECK = map(EVENTS.index, ("material_taken", "check"))
LONGEST = 600  # Plies. Then the game is cut off as a draw.
_GAME = np.dtype(
    [(name, np.int64) for name in ("ply", "quiet", "choices")]
    + [("legal", np.int64, (MOST_MOVES,)), ("moves", np.int64, (LONGEST,))]
)
_GOING = -1


class ChessMatches(Matches):
    def __init__(self, spec: GameSpec, count: int, options: Options) -> None:
        super().__init__(spec, count)
        self._cutoff = min(options.cutoff_seconds or LONGEST, LONGEST)
        self._games, self._boards = np.zeros(count, _GAME), np.zeros((count, LONGEST + 1, FIELDS), np.int64)
        self._is_live, self._asked = np.zeros(count, bool), np.zeros(0, np.int64)

    def start(self, match: int, seed: int, players: Sequence[str | None]) -> None:
        self._games["ply"][match] = self._games["quiet"][match] = self.tally[match] = self.fingerprint[match] = 0
        self._boards[match, 0], self._is_live[match] = START, True

    def legal(self, match: int) -> np.ndarray:
        return self._games["legal"][match, : self._games["choices"][match]]

    def step(self, actions: np.ndarray) -> Step:
        games, asked = self._games, self._asked
        if actions.shape != asked.shape or ((actions < 0) | (actions >= games["choices"][asked])).any():
            raise ValueError("Each decision needs one legal action.")
        chosen = np.full(len(games), _GOING)
        chosen[asked] = games["legal"][asked, actions.astype(int)]
        self.fingerprint[asked] = self.fingerprint[asked] * np.uint64(0x100000001B3) + chosen[asked].astype(np.uint64)
        live = np.flatnonzero(self._is_live)
        _advance(games, self._boards, live, chosen, self.tally, self.payoff)
        self.seconds[live] = games["ply"][live]
        self.cut_off[live] = (self.payoff[live] == _GOING) & (self.seconds[live] >= self._cutoff)
        self.payoff[live[self.cut_off[live]]] = 0.5
        is_going = self.payoff[live] == _GOING
        asked = self._asked = live[is_going]
        self._is_live[live] = is_going
        views, ply = np.zeros(len(asked), VIEW), games["ply"][asked]
        oldest = np.maximum(ply - REMEMBERED, 0)
        recent = oldest[:, None] + np.arange(REMEMBERED)
        views["board"], views["ply"] = self._boards[asked, oldest], ply
        views["moves"] = games["moves"][asked[:, None], recent] * (recent < ply[:, None])
        mask = np.arange(MOST_LEGAL) < games["choices"][asked, None]
        step = self.report(asked, ply % 2, views.view(np.int8).reshape(-1, VIEW.itemsize), mask, live[~is_going])
        count_outcomes(step, step.ended[~self.cut_off[step.ended]], (0, 1))
        return step

    def moves(self, match: int) -> np.ndarray:
        return self._games["moves"][match, : self._games["ply"][match], None].astype(np.int32)


@kernel
def _advance(
    games: np.ndarray, boards: np.ndarray, live: np.ndarray, chosen: np.ndarray, tally: np.ndarray, payoff: np.ndarray
) -> None:
    for place in live:
        game, past, move = games[place], boards[place], int64(chosen[place])
        board = load(past[game.ply])
        if move != _GOING:
            mover, victim = game.ply % 2, victim_of(board, move)
            game.quiet = game.quiet + 1 if victim == EMPTY and piece_on(board, move & 63) != PAWN else 0
            game.moves[game.ply], board = move, play(board, move)
            game.ply += 1
            store(board, past[game.ply])
            tally[place, mover, _MATERIAL] += VALUE[victim]
            tally[place, mover, _CHECK] += checkers(board) != 0
        game.choices, seen = legal_moves(board, int64(EVERYWHERE), game.legal), 1
        for back in range(2, game.quiet + 1, 2):
            seen += load(past[game.ply - back]) == board
        payoff[place] = _GOING
        if game.choices == 0 and checkers(board):
            payoff[place] = game.ply % 2  # The side to move is mated.
        elif game.choices == 0 or seen >= 3 or game.quiet >= 100 or cannot_mate(board):
            payoff[place] = 0.5
