"""Play many pairs on all cores, and fill a table of results."""

import itertools
from collections.abc import Sequence

import numpy as np

from sparring.core.protocol import Game
from sparring.league.payoffs import EXACT_GAMES, Payoffs, Record
from sparring.measure.exploitability import expected_winnings, plan_of
from sparring.measure.scores import Score, summarise
from sparring.play.contest import Fixture, Result, paired_fixtures, play_contest
from sparring.play.table import Player
from sparring.play.tabulation import tabulate
from sparring.runtime.threads import Threads

_FIXTURES_AT_ONCE = 20_000
Pair = tuple[Player, Player]


def exact_plan(game: Game, player: Player, *, quick: bool) -> np.ndarray | None:
    """None if the game is too large, or the player's chances cannot be known."""
    if (tree := game.tree(quick)) is None or (tables := tabulate(game, tree, player)) is None:
        return None
    return np.sum([share * plan_of(tree, table) for share, table in tables], axis=0)


def score_of(game: Game, results: Sequence[Result]) -> Score:
    fingerprints = [result.fingerprint for result in results] if game.spec.random_openings else None
    return summarise([result.score for result in results], fingerprints)


class Tournament:
    def __init__(self, game: Game, threads: Threads, random: np.random.Generator, cutoff: float | None = None) -> None:
        self.game, self._threads, self._random, self._cutoff = game, threads, random, cutoff

    def play(self, pairs: Sequence[Pair], games: int, *, record: bool = False) -> list[list[Result]]:
        """Each pair's results, from the first player's side."""
        fixtures = [fixture for pair in pairs for fixture in paired_fixtures(*pair, games, self._random)]
        parts = min(self._threads.count, len(fixtures))

        def play(job: tuple[list[Fixture], np.random.Generator]) -> list[Result]:
            return play_contest(self.game, *job, record=record, cutoff_seconds=self._cutoff).results

        jobs = zip((fixtures[part::parts] for part in range(parts)), self._random.spawn(parts), strict=True)
        played = self._threads.map(play, jobs)
        results = [played[number % parts][number // parts] for number in range(len(fixtures))]
        return [results[first : first + games] for first in range(0, len(results), games)]

    def score(self, player: Player, opponent: Player, games: int) -> Score:
        return score_of(self.game, self.play([(player, opponent)], games)[0])

    def fill(self, results: Payoffs, pairs: Sequence[Pair], games: int) -> None:
        """Bring each pair up to this many games. In a game small enough, work its score out exactly instead."""
        short = [pair for pair in pairs if results.record(pair[0].name, pair[1].name).games < games]
        if not short or self._work_out(results, short):
            return

        def lacking(pair: Pair) -> int:
            return 2 * -(-(games - int(results.record(pair[0].name, pair[1].name).games)) // 2)

        for count, group in [(n, list(alike)) for n, alike in itertools.groupby(sorted(short, key=lacking), lacking)]:
            at_once = max(1, _FIXTURES_AT_ONCE // count)
            for some in (group[first : first + at_once] for first in range(0, len(group), at_once)):
                for (player, opponent), played in zip(some, self.play(some, count), strict=True):
                    results.add(player.name, opponent.name, np.array([result.score for result in played]))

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


def round_robin(players: Sequence[Player], most_pairs: int | None = None) -> list[Pair]:
    """Every pair; or if there is room for fewer, those at gaps of 1, 2, 4 and so on first, which ties all together."""
    gaps = sorted(range(1, len(players)), key=lambda gap: (gap.bit_count(), gap))
    pairs = [pair for gap in gaps for pair in zip(players[gap:], players, strict=False)]
    return pairs[: None if most_pairs is None else max(most_pairs, len(players) - 1)]
