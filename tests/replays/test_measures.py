import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.core.limits import Camera, Limits, OrderCap
from sparring.replays import action_log as log
from sparring.replays.action_log import ActionLog, Clock, Participant
from sparring.replays.measures import pace, people
from sparring.replays.measures.conduct import conducts_of
from sparring.replays.measures.fights import FightRule, find_fights
from sparring.replays.measures.groups import sum_groups
from sparring.replays.measures.summary import Method, summarise_game

FASTER, TENTHS = Clock(16, 1.4), Clock(10, 1.0)


def action(tick, gesture, kind, x=np.nan, y=50, units=1, ability=log.NO_ABILITY, flags=0):
    target = log.POINT if gesture <= log.REPEAT and not np.isnan(x) else log.NO_TARGET
    return tick, ability, units, x, y, 1, 0, gesture, kind, target, gesture != log.MOVE_CAMERA, flags


def order(tick, x=np.nan, kind=log.ARMY, gesture=log.ORDER, **options):
    return action(tick, gesture, kind, x, **options)


def select(tick, units, gesture=log.SELECT):
    return action(tick, gesture, log.SELECTION, units=units)


def look(tick, x, **options):
    return action(tick, log.MOVE_CAMERA, log.CAMERA, x, **options)


def skirmish(tick, x=50, count=3):
    return [(tick, x, 50, 0, 1)] * count


def game_of(actions, deaths=(), clock=FASTER, last=1344):
    return ActionLog(
        game="test",
        players=(Participant(name="a", last_tick=last, team=0), Participant(name="b", last_tick=last, team=1)),
        actions=np.array(sorted(actions, key=lambda row: row[0]), log.ACTION),
        deaths=None if deaths is None else np.array(list(deaths), log.DEATH),
        clock=clock,
        screen=(32, 20),
        has_mouse=True,
        marks_api=True,
        match_key="",
    )


def measured(*arguments, method=None, **options):
    return summarise_game(game_of(*arguments, **options), method or Method())["players"][0]


def kinds(actions):
    return [log.KINDS[kind] for kind in conducts_of(game_of(actions), FightRule())[0].actions["kind"]]


def test_apm_is_rounded_as_the_game_rounds_it():
    # 1,615 loops are 100 game seconds. 166 actions are 99.6, so 100, a game minute; 100 * 5734 / 4096 is 139.99.
    assert pace.game_apm(166, 1615, FASTER) == 139
    assert pace.game_apm(166, 1615, Clock(16, 1.0)) == 100
    assert pace.game_apm(3, 15, FASTER) is None


@given(st.lists(st.tuples(st.integers(0, 400), st.integers(1, 2)), min_size=1), st.integers(1, 10))
def test_the_peak_is_the_best_of_all_windows(actions, seconds):
    ticks, weights = np.array(sorted(actions)).T
    first, *others = pace.find_peaks(ticks, weights, TENTHS, seconds, 3)
    assert first.total == max(weights[(ticks >= at) & (ticks < at + 10 * seconds)].sum() for at in range(401))
    assert first.per_minute == round(first.total * 60 / seconds)
    assert all(other.total <= first.total and abs(other.start - first.start) >= 10 * seconds for other in others)


def test_clicking_on_one_spot_is_spam_until_time_passes_or_the_aim_moves():
    clicks = [order(0, 50), order(4, 51), order(8, 50), order(12, 50), order(16, 60), order(20, 60, units=2)]
    assert kinds(clicks) == ["army", "spam", "spam", "army", "army", "army"]


def test_pressing_a_key_to_train_counts_each_time_but_holding_it_does_not():
    def presses(gap):
        return [order(gap * n, kind=log.PRODUCTION, gesture=min(n, log.REPEAT), ability=9) for n in range(3)]

    assert kinds(presses(5)) == ["production"] * 3
    assert kinds(presses(2)) == ["production", "held key", "held key"]


def test_a_selection_is_spam_if_it_changes_nothing_or_is_dropped_unused():
    cycling = [select(0, 1), select(3, 2), order(4, units=2), select(5, 1), select(30, 1), select(60, 2)]
    assert kinds(cycling) == ["spam", "selection", "army", "selection", "spam", "selection"]
    double_tap = [select(0, 1, log.RECALL_GROUP), select(4, 1, log.RECALL_GROUP), look(5, 90), select(5, 2)]
    assert kinds(double_tap) == ["selection", "selection", "camera", "selection"]


def test_a_fight_is_enough_deaths_close_in_time_and_place():
    def fights(deaths):
        return find_fights(np.array(deaths, log.DEATH), TENTHS, FightRule())[["start", "end", "deaths"]].tolist()

    assert fights([*skirmish(100, count=2), *skirmish(150, 60, 1)]) == [(75, 176, 3)]
    assert fights([*skirmish(100, count=2), *skirmish(151, 60, 1)]) == []
    assert fights([*skirmish(100, count=2), *skirmish(100, 150, 2)]) == []
    assert fights([*skirmish(10), *skirmish(20, 150)]) == [(0, 36, 3), (0, 46, 3)]


