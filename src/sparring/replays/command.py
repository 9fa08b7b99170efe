"""The `audit` command as a function."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sparring.core import stopping
from sparring.core.arguments import Paths, as_paths
from sparring.core.errors import SparringError
from sparring.core.limits import SUFFIX, as_toml, read_limits
from sparring.core.outputs import FileKind, Output, OutputFiles
from sparring.replays import tables
from sparring.replays.files import Audited, Failure, Source, audit_files, find_files, open_logs
from sparring.replays.measures import people
from sparring.replays.measures.copies import find_copies
from sparring.replays.measures.groups import GROUPINGS, sum_groups
from sparring.replays.measures.limits import fit_limits as fit_to_people
from sparring.replays.measures.summary import RULES, Method, Row
from sparring.replays.measures.tells import TELLS
from sparring.replays.rows import PackedRows, pack
from sparring.replays.starcraft.replay import SCREEN
from sparring.web.page_files import page_kind, sealed

_WINDOW_SECONDS = (0.1, 3600)
_MOST_PEAKS = 1000


def _is_fitted(path: Path) -> bool:
    """Limits that a person wrote, or added to, are not."""
    limits = read_limits(path)
    return " performances by people " in limits.source and path.read_text("utf-8") == as_toml(limits)


_PAGE, _PROFILE = page_kind("report of an audit", "<title>Audit of "), FileKind("fitted profile", (SUFFIX,), _is_fitted)


class _Files(NamedTuple):
    page: Output | None
    table: Output | None
    log: Output | None
    profile: Output | None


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
    force: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, files: None,
) -> Audit:
    """Measure the pace, attention and machine tells in StarCraft II replays and microRTS recordings.

    Files that cannot be read are listed in `errors`. If no game was read, no file is written. `force` replaces
    output files that an audit did not write.
    """
    _check(window, rule, peaks, group_by, quantile, cores)
    method = Method(window, rule, peaks=peaks, limits=None if limits is None else read_limits(limits))
    files = find_files(as_paths(paths))
    outputs = OutputFiles([*files, limits], force=force)
    written = _Files(*map(outputs.file, (html, csv, log, fit_limits), (_PAGE, tables.TABLE, tables.LOG, _PROFILE)))
    audited, errors, done = list[Audited](), list[Row](), 0

    def stopped() -> stopping.Stopped:
        """The log would need every file read again, and limits fitted to a part would pass for those of the whole."""
        found, sources = _summed(audited, errors, method, group_by)
        places = (output and output.unfinished() for output in (written.page, written.table))
        page, table = (place if place and place.kind.may_replace(place.path) else None for place in places)
        _write(_Files(page, table, None, None), found, sources, method, group_by, quantile)
        names = " and ".join(str(output.path) for output in (page, table) if output and found.games)
        kept = f"Their results are in {names}." if names else "No file was written."
        return stopping.Stopped(
            f"{done:,} of {len(files):,} files were audited. {kept}", found if found.games else None
        )

    with stopping.on_stop(stopped):
        with contextlib.closing(audit_files(files, method, cores)) as each_files:
            for results in each_files:
                audited += [result for result in results if isinstance(result, Audited)]
                errors += [result._asdict() for result in results if isinstance(result, Failure)]
                on_progress(done := done + 1, len(files))
        found, sources = _summed(audited, errors, method, group_by)
        return _write(written, found, sources, method, group_by, quantile)


def _summed(
    audited: list[Audited], errors: list[Row], method: Method, group_by: str | None
) -> tuple[Audit, list[Source]]:
    sources, games = _without_copies(audited)
    found = Audit(
        games=games,
        errors=errors,
        groups=sum_groups(_players(games), group_by) if group_by else None,
        violations=sum(len(player.get("violations", ())) for player in _players(games)) if method.limits else None,
        fitted_limits=None,
        window_seconds=method.window_seconds,
        rule=method.rule,
        tells={name: tell._asdict() | {"people": people.people()["tells"].get(name)} for name, tell in TELLS.items()},
        false_alarms=people.people()["false_alarms"],
    )
    return found, sources


def _write(
    files: _Files, found: Audit, sources: list[Source], method: Method, group_by: str | None, quantile: float
) -> Audit:
    if not found.games:
        return found
    if files.table and found.groups is not None:
        files.table.write(tables.groups_table(found.groups))
    elif files.table:
        files.table.write(tables.players_table(found.games, method.limits is not None))
    if files.page:
        from sparring.replays.page import render_game, render_games

        if len(sources) == 1:
            text = render_game(vars(found), open_logs(sources[0].path)[1](sources[0].number), method)
        else:
            text = render_games(vars(found), group_by)
        files.page.write(sealed(text))
    if files.log:
        files.log.write(tables.actions_table(sources, method))
    if files.profile:
        fitted = fit_to_people(_players(found.games), quantile, SCREEN)
        files.profile.write(as_toml(fitted))
        return dataclasses.replace(found, fitted_limits=fitted.model_dump())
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
