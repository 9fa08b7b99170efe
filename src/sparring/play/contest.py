"""Play a list of games to their ends."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sparring.core.protocol import Game
from sparring.core.seeded_records import open_matches
from sparring.play.match_batch import MatchBatch, counts_by_side
from sparring.play.player import Player, options_for

_PLACES = 256


class Pairing(NamedTuple):
    player: Player
    opponent: Player
    side: int  # The player's.
    seed: int

    @property
    def seating(self) -> tuple[Player, Player]:
        return (self.opponent, self.player) if self.side else (self.player, self.opponent)


class Result(NamedTuple):
    pairing: Pairing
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
        return 1 - self.payoff if self.pairing.side else self.payoff


class OutOfTime(Exception):
    """For `on_step` to raise."""


class Contest(NamedTuple):
    results: list[Result]  # In the order of the pairings.
    warnings: list[str]


def alternating_pairings(player: Player, opponent: Player, games: int, random: np.random.Generator) -> list[Pairing]:
    """Each seed, and so each opening or deal, is played twice: once from each side."""
    seeds = random.integers(1 << 62, size=(games + 1) // 2).tolist()
    pairs = enumerate(zip(player.drawn(games, random), opponent.drawn(games, random), strict=True))
    return [Pairing(*pair, game % 2, seeds[game // 2]) for game, pair in pairs]


def play_contest(
    game: Game,
    pairings: Sequence[Pairing],
    random: np.random.Generator,
    *,
    record: bool = False,
    slips: float = 0.0,
    cutoff_seconds: float | None = None,
    cores: int = 1,
    on_result: Callable[[Result], None] | None = None,
    on_step: Callable[[], None] | None = None,
) -> Contest:
    if not pairings:
        return Contest([], [])
    options = options_for({player for pairing in pairings for player in pairing.seating})
    places = game.count_for(min(_PLACES * cores, len(pairings)), options.players)
    matches = open_matches(game, places, options._replace(record=record, slips=slips, cutoff_seconds=cutoff_seconds))
    batch = MatchBatch(game.spec, matches, places, random)
    waiting = iter(range(len(pairings)))
    playing: dict[int, int] = {}
    results: dict[int, Result] = {}

    def fill(vacant: Sequence[int]) -> None:
        alike = defaultdict(list)
        for place, number in zip(vacant, waiting, strict=False):
            playing[place] = number
            alike[pairings[number].seating].append((place, pairings[number].seed))
        for seating, starts in alike.items():
            chosen, seeds = np.array(starts).T
            batch.start(chosen, seeds, seating)

    fill(range(places))
    while playing:
        step, _ = batch.step()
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
            pairing, moves = pairings[number := playing.pop(place)], matches.moves(place) if record else None
            counts = counts[::-1] if pairing.side else counts
            results[number] = Result(pairing, payoff, round(seconds, 3), cut_off, fingerprint, counts, moves)
            if on_result:
                on_result(results[number])
        fill(step.ended.tolist())
    return Contest([results[number] for number in range(len(pairings))], matches.warnings)