def test_the_combat_peak_counts_only_aimed_army_orders_in_fights():
    outside = [order(100 + n, 10 * n) for n in range(9)]
    inside = [order(600 + 10 * n, 10 * n) for n in range(4)]
    others = [order(601, 0), order(615), order(625, 5, log.ECONOMY), select(635, 7)]
    row = measured([*outside, *inside, *others], skirmish(620))
    # Four in five seconds are 48 a minute. Nine are 108.
    assert (row["combat_peak_apm"], row["peak_apm"], row["fights"]) == (48, 108, 1)
    assert row["shares"]["spam"] == round(1 / 17, 4)
    assert measured(inside, skirmish(620), method=Method(window_seconds=2.5))["combat_peak_apm"] == 96


def test_what_cannot_be_told_is_none():
    untracked = measured([order(5, 50)], None)
    assert [untracked[key] for key in ("combat_peak_apm", "fights", "reactions", "machine_like")] == [None] * 4
    assert (untracked["shares"]["army"], untracked["shares"]["other order"]) == (None, 1)
    assert measured([order(5, 50)])["combat_peak_apm"] is None
    followed = measured([look(1, 50, flags=log.FOLLOWING), order(5, 150)])
    assert followed["off_screen_share"] is followed["screens_per_minute"] is None


def test_attention():
    looks = [look(0, 50), look(100, 55), look(200, 150)]
    orders = [order(10, 60), order(30, 70), order(50, 150, flags=log.BY_MINIMAP, units=2), order(198, 150, units=2)]
    row = measured([*looks, *orders])
    assert (row["camera_moves_per_minute"], row["screens_per_minute"], row["off_screen_share"]) == (3, 1, 0.25)
    assert (row["jump_seconds"], row["quick_jumps_per_minute"]) == (round(20 / 22.4, 3), 1)


def test_only_a_fight_that_starts_unwatched_has_a_reaction():
    deaths = [*skirmish(300, 150), *skirmish(600, 150), *skirmish(900, 90)]
    row = measured([look(0, 50), look(312, 150), order(930, 90)], deaths, TENTHS)
    assert (row["reactions"], row["reaction_seconds"]) == (2, (1.2 + 3.0) / 2)


@pytest.mark.parametrize(
    ("rounds", "delay", "has_habit", "verdict"),
    [(60, 0, True, True), (60, 3, True, False), (60, 0, False, None), (8, 0, True, None), (8, 3, False, None)],
)
def test_a_machine_needs_inhuman_timing_and_a_habit(rounds, delay, has_habit, verdict):
    actions = []
    for n in range(1, rounds + 1):
        actions += [select(20 * n, n), order(20 * n + delay, 50, units=n)]
        if not has_habit:
            actions += [look(20 * n + 5, 50), look(20 * n + 7, 51), select(20 * n + 9, n, log.SET_GROUP)]
    assert measured(actions)["machine_like"] is verdict


def test_the_api_bit_is_reported_apart():
    row = measured([order(20 * n, 50, flags=log.BY_API) for n in range(60)])
    assert (row["used_api"], row["machine_like"]) == (True, False)


def violations(actions, deaths=(), **limits):
    found = measured(actions, deaths, TENTHS, method=Method(limits=Limits(**limits)))["violations"]
    return [(violation["limit"], violation["start"], violation["end"]) for violation in found]


def test_violations_of_a_cap():
    orders = [order(tick, units=tick) for tick in (0, 5, 10, 100, 101, 102, 103, 300, 301, 309)]
    assert violations(orders, orders=[OrderCap(seconds=1, most=2)]) == [("orders", 10, 11.1), ("orders", 30, 31)]
    assert violations(orders, orders=[OrderCap(seconds=1, most=4)]) == []


def test_violations_of_the_camera_and_the_delay():
    actions = [look(0, 50), order(10, 50), order(301, 150), order(601, 100), order(915, 200)]
    assert [found[1] for found in violations(actions, camera=Camera(width=32, height=20))] == [30.1, 60.1, 91.5]
    assert violations(actions, camera=Camera(width=32, height=20, outside_share=0.75)) == []
    deaths = [*skirmish(300, 150), *skirmish(600, 100), *skirmish(900, 200)]
    assert violations(actions, deaths, reaction_seconds=0.3) == [("reaction", 30, 30.1), ("reaction", 60, 60.1)]
    assert violations(actions, deaths[:6], reaction_seconds=0.3) == []


def test_percentiles():
    assert [people.percentile(value, [10, 20, 20, 20, 60]) for value in (5, 15, 20, 50, 70)] == [0, 12, 50, 94, 100]


def test_groups_weigh_games_by_their_length_and_follow_an_account():
    base = dict.fromkeys(["effective_apm", "combat_peak_apm", "machine_like", "computer"]) | {"account": "1"}
    first = base | {"name": "old", "minutes": 10, "apm": 100, "peak_apm": 500, "result": "win"}
    second = base | {"name": "new", "minutes": 30, "apm": 200, "peak_apm": 400, "result": "loss"}
    group, namesake = sum_groups([first, second, second | {"account": "2"}], "player")
    assert [group[key] for key in ("group", "games", "wins", "apm", "peak_apm")] == ["new", 2, 1, 175, 500]
    assert (group["combat_peak_apm"], namesake["games"]) == (None, 1)
