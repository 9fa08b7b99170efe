"""Whatever an agent outputs, the limits hold. Its outputs are drawn at random, and it seldom waits."""

import numpy as np
import pytest

import sparring
from sparring.agents.policy import RandomPolicy
from sparring.core.limits import Camera, Limits, OrderCap, as_toml, read_limits
from sparring.core.recording import read_recording
from sparring.games.microrts import commands, state, turns
from sparring.games.microrts.actions import FIRST_MOVE, LONG_WAIT, SHORT_WAIT
from sparring.games.microrts.game import MicroRTS
from sparring.games.microrts.matches import NativeMatches
from sparring.games.microrts.snapshot import snapshot
from sparring.games.registry import load_game
from sparring.play.contest import alternating_pairings, play_contest
from sparring.play.player import Player
from sparring.runs.recordings import save_recordings
from tests.helpers import board, picture

NOBODY_ASKED = np.zeros(0, np.int64)
WIDE = (
    "5BW.................",
    ".WL.................",
    "....................",
    "...............{}.w..",
    "................{}.b5",
)


def wide(first="w", second="l", **options):
    return board(*WIDE[:3], WIDE[3].format(first), WIDE[4].format(second), stock=(9, 9), **options)


def mirrored(rules):
    size = rules.map
    units = [u._replace(owner=u.owner if u.owner < 0 else 1 - u.owner) for u in size.units]
    return rules.model_copy(update={"map": size.model_copy(update={"units": units})})


def play(rules, limits, seat, choose, cycles, by_hand=lambda matches, cycle: None):
    """The agent's every decision, as its cycle, observation and mask. The other seat is ordered by hand."""
    matches = NativeMatches(rules, 1, opening=0, paced=True, limits=limits, entities=True, record=True)
    matches.start(0, 0, [None if side == seat else "by hand" for side in (0, 1)])
    step, seen, head = matches.step(NOBODY_ASKED), [], matches.arena.heads[0]
    while head["time"] < cycles and not len(step.ended):
        if len(step.match):
            seen.append((int(head["time"]), step.observation.tobytes(), step.mask.tobytes()))
            step = matches.step(np.array([choose(step.mask[0])]))
        elif by_hand(matches, int(head["time"])):
            break
        else:
            matches.allow_cycle()
            step = matches.step(NOBODY_ASKED)
    return seen, matches


def restless(seed):
    random = np.random.default_rng(seed)
    return lambda mask: SHORT_WAIT if random.random() < 0.5 else random.choice(np.flatnonzero(mask))


@pytest.mark.parametrize("seed", range(6))
def test_no_window_is_exceeded_and_the_audit_agrees(tmp_path, seed):
    random = np.random.default_rng(seed)
    short, long = int(random.integers(1, 15)), int(random.integers(40, 120))
    caps = (OrderCap(seconds=short / 10, most=2), OrderCap(seconds=long / 10, most=int(random.integers(5, 9))))
    limits = Limits(orders=caps, camera=Camera(width=4 + seed, height=5), click_error=seed % 2, reaction_seconds=0.2)
    game = load_game(f"microrts:16x16(max_cycles=600,fog={seed % 3 == 0})").under(limits)
    fixtures = alternating_pairings(Player("bound", RandomPolicy(), limits=limits), Player("worker_rush"), 4, random)
    results = play_contest(game, fixtures, random, record=True).results
    for cycles, cap in zip((short, long), caps, strict=True):
        busiest = 0
        for result in results:
            cycle, (_, seat, _, source, *_) = result.moves[:, 0].cumsum(), result.moves.T
            given = cycle[(seat == result.pairing.side) & (source == state.PLAYER)]
            assert len(given) == result.counts[0, state.ORDER_GIVEN]
            busiest = max(busiest, *(((given >= at) & (given < at + cycles)).sum() for at in given))
        assert busiest == cap.most

    save_recordings(game, results, tmp_path)
    (profile := tmp_path / "limits.toml").write_text(as_toml(limits.model_copy(update={"reaction_seconds": 0})))
    audited = [p for row in sparring.audit(tmp_path, limits=profile).games for p in row["players"]]
    bound = [player for player in audited if player["name"] == "bound"]
    assert [player["violations"] for player in bound] == [[]] * 4
    assert min(player["camera_moves_per_minute"] for player in bound) > 1


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize(("seed", "delay"), list(enumerate([0, 1, 3, 3, 7, 12])))
def test_what_the_opponent_does_is_seen_only_after_the_delay(seat, seed, delay):
    rules, limits = (mirrored if seat else lambda rules: rules)(wide()), Limits(reaction_seconds=delay / 10)

    def opponent(matches, cycle):
        if cycle == 20:
            assert turns.order_from_outside(matches.arena, 0, 1 - seat, 18, 4, state.PRODUCE, 0, 3)
            assert turns.order_from_outside(matches.arena, 0, 1 - seat, 15, 3, state.MOVE, 3, 0)

    def first_difference(choose):
        idle, active = (play(rules, limits, seat, choose(), 60, *hand)[0] for hand in ((), (opponent,)))
        return next(min(one[0], other[0]) for one, other in zip(idle, active, strict=False) if one != other)

    # An order of cycle 20 shows in cycle 21. An agent that waits is asked every second cycle.
    assert first_difference(lambda: restless(seed)) >= 21 + delay
    assert first_difference(lambda: lambda mask: SHORT_WAIT) in (21 + delay, 22 + delay)


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("veil", ["fog", "camera"])
@pytest.mark.parametrize("seed", range(4))
def test_nothing_hidden_is_learned(seat, veil, seed):
    limits = Limits(camera=Camera(width=6, height=5)) if veil == "camera" else Limits()
    turn = mirrored if seat else lambda rules: rules
    usual, other = (turn(wide(*units, fog=veil == "fog")) for units in ("wl", "hr" if veil == "camera" else "kb"))

    def opponent(matches, cycle):
        if cycle == 5:
            turns.order_from_outside(matches.arena, 0, 1 - seat, 18, 4, state.PRODUCE, 0, 3)

    def stays_away(seed):
        choose, allowed = restless(seed), np.ones(commands.COMMANDS, bool)
        allowed[[commands.DO_ADVANCE, commands.ALL_ADVANCE]] = False
        return lambda mask: choose(mask & allowed)

    seen = play(usual, limits, seat, stays_away(seed), 50)[0]
    assert len(seen) > 10
    assert play(other, limits, seat, stays_away(seed), 50, opponent)[0] == seen
    assert play(other.model_copy(update={"fog": False}), Limits(), seat, stays_away(seed), 50)[0] != seen


