import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

import sparring
from sparring.core.decision_log import DecisionLog
from sparring.core.errors import SparringError
from sparring.core.game_settings import GameSettings
from sparring.core.protocol import Options
from sparring.core.random_play import random_steps
from sparring.core.recording import read_recording
from sparring.games.registry import load_game
from tests.games.pettingzoo import zoo

ZOO, BOT = "pettingzoo:tests.games.pettingzoo.zoo:", "python:tests.games.pettingzoo.zoo:"
HERE = {"game.workers": 0}


def play(game, a, b, games=2, **settings):
    named = {f"game.{key}": value for key, value in settings.items()}
    return sparring.match(ZOO + game, BOT + a, BOT + b, games=games, settings=HERE | named)


@pytest.mark.parametrize("game", ["Counting(rounds=4)", "counting_in_turns(rounds=4)"])
def test_the_payoff_is_the_difference_in_total_reward(game):
    report = play(game, "most", "least", payoff_range=16)
    assert (report.wins, report.payoff, report.score) == (2, 8, 0.75)
    assert report.events["a"] == {
        "win": 1,
        "loss": 0,
        "draw": 0,
        "reward": 8,
        "action_0": 0,
        "action_1": 0,
        "action_2": 4,
    }
    assert report.events["b"]["action_0"] == 4


def test_the_recipe_sets_the_cap_the_clock_and_the_events():
    report = play("Masked(rounds=9)", "most", "least", max_steps=5, step_seconds=0.5, events=["spent"])
    assert (report.game_seconds, report.events["a"]["spent"], report.events["b"]["spent"]) == (2.5, 10, 0)
    assert report.events["a"]["reward"] == 10


def test_a_reported_payoff_decides_and_not_the_rewards():
    assert play("Reported", "least", "most").score == 1
    assert load_game(ZOO + "Reported").recipe_defaults["reward"]["payoff"] == 1


def test_teams_are_found_by_name_and_players_may_leave_and_join():
    assert load_game(ZOO + "Relay").spec.sides == (0, 1, 0, 1)
    report = play("Relay", "most", "least")
    assert (report.events["a"]["reward"], report.events["a"]["action_2"]) == (8, 4)
    teams = [["blue_0"], ["red_*", "blue_1"]]
    assert load_game(ZOO + "Relay", GameSettings(teams=teams)).spec.sides == (1, 0, 1, 1)


def test_unlike_sides_have_their_own_blocks_and_heads():
    game = load_game(ZOO + "Unlike", GameSettings(bins=4, workers=0))
    matches = game.matches(1, Options())
    matches.start(0, 5, (None, None))
    step = matches.step(np.zeros((0, 3), int))
    assert step.observation.tolist() == [[0, 1, 2000, 0, 0, 0, 1, 0], [0, 0, 0, 1, 0, 0, 0, 1]]
    assert step.mask.astype(int).tolist() == [[1, 1, 1, 1, 1, 1, 0, 0, 0], [1, 0, 1, 0, 0, 1, 1, 1, 1]]
    # The four bins are -1, 0, 1 and 2.
    assert matches.step(np.array([[1, 2, 0], [0, 0, 3]])).tally[0, :, 3].tolist() == [2, 0.5]


def test_a_bots_continuous_action_is_played_as_it_is_and_binned_only_if_asked(tmp_path):
    report = sparring.match(ZOO + "Unlike", BOT + "exact", BOT + "exact", games=2, record=tmp_path, settings=HERE)
    assert report.events["a"]["reward"] == pytest.approx((4 + 2 * 1.8) / 2)
    recording = read_recording(Path(report.recordings[0]))
    real, binned = (
        load_game(ZOO + "Unlike", GameSettings(bins=bins)).demonstrations(recording, False).examples(0)
        for bins in (None, 7)
    )
    assert real.action[real.seat == 1, 2].astype(np.int32).view(np.float32) == pytest.approx([0.3, 0.3])
    assert binned.action[binned.seat == 1, 2].tolist() == [3, 3]  # Of -1, -0.5, 0, 0.5 ..., 0.5 is nearest to 0.3.


def test_a_log_in_the_games_own_terms_gives_what_play_gives():
    game = load_game(ZOO + "Unlike", GameSettings(bins=4))
    log = DecisionLog(np.array([[0, 1, 2000], [1, 0, 0]]), np.array([[1, 2], [1.6, 0]]), np.array([0, 1]))
    observation, _, action = game.translate(log)
    assert observation.tolist() == [[0, 1, 2000, 0, 0, 0, 1, 0], [0, 0, 0, 1, 0, 0, 0, 1]]
    assert action.tolist() == [[1, 2, 0], [0, 0, 3]]


