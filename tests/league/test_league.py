import math

import numpy as np
import pytest

from sparring.league import matchmaking, schedule, selection
from sparring.league.matchmaking import opponent_odds, prioritised
from sparring.league.payoffs import Payoffs, Record
from sparring.league.roster import League, found_league
from sparring.league.settings import LeagueSettings, Matchmaking
from sparring.measure.scores import Tally
from sparring.runs.recipe_files import read_recipe_file

SETTINGS = LeagueSettings()
PAPER = Matchmaking(anchors=0, recheck=0)


def league_with(snapshots, styles=()):
    league = found_league(SETTINGS, list(styles))
    for _ in range(snapshots):
        league.snapshot(league.members["main"])
    return league


def know(league, player, scores, when=0.0):
    """Set scores on so many games that the prior has no say."""
    for opponent, score in scores.items():
        league.payoffs.put(player, opponent, Record(1e9 * score, 1e9, when))


def odds(league, name, settings=PAPER):
    return opponent_odds(league, league.members[name], settings)


def test_old_results_fade_and_the_two_scores_add_to_one():
    payoffs = Payoffs()
    assert payoffs.score("b", "a") == 0.5
    payoffs.add("b", "a", Tally.of(np.array([1.0])), decay=0.5, now=1)
    payoffs.add("a", "b", Tally.of(np.array([0.5])), decay=0.5, now=2)
    # b has 0.5 + 0.5 points from 0.5 + 1 games; the prior adds 1 from 2.
    assert payoffs.score("b", "a") == pytest.approx(2 / 3.5) == pytest.approx(1 - payoffs.score("a", "b"))


@pytest.mark.parametrize(
    ("weighting", "weights"), [("hard", [0.64, 0.25]), ("variance", [0.16, 0.25]), ("uniform", [1, 1])]
)
def test_pfsp_weightings(weighting, weights):
    league = league_with(2)
    know(league, "main", {"main-000": 0.2, "main-001": 0.5})
    found = prioritised(league, league.members["main"], league.frozen(), weighting)
    assert list(found.values()) == pytest.approx(np.array(weights) / sum(weights))


def test_a_main_agent_that_has_forgotten_nothing_plays_itself_half_the_time():
    league = league_with(2)
    know(league, "main", {"main-000": 0.8, "main-001": 0.6})
    assert odds(league, "main") == pytest.approx({"main": 0.5, "main-000": 0.1, "main-001": 0.4})


def test_a_forgotten_past_self_gets_the_extra_share():
    league = league_with(3)
    know(league, "main", {"main-000": 0.5, "main-001": 1.0, "main-002": 0.5})
    assert odds(league, "main") == pytest.approx(
        {"main": 0.35, "main-000": 0.4, "main-001": 0, "main-002": 0.25}, abs=1e-6
    )


def test_a_winning_main_exploiter_gets_the_extra_share():
    league = league_with(1)
    league.snapshot(league.members["main_exploiter"])
    know(league, "main", {"main-000": 0.8, "main_exploiter-000": 0.2})
    assert odds(league, "main")["main_exploiter-000"] == pytest.approx(0.15 + 0.5 * 16 / 17)


def test_a_struggling_main_exploiter_spends_half_its_games_on_easier_snapshots():
    league = league_with(1)
    know(league, "main_exploiter", {"main": 0.25})
    assert odds(league, "main_exploiter") == {"main": 1}
    know(league, "main_exploiter", {"main": 0.15})
    assert odds(league, "main_exploiter") == {"main": 0.5, "main-000": 0.5}


def test_a_league_exploiter_meets_frozen_players_only():
    assert set(odds(league_with(2, ["rush"]), "league_exploiter")) == {"style0-rush", "main-000", "main-001"}


def test_a_beaten_style_keeps_its_share():
    league = league_with(1, ["rush", "turtle"])
    know(league, "main", {"style0-rush": 1.0, "style1-turtle": 0.1})
    assert odds(league, "main", Matchmaking(anchors=0.3))["style0-rush"] == pytest.approx(0.3 / 3 / 2, abs=0.02)


def test_an_old_payoff_is_measured_again():
    league = league_with(2)
    league.clock = 10
    know(league, "main", {"main-000": 1.0}, when=1)
    know(league, "main", {"main-001": 0.5}, when=10)
    assert odds(league, "main", Matchmaking(recheck=0.1))["main-000"] == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ("self-play", {"main": 1}),
        ("fictitious", {"main-000": 0.5, "main-001": 0.5}),
        ("eighty-twenty", {"main": 0.8, "main-000": 0.1, "main-001": 0.1}),
    ],
)
def test_other_schemes_are_settings_of_the_same_matchmaker(recipe, expected):
    league, settings = league_with(2, ["rush"]), LeagueSettings(**read_recipe_file(recipe)["league"])
    know(league, "main", {"main-000": 0.9, "main-001": 0.1})
    assert odds(league, "main", settings.matchmaking) == pytest.approx(expected)


