import numpy as np
import torch

from sparring.agents.architecture import Architecture
from sparring.agents.policy import Choices, Turn
from sparring.agents.storage import new_agent
from sparring.core.protocol import GameSpec, Step
from sparring.games.microrts.maps import Map, UnitPlacement
from sparring.games.microrts.rules import Rules
from sparring.models.network import Network

TINY = {
    "budget.steps": 60_000,
    "compute.threads": 2,
    "compute.precision": "float32",
    "network.hidden": [32, 16],
    "imitation.share": 0.4,
    "imitation.batch": 128,
    "rollout.matches": 8,
    "rollout.decisions": 1024,
    "rollout.cutoff_seconds": 40,
    "learner.batch": 256,
    "league.snapshots": 5,
}
_UNITS = {"b": ("Base", 10), "k": ("Barracks", 4), "w": ("Worker", 1), "l": ("Light", 4), "h": ("Heavy", 4)}
_UNITS["r"] = ("Ranged", 1)


def board(*rows, stock=(0, 0), **options):
    """Rules from a picture: capitals are the first seat's units, # a wall, a digit a field with that much in it."""
    units = []
    for y, row in enumerate(rows):
        for x, mark in enumerate(row):
            if mark.isdigit():
                units.append(UnitPlacement("Resource", -1, x, y, int(mark), 1))
            elif mark.isalpha():
                name, hp = _UNITS[mark.lower()]
                units.append(UnitPlacement(name, int(mark.islower()), x, y, 0, hp))
    terrain = "".join("1" if mark == "#" else "0" for mark in "".join(rows))
    game_map = Map(width=len(rows[0]), height=len(rows), terrain=terrain, stock=stock, units=units)
    return Rules(map=game_map, **{"max_cycles": 2000, **options})


def picture(view, rules):
    """The inverse of `board`, for a snapshot."""
    width = rules.map.width
    cells = ["#" if cell == "1" else "." for cell in rules.map.terrain]
    letters = {name: letter for letter, (name, _) in _UNITS.items()}
    for unit in view.units:
        mark = letters.get(unit.type, str(unit.resources))
        cells[unit.y * width + unit.x] = mark.upper() if unit.owner == 0 else mark
    return ["".join(cells[start : start + width]) for start in range(0, len(cells), width)]


def random_agent(observation_size, heads, hidden=(16, 8), seed=0, scale=1 / 16, **parts):
    random, heads = np.random.default_rng(seed), np.atleast_1d(heads).tolist()
    shape = Architecture(
        observation_size=observation_size, observation_scale=scale, hidden=hidden, heads=heads, **parts
    )
    return new_agent(
        shape, {name: random.normal(0, 0.3, array.shape) for name, array in Network(shape).arrays().items()}
    )


def evaluated(model, inputs):
    """For the first option of each head."""
    shape = (len(inputs.mask), len(model.architecture.heads))
    return model.evaluate(inputs, torch.zeros(shape, dtype=int, device=inputs.mask.device))


def act(policy, observation, mask, heads=None, memory=None, condition=None):
    """Each row is its own match, and the uniform samples are spread evenly."""
    rows, heads = np.arange(len(mask)), heads or mask.shape[1:]
    spec = GameSpec(name="test", observation_size=observation.shape[1], heads=heads)
    uniform = np.tile((rows[:, None] + 0.5) / len(rows), len(heads))
    turn, out = (
        Turn(spec, Step(rows, 0 * rows, observation, mask, *[None] * 6), uniform, memory),
        Choices.empty(*uniform.shape),
    )
    policy.act(turn, rows, out) if condition is None else policy.act_on(turn, rows, condition, out)
    return out


def random_actions(step, random):
    return (random.random(step.mask.shape) * step.mask).argmax(1)
