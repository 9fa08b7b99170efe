import pytest

import sparring
from sparring.games.microrts.live import RIGHT, LiveMatch, gather, go_to, hunt, move, stop, wait
from sparring.games.microrts.rushes import RUSHES
from tests.helpers import board, picture


def test_go_to_takes_the_shortest_way_round_a_wall_for_one_order():
    rules = board("W#.#w", ".#.##", "...##")
    match = LiveMatch(rules)
    assert match.give(0, (0, 0), go_to(2, 0))
    match.tick(6 * 10)
    assert picture(match.view(), rules)[0] == ".#W#w"
    assert match.events(0)["order"] == 1


def test_go_to_an_unreachable_cell_stops_as_near_as_it_can():
    rules = board("W..#.w")
    match = LiveMatch(rules)
    match.give(0, (0, 0), go_to(4, 0))
    match.tick(100)
    assert picture(match.view(), rules) == ["..W#.w"]


def test_hunt_follows_its_target_until_it_is_dead():
    match = LiveMatch(board("L..w..."))
    match.give(0, (0, 0), hunt(3, 0))
    match.give(1, (3, 0), go_to(6, 0))
    match.tick(100)
    assert (match.payoff, match.events(0)["order"]) == (1.0, 1)


def test_gather_empties_one_field_and_then_the_next():
    match = LiveMatch(board("2.W.B#w", "3....##"))
    match.give(0, (2, 0), gather(0, 0))
    match.tick(600)
    assert (match.view().stock, match.events(0)["order"]) == ((5, 0), 1)


def test_stop_ends_a_lasting_order_after_the_step_in_progress():
    rules = board("W....w")
    match = LiveMatch(rules)
    match.give(0, (0, 0), go_to(4, 0))
    match.tick(5)
    assert not match.give(0, (0, 0), move(RIGHT))
    assert match.give(0, (0, 0), stop())
    match.tick(50)
    assert picture(match.view(), rules) == [".W...w"]


def test_waiting_is_free():
    match = LiveMatch(board("W.w"))
    assert match.give(0, (0, 0), wait(3))
    match.tick(3)
    assert match.events(0)["order"] == 0


@pytest.mark.parametrize(
    ("unit", "order"),
    [
        ((9, 0), move(RIGHT)),  # The enemy's.
        ((3, 0), move(RIGHT)),  # Nobody is there.
        ((-1, 50), move(RIGHT)),
        ((0, 0), go_to(3, 0)),  # A building.
        ((1, 0), go_to(99, 0)),
        ((1, 0), hunt(0, 0)),  # A friend.
        ((1, 0), hunt(9, 0)),  # In the fog.
        ((1, 0), gather(0, 0)),
    ],
)
def test_an_order_that_makes_no_sense_is_refused_and_not_counted(unit, order):
    match = LiveMatch(board("BW.......w", fog=True))
    assert not match.give(0, unit, order)
    assert match.events(0)["order"] == 0


@pytest.mark.parametrize(("rush", "fighter"), [(name, name.removesuffix("_rush")) for name in RUSHES])
@pytest.mark.parametrize("fog", [False, True])
def test_each_rush_makes_its_fighter_and_beats_an_idle_side(game, rush, fighter, fog):
    match = LiveMatch(game.rules.model_copy(update={"fog": fog}), scripted=(None, rush))
    match.tick(3000)
    assert match.payoff == 0.0
    assert match.events(1)[f"{fighter}_built"] > 0


def test_the_worker_rush_beats_random_play():
    assert sparring.match("microrts:16x16", "worker_rush", "random", games=20).score >= 0.95
