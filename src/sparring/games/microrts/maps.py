"""Maps: the two built-in ones, and microRTS's XML files."""

import re
from pathlib import Path
from typing import NamedTuple, Self
from xml.etree import ElementTree

from pydantic import BaseModel, Field, ValidationError, model_validator

from sparring.core.errors import SparringError
from sparring.core.files import first_problem
from sparring.games.microrts.unit_types import NOBODY, TYPE_NAMES

MAX_SIDE = 256
MAX_FILE_BYTES = 16 << 20
MAX_AMOUNT = 2**31 - 1  # Java's int, which the "MaxResources" maps fill.


class UnitPlacement(NamedTuple):
    type: str
    owner: int
    x: int
    y: int
    resources: int
    hp: int


class Map(BaseModel, frozen=True):
    width: int = Field(ge=1, le=MAX_SIDE)
    height: int = Field(ge=1, le=MAX_SIDE)
    terrain: str  # Row by row: 0 is open ground, 1 a wall.
    stock: tuple[int, int]
    units: tuple[UnitPlacement, ...]

    @model_validator(mode="after")
    def _is_playable(self) -> Self:
        if len(self.terrain) != self.width * self.height:
            raise ValueError(f"the terrain has {len(self.terrain)} cells, not {self.width} x {self.height}")
        if strange := set(self.terrain) - set("01"):
            raise ValueError(f"the terrain holds {min(strange)!r}; only 0 and 1 are cells")
        if not all(0 <= stock <= MAX_AMOUNT for stock in self.stock):
            raise ValueError(f"the players' resources {self.stock} are out of range")
        taken: set[tuple[int, int]] = set()
        for unit in self.units:
            if fault := self._fault(unit, taken):
                raise ValueError(f"the unit {unit.type!r} at ({unit.x}, {unit.y}) {fault}")
            taken.add((unit.x, unit.y))
        if absent := {0, 1} - {unit.owner for unit in self.units}:
            raise ValueError(f"player {min(absent)} has no units")
        return self

    def _fault(self, unit: UnitPlacement, taken: set[tuple[int, int]]) -> str | None:
        if unit.type not in TYPE_NAMES:
            return f"is of no known type ({', '.join(TYPE_NAMES)})"
        if not (0 <= unit.x < self.width and 0 <= unit.y < self.height):
            return "is off the map"
        if self.terrain[unit.y * self.width + unit.x] == "1":
            return "is inside a wall"
        if (unit.x, unit.y) in taken:
            return "shares its cell with another unit"
        if unit.owner not in ((NOBODY,) if unit.type == "Resource" else (0, 1)):
            return f"cannot belong to player {unit.owner}"
        if not (1 <= unit.hp <= MAX_AMOUNT and 0 <= unit.resources <= MAX_AMOUNT):
            return "has hit points or resources out of range"
        return None


def _bases_and_workers(side: int, fields: list[tuple[int, int]], amount: int, base: tuple[int, int]) -> Map:
    def opposite(x: int, y: int) -> tuple[int, int]:
        return side - 1 - x, side - 1 - y

    units = [
        UnitPlacement("Resource", NOBODY, x, y, amount, 1) for x, y in sorted(fields + [opposite(*f) for f in fields])
    ]
    for name, (x, y), hp in [("Base", base, 10), ("Worker", (1, 1), 1)]:
        units += [UnitPlacement(name, 0, x, y, 0, hp), UnitPlacement(name, 1, *opposite(x, y), 0, hp)]
    return Map(width=side, height=side, terrain="0" * side * side, stock=(5, 5), units=tuple(units))


BUILT_IN = {
    "8x8": _bases_and_workers(8, [(0, 0)], 20, base=(2, 1)),
    "16x16": _bases_and_workers(16, [(0, 0), (0, 1)], 25, base=(2, 2)),
}


def read_map(path: Path) -> Map:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is over the limit of {MAX_FILE_BYTES >> 20} MiB")
        return _from_xml(ElementTree.fromstring(path.read_bytes().lstrip()))
    except OSError as error:
        raise SparringError(f"Cannot read the map {path}: {error.strerror}.") from error
    except ValidationError as error:
        raise SparringError(f"The map {path} is broken: {first_problem(error)}.") from error
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise SparringError(f"The map {path} is broken: {error}.") from error


def _from_xml(root: ElementTree.Element) -> Map:
    if root.tag != "rts.PhysicalGameState":
        raise ValueError(f"it starts with <{root.tag}>, not <rts.PhysicalGameState>")
    players = sorted((_number(player, "ID"), _number(player, "resources")) for player in _child(root, "players"))
    if (seats := [seat for seat, _ in players]) != [0, 1]:
        raise ValueError(f"its players are {seats}, not 0 and 1")
    units = tuple(
        UnitPlacement(
            unit.get("type", ""), *(_number(unit, key) for key in ("player", "x", "y", "resources", "hitpoints"))
        )
        for unit in _child(root, "units")
    )
    return Map(
        width=_number(root, "width"),
        height=_number(root, "height"),
        terrain=_expand("".join("".join(_child(root, "terrain").itertext()).split())),
        stock=(players[0][1], players[1][1]),
        units=units,
    )


def _expand(terrain: str) -> str:
    """Undo the run-length code of later microRTS releases, where A3B is three open cells and a wall."""
    if not re.fullmatch(r"[AB][AB0-9]*", terrain):
        return terrain
    runs = [("01"[letter == "B"], int(count or 1)) for letter, count in re.findall(r"([AB])([0-9]*)", terrain)]
    if sum(count for _, count in runs) > MAX_SIDE**2:
        raise ValueError(f"the terrain is larger than the limit of {MAX_SIDE} x {MAX_SIDE}")
    return "".join(cell * count for cell, count in runs)


def _child(parent: ElementTree.Element, tag: str) -> ElementTree.Element:
    found = parent.findall(tag)
    if len(found) != 1:
        raise ValueError(f"it needs one <{tag}> and has {len(found)}")
    return found[0]


def _number(element: ElementTree.Element, key: str) -> int:
    text = element.get(key)
    if text is None:
        raise ValueError(f"<{element.tag}> has no {key}")
    if not re.fullmatch(r"\s*[-+]?[0-9]{1,18}\s*", text):
        raise ValueError(f"<{element.tag}> has {key}={text!r}, which is not a whole number")
    return int(text)
