"""Whole runs on several workers."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import sparring
from examples import sticks
from examples.sticks import Sticks
from sparring.core.errors import SparringError
from sparring.play.actor import LearnerSpec
from sparring.runs import budget, sizing
from sparring.runs.defaults import new_recipe
from sparring.runs.network_design import design, untrained
from sparring.runs.run_folder import RunFolder
from sparring.runtime import placement
from sparring.runtime.games import share_game
from sparring.runtime.group import Group
from sparring.runtime.runner import Learners, Runner
from tests.runtime.jobs import joined

ROOT = Path(__file__).parents[2]
SMALL = {"rollout.decisions": 1024, "rollout.matches": 32, "learner.batch": 256, "network.hidden": [16]}
SMALL |= {"league.snapshots": 2, "measure.share": 0, "compute.threads": 2}


def workers_of(run):
    return [event.value for event in EventAccumulator(f"{run}/tensorboard").Reload().Scalars("main/workers")]


def test_replicas_stay_equal_though_some_have_nothing_to_learn_from():
    game = Sticks()
    uneven = {"rollout.decisions": 16, "rollout.matches": 3, "learner.batch": 16, "learner.epochs": 2}
    recipe = new_recipe(game, [uneven, {"learner.kept_share": 0.1}])
    start = untrained(game, design(game, recipe), recipe)
    with Group(placement.Placement(("cpu",) * 3)) as group:
        learners = Learners(share_game(group, game), recipe, "float32", [])
        learners.add_learner(LearnerSpec("main", start), np.random.default_rng(0))
        updates = [learners.update("main", {"main": 1.0}, None, 0.0) for _ in range(20)]
        states = learners._runners.call(lambda runner: [Runner.learner_states(runner)["main"]], merge=joined)
    assert len(states) == 3 and (states[0]["weights.0.value"] != start.weights["weights.0"]).any()
    np.testing.assert_equal(states[1:], states[:1] * 2)
    # In self-play every game ends as one side's win, and takes 4 to 21 decisions.
    games = sum(update.total.games for update in updates if update.total)
    assert 4 <= sum(update.steps for update in updates) / games <= 21


def test_a_game_made_in_a_script_with_no_guard_trains_on_two_workers_that_die_with_it(tmp_path):
    script = (
        (ROOT / "examples/sticks.py").read_text()
        + f"""
