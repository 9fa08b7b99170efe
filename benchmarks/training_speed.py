"""Game cycles learned from per second of whole training, against PPO with a grid policy on the Java client.

Both use every core. sparring's figure is the cycles played in its rollouts over all of a default run's time, imitation,
measuring and saving included. A cycle counts once, whether one seat learns from it or both.
Usage: python -m benchmarks.training_speed
"""

import statistics
import tempfile

import sparring
from benchmarks import grid_ppo
from benchmarks.common import machine, write_table

MINUTES, PEER_UPDATES = 0.5, 3


def main():
    rows = []
    for side in (8, 16):
        peer = grid_ppo.cycles_per_second(side, PEER_UPDATES)
        with tempfile.TemporaryDirectory() as folder:
            report = sparring.train(f"microrts:{side}x{side}", folder, minutes=MINUTES)
        ours = 10 * report.game_seconds / report.seconds
        rows.append(
            {
                "map": f"{side}x{side}",
                "sparring": round(ours),
                "sparring_decisions": round(report.steps / report.seconds),
                "grid_ppo": round(statistics.median(peer)),
                "ratio": round(ours / statistics.median(peer)),
                "lowest": round(ours / max(peer)),
                "highest": round(ours / min(peer)),
                "machine": machine(),
            }
        )
        print(rows[-1], flush=True)
    write_table("training_speed", rows)


if __name__ == "__main__":
    main()
