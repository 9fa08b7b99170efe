"""The figures of move matching and blunder prediction."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from sparring.web.pages import WIDTH

Row = Mapping[str, Any]
_FIRST, _SECOND = "#111111", "#d55e00"
_FEWEST_TO_PLOT = 0.05  # Of the largest group's positions. A smaller group's noise would set the scale.


def _axes(height: float, width: float = WIDTH) -> Any:
    axes = Figure((width, height), layout="constrained").add_subplot()
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.yaxis.set_major_locator(MaxNLocator(steps=[1, 2, 5, 10]))
    axes.grid(axis="y", linewidth=0.3)
    return axes


def _line(axes: Any, places: Mapping[str, float], rows: Mapping[str, Row], band: bool = False, **style: Any) -> Any:
    shown = [name for name in places if name in rows]
    across = [places[name] for name in shown]
    (line,) = axes.plot(across, [rows[name]["accuracy"] for name in shown], marker=".", **style)
    if band:
        low, high = np.reshape([rows[name]["interval"] for name in shown], (-1, 2)).T
        axes.fill_between(across, low, high, color=line.get_color(), alpha=0.12, linewidth=0)
    return line


def _contestants(axes: Any, places: Mapping[str, float], field: Sequence[Row], part: str) -> dict[str, Any]:
    lines = {field[0]["name"]: _line(axes, places, field[0][part], True, color=_FIRST, linewidth=2, zorder=3)}
    for shade, other in zip(np.linspace(0.95, 0.35, len(field) - 1), field[1:], strict=True):
        colour = matplotlib.colormaps["Oranges"](shade)
        lines[other["name"]] = _line(axes, places, other[part], color=colour, linestyle="--", linewidth=1)
    return lines


def _with_legend(axes: Any, lines: Mapping[str, Any]) -> Figure:
    axes.figure.legend(lines.values(), [f" {name}" for name in lines], loc="outside right upper")
    return axes.figure


def by_rating(field: Sequence[Row], told: Mapping[str, Mapping[str, Row]]) -> Figure:
    """`told` has the first contestant's figures by the rating that it was given."""
    bins, axes = field[0]["bins"], _axes(max(4.0, 0.6 + 0.19 * (len(field) + len(told))))
    fewest = _FEWEST_TO_PLOT * max(row["positions"] for row in bins.values())
    places = {name: int(name) for name, row in bins.items() if row["positions"] >= fewest}
    lines = _contestants(axes, places, field, "bins")
    for shade, (level, rows) in zip(np.linspace(0, 0.9, len(told)), told.items(), strict=True):
        lines[f"as rating {level}"] = _line(
            axes, places, rows, color=matplotlib.colormaps["viridis"](shade), linewidth=1
        )
    heights = np.concatenate([line.get_ydata() for line in lines.values()])
    axes.set_ylim(heights.min() - 0.02, heights.max() + 0.02)
    axes.set(xlabel="players' rating", ylabel="moves matched", xticks=list(places.values())[:: 1 + len(places) // 14])
    return _with_legend(axes, lines)


def by_quality(field: Sequence[Row]) -> Figure:
    axes = _axes(max(3.2, 0.6 + 0.19 * len(field)))
    places = {name: place for place, name in enumerate(field[0]["by_quality"])}
    lines = _contestants(axes, places, field, "by_quality")
    axes.set_xticks(list(places.values()), [name.replace("-", " to ") for name in places])
    axes.set(xlabel="points of win probability that the move played cost", ylabel="moves matched", ylim=(0, None))
    return _with_legend(axes, lines)


def calibration(blunders: Row) -> Figure:
    axes, lines = _axes(3.6), {}
    axes.axline((0, 0), slope=1, color="#999999", linewidth=0.7)
    for key, name, colour in (("with_metadata", "board and metadata", _FIRST), ("board_alone", "board alone", _SECOND)):
        predicted, observed, intervals = (
            np.array([row[field] for row in blunders[key]["calibration"]])
            for field in ("predicted", "observed", "interval")
        )
        lines[name] = axes.errorbar(predicted, observed, abs(intervals.T - observed), marker=".", color=colour, lw=1)
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.set(xlabel="predicted chance of a blunder", ylabel="moves that were blunders", xlim=(0, None), ylim=(0, None))
    return _with_legend(axes, lines)
