"""Blunder prediction on a balanced set from the test games: the shipped model, and random forests.

python -m benchmarks.chess.blunders [forests]
"""

import functools
import sys

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from benchmarks.chess.data import TRAIN, ask, scored_games
from benchmarks.common import fill_table, save_figure, write_table
from sparring.chess.model.conditions import conditions_at
from sparring.chess.model.model import HumanModel
from sparring.chess.model.predictions import batches_of
from sparring.chess.pages import score_plots as chess_plots
from sparring.chess.rules.blunders import blundered
from sparring.chess.rules.leela_inputs import input_planes
from sparring.chess.rules.protocol import is_considered
from sparring.chess.scoring.blunder_scores import balanced, foresight, trap_foresight
from sparring.chess.training.selection import read_training_set
from sparring.chess.training.settings import Selection

FOREST_BLUNDERS, TREES = 100_000, 100


def row_of(figures: dict) -> dict:
    low, high = figures["interval"]
    rounded = {"accuracy": figures["accuracy"], "low": low, "high": high}
    return {"positions": figures["positions"]} | {key: round(value, 4) for key, value in rounded.items()}


def forest_inputs(games, plies: np.ndarray, with_metadata: bool) -> np.ndarray:
    """The twelve planes of pieces and the castling rights; then both ratings, the time control and the clock."""
    parts = []
    for batch in batches_of(plies):
        planes, metadata = input_planes(games, *games.locate(batch)), conditions_at(games, *games.locate(batch))
        columns = [planes[:, :12].reshape(len(batch), -1), planes[:, 104:108, 0, 0], np.nan_to_num(metadata, nan=-1)]
        parts.append(np.hstack(columns[: 2 + with_metadata]))
    return np.vstack(parts)


def forest(games, plies: np.ndarray, true_rate: float, with_metadata: bool) -> dict:
    """It learns from a balanced sample of the moves that the model learned from."""
    training_set, _ = read_training_set([TRAIN], Selection(), 0, lambda _: None)
    seen, taught = training_set.games, training_set.games.plies_of(training_set.taught)
    taught = taught[is_considered(seen, *seen.locate(taught))]
    taught, _ = balanced(seen, taught, FOREST_BLUNDERS, np.random.default_rng(0))
    trees = RandomForestClassifier(TREES, min_samples_leaf=10, n_jobs=-1, random_state=0)
    trees.fit(forest_inputs(seen, taught, with_metadata), blundered(seen, *seen.locate(taught)))
    chances = trees.predict_proba(forest_inputs(games, plies, with_metadata))[:, 1]
    return row_of(foresight(games, plies, true_rate, chances, 0.5))


def main() -> None:
    games, considered = scored_games()[:2]
    plies, true_rate = balanced(games, considered, len(considered), np.random.default_rng(0))
    kinds = {"board_alone": False, "with_metadata": True}
    jobs = {(name,): functools.partial(forest, games, plies, true_rate, kind) for name, kind in kinds.items()}
    fill_table("chess_blunder_forests", jobs, ("inputs",))
    if sys.argv[1:] == ["forests"]:
        return
    model = HumanModel.load()
    from_board = functools.partial(ask, functools.partial(model.guess, board_alone=True), games)
    guesses = {"board_alone": from_board(plies), "with_metadata": ask(model.guess, games, plies)}
    threshold = model.card.blunders.base_rate
    found = {name: foresight(games, plies, true_rate, some.blunder, threshold) for name, some in guesses.items()}
    table = [
        {"inputs": name} | row_of(row) | {"true_rate": round(true_rate, 4), "mean_chance": round(row["mean_chance"], 4)}
        for name, row in found.items()
    ]
    common = trap_foresight(games, from_board)
    table.append({"inputs": "common_positions", "true_rate": round(common["traps"] / common["positions"], 4)})
    table[-1] |= row_of(common)
    write_table("chess_blunders", table)
    save_figure("chess-calibration", lambda: chess_plots.calibration(found))


if __name__ == "__main__":
    main()
