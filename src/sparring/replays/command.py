"""The `audit` command as a function."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sparring.core.arguments import Paths, as_paths, output_path, page_path
from sparring.core.errors import SparringError
from sparring.core.files import write_whole
from sparring.core.limits import SUFFIX, as_toml, read_limits
from sparring.replays import tables as audit_tables
from sparring.replays.files import Audited, Failure, Source, audit_files, find_files, open_logs
from sparring.replays.measures import people
from sparring.replays.measures.copies import find_copies
from sparring.replays.measures.groups import GROUPINGS, sum_groups
from sparring.replays.measures.limits import fit_limits as fit_to_people
from sparring.replays.measures.summary import RULES, Method, Row
from sparring.replays.measures.tells import TELLS
from sparring.replays.rows import PackedRows, pack
from sparring.replays.starcraft.replay import SCREEN

_WINDOW_SECONDS = (0.1, 3600)
_MOST_PEAKS = 1000


@dataclass(frozen=True)
class Audit:
    games: Sequence[Row]
    errors: list[Row]
    groups: list[Row] | None
    violations: int | None  # In all games, if limits were given.
    fitted_limits: Row | None
    window_seconds: float
    rule: str
    tells: dict[str, Row]  # What each means, and the range seen in people.
    false_alarms: Row


def audit(
    paths: Paths,
    *,
    window: float = 5.0,
    rule: str = "game",
    peaks: int = 0,
    group_by: str | None = None,
    limits: str | Path | None = None,
    html: str | Path | None = None,
    csv: str | Path | None = None,
    log: str | Path | None = None,
    fit_limits: str | Path | None = None,
    quantile: float = 0.95,
    cores: int | None = None,
    on_progress: Callable[[int, int], None] = lambda done, files: None,
) -> Audit:
    """Measure the pace, attention and machine tells in StarCraft II replays and microRTS recordings.

    Files that cannot be read are listed in `errors`. If no game was read, no file is written.
    """
    _check(window, rule, peaks, group_by, quantile, cores)
    method = Method(window, rule, peaks=peaks, limits=None if limits is None else read_limits(limits))
    page = None if html is None else page_path(html)
    table = None if csv is None else output_path(csv, "table", ".csv")
    actions = None if log is None else output_path(log, "log", ".csv")
    profile = None if fit_limits is None else output_path(fit_limits, "profile", SUFFIX)
    if table and actions and table.resolve() == actions.resolve():
        raise SparringError(f"The table and the log cannot both be {table}.")
    files = find_files(as_paths(paths))
    for path in filter(None, (page, table, actions, profile)):
        path.parent.mkdir(parents=True, exist_ok=True)

    audited, errors = list[Audited](), []
    for done, results in enumerate(audit_files(files, method, cores), 1):
        audited += [result for result in results if isinstance(result, Audited)]
        errors += [result._asdict() for result in results if isinstance(result, Failure)]
        on_progress(done, len(files))
    sources, games = _without_copies(audited)
    found = Audit(
        games=games,
        errors=errors,
        groups=sum_groups(_players(games), group_by) if group_by else None,
        violations=sum(len(player.get("violations", ())) for player in _players(games)) if method.limits else None,
        fitted_limits=None,
        window_seconds=window,
        rule=rule,
        tells={name: tell._asdict() | {"people": people.people()["tells"].get(name)} for name, tell in TELLS.items()},
        false_alarms=people.people()["false_alarms"],
    )
    if not games:
        return found
    if table and found.groups is not None:
        audit_tables.write_groups(table, found.groups)
    elif table:
        audit_tables.write_players(table, games, method.limits is not None)
    if actions:
        audit_tables.write_actions(actions, sources, method)
    if page:
        from sparring.replays.page import render_game, render_games

        if len(sources) == 1:
            text = render_game(vars(found), open_logs(sources[0].path)[1](sources[0].number), method)
        else:
            text = render_games(vars(found), group_by)
        write_whole(page, text.encode(errors="backslashreplace"))
    if profile:
        fitted = fit_to_people(_players(games), quantile, SCREEN)
        write_whole(profile, as_toml(fitted).encode())
        found = dataclasses.replace(found, fitted_limits=fitted.model_dump())
    return found


def _check(window: float, rule: str, peaks: int, group_by: str | None, quantile: float, cores: int | None) -> None:
    if not _WINDOW_SECONDS[0] <= window <= _WINDOW_SECONDS[1]:
        raise SparringError("The window must be from {} to {} seconds, not {:g}.".format(*_WINDOW_SECONDS, window))
    if rule not in RULES:
        raise SparringError(f"There is no rule {rule!r}. Use {' or '.join(RULES)}.")
    if not 0 <= peaks <= _MOST_PEAKS:
        raise SparringError(f"From 0 to {_MOST_PEAKS:,} peaks can be listed, not {peaks}.")
    if group_by not in (None, *GROUPINGS):
        raise SparringError(f"Games cannot be grouped by {group_by!r}. Use {', '.join(GROUPINGS)}.")
    if not 0 < quantile <= 1:
        raise SparringError(f"The quantile must be above 0 and at most 1, such as 0.95, not {quantile:g}.")
    if cores is not None and cores < 1:
        raise SparringError(f"The audit needs at least one core, not {cores}.")


def _players(games: Sequence[Row]) -> Iterator[Row]:
    return (player for game in games for player in game["players"])


def _without_copies(audited: list[Audited]) -> tuple[list[Source], PackedRows]:
    copies, rows = find_copies([game.fingerprint for game in audited]), PackedRows([game.row for game in audited])
    kept = [
        pack(rows[place] | {"copies": [str(audited[other].source.path) for other in others]})
        if others
        else audited[place].row
        for place, others in copies.items()
    ]
    return [audited[place].source for place in copies], PackedRows(kept)