def test_quality_falls_only_when_the_past_player_is_beaten():
    league, settings = league_with(2), LeagueSettings(**read_recipe_file("eighty-twenty")["league"])
    main, old = league.members["main"], league.members["main-000"]
    league.report(main, old, Tally.of(np.array([0.0])), settings)
    assert old.quality == 0
    league.report(main, old, Tally.of(np.array([1.0])), settings)
    assert old.quality == pytest.approx(-0.01 / (2 * 0.5))
    assert odds(league, "main", settings.matchmaking)["main-000"] == pytest.approx(0.2 / (1 + math.exp(0.01)))


@pytest.mark.parametrize(
    ("name", "periods", "wins", "ready"),
    [
        ("main", 0.9, 99, False),
        ("main", 1.0, 0, True),
        ("main_exploiter", 0.9, 99, False),
        ("main_exploiter", 1.0, 99, True),
        ("main_exploiter", 1.0, 5, False),  # Too few games to believe.
        ("main_exploiter", 3.9, 0, False),
        ("main_exploiter", 4.0, 0, True),
        ("league_exploiter", 1.0, 99, True),
        ("league_exploiter", 1.9, 0, False),
        ("league_exploiter", 2.0, 0, True),
    ],
)
def test_gates(name, periods, wins, ready):
    league = league_with(1)
    for opponent in ("main", "main-000") * wins:
        league.report(league.members[name], league.members[opponent], Tally.of(np.array([1.0])), SETTINGS)
    league.clock = 30 * periods
    assert schedule.is_ready_to_freeze(league, league.members[name], 30, SETTINGS) == ready


def test_who_resets_and_to_what():
    league, random = league_with(1, ["rush"]), np.random.default_rng(0)

    def sources(name, settings=SETTINGS):
        found = [schedule.restart_source(league, league.members[name], settings, random) for _ in range(1000)]
        return [source.name for source in found if source]

    assert sources("main") == []
    assert sources("main_exploiter") == ["style0-rush"] * 1000
    assert 200 < len(sources("league_exploiter")) < 300
    for score in (0.1, 0.3, 0.45, 0.8):
        know(league, league.snapshot(league.members["main_exploiter"]).name, {"main": score})
    assert set(sources("main_exploiter")) == {"main_exploiter-002"}
    assert set(sources("main_exploiter", LeagueSettings(inherit=False))) == {"style0-rush"}


def test_a_snapshot_keeps_the_exploit_and_the_reset_learner_loses_it():
    league = league_with(1, ["rush"])
    exploiter, main = league.members["main_exploiter"], league.members["main"]
    know(league, exploiter.name, {"main": 1.0})
    snapshot = league.snapshot(exploiter)
    league.restart(exploiter, league.members["style0-rush"])
    assert (league.score(snapshot, main), league.score(exploiter, main)) == (pytest.approx(0.9), 0.5)


def test_learners_get_their_shares_of_the_steps():
    league = league_with(1)
    for _ in range(1000):
        schedule.next_learner(league, LeagueSettings(exploiter_share=0.3)).steps += 1
    assert [learner.steps for learner in league.learners()] == pytest.approx([700, 150, 150], abs=1)


def test_measuring_finds_the_best_worst_case_on_a_payoff_matrix():
    # Each snapshot beats those before it, but the last two have forgotten the rush.
    league, random = league_with(6, ["rush"]), np.random.default_rng(0)
    against_rush = [0.3, 0.6, 0.8, 0.9, 0.2, 0.1]

    def chance(player, opponent):
        if opponent.role == "anchor":
            return against_rush[int(player.name[-1])]
        return 0.5 + 0.05 * (int(player.name[-1]) - int(opponent.name[-1]))

    for _ in range(30):
        for pair in selection.pairs_to_measure(league):
            for won in random.random(32) < chance(*pair):
                league.report(*pair, Tally.of(np.array([float(won)])), SETTINGS)
    assert selection.best_snapshot(league, SETTINGS).name == "main-003"
    assert selection.best_snapshot(league, LeagueSettings(choose="last")).name == "main-005"
    assert League.model_validate_json(league.model_dump_json()) == league


def test_a_players_name_cannot_leave_the_run_folder():
    assert [anchor.name for anchor in league_with(0, ["../../x y", "名"]).frozen()] == ["style0-x_y", "style1"]


def test_thinned_odds_are_few_and_right_on_average():
    odds = {"main": 0.5} | {f"past{number}": (number + 1) / 10_100 for number in range(100)}
    drawn = [matchmaking.thinned(odds, np.random.default_rng(seed)) for seed in range(2000)]
    assert all(len(each) <= 9 and each["main"] == pytest.approx(0.5) for each in drawn)
    newest = np.mean([sum(each.get(f"past{number}", 0) for number in range(50, 100)) for each in drawn])
    assert newest == pytest.approx(sum(range(51, 101)) / 10_100, abs=0.005)


def test_the_table_of_payoffs_grows_in_step_with_the_league():
    settings = LeagueSettings()
    league = found_league(settings, [])
    for _ in range(200):
        league.report(league.members["main"], league.snapshot(league.members["main"]), Tally.of(np.ones(2)), settings)
    assert sum(map(len, league.payoffs.records.values())) < 200 * 42
