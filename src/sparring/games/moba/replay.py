"""Play a recorded game again."""

from collections.abc import Iterator

import numpy as np

from sparring.core.episodes import check_rules
from sparring.core.errors import SparringError
from sparring.core.limits import Limits
from sparring.core.protocol import Examples, GameSpec, Options, Step
from sparring.core.recording import Recording
from sparring.games.moba import tables as t
from sparring.games.moba.matches import HEADER_ROWS, MOVE_COLUMNS, WORD, MobaMatches


class Replays:
    def __init__(self, spec: GameSpec, size: t.Size, recording: Recording) -> None:
        check_rules(spec, recording, MOVE_COLUMNS)
        self._spec, self._size, self._recording = spec, size, recording

    def rounds(self, game: int) -> Iterator[tuple[MobaMatches, Step, np.ndarray]]:
        """Each step, with the actions that answered it."""
        moves, summary = self._recording.moves[game].astype(np.int64), self._recording.games[game]
        try:
            (high, low, *delays), rest, due = moves[:HEADER_ROWS, 1].tolist(), moves[HEADER_ROWS:], moves[:0]
            matches = MobaMatches(self._spec, self._size, 1, Options(cutoff_seconds=summary.seconds))
            matches.bind(np.zeros(1, int), [Limits(reaction_seconds=ticks * t.SECONDS_PER_TICK) for ticks in delays])
            matches.start(0, high * WORD + low, (None, None))
            while not len((step := matches.step(due[:, 1])).ended):
                due, rest = np.split(rest, [len(step.match)])
                if not np.array_equal(due[:, 0], step.seat):
                    raise ValueError
                yield matches, step, due[:, 1]
            if len(rest) or step.payoff[0] != summary.payoff:
                raise ValueError
        except ValueError as error:
            raise SparringError(f"game {game + 1} does not replay from its seed and actions") from error
        yield matches, step, rest[:, 1]

    def examples(self, game: int) -> Examples:
        found = [
            (step.observation.copy(), step.mask.copy(), actions[:, None], step.seat.copy(), step.tally[0, step.seat])
            for _, step, actions in self.rounds(game)
        ]
        return Examples(*map(np.concatenate, zip(*found, strict=True)))
