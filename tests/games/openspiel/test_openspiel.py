from pathlib import Path

import numpy as np
import pyspiel
import pytest

import sparring
from sparring.core.errors import SparringError
from sparring.core.protocol import Options
from sparring.core.random_play import random_steps
from sparring.core.recording import read_recording
from sparring.games.openspiel.tree_matches import TreeMatches
from sparring.games.openspiel.turn_matches import TurnMatches
from sparring.games.registry import load_game

ZERO_SUM = (pyspiel.GameType.Utility.ZERO_SUM, pyspiel.GameType.Utility.CONSTANT_SUM)
PLAYABLE = [
    kind.short_name
    for kind in pyspiel.registered_games()
    if kind.default_loadable
    and kind.utility in ZERO_SUM
    and kind.min_num_players <= 2 <= kind.max_num_players
    and (kind.provides_observation_tensor or kind.provides_information_state_tensor)
]
BOT = "python:tests.games.openspiel.test_openspiel:"


def test_there_are_many_games():
    assert len(PLAYABLE) > 50


@pytest.mark.parametrize("name", PLAYABLE)
def test_every_game_shows_openspiels_own_tensor_and_legal_actions(name):
    game, spiel = load_game(f"openspiel:{name}"), pyspiel.load_game(name)
    matches = game.matches(1, Options(record=True))
    for _, step in zip(range(8), random_steps(game.spec, matches, 1, np.random.default_rng(0)), strict=False):
        state = matches._places[0].episode._state
        for seat, observation, mask in zip(step.seat.tolist(), step.observation, step.mask, strict=True):
            recalls = spiel.get_type().provides_information_state_tensor and "IMPERFECT" in str(
                spiel.get_type().information
            )
            tensor = state.information_state_tensor(seat) if recalls else state.observation_tensor(seat)
            np.testing.assert_allclose(observation, [*tensor, seat == 0, seat == 1])
            assert np.flatnonzero(mask).tolist() == sorted(state.legal_actions(seat))


@pytest.mark.parametrize("cutoff", [None, 3])
@pytest.mark.parametrize(
    ("name", "fast"), [("leduc_poker", TreeMatches), ("connect_four", TurnMatches), ("pig", TurnMatches)]
)
def test_the_fast_ways_play_exactly_as_single_episodes_do(name, fast, cutoff):
    game = load_game(f"openspiel:{name}")
    both = [game.matches(16, Options(record=record, cutoff_seconds=cutoff)) for record in (False, True)]
    assert [isinstance(matches, fast) for matches in both] == [True, False]
    steps = [random_steps(game.spec, matches, 16, np.random.default_rng(0)) for matches in both]
    for _, ours, theirs in zip(range(200), *steps, strict=False):
        for field in ours._fields[:-1]:  # Fingerprints may differ.
            np.testing.assert_allclose(getattr(ours, field), getattr(theirs, field), atol=1e-6, err_msg=field)


def always_bet():
    return 1


def always_pass():
    return 0


def test_chance_is_fair_and_the_payoff_is_in_chips():
    # Against a player who always folds, a bet wins the ante. Between two who always bet, the cards decide.
    report = sparring.match("openspiel:kuhn_poker", BOT + "always_bet", BOT + "always_pass", games=10)
    assert (report.wins, report.payoff, report.score, report.events["a"]["bet"]) == (10, 1, 0.75, 1)
    game = load_game("openspiel:kuhn_poker")
    matches = game.matches(6000, Options())
    matches.start_many(np.arange(6000), np.arange(6000), (None, None))
    cards = matches.step(np.zeros(0, int)).observation[:, 2:5].mean(0)
    np.testing.assert_allclose(cards, 1 / 3, atol=0.02)


@pytest.mark.parametrize("name", ["leduc_poker", "goofspiel(num_cards=4)", "backgammon"])
def test_recordings_replay_and_damaged_ones_are_refused(tmp_path, name):
    report = sparring.match(f"openspiel:{name}", "random", "random", games=4, record=tmp_path)
    recording, game = read_recording(Path(report.recordings[0])), load_game(f"openspiel:{name}")
    assert game.demonstrations(recording, False).examples(0).action[:, 0].tolist() == recording.moves[0][1:, 1].tolist()
    recording.moves[0][1, 1] = 10**6
    with pytest.raises(SparringError, match="game 1 does not replay"):
        game.demonstrations(recording, False).examples(0)
    with pytest.raises(SparringError, match="a recording of"):
        load_game("openspiel:kuhn_poker").demonstrations(recording, False)


@pytest.mark.parametrize(
    "spellings",
    [
        ("kuhn_poker", " kuhn_poker( players = 2 ) ", "kuhn_poker()"),
        ("go(board_size=5,komi=7.0)", "go(komi=7, board_size=5)"),
        ("goofspiel(imp_info=True,num_cards=3)", "goofspiel(num_cards=3, imp_info=true)"),
    ],
)
def test_ways_of_writing_one_game_give_one_variant(spellings):
    assert len({load_game(f"OpenSpiel:{name}").spec.variant for name in spellings}) == 1


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("kuhn_pokr", "Did you mean kuhn_poker"),
        ("kuhn_poker(players=3)", "3 players"),
        ("kuhn_poker(cards=3)", "Unknown parameter 'cards'"),
        ("kuhn_poker(", "Missing closing bracket"),
        ("matrix_pd", "not zero-sum"),
        ("liars_dice_ir", "tensor"),
    ],
)
def test_a_game_that_cannot_be_played_is_refused_in_one_line(name, reason, capfd):
    with pytest.raises(SparringError, match=reason):
        load_game(f"openspiel:{name}")
    assert capfd.readouterr().err == ""


def peeks(state, seat):
    return int(state.history()[seat] > state.history()[1 - seat])


def minds_its_own_card(state, seat):
    return int(state.history()[seat] == 2)


def test_a_bot_that_reads_hidden_cards_gets_no_exact_figure():
    game = load_game("openspiel:kuhn_poker")
    assert game.tabulate(f"python:{__name__}:peeks") is None
    assert game.tabulate(f"python:{__name__}:minds_its_own_card").sum() == 12
