"""Record and replay a game that keeps no record of its own. Its seed and the actions given to it are enough."""

from collections.abc import Sequence

import numpy as np

from sparring.core.episodes import SEED_ROW, check_rules
from sparring.core.errors import SparringError
from sparring.core.protocol import Demonstrations, Examples, Game, GameSpec, Matches, Options, Step
from sparring.core.recording import Recording
from sparring.core.wrapped import WrappedMatches

_WORD = 1 << 31
_SCRIPTED_ROW = -2  # Followed by the number of each side's scripted player, counted from 1.
_HEADER_ROWS = 4


def move_columns(spec: GameSpec) -> tuple[str, ...]:
    return spec.move_columns or ("seat", *(f"action_{head}" for head in range(len(spec.heads))))


def open_matches(game: Game, count: int, options: Options) -> Matches:
    if options.slips and not game.spec.has_slips:
        raise SparringError(f"{game.spec.name} has no slips.")
    matches = game.matches(count, options)
    return _Recorder(game.spec, matches) if options.record and not game.spec.move_columns else matches


def open_recording(game: Game, recording: Recording, entities: bool) -> Demonstrations:
    return game.demonstrations(recording, entities) if game.spec.move_columns else _Replays(game, recording, entities)


class _Recorder(WrappedMatches):
    def __init__(self, spec: GameSpec, inner: Matches) -> None:
        super().__init__(spec, inner)
        self._rows: dict[int, list[list[int]]] = {}
        self._asked: list[tuple[int, int]] = []

    def start(self, match: int, seed: int, players: Sequence[str | None]) -> None:
        self._inner.start(match, seed, players)
        header = [(SEED_ROW, part) for part in divmod(seed, _WORD)]
        header += [(_SCRIPTED_ROW, (None, *self._spec.scripted).index(name)) for name in players]
        self._rows[match] = [[mark, value] + [0] * (len(self._spec.heads) - 1) for mark, value in header]

    def step(self, actions: np.ndarray) -> Step:
        for (match, seat), parts in zip(self._asked, actions.reshape(-1, len(self._spec.heads)).tolist(), strict=True):
            self._rows[match].append([seat, *parts])
        step = self._inner.step(actions)
        self._asked = list(zip(step.match.tolist(), step.seat.tolist(), strict=True))
        return step

    def moves(self, match: int) -> np.ndarray:
        return np.array(self._rows[match], np.int32)


class _Replays:
    def __init__(self, game: Game, recording: Recording, entities: bool) -> None:
        check_rules(game.spec, recording, move_columns(game.spec))
        self._game, self._recording, self._entities = game, recording, entities

    def examples(self, game: int) -> Examples:
        try:
            return self._replay(game)
        except (ValueError, IndexError) as error:
            raise SparringError(f"game {game + 1} does not replay from its seed and actions") from error

    def _replay(self, game: int) -> Examples:
        spec, moves = self._game.spec, self._recording.moves[game].astype(np.int64)
        high, low, *scripted = moves[:_HEADER_ROWS, 1].tolist()
        players = [(None, *spec.scripted)[number] for number in scripted]
        matches = self._game.matches(1, Options([name for name in players if name], entities=self._entities))
        matches.start(0, high * _WORD + low, players)
        found, due, rest = list[tuple](), moves[:0], moves[_HEADER_ROWS:]
        while True:
            step = matches.step(due[:, 1] if len(spec.heads) == 1 else due[:, 1:])
            if len(rest) < len(step.match) and found and self._recording.games[game].left_by is not None:
                return Examples(*map(np.concatenate, zip(*found, strict=True)))
            due, rest = np.split(rest, [len(step.match)])
            if not np.array_equal(due[:, 0], step.seat) or not spec.layout.allows(step.mask, due[:, 1:]).all():
                raise ValueError
            found.append((step.observation.copy(), step.mask.copy(), due[:, 1:], due[:, 0], step.tally[0, step.seat]))
            if len(step.ended):
                break
        if len(rest) or abs(step.payoff[0] - self._recording.games[game].payoff) > 1e-5:
            raise ValueError
        return Examples(*map(np.concatenate, zip(*found, strict=True)))
