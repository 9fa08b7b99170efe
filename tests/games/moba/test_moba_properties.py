import dataclasses

import numpy as np
import pytest

import sparring
from sparring.core.errors import SparringError
from sparring.core.protocol import Options
from sparring.core.recording import read_recording
from sparring.games.moba import choices, features
from sparring.games.moba import tables as t
from sparring.games.moba.game import Moba
from sparring.games.moba.state import EVENTS
from sparring.games.moba.upkeep import reset
from sparring.games.registry import load_game
from tests.helpers import TINY

SIZES = ["1v1", "3v3", "5v5"]


def begun(size, seeds, players=(None, None)):
    matches = Moba(size).matches(len(seeds), Options())
    matches.start_many(np.arange(len(seeds)), np.array(seeds), players)
    return matches, matches.step(np.zeros(0))


def eager(mask, rng):
    """Random play that leaves its fountain and fights."""
    return (rng ** np.where(np.arange(choices.ACTIONS) >= choices.GO_TO_LANE, 0.1, 1) * mask).argmax(1)


@pytest.mark.parametrize("size", SIZES)
def test_it_keeps_the_protocol(size):
    assert sparring.check(f"moba:{size}", games=2).repeatable


@pytest.mark.parametrize("size", SIZES)
def test_gold_is_conserved(size):
    (matches, step), random, ended = begun(size, [1, 2, 3], (None, "scripted")), np.random.default_rng(0), 0
    heroes, team = matches.arena.heroes.reshape(3, -1), t.SIZES[size].heroes
    while ended < 3:
        step = matches.step(eager(step.mask, random.random(step.mask.shape)))
        ended += len(step.ended)
        count = dict(zip(EVENTS, np.moveaxis(step.tally, 2, 0), strict=True))
        bounties = 40 * count["last_hit"] + 150 * count["kill"] + 100 * (team * count["tower"]).round()
        held = heroes["gold"] + heroes["items"] @ [200, 200, 200, 150, 900]
        assert (held == 200 + 2 * np.floor(step.seconds)[:, None] + bounties).all() and (heroes["gold"] >= 0).all()
    assert all(count[event].sum() for event in ("last_hit", "kill", "tower", "item"))


@pytest.mark.parametrize("size", SIZES)
def test_mirrored_sides_play_alike(size):
    """The second match has the first's rng and choices, with the sides swapped."""
    matches, team, random = Moba(size).matches(2, Options()), t.SIZES[size].heroes, np.random.default_rng(1)
    for place, rng in enumerate([(5, 6), (6, 5)]):
        matches.start(place, 0, (None, None))
        reset(matches.arena, place, np.arange(5)[::-1].copy(), np.array(rng, np.uint64))
    step = matches.step(np.zeros(0))
    while not len(step.ended):
        seat = (step.seat + team * step.match) % (2 * team)
        first, second = np.split(np.lexsort((seat, step.match)), 2)
        assert (step.observation[first] == step.observation[second]).all()
        step = matches.step(eager(step.mask, random.random((2 * team, choices.ACTIONS))[seat]))
    assert step.ended.tolist() == [0, 1] and step.payoff.sum() == 1
    assert step.tally[0] == pytest.approx(np.roll(step.tally[1], team, axis=0))
    assert step.tally[0, :, EVENTS.index("death")].sum() > 0


@pytest.mark.parametrize("size", SIZES)
def test_nothing_leaks_through_fog(size):
    """A copy of the match has all that the first side cannot see scrambled. Its views and choices are the same."""
    (matches, step), (copy, _), random = begun(size, [4]), begun(size, [4]), np.random.default_rng(2)
    team, hidden_heroes = t.SIZES[size].heroes, 0
    while not len(step.ended):
        for part, original in zip(copy.arena, matches.arena, strict=True):
            part[:] = original
        own, enemies, heroes = copy.arena.units[0, 0], copy.arena.units[0, 1], copy.arena.heroes[0, 1]
        own = own[own["health"] > 0]
        distance = np.hypot(own["x"][:, None] + enemies["x"], own["y"][:, None] - enemies["y"])
        is_hidden = (distance > t.KINDS["sight"][own["kind"]][:, None]).all(0) & (enemies["kind"] < t.TOWER)
        is_hidden &= enemies["health"] > 0
        assert not enemies["is_seen"][is_hidden].any()
        for field in ("x", "y", "health", "damage", "hurt", "target", "stunned_until", "slowed_until"):
            enemies[field][is_hidden] = random.integers(1, 4, is_hidden.sum())
        for field in ("gold", "mana", "experience", "items", "ready_at", "wish"):
            heroes[field] = random.integers(0, 3, heroes[field].shape)
        heroes["level"][is_hidden[:team]], copy.arena.orders["x"][0, 1] = 9, 7
        hidden_heroes += is_hidden[:team].sum()
        copy.arena.heads["status"], copy._decisions = 1, 0  # As if just started, it shows its views without playing.
        again, ours = copy.step(np.zeros(0)), step.seat < team
        assert (again.observation[again.seat < team] == step.observation[ours]).all()
        assert (again.mask[again.seat < team] == step.mask[ours]).all()
        step = matches.step(eager(step.mask, random.random(step.mask.shape)))
    assert hidden_heroes > 100


def test_the_parts_of_a_view_do_not_overlap_and_all_are_used():
    (matches, step), random = begun("5v5", range(6), (None, "scripted")), np.random.default_rng(0)
    used = np.zeros(features.OBSERVATION_SIZE, bool)
    while matches.arena.heads["status"].any():
        used |= step.observation.any(0)
        # Each block starts with a flag, which the block before it would have written over.
        flags = step.observation[:, [features.ALLIES_AT, features.FOES_AT, features.CREEPS_AT, features.LANES_AT]]
        assert np.isin(flags, (0, features.ONE)).all()
        step = matches.step(eager(step.mask, random.random(step.mask.shape)))
    assert used.mean() > 0.9


@pytest.mark.parametrize("size", SIZES)
def test_scripted_crushes_random_and_plays_the_whole_game(size):
    found = sparring.match(f"moba:{size}", "scripted", "random", games=50)
    assert found.score >= 0.98 and found.game_seconds < 400
    assert all(found.events["a"][event] >= 1 for event in ("last_hit", "deny", "item", "ability", "tower"))
    assert found.events["a"]["death"] < 0.3


def test_recordings_replay_and_teach(tmp_path):
    found = sparring.match("moba:1v1", "champion", "scripted", games=4, record=tmp_path / "games")
    recording, game = read_recording(next((tmp_path / "games").iterdir())), load_game("moba:1v1")
    examples = [game.demonstrations(recording, False).examples(number) for number in range(4)]
    scripted = [part.tally[part.seat == 1 - number % 2][-1] for number, part in enumerate(examples)]
    assert np.mean(scripted, axis=0)[1] == pytest.approx(found.events["b"]["deny"], abs=1)
    report = sparring.train(
        "moba:1v1", tmp_path / "run", demos=tmp_path / "games", settings=TINY | {"budget.steps": 9000}
    )
    assert report.players >= 4
    damaged = dataclasses.replace(recording, moves=[moves[:-9] for moves in recording.moves])
    with pytest.raises(SparringError, match="does not replay"):
        game.demonstrations(damaged, False).examples(0)


@pytest.mark.parametrize(("name", "cause"), [("moba:2v2", "1v1, 3v3, 5v5"), ("moba(fog=false)", "no parameters")])
def test_a_wrong_name_is_explained(name, cause):
    with pytest.raises(SparringError, match=cause):
        load_game(name)
