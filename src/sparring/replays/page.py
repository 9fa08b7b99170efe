"""The audit's report: one page that needs no network and has no scripts."""

import array
import collections
import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import matplotlib
from markupsafe import Markup

from sparring.replays import plots as audit_plots
from sparring.replays.action_log import ActionLog
from sparring.replays.measures import wording
from sparring.replays.measures.conduct import conducts_of
from sparring.replays.measures.groups import group_of
from sparring.replays.measures.summary import Method, Row, summarise_game
from sparring.replays.starcraft.players import LEAGUES
from sparring.web.pages import STYLE, as_svg, templates_of

PLOTTED = {
    "apm": "APM",
    "effective_apm": "Effective APM",
    "peak_apm": "Peak APM",
    "combat_peak_apm": "Combat peak",
    "screens_per_minute": "Screens a minute",
    "jump_seconds": "Seconds to jump across the map",
}
_PEAKS_SHOWN = 3
_MOST_GROUPS_PLOTTED = 16
_LONGEST_LABEL = 24
_MACHINES, _OTHERS = "machine-like", "others"
# The room for each long table, which keeps the page under 10 MB.
_BYTES = {"machines": 1_500_000, "players": 5_500_000, "groups": 1_000_000, "violations": 1_000_000, "errors": 300_000}


def render_game(audit: Row, game: ActionLog, method: Method) -> str:
    row = audit["games"][0] | summarise_game(game, dataclasses.replace(method, peaks=method.peaks or _PEAKS_SHOWN))
    seats = zip(itertools.count(1), conducts_of(game, method.fights), row["players"])
    slots, conducts, players = list(zip(*(seat for seat in seats if len(seat[1].actions)), strict=True)) or ((), (), ())
    with matplotlib.rc_context(STYLE):
        figures = map(as_svg, audit_plots.timelines(conducts, players, method.window_seconds) if conducts else [])
        timelines = dict(zip(slots, figures, strict=True))
    return (
        templates_of("sparring.replays")
        .get_template("game.html")
        .render(audit=audit, game=row, timelines=timelines, wording=wording)
    )


def _seats(games: Iterable[Row]) -> Iterator[tuple[Row, int, Row]]:
    return ((game, *seat) for game in games for seat in enumerate(game["players"], 1) if not seat[1]["computer"])


def _default_group(game: Row, player: Row) -> tuple[str | None, str | None]:
    if game["number"]:
        return group_of(player, "player")
    name = _MACHINES if player["machine_like"] else player["league"] or _OTHERS
    return name, name


def _values_by_group(games: Iterable[Row], grouping: str | None) -> dict[str, dict[str, array.array]]:
    values: dict[str | None, dict] = collections.defaultdict(lambda: {name: array.array("f") for name in PLOTTED})
    names, sizes = {}, collections.Counter[str | None]()
    for game, _, player in _seats(games):
        key, names[key] = group_of(player, grouping) if grouping else _default_group(game, player)
        sizes[key] += 1
        for measure, found in values[key].items():
            found.extend([] if player[measure] is None else [player[measure]])
    ranks: dict[str | None, int] = {name: rank for rank, name in enumerate([*LEAGUES, _OTHERS, _MACHINES])}
    largest = sorted((key for key, _ in sizes.most_common(_MOST_GROUPS_PLOTTED)), key=lambda key: ranks.get(key, -1))
    labelled: dict[str, dict] = {}
    for key in largest:
        name = "".join(filter(str.isprintable, names[key] or "unknown"))[:_LONGEST_LABEL]
        label = f"{name} ({sizes[key]:,})"
        while label in labelled:
            label += " "
        labelled[label] = values[key]
    return labelled


def _fitting(rows: Iterable[Markup], room: int) -> dict[str, Any]:
    kept = []
    for row in rows:
        room -= len(row.encode(errors="backslashreplace"))
        if room < 0:
            break
        kept.append(row)
    return {"rows": Markup("").join(kept), "count": len(kept), "is_cut": room < 0}


def render_games(audit: Row, grouping: str | None) -> str:
    games = audit["games"]
    row: Any = templates_of("sparring.replays").get_template("parts.html").make_module({"wording": wording})
    rows = {
        "machines": (row.machine_row(*seat, audit["tells"]) for seat in _seats(games) if seat[2]["machine_like"]),
        "players": (row.player_row(*seat) for seat in _seats(games)),
        "groups": map(row.group_row, audit["groups"] or ()),
        "violations": (
            row.violation_row(*seat, one) for seat in _seats(games) for one in seat[2].get("violations", ())
        ),
        "errors": map(row.error_row, audit["errors"]),
    }
    with matplotlib.rc_context(STYLE):
        figure = as_svg(audit_plots.distributions(_values_by_group(games, grouping), PLOTTED))
    tables = {name: _fitting(rows[name], room) for name, room in _BYTES.items()}
    has_verdicts = any(player["tells"] for _, _, player in _seats(games))
    page = templates_of("sparring.replays").get_template("games.html")
    return page.render(
        audit=audit, grouping=grouping, figure=figure, tables=tables, has_verdicts=has_verdicts, wording=wording
    )
