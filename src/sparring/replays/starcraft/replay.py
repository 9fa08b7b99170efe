"""A replay file as an action log."""

import datetime
import json
from pathlib import Path

import numpy as np

from sparring.core.errors import SparringError
from sparring.replays import action_log as log
from sparring.replays.action_log import ActionLog, Clock, Participant
from sparring.replays.starcraft import players, versioned
from sparring.replays.starcraft.archive import Archive
from sparring.replays.starcraft.inputs import NOBODY, SENDERS, Sides, read_inputs
from sparring.replays.starcraft.lobby import read_lobby
from sparring.replays.starcraft.players import Seat
from sparring.replays.starcraft.tracker import UNIT, Tracked, read_tracker
from sparring.replays.starcraft.unit_names import BUILDING

SUFFIX = ".sc2replay"
GAME = "starcraft2"
SCREEN = (32.0, 20.0)  # The camera that AlphaStar was given, as the nearest rectangle to a person's view.
_SPEEDS = (0.6, 0.8, 1.0, 1.2, 1.4)
_LOOPS_PER_GAME_SECOND = 16
_FIRST_BUILD_MARKING_API = 65895
_PLAYER_IDS = 16
_MOST_DESCRIPTION_BYTES = 1 << 20
_SIGNATURE, _VERSION, _LOOPS = 0, 1, 3
_PLAYERS, _TITLE, _TIME, _SPEED = 0, 1, 5, 12
_WINDOWS_EPOCH = datetime.datetime(1601, 1, 1, tzinfo=datetime.UTC)


def read_replay(path: Path) -> ActionLog:
    """Errors say what is wrong without naming the file."""
    archive = Archive(path)
    try:
        return _read(archive)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        # The parts that describe themselves can hold any shape at all.
        raise SparringError("its header or details are damaged") from error


def _description(archive: Archive, name: str) -> bytes:
    """Anonymised files keep only the backup."""
    content = archive.part(name) or archive.part(f"{name}.backup") or b""
    if len(content) > _MOST_DESCRIPTION_BYTES:
        raise SparringError(f"its part {name} is larger than the limit of {_MOST_DESCRIPTION_BYTES >> 20} MiB")
    return content


