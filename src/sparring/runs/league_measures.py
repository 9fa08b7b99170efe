"""Games that a run plays to measure itself. They teach nothing.

How many there are follows from how many it has trained on, so a slow game is measured no more than it can afford. With
a budget in minutes they also have a deadline.
"""

import dataclasses
from collections.abc import Callable

import numpy as np

from sparring.agents.policy import RandomPolicy
from sparring.league import selection
from sparring.league.roster import League, Member
from sparring.league.standings import panel
from sparring.measure.exploitability import exploitability
from sparring.measure.scores import Score
from sparring.play.player import Player
from sparring.runs.run_folder import Evaluation
from sparring.runs.tournament import Deadline, Tournament, exact_plan, round_robin, score_of, tally_of
from sparring.runs.training_session import TrainingSession

_GAMES_PER_CONTENDING_PAIR, _MOST_CHOOSING_ROUNDS = 32, 100
_GAMES_PER_PAIR = (4, 100)
_PROGRESS_GAMES, _FINAL_GAMES = (20, 400), (100, 1000)  # A slow game may play a fifth of the least.
_YARDSTICK_SHARE = 0.015
_LEARNING_TO_PLAYING = 3


def _affordable(session: TrainingSession) -> float:
    """The games that could be played in the time that training took. In a fast game, most of that was learning."""
    return session.state.games * (1 if session.game.spec.decision_cost else _LEARNING_TO_PLAYING)


def _games_each(session: TrainingSession, final: bool) -> int:
    spec, opponents = session.game.spec, 1 + len(session.game.spec.scripted) + len(session.opponents)
    affordable = _YARDSTICK_SHARE * _affordable(session) / opponents / (1 if final else session.recipe.league.snapshots)
    least, most = _FINAL_GAMES if final else _PROGRESS_GAMES
    return 2 * (int(np.clip(affordable, least // 5 if spec.decision_cost else least, most)) // 2)


def head_to_head(session: TrainingSession, player: Player, opponent: Player, deadline: Deadline | None) -> Score | None:
    return _tournament(session, deadline).score(player, opponent, _games_each(session, final=True))


def against_fixed_opponents(
    session: TrainingSession, player: Player, deadline: Deadline | None, *, final: bool, attempt: int = 0
) -> Evaluation:
    """Against random play, the game's scripted players and the recipe's. Another `attempt` plays other games.

    An opponent against whom no game was finished in time is left out.
    """
    game, state = session.game, session.state
    opponents = [Player("random", RandomPolicy()), *map(Player, game.spec.scripted), *session.opponents]
    games, played = _games_each(session, final), []
    random = np.random.default_rng([state.recipe.seed, state.steps, *([attempt] if attempt else [])])
    # The recipe's play apart, since one of them may need a slower engine.
    groups = [opponents[: 1 + len(game.spec.scripted)], *([other] for other in session.opponents)]
    for number, group in enumerate(groups):
        own = deadline and deadline.share(1 / (len(groups) - number))
        own = dataclasses.replace(own, seconds_per_game=None) if own and number else own
        played += Tournament(session.workers, random, deadline=own).play([(player, other) for other in group], games)
    scores = {other.name: score_of(game, results) for other, results in zip(opponents, played, strict=True) if results}
    plan, tree = exact_plan(game, player, quick=True), game.tree(True)
    exact = None if plan is None or tree is None else exploitability(tree, plan)
    return Evaluation(name=player.name, steps=state.steps, seconds=state.seconds, scores=scores, exploitability=exact)


def measure_contenders(session: TrainingSession, league: League, save: Callable[[], None]) -> None:
    """Play the games that are most likely to change which snapshot has the best worst case."""
    settings, deadline = session.recipe.league, session.deadline(session.meter.seconds_left)
    allowance = settings.choosing_share * session.state.games
    each = 2 * int(np.clip(allowance / 100, 1, _GAMES_PER_CONTENDING_PAIR // 2))
    tournament = _tournament(session, deadline)
    for _ in range(_MOST_CHOOSING_ROUNDS):
        pairs = selection.pairs_to_measure(league)
        if not pairs or (deadline.seconds_left if deadline else allowance) <= 0:
            return
        played = tournament.play(
            [(session.frozen_player(a.name), session.frozen_player(b.name)) for a, b in pairs], each
        )
        for (player, opponent), results in zip(pairs, played, strict=True):
            if results:
                league.report(player, opponent, tally_of(results), settings)
        allowance -= each * len(pairs)
        save()


def measure_panel(session: TrainingSession, league: League, deadline: Deadline | None) -> None:
    """The frozen players meet each other, for ratings and the Nash mixture."""
    members: list[Member] = panel(league)
    allowance = session.recipe.measure.share * _affordable(session)
    if allowance and len(members) > 1:
        games = int(np.clip(allowance / (len(members) * (len(members) - 1) / 2), *_GAMES_PER_PAIR))
        pairs = round_robin([session.frozen_player(member.name) for member in members], int(allowance / games))
        _tournament(session, deadline).fill(league.results, pairs, games)


def _tournament(session: TrainingSession, deadline: Deadline | None) -> Tournament:
    return Tournament(session.workers, session.random, session.recipe.rollout.cutoff_seconds, deadline)
