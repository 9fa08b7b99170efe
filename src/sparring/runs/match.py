"""The `match` command as a function."""

import functools
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sparring.core.arguments import seeded
from sparring.core.errors import SparringError
from sparring.core.limits import read_limits
from sparring.core.protocol import Game
from sparring.play.contest import Contest, Fixture, Result, paired_fixtures, play_contest
from sparring.runs.players import find_players, load_game_for
from sparring.runs.recipe_files import flatten, read_recipe_file
from sparring.runs.recordings import save_recordings, writable_folder
from sparring.runs.tournament import score_of
from sparring.runtime.games import share_game
from sparring.runtime.group import Group
from sparring.runtime.placement import place
from sparring.runtime.settings import Compute
from sparring.runtime.threads import one_thread_each

MAX_GAMES = 1_000_000
_GAMES_PER_FILE = 1000
_SECONDS_WORTH_SHARING = 5.0
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MatchReport:
    """Counts and scores are player A's."""

    game: str
    a: str
    b: str
    games: int
    wins: int
    draws: int
    losses: int
    score: float
    interval: tuple[float, float]
    payoff: float  # The mean, in the game's own units.
    distinct: int | None  # None if the game cannot tell.
    game_seconds: float
    events: dict[str, dict[str, float]]  # Under "a" and "b", each side's mean counts in a game.
    recordings: list[str]
    warnings: list[str]


def check_count(name: str, number: int, least: int, most: int) -> None:
    if not least <= number <= most:
        raise SparringError(f"The {name} must be from {least} to {most}, not {number}.")


def game_layers(recipe: str | Path | None, settings: Mapping[str, Any] | None) -> list[Mapping[str, Any]]:
    """For a command that trains nothing. A recipe may have other tables, but a single setting must mean something."""
    if strays := [key for key in flatten(settings or {}) if not key.startswith("game.")]:
        raise SparringError(f"Only game.* settings apply here, not {strays[0]}.")
    return [read_recipe_file(str(recipe)) if recipe else {}, settings or {}]


def _play_batch(game: Game, batch: tuple[list[Fixture], np.random.Generator], **options: Any) -> Contest:
    with one_thread_each():
        return play_contest(game, *batch, **options)


def _contests(
    game: Game,
    fixtures: list[Fixture],
    random: np.random.Generator,
    play: Callable[..., Contest],
    on_game: Callable[[], None],
) -> Iterator[Contest]:
    """The first batch shows whether the rest are worth starting workers for. The results are the same either way."""
    parts = [fixtures[start : start + _GAMES_PER_FILE] for start in range(0, len(fixtures), _GAMES_PER_FILE)]
    batches = list(zip(parts, [random, *random.spawn(len(parts) - 1)], strict=True))
    can_share = not game.steppers and all(player.travels for player in fixtures[0].seating)
    while batches:
        began = time.monotonic()
        contest = play(game, batches.pop(0), on_result=lambda _: on_game())
        is_worth_it = len(batches) > 1 and (time.monotonic() - began) * len(batches) > _SECONDS_WORTH_SHARING
        yield contest
        if can_share and is_worth_it:
            with Group(place(Compute(device="cpu")).at_most(len(batches))) as group:
                games = share_game(group, game)
                while batches:
                    for contest in games.map(play, batches[: group.count]):
                        batches.pop(0)
                        for _ in contest.results:
                            on_game()
                        yield contest


def match(
    game: str | Game,
    a: str | Path,
    b: str | Path,
    *,
    games: int = 100,
    seed: int = 0,
    record: str | Path | None = None,
    slips: float = 0.0,
    limits: str | Path | None = None,
    coach: str | Mapping[str, float] | None = None,
    recipe: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    on_game: Callable[[], None] | None = None,
) -> MatchReport:
    """Play A against B. Each pair of games has one seed, played once from each side.

    `record` is a folder to add recordings to. `slips` is the share of both sides' actions that go astray. Of `recipe`
    and `settings`, the `game` table applies; by default it is a trained player's own, as are `limits`. `coach`
    multiplies the rewards of events, for agents that were trained to take one.
    """
    check_count("number of games", games, 1, MAX_GAMES)
    if not 0 <= slips <= 1:
        raise SparringError(f"The share of slips must be from 0 to 1, not {slips}.")
    random = seeded(seed)
    given = None if limits is None else read_limits(limits)
    loaded = load_game_for(game, [str(a), str(b)], game_layers(recipe, settings), given)
    first, second = find_players(loaded, [str(a), str(b)], given, coach)
    fixtures = paired_fixtures(first, second, games, random)
    folder = None if record is None else writable_folder(Path(record).expanduser())
    results: list[Result] = []
    recordings, warnings = [], []
    play = functools.partial(_play_batch, record=folder is not None, slips=slips)
    for contest in _contests(loaded, fixtures, random, play, on_game or (lambda: None)):
        if folder:
            recordings += save_recordings(loaded, contest.results, folder)
        results += [result._replace(moves=None) for result in contest.results]
        warnings += contest.warnings
    for warning in warnings:
        _log.warning("%s", warning)
    scores, summary = np.array([result.score for result in results]), score_of(loaded, results)
    counts = np.mean([result.counts for result in results], axis=0, dtype=float).tolist()
    return MatchReport(
        game=loaded.spec.name,
        a=str(a),
        b=str(b),
        games=games,
        wins=int((scores > 0.5).sum()),
        draws=int((scores == 0.5).sum()),
        losses=int((scores < 0.5).sum()),
        score=summary.score,
        interval=summary.interval,
        payoff=(2 * summary.score - 1) * loaded.spec.payoff_range,
        distinct=len({result.fingerprint for result in results}) if any(r.fingerprint for r in results) else None,
        game_seconds=float(np.mean([result.seconds for result in results])),
        events={side: dict(zip(loaded.spec.events, row, strict=True)) for side, row in zip("ab", counts, strict=True)},
        recordings=recordings,
        warnings=warnings,
    )
