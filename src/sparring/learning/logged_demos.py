"""A user's log of decisions as demos."""

import numpy as np

from sparring.core.decision_log import DecisionLog
from sparring.core.errors import SparringError
from sparring.core.protocol import Examples, Game

_MOST_ROWS, _FEWEST_BLOCKS = 256, 100


class LoggedDemos:
    """Cut into blocks of whole games, which are held out whole. Without `game`, a block is just a run of rows."""

    def __init__(self, game: Game, log: DecisionLog) -> None:
        spec, count = game.spec, len(log.seat)
        if (strays := ~np.isin(log.seat, np.arange(spec.seats))).any():
            raise SparringError(
                f"seat is {log.seat[strays][0]} in row {strays.argmax()}; seats are 0 to {spec.seats - 1}"
            )
        seat = log.seat.astype(np.int64)
        observation, mask, action = game.translate(log._replace(seat=seat))
        for name, array, width in [("mask", mask, spec.actions), ("action", action, len(spec.heads))]:
            if array.shape[1] != width:
                raise SparringError(f"each {name} has {array.shape[1]} numbers, not {width}")
        if (
            strays := (((action % 1 != 0) | (action < 0) | (action >= spec.heads)) & (np.array(spec.heads) > 0)).any(1)
        ).any():
            raise SparringError(f"the action in row {strays.argmax()}, {action[strays][0].tolist()}, is out of range")
        action = action.astype(np.int64)
        if not (legal := spec.layout.allows(mask, action)).all():
            raise SparringError(f"the action in row {legal.argmin()} is one that its mask forbids")
        seen = np.ascontiguousarray(observation, spec.observation_type)
        if spec.observation_type == "int8" and (seen != observation).any():
            raise SparringError("its observations do not fit in int8, as this game's do")
        self._examples = Examples(seen, mask, action, seat, np.zeros((count, 0), np.float32))
        self.ratings = None if log.rating is None else log.rating.astype(np.float32)
        self._games = np.arange(count) if log.game is None else np.unique(log.game, return_inverse=True)[1]
        order = self._games.argsort(kind="stable")
        starts = np.flatnonzero(np.diff(self._games[order], prepend=-1))
        _, firsts = np.unique(starts // np.clip(count // _FEWEST_BLOCKS, 1, _MOST_ROWS), return_index=True)
        self.blocks = np.split(order, starts[firsts[1:]])
        self.knows_games = log.game is not None

    def examples(self, game: int) -> Examples:
        return Examples(*(column[self.blocks[game]] for column in self._examples))

    def games(self, block: int) -> np.ndarray:
        return self._games[self.blocks[block]]