def scripted(*actions):
    remaining = list(actions)
    return lambda mask: remaining.pop(0) if remaining and mask[remaining[0]] else LONG_WAIT


def test_a_building_is_remembered_until_its_place_is_seen_empty():
    east, west = FIRST_MOVE + 1, FIRST_MOVE + 3

    def known(matches):
        view = snapshot(matches.limit_state.perceived, 0)
        return [(unit.type, unit.x) for unit in view.units if unit.owner == 1]

    rules = board("...L.k...b", fog=True)
    assert known(play(rules, Limits(), 0, scripted(west, west), 30)[1]) == [("Barracks", 5)]

    def demolish(matches, cycle):
        if cycle == 10:
            matches.arena.units["hp"][0, 1], matches.arena.units["seen_by"][0, 1] = 1, 0
            matches.arena.grids[0, matches.arena.units["cell"][0, 1]] = state.EMPTY
            matches.arena.units[0, 1], matches.arena.heads["units"][0] = matches.arena.units[0, 2], 2

    assert known(play(rules, Limits(), 0, scripted(west, west), 30, demolish)[1]) == [("Barracks", 5)]
    assert known(play(rules, Limits(), 0, scripted(west, west, east, east), 50, demolish)[1]) == []


def test_one_order_sends_an_army_and_aiming_far_away_costs_a_second():
    rules = board("LL.........w", "L..........b")
    for limits, orders in ((Limits(), 1), (Limits(camera=Camera(width=4, height=2)), 2)):
        matches = play(rules, limits, 0, scripted(commands.ALL_ADVANCE), 400)[1]
        assert {unit.owner for unit in snapshot(matches.arena, 0).units} == {0}
        assert matches.arena.tallies[0, 0, state.ORDER_GIVEN] == orders


def test_a_guard_stands_and_strikes_first():
    rules = board("W...wb")

    def attack(matches, cycle):
        if cycle == 0:
            turns.order_from_outside(matches.arena, 0, 1, 4, 0, state.HUNT, 0, 0)

    matches = play(board("H...wb"), Limits(reaction_seconds=1), 0, scripted(commands.DO_GUARD), 80, attack)[1]
    assert picture(snapshot(matches.arena, 0), rules) == ["H....b"]


def test_clicks_scatter_by_the_stated_error():
    rules = board("L" + "." * 20, *["." * 21] * 9, "." * 10 + "b" + "." * 10, *["." * 21] * 10)
    matches = NativeMatches(rules, 400, opening=0, record=True, limits=Limits(click_error=2.0), paced=True)
    for place in range(400):
        matches.start(place, place, [None, "by hand"])
    matches.step(NOBODY_ASKED)
    matches.step(np.full(400, commands.DO_ADVANCE))
    spread = matches.arena.orders[:400, 0][["a", "b"]].tolist()
    # Rounding to cells adds a variance of 1/12.
    assert np.mean(spread) == pytest.approx(10, abs=0.2)
    assert np.std(spread) == pytest.approx((4 + 1 / 12) ** 0.5, abs=0.15)


def test_relabelled_demos_need_far_fewer_orders_and_are_legal():
    game = load_game("microrts:16x16").under(read_limits("alphastar"))
    demos = game.demonstrations(read_recording(sorted(game.default_demos.glob("java_mayari-java_coacAI*"))[0]), False)
    relabelled, as_played = (
        demos.examples(0),
        MicroRTS(game.rules, "16x16").demonstrations(demos._recording, False).examples(0),
    )
    orders = [
        np.isin(e.action, [SHORT_WAIT, LONG_WAIT, commands.LONGEST_WAIT], invert=True).sum()
        for e in (relabelled, as_played)
    ]
    assert orders[0] < 0.5 * orders[1]
    assert {commands.DO_GATHER, commands.DO_ADVANCE, commands.DO_GUARD} <= set(relabelled.action[:, 0])
    assert np.take_along_axis(relabelled.mask, relabelled.action, 1).all()


def test_an_agent_without_limits_plays_as_it_does_in_the_plain_game():
    plain = sparring.match("microrts", "champion", "light_rush", games=6)
    extended = sparring.match(load_game("microrts").under(Limits()), "champion", "light_rush", games=6)
    assert (extended.events, extended.game_seconds) == (plain.events, plain.game_seconds)
