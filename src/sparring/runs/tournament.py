"""Play many pairs on all the workers, and fill a table of results."""

import contextlib
import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sparring.core.peers import Peers
from sparring.core.protocol import Game
from sparring.league.payoffs import EXACT_GAMES, Payoffs, Record
from sparring.measure.exploitability import expected_winnings, plan_of
from sparring.measure.scores import Score, Tally, summarise
from sparring.play.contest import OutOfTime, Pairing, Result, alternating_pairings, play_contest
from sparring.play.player import Player
from sparring.play.tabulation import tabulate
from sparring.runs.awake import awake_seconds
from sparring.runtime.games import share_game
from sparring.runtime.group import Group, Replicas
from sparring.runtime.placement import place
from sparring.runtime.settings import Compute

_GAMES_AT_ONCE, _SLOW_GAMES_AT_ONCE = 2048, 64  # For each worker. A stop loses at most these.
_FIRST_LEGS = 2  # For each worker, to find out how long a game takes.
_CAUTION = 0.6  # A wave is planned to take this share of the time that is left.
_UNCOUNTED = np.zeros((2, 0))  # Tournaments need no events, so the workers send none.
Pair = tuple[Player, Player]


def exact_plan(game: Game, player: Player, *, quick: bool) -> np.ndarray | None:
    """None if the game is too large, or the player's chances cannot be known."""
    if (tree := game.tree(quick)) is None or (tables := tabulate(game, tree, player)) is None:
        return None
    return np.sum([share * plan_of(tree, table) for share, table in tables], axis=0)


def score_of(game: Game, results: Sequence[Result]) -> Score:
    fingerprints = [result.fingerprint for result in results] if game.spec.random_openings else None
    return summarise([result.score for result in results], fingerprints)


@dataclass(frozen=True)
class Deadline:
    at: float  # In awake seconds.
    seconds_per_game: float | None = None  # At most about this, if it is known.
    on_tick: Callable[[], None] | None = None  # Called often while games are played.

    @property
    def seconds_left(self) -> float:
        return self.at - awake_seconds()

    def share(self, part: float) -> "Deadline":
        """For work that may take this part of the time that is left."""
        return replace(self, at=self.at - (1 - part) * self.seconds_left)


class _Wave(NamedTuple):
    """A leg is two games of one pair, from one seed and opposite sides. Leg n is of pair n % len(pairs)."""

    pairs: Sequence[Pair]
    legs: range
    seed: int
    record: bool
    cutoff: float | None
    seconds: float


class TournamentWorker:
    """One worker's part of a tournament."""

    def __init__(self, peers: Peers, game: Game) -> None:
        self.game, self._peers = game, peers
        self.on_tick: Callable[[], None] | None = None

    def play(self, wave: _Wave, alone: bool = False) -> list[tuple[Any, ...] | None]:
        """For each game: its pair, side and seed, then the figures of its `Result`. None stands for unfinished ones."""
        rank, count, cores = (0, 1, 1) if alone else (self._peers.rank, self._peers.count, self._peers.cores)
        random, end = np.random.default_rng([wave.seed, rank]), time.monotonic() + wave.seconds
        # In order of pair, so that few networks are in play at once.
        numbers = np.sort(np.array(wave.legs, int) % len(wave.pairs))[rank::count]
        pairings = [
            pairing
            for number, legs in zip(*np.unique(numbers, return_counts=True), strict=True)
            for pairing in alternating_pairings(*self._placed(wave.pairs[number]), 2 * legs, random)
        ]

        def on_step() -> None:
            if time.monotonic() > end:
                raise OutOfTime
            if self.on_tick:
                self.on_tick()

        try:
            results, _ = play_contest(
                self.game,
                pairings,
                random,
                record=wave.record,
                cutoff_seconds=wave.cutoff,
                cores=cores,
                on_step=on_step,
            )
        except OutOfTime:
            return [None]
        return [
            (number, r.pairing.side, r.pairing.seed, r.payoff, r.seconds, r.cut_off, r.fingerprint, r.moves)
            for number, r in zip(numbers.repeat(2).tolist(), results, strict=True)
        ]

    def _placed(self, pair: Pair) -> Pair:
        if self._peers.device == "cpu":
            return pair
        from sparring.models.devices import Device
        from sparring.models.torch_agent import player_on

        device = Device.named(self._peers.device, "float32")
        return player_on(device, pair[0]), player_on(device, pair[1])


def tournament_workers(games: Replicas[Game]) -> Replicas[TournamentWorker]:
    return games.group.replicate(TournamentWorker, games)


@contextlib.contextmanager
def start_tournament_workers(game: Game) -> Iterator[Replicas[TournamentWorker]]:
    """For a command that only measures. A game small enough to write down needs no more than this process."""
    with Group(place(Compute(device="cpu", threads=1 if game.tree(True) else None))) as group:
        yield tournament_workers(share_game(group, game))


