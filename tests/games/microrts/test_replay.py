import contextlib
import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.core.errors import SparringError
from sparring.core.protocol import Options
from sparring.core.recording import SUFFIX, GameSummary, Recording, find_demos, read_recording
from sparring.games.microrts.actions import FIRST_MOVE
from sparring.games.microrts.snapshot import snapshot
from sparring.games.registry import load_game
from tests.helpers import random_actions


def record_one(game, players, slips=0.0):
    """A game's recording, its last state, and the orders that the agents gave, with what they saw."""
    matches, random, chosen, orders = (
        game.matches(1, Options(record=True, slips=slips)),
        np.random.default_rng(0),
        [],
        [],
    )
    if game.spec.limits:
        matches.bind(np.zeros(1, int), (None, None))
    matches.start(0, 3, players)
    while not len((step := matches.step(chosen)).ended):
        chosen = random_actions(step, random)
        if len(chosen) and chosen[0] >= FIRST_MOVE:
            orders.append((int(step.seat[0]), int(chosen[0]), step.observation.tobytes(), step.mask.tobytes()))
    moves = matches.moves(0)
    summary = GameSummary(
        players=("a", "b"), payoff=step.payoff[0], seconds=step.seconds[0], cut_off=step.cut_off[0], moves=len(moves)
    )
    recording = Recording(game.spec.name, game.setup, list(game.spec.move_columns), [summary], [moves])
    return recording, snapshot(matches.arena, 0), orders


@pytest.mark.parametrize("name", ["microrts", "microrts:16x16(fog=true,table=2,max_cycles=700)"])
@pytest.mark.parametrize("players", [(None, None), ("ranged_rush", None), ("worker_rush", "light_rush")])
def test_a_recording_replays_to_the_same_whole_state(name, players):
    game = load_game(name)
    recording, last, _ = record_one(game, players, slips=0.1)
    assert game.demonstrations(recording, False).state(0) == last
    assert game.demonstrations(recording, False).state(0, cycle=30).cycle == 30


@pytest.mark.parametrize("slips", [0.0, 0.3])
@pytest.mark.parametrize("name", ["microrts", "microrts(fog=true)"])
def test_examples_are_what_the_player_saw_and_meant(name, slips):
    game = load_game(name)
    recording, _, orders = record_one(game, (None, None), slips)
    # Under fog the first two games of a recording are relabelled, and the third is not.
    recording = dataclasses.replace(recording, games=3 * recording.games, moves=3 * recording.moves)
    examples = zip(*game.demonstrations(recording, False).examples(2), strict=True)
    replayed = [(seat, action, seen.tobytes(), mask.tobytes()) for seen, mask, (action,), seat, _ in examples]
    assert len(orders) > 100
    assert sorted(example for example in replayed if example[1] >= FIRST_MOVE) == sorted(orders)


def test_a_recording_with_another_result_is_refused(game):
    recording, _, _ = record_one(game, ("worker_rush", "light_rush"))
    lie = recording.games[0].model_copy(update={"payoff": 1 - recording.games[0].payoff})
    with pytest.raises(SparringError, match="does not replay"):
        game.demonstrations(dataclasses.replace(recording, games=[lie]), False).examples(0)


@given(st.lists(st.tuples(st.integers(0), st.integers(-9, 12) | st.integers(-(2**31), 2**31 - 1)), max_size=6))
def test_damaged_moves_give_legal_examples_or_one_line(game, damage):
    recording, _, _ = record_one(game, ("worker_rush", "light_rush"))
    for at, number in damage:
        recording.moves[0].flat[at % recording.moves[0].size] = number
    with contextlib.suppress(SparringError):
        examples = game.demonstrations(recording, False).examples(0)
        assert examples.mask[np.arange(len(examples.action)), examples.action[:, 0]].all()


@pytest.mark.parametrize("name", ["microrts", "microrts:16x16"])
def test_the_shipped_demos_replay_and_hold_the_strong_bots(name):
    game, players = load_game(name), set()
    for recording in map(read_recording, find_demos(game.default_demos, (SUFFIX,))):
        replays = game.demonstrations(recording, False)
        assert recording.setup["map"] == game.setup["map"]
        for number, summary in enumerate(recording.games):
            assert replays.state(number).cycle == round(10 * summary.seconds)
            players |= set(summary.players)
    assert players >= {"java:coacAI", "java:mayari", "java:workerRushAI", "java:lightRushAI"}