def _read(archive: Archive) -> ActionLog:
    header = versioned.decode(archive.header, "header")
    if not header[_SIGNATURE].startswith(b"StarCraft II replay"):
        raise SparringError("it is not a StarCraft II replay")
    *version, build = (int(header[_VERSION][field]) for field in range(1, 6))
    events = archive.part("replay.game.events")
    if events is None:
        raise SparringError("it has no game events")
    details = versioned.decode(_description(archive, "replay.details"), "details")
    listed = details[_PLAYERS] or []
    if not 0 < len(listed) <= _PLAYER_IDS:
        raise SparringError(f"its details list {len(listed)} players")
    lobby = read_lobby(_description(archive, "replay.initData"), build)
    metadata = json.loads(_description(archive, "replay.gamemetadata.json") or b"{}")
    tracker = archive.part("replay.tracker.events")
    tracked = read_tracker(tracker, build) if tracker else None
    # Heroes of the Storm has the same signature.
    if any(player[1].get(1) == b"Hero" for player in listed):
        raise SparringError("it is a replay of Heroes of the Storm")

    seats = players.find_seats(listed, lobby, tracked.setups if tracked else [], build)
    actions, left_at = read_inputs(events, build, _sides(seats), tracked.units if tracked else np.empty(0, UNIT))
    # A game that ends in victory is recorded for one loop more.
    last_ticks = _last_ticks(seats, left_at, max(header[_LOOPS] - any(map(players.has_won, listed)), 0))
    if len(actions) and actions["tick"][-1] >= last_ticks.min():
        actions = actions.compress(actions["tick"] < last_ticks[actions["player"]])
    if tracked:
        _refine_workers_orders(actions, tracked.units)

    stored = {entry["PlayerID"]: entry for entry in metadata.get("Players", [])}
    users: dict[int | None, dict] = dict(enumerate(lobby.users)) if lobby else {}
    races = tracked.races if tracked else players.chosen_races(_description(archive, "replay.attributes.events"))
    ids = [seat.player_id for seat in seats]
    described = tuple(
        Participant(
            **players.describe(player, users.get(sender, {}), stored.get(player_id, {}), races.get(player_id)),
            last_tick=last,
            team=team,
            is_computer=sender is None,
            partner=ids.index(player_id) if ids.count(player_id) > 1 else None,
        )
        for player, (sender, player_id, team), last in zip(listed, seats, last_ticks.tolist(), strict=True)
    )
    date = _WINDOWS_EPOCH + datetime.timedelta(seconds=details[_TIME] // 10**7)
    return ActionLog(
        game=GAME,
        players=described,
        actions=actions,
        deaths=_deaths(tracked, seats) if tracked else None,
        clock=Clock(_LOOPS_PER_GAME_SECOND, _SPEEDS[details[_SPEED]]),
        screen=SCREEN,
        has_mouse=True,
        marks_api=build >= _FIRST_BUILD_MARKING_API,
        match_key=f"{build} {len(listed)} {list(lobby.game.values()) if lobby else date}",
        map=players.text(details[_TITLE]) or None,
        date=date.isoformat() if details[_TIME] > 0 else None,
        version=".".join(map(str, version)),
    )


def _sides(seats: list[Seat]) -> Sides:
    sides = Sides(np.full(SENDERS, NOBODY), np.full(SENDERS, NOBODY), np.full(_PLAYER_IDS, NOBODY))
    for place, seat in enumerate(seats):
        if seat.player_id < _PLAYER_IDS:
            sides.team_of_id[seat.player_id] = seat.team
        if seat.sender is not None:
            sides.player_of[seat.sender], sides.team_of_sender[seat.sender] = place, seat.team
    return sides


def _last_ticks(seats: list[Seat], left_at: np.ndarray, last: int) -> np.ndarray:
    """A game of two is over when either leaves."""
    ticks = [NOBODY if seat.sender is None else left_at[seat.sender] for seat in seats]
    ends = np.array([last if tick == NOBODY else tick for tick in ticks], np.int32)
    if len(seats) == 2:
        ends[:] = min((tick for tick in ticks if tick != NOBODY), default=last)
    return ends


def _deaths(tracked: Tracked, seats: list[Seat]) -> np.ndarray:
    place_of, team_of = np.full((2, _PLAYER_IDS + 2), NOBODY)
    for place, seat in reversed(list(enumerate(seats))):
        place_of[seat.player_id], team_of[seat.player_id] = place, seat.team
    owner, killer = tracked.deaths[:, 3:].clip(0, _PLAYER_IDS + 1).T
    kept = (place_of[owner] != NOBODY) & (place_of[killer] != NOBODY) & (team_of[owner] != team_of[killer])
    deaths = np.empty(kept.sum(), log.DEATH)
    deaths["tick"], deaths["x"], deaths["y"] = tracked.deaths[kept, :3].T
    deaths["owner"], deaths["killer"] = place_of[owner[kept]], place_of[killer[kept]]
    return deaths


def _refine_workers_orders(actions: np.ndarray, units: np.ndarray) -> None:
    """Make building production, and attacking an army order. Ability numbers shift, so each replay shows its own."""
    with_ability = np.flatnonzero(actions["ability"] != log.NO_ABILITY)
    links, kinds = actions["ability"][with_ability] >> 8, actions["kind"][with_ability]
    targets = actions["target"][with_ability]
    at_point = (kinds == log.ECONOMY) & (targets == log.POINT)
    if not at_point.any():
        return
    sites = units[units["role"] == BUILDING]
    aimed = with_ability[at_point]
    cells = actions["x"][aimed].astype(np.int64) << 16 | actions["y"][aimed].astype(np.int64)
    used, which = np.unique(links[at_point], return_inverse=True)
    # An ability builds if buildings mostly came to stand where it pointed.
    builds = np.bincount(which, np.isin(cells, sites["x"] << 16 | sites["y"])) > 0.5 * np.bincount(which)
    for link in used[builds]:
        actions["kind"][with_ability[(kinds == log.ECONOMY) & (links == link)]] = log.PRODUCTION
    for link in used[~builds]:
        if ((links == link) & (targets == log.ENEMY)).any() and not ((links == link) & (targets == log.FRIEND)).any():
            actions["kind"][with_ability[at_point & (links == link)]] = log.ARMY
