"""The audit's figures: a player's timeline, and distributions by group."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from sparring.replays import action_log as log
from sparring.replays.measures.conduct import Conduct
from sparring.web.pages import WIDTH

_COLOURS = {
    log.ARMY: "#d55e00",
    log.ECONOMY: "#009e73",
    log.PRODUCTION: "#0072b2",
    log.OTHER_ORDER: "#cc79a7",
    log.SELECTION: "#e6c229",
    log.CAMERA: "#7a5195",
    log.HELD_KEY: "#56b4e9",
    log.SPAM: "#b5b5b5",
}
_MOST_BARS = 400
_WIDEST_LINEAR_RATIO = 6  # Of the groups' highest whisker to their typical one. Bots can be 50 times as fast.


def timelines(conducts: Sequence[Conduct], players: Sequence[Mapping[str, Any]], seconds: float) -> list[Figure]:
    """Players of like speed share a scale."""
    longest = max(conduct.minutes for conduct in conducts)
    step = max(seconds / 60, longest / _MOST_BARS)
    edges = step * np.arange(int(longest / step) + 2)
    figures = [_timeline(conduct, player, edges) for conduct, player in zip(conducts, players, strict=True)]
    tops = [figure.axes[0].get_ylim()[1] for figure in figures]
    for figure, top in zip(figures, tops, strict=True):
        figure.axes[0].set_ylim(0, max(tops) if 3 * top > max(tops) else top)
    return figures


def _timeline(conduct: Conduct, player: Mapping[str, Any], edges: np.ndarray) -> Figure:
    figure = Figure((WIDTH, 2.6), layout="constrained")
    axes, actions, per_minute = figure.add_subplot(), conduct.actions, 60 * conduct.clock.ticks_per_second
    below = np.zeros(len(edges) - 1)
    for kind, colour in _COLOURS.items():
        chosen = actions[actions["kind"] == kind]
        heights = np.histogram(chosen["tick"] / per_minute, edges, weights=chosen["weight"] / edges[1])[0]
        if heights.any():
            axes.stairs(below + heights, edges, baseline=below, fill=True, color=colour, label=log.KINDS[kind], lw=0)
            below = below + heights
    if conduct.fights is not None and len(conduct.fights):
        spans = [(start / per_minute, (end - start) / per_minute) for start, end in conduct.fights[["start", "end"]]]
        style: Any = {"color": "#fbe3dc", "zorder": 0, "lw": 0}
        axes.broken_barh(spans[: 5 * _MOST_BARS], (0, 1), transform=axes.get_xaxis_transform(), label="fight", **style)
    for key, letter, height in (("peaks", "P", 1.0), ("combat_peaks", "C", 0.92)):
        for rank, peak in enumerate(player.get(key, ())[:3], 1):
            middle = (peak["start"] + peak["end"]) / 120
            axes.text(
                middle, height, f"{letter}{rank}", transform=axes.get_xaxis_transform(), ha="center", va="top", size=7
            )
    axes.set(xlim=(0, edges[-1]), ylim=(0, 1.2 * max(below.max(), 1)), xlabel="Minutes", ylabel="Actions a minute")
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside upper center", ncols=8, columnspacing=1.2, handlelength=1)
    return figure


def distributions(values: Mapping[str, Mapping[str, Sequence[float]]], titles: Mapping[str, str]) -> Figure:
    """`values` is by group, then by measure. Boxes are quartiles, and whiskers run from the 5th to the 95th centile."""
    rows = -(-len(titles) // 3)
    figure = Figure((WIDTH, rows * (0.7 + 0.24 * max(len(values), 2))), layout="constrained")
    panels = figure.subplots(rows, 3, sharey=True, squeeze=False).ravel()
    for axes, (measure, title) in zip(panels, titles.items(), strict=False):
        known = {place: group[measure] for place, group in enumerate(values.values()) if len(group[measure])}
        boxes = [np.quantile(found, [0.05, 0.25, 0.5, 0.75, 0.95]) for found in known.values()]
        for place, (low, lower, median, upper, high) in zip(known, boxes, strict=True):
            axes.plot([low, high], [place, place], color="#555555", lw=0.8, zorder=0)
            axes.barh(place, upper - lower, 0.6, lower, color="#9ecae1")
            axes.plot([median, median], [place - 0.3, place + 0.3], color="#111111", lw=1.5)
        highs = [box[-1] for box in boxes]
        if boxes and max(highs) > _WIDEST_LINEAR_RATIO * np.median(highs) > 60 and min(box[0] for box in boxes) > 0:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
            axes.xaxis.set_minor_formatter(NullFormatter())
        else:
            axes.set_xlim(0, 1.05 * max([*highs, 0]) or 1)
        axes.set_title(title, size=9)
        axes.grid(axis="x", linewidth=0.3)
    for axes in panels[len(titles) :]:
        axes.remove()
    panels[0].set_yticks(range(len(values)), list(values))
    panels[0].set_ylim(max(len(values), 1) - 0.4, -0.6)
    return figure
