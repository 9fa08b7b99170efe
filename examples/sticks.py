"""A game in sparring's own protocol, with every match in one array. Try `sparring check python:sticks:Sticks` here.

Players take one to three sticks in turn from a heap, and whoever takes the last one wins.
"""

import numpy as np

import sparring

MOST = 21


class Sticks(sparring.Game):
    spec = sparring.GameSpec(
        name="sticks", observation_size=MOST + 1, heads=(3,), kind="perfect_information", events=("taken",)
    )

    def matches(self, count, options):
        return Heaps(self.spec, count)


class Heaps(sparring.Matches):
    def __init__(self, spec, count):
        super().__init__(spec, count)
        self.left, self.turn = np.zeros(count, int), np.zeros(count, int)
        self.asked = np.zeros(0, int)

    def start(self, match, seed, players):
        self.left[match] = 10 + seed % (MOST - 9)
        self.turn[match] = self.seconds[match] = self.tally[match] = 0

    def step(self, actions):
        moved = self.asked
        self.left[moved] -= actions + 1
        self.tally[moved, self.turn[moved], 0] += actions + 1
        self.seconds[moved] += 1
        ended = moved[self.left[moved] == 0]
        self.payoff[ended] = self.turn[ended] == 0
        self.turn[moved] ^= 1
        self.asked = np.flatnonzero(self.left)
        left = self.left[self.asked]
        observation, mask = np.eye(MOST + 1, dtype=np.float32)[left], left[:, None] >= [1, 2, 3]
        return self.report(self.asked, self.turn[self.asked], observation, mask, ended)
