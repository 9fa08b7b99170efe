"""A league's learners on a cluster, side by side.

The league, the run's folder and the newest weights stay with the driver, so no other process holds anything that was
recorded. Experience goes from the workers straight to its learner.
"""

import logging
import math
import threading
import weakref
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from sparring.agents.agent import Agent
from sparring.core.errors import SparringError
from sparring.core.protocol import Game
from sparring.learning.roles import Role, brief_for
from sparring.learning.schedules import Scheduled
from sparring.play.rollout import Outcomes
from sparring.play.table import Player
from sparring.runs.recipe import Recipe
from sparring.runtime.cluster.host import LearnerHost
from sparring.runtime.cluster.parcels import GameParcel
from sparring.runtime.cluster.pool import Handle, Pool, actor_of, live_nodes, raise_if_ours
from sparring.runtime.cluster.worker import Order
from sparring.runtime.runner import Arrays, Update

_FEWEST_DECISIONS = 128  # In a worker's share of a rollout.
_MOST_DEATHS = 3  # Of one learner's process, in a row.
_log = logging.getLogger(__name__)
Ordered = list[tuple[Handle, ray.ObjectRef, ray.ObjectRef]]  # Each worker, its experience and its news.


@dataclass
class _Post:
    role: Role
    seed: int
    agent: Agent
    state: Arrays | None  # As it was last saved.
    version: int = 0
    ahead: Ordered = field(default_factory=list)  # The next rollout, if it has been ordered already.


class ClusterCrew:
    def __init__(self, game: Game, recipe: Recipe, names: Sequence[str], start: Agent) -> None:
        """It returns once a process for each of these learners, and a rollout worker, have compiled."""
        self._game, self._recipe, self._names = game, recipe, list(names)
        parcel, self._posts = GameParcel.of(game), dict[str, _Post]()
        self._preparation = parcel, start, recipe
        self._running, self._threads = dict[str, Future](), ThreadPoolExecutor(len(names))
        self._stored: weakref.WeakKeyDictionary[Any, ray.ObjectRef] = weakref.WeakKeyDictionary()
        self._closed, self._locks = threading.Event(), {name: threading.RLock() for name in names}
        most = max(1, min(recipe.rollout.matches, recipe.rollout.decisions // _FEWEST_DECISIONS))
        self._pool = Pool(most, parcel, start, brief_for(Role("", start), game, recipe, 1))
        self._pool.ready()
        self._hosts = {name: self._new_host(name) for name in names}
        for preparing in [host.prepare.remote(*self._preparation) for host in self._hosts.values()]:
            try:
                ray.get(preparing)
            except RayError as error:
                raise_if_ours(error)
        self._pool.wait_for_the_first()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._pool.close()
        for host in self._hosts.values():
            ray.kill(host)
        self._threads.shutdown(cancel_futures=True)

    def _new_host(self, name: str) -> Handle:
        """On a share of a GPU if there are any. Otherwise the nodes take one each in turn, this one first."""
        here, nodes = ray.get_runtime_context().get_node_id(), live_nodes()
        gpus = int(sum(node["Resources"].get("GPU", 0) for node in nodes)) * (self._recipe.compute.device != "cpu")
        if gpus:
            return actor_of(LearnerHost, num_cpus=0, num_gpus=1 / math.ceil(len(self._names) / gpus)).remote()
        places = [here, *(node["NodeID"] for node in nodes if node["NodeID"] != here and node["Resources"].get("CPU"))]
        place = NodeAffinitySchedulingStrategy(places[self._names.index(name) % len(places)], soft=True)
        return actor_of(LearnerHost, num_cpus=0, scheduling_strategy=place).remote()

    def _ask(self, name: str, method: str, *arguments: Any) -> Any:
        """A learner that has died starts again elsewhere, with its newest weights and its last saved moments."""
        with self._locks[name]:
            for deaths in range(_MOST_DEATHS + 1):
                try:
                    if deaths:
                        post, host = self._posts[name], self._new_host(name)
                        self._hosts[name], latest = host, (post.agent, post.version)
                        ray.get(host.prepare.remote(*self._preparation))
                        ray.get(host.enlist.remote(post.role, post.seed + post.version, post.state, latest))
                    return ray.get(getattr(self._hosts[name], method).remote(*arguments))
                except RayError as error:
                    raise_if_ours(error)
                    if self._closed.is_set():
                        break
                    _log.warning("The process of the learner %s was lost. It is being started again.", name)
        raise SparringError(f"The process of the learner {name} keeps dying. Has its node run out of memory?")

    def enlist(self, role: Role, random: np.random.Generator, state: Arrays | None = None) -> None:
        post = self._posts[role.name] = _Post(role, int(random.integers(1 << 62)), role.start, state)
        post.agent = self._ask(role.name, "enlist", role, post.seed, state, None)

    def agent(self, name: str) -> Agent:
        return self._posts[name].agent

    def snapshot(self, name: str, temperature: float) -> Agent:
        return self._ask(name, "snapshot", temperature)

    def states(self) -> dict[str, Arrays]:
        for name, post in self._posts.items():
            post.state = {key: np.array(array) for key, array in self._ask(name, "state").items()}
        return {name: post.state or {} for name, post in self._posts.items()}

    def idle(self) -> Collection[str]:
        return [name for name in self._posts if name not in self._running]

    def begin(self, name: str, odds: dict[str, float], player_of: Callable[[str], Player], progress: float) -> None:
        post, players = self._posts[name], {}
        for player in map(player_of, {name, *odds}):
            if player.policy not in self._stored:
                self._stored[player.policy] = ray.put(player.policy)
            players[player.name] = self._stored[player.policy], player.limits
        spirit = Scheduled.at(self._recipe, progress).team_spirit

        def order() -> Ordered:
            while not (workers := self._pool.ready()) and not self._closed.wait(0.2):
                pass
            brief = brief_for(post.role, self._game, self._recipe, max(1, len(workers)))
            given = Order(name, brief, post.seed, players, odds, spirit, post.version)
            return [(worker, *worker.roll.options(num_returns=2).remote(given)) for worker in workers]

        self._running[name] = self._threads.submit(self._improve, post, order, progress)

    def finish(self) -> Update | None:
        done = wait(self._running.values(), 1.0, FIRST_COMPLETED).done
        name = next((name for name, future in self._running.items() if future in done), None)
        return None if name is None else self._running.pop(name).result()

    def _improve(self, post: _Post, order: Callable[[], Ordered], progress: float) -> Update | None:
        ordered = post.ahead or order()
        # The workers play on with the present weights, so that what they gather is one update old and no more.
        post.ahead = order() if self._recipe.compute.lag else []
        rollouts, news = [experience for _, experience, _ in ordered], []
        steps, figures, post.agent, post.version = self._ask(post.role.name, "learn", rollouts, progress)
        for worker, _, told in ordered:
            try:
                news.append(ray.get(told))
            except RayError as error:
                raise_if_ours(error)
                self._pool.lose(worker)
        if not news:
            return None
        outcomes, seconds = zip(*news, strict=True)
        return Update(post.role.name, steps, sum(seconds), Outcomes.joined(outcomes), figures | {"workers": len(news)})
