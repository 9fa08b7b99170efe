import numpy as np
import pytest

from sparring.agents.architecture import Architecture
from sparring.agents.policy import RandomPolicy
from sparring.games.registry import load_game
from sparring.learning.loop import collect
from sparring.play.actor import Actor, LearnerSpec, RolloutPlan
from sparring.play.contest import alternating_pairings
from sparring.play.experience import LAST
from sparring.play.player import Player
from sparring.play.settings import PlaySettings, RolloutSettings


class Valued(RandomPolicy):
    """Plays at random, says that every state is worth 7, and counts its decisions."""

    decisions, gives_features = 0, False
    architecture = Architecture(observation_size=1, observation_scale=1, hidden=(1,), heads=(1,))

    def act(self, turn, rows, out):
        super().act(turn, rows, out)
        out.value[rows] = 7
        self.decisions += len(rows)

    def act_on(self, turn, rows, condition, out):
        self.act(turn, rows, out)


def actor_for(game, policy, places, decisions, cutoff=None, **more):
    settings = PlaySettings(rollout=RolloutSettings(matches=places, decisions=decisions, cutoff_seconds=cutoff))
    return Actor(game, LearnerSpec("me", policy), settings, np.random.default_rng(0), **more)


def rollouts(game, cutoff, opponent, count, policy):
    actor = actor_for(game, policy, 4, 500, cutoff)
    for _ in range(count):
        yield collect(actor, RolloutPlan(policy, {opponent: 1.0}, lambda name: Player(name, RandomPolicy())))


def test_a_cut_off_game_bootstraps(game):
    outcomes = []
    for rollout in rollouts(game, 6.0, "other", 3, Valued()):
        assert (rollout.experience.value == 7).all() and not rollout.experience.final.any()
        outcomes += zip(*rollout.outcomes[:3], strict=True)
    assert len(outcomes) > 20
    assert set(outcomes) == {("other", 0.5, True)}


def test_a_finished_game_does_not_bootstrap_and_its_result_is_the_learners(game):
    finished = 0
    for seen, outcomes, _ in rollouts(game, None, "other", 40, Valued()):
        assert ((seen.value == 0) == seen.final).all()
        assert (seen.successor[seen.final] == LAST).all()
        scores = outcomes.score[~outcomes.cut_off]
        assert sorted(seen.reward[seen.final, 0]) == sorted(2 * scores - 1)
        assert (outcomes.counts[:, 0, :3] @ [1, 0, 0.5] == outcomes.score).all()
        finished += len(scores)
    assert finished >= 5


def test_the_other_view_is_the_opponents_latest_in_the_same_game():
    policy = Valued()
    actor = actor_for(load_game("openspiel:kuhn_poker"), policy, 8, 500, other_view=True)
    seen = collect(actor, RolloutPlan(policy, {"me": 1.0}, None)).experience
    own, other = seen.observation[~seen.final], seen.other_view[~seen.final]
    opens = own[:, 5:11].sum(1) == 0
    assert not other[opens].any()
    # The other seat, and another card.
    assert (other[~opens, :5].sum(1) == 2).all() and not (own * other)[:, :5].any()


@pytest.mark.parametrize(("opponent", "seats"), [("me", 2), ("other", 1)])
def test_every_decision_is_learned_from_once_across_rollouts(game, opponent, seats):
    policy, linked, cut_off, seconds = Valued(), 0, 0, 0
    for rollout in rollouts(game, 20.0, opponent, 6, policy):
        seen = rollout.experience
        rows = np.flatnonzero(seen.successor != LAST)
        assert (seen.seconds[seen.successor[rows]] >= seen.seconds[rows]).all()
        assert seen.mask[rows, seen.action[rows, 0]].all()
        linked += len(rows)
        cut_off += rollout.outcomes.cut_off.sum()
        seconds += rollout.game_seconds
    # Left out: each seat's last decision in a cut-off game, and at most one in each game still in play.
    assert 0 <= policy.decisions - linked - seats * cut_off <= seats * 4
    assert 20 * cut_off <= seconds <= 20 * (cut_off + 4)


def test_an_opponent_stays_for_the_whole_game(game):
    me, old, new = Valued(), Valued(), Valued()
    actor = actor_for(game, me, 1, 16, 30.0)
    assert not len(collect(actor, RolloutPlan(me, {"rival": 1.0}, lambda name: Player(name, old))).outcomes.score)
    while not len(
        met := collect(actor, RolloutPlan(me, {"next": 1.0}, lambda name: Player(name, new))).outcomes.opponent
    ):
        assert new.decisions == 0
    assert met[0] == "rival"


def test_each_opening_is_played_from_both_seats():
    pairings = alternating_pairings(Player("a"), Player("b"), 5, np.random.default_rng(0))
    assert [pairing.seating[0].name for pairing in pairings] == list("ababa")
    assert pairings[0].seed == pairings[1].seed != pairings[2].seed == pairings[3].seed


def test_only_the_present_rollouts_opponents_are_looked_up():
    """A cluster's worker is sent no others, though a draw serves several matches and may outlast its rollout."""
    me = Valued()
    actor, met = actor_for(load_game("openspiel:tic_tac_toe"), me, 64, 100), set()
    for name in map(str, range(20)):
        sent = {name: Player(name, RandomPolicy())}
        met |= set(collect(actor, RolloutPlan(me, {name: 1.0}, sent.__getitem__)).outcomes.opponent)
    assert len(met) > 15