class Tournament:
    def __init__(
        self,
        workers: Replicas[TournamentWorker],
        random: np.random.Generator,
        cutoff: float | None = None,
        deadline: Deadline | None = None,
    ) -> None:
        self.game, self._workers, self._random = workers.local.game, workers, random
        self._cutoff, self._deadline = cutoff, deadline
        self._seconds_per_leg = deadline and deadline.seconds_per_game and 2 * deadline.seconds_per_game

    def play(self, pairs: Sequence[Pair], games: int, *, record: bool = False) -> list[list[Result]]:
        """Each pair's results, from the first player's side. A deadline may leave fewer, or none.

        Games are played in waves, and a wave that the deadline cuts short is dropped whole. Its finished games alone
        would be the short ones, and no fair sample.
        """
        results: list[list[Result]] = [[] for _ in pairs]
        done, total = 0, len(pairs) * -(-games // 2)
        while size := self._next_wave(total - done):
            began, seconds = awake_seconds(), self._deadline.seconds_left if self._deadline else np.inf
            seed = int(self._random.integers(1 << 62))
            rows = self._play_wave(_Wave(pairs, range(done, done + size), seed, record, self._cutoff, seconds))
            if None in rows:
                break
            for number, side, seed, payoff, length, cut_off, fingerprint, moves in rows:
                pairing = Pairing(pairs[number][0], pairs[number][1], side, seed)
                results[number].append(Result(pairing, payoff, length, cut_off, fingerprint, _UNCOUNTED, moves))
            done, self._seconds_per_leg = done + size, (awake_seconds() - began) / size
        return results

    def _next_wave(self, legs: int) -> int:
        if self._deadline is None:
            return legs
        if (left := self._deadline.seconds_left) <= 0:
            return 0
        if not self._seconds_per_leg:
            return min(legs, _FIRST_LEGS * self._workers.group.count)
        return min(legs, max(self._workers.group.count, int(_CAUTION * left / self._seconds_per_leg)))

    def _play_wave(self, wave: _Wave) -> list[Any]:
        self._workers.local.on_tick = self._deadline.on_tick if self._deadline else None
        if not all(player.can_be_sent for pair in wave.pairs for player in pair):
            return self._workers.local.play(wave, alone=True)
        return self._workers.call(TournamentWorker.play, wave, merge=lambda parts: list(itertools.chain(*parts)))

    def score(self, player: Player, opponent: Player, games: int) -> Score | None:
        (results,) = self.play([(player, opponent)], games)
        return score_of(self.game, results) if results else None

    def fill(self, results: Payoffs, pairs: Sequence[Pair], games: int) -> None:
        """Bring each pair up to this many games. In a game small enough, work its score out exactly instead."""
        short = [pair for pair in pairs if results.record(pair[0].name, pair[1].name).games < games]
        if not short or self._work_out(results, short):
            return

        def lacking(pair: Pair) -> int:
            return 2 * -(-(games - int(results.record(pair[0].name, pair[1].name).games)) // 2)

        room = (_SLOW_GAMES_AT_ONCE if self.game.spec.decision_cost else _GAMES_AT_ONCE) * self._workers.group.count
        for count, group in [(n, list(alike)) for n, alike in itertools.groupby(sorted(short, key=lacking), lacking)]:
            at_once = len(group) if self._deadline else max(1, room // count)
            for first, done in itertools.product(range(0, len(group), at_once), range(0, count, room)):
                some = group[first : first + at_once]
                for (player, opponent), played in zip(some, self.play(some, min(room, count - done)), strict=True):
                    if played:
                        results.add(player.name, opponent.name, tally_of(played))

    def _work_out(self, results: Payoffs, pairs: Sequence[Pair]) -> bool:
        players = list(dict.fromkeys(itertools.chain(*pairs)))
        plans = [exact_plan(self.game, player, quick=True) for player in players]
        tree = self.game.tree(True)
        if tree is None or any(plan is None for plan in plans):
            return False
        leads = expected_winnings(tree, np.array(plans)) / (2 * self.game.spec.payoff_range)
        for player, opponent in pairs:
            lead = leads[players.index(player), players.index(opponent)]
            results.put(player.name, opponent.name, Record(0.5 + lead, 1, 0, lead**2).scaled(EXACT_GAMES))
        return True


def tally_of(results: Sequence[Result]) -> Tally:
    return Tally.of(np.array([result.score for result in results]))


def round_robin(players: Sequence[Player], most_pairs: int | None = None) -> list[Pair]:
    """Every pair; or if there is room for fewer, those at gaps of 1, 2, 4 and so on first, which ties all together."""
    gaps = sorted(range(1, len(players)), key=lambda gap: (gap.bit_count(), gap))
    pairs = [pair for gap in gaps for pair in zip(players[gap:], players, strict=False)]
    return pairs[: None if most_pairs is None else max(most_pairs, len(players) - 1)]
