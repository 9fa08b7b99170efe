"""`sparring audit`."""

import contextlib
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.cells import cell_len, set_cell_size

import sparring
from sparring.cli.common import AsJson, Force, printable
from sparring.cli.progress import ProgressDisplay
from sparring.core.errors import SparringError
from sparring.core.stopping import Stopped
from sparring.replays.measures import wording

if TYPE_CHECKING:
    from sparring.replays.command import Audit

LIMITS_BROKEN = 3
_NAME_CELLS = 20
_PACE = {"APM": "apm", "Effective": "effective_apm", "Peak": "peak_apm", "Combat": "combat_peak_apm"}
_MOST_GAMES_WITH_EVIDENCE = 5


def _file_option(help_text: str) -> Any:
    return typer.Option(metavar="FILE", help=help_text)


def audit(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="StarCraft II replays, microRTS recordings, or folders.")
    ],
    html: Annotated[Path | None, _file_option("Write a report.")] = None,
    csv: Annotated[Path | None, _file_option("Write a row for each player of each game, or for each group.")] = None,
    log: Annotated[Path | None, _file_option("Write every action, as CSV.")] = None,
    group_by: Annotated[str | None, typer.Option(metavar="player|league|race", help="Sum the games.")] = None,
    window: Annotated[float, typer.Option(metavar="SECONDS", help="The length of a peak.")] = 5.0,
    rule: Annotated[str, typer.Option(metavar="game|scelight", help="How APM and its peak are counted.")] = "game",
    peaks: Annotated[int, typer.Option(metavar="N", help="List the actions of each player's N highest peaks.")] = 0,
    limits: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="List violations of these limits; any gives exit status 3.")
    ] = None,
    fit_limits: Annotated[Path | None, _file_option("Write the limits that the audited people keep, as TOML.")] = None,
    quantile: Annotated[float, typer.Option(help="The share of people's games that keep a fitted limit.")] = 0.95,
    cores: Annotated[int | None, typer.Option(help="All by default.")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Measure players' pace and attention in replays, and look for signs of a machine."""
    with _showing_what_is_done(as_json), ProgressDisplay() as display:
        found = sparring.audit(
            paths,
            window=window,
            rule=rule.lower(),
            peaks=peaks,
            group_by=group_by and group_by.lower(),
            limits=limits,
            html=html,
            csv=csv,
            log=log,
            fit_limits=fit_limits,
            quantile=quantile,
            cores=cores,
            force=force,
            on_progress=lambda done, files: display.show(done / files, f"{done:,} of {files:,} files"),
        )
    if as_json:
        _print_json(found)
    elif found.games:
        _print_report(found)
        for path in filter(None, (html, csv, log, fit_limits)):
            _say(f"Wrote {path}")
    if not found.games:
        others = f" Nor can the other {len(found.errors) - 1:,}." if len(found.errors) > 1 else ""
        reasons = [f"{error['file']} cannot be read: {error['reason'].rstrip('.')}." for error in found.errors[:1]]
        raise SparringError("".join(reasons) + others or "These files hold no games.")
    if found.violations:
        raise typer.Exit(LIMITS_BROKEN)


@contextlib.contextmanager
def _showing_what_is_done(as_json: bool) -> Iterator[None]:
    try:
        yield
    except Stopped as stop:
        if stop.partial:
            _print_json(stop.partial) if as_json else _print_report(stop.partial)
        raise


def _print_json(found: "Audit") -> None:
    """A game a line, so that they are never all unpacked at once."""
    print('{"games": [')
    for index, game in enumerate(found.games):
        print(json.dumps(game), end=",\n" if index + 1 < len(found.games) else "\n")
    print("],", json.dumps({key: value for key, value in vars(found).items() if key != "games"}, indent=2)[1:])


def _say(line: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding).rstrip())


def _row(name: str, figures: Iterable[object], rest: str = "") -> None:
    name = printable(name)
    name = set_cell_size(name, max(_NAME_CELLS, cell_len(name)))
    _say(name + "".join(f"{'-' if figure is None else figure!s:>10}" for figure in figures) + f"  {rest}")


def _label(game: dict[str, Any]) -> str:
    return game["file"] + (f", game {game['number']}" if game["number"] else "")


def _print_report(found: "Audit") -> None:
    if found.groups is not None:
        columns = {"Games": "games", "Wins": "wins", **_PACE, "Machine": "machine_like_games"}
        _row("", columns)
        for group in found.groups:
            _row(group["group"] or "(unknown)", map(group.get, columns.values()), group["account"] or "")
    else:
        _row("", [*_PACE, "Result"], "Behaviour")
    has_verdicts = False
    for game in found.games:
        has_verdicts |= any(player["tells"] for player in game["players"])
        if found.groups is None or any(player.get("violations") or player.get("peaks") for player in game["players"]):
            _say(_label(game) + (f" (copies: {len(game['copies'])})" if game["copies"] else ""))
            for slot, player in enumerate(game["players"], 1):
                _print_player(found, slot, player)
    print(
        f"\nPeak: all actions in {found.window_seconds:g} s. Combat: aimed army orders in fights. Both are per minute."
    )
    if has_verdicts:
        print(wording.false_alarms(found.false_alarms))
    if found.violations is not None:
        print(f"Violations of the limits: {found.violations:,}.")
    for error in found.errors:
        _say(f"Not read: {error['file']}: {error['reason']}")


def _print_player(found: "Audit", slot: int, player: dict[str, Any]) -> None:
    behaviour = wording.verdict(player["machine_like"]) if player["tells"] else "computer" * player["computer"]
    figures = [*map(player.get, _PACE.values()), player["result"]]
    _row(f"  {player['name'] or f'(player {slot})'}", figures, behaviour + ", used the API" * bool(player["used_api"]))
    for name, evidence in (player["tells"] or {}).items():
        if player["machine_like"] and evidence["seen"] and len(found.games) <= _MOST_GAMES_WITH_EVIDENCE:
            tell = found.tells[name]
            here, people = wording.evidence(evidence, tell["unit"]), wording.people_range(tell)
            _say(f"      {tell['meaning']}: {here}; in people {people}")
    for violation in player.get("violations", ()):
        _say(f"      {_span(violation)}  {violation['detail']}")
    for title, key in (("Peak", "peaks"), ("Combat peak", "combat_peaks")):
        for peak in player.get(key, ()):
            _say(f"      {title} of {peak['apm']}, {_span(peak)}")
            _print_actions(peak["actions"])


def _span(row: dict[str, Any]) -> str:
    return f"{wording.clock_time(row['start'])} to {wording.clock_time(row['end'])}"


def _print_actions(actions: Sequence[dict[str, Any]]) -> None:
    for action in actions:
        place = "" if action["x"] is None else f"({action['x']:.0f}, {action['y']:.0f})"
        what = f"{action['kind']:<12}{action['gesture']:<14}{action['target'] or '':<9}{place}"
        _say(f"        {wording.clock_time(action['seconds']):>7}  {what}")
