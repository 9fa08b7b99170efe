"""Rules worked out by hand. test_java.py checks everything else against the original engine."""

import pytest

from sparring.games.microrts.live import DOWN, LEFT, RIGHT, UP, LiveMatch, attack, deliver, harvest, move, produce
from tests.helpers import board, picture


def waits(match):
    return [action.argument for action in match.view().actions if action.kind == 0]


def test_a_move_takes_effect_only_at_its_end():
    rules = board("W..w")
    match = LiveMatch(rules)
    match.give(0, (0, 0), move(RIGHT))
    match.tick(9)
    assert picture(match.view(), rules) == ["W..w"]
    match.tick()
    assert picture(match.view(), rules) == [".W.w"]


@pytest.mark.parametrize(
    ("order", "cycles"), [(move(RIGHT), 10), (move(UP), 10), (harvest(DOWN), 20), (produce(DOWN, "Base"), 250)]
)
def test_an_illegal_order_is_a_wait_of_its_own_length(order, cycles):
    match = LiveMatch(board("W#w", "..."))
    match.give(0, (0, 0), order)
    match.tick()
    assert waits(match) == [cycles]


def test_two_moves_into_one_cell_both_wait_for_the_shorter():
    match = LiveMatch(board("W.l"))
    match.give(0, (0, 0), move(RIGHT))
    match.give(1, (2, 0), move(LEFT))
    match.tick()
    assert waits(match) == [8, 8]


def test_a_later_claim_yields_and_is_free_again_next_cycle():
    match = LiveMatch(board("W.l"))
    match.give(0, (0, 0), move(RIGHT))
    match.tick()
    match.give(1, (2, 0), move(LEFT))
    match.tick()
    assert [(action.x, action.kind) for action in match.view().actions] == [(0, 1)]


def test_stock_is_checked_by_pairs_so_it_can_be_overdrawn():
    match = LiveMatch(board("BBBw", "....", stock=(2, 0)))
    for x in range(3):
        match.give(0, (x, 0), produce(DOWN, "Worker"))
    match.tick(50)
    assert match.view().stock == (-1, 0)
    assert match.events(0)["worker_built"] == 3


def test_a_unit_is_begun_once_and_not_if_its_order_is_cancelled():
    match = LiveMatch(board("B.bB", "....", stock=(5, 5)))
    match.give(0, (0, 0), produce(RIGHT, "Worker"))
    match.give(1, (2, 0), produce(LEFT, "Worker"))
    match.give(0, (3, 0), produce(DOWN, "Worker"))
    match.tick(10)
    assert [match.events(seat)["worker_begun"] for seat in (0, 1)] == [1, 0] and not match.events(0)["worker_built"]


def test_units_that_strike_together_die_together_and_draw():
    match = LiveMatch(board("Ww"))
    match.give(0, (0, 0), attack(1, 0))
    match.give(1, (1, 0), attack(-1, 0))
    match.tick(5)
    assert match.payoff == 0.5
    assert match.events(0)["draw"] == match.events(1)["draw"] == 1


def test_an_attack_misses_a_unit_that_has_left():
    rules = board("Wl.")
    match = LiveMatch(rules)
    match.give(1, (1, 0), move(RIGHT))
    match.tick(4)
    match.give(0, (0, 0), attack(1, 0))
    match.tick(5)
    assert [unit.hp for unit in match.view().units] == [1, 4]


def test_range_is_euclidean_and_inclusive():
    match = LiveMatch(board("R..w", "...w"))
    match.give(0, (0, 0), attack(3, 1))
    match.tick(5)
    assert len(match.view().units) == 3
    match.give(0, (0, 0), attack(3, 0))
    match.tick(5)
    assert len(match.view().units) == 2
    assert match.events(0)["value_destroyed"] == 1


def test_a_load_goes_from_the_field_to_the_stock():
    rules = board("1WB.w")
    match = LiveMatch(rules)
    match.give(0, (1, 0), harvest(LEFT))
    match.tick(20)
    match.give(0, (1, 0), deliver(RIGHT))
    match.tick(10)
    assert (picture(match.view(), rules), match.view().stock) == ([".WB.w"], (1, 0))


@pytest.mark.parametrize(("table", "cycles"), [(1, 200), (2, 100)])
def test_the_table_sets_the_build_time(table, cycles):
    match = LiveMatch(board("W.w", stock=(5, 0), table=table))
    match.give(0, (0, 0), produce(RIGHT, "Barracks"))
    match.tick(cycles - 1)
    assert len(match.view().units) == 2
    match.tick()
    assert len(match.view().units) == 3


def test_fog_hides_what_is_beyond_sight_but_walls_do_not():
    rules = board("W#.w5", "...w.", fog=True)
    assert picture(LiveMatch(rules).view(0), rules) == ["W#.w.", "....."]


def test_the_time_limit_is_a_draw():
    match = LiveMatch(board("W.w", max_cycles=7))
    match.tick(6)
    assert match.payoff is None
    match.tick()
    assert match.payoff == 0.5
