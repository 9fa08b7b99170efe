"""Play a list of games to their ends."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sparring.core.protocol import Game
from sparring.core.seeded_records import open_matches
from sparring.play.table import Player, Table, counts_by_side, options_for

_PLACES = 256


class Fixture(NamedTuple):
    player: Player
    opponent: Player
    side: int  # The player's.
    seed: int

    @property
    def seating(self) -> tuple[Player, Player]:
        return (self.opponent, self.player) if self.side else (self.player, self.opponent)


class Result(NamedTuple):
    fixture: Fixture
    payoff: float  # The first side's.
    seconds: float
    cut_off: bool
    fingerprint: int
    counts: np.ndarray  # [2, events]: the player's side first.
    moves: np.ndarray | None
    is_abandoned: bool = False  # By the player, who is a person.

    @property
    def score(self) -> float:
        """The player's, from 0 to 1."""
        return 1 - self.payoff if self.fixture.side else self.payoff


class OutOfTime(Exception):
    """For `on_step` to raise."""


class Contest(NamedTuple):
    results: list[Result]  # In the order of the fixtures.
    warnings: list[str]


def paired_fixtures(player: Player, opponent: Player, games: int, random: np.random.Generator) -> list[Fixture]:
    """Each seed, and so each opening or deal, is played twice: once from each side."""
    seeds = random.integers(1 << 62, size=(games + 1) // 2).tolist()
    pairs = enumerate(zip(player.drawn(games, random), opponent.drawn(games, random), strict=True))
    return [Fixture(*pair, game % 2, seeds[game // 2]) for game, pair in pairs]


def play_contest(
    game: Game,
    fixtures: Sequence[Fixture],
    random: np.random.Generator,
    *,
    record: bool = False,
    slips: float = 0.0,
    cutoff_seconds: float | None = None,
    cores: int = 1,
    on_result: Callable[[Result], None] | None = None,
    on_step: Callable[[], None] | None = None,
) -> Contest:
    if not fixtures:
        return Contest([], [])
    options = options_for({player for fixture in fixtures for player in fixture.seating})
    places = game.count_for(min(_PLACES * cores, len(fixtures)), options.players)
    matches = open_matches(game, places, options._replace(record=record, slips=slips, cutoff_seconds=cutoff_seconds))
    table = Table(game.spec, matches, places, random)
    waiting = iter(range(len(fixtures)))
    playing: dict[int, int] = {}
    results: dict[int, Result] = {}

    def fill(vacant: Sequence[int]) -> None:
        alike = defaultdict(list)
        for place, number in zip(vacant, waiting, strict=False):
            playing[place] = number
            alike[fixtures[number].seating].append((place, fixtures[number].seed))
        for seating, starts in alike.items():
            chosen, seeds = np.array(starts).T
            table.seat(chosen, seeds, seating)

    fill(range(places))
    while playing:
        step, _ = table.step()
        if on_step:
            on_step()
        if not len(step.ended):
            continue
        standing = (
            column[step.ended].tolist() for column in (step.payoff, step.seconds, step.cut_off, step.fingerprint)
        )
        for place, counts, (payoff, seconds, cut_off, fingerprint) in zip(
            step.ended.tolist(), counts_by_side(game.spec, step), zip(*standing, strict=True), strict=True
        ):
            fixture, moves = fixtures[number := playing.pop(place)], matches.moves(place) if record else None
            counts = counts[::-1] if fixture.side else counts
            results[number] = Result(fixture, payoff, round(seconds, 3), cut_off, fingerprint, counts, moves)
            if on_result:
                on_result(results[number])
        fill(step.ended.tolist())
    return Contest([results[number] for number in range(len(fixtures))], matches.warnings)
