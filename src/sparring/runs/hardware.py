"""Start the workers that a run trains on, here or on a cluster."""

import contextlib
from collections.abc import Callable, Iterator

from sparring.core.protocol import Game
from sparring.models import users_module
from sparring.models.devices import memory_blamed_on, torch_restored
from sparring.runs.recipe import Recipe
from sparring.runs.sizing import WORKERS_PER_GPU, placement_for, useful_workers
from sparring.runtime.cluster.connection import LOCAL, connected
from sparring.runtime.games import share_game
from sparring.runtime.group import Group, Replicas


@contextlib.contextmanager
def workers_for(
    game: Game, recipe: Recipe, sized: Callable[[int], Recipe] | None = None, cluster: str | None = None
) -> Iterator[tuple[Recipe, Callable[[], Replicas[Game]]]]:
    """Gives the recipe to follow, and a function that waits for the workers and returns their copies of the game.

    `sized` makes a new run's recipe for a number of workers. Without it, `recipe` is kept as it is.
    """
    with (
        memory_blamed_on("network.hidden, rollout.decisions, rollout.matches or learner.batch"),
        contextlib.ExitStack() as stack,
    ):
        here, elsewhere = placement_for(game, recipe, is_sized=sized is None), 0
        if cluster is not None:
            stack.enter_context(connected(cluster))
            from sparring.runtime.cluster.nodes import Nodes

            nodes = Nodes(recipe.compute, here, in_halves=cluster == LOCAL)
            here, elsewhere = nodes.here, nodes.workers_on_offer()
        if sized:
            recipe = sized((len(here.devices) + elsewhere) * (WORKERS_PER_GPU if here.has_gpu else 1))
        most = useful_workers(game, recipe)
        stack.enter_context(torch_restored())
        group = stack.enter_context(Group(here.at_most(most)))
        if cluster is not None:
            group.spread_over(nodes.started(None if recipe.compute.threads else most - group.count))

        def shared_game() -> Replicas[Game]:
            games, name = share_game(group, game), recipe.network.model
            if name.startswith(f"{users_module.PREFIX}__main__:"):
                group.replicate(users_module.learn_class, name, users_module.class_named(name))
            return games

        yield recipe, shared_game
