"""Compare the Numba engine with the Java one: the whole state, and each side's view, on every cycle.

The Java side loads each map with its own reader, and its bots' orders go to it untouched.
Usage: python -m benchmarks.games.microrts.parity [GAMES]
"""

import collections
import random
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks.common import write_table
from sparring.games.microrts import state, turns
from sparring.games.microrts.java.bots import new_bot
from sparring.games.microrts.java.reference import ReferenceMatch
from sparring.games.microrts.java.runtime import find_jar, java_class
from sparring.games.microrts.maps import read_map
from sparring.games.microrts.matches import NativeMatches
from sparring.games.microrts.rules import Rules
from sparring.games.microrts.snapshot import snapshot

MAPS = [
    "8x8/basesWorkers8x8.xml",
    "8x8/basesWorkers8x8Obstacle.xml",
    "8x8/FourBasesWorkers8x8.xml",
    "8x8/melee8x8Mixed6.xml",
    "4x4/baseTwoWorkersMaxResources4x4.xml",
    "NoWhereToRun9x8.xml",
    "letMeOut.xml",
    "itsNotSafe.xml",
    "12x12/complexBasesWorkers12x12.xml",
    "16x16/basesWorkers16x16.xml",
    "16x16/TwoBasesBarracks16x16.xml",
    "DoubleGame24x24.xml",
    "chambers32x32.xml",
]
PLAYERS = ["chaos", "chaos", "randomBiasedAI", "POWorkerRush", "POLightRush", "POHeavyRush", "PORangedRush"]
MAX_CYCLES = 1000


def chaotic_orders(rng, view, seat):
    """Orders with no regard for legality, claims or stock; now and then even to a busy unit."""
    busy = {(action.x, action.y) for action in view.actions}
    for unit in view.units:
        if unit.owner != seat or rng.random() > (0.002 if (unit.x, unit.y) in busy else 0.7):
            continue
        near = [other for other in view.units if abs(other.x - unit.x) + abs(other.y - unit.y) <= 4]
        target = rng.choice(near)
        products = {"Base": [3], "Barracks": [4, 5, 6], "Worker": [1, 2, 2]}.get(unit.type, [])
        builds = rng.random() < (0.8 if unit.type in ("Base", "Barracks") else 0.03)
        direction = rng.choice([0, 1, 2, 3] * 8 + [-1, 4])
        if builds:
            order = state.PRODUCE, direction, rng.choice(products * 10 + list(range(7)))
        else:
            order = rng.choice(
                [(state.WAIT, rng.randint(-1, 6), 0), (state.ATTACK, target.x - unit.x, target.y - unit.y)]
                + [(kind, direction, 0) for kind in (state.MOVE, state.MOVE, state.HARVEST, state.RETURN)]
            )
        yield unit.x, unit.y, *order


class _Remembering:
    """Passes a bot's orders on, and keeps the very objects for the Java engine."""

    def __init__(self, bot):
        self.bot = bot

    def getAction(self, seat, view):
        self.orders = self.bot.getAction(seat, view)
        return self.orders


def compare_game(seed):
    """Play one game in both engines. Returns its settings and length, or raises at the first difference."""
    rng = random.Random(seed)
    path = find_jar().parent / "maps" / MAPS[seed % len(MAPS)]
    rules = Rules(map=read_map(path), table=1 + seed % 2, fog=seed % 4 >= 2, max_cycles=MAX_CYCLES)
    table = java_class("rts.units.UnitTypeTable")(rules.table)
    board = java_class("rts.PhysicalGameState").load(str(path), table)
    java = ReferenceMatch(java_class("rts.GameState")(board, table), fog=rules.fog)
    names = [rng.choice(PLAYERS) for _ in range(2)]
    bots = [None if name == "chaos" else _Remembering(new_bot(name, table)) for name in names]
    ours = NativeMatches(rules, 1, opening=0, paced=True)
    ours.start(0, seed, names)
    over = False
    while True:
        step = ours.step(np.zeros(0, int))
        now = snapshot(ours.arena, 0)
        assert now == java.snapshot(), f"game {seed} differs at cycle {now.cycle}"
        for seat in (0, 1) if rules.fog else ():
            assert snapshot(ours.arena, 0, seat) == java.snapshot(seat), f"game {seed}: views differ at {now.cycle}"
        assert over == (len(step.ended) == 1 and not step.cut_off[0])
        if len(step.ended):
            assert step.payoff[0] == java.payoff()
            return (path.name, "1" in rules.map.terrain), now.cycle
        orders = [java.ask(bot, seat) if bot else list(chaotic_orders(rng, now, seat)) for seat, bot in enumerate(bots)]
        index = {(unit.x, unit.y): number for number, unit in enumerate(now.units)}
        for seat, bot in enumerate(bots):
            for order in orders[seat]:
                turns.order_from_outside(ours.arena, 0, seat, *order)
            if bot:
                java.state.issueSafe(bot.orders)
            else:
                java.issue((index[x, y], *order) for x, y, *order in orders[seat])
        over = java.state.cycle()
        ours.arena.heads["status"][0] = state.TICKED


def main(games=1000):
    totals = collections.defaultdict(collections.Counter)
    with ProcessPoolExecutor() as pool:
        for key, cycles in pool.map(compare_game, range(int(games)), chunksize=10):
            totals[key].update(games=1, cycles=cycles)
    write_table("parity", [{"map": name, "walls": walls, **total} for (name, walls), total in totals.items()])
    print(f"The engines agree on all {sum(total['cycles'] for total in totals.values()):,} cycles of {games} games.")


if __name__ == "__main__":
    main(*sys.argv[1:])
