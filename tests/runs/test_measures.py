import itertools
import re
import shutil
from pathlib import Path

import pytest

import sparring
from sparring.core.errors import SparringError
from sparring.core.recording import read_recording
from sparring.measure.scores import Score
from sparring.runs.best_response import BestResponse
from sparring.runs.recipe import Measure
from sparring.runs.run_folder import RunFolder
from tests.runs.test_any_game import QUICK

KUHN, STICKS, BOT = "openspiel:kuhn_poker", "python:examples.sticks:Sticks", "python:tests.runs.test_measures:"
LEAGUE = QUICK | {"league.snapshots": 6, "league.exploiter_share": 0.3, "measure.share": 0.05}


@pytest.fixture(scope="module")
def kuhn(tmp_path_factory):
    settings = LEAGUE | {
        "budget.steps": 150_000,
        "learner.learning_rate": 2e-3,
        "learner.averaging": 0.15,
        "learner.magnet_weight": 0.5,
    }
    return sparring.train(KUHN, tmp_path_factory.mktemp("kuhn"), settings=settings)


@pytest.fixture(scope="module")
def sticks(tmp_path_factory):
    return sparring.train(STICKS, tmp_path_factory.mktemp("sticks"), settings=LEAGUE | {"budget.steps": 120_000})


def test_training_lowers_the_exact_exploitability(kuhn):
    assert sparring.exploit(KUHN, kuhn.run).exploitability == pytest.approx(kuhn.exploitability)
    assert kuhn.exploitability < 11 / 24 / 3


def test_the_nash_mixture_plays_and_nobody_in_its_league_beats_it(sticks):
    rated = sparring.rate(sticks.run)
    assert sum(rated.nash.values()) == pytest.approx(1)
    for name in ("main-000", Path(sticks.agent).name):
        assert sparring.match(STICKS, f"nash:{sticks.run}", Path(sticks.run, "agents", name), games=1000).score > 0.45


def test_a_recipe_may_make_the_nash_mixture_the_runs_agent(tmp_path):
    run = sparring.train(KUHN, tmp_path, settings=LEAGUE | {"budget.steps": 20_000, "league.choose": "nash"})
    assert run.agent == f"nash:{tmp_path}"
    assert sparring.exploit(KUHN, tmp_path).exploitability == pytest.approx(run.exploitability)


def test_more_games_are_stored_and_narrow_the_ratings(sticks, tmp_path):
    run, best = shutil.copytree(sticks.run, tmp_path / "run"), Path(sticks.agent).name
    before, after = sparring.rate(run), sparring.rate(run, games=150)
    low, high = after.ratings[best]["interval"]
    assert low > 200 and high - low < before.ratings[best]["interval"][1] - before.ratings[best]["interval"][0]
    assert sparring.rate(run) == after


def test_relative_population_performance_favours_the_trained_league(kuhn, tmp_path):
    sparring.train(
        KUHN, tmp_path, recipe="self-play", settings=QUICK | {"budget.steps": 100, "learner.learning_rate": 1e-6}
    )
    ahead, behind = (
        sparring.rate(a, against=b).relative_performance for a, b in itertools.permutations([kuhn.run, tmp_path])
    )
    assert ahead > 0.52 and ahead + behind == pytest.approx(1)
    assert sparring.rate(kuhn.run, against=kuhn.run).relative_performance == pytest.approx(0.5)


def test_levels_rise_in_even_steps(sticks, tmp_path):
    levels = sparring.levels(sticks.run, 4, tmp_path, games=600).levels
    gaps = [b["rating"] - a["rating"] for a, b in itertools.pairwise(levels)]
    assert min(gaps) > 0.4 * max(gaps) > 40
    assert sparring.match(STICKS, levels[2]["agent"], levels[1]["agent"], games=1000, seed=9).score > 0.56
    with pytest.raises(SparringError, match="in use"):
        sparring.levels(sticks.run, 4, tmp_path)


def takes_one():
    return 0


def test_a_trained_exploiter_is_kept_with_its_wins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = sparring.exploit(STICKS, BOT + "takes_one", settings=QUICK | {"budget.steps": 20_000})
    assert (found.verdict, found.exploitability) == ("lower_bound", None)
    assert sparring.match(STICKS, found.exploiter, BOT + "takes_one").score > 0.95
    games = read_recording(Path(found.recordings[0])).games
    assert {game.players[game.payoff == 0] for game in games} == {"exploiter"}


def test_a_trained_exploiter_comes_near_the_exact_figure(tmp_path):
    found = sparring.exploit(KUHN, "random", trained=True, out=tmp_path, settings=QUICK | {"budget.steps": 100_000})
    assert found.exploiter_payoff == pytest.approx(11 / 24, abs=0.08)


def test_an_exploiter_that_never_learned_is_inconclusive(tmp_path):
    settings = QUICK | {"budget.steps": 100, "learner.learning_rate": 1e-9}
    perfect = "python:tests.runs.test_any_game:perfect"
    assert sparring.exploit(STICKS, perfect, out=tmp_path, settings=settings).verdict == "inconclusive"
    weak, level = Score(0.1, (0.05, 0.15), 99), Score(0.5, (0.45, 0.55), 99)
    found = [BestResponse(None, "", 0, 0, *pair, []) for pair in [(weak, level), (level, level), (weak, weak)]]
    assert [each.is_conclusive for each in found] == [True, False, False]


def test_the_report_is_offline_and_has_every_part(kuhn):
    page = Path(kuhn.report).read_text("utf-8")
    for heading in ("fixed opponents", "heat map", "Who came from whom", "Nash mixture over time", "did differently"):
        assert re.search(f"<h2>[^<]*{heading}", page)
    assert page.count("<svg") == 6 and f"{kuhn.exploitability:.4f}" in page
    assert not re.search(r"https?:|<script|<link", page)


def test_users_text_stays_text_in_the_report(kuhn, tmp_path):
    folder = RunFolder(shutil.copytree(kuhn.run, tmp_path / "<i>run"))
    state, hostile = folder.read(), "<script>$x^$</script>"
    state.game = hostile
    for milestone in (*state.history, state.final):
        milestone.scores[hostile] = milestone.scores["random"]
    folder.save(state)
    page = Path(sparring.report(folder.path)).read_text("utf-8")
    assert "<script" not in page and "<i>" not in page and page.count("&lt;script&gt;$x^$") >= 4


def test_a_run_from_elsewhere_cannot_run_code(sticks, tmp_path):
    folder = RunFolder(shutil.copytree(sticks.run, tmp_path / "run"))
    state = folder.read()
    planted = f"python:os:mkdir(path={str(tmp_path / 'planted')!r})"
    folder.save(state.model_copy(update={"game": planted}))
    for command in (
        lambda: sparring.rate(folder.path, games=999),
        lambda: sparring.levels(folder.path, 2, tmp_path / "out"),
    ):
        with pytest.raises(SparringError, match="would run the code"):
            command()
    assert sparring.rate(folder.path, games=2, game=STICKS).ratings
    recipe = state.recipe.model_copy(update={"measure": Measure(opponents=["python:os:abort"])})
    folder.save(state.model_copy(update={"recipe": recipe}))
    with pytest.raises(SparringError, match="would run the code"):
        sparring.train(STICKS, folder.path)
    assert not (tmp_path / "planted").exists()
