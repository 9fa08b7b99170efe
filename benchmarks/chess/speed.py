"""Speed against Maia-1 and python-chess, on one core in turns; the reader's memory; and the time that `predict` takes.

python -m benchmarks.chess.speed
"""

import io
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import chess.pgn
import numpy as np

from benchmarks.chess.data import MAIA, TEST, reference
from benchmarks.common import machine, mean_and_margin, write_table
from sparring.chess.model.model import HumanModel
from sparring.chess.model.predictions import batches_of
from sparring.chess.rules.pgn import Reader
from sparring.chess.rules.pgn_files import zstd
from sparring.chess.rules.positions import positions_at
from sparring.chess.scoring.maia import Maia
from sparring.runtime.threads import one_thread_each

ROUNDS, POSITIONS, PEER_GAMES = 5, 4096, 300
PEAK_MEMORY = """
import sys, numpy, pathlib
from sparring.chess.rules.pgn import sample_games
sample_games([pathlib.Path(sys.argv[1])], 1000, lambda h: 0 * h["plies"], numpy.random.default_rng(0), lambda _: None)
print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


def per_second(work) -> float:
    began = time.perf_counter()
    return work() / (time.perf_counter() - began)


def race(name: str, ours, theirs) -> dict:
    ours(), theirs()
    speeds = np.array([[per_second(ours), per_second(theirs)] for _ in range(ROUNDS)])
    mean = speeds.mean(0).round()
    return {"measure": name, "sparring": mean[0], "peer": mean[1], "ratio": mean_and_margin(np.divide(*speeds.T))}


def scoring() -> dict:
    """Both in float32, from games to the chance of every legal move, each at its best batch size."""
    sample = reference()[0]
    plies = np.sort(np.random.default_rng(0).choice(sample.plies, POSITIONS, replace=False))

    def scorer(guess, batch: int):
        return lambda: sum(len(guess(sample.games, part).surprise) for part in batches_of(plies, batch))

    with one_thread_each():
        ours, theirs = scorer(HumanModel.load().guess, 256), scorer(Maia(MAIA / "maia-1500.pb.gz").guess, 32)
        return race("positions scored a second, against Maia-1", ours, theirs)


def reading(path: Path) -> dict:
    def ours() -> int:
        batches = ((games, part) for games in Reader([path]) for part in batches_of(np.arange(len(games.moves)), 4096))
        return sum(len(positions_at(games, *games.locate(part)).now) for games, part in batches)

    def theirs() -> int:
        file, positions = io.StringIO(text), 0
        for game in (chess.pgn.read_game(file) for _ in range(PEER_GAMES)):
            board = game.board()
            for move in game.mainline_moves():
                positions += bool(list(board.legal_moves))
                board.push(move)
        return positions

    text = path.read_text()[: 5000 * PEER_GAMES]
    return race("positions read a second with legal moves, against python-chess", ours, theirs)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        plain, packed = Path(folder) / "games.pgn", Path(folder) / "games.pgn.zst"
        plain.write_bytes(zstd.decompress(TEST.read_bytes()))
        table, command = [scoring(), reading(plain)], [sys.executable, "-c", PEAK_MEMORY, packed]
        for copies in (1, 10, 100):
            packed.write_bytes(copies * TEST.read_bytes())
            peak = round(int(subprocess.check_output(command)) / 1024)
            table.append({"measure": f"peak MB, sampling {copies * plain.stat().st_size >> 20} MB", "sparring": peak})
    predict = [sys.executable, "-m", "sparring", "chess", "predict", "startpos", "--rating", "1500"]
    seconds = [1 / per_second(lambda: bool(subprocess.check_output(predict))) for _ in range(ROUNDS + 1)][1:]
    table.append({"measure": "seconds for chess predict", "sparring": mean_and_margin(seconds)})
    write_table("chess_speed", [row | {"machine": machine()} for row in table])
    print(*table, sep="\n")


if __name__ == "__main__":
    main()
