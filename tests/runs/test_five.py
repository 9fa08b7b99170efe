import json
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import sparring
from sparring.agents.architecture import Architecture
from sparring.agents.coaching import CoachShape
from sparring.agents.storage import load_agent, with_coach
from sparring.core.errors import SparringError
from sparring.core.random_play import RandomPlayStatistics
from sparring.games.registry import load_game
from sparring.learning.schedules import Scheduled
from sparring.runs.defaults import new_recipe
from sparring.runs.network_design import input_units
from sparring.runs.recipe_files import read_recipe_file
from tests.helpers import TINY, act

SMALL = TINY | {"network.lstm": 8, "budget.steps": 40_000, "learner.learning_rate": 0.01, "rollout.matches": 64}
FAIR = "python:tests.runs.test_five:Fair"


class FairMatches(sparring.Matches):
    def __init__(self, spec, count, places):
        super().__init__(spec, count)
        self._spec, self._places, self._live, self._asked = spec, places, np.zeros(count, bool), np.zeros(0, int)
        self._luck = np.zeros((count, 4))

    def start(self, match, seed, players):
        self._live[match], self.seconds[match], self.tally[match] = True, 0, 0
        self._luck[match] = np.random.default_rng(seed).random(4)

    def step(self, actions):
        match, seat = self._asked.repeat(2), np.tile([0, 1], len(self._asked))
        self.tally[match, seat, actions] += 1
        self.seconds[self._asked] += 1
        ended = np.flatnonzero(self._live & (self.seconds == 4))
        self._live[ended], self.payoff[ended] = False, self._luck[ended, 0] > 0.5
        self._asked = np.flatnonzero(self._live)
        match, seat = self._asked.repeat(2), np.tile([0, 1], len(self._asked))
        wins = (self._luck[match, 0] > 0.5) != seat
        seen = np.column_stack([wins, self.seconds[match], seat, self._luck[match, 1:] * 50, 0 * seat, 0 * seat])
        return self.report(match, seat, seen[:, self._places].astype(np.float32), np.ones((len(seat), 2), bool), ended)


class Fair(sparring.Game):
    """Each side picks an apple or a pear four times. The winner was drawn beforehand, and both can see who it is."""

    def __init__(self, places=(0, 1, 2)):
        self._places = list(places)
        self.spec = sparring.GameSpec(name="fair", observation_size=len(places), heads=(2,), events=("apple", "pear"))

    def matches(self, count, options):
        return FairMatches(self.spec, count, self._places)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    fruit = {"reward.weights": {"apple": 0.3, "pear": 0.2}, "learner.averaging": 0.05, "learner.epochs": 2}
    settings = SMALL | fruit | {"learner.value_sees_opponent": True, "budget.steps": 70_000}
    return sparring.train(FAIR, tmp_path_factory.mktemp("five"), recipe="five", settings=settings)


def apples(run, **options):
    return sparring.match(FAIR, options.pop("player", run.run), "random", games=200, **options).events["a"]["apple"]


def test_the_coach_changes_how_a_finished_agent_plays(run):
    assert apples(run) > 2.5 and apples(run, coach="pear=0") > 3.8
    assert apples(run, coach={"pear": 3}) < 0.5 and apples(run, coach=" apple = 0, pear=1,") < 0.5
    assert apples(run, player=f"{run.run}(apple=3)", coach="apple=0") > 3.8


@pytest.mark.parametrize(
    ("coach", "cause"),
    [
        ("plum=2", "coached in apple, pear, but not in 'plum'"),
        ("apple=4", "from 0 to 3"),
        ("apple=-1", "from 0 to 3"),
        ("apple=nan", "from 0 to 3"),
        ("apple=0,5", "Write a coach as"),
        ("apple=1,apple=2", "twice"),
    ],
)
def test_a_bad_coach_is_explained(run, coach, cause):
    with pytest.raises(SparringError, match=cause):
        apples(run, coach=coach)


@pytest.mark.parametrize(("player", "cause"), [("champion", "not trained to take"), ("random", "Only trained agents")])
def test_a_coach_is_never_ignored(player, cause):
    with pytest.raises(SparringError, match=cause):
        sparring.match("microrts", player, "worker_rush", coach="value_built=2")


def test_a_champion_without_a_coach_can_be_given_one(tmp_path):
    settings = {"budget.steps": 2000, "rollout.decisions": 2000, "rollout.matches": 8, "coach.share": 0.75}
    settings |= {
        "league.main_exploiters": 0,
        "league.league_exploiters": 0,
        "measure.share": 0,
        "league.choose": "last",
    }
    sparring.train("microrts", tmp_path, start="champion", demos=[], settings=settings)
    assert sparring.match("microrts", tmp_path, "worker_rush", games=20, coach="value_built=0").score > 0.8


def test_a_new_coach_keeps_what_was_learned_of_the_old_ones_events(run):
    agent = load_agent(Path(run.agent), load_game(FAIR).spec)
    plum, pear = with_coach(agent, CoachShape(events=("plum", "pear"), most=3)).weights["condition"]
    assert not plum.any() and pear.any() and (pear == agent.weights["condition"][1]).all()


