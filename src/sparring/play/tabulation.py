"""Ask a player what it would do everywhere in a small game."""

import numpy as np

from sparring.agents.policy import Policy
from sparring.core.protocol import Game
from sparring.core.tree import Tree
from sparring.play.player import Player


def tabulate(game: Game, tree: Tree, player: Player) -> list[tuple[float, np.ndarray]] | None:
    """Each of the player's policies, with its share and its chances [states, actions]; None if any is unknown."""
    tables = []
    for share, part in player.components:
        table = _chances(tree, part.policy) if part.policy else game.tabulate(part.name)
        if table is None:
            return None
        tables.append((share, table))
    return tables


def _chances(tree: Tree, policy: Policy) -> np.ndarray | None:
    table = np.zeros(tree.mask.shape)
    memory = np.zeros((len(table) + 1, policy.memory_size), np.float32)  # The last row is for a first decision.
    for depth in range(tree.depth.max() + 1):
        states = np.flatnonzero(tree.depth == depth)
        for part in np.array_split(states, -(-len(states) // 4096)):
            remembered = memory[tree.previous[part] // tree.mask.shape[1]]
            if (chances := policy.chances(tree.observation[part], tree.mask[part], remembered)) is None:
                return None
            table[part], memory[part] = chances, remembered
    return table
