import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import sparring
from sparring.core.errors import SparringError
from sparring.learning.demos import Demos
from sparring.learning.settings import Imitation
from sparring.runs.recipe import Recipe
from sparring.runs.run_folder import RunFolder
from tests.games.microrts.test_maps import XML
from tests.helpers import TINY


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def run(tiny_run, tmp_path):
    return shutil.copytree(tiny_run.run, tmp_path / "run")


def test_a_run_has_every_role_and_logs_to_tensorboard(tiny_run):
    folder = RunFolder(Path(tiny_run.run))
    league = folder.read().league
    assert {member.role for member in league.frozen()} == {"anchor", "main", "main_exploiter", "league_exploiter"}
    assert [anchor.style for anchor in league.frozen("anchor")] == ["worker_rush", "light_rush"]
    assert {member.name for member in league.frozen()} == {path.name for path in (folder.path / "agents").iterdir()}
    tags = EventAccumulator(str(folder.tensorboard)).Reload().Tags()["scalars"]
    assert {"imitation/loss", "main/kl_to_teacher", "fixed_opponents/worker_rush"} <= set(tags)


def test_an_exploiters_snapshot_holds_what_it_learned_and_not_its_reset(tiny_run):
    weights = [path.read_bytes() for path in Path(tiny_run.run).glob("agents/[ml]*/weights.safetensors")]
    assert len(set(weights)) == len(weights)


def test_imitation_learns_the_demos(tiny_run):
    assert min(tiny_run.accuracy.values()) > 0.7
    assert sparring.match("microrts", Path(tiny_run.run, "agents/main-000"), "random", games=40).score > 0.8


def test_ppo_learns_from_nothing_and_follows_the_reward_weights(tmp_path):
    settings = TINY | {"budget.steps": 250_000, "rollout.matches": 32, "rollout.decisions": 4096, "league.snapshots": 1}
    settings |= {"learner.learning_rate": 5e-3, "learner.final_learning_rate": 1e-3, "compute.threads": 1}
    good = sparring.train("microrts", tmp_path / "good", recipe="self-play", demos=[], settings=settings)
    perverse = {f"reward.weights.{event}": -0.1 for event in ("value_built", "value_destroyed")}
    bad = sparring.train("microrts", tmp_path / "bad", recipe="self-play", demos=[], settings=settings | perverse)
    assert good.scores["random"]["score"] > 0.75
    assert bad.scores["random"]["score"] < 0.6  # Doing nothing draws.


def test_one_seed_and_a_budget_in_steps_give_the_same_run(tiny_run, rush_demos, tmp_path):
    again = sparring.train("microrts", tmp_path, demos=rush_demos, settings=TINY)
    assert contents(tmp_path / "agents") == contents(Path(tiny_run.run, "agents"))
    assert again.scores == tiny_run.scores


