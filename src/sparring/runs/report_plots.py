"""The figures of a run's report."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from sparring.league.roster import League, Member
from sparring.league.standings import Standings
from sparring.runs.run_folder import Evaluation
from sparring.web.pages import WIDTH, as_svg

ROLE_COLOURS = {"main": "#0072b2", "main_exploiter": "#d55e00", "league_exploiter": "#009e73", "anchor": "#777777"}
_ROLE_SHADES = {"main": "Blues", "main_exploiter": "Oranges", "league_exploiter": "Greens", "anchor": "Greys"}


def _axes(height: float) -> Any:
    return Figure((WIDTH, height), layout="constrained").add_subplot()


def _over_steps(axes: Any, label: str) -> None:
    axes.set(xlabel="decisions learned from", ylabel=label)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def progress(history: Sequence[Evaluation]) -> Markup:
    axes, lines = _axes(3), {}
    for opponent in dict.fromkeys(name for evaluation in history for name in evaluation.scores):
        steps, scores = zip(*[(m.steps, m.scores[opponent]) for m in history if opponent in m.scores], strict=True)
        (lines[opponent],) = axes.plot(steps, [score.score for score in scores], marker=".")
        axes.fill_between(steps, *zip(*(score.interval for score in scores), strict=True), alpha=0.15, linewidth=0)
    axes.axhline(0.5, color="#999999", linewidth=0.7)
    _over_steps(axes, "score")
    axes.figure.legend(lines.values(), [f" {name}" for name in lines], loc="outside right upper")
    return as_svg(axes.figure)


def exploitability(history: Sequence[Evaluation]) -> Markup:
    axes = _axes(2.6)
    axes.plot([m.steps for m in history], [max(m.exploitability or 0, 1e-4) for m in history], marker=".")
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(lambda value, _: f"{value:g}" if f"{value:e}"[0] in "25" else "")
    axes.grid(which="both", axis="y", linewidth=0.3)
    _over_steps(axes, "exploitability")
    return as_svg(axes.figure)


def ratings(league: League, standings: Standings) -> Markup:
    axes, (elo, margin) = _axes(3), standings.ratings
    for role, colour in ROLE_COLOURS.items():
        if rows := [row for row, name in enumerate(standings.names) if league.members[name].role == role]:
            since = [_when(league, league.members[standings.names[row]]) for row in rows]
            axes.errorbar(since, elo[rows], margin[rows], fmt="o", markersize=4, color=colour, label=_words(role))
    axes.set(xlabel="share of the league's training", ylabel="Elo")
    axes.figure.legend(loc="outside right upper")
    return as_svg(axes.figure)


def payoffs(standings: Standings) -> Markup:
    names, measured = standings.names, standings.measured
    axes = _axes(min(8.0, 3 + len(names) / 6))
    # One untrained player would otherwise wash out every other difference.
    leads = np.abs(measured[np.isfinite(measured)] - 0.5)
    reach = max(float(np.quantile(leads, 0.9)), 1e-4) if len(leads) else 0.5
    colours = matplotlib.colormaps["RdBu"].with_extremes(bad="#dddddd")
    image = axes.imshow(measured, cmap=colours, vmin=0.5 - reach, vmax=0.5 + reach, interpolation="none")
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=7)
    axes.set_yticks(range(len(names)), names, fontsize=7)
    bar = axes.figure.colorbar(image, label="the row's score", shrink=0.7, extend="both" if reach < 0.5 else "neither")
    bar.formatter.set_useOffset(False)
    return as_svg(axes.figure)


def lineage(league: League, shown: Sequence[Member]) -> Markup:
    """One lane for each learner and anchor. A line leads from where a player's weights came from."""
    lanes = list(
        dict.fromkeys(member.learner or member.name for member in sorted(shown, key=lambda m: m.role != "anchor"))
    )
    axes = _axes(1 + 0.35 * len(lanes))

    def spot(member: Member) -> tuple[float, int]:
        return _when(league, member), lanes.index(member.learner or member.name)

    for member in shown:
        parent = league.members.get(member.parent or "")
        while parent is not None and parent not in shown:
            parent = league.members.get(parent.parent or "")
        if parent is not None:
            arrow = {"arrowstyle": "->", "color": ROLE_COLOURS[member.role], "alpha": 0.6, "shrinkA": 3, "shrinkB": 3}
            axes.annotate("", spot(member), spot(parent), arrowprops=arrow)
        axes.plot(*spot(member), "o", color=ROLE_COLOURS[member.role], markersize=5)
        if member.learner:
            number = member.name.rpartition("-")[2].lstrip("0") or "0"
            axes.annotate(number, spot(member), (0, 5), textcoords="offset points", ha="center", fontsize=7)
    axes.set_yticks(range(len(lanes)), lanes)
    axes.set(xlabel="share of the league's training", ylim=(len(lanes) - 0.5, -0.7))
    return as_svg(axes.figure)


def nash_over_time(league: League, mixtures: Sequence[tuple[Member, Mapping[str, float]]]) -> Markup:
    """Each bar is the mixture of the players up to one snapshot. Newer players are darker."""
    axes = _axes(3.4)
    for column, (_, shares) in enumerate(mixtures):
        below = 0.0
        for name, share in shares.items():
            member = league.members[name]
            depth = 0.3 + 0.6 * _when(league, member)
            axes.bar(
                column,
                share,
                0.9,
                below,
                color=matplotlib.colormaps[_ROLE_SHADES[member.role]](depth),
                edgecolor="white",
            )
            if share > 0.07:
                label = re.sub(r"\D", "", name.rpartition("-")[2] if member.learner else name.partition("-")[0])
                colour = "white" if depth > 0.55 else "black"
                axes.text(
                    column, below + share / 2, int(label or 0), ha="center", va="center", fontsize=7, color=colour
                )
            below += share
    axes.set_xticks(range(len(mixtures)), [latest.name for latest, _ in mixtures], rotation=90, fontsize=7)
    axes.set(ylabel="share of the mixture", ylim=(0, 1))
    roles = [role for role in ROLE_COLOURS if league.frozen(role)]  # type: ignore[arg-type]
    patches = [axes.bar(0, 0, color=matplotlib.colormaps[_ROLE_SHADES[role]](0.6)) for role in roles]
    axes.figure.legend(patches, map(_words, roles), loc="outside right upper")
    return as_svg(axes.figure)


def _when(league: League, member: Member) -> float:
    return member.since / (league.clock or 1)


def _words(role: str) -> str:
    return role.replace("_", " ")
