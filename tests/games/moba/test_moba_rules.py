"""Each case is set up by hand in a duel. A round is two ticks, or half a second."""

import numpy as np
import pytest

from sparring.core.limits import Limits, OrderCap
from sparring.core.protocol import Options
from sparring.games.moba import choices as c
from sparring.games.moba import tables as t
from sparring.games.moba.game import Moba
from sparring.games.moba.state import EVENTS
from sparring.games.moba.upkeep import reset

HERO, ANCIENT, TOWER, CREEP = range(4)
AIMLESS, AT_THE_FOE = 3, 0


class Duel:
    """Two heroes who have chosen a relic, which they cannot afford, on a map with no creeps until the next wave."""

    def __init__(self, kind, limits=None):
        self.matches = Moba("1v1", limits).matches(1, Options())
        self.matches.start(0, 0, (None, None))
        reset(self.matches.arena, 0, np.array([kind]), np.array([1, 2], np.uint64))
        self.head, self.units, self.heroes = (part[0] for part in self.matches.arena[:3])
        self.units["health"][:, CREEP:], self.heroes["wish"] = 0, t.RELIC
        self.step = self.matches.step(np.zeros(0))

    def put(self, side, index, x, health=None):
        """`x` is in the first side's frame."""
        unit = self.units[side, index]
        unit["x"], unit["y"], unit["health"] = x * (1 - 2 * side), 0, unit["health"] if health is None else health
        self.head["used"][side] = max(self.head["used"][side], index + 1)
        if index >= CREEP:
            unit["stunned_until"] = 10_000

    def face_off(self, gap, **health):
        self.put(0, HERO, -gap // 2, health.get("first"))
        self.put(1, HERO, gap // 2, health.get("second"))
        return self.play()

    def play(self, first=c.CARRY_ON, second=c.CARRY_ON, rounds=1):
        for _ in range(rounds):
            self.step = self.matches.step(np.array([first, second])[self.step.seat])
            first = second = c.CARRY_ON
        return self

    def count(self, side, event):
        return self.matches.tally[0, side, EVENTS.index(event)]


def cast(which, aim):
    return c.CAST + 4 * which + aim


def test_a_hero_walks_its_speed_each_tick_and_stops_after_three_paces():
    duel = Duel(t.KNIGHT).play(c.STEP)
    assert duel.units["x"][:, HERO].tolist() == [-3000 + 2 * 80, -3000]
    assert duel.play(rounds=3).units["x"][0, HERO] == -2700


def test_a_last_hit_pays_gold_and_experience():
    duel = Duel(t.ARCHER)
    duel.put(0, HERO, 0)
    duel.put(1, CREEP, 300, health=45)  # The weakest blow is 90% of 50.
    duel.play().play(c.ATTACK_PREY)
    assert [duel.count(0, event) for event in ("last_hit", "gold", "experience", "early_blow")] == [1, 40 + 2, 60, 0]


def test_a_blow_that_is_too_weak_to_kill_a_creep_is_early():
    duel = Duel(t.ARCHER)
    duel.put(0, HERO, 0)
    duel.put(1, CREEP, 300, health=56)  # The strongest blow is 110% of 50.
    duel.play().play(c.ATTACK_PREY)
    assert [duel.count(0, "early_blow"), duel.count(0, "last_hit"), duel.count(1, "early_blow")] == [1, 0, 0]


def test_a_deny_takes_the_gold_and_half_the_experience_away():
    duel = Duel(t.ARCHER)
    duel.put(0, CREEP, 0, health=151)
    duel.face_off(400)
    assert not duel.step.mask[0, c.DENY]
    duel.put(0, CREEP, 0, health=45)
    duel.play().play(c.DENY)
    assert [duel.count(0, "deny"), duel.count(1, "last_hit"), duel.count(1, "experience")] == [1, 0, 30]


def test_two_heroes_can_kill_each_other_and_come_back_later_for_their_level():
    duel = Duel(t.KNIGHT).face_off(100, first=10, second=10).play(c.ATTACK_FOE, c.ATTACK_FOE)
    for side in (0, 1):
        assert [duel.count(side, event) for event in ("kill", "death", "experience")] == [1, 1, 180]
    assert duel.heroes["gold"][:, 0].tolist() == [200 + 150 + 2] * 2
    # They died at level 1, in the tick that ended at 0.75 s, so they are back 4 + 3 seconds after it.
    assert not len(duel.play(rounds=13).step.seat)
    assert (len(duel.play().step.seat), duel.step.seconds[0]) == (2, 8)
    assert duel.units[0, HERO][["x", "health", "damage"]].tolist() == (-3000, 720 + 80, 52 + 5)


def test_an_item_is_bought_when_its_gold_is_there():
    duel = Duel(t.MAGE)
    duel.heroes["wish"][0], duel.heroes["gold"][1] = t.PLATE, 898
    duel.play()
    assert duel.units["most_health"][:, HERO].tolist() == [480 + 120, 480]
    assert np.flatnonzero(duel.step.mask[0]).tolist() == list(range(c.WISH, c.ACTIONS))
    duel.play(c.WISH + t.BLADE)
    assert duel.units[1, HERO][["health", "damage"]].tolist() == (480 + 480, 46 + 60)
    assert (duel.count(1, "relic"), duel.heroes["gold"][:, 0].tolist()) == (1, [2, 0])


def test_a_bash_costs_mana_stuns_and_cools_down():
    duel = Duel(t.KNIGHT).face_off(200).play(cast(0, AT_THE_FOE), c.GO_HOME)
    # Both have had a second's recovery. The victim took one step, in the tick of the blow itself.
    assert (duel.heroes["mana"][0, 0], duel.units["health"][1, HERO]) == (160 - 60 + 2, 720 - 70 + 2)
    assert duel.play(rounds=2).units["x"][1, HERO] == -180
    assert duel.play().units["x"][1, HERO] == -260
    assert not duel.step.mask[0, c.CAST : c.WISH].any()


def test_a_fireball_spreads_and_grows_with_the_level():
    duel = Duel(t.MAGE)
    duel.heroes["experience"][0] = 420
    duel.put(1, CREEP, 400, health=300)
    duel.put(1, CREEP + 1, 500, health=300)
    duel.face_off(400).play(cast(0, AT_THE_FOE))
    assert duel.units["health"][1, [HERO, CREEP, CREEP + 1]].tolist() == [480 - 108 + 2, 300 - 108, 300]


def test_a_priest_heals_a_rogue_leaps_and_an_archer_slows():
    assert Duel(t.PRIEST).face_off(800, first=100).play(cast(0, AIMLESS)).units["health"][0, HERO] == 100 + 80 + 2
    assert Duel(t.ROGUE).face_off(500).play(cast(0, AT_THE_FOE)).units["x"][0, HERO] == 250
    assert Duel(t.ARCHER).face_off(500).play(cast(0, AT_THE_FOE)).units["speed"][:, HERO].tolist() == [78, 39]


def test_a_vanished_rogue_cannot_be_seen_until_it_strikes():
    duel = Duel(t.ROGUE)
    duel.heroes["experience"][0] = 720
    assert duel.face_off(100).step.mask[1, c.ATTACK_FOE]
    assert not duel.play(cast(1, AIMLESS)).step.mask[1, c.ATTACK_FOE]
    assert duel.play(c.ATTACK_FOE).step.mask[1, c.ATTACK_FOE]


def test_a_tower_shoots_creeps_first_unless_a_hero_hurts_a_hero():
    duel = Duel(t.ARCHER)
    duel.put(0, CREEP, 550, health=300)
    duel.put(0, HERO, 700)
    duel.put(1, HERO, 1200)
    assert duel.play().units["target"][1, TOWER] == CREEP
    assert duel.play(c.ATTACK_FOE).units["target"][1, TOWER] == HERO


@pytest.mark.parametrize(("minutes", "escort", "factor"), [(1, 0, 1 / 4), (1, 300, 1), (4, 300, 3)])
def test_buildings_resist_lone_heroes_and_crumble_with_time(minutes, escort, factor):
    duel = Duel(t.ARCHER)
    duel.head["time"], duel.units["damage"][1, TOWER] = minutes * 240 + 2, 0
    duel.put(0, CREEP, 400, health=escort)
    duel.put(0, HERO, 600)
    lost = 1600 - duel.play().play(c.ATTACK_BUILDING).units["health"][1, TOWER]
    assert 45 * factor - 1 <= lost <= 55 * factor + 2
    assert duel.count(0, "building_damage") == pytest.approx(lost / 1600)


def test_the_ancient_falls_only_after_a_tower_and_ends_the_game():
    duel = Duel(t.ARCHER)
    duel.put(0, HERO, 1700)
    duel.units["health"][1, [ANCIENT, TOWER]] = 1
    duel.units["health"][0, HERO] = duel.units["most_health"][0, HERO]
    duel.play().play(c.ATTACK_BUILDING)
    assert (duel.units["health"][1, [ANCIENT, TOWER]].tolist(), duel.count(0, "tower")) == ([1, 0], 1)
    duel.play().play(c.ATTACK_BUILDING)
    assert (duel.step.ended.tolist(), duel.step.payoff[0], duel.step.cut_off[0]) == ([0], 1, False)


def test_after_ten_minutes_the_sounder_base_wins():
    duel = Duel(t.KNIGHT)
    duel.head["time"], duel.units["health"][0, TOWER] = 2398, 1599
    assert (duel.play().step.ended.tolist(), duel.step.payoff[0], duel.step.seconds[0]) == ([0], 0, 600)


@pytest.mark.parametrize(("seconds", "walked"), [(0, 240 + 60), (0.22, 240), (0.5, 160), (0.75, 80), (10, 0)])
def test_an_order_lands_after_the_reaction_time(seconds, walked):
    assert Duel(t.KNIGHT, Limits(reaction_seconds=seconds)).play(c.STEP, rounds=2).units["x"][0, HERO] == walked - 3000


def test_a_cap_leaves_only_carrying_on():
    duel = Duel(t.KNIGHT, Limits(orders=[OrderCap(seconds=2, most=2)])).play(c.STEP).play(c.STAND)
    assert [duel.step.mask[0].sum(), duel.play().step.mask[0].sum()] == [1, 1]
    assert duel.play().step.mask[0, c.STEP]
