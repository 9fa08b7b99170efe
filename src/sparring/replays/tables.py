"""The audit's CSV files: its rows, and the action log itself."""

import itertools
from collections.abc import Iterator, Sequence

from sparring.replays import action_log as log
from sparring.replays.files import Source, open_logs
from sparring.replays.measures.conduct import Conduct, conducts_of
from sparring.replays.measures.fights import is_in_fight
from sparring.replays.measures.groups import GROUP_COLUMNS
from sparring.replays.measures.summary import ACTION_COLUMNS, MEASURES, PARTICULARS, Method, Row, list_actions
from sparring.replays.measures.tells import TELLS
from sparring.replays.rows import as_csv, csv_kind

_OF_GAME = ("file", "number", "date", "map", "version")
_OF_PLAYER = (*PARTICULARS, "computer", *MEASURES)
_PLAYER_COLUMNS = [*_OF_GAME, "slot", *_OF_PLAYER, *(f"{kind.replace(' ', '_')}_share" for kind in log.KINDS), *TELLS]
_PLAYER_COLUMNS += ["effective_apm_among_pros", "effective_apm_among_league"]
_LOG_COLUMNS = ["file", "number", "slot", "name", *ACTION_COLUMNS, "in_fight"]
_ACTIONS_AT_ONCE = 1 << 16
TABLE = csv_kind("table", _PLAYER_COLUMNS, [*_PLAYER_COLUMNS, "violations"], GROUP_COLUMNS)
LOG = csv_kind("log", _LOG_COLUMNS)


def players_table(games: Sequence[Row], has_limits: bool) -> Iterator[str]:
    def cells(game: Row, slot: int, player: Row) -> Iterator[object]:
        yield from (game[column] for column in _OF_GAME)
        yield slot
        yield from (player[column] for column in _OF_PLAYER)
        yield from ((player["shares"] or {}).get(kind) for kind in log.KINDS)
        yield from ((player["tells"] or {}).get(name, {}).get("value") for name in TELLS)
        yield from ((player[among] or {}).get("effective_apm") for among in ("among_pros", "among_league"))
        if has_limits:
            yield len(player["violations"]) if "violations" in player else None

    columns = [*_PLAYER_COLUMNS, *["violations"] * has_limits]
    return as_csv(columns, (cells(game, *seat) for game in games for seat in enumerate(game["players"], 1)))


def groups_table(groups: list[Row]) -> Iterator[str]:
    return as_csv(GROUP_COLUMNS, (group.values() for group in groups))


def actions_table(sources: list[Source], method: Method) -> Iterator[str]:
    def rows() -> Iterator[tuple]:
        for file, in_file in itertools.groupby(sources, lambda source: source.path):
            read = open_logs(file)[1]
            for source in in_file:
                for slot, conduct in enumerate(conducts_of(read(source.number), method.fights), 1):
                    who = (str(file), source.number, slot, conduct.player.name)
                    yield from (who + row for row in _actions_of(conduct))

    return as_csv(_LOG_COLUMNS, rows())


def _actions_of(conduct: Conduct) -> Iterator[tuple]:
    for first in range(0, len(conduct.actions), _ACTIONS_AT_ONCE):
        some, fights = conduct.actions[first : first + _ACTIONS_AT_ONCE], conduct.fights
        fighting = [None] * len(some) if fights is None else is_in_fight(some["tick"], fights).tolist()
        yield from ((*row, on) for row, on in zip(list_actions(conduct, some), fighting, strict=True))
