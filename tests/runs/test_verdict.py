"""A run says whether it learned, and does not hand over an agent that it has measured to be worse than another."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import sparring
from sparring.core.errors import SparringError
from sparring.games.microrts.game import MicroRTS
from sparring.measure.scores import Score, wilson_interval
from sparring.runs.agent_selection import is_better, least_exploitable
from sparring.runs.run_folder import Evaluation
from sparring.runs.training_session import TrainingSession
from sparring.runtime.runner import Learners

SMALL = {"budget.steps": 6000, "rollout.decisions": 512, "rollout.matches": 32, "learner.batch": 128}
SMALL |= {"learner.learning_rate": 0.02}
SMALL |= {"network.hidden": [16], "league.snapshots": 3, "compute.threads": 1, "league.choosing_share": 0}


class Pick(sparring.Game):
    """Each seat picks a number from 0 to 3. The higher wins; or in a `lottery`, the seed decides."""

    def __init__(self, lottery=False):
        self.lottery = lottery
        self.spec = sparring.GameSpec(
            name="pick", observation_size=1, observation_scale=1, heads=(4,), kind="perfect_information"
        )

    def matches(self, count, options):
        return Picks(self, count)


class Picks(sparring.Matches):
    def __init__(self, game, count):
        super().__init__(game.spec, count)
        self.lottery, self.seeds, self.new, self.asked = game.lottery, np.zeros(count, int), [], np.zeros(0, int)

    def start(self, match, seed, players):
        self.seeds[match], self.seconds[match] = seed, 0
        self.new.append(match)

    def step(self, actions):
        ended, lead = self.asked, np.sign(actions[::2] - actions[1::2])
        self.payoff[ended], self.seconds[ended] = self.seeds[ended] % 2 if self.lottery else (1 + lead) / 2, 1
        self.asked, self.new = np.array(self.new, int), []
        rows = 2 * len(self.asked)
        seen, mask = np.ones((rows, 1), np.float32), np.ones((rows, 4), bool)
        return self.report(self.asked.repeat(2), np.arange(rows) % 2, seen, mask, ended)


def test_a_run_says_whether_it_learned(tmp_path):
    good = sparring.train(Pick(), tmp_path / "good", settings=SMALL)
    assert (good.verdict, good.passed_over) == ("learned", None) and good.scores["random"]["score"] > 0.8
    assert good.finding in Path(good.report).read_text() and "sparring exploit" in good.advice
    luck = sparring.train(Pick(lottery=True), tmp_path / "luck", settings=SMALL)
    assert luck.verdict == "learned_nothing" and "budget.steps=24000" in luck.advice
    again = sparring.train(Pick(), tmp_path / "again", start=f"{good.run}(temperature=0)", settings=SMALL)
    assert again.verdict == "no_gain"


@pytest.mark.parametrize("rule", [{"recipe": "self-play"}, {}])
def test_a_run_that_got_worse_falls_back(tmp_path, rule):
    """Paid to lose, it ends far below its untrained start."""
    perverse = SMALL | {"reward.payoff": -1.0}
    run = sparring.train(Pick(), tmp_path / "run", settings=perverse, **rule)
    assert run.agent.endswith("main-000") and run.verdict == "learned_nothing"
    assert sparring.match(Pick(), run.run, "random", games=1000).score == pytest.approx(0.5, abs=0.05)
    if rule:
        assert run.passed_over == "main-003"
        insisted = sparring.train(Pick(), tmp_path / "last", settings=perverse | {"league.choose": "last"})
        assert insisted.agent.endswith("main-003") and insisted.scores["random"]["score"] < 0.3


def test_a_temperature_that_plays_worse_is_dropped(tmp_path, monkeypatch):
    """Its likeliest pick is the worst, and at a low temperature that is all it plays."""
    snapshot = Learners.snapshot

    def leaning_low(*arguments, **options):
        agent = snapshot(*arguments, **options)
        agent.weights["head.weight"][:], agent.weights["head.bias"][:4] = 0, [0.1, -9, 0, 0]
        return agent.at_temperature(agent.temperature)

    monkeypatch.setattr(Learners, "snapshot", leaning_low)
    run = sparring.train(Pick(), tmp_path, recipe="self-play", settings=SMALL | {"league.temperature": 0.01})
    assert run.agent.endswith("main-003-warm") and run.scores["random"]["score"] > 0.4
    assert sparring.train(Pick(), tmp_path).agent == run.agent
    monkeypatch.undo()
    assert sparring.train(Pick(), tmp_path, settings={"budget.steps": 12_000}).verdict == "learned"


def score(mean, games=400):
    return Score(mean, wilson_interval(mean, games), games)


def milestone(name="", exploitability=None, **scores):
    scores = {opponent: score(mean) for opponent, mean in scores.items()}
    return Evaluation(name=name, steps=0, seconds=0, scores=scores, exploitability=exploitability)


@pytest.mark.parametrize(
    ("rival", "holder", "duel", "is_preferred"),
    [
        (0.50, 0.34, 0.2, True),  # Losing to random outweighs everything.
        (0.95, 0.80, 0.5, True),
        (0.95, 0.80, 0.3, False),  # The measures disagree.
        (0.80, 0.80, 0.7, True),
        (0.82, 0.80, 0.52, False),  # Noise.
    ],
)
def test_what_counts_as_better(rival, holder, duel, is_preferred):
    assert is_better(milestone(random=rival), milestone(random=holder), score(duel)) is is_preferred


def test_exact_exploitability_decides_among_those_that_can_play():
    last, history = milestone("last", 0.9, random=0.9), [milestone("untrained", 0.8, random=0.5)]
    assert least_exploitable(last, history).name == "last"
    assert least_exploitable(last, [*history, milestone("middle", 0.85, random=0.88)]).name == "middle"


def test_a_run_that_never_took_a_step_takes_other_settings(tmp_path, monkeypatch):
    def out_of_memory(*_):
        raise RuntimeError("DefaultCPUAllocator: can't allocate memory")

    with monkeypatch.context() as patch, pytest.raises(SparringError, match=r"Lower network\.hidden"):
        patch.setattr(TrainingSession, "advance", out_of_memory)
        sparring.train(Pick(), tmp_path, settings=SMALL | {"network.hidden": [64]})
    assert sparring.train(Pick(), tmp_path, settings=SMALL).verdict == "learned"
    with pytest.raises(SparringError, match=r"started with network\.hidden"):
        sparring.train(Pick(), tmp_path, settings={"network.hidden": [64]})


@pytest.mark.parametrize("members", [{}, "without main-000", "without main"])
def test_a_league_with_players_missing_is_damage(tiny_run, tmp_path, members):
    run = Path(shutil.copytree(tiny_run.run, tmp_path / "run"))
    state = json.loads((run / "run.json").read_text())
    kept = {name: member for name, member in state["league"]["members"].items() if members != f"without {name}"}
    state["league"]["members"] = members and kept
    for name in ("run.json", "run.previous.json"):
        (run / name).write_text(json.dumps(state))
    for use in (sparring.report, sparring.rate, lambda run: sparring.match("microrts", run, "random")):
        with pytest.raises(SparringError, match=r"run\.json is damaged: league"):
            use(run)


def test_zeroed_weights_are_refused(tiny_run, tmp_path):
    for source in (tiny_run.agent, *Path(sparring.__file__).parent.glob("**/champions/*")):
        assert json.loads(Path(source, "agent.json").read_text())["checksum"] is not None
    agent = Path(shutil.copytree(MicroRTS.champions / "8x8", tmp_path / "agent"))
    with (agent / "weights.safetensors").open("r+b") as file:
        file.seek(100_000)
        file.write(bytes(300_000))
    with pytest.raises(SparringError, match=r"weights\.safetensors is damaged"):
        sparring.match("microrts", agent, "random")


def test_a_tiny_temperature_is_greedy():
    for temperature in ("1e-40", "1e-320"):
        assert sparring.match("microrts", f"champion(temperature={temperature})", "random", games=4).score == 1


def test_a_champion_says_where_it_is_weak(caplog, java_maps):
    large = f"microrts:{java_maps}/24x24/basesWorkers24x24.xml(max_cycles=30)"
    for game, is_weak in {"moba:1v1": True, large: True, "microrts:16x16(max_cycles=30)": False}.items():
        caplog.clear()
        warnings = sparring.match(game, "champion", "random", games=1).warnings
        assert bool(re.search("champion is weak", caplog.text)) == bool(warnings) == is_weak
