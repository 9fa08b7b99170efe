import numpy as np
import pytest

from sparring.agents.policy import RandomPolicy
from sparring.play.contest import paired_fixtures
from sparring.play.rollout import LAST, Actor
from sparring.play.table import Player


class Valued(RandomPolicy):
    """Plays at random, says that every state is worth 7, and counts its decisions."""

    decisions = 0

    def act(self, observation, mask, rows, luck, out):
        super().act(observation, mask, rows, luck, out)
        out.value[rows] = 7
        self.decisions += len(rows)


def rollouts(game, cutoff, opponent, count, policy, places=4):
    actor = Actor(game, places, 500, cutoff, np.random.default_rng(0))
    for _ in range(count):
        yield actor.roll(Player("me", policy), {opponent: 1.0}, lambda _: RandomPolicy())


def test_a_cut_off_game_bootstraps(game):
    outcomes = []
    for rollout in rollouts(game, 6.0, "other", 3, Valued()):
        assert (rollout.experience.value == 7).all()
        outcomes += rollout.outcomes
    assert len(outcomes) > 20
    assert set(outcomes) == {("other", 0.5, True)}


def test_a_finished_game_does_not_bootstrap_and_its_result_is_the_learners(game):
    finished = 0
    for rollout in rollouts(game, None, "other", 40, Valued()):
        seen = rollout.experience
        ends = seen.tally[:, 0, :3].any(1)
        assert ((seen.value == 0) == ends).all()
        assert (seen.successor[ends] == LAST).all()
        scores = [outcome.score for outcome in rollout.outcomes if not outcome.cut_off]
        assert sorted(seen.tally[ends, 0, :3] @ [1, 0, 0.5]) == sorted(scores)
        finished += len(scores)
    assert finished >= 5


@pytest.mark.parametrize(("opponent", "seats"), [("me", 2), ("other", 1)])
def test_every_decision_is_learned_from_once_across_rollouts(game, opponent, seats):
    policy, linked, cut_off, seconds = Valued(), 0, 0, 0
    for rollout in rollouts(game, 20.0, opponent, 6, policy):
        seen = rollout.experience
        rows = np.flatnonzero(seen.successor != LAST)
        assert (seen.seconds[seen.successor[rows]] >= seen.seconds[rows]).all()
        assert seen.mask[rows, seen.action[rows]].all()
        linked += len(rows)
        cut_off += sum(outcome.cut_off for outcome in rollout.outcomes)
        seconds += rollout.game_seconds
    # Left out: each seat's last decision in a cut-off game, and at most one in each game still in play.
    assert 0 <= policy.decisions - linked - seats * cut_off <= seats * 4
    assert 20 * cut_off <= seconds <= 20 * (cut_off + 4)


def test_an_opponent_stays_for_the_whole_game(game):
    actor, old, new = Actor(game, 1, 16, 30.0, np.random.default_rng(0)), Valued(), Valued()
    me = Player("me", RandomPolicy())
    assert not actor.roll(me, {"rival": 1.0}, lambda _: old).outcomes
    while not (outcomes := actor.roll(me, {"next": 1.0}, lambda _: new).outcomes):
        assert new.decisions == 0
    assert outcomes[0].opponent == "rival"


def test_each_opening_is_played_from_both_seats():
    fixtures = paired_fixtures(Player("a"), Player("b"), 5, np.random.default_rng(0))
    assert [fixture.seating[0].name for fixture in fixtures] == list("ababa")
    assert fixtures[0].seed == fixtures[1].seed != fixtures[2].seed == fixtures[3].seed
