"""One match in the original engine, spoken to in this package's terms."""

import json
from collections.abc import Iterable
from typing import Any, Self

from sparring.games.microrts.java.runtime import java_class
from sparring.games.microrts.rules import Rules
from sparring.games.microrts.snapshot import ActionState, Snapshot, UnitState
from sparring.games.microrts.state import ATTACK, PRODUCE, WAIT
from sparring.games.microrts.unit_types import TYPE_NAMES


class ReferenceMatch:
    def __init__(self, state: Any, *, fog: bool) -> None:
        self.state, self._fog = state, fog
        self.unit_table = state.getUnitTypeTable()
        self._types = [self.unit_table.getUnitType(name) for name in TYPE_NAMES]
        self._units = state.getUnits()

    @classmethod
    def start(cls, rules: Rules) -> Self:
        table = java_class("rts.units.UnitTypeTable")(rules.table)
        board = java_class("rts.PhysicalGameState")(rules.map.width, rules.map.height)
        board.setTerrain([int(cell) for cell in rules.map.terrain])
        for seat, stock in enumerate(rules.map.stock):
            board.addPlayer(java_class("rts.Player")(seat, stock))
        for name, owner, x, y, resources, hp in rules.map.units:
            unit = java_class("rts.units.Unit")(owner, table.getUnitType(name), x, y, resources)
            unit.setHitPoints(hp)
            board.addUnit(unit)
        # Only a loaded or cloned board has the position cache that `cycle` needs.
        return cls(java_class("rts.GameState")(board.clone(), table), fog=rules.fog)

    def view(self, seat: int) -> Any:
        return java_class("rts.PartiallyObservableGameState")(self.state, seat) if self._fog else self.state

    def ask(self, bot: Any, seat: int) -> list[tuple[int, int, int, int, int]]:
        """A bot's orders for this cycle, each as the unit's x and y, the kind, a and b."""
        pairs = bot.getAction(seat, self.view(seat)).getActions()
        orders = []
        for position in range(pairs.size()):
            pair = pairs.get(position)
            unit, action = pair.m_a, pair.m_b
            kind = int(action.getType())
            # Some bots give every idle unit a wait that is over before anyone could see it. It changes nothing.
            if kind == WAIT and action.getDirection() <= 1 and self.state.getActionAssignment(unit) is None:
                continue
            x, y = int(unit.getX()), int(unit.getY())
            if kind == ATTACK:
                a, b = action.getLocationX() - x, action.getLocationY() - y
            else:
                a, b = int(action.getDirection()), int(action.getUnitType().ID) if kind == PRODUCE else 0
            orders.append((x, y, kind, a, b))
        return orders

    def issue(self, orders: Iterable[tuple[int, int, int, int]]) -> None:
        """Issue one seat's orders, each as the unit's index, the kind, a and b."""
        new_action = java_class("rts.UnitAction")
        together = java_class("rts.PlayerAction")()
        for index, kind, a, b in orders:
            unit = self._units.get(index)
            if kind == ATTACK:
                action = new_action(kind, unit.getX() + a, unit.getY() + b)
            else:
                action = new_action(kind, a, self._types[b]) if kind == PRODUCE else new_action(kind, a)
            together.addUnitAction(unit, action)
        self.state.issueSafe(together)

    def snapshot(self, seat: int | None = None) -> Snapshot:
        writer = java_class("java.io.StringWriter")()
        (self.state if seat is None else self.view(seat)).toJSON(writer)
        state = json.loads(writer.toString())
        units = {
            unit["ID"]: UnitState(*(unit[key] for key in ("type", "player", "x", "y", "resources", "hitpoints")))
            for unit in state["pgs"]["units"]
        }
        actions = []
        for assignment in state["actions"]:
            unit, action = units[assignment["ID"]], assignment["action"]
            argument = (action["x"], action["y"]) if action["type"] == ATTACK else action.get("parameter", -1)
            actions.append(
                ActionState(unit.x, unit.y, assignment["time"], action["type"], argument, action.get("unitType"))
            )
        stock = tuple(player["resources"] for player in state["pgs"]["players"])
        return Snapshot(state["time"], stock, list(units.values()), actions)

    def payoff(self) -> float:
        return {0: 1.0, 1: 0.0, -1: 0.5}[int(self.state.winner())]
