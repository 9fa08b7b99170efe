"""A game of your own, written for PettingZoo, and an agent for it. Run `python duel.py` in this folder.

Two duellists act at once. Loading gains a bullet, shooting spends one, and a shot kills unless its target blocks. Any
habit can be punished, so the best play is a careful mix.
"""

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

LOAD, BLOCK, SHOOT = range(3)
MOST_BULLETS, ROUNDS = 3, 12


class Duel(ParallelEnv):
    possible_agents = ("left", "right")

    def observation_space(self, agent):
        return spaces.MultiDiscrete([MOST_BULLETS + 1, MOST_BULLETS + 1, ROUNDS + 1])

    def action_space(self, agent):
        return spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        self.agents, self.bullets, self.round = list(self.possible_agents), np.zeros(2, int), 0
        return self._views()

    def step(self, actions):
        chosen = np.array([actions[agent] for agent in self.agents])
        kills = (chosen == SHOOT) & (chosen[::-1] != BLOCK)
        self.bullets += (chosen == LOAD).astype(int) - (chosen == SHOOT)
        self.round += 1
        rewards = dict(zip(self.agents, kills.astype(float) - kills[::-1], strict=True))
        dead, out_of_time = dict.fromkeys(self.agents, kills.any()), dict.fromkeys(self.agents, self.round == ROUNDS)
        observations, infos = self._views()
        if kills.any() or self.round == ROUNDS:
            self.agents = []
        return observations, rewards, dead, out_of_time, infos

    def _views(self):
        observations, infos = {}, {}
        for agent, (own, other) in zip(self.agents, (self.bullets, self.bullets[::-1]), strict=True):
            observations[agent] = np.array([own, other, self.round])
            infos[agent] = {"action_mask": np.array([own < MOST_BULLETS, True, own > 0], np.int8)}
        return observations, infos


def careful(observation, mask):
    """A bot: it blocks whenever it could be shot, and otherwise shoots if it can."""
    return BLOCK if observation[1] else SHOOT if mask[SHOOT] else LOAD


if __name__ == "__main__":
    import sparring

    run = sparring.train("pettingzoo:duel", "runs/duel", minutes=0.5)
    print("Against the bot:", sparring.match("pettingzoo:duel", run.agent, "python:duel:careful", games=1000).score)
    found = sparring.exploit("pettingzoo:duel", run.agent, minutes=0.25)
    print("An exploiter scores", found.exploiter_score, found.verdict)
    print("The report is", run.report)
