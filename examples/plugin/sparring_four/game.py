"""Players take turns to mark a cell of a square board. Four marks in a line win."""

import numpy as np

import sparring

LINE = 4


class Four(sparring.Game):
    viewer = "sparring_four.viewer:Board"

    def __init__(self, side=5):
        if not isinstance(side, int) or not LINE <= side <= 19:
            raise sparring.SparringError(f"The side must be a whole number from {LINE} to 19, not {side!r}.")
        self.side = side
        self.spec = sparring.GameSpec(
            name=f"four(side={side})",
            kind="perfect_information",
            observation=(sparring.Grid("board", 2, side, side, symmetries=("mirror", "quarter_turn")),),
            action=(sparring.Cell("mark", into="board"),),
        )

    @classmethod
    def from_name(cls, name):
        return cls(**name.arguments())

    def matches(self, count, options):
        return Boards(self.spec, count, self.side)


def lines_on(side):
    """The cells of every possible line, as [lines, LINE]."""
    squares = np.lib.stride_tricks.sliding_window_view(np.arange(side * side).reshape(side, side), (LINE, LINE))
    squares = squares.reshape(-1, LINE, LINE)
    lines = squares, squares.mT, squares.diagonal(0, 1, 2), squares[:, ::-1].diagonal(0, 1, 2)
    return np.unique(np.concatenate([some.reshape(-1, LINE) for some in lines]), axis=0)


class Boards(sparring.Matches):
    def __init__(self, spec, count, side):
        super().__init__(spec, count)
        self.lines = lines_on(side)
        self.marks = np.zeros((count, 2, side * side), bool)  # By seat.
        self.turn, self.is_going = np.zeros(count, int), np.zeros(count, bool)
        self.asked = np.zeros(0, int)

    def start(self, match, seed, players):
        self.marks[match] = self.turn[match] = self.seconds[match] = 0
        self.is_going[match] = True

    def step(self, actions):
        moved, mover = self.asked, self.turn[self.asked]
        self.marks[moved, mover, actions] = True
        self.seconds[moved] += 1
        has_won = self.marks[moved, mover][:, self.lines].all(2).any(1)
        ended = moved[has_won | self.marks[moved].any(1).all(1)]
        self.payoff[moved] = np.where(has_won, mover == 0, 0.5)
        self.is_going[ended] = False
        self.turn[moved] ^= 1

        self.asked = np.flatnonzero(self.is_going)
        seat = self.turn[self.asked]
        own, other = self.marks[self.asked, seat], self.marks[self.asked, 1 - seat]
        return self.report(self.asked, seat, np.hstack([own, other], dtype=np.float32), ~(own | other), ended)