print("once", flush=True)
sparring.train(Sticks(), "run", settings={SMALL}, on_progress=lambda progress: print(progress.phase, flush=True))
"""
    )
    (tmp_path / "script.py").write_text(script)
    with subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        said = [next(process.stdout).strip() for _ in range(8)]
        workers = psutil.Process(process.pid).children()
        process.kill()
    assert said[0] == "once" and set(said[2:]) == {"league"} and len(workers) == 1
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(workers, 5)[1])
    assert set(workers_of(tmp_path / "run")) == {2}


def test_a_dead_worker_stops_the_run_which_resumes_on_other_cores_with_its_recipe(tmp_path):
    others = set(psutil.Process().children())

    def kill_the_worker(progress):
        for worker in set(psutil.Process().children()) - others if progress.done > 0.3 else ():
            worker.kill()

    settings = SMALL | {"budget.steps": 20_000}
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SparringError, match="A worker process died"):
        patch.setattr(budget, "SECONDS_BETWEEN_SAVES", 0)
        sparring.train(Sticks(), tmp_path, settings=settings, on_progress=kill_the_worker)
    before = RunFolder(tmp_path).read()
    assert sparring.train(Sticks(), tmp_path, settings={"compute.threads": 1}).steps >= 20_000 > before.steps > 6000
    assert RunFolder(tmp_path).read().recipe.model_dump(exclude={"compute"}) == before.recipe.model_dump(
        exclude={"compute"}
    )
    assert workers_of(tmp_path)[0] == 2 and workers_of(tmp_path)[-1] == 1


@pytest.mark.parametrize("cause", ["cannot pickle", "plays differently"])
def test_a_game_that_cannot_be_copied_trains_on_one_core(tmp_path, monkeypatch, caplog, cause):
    game = Sticks()
    if cause == "cannot pickle":
        game.lock = threading.Lock()
    else:
        monkeypatch.setattr(sticks.Heaps, "start", lambda heaps, match, *_: heaps.left.__setitem__(match, 7))
    sparring.train(game, tmp_path, settings=SMALL | {"budget.steps": 3000})
    assert cause in caplog.text and set(workers_of(tmp_path)) == {1}


def test_sizes_and_rates_follow_the_workers_but_never_a_users_own(game):
    one, sixteen = new_recipe(game, []), new_recipe(game, [], 16)
    assert (sixteen.rollout.matches, sixteen.rollout.decisions) == (
        16 * one.rollout.matches,
        16 * one.rollout.decisions,
    )
    assert sixteen.learner.batch == 16 * one.learner.batch and sixteen.learner.learning_rate > one.learner.learning_rate
    assert sizing.useful_workers(game, sixteen) >= 16 > sizing.useful_workers(game, new_recipe(game, [SMALL]))
    assert new_recipe(game, [{"learner.batch": one.learner.batch}], 16).learner == one.learner
    assert new_recipe(game, [{"budget.steps": 1_000_000}], 16).rollout == one.rollout
    # The gradient steps in an update stay as many, so what crosses a neonerk does not grow.
    longer = new_recipe(game, [{"rollout.decisions": 4 * one.rollout.decisions}])
    assert longer.learner.batch == 4 * one.learner.batch


@pytest.mark.parametrize(("gigabytes", "least", "most"), [(1, 1, 1), (4, 3, 5), (64, 16, 16)])
def test_workers_follow_the_memory(game, monkeypatch, gigabytes, least, most):
    monkeypatch.setattr(placement, "usable_cores", lambda: 16)
    monkeypatch.setattr(placement, "usable_memory", lambda: gigabytes << 30)
    assert least <= len(sizing.placement_for(game, new_recipe(game, [{"compute.device": "cpu"}])).devices) <= most


class Endless(Sticks):
    """Once `goes_on` is set, a game of an odd seed never ends."""

    goes_on = False

    def matches(self, count, options):
        heaps = super().matches(count, options)
        step, start, stuck = heaps.step, heaps.start, np.zeros(count, bool)

        def begin(match, seed, players):
            start(match, seed, players)
            stuck[match] = self.goes_on and seed % 2

        def refill(actions):
            heaps.left[stuck] = 20
            return step(actions)

        heaps.start, heaps.step = begin, refill
        return heaps


def test_closing_games_end_on_time_and_the_ones_that_were_quick_are_no_sample(tmp_path, monkeypatch):
    game, seen = Endless(), []

    def note(progress):
        game.goes_on = progress.phase == "measuring"
        seen.append(progress)

    monkeypatch.setattr("sparring.runs.training_session.closing_seconds", lambda *_: 1.0)
    settings = SMALL | {"compute.threads": 1, "measure.share": 0.04}
    report = sparring.train(game, tmp_path, minutes=0.01, settings=settings, on_progress=note)
    countdown = [progress.seconds_left for progress in seen if progress.phase == "measuring"]
    assert report.scores == {} and Path(report.report).exists()
    assert len(countdown) > 1 and countdown == sorted(countdown, reverse=True)


def test_a_stop_while_measuring_leaves_a_report_and_the_same_command_finishes(tmp_path):
    def stop(progress):
        if progress.phase == "measuring":
            os.kill(os.getpid(), signal.SIGTERM)

    settings = SMALL | {"budget.steps": 3000, "compute.threads": 1}
    with pytest.raises(KeyboardInterrupt):
        sparring.train(Sticks(), tmp_path, settings=settings, on_progress=stop)
    steps = RunFolder(tmp_path).read().steps
    assert (tmp_path / "report.html").exists()
    report = sparring.train(Sticks(), tmp_path)
    assert report.steps == steps and report.scores["random"]["games"] >= 100