@pytest.mark.parametrize("stop_at", [5_000, 45_000])
def test_ctrl_c_saves_and_the_run_resumes_with_its_league_whole(rush_demos, tmp_path, stop_at):
    seen = []

    def interrupt(progress):
        seen.append(progress.steps)
        if progress.steps >= stop_at and progress.phase != "preparing":
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        sparring.train("microrts", tmp_path, demos=rush_demos, settings=TINY, on_progress=interrupt)
    folder, agents = RunFolder(tmp_path), contents(tmp_path / "agents")
    stopped = folder.read()
    tensors = folder.load_tensors(stopped)
    assert stopped.steps == seen[-1]

    # One more piece of work: the optimiser must carry on from its count, and the payoffs from their games.
    with pytest.raises(KeyboardInterrupt):
        sparring.train("microrts", tmp_path, on_progress=interrupt)
    for name, state in folder.load_tensors(folder.read()).items():
        assert 0 <= state["weights.0.step"] - tensors[name]["weights.0.step"] <= 2 * 5  # Two epochs.
        np.testing.assert_allclose(state["weights.0.value"], tensors[name]["weights.0.value"], atol=0.02)
    if stopped.league:
        assert set(stopped.league.payoffs.records["main"]) <= set(folder.read().league.payoffs.records["main"])

    report = sparring.train("microrts", tmp_path)
    assert TINY["budget.steps"] <= report.steps < TINY["budget.steps"] + 2000
    assert agents.items() <= contents(tmp_path / "agents").items()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_finished_run_stays_as_it_is_until_given_more(tiny_run, run):
    before = RunFolder(run).read()
    sparring.train("microrts", run)
    assert RunFolder(run).read().league == before.league
    longer = sparring.train("microrts", run, settings={"budget.steps": 80_000})
    assert longer.steps >= 80_000
    assert longer.players > tiny_run.players


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("microrts:16x16", {}, "a run of microrts:8x8"),
        ("microrts", {"settings": {"learner.clip": 0.1}}, "learner.clip = 0.3, not 0.1"),
        ("microrts", {"recipe": "self-play"}, "league.main_exploiters"),
        ("microrts", {"seed": 4}, "seed"),
        ("microrts", {"demos": []}, "other demos"),
        ("microrts", {"minutes": 1}, "budget.steps"),
    ],
)
def test_another_runs_folder_is_refused_and_left_alone(run, game, options, message):
    before = contents(run)
    with pytest.raises(SparringError, match=message):
        sparring.train(game, run, **options)
    assert contents(run) == before


def test_a_folder_of_other_files_is_refused_and_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    for out in (tmp_path, tmp_path / "thesis.txt"):
        with pytest.raises(SparringError, match="is not a run"):
            sparring.train("microrts", out)
    assert contents(tmp_path) == {Path("thesis.txt"): b"mine"}


def test_a_second_trainer_is_refused(run):
    with RunFolder(run).locked(), pytest.raises(SparringError, match="Another process"):
        sparring.train("microrts", run)


def test_divergence_stops_the_run_with_a_state_that_opens(tmp_path):
    with pytest.raises(SparringError, match="diverged"):
        sparring.train("microrts", tmp_path, demos=[], settings=TINY | {"learner.learning_rate": 1e30})
    assert sparring.match("microrts(max_cycles=50)", tmp_path, "random", games=2).draws == 2


@pytest.mark.parametrize("demos", [None, []])
@pytest.mark.parametrize("extra", [{"league.main_agents": 2}, {"compute.precision": "bfloat16", "compute.threads": 1}])
def test_a_map_without_demos_of_its_own_trains(tmp_path, demos, extra):
    (tmp_path / "map.xml").write_text(XML)
    settings = TINY | {"budget.steps": 10_000} | extra
    report = sparring.train(
        f"microrts:{tmp_path / 'map.xml'}(fog=true)", tmp_path / "run", demos=demos, settings=settings
    )
    assert report.steps >= 10_000
    assert bool(report.accuracy) == (demos is None)


def test_rare_players_share_a_style(game, rush_demos, tmp_path):
    sparring.match("microrts", "heavy_rush", "worker_rush", games=4, record=tmp_path)
    assert Demos(game, [rush_demos, tmp_path], Recipe(imitation=Imitation(max_styles=2))).styles == [
        "worker_rush",
        "(others)",
    ]


def test_a_handful_of_games_is_enough_to_imitate(tmp_path):
    sparring.match("microrts", "worker_rush", "light_rush", games=6, record=tmp_path / "demos")
    settings = TINY | {"imitation.share": 1.0, "imitation.held_out": 0.2}
    report = sparring.train("microrts", tmp_path / "run", demos=tmp_path / "demos", settings=settings)
    assert report.accuracy["worker_rush"] > 0.6


def test_demos_without_decisions_are_refused(tmp_path):
    sparring.match("microrts(max_cycles=1)", "random", "random", games=2, record=tmp_path / "demos")
    with pytest.raises(SparringError, match="no decisions"):
        sparring.train("microrts", tmp_path / "run", demos=tmp_path / "demos", settings=TINY)
