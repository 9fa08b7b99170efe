"""Rating estimates from 20 games, with both players' ratings hidden.

    python -m benchmarks.chess.rating [fit]

`fit` prints the constants of sparring/chess/review/rating.py, from other players than the model's held-out ones.
"""

import dataclasses
import sys

import numpy as np

from benchmarks.chess.data import held_out_players, seats_of, training_games
from benchmarks.common import mean_and_margin, write_table
from sparring.chess.commands.inputs import load_model
from sparring.chess.review.rating import estimate_rating, evidence, worth_of
from sparring.chess.rules.games import as_strings
from sparring.runtime.threads import one_thread_each

GAMES, FITTED_PLAYERS = 20, 500


def twenty_games(name):
    """The games without ratings, the player's moves in them, and the player's mean rating."""
    seats = seats_of(training_games(), name)
    rows = np.flatnonzero(seats.any(1))[:GAMES]
    games = training_games().take(rows)
    hidden = games.headers.copy()
    hidden["ratings"] = np.nan
    rating = float(games.headers["ratings"][seats[rows]].mean())
    return dataclasses.replace(games, headers=hidden), games.plies_of(seats[rows]), rating


def fit(model):
    names, counts = np.unique(as_strings(training_games().headers["players"]), return_counts=True)
    names = sorted({name.decode() for name in names[counts >= GAMES]} - set(held_out_players()))
    rows, ratings = [], []
    for name in np.random.default_rng(0).permutation(names)[:FITTED_PLAYERS]:
        games, plies, rating = twenty_games(name)
        rows.append((evidence(model, games, plies), worth_of(games, plies), games.locate(plies)[0] % 2))
        ratings.append(rating)
    ratings, means = np.array(ratings), np.array([[1, *np.average(found, 0, worth)] for found, worth, _ in rows])
    weights = np.linalg.lstsq(means, ratings)[0]
    # Least squares leans towards the mean. That is undone here, and done again for each number of moves.
    slope = np.polyfit(ratings, means @ weights, 1)[0]
    weights = weights / slope
    weights[0] += ratings.mean() - (means @ weights).mean()
    gaps = [np.average(found, 0, worth * odd) - np.average(found, 0, worth * (1 - odd)) for found, worth, odd in rows]
    halves, moves = np.array(gaps) @ weights[1:], np.array([worth.sum() for _, worth, _ in rows])
    by_a_move = np.mean(np.square(halves) * moves / 4)
    by_style = np.mean((means @ weights - ratings) ** 2 - by_a_move / moves)
    print("weights", weights.round(), "usual", ratings.mean(), "spread", ratings.std())
    print("by style", by_style**0.5, "by a move", by_a_move**0.5)


def measure(model):
    players = [twenty_games(name) for name in held_out_players()]
    found = [estimate_rating(model, games, plies) for games, plies, _ in players]
    truth = np.array([rating for *_, rating in players])
    row = {
        "players": len(truth),
        "mean_error": mean_and_margin(np.abs([each.rating for each in found] - truth)),
        "guessing_the_mean": mean_and_margin(np.abs(truth - truth.mean())),
        "in_interval": np.mean([low <= true <= high for (_, (low, high), _), true in zip(found, truth, strict=True)]),
    }
    print(row)
    write_table("chess_rating", [row])


if __name__ == "__main__":
    with one_thread_each():
        (fit if sys.argv[1:] == ["fit"] else measure)(load_model(None))