def test_masks_bind_agents_and_bots():
    assert sparring.match(ZOO + "Masked", "random", "random", games=20, settings=HERE).events["a"]["action_1"] == 0
    with pytest.raises(SparringError, match=r"cheat returned 1.*Legal here: \[0, 2\]"):
        play("Masked", "cheat", "most")


@pytest.mark.parametrize(
    ("game", "settings", "reason"),
    [
        ("Together", {}, "cooperative"),
        ("Unbounded", {}, "unbounded"),
        ("Wordy", {}, "no fixed size"),
        ("Blind", {}, "not finite"),
        ("Stuck", {}, "no legal action"),
        ("Counting(rounds=-1)", {}, "Set game.max_steps"),
        ("Counting(players=['solo'])", {}, "no two sides"),
        ("Counting(players=['x','y','z'])", {}, "game.teams"),
        ("Counting(size=3)", {}, "unexpected keyword argument 'size'"),
        ("Relay", {"game.teams": [["red_*"], ["blue_0"]]}, "blue_1 on neither side"),
        ("Counting", {"game.payoff": "score"}, "game.payoff is 'score'"),
        ("Counting", {"game.events": ["reward"]}, "built-in"),
        ("least", {}, "not a PettingZoo"),
        ("Missing", {}, "no function or class named 'Missing'"),
    ],
)
def test_an_untrainable_game_is_refused_before_the_run_starts(tmp_path, game, settings, reason):
    with pytest.raises(SparringError, match=reason) as refusal:
        sparring.train(ZOO + game, tmp_path / "run", settings=settings)
    assert "\n" not in str(refusal.value)
    assert not (tmp_path / "run").exists()


def test_a_cost_for_time_alone_is_not_taken_for_cooperation():
    assert play("Costly", "most", "least").draws == 2


def test_a_misspelt_event_is_pointed_out(caplog):
    play("Masked", "most", "least", events=["spend"])
    assert "'spend'" in caplog.text and "'spent'" in caplog.text


def crash_report(error):
    return json.loads(Path(re.search(r"All of it is in (.*)", str(error))[1]).read_text())


def test_a_crash_names_a_seed_and_actions_that_repeat_it():
    with pytest.raises(
        SparringError, match=r"crashed with seed \d+ after the actions.*two twos \(zoo.py, line"
    ) as caught:
        load_game(ZOO + "Fragile")
    report, env = crash_report(caught.value), zoo.Fragile()
    env.reset(seed=report["seed"])
    *survived, fatal = (dict(report["actions"][at : at + 2]) for at in range(0, len(report["actions"]), 2))
    for actions in survived:
        env.step(actions)
    with pytest.raises(ZeroDivisionError):
        env.step(fatal)


@pytest.mark.parametrize(("hard", "problem"), [(False, "two twos"), (True, "its process died")])
def test_a_crash_in_a_worker_is_reported_too(hard, problem):
    with pytest.raises(SparringError, match=problem) as caught:
        sparring.match(
            f"{ZOO}Fragile(spared={os.getpid()},hard={hard})", "random", "random", settings={"game.workers": 2}
        )
    assert crash_report(caught.value)["actions"][-2:] == [["a", 2], ["b", 2]]


def test_workers_give_the_same_steps_as_one_process():
    games = [load_game(ZOO + "Relay", GameSettings(workers=workers)) for workers in (0, 2)]
    steps = [random_steps(game.spec, game.matches(5, Options()), 5, np.random.default_rng(0)) for game in games]
    assert type(games[1].matches(5, Options())).__name__ == "RemoteMatches"
    for _, here, there in zip(range(20), *steps, strict=False):
        for ours, theirs in zip(here, there, strict=True):
            np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("pettingzoo:pettingzoo.classic.tictactoe_v3", "perfect_information"),
        ("pettingzoo:pettingzoo.classic.rps_v2:env", "hidden_information"),
        (ZOO + "Counting", "hidden_information"),
        (ZOO + "Relay", "real_time"),
    ],
)
def test_the_kind_of_game_is_found_by_playing_it(name, kind):
    report = sparring.check(name, games=4, settings=HERE)
    assert (report.kind, report.repeatable) == (kind, True)
