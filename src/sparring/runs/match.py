"""The `match` command as a function."""

import functools
import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sparring.core import stopping
from sparring.core.arguments import MAX_GAMES, check_count, seeded
from sparring.core.errors import SparringError
from sparring.core.limits import read_limits
from sparring.core.outputs import check_writable
from sparring.core.protocol import Game
from sparring.play.contest import Contest, OutOfTime, Pairing, Result, alternating_pairings, play_contest
from sparring.runs.players import find_players, game_layers, load_game_for, weak_champions
from sparring.runs.recordings import save_recordings
from sparring.runs.tournament import score_of, tally_of
from sparring.runtime.games import share_game
from sparring.runtime.group import Group
from sparring.runtime.placement import place
from sparring.runtime.settings import Compute
from sparring.runtime.threads import one_thread_each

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


def _play_batch(game: Game, batch: tuple[list[Pairing], np.random.Generator], **options: Any) -> Contest:
    """When asked to stop, it gives the games that have ended."""
    ended: list[Result] = []

    def on_step() -> None:
        if stopping.is_requested():
            raise OutOfTime

    try:
        with one_thread_each():
            return play_contest(game, *batch, on_result=ended.append, on_step=on_step, **options)
    except OutOfTime:
        return Contest(ended, [])


class _Series:
    """All the games of a match, in batches. Each is recorded as soon as it is over."""

    def __init__(self, game: Game, folder: Path | None, slips: float, on_game: Callable[[], None]) -> None:
        self._game, self._folder, self._on_game = game, folder, on_game
        self._options: dict[str, Any] = {"record": folder is not None, "slips": slips}
        self._ended: list[Result] = []  # In the batch that is being played here.
        self.results: list[Result] = []
        self.recordings: list[str] = []
        self.warnings: list[str] = []

    def play(self, pairings: list[Pairing], random: np.random.Generator) -> None:
        """The first batch shows whether the rest are worth starting workers for. Either way, results are the same."""
        parts = [pairings[start : start + _GAMES_PER_FILE] for start in range(0, len(pairings), _GAMES_PER_FILE)]
        batches = list(zip(parts, [random, *random.spawn(len(parts) - 1)], strict=True))
        can_share = not self._game.steppers and all(player.can_be_sent for player in pairings[0].seating)
        while batches:
            began = time.monotonic()
            with one_thread_each():
                self._keep(play_contest(self._game, *batches.pop(0), on_result=self._note, **self._options))
            if can_share and len(batches) > 1 and (time.monotonic() - began) * len(batches) > _SECONDS_WORTH_SHARING:
                return self._share(batches)

    def _share(self, batches: list[tuple[list[Pairing], np.random.Generator]]) -> None:
        with Group(place(Compute(device="cpu")).at_most(len(batches))) as group:
            games, play = share_game(group, self._game), functools.partial(_play_batch, **self._options)
            for first in range(0, len(batches), group.count):
                with stopping.deferred(group.ask_to_stop):
                    for contest in games.map(play, batches[first : first + group.count]):
                        self._keep(contest)
                        for _ in contest.results:
                            self._on_game()

    def _note(self, result: Result) -> None:
        self._ended.append(result)
        self._on_game()

    def _keep(self, contest: Contest) -> None:
        with stopping.deferred():
            if self._folder and contest.results:
                self.recordings += save_recordings(self._game, contest.results, self._folder)
            self.results += [result._replace(moves=None) for result in contest.results]
            self.warnings += contest.warnings
            self._ended = []

    def stopped(self) -> stopping.Stopped:
        self._keep(Contest(self._ended, []))
        if not self.results:
            return stopping.Stopped(f"No game had ended. {stopping.NOTHING_KEPT}")
        counts = "{0.wins} wins, {0.draws} draws and {0.losses} losses".format(tally_of(self.results))
        kept = f"They are recorded in {self._folder}. " * bool(self._folder)
        bias = "Short games end first, so that is not a fair score."
        return stopping.Stopped(f"{len(self.results):,} games had ended, in {counts}. {kept}{bias}")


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
    folder = None if record is None else check_writable(Path(record).expanduser())
    given, names = None if limits is None else read_limits(limits), [str(a), str(b)]
    loaded = load_game_for(game, names, game_layers(recipe, settings), given)
    first, second = find_players(loaded, names, given, coach)
    series = _Series(loaded, folder, slips, on_game or (lambda: None))
    with stopping.on_stop(series.stopped):
        series.play(alternating_pairings(first, second, games, random), random)
    for warning in series.warnings:
        _log.warning("%s", warning)
    results = series.results
    summary, tally = score_of(loaded, results), tally_of(results)
    counts = np.mean([result.counts for result in results], axis=0, dtype=float).tolist()
    return MatchReport(
        game=loaded.spec.name,
        a=str(a),
        b=str(b),
        games=games,
        wins=tally.wins,
        draws=tally.draws,
        losses=tally.losses,
        score=summary.score,
        interval=summary.interval,
        payoff=(2 * summary.score - 1) * loaded.spec.payoff_range,
        distinct=len({result.fingerprint for result in results}) if any(r.fingerprint for r in results) else None,
        game_seconds=float(np.mean([result.seconds for result in results])),
        events={side: dict(zip(loaded.spec.events, row, strict=True)) for side, row in zip("ab", counts, strict=True)},
        recordings=series.recordings,
        warnings=weak_champions(loaded, names) + series.warnings,
    )
