"""Tiny games that each need one ability. Only the first seat plays, and wins if it answers rightly."""

import numpy as np

import sparring
from sparring import Candidates, Cell, Choice, EntityList, Grid, Pointer, Real, Vector


class Puzzle(sparring.Game):
    observation, action, turns = (), (), 1

    def __init__(self):
        parts = {"observation": self.observation, "action": self.action}
        self.spec = sparring.GameSpec(
            name=type(self).__name__, kind="perfect_information", observation_scale=1, **parts
        )

    def deal(self, random):
        """The flat observation, and whatever `is_right` needs."""

    def seen(self, dealt, turn):
        return dealt

    def mask(self, secret):
        return np.ones(self.spec.actions, bool)

    def is_right(self, secret, action):
        return action == secret

    def matches(self, count, options):
        return Puzzles(self, count)


class Puzzles(sparring.Matches):
    def __init__(self, game, count):
        super().__init__(game.spec, count)
        self.game, self.deals, self.asked = game, {}, []

    def start(self, match, seed, players):
        self.deals[match], self.seconds[match] = self.game.deal(np.random.default_rng(seed)), 0

    def step(self, actions):
        game, ended = self.game, []
        for match, action in zip(self.asked, actions, strict=True):
            self.seconds[match] += 1
            if self.seconds[match] == game.turns:
                self.payoff[match] = game.is_right(self.deals.pop(match)[1], action)
                ended.append(match)
        self.asked = list(self.deals)
        seen = np.float32([game.seen(self.deals[match][0], self.seconds[match]) for match in self.asked])
        mask = np.array([game.mask(self.deals[match][1]) for match in self.asked], bool)
        shaped = seen.reshape(-1, game.spec.observation_size), mask.reshape(len(self.asked), game.spec.actions)
        return self.report(np.array(self.asked, int), np.zeros(len(self.asked), int), *shaped, np.array(ended, int))


class Recall(Puzzle):
    """Repeat a sign that was shown two turns ago."""

    observation, action, turns = (Vector("sign", 4),), (Choice("answer", 4),), 3

    def deal(self, random):
        return np.eye(4)[secret := random.integers(4)], secret

    def seen(self, dealt, turn):
        return dealt * (turn == 0)


class Wanted(Puzzle):
    """Point at the one of 24 things that is of the wanted colour, of six."""

    observation, action = (Vector("wanted", 6), EntityList("things", 24, 6)), (Pointer("pick", "things"),)

    def deal(self, random):
        wanted, secret = random.integers(6), random.integers(24)
        colours = (wanted + random.integers(1, 6, 24)) % 6
        colours[secret] = wanted
        return np.eye(6)[[wanted, *colours]].ravel(), secret


class Moves(Wanted):
    observation = (Vector("wanted", 6), Candidates("things", 24, 6))


class Echo(Puzzle):
    """The second part must be what the first was."""

    observation, action = (Vector("one", 1),), (Choice("first", 4), Choice("second", 4))

    def deal(self, random):
        return [1], None

    def is_right(self, secret, action):
        return action[0] == action[1]


class Corner(Puzzle):
    """On a board of scattered stones, find the one empty cell that has a stone on each of its four sides."""

    observation = (Grid("board", 1, 9, 9, symmetries=("quarter_turn", "mirror")),)
    action = (Cell("cell", "board"),)

    def deal(self, random):
        board, (y, x) = random.random((9, 9)) < 0.2, random.integers(1, 8, 2)
        board[[y - 1, y + 1, y, y], [x, x, x - 1, x + 1]], board[y, x] = True, False
        return board.ravel(), 9 * y + x


class Aim(Puzzle):
    """Name a number within 0.25 of one from 0 to 10 that is shown."""

    observation, action = (Vector("target", 1),), (Real("aim", 0, 10),)

    def deal(self, random):
        return [(secret := random.uniform(0, 10)) / 5 - 1], secret

    def is_right(self, secret, action):
        assert 0 <= action <= 10
        return abs(action - secret) < 0.25


class Everything(Puzzle):
    """Every kind of part. A unit of even number may go only to a cell of even number."""

    observation = (Vector("stock", 3), Grid("map", 2, 3, 4, channels_last=True), EntityList("units", 3, 2))
    action = (
        Choice("kind", 2),
        Pointer("unit", "units", extra=1),
        Real("force", -2, 5),
        Cell("to", "map", planes=2, extra=2, masked_by=("kind", "unit")),
    )
    turns = 2

    def deal(self, random):
        return random.normal(size=33), None

    def mask(self, secret):
        allowed = (np.arange(4)[:, None] - np.arange(26)) % 2 == 0
        return np.concatenate([np.ones(6, bool), np.tile(allowed.ravel(), 2)])

    def is_right(self, secret, action):
        assert (action[1] - action[3]) % 2 == 0 and -2 <= action[2] <= 5
        return action[2] > 0


class AimByLevels(Aim):
    action = (Choice("level", 7),)

    def is_right(self, secret, action):
        return super().is_right(secret, action * 10 / 6)
