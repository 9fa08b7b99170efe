"""Whole runs on small games, each of which needs one ability."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparring
from examples.sticks import Sticks
from sparring.core.decision_log import read_log
from sparring.core.errors import SparringError
from sparring.runs.run_folder import RunFolder
from tests.helpers import TINY

ZOO, BOT = "pettingzoo:tests.games.pettingzoo.zoo:", "python:tests.runs.test_any_game:"
QUICK = {
    "rollout.decisions": 1024,
    "rollout.matches": 64,
    "learner.batch": 256,
    "network.hidden": [32],
    "league.snapshots": 2,
}
QUICK |= {"compute.threads": 1, "learner.learning_rate": 0.01, "learner.epochs": 1, "measure.share": 0.01}
HERE = {"game.workers": 0}


def train(game, folder, steps, recipe="self-play", demos=None, **more):
    settings = QUICK | {"budget.steps": steps} | {key.replace("__", "."): value for key, value in more.items()}
    return sparring.train(game, folder, recipe=recipe, demos=demos, settings=settings)


def perfect(observation):
    return max(observation.argmax() % 4, 1) - 1


@pytest.mark.parametrize("rule", ["ppo", "vtrace"])
def test_a_native_game_is_learned_from_its_payoff_alone(tmp_path, rule):
    run = train(Sticks(), tmp_path, 160_000, learner__rule=rule)
    assert sparring.match(Sticks(), run.agent, BOT + "perfect", games=400).score > 0.4


def test_a_native_games_recordings_train(tmp_path):
    game = "python:examples.sticks:Sticks"
    sparring.match(game, BOT + "perfect", BOT + "perfect", games=200, record=tmp_path / "demos")
    run = train(game, tmp_path / "run", 100_000, demos=tmp_path / "demos", imitation__share=1.0)
    assert run.accuracy[BOT + "perfect"] > 0.95


def test_unlike_sides_both_learn_and_the_settings_travel_with_the_agent(tmp_path):
    run = train(ZOO + "Unlike", tmp_path, 25_000, game__bins=5, game__workers=0, learner__final_entropy_weight=0.01)
    # Each side can earn 4 in a game, and random play earns about 2.
    assert sparring.match(ZOO + "Unlike", run.run, "random", games=100, settings=HERE).events["a"]["reward"] > 3.4


@pytest.mark.parametrize(("lstm", "rule"), [(0, "ppo"), (16, "ppo"), (16, "vtrace")])
def test_only_an_lstm_remembers(tmp_path, lstm, rule):
    settings = {"network__lstm": lstm, "learner__rule": rule, "game__workers": 0, "learner__magnet_weight": 0}
    run = train(ZOO + "Recall", tmp_path, 25_000, **settings)
    recalled = sparring.match(ZOO + "Recall", run.agent, "random", games=200, settings=HERE).events["a"]["reward"]
    assert recalled > 0.85 if lstm else recalled < 0.65


def test_a_team_trains_in_worker_processes(tmp_path):
    run = train(ZOO + "Relay", tmp_path, 15_000, None, game__workers=2, compute__threads=2)
    assert sparring.match(ZOO + "Relay", run.agent, "random", settings=HERE).events["a"]["reward"] > 7


def test_a_members_own_reward_makes_it_play_differently(tmp_path):
    bonus = {"reward__members__main2__action_0": 5, "league__main_agents": 2, "game__workers": 0}
    train(ZOO + "Counting", tmp_path, 25_000, **bonus)
    league = RunFolder(tmp_path).read().league
    plain, odd = (tmp_path / "agents" / league.snapshots_of(main)[-1].name for main in league.learners())
    events = sparring.match(ZOO + "Counting", plain, odd, settings=HERE).events
    assert events["a"]["action_2"] > 2 and events["b"]["action_0"] > 2


def test_the_alphastar_recipe_has_every_part_on_microrts_and_takes_a_strategy(tmp_path, rush_demos):
    run = sparring.train(
        "microrts(max_cycles=200)",
        tmp_path,
        recipe="alphastar",
        demos=rush_demos,
        settings=TINY | {"budget.steps": 8000, "league.snapshots": 1, "measure.share": 0},
    )
    state = RunFolder(tmp_path).read()
    shape = state.architecture
    assert (
        shape.core and shape.strategy and shape.entities.attention and shape.entities.scatter and shape.entities.pointer
    )
    assert {tuple(shape.strategy.order(np.array(z)))[:2] for z, _ in state.strategies} == {
        (),
        (1,),
    }  # Barracks, or none.
    assert all(member.bonus for member in state.league.learners() if member.role != "main")
    assert (
        sparring.match("microrts(max_cycles=50)", f"{run.run}(strategy=barracks+light)", "champion", games=2).games == 2
    )
    with pytest.raises(SparringError, match="up to 5 of base, barracks"):
        sparring.match("microrts", f"{run.run}(strategy=zealot)", "random")


def test_the_alphastar_recipe_says_what_a_game_cannot_supply(tmp_path, caplog):
    train("openspiel:kuhn_poker", tmp_path, 3000, "alphastar")
    assert "no entities" in caplog.text and "no strategy" in caplog.text


def test_a_resumed_run_keeps_its_averaged_weights_and_its_critic(tmp_path):
    train("openspiel:kuhn_poker", tmp_path, 30_000, learner__averaging=1.0, learner__value_sees_opponent=True)
    folder = RunFolder(tmp_path)
    before = folder.load_tensors(folder.read())["main"]
    sparring.train("openspiel:kuhn_poker", tmp_path, settings={"budget.steps": folder.read().steps + 1})
    after = folder.load_tensors(folder.read())["main"]
    assert np.abs(before["average.weights.0"] - before["weights.0.value"]).max() > 0.05
    for name in (name for name in before if name.startswith("average.") or name.endswith(".value")):
        np.testing.assert_allclose(after[name], before[name], atol=0.01, err_msg=name)


def kuhn_log(games=600):
    """Players rated 1000 always pass, and players rated 2000 always bet."""
    random, rows = np.random.default_rng(0), []
    for number in range(games):
        state, ratings = pyspiel.load_game("kuhn_poker").new_initial_state(), random.choice([1000, 2000], 2)
        while not state.is_terminal():
            seat = state.current_player()
            action = random.choice(state.legal_actions()) if seat < 0 else int(ratings[seat] == 2000)
            if seat >= 0:
                rows.append(
                    (state.information_state_tensor(), action, state.legal_actions_mask(), seat, ratings[seat], number)
                )
            state.apply_action(action)
    names = ("observation", "action", "mask", "seat", "rating", "game")
    return {name: np.array(column) for name, column in zip(names, zip(*rows, strict=True), strict=True)}


def test_logs_train_and_their_ratings_set_the_skill(tmp_path):
    np.savez(tmp_path / "log.npz", **kuhn_log())
    run = train("openspiel:kuhn_poker", tmp_path / "run", 120_000, demos=tmp_path / "log.npz", imitation__share=0.9)
    assert run.accuracy == {"logs": 1, "rating 1000": 1, "rating 2000": 1}
    assert 80 < run.matching["logs"]["decisions"] < 200
    events = sparring.match("openspiel:kuhn_poker", f"{run.run}(rating=1000)", Path(run.run, "agents/main-000")).events
    assert events["a"]["bet"] < 0.15 and events["b"]["pass"] < 0.15


def test_held_out_decisions_are_not_trained_on(tmp_path):
    random = np.random.default_rng(0)
    noise = {
        "observation": random.normal(size=(400, 22)),
        "action": random.integers(3, size=400),
        "seat": np.zeros(400),
    }
    # Each decision is logged three times in its game, so a leak between games would be learned by heart.
    np.savez(tmp_path / "log.npz", **{k: v.repeat(3, 0) for k, v in (noise | {"game": np.arange(400)}).items()})
    settings = {
        "imitation__share": 1.0,
        "imitation__held_out": 0.3,
        "imitation__learning_rate": 0.03,
        "network__hidden": [128],
    }
    assert train(Sticks(), tmp_path / "run", 300_000, demos=tmp_path / "log.npz", **settings).accuracy["logs"] < 0.5


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda log: log.pop("seat"), "no array named 'seat'"),
        (lambda log: log.update(action=log["action"][1:]), "action has shape"),
        (lambda log: log.update(action=log["action"] + 1), "out of range"),
        (lambda log: log.update(action=log["action"] - 0.5), "out of range"),
        (lambda log: log.update(seat=log["seat"] + 1), "seats are 0 to 1"),
        (lambda log: log.update(mask=log["mask"] * [1, 0]), "its mask forbids"),
        (lambda log: log.update(mask=log["mask"][:, 0]), "each mask has 1 numbers, not 2"),
        (lambda log: log.update(observation=log["observation"][:, :7]), "information_state_tensor has 11"),
        (lambda log: log.update(rating=log["rating"] * np.nan), "rating is not finite in row 0"),
        (lambda log: log.update(action=log["action"].astype(object)), "plain arrays"),
    ],
)
def test_a_bad_log_is_refused_before_the_run_starts(tmp_path, change, reason):
    change(log := kuhn_log(10))
    np.savez(tmp_path / "log.npz", **log)
    with pytest.raises(SparringError, match=f"log.npz: .*{reason}"):
        train("openspiel:kuhn_poker", tmp_path / "run", 1000, demos=tmp_path)
    assert not (tmp_path / "run").exists()


def test_a_log_as_people_save_it_reads_the_same(tmp_path):
    log = kuhn_log(10)
    np.savez(tmp_path / "clean.npz", **log)
    loose = {"Observations": log["observation"], "actions": log["action"] * 1.0, "masks": log["mask"] * 255}
    np.savez_compressed(
        tmp_path / "loose.npz", **loose, seats=log["seat"][:, None], rating=log["rating"], game=log["game"], note=["x"]
    )
    for clean, read in zip(read_log(tmp_path / "clean.npz"), read_log(tmp_path / "loose.npz"), strict=True):
        np.testing.assert_array_equal(clean, read)


@given(st.data())
def test_a_damaged_log_is_read_or_refused(tmp_path_factory, data):
    members = {}
    for name in ("observation", "action", "seat"):
        np.save(content := io.BytesIO(), np.zeros(4))
        members[name] = bytearray(content.getvalue())
    damaged = members[data.draw(st.sampled_from(sorted(members)))]
    damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    path = tmp_path_factory.getbasetemp() / "damaged.npz"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(f"{name}.npy", bytes(content))
    try:
        assert len(read_log(path).seat) == 4
    except SparringError as error:
        assert str(error)
