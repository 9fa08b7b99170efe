"""Score an agent against opponents that never change: random play and the game's scripted players."""

from typing import NamedTuple

import numpy as np

from sparring.agents.policy import Policy, RandomPolicy
from sparring.games.protocol import Game
from sparring.measure.scores import score_interval
from sparring.play.contest import paired_fixtures, play_contest
from sparring.play.table import Player
from sparring.training.workers import Workers


class Score(NamedTuple):
    score: float
    interval: tuple[float, float]
    games: int


def score_against_fixed_opponents(
    game: Game, policy: Policy, games: int, workers: Workers, seed: int
) -> dict[str, Score]:
    def play(opponent: Player) -> Score:
        random = np.random.default_rng(seed)
        results = play_contest(game, paired_fixtures(Player("agent", policy), opponent, games, random), random).results
        scores = [result.score for result in results]
        return Score(float(np.mean(scores)), score_interval(scores, [result.fingerprint for result in results]), games)

    opponents = [Player("random", RandomPolicy()), *map(Player, game.spec.scripted)]
    return {opponent.name: score for opponent, score in zip(opponents, workers.map(play, opponents), strict=True)}
