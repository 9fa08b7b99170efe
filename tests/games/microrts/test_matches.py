import numpy as np
import pytest

from sparring.games.microrts import actions, state
from sparring.games.microrts.matches import NativeMatches
from sparring.games.microrts.snapshot import snapshot
from sparring.games.registry import load_game
from tests.helpers import board, random_actions

NOTHING = np.zeros(0, int)


def first_step(rules, players=(None, None)):
    matches = NativeMatches(rules, 1, opening=0)
    matches.start(0, 0, players)
    return matches, matches.step(NOTHING)


def test_the_mask_by_hand():
    _, step = first_step(board(".#.", "5Ww", "...", stock=(5, 0)))
    down, barracks = 2, actions.FIRST_PRODUCE + 4
    attack_right = actions.FIRST_ATTACK + actions.NEARBY.tolist().index([1, 0])
    expected = [0, 1, actions.FIRST_MOVE + down, actions.HARVEST_ACTION, barracks + down, attack_right]
    assert step.mask[0].nonzero()[0].tolist() == expected


def test_a_side_sees_its_own_orders_of_this_cycle_and_never_the_enemys():
    right, views = actions.FIRST_MOVE + 1, {}
    for choice in (right, actions.LONG_WAIT):
        matches, _ = first_step(board("W.W.", "#w##"))
        friend = matches.step(np.array([choice]))
        assert friend.mask[0, actions.FIRST_MOVE + 3] == (choice != right)
        enemy = matches.step(np.array([actions.LONG_WAIT]))
        assert enemy.seat.tolist() == [1]
        views[choice] = enemy.seat.tolist(), enemy.observation.tolist(), enemy.mask.tolist()
    assert views[right] == views[actions.LONG_WAIT]


def test_promised_stock_cannot_be_spent_twice():
    matches, step = first_step(board("B.B", "..w", stock=(1, 0)))
    step = matches.step(step.mask[0].nonzero()[0][-1:])
    assert step.seat.tolist() == [1]


def test_the_seats_see_a_mirrored_start_alike(game):
    matches, step = first_step(game.rules)
    views = []
    for _ in range(4):
        views.append((step.observation[0].copy(), step.mask[0].copy()))
        step = matches.step(np.array([actions.LONG_WAIT]))
    for (first, first_mask), (second, second_mask) in zip(views[:2], views[2:], strict=True):
        assert (first != second).sum() == 1  # The seat's number.
        assert (first_mask == second_mask).all()


def test_nothing_beyond_sight_reaches_the_agent():
    def views(hidden, stock, fog):
        rules = board("b..........", "WB.........", "...........", hidden, stock=(3, stock), fog=fog)
        _, step = first_step(rules, (None, "by hand"))
        return step.observation.tolist(), step.mask.tolist()

    assert views("........l.3", 0, True) == views(".......hw9.", 7, True)
    assert views("........l.3", 0, False) != views(".......hw9.", 7, False)


def test_a_long_wait_ends_early_when_an_enemy_comes_near():
    matches, step = first_step(board(".W...l"), (None, "light_rush"))
    asked = []
    while step.seconds[0] < 1.7:
        asked.append(round(10 * float(step.seconds[0])))
        step = matches.step(np.array([actions.LONG_WAIT]))
    # The enemy arrives two steps away at cycle 16.
    assert asked == [0, 10, 16]


@pytest.mark.parametrize("name", ["microrts", "microrts:16x16(fog=true,table=2)"])
def test_masked_actions_are_cancelled_only_by_the_enemys_simultaneous_claim(name):
    matches, random, chosen = NativeMatches(load_game(name).rules, 1), np.random.default_rng(0), NOTHING
    matches.start(0, 1, [None, None])
    orders = 0
    while not len((step := matches.step(chosen)).ended):
        chosen = random_actions(step, random)
        now = snapshot(matches.arena, 0)
        owners = {(unit.x, unit.y): unit.owner for unit in now.units}
        cancelled = {
            (a.issued, owners[a.x, a.y]) for a in now.actions if a.kind == state.WAIT and a.issued == now.cycle - 1
        }
        assert len(cancelled) in (0, 2)
        assert min(now.stock) >= 0
        orders += 1
    assert orders > 100


def test_a_seed_gives_one_opening_whoever_plays(game):
    def opening(seed, players):
        matches = NativeMatches(game.rules.model_copy(update={"max_cycles": 20}), 1, record=True)
        matches.start(0, seed, players)
        assert len(matches.step(NOTHING).ended) == 1
        return matches.moves(0).tolist()

    assert opening(5, [None, "worker_rush"]) == opening(5, ["light_rush", None])
    assert len({str(opening(seed, [None, None])) for seed in range(20)}) >= 18


@pytest.mark.parametrize("wrong", [[actions.RETURN_ACTION], [-1], [999], [], [0, 0]])
def test_an_illegal_action_is_the_callers_error(game, wrong):
    matches, _ = first_step(game.rules)
    with pytest.raises(ValueError, match=r"not legal|Expected 1"):
        matches.step(np.array(wrong))
