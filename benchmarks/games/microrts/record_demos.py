"""Record the default demos: the two competition winners and six of the engine's scripts, on one built-in map.

Usage: python -m benchmarks.games.microrts.record_demos MAP FOLDER
"""

import sys

from sparring.runs.match import match

MAYARI, COAC = "java:mayari", "java:coacAI"
WORKER, LIGHT, HEAVY, RANGED = (f"java:{kind}RushAI" for kind in ("worker", "light", "heavy", "ranged"))
PAIRS = [
    (MAYARI, COAC, 200),
    *((strong, strong, 30) for strong in (MAYARI, COAC)),
    *((strong, rush, 160) for strong in (MAYARI, COAC) for rush in (WORKER, LIGHT)),
    *((strong, rush, 50) for strong in (MAYARI, COAC) for rush in (HEAVY, RANGED)),
    *((WORKER, rush, 60) for rush in (WORKER, LIGHT, HEAVY, RANGED)),
    *((LIGHT, rush, 60) for rush in (HEAVY, RANGED)),
    # Opponents that keep many workers at home, as trained agents do and the rushes do not.
    *((strong, other, 60) for strong in (MAYARI, COAC) for other in ("java:economyRushAI", "java:workerDefenseAI")),
]
# The time limit keeps stalemates from filling the files. Games on the small map are short, so there are more.
MAPS = {"8x8": (1000, 3), "16x16": (2500, 1)}


def main(map_name: str, folder: str) -> None:
    max_cycles, multiple = MAPS[map_name]
    game = f"microrts:{map_name}(max_cycles={max_cycles})"
    for number, (a, b, games) in enumerate(PAIRS):
        for half, slips in enumerate((0.01, 0.06)):
            seed = 1000 + 2 * number + half
            report = match(game, a, b, games=multiple * games // 2, seed=seed, record=folder, slips=slips)
            print(f"{a} against {b}, slips {slips}: {report.score:.2f} over {report.games} games", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
