"""Game cycles per second with observations and masks, on one core, against the Java shared-memory client.

Both play random legal actions in both seats. Only the time in each engine's step counts, not the time to choose.
Usage: python -m benchmarks.games.microrts.engine_speed
"""

import statistics
import time

import numpy as np

from benchmarks.common import machine, write_table
from benchmarks.games.microrts.java_client import ACTION_PARTS, SharedMemoryClient
from sparring.core.protocol import Options
from sparring.games.registry import load_game

REPEATS = 5
MAX_CYCLES = 2000  # Gym-microRTS's limit. Each repeat plays this many cycles in every game, to meet all phases alike.


def sparring_speed(side, random, games=128):
    matches = load_game(f"microrts:{side}x{side}(max_cycles={MAX_CYCLES})").matches(games, Options())
    vacant, actions = range(games), np.zeros(0, int)
    finished = cycles = spent = 0.0
    while cycles < games * MAX_CYCLES:
        began = time.perf_counter()
        for place in vacant:
            matches.start(place, int(random.integers(1 << 62)), [None, None])
        step = matches.step(actions)
        spent += time.perf_counter() - began
        finished += 10 * float(step.seconds[step.ended].sum())
        cycles = finished + 10 * float(np.delete(step.seconds, step.ended).sum())
        vacant = step.ended.tolist()
        actions = (random.random(step.mask.shape, np.float32) * step.mask).argmax(1)
    return cycles / spent


def java_speed(side, random, games=12):
    client, spent = SharedMemoryClient(side, games), 0.0
    for _ in range(MAX_CYCLES):
        idle = client.mask[:, :, 0].nonzero()
        legal = client.mask[idle]
        parts = np.split(random.random(legal.shape) * legal, np.cumsum(ACTION_PARTS)[:-1], axis=1)
        client.actions[idle] = np.stack([part.argmax(1) for part in parts], 1)
        began = time.perf_counter()
        client.step()
        spent += time.perf_counter() - began
    return games * MAX_CYCLES / spent


def main():
    random, rows = np.random.default_rng(0), []
    for side in (8, 16):
        # The first pair warms up both compilers.
        _, *pairs = [(sparring_speed(side, random), java_speed(side, random)) for _ in range(REPEATS + 1)]
        ratios = [ours / theirs for ours, theirs in pairs]
        ours, theirs = (round(statistics.median(speeds)) for speeds in zip(*pairs, strict=True))
        spread = {"ratio": statistics.median(ratios), "lowest": min(ratios), "highest": max(ratios)}
        figures = {key: round(ratio, 1) for key, ratio in spread.items()}
        rows.append({"map": f"{side}x{side}", "sparring": ours, "java": theirs, **figures, "machine": machine()})
        print(rows[-1], flush=True)
    write_table("engine_speed", rows)


if __name__ == "__main__":
    main()
