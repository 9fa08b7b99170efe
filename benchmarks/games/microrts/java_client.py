"""The peer: microRTS's own shared-memory client, in self-play, as Gym-microRTS 0.6.0 drives it."""

import numpy as np

from sparring.games.microrts.java.runtime import find_jar, java_class

PLANES = 27
ACTION_PARTS = (6, 4, 4, 4, 4, 7, 49)
_REWARDS = ["WinLoss", "ResourceGather", "ProduceWorker", "ProduceBuilding", "Attack", "ProduceCombatUnit"]
_REWARD_WEIGHTS = np.array([10.0, 1.0, 1.0, 0.2, 1.0, 4.0])


class SharedMemoryClient:
    """Each game has two rows, one for each seat, and one step is one cycle of every game."""

    def __init__(self, side, games, threads=0):
        self.rows, self.cells = 2 * games, side * side
        rewards = [java_class(f"ai.rewardfunction.{name}RewardFunction")() for name in _REWARDS]
        buffers = [self._share(width) for width in (PLANES, sum(ACTION_PARTS), len(ACTION_PARTS))]
        self.observation, self.mask, self.actions = (array for _, array in buffers)
        self._client = java_class("tests.JNIGridnetSharedMemVecClient")(
            self.rows,
            0,
            2000,
            rewards,
            str(find_jar().parent),
            f"maps/{side}x{side}/basesWorkers{side}x{side}.xml",
            [],
            java_class("rts.units.UnitTypeTable")(),
            False,
            *(buffer for buffer, _ in buffers),
            threads,
        )
        self._seats = java_class("int")[:]([0] * self.rows)
        self._client.reset(self._seats)
        self._client.getMasks(0)

    def _share(self, width):
        memory = java_class("java.nio.ByteBuffer").allocateDirect(4 * self.rows * self.cells * width)
        buffer = memory.order(java_class("java.nio.ByteOrder").nativeOrder()).asIntBuffer()
        return buffer, np.asarray(buffer).reshape(self.rows, self.cells, width)

    def step(self):
        """Play the orders in `actions`, and refresh `observation` and `mask`."""
        self._responses = self._client.gameStep(self._seats)
        self._client.getMasks(0)

    def rewards_and_ends(self):
        return np.array(self._responses.reward) @ _REWARD_WEIGHTS, np.array(self._responses.done)[:, 0]
