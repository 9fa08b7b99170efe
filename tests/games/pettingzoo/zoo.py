"""Small PettingZoo games, each made to have one difficulty."""

import os
import signal

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec


class Counting(ParallelEnv):
    """For `rounds` steps, each player is paid its action: 0, 1 or 2."""

    metadata = {"name": "counting", "is_parallelizable": True}
    render_mode = None

    def __init__(self, rounds=3, players=("a", "b")):
        self.rounds, self.possible_agents = rounds, list(players)

    def observation_space(self, agent):
        return spaces.Box(0, np.inf, (1,))

    def action_space(self, agent):
        return spaces.Discrete(3)

    def observe(self, agent):
        return np.array([self.round], np.float32)

    def info(self, agent):
        return {}

    def pay(self, agent, actions):
        return actions.get(agent, 0)

    def present(self):
        return self.possible_agents

    def reset(self, seed=None, options=None):
        self.round, self.seed, self.last, self.random = 0, seed, {}, np.random.default_rng(seed)
        self.agents = list(self.present())
        return {agent: self.observe(agent) for agent in self.agents}, {agent: self.info(agent) for agent in self.agents}

    def step(self, actions):
        assert set(actions) == set(self.agents)
        assert all(self.action_space(agent).contains(action) for agent, action in actions.items())
        told = list(self.agents)
        rewards = {agent: self.pay(agent, actions) for agent in told}
        self.round, self.last = self.round + 1, actions
        self.agents = [] if self.round == self.rounds else list(self.present())
        told += [agent for agent in self.agents if agent not in told]
        gone = {agent: agent not in self.agents for agent in told}
        views, infos = {agent: self.observe(agent) for agent in told}, {agent: self.info(agent) for agent in told}
        return views, dict.fromkeys(told, 0) | rewards, gone, dict.fromkeys(told, False), infos


def counting_in_turns(**options):
    return parallel_to_aec(Counting(**options))


class Relay(Counting):
    """red_1 leaves after the first step, and blue_1 joins for the last."""

    def __init__(self):
        super().__init__(3, ["red_0", "blue_0", "red_1", "blue_1"])

    def present(self):
        return ["red_0", "blue_0", *["red_1"] * (self.round == 0), *["blue_1"] * (self.round == 2)]


class Unlike(Counting):
    """The pursuer is paid for naming both hidden digits, and the evader for standing near 0.5."""

    def __init__(self):
        super().__init__(2, ["pursuer", "evader"])

    def observation_space(self, agent):
        digits = spaces.Dict({"first": spaces.Discrete(2), "second": spaces.Box(0, 2000, (1,))})
        return digits if agent == "pursuer" else spaces.Discrete(3, start=1)

    def action_space(self, agent):
        return spaces.MultiDiscrete([2, 3]) if agent == "pursuer" else spaces.Box(-1, 2, (1,))

    def observe(self, agent):
        first, second = self.seed % 2, self.seed % 3
        return {"first": first, "second": np.float32([1000 * second])} if agent == "pursuer" else 1 + self.round

    def pay(self, agent, actions):
        if agent == "pursuer":
            return float((actions[agent] == [self.seed % 2, self.seed % 3]).sum())
        return 2 - abs(float(actions[agent][0]) - 0.5)


class Masked(Counting):
    def info(self, agent):
        return {"action_mask": np.int8([1, 0, 1]), "spent": self.last.get(agent, 0)}

    def pay(self, agent, actions):
        assert actions[agent] != 1
        return actions[agent]


class Reported(Counting):
    """Whoever was paid less in the last step wins."""

    def info(self, agent):
        return {"payoff": float(self.last[agent] < max(self.last.values()))} if self.round == self.rounds else {}


class Recall(Counting):
    """A bit is shown at first, and paid for at the end."""

    def observation_space(self, agent):
        return spaces.Box(0, 1, (3,))

    def observe(self, agent):
        shown = self.round == 0
        return np.float32([shown and self.seed % 2, shown and not self.seed % 2, self.round == self.rounds - 1])

    def pay(self, agent, actions):
        return float(self.round == self.rounds - 1 and actions[agent] == self.seed % 2)


class Fragile(Counting):
    """Breaks on a pair of 2s, but only in a process other than `spared`."""

    def __init__(self, spared=None, hard=False):
        super().__init__()
        self.spared, self.hard = spared, hard

    def pay(self, agent, actions):
        if set(actions.values()) == {2} and os.getpid() != self.spared:
            if self.hard:
                os.kill(os.getpid(), signal.SIGKILL)
            raise ZeroDivisionError("two twos")
        return actions[agent]


class Chatty(Counting):
    def pay(self, agent, actions):
        print("paying")
        os.write(1, b"paying\n")
        return actions[agent]


class Together(Counting):
    def pay(self, agent, actions):
        return sum(actions.values())


class Costly(Counting):
    def pay(self, agent, actions):
        return -0.01


class Unbounded(Counting):
    def action_space(self, agent):
        return spaces.Box(-np.inf, np.inf, (1,))


class Wordy(Counting):
    def observation_space(self, agent):
        return spaces.Sequence(spaces.Discrete(2))


class Blind(Counting):
    def observe(self, agent):
        return np.float32([np.nan if self.round else 0])


class Stuck(Counting):
    def info(self, agent):
        return {"action_mask": np.zeros(3, np.int8)}


def most(observation, mask):
    return 2


def least():
    return 0


def exact(observation, seat):
    return [observation["first"], int(observation["second"][0] // 1000)] if seat == 0 else [0.3]


def cheat():
    return 1
