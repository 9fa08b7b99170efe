"""Turn a recorded player's steps into the lasting orders that would have done much the same within a budget.

Work becomes gathering, walking at the enemy an advance, and standing or striking a guard. Near the enemy the recorded
steps are kept while over half of the budget is left, so that an agent learns to spend orders where they count.
"""

import numpy as np

from sparring.core.jit import inlined, internal
from sparring.games.microrts import commands
from sparring.games.microrts.actions import LONG_WAIT, SHORT_WAIT, action_for
from sparring.games.microrts.commands import ALL_ADVANCE, DO_ADVANCE, DO_GATHER, DO_GUARD, LONGEST_WAIT
from sparring.games.microrts.limit_state import LimitState
from sparring.games.microrts.limited_turns import is_urgent
from sparring.games.microrts.order_budget import orders_left
from sparring.games.microrts.recorded import KIND, LATER, UNIT
from sparring.games.microrts.state import (
    ADVANCE,
    ATTACK,
    GATHER,
    HARVEST,
    MOVE,
    NONE,
    PRODUCE,
    RETURN,
    STEP_X,
    STEP_Y,
    Match,
    match_at,
)
from sparring.games.microrts.unit_types import is_mobile

_FORESIGHT_CYCLES = 120
_LEAST_COMPANY = 2


@inlined
def _purpose(match: Match, unit_id: int, future: np.ndarray, cycle: int) -> int:
    """The unit's next action other than a step."""
    for move in future:
        cycle += move[LATER]
        if cycle > match.head.time + _FORESIGHT_CYCLES:
            break
        if move[UNIT] == unit_id and MOVE < move[KIND] <= ATTACK:
            return move[KIND]
    return NONE


@inlined
def _company(view: Match, shown: int) -> int:
    """Others of the army that are walking, and have no order to advance."""
    count, unit = 0, view.units[shown]
    for other in view.units[: view.head.units]:
        is_walking = MOVE in (other.action, other.plan) and other.goal != ADVANCE
        count += other.id != unit.id and commands.is_in_army(view, unit.owner, other) and is_walking
    return count


@internal
def relabel(
    match: Match,
    limit_state: LimitState,
    shown: int,
    order: tuple[int, int, int],
    acts_soon: bool,
    future: np.ndarray,
    cycle: int,
    mask: np.ndarray,
) -> int:
    """The action that stands for a recorded order, whose kind is NONE if the unit was left idle."""
    view, (kind, a, b) = match_at(limit_state.perceived, 0), order
    unit = view.units[shown]
    is_near, has_spare = is_urgent(view, shown), orders_left(match, limit_state, unit.owner)[1] > 0.5
    if kind == NONE:
        if mask[DO_GUARD] and unit.goal != GATHER and (not acts_soon or (is_near and not has_spare)):
            return DO_GUARD
        return SHORT_WAIT if acts_soon and unit.goal == NONE else LONG_WAIT
    step = action_for(unit.owner, kind, a, b)
    purpose = _purpose(match, unit.id, future, cycle) if kind == MOVE else kind
    if step == NONE or purpose == PRODUCE or not is_mobile(unit.type):
        return step
    if purpose in (HARVEST, RETURN):
        wanted = DO_GATHER
    elif is_near and has_spare and mask[step]:
        return step
    elif kind == ATTACK:
        wanted = LONG_WAIT if unit.goal == ADVANCE else DO_GUARD
    else:
        x, y = commands.target_of(view, unit)
        if purpose != ATTACK and unit.goal != ADVANCE and STEP_X[a] * (x - unit.x) + STEP_Y[a] * (y - unit.y) <= 0:
            return step if has_spare else LONG_WAIT
        wanted = ALL_ADVANCE if mask[ALL_ADVANCE] and _company(view, shown) >= _LEAST_COMPANY else DO_ADVANCE
        # An advance is corrected only when orders are plentiful.
        wanted = LONG_WAIT if unit.goal == ADVANCE and not has_spare else wanted
    return wanted if mask[wanted] else LONG_WAIT if is_near else LONGEST_WAIT
