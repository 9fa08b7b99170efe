"""Play a list of games to their ends."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sparring.games.protocol import Game
from sparring.play.table import Player, Table

_PLACES = 256


class Fixture(NamedTuple):
    player: Player
    opponent: Player
    seat: int  # The player's.
    seed: int

    @property
    def seating(self) -> tuple[Player, Player]:
        return (self.opponent, self.player) if self.seat else (self.player, self.opponent)


class Result(NamedTuple):
    fixture: Fixture
    payoff: float  # The first seat's.
    seconds: float
    cut_off: bool
    fingerprint: int
    moves: np.ndarray | None

    @property
    def score(self) -> float:
        """The player's, from 0 to 1."""
        return 1 - self.payoff if self.fixture.seat else self.payoff


class Contest(NamedTuple):
    results: list[Result]  # In the order of the fixtures.
    warnings: list[str]


def paired_fixtures(player: Player, opponent: Player, games: int, random: np.random.Generator) -> list[Fixture]:
    """Each seed, and so each opening, is played twice: once from each seat."""
    seeds = random.integers(1 << 62, size=(games + 1) // 2).tolist()
    return [Fixture(player, opponent, game % 2, seeds[game // 2]) for game in range(games)]


def play_contest(
    game: Game,
    fixtures: Sequence[Fixture],
    random: np.random.Generator,
    *,
    record: bool = False,
    slips: float = 0.0,
    cutoff_seconds: float | None = None,
    on_result: Callable[[Result], None] | None = None,
) -> Contest:
    own_players = sorted({player.name for fixture in fixtures for player in fixture.seating if not player.policy})
    places = game.count_for(min(_PLACES, len(fixtures)), own_players)
    matches = game.matches(places, players=own_players, record=record, slips=slips, cutoff_seconds=cutoff_seconds)
    table = Table(matches, places, random)
    waiting = iter(range(len(fixtures)))
    playing: dict[int, int] = {}
    results: dict[int, Result] = {}

    def fill(place: int) -> None:
        if (number := next(waiting, None)) is not None:
            playing[place] = number
            table.seat(place, fixtures[number].seed, fixtures[number].seating)

    for place in range(places):
        fill(place)
    while playing:
        step, _ = table.step()
        for place in step.ended.tolist():
            number = playing.pop(place)
            results[number] = Result(
                fixtures[number],
                float(step.payoff[place]),
                round(float(step.seconds[place]), 3),
                bool(step.cut_off[place]),
                int(step.fingerprint[place]),
                matches.moves(place) if record else None,
            )
            if on_result:
                on_result(results[number])
            fill(place)
    return Contest([results[number] for number in range(len(fixtures))], matches.warnings)