def test_the_mobas_champion_beats_the_scripted_team_and_obeys_its_coach():
    def a_minute(event, times, games):
        found = sparring.match("moba", "champion", "scripted", games=games, coach={event: times})
        return 60 * found.events["a"][event] / found.game_seconds

    assert sparring.match("moba", "champion", "scripted", games=200).score >= 0.8
    assert a_minute("last_hit", 3, 1500) >= 1.3 * a_minute("last_hit", 0, 1500)
    assert a_minute("death", 3, 100) <= 0.7 * a_minute("death", 0, 100)


def test_the_win_head_learns_the_outcome_whatever_is_rewarded(run):
    agent = load_agent(Path(run.agent), load_game(FAIR).spec)
    out = act(agent, np.float32([[1, 0, 0], [0, 0, 0]]), np.ones((2, 2), bool), memory=np.zeros((2, 1, 16), np.float32))
    assert out.win[0] > 0.9 > 0.1 > out.win[1]


def test_staleness_and_reuse_are_logged(run):
    board = EventAccumulator(f"{run.run}/tensorboard").Reload()
    reuse, staleness, spirit = (
        [e.value for e in board.Scalars(f"main/{name}")] for name in ("sample_reuse", "staleness", "team_spirit")
    )
    # Two epochs of about three batches: the first update meets its samples 0 to 5 steps after they were made.
    assert set(reuse) == {2} and staleness[0] in (pytest.approx(2.5, abs=0.1), pytest.approx(3.5, abs=0.1))
    assert spirit[0] == pytest.approx(0.3) and spirit[-1] == pytest.approx(0.8, abs=0.03)


def test_rare_inputs_are_magnified_up_to_a_limit():
    reach, deviation = np.array([0.99, 0.5, 0, 40, 40]), np.array([0.1, 0.5, 0, 20, 2])
    found = RandomPlayStatistics(0, 0, 0, None, reach, deviation, None, 0)
    shape = Architecture(observation_size=5, observation_scale=None, hidden=(4,), heads=(3,))
    assert input_units(found, shape, by_deviation=True).tolist() == [0.2, 0.5, 0.2, 20, 8]
    assert input_units(found, shape, by_deviation=False).tolist() == [1, 1, 1, 40, 40]


def test_the_horizon_and_team_spirit_follow_their_schedules():
    recipe = new_recipe(load_game("moba"), [{"learner.horizon_seconds": 40, "learner.final_horizon_seconds": 160}])
    halfway = Scheduled.at(recipe, 0.5)
    assert (halfway.horizon_seconds, halfway.team_spirit) == pytest.approx((80, 0.55))
    assert Scheduled.at(recipe, 7).horizon_seconds == 160


def test_five_is_the_mobas_default_and_brings_its_reaction_time(tmp_path):
    game = load_game("moba")
    assert new_recipe(game, []) == new_recipe(game, [read_recipe_file("five")])
    for name, limits, delay in [("own", None, 0.25), ("free", "none", None)]:
        sparring.train("moba:1v1", tmp_path / name, limits=limits, settings=SMALL | {"budget.steps": 100})
        assert (json.loads((tmp_path / name / "run.json").read_text())["limits"] or {}).get("reaction_seconds") == delay


def test_surgery_finds_the_new_numbers_keeps_every_policy_and_training_goes_on(run, tmp_path):
    wider = f"{FAIR}(places=[3,0,1,4,2,5])"
    with pytest.raises(SparringError, match="sparring surgery"):
        sparring.train(wider, run.run)
    found = sparring.surgery(run.run, tmp_path, game=wider)
    assert (found.added, found.players) == ([0, 3, 5], run.players - 1)
    seen, mask = np.random.default_rng(0).normal(size=(50, 6)).astype(np.float32), np.ones((50, 2), bool)
    for folder in (tmp_path / "agents").iterdir():
        before = load_agent(Path(run.run, "agents", folder.name), load_game(FAIR).spec)
        old = before.chances(seen[:, [1, 2, 4]], mask, np.ones((50, 16), np.float32))
        new = load_agent(folder, load_game(wider).spec).chances(seen, mask, np.ones((50, 16), np.float32))
        assert new == pytest.approx(old, abs=1e-5)
    later = sparring.train(wider, tmp_path, settings={"budget.steps": 75_000})
    assert later.steps >= 75_000 and later.players > run.players
    agent = load_agent(Path(later.agent), load_game(wider).spec)
    assert agent.weights["weights.0"][[0, 3, 5]].any(axis=1).all()
    assert sparring.match(wider, tmp_path, "random", coach="pear=3").events["a"]["apple"] < 0.5


@pytest.mark.parametrize(
    ("places", "added", "cause"),
    [
        ("[0,1,2]", None, "nothing to add"),
        ("[0,1,1,2]", None, "look alike"),
        ("[0,3,4,2]", None, "no longer give"),
        ("[0,1,3,2]", "3", "cannot be right"),
        ("[0,1,3,2]", "1:3", "names 2 numbers, but 1"),
        ("[0,1,3,2]", "4", "no place"),
    ],
)
def test_doubtful_surgery_is_refused_and_writes_nothing(run, tmp_path, places, added, cause):
    with pytest.raises(SparringError, match=cause):
        sparring.surgery(run.run, tmp_path / "new", game=f"{FAIR}(places={places})", added=added)
    assert not (tmp_path / "new").exists()


def test_surgery_takes_the_users_word_where_play_cannot_tell(run, tmp_path):
    assert sparring.surgery(run.run, tmp_path, game=f"{FAIR}(places=[0,1,1,2,6])", added="2::2").added == [2, 4]
