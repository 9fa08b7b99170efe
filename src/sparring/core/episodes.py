"""A batch of matches, each of which is a Python object. The adapters for other libraries' games build on it."""

import abc
import traceback
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sparring.core.bots import Bot, load_bot
from sparring.core.crashes import crash
from sparring.core.errors import SparringError
from sparring.core.heads import by_head, first_options
from sparring.core.privacy import public_name
from sparring.core.protocol import OUTCOME_EVENTS, Examples, GameSpec, Matches, Options, Step, count_outcomes
from sparring.core.recording import Recording
from sparring.core.user_code import describe

EVENTS = (*OUTCOME_EVENTS, "reward")  # An adapted game's events begin with these.
REWARD = EVENTS.index("reward")
MOST_COUNTED_ACTIONS = 16  # A game with no more actions than this has an event for each.
SEEDS = 1 << 31  # Many games refuse a larger one.
SEED_ROW = -1  # In place of the seat, in the first row of a recording.

Move = Sequence[int]  # An action exactly as the game takes it, in numbers that a recording can hold.


class Episode(abc.ABC):
    """One match at a time. The same seed and moves give the same match."""

    seats: Sequence[int]  # Who must decide now. Empty once the match is over.
    seconds: float
    payoff: float  # The first side's, once the match is over.
    chance_hash: int = 0  # A hash of the chance events so far.

    @abc.abstractmethod
    def reset(self, seed: int, tally: np.ndarray) -> None:
        """Begin again, and count events in `tally` [seats, events]."""

    @abc.abstractmethod
    def observe(self, seat: int, observation: np.ndarray, mask: np.ndarray) -> None:
        """Fill two rows of zeros."""

    @abc.abstractmethod
    def play(self, moves: list[Move]) -> None:
        """One move for each of `seats`."""

    @abc.abstractmethod
    def ask(self, bot: Bot, seat: int, random: np.random.Generator) -> Move: ...

    def move_for(self, seat: int, parts: list[int]) -> Move:
        return parts

    def parts_for(self, seat: int, move: Move) -> Sequence[int]:
        return move

    def describe(self, seat: int) -> tuple[str, dict[int, str]] | None:
        return None

    def shown(self, seat: int, move: Move) -> Any:
        """A move as JSON, in the game's own terms."""
        return [seat, *move]


class _Place:
    __slots__ = ("bots", "episode", "log", "random", "seed", "started")

    def __init__(self, episode: Episode) -> None:
        self.episode, self.seed, self.started = episode, 0, False
        self.bots: list[Bot | None] | None = None  # For each seat; None if the caller plays them all.
        self.random: Any = None
        self.log: list[tuple[Sequence[int], list[Move]]] = []

    def rows(self) -> list[tuple[int, Move]]:
        return [row for seats, moves in self.log for row in zip(seats, moves, strict=False)]


class EpisodeMatches(Matches):
    def __init__(self, spec: GameSpec, count: int, options: Options, new_episode: Callable[[], Episode]) -> None:
        super().__init__(spec, count)
        self._spec, self._new_episode = spec, new_episode
        self._cutoff = options.cutoff_seconds or np.inf
        self._places: dict[int, _Place] = {}
        self._running: set[int] = set()
        self._observation = np.zeros((count * spec.seats, spec.observation_size), np.float32)
        self._mask = np.zeros((count * spec.seats, spec.actions), bool)
        self.pending = 0  # Decisions that await their actions.
        self.on_turn: Callable[[int], None] | None = None  # Told of each place before its game's code runs.

    def start(self, match: int, seed: int, players: Sequence[str | None]) -> None:
        if match not in self._places:
            self._places[match] = _Place(self._new_episode())
        place = self._places[match]
        place.seed, place.started, place.log, place.bots = seed % SEEDS, False, [], None
        if any(players):
            place.bots = [load_bot(name) if (name := players[side]) else None for side in self._spec.sides]
            place.random = np.random.default_rng(seed)
        self._running.add(match)

    def step(self, actions: np.ndarray) -> Step:
        answers = iter(actions.reshape(self.pending, len(self._spec.heads)).tolist())
        observation, mask = self._observation, self._mask
        observation[: self.pending], mask[: self.pending] = 0, False
        matches: list[int] = []
        seats: list[int] = []
        ended: list[int] = []
        for match in sorted(self._running):
            place = self._places[match]
            episode, bots = place.episode, place.bots
            try:
                if self.on_turn:
                    self.on_turn(match)
                if place.started:
                    self._play(place, answers)
                else:
                    self.tally[match], place.started = 0, True
                    episode.reset(place.seed, self.tally[match])
                while bots and episode.seats and all(bots[seat] for seat in episode.seats):
                    self._play(place, answers)
                self.seconds[match] = episode.seconds
                if not episode.seats or episode.seconds >= self._cutoff:
                    ended.append(match)
                    continue
                for seat in episode.seats:
                    if not (bots and bots[seat]):
                        episode.observe(seat, observation[len(seats)], mask[len(seats)])
                        matches.append(match)
                        seats.append(seat)
            except SparringError:
                raise
            except Exception as error:
                raise self._crash(match, describe(error), traceback.format_exc()) from error
        self.pending = count = len(seats)
        self._check(matches, observation[:count], mask[:count])
        step = self.report(
            np.array(matches, int), np.array(seats, int), observation[:count], mask[:count], np.array(ended, int)
        )
        self._settle(step)
        return step

    @staticmethod
    def _play(place: _Place, answers: Any) -> None:
        episode, bots, seats = place.episode, place.bots, place.episode.seats
        moves: list[Move] = []
        place.log.append((seats, moves))
        for seat in seats:
            bot = bots and bots[seat]
            moves.append(episode.ask(bot, seat, place.random) if bot else episode.move_for(seat, next(answers)))
        episode.play(moves)

    def _check(self, matches: list[int], observation: np.ndarray, mask: np.ndarray) -> None:
        if not np.isfinite(observation).all():
            raise self._crash(matches[np.isfinite(observation).all(1).argmin()], "an observation is not finite", "")
        for part in by_head(mask, self._spec.heads):
            if part.shape[1] and not (has_choice := part.any(1)).all():
                raise self._crash(matches[has_choice.argmin()], "a player must act, but has no legal action", "")

    def _settle(self, step: Step) -> None:
        for match in step.ended.tolist():
            place = self._places[match]
            cut_off = bool(place.episode.seats)
            self.cut_off[match], self.payoff[match] = cut_off, 0.5 if cut_off else place.episode.payoff
            played = repr([moves for _, moves in place.log]).encode()
            self.fingerprint[match] = (place.episode.chance_hash % SEEDS) << 32 | zlib.crc32(played)
            self._running.remove(match)
        count_outcomes(step, step.ended[~self.cut_off[step.ended]], self._spec.sides)

    def _crash(self, match: int, problem: str, details: str) -> SparringError:
        place = self._places[match]
        actions = [place.episode.shown(seat, move) for seat, move in place.rows()]
        return crash(self._spec.name, problem, place.seed, actions, details)

    def describe(self, match: int, seat: int) -> tuple[str, dict[int, str]] | None:
        return self._places[match].episode.describe(seat)

    def moves(self, match: int) -> np.ndarray:
        place = self._places[match]
        rows = [(SEED_ROW, [place.seed]), *place.rows()]
        table = np.zeros((len(rows), len(self._spec.move_columns)), np.int32)
        for row, (seat, move) in zip(table, rows, strict=True):
            row[: 1 + len(move)] = seat, *move
        return table


class EpisodeReplays:
    """Replay a recording's seeds and moves."""

    def __init__(self, spec: GameSpec, recording: Recording, new_episode: Callable[[], Episode]) -> None:
        check_rules(spec, recording, spec.move_columns)
        self._spec, self._recording, self._new_episode = spec, recording, new_episode
        self._episode: Episode | None = None

    def __getstate__(self) -> dict[str, Any]:
        """Another worker makes an environment of its own."""
        return vars(self) | {"_episode": None}

    def examples(self, game: int) -> Examples:
        self._episode = self._episode or self._new_episode()
        try:
            return self._replay(self._episode, game)
        except Exception as error:
            raise SparringError(
                f"game {game + 1} does not replay; a game must follow from its seed and actions ({describe(error)})"
            ) from error

    def _replay(self, episode: Episode, game: int) -> Examples:
        spec, summary = self._spec, self._recording.games[game]
        (_, seed, *_), *rows = self._recording.moves[game].tolist()
        out = Examples(
            np.zeros((len(rows), spec.observation_size), np.float32),
            np.zeros((len(rows), spec.actions), bool),
            np.zeros((len(rows), len(spec.heads)), np.int64),
            np.array([row[0] for row in rows], np.int64),
            np.zeros((len(rows), len(spec.events)), np.float32),
        )
        tally, at = np.zeros((spec.seats, len(spec.events)), np.float32), 0
        choices = np.flatnonzero(spec.heads)
        offsets = first_options(spec.heads)[choices]
        episode.reset(seed, tally)
        while at < len(rows):
            turn = rows[at : at + len(episode.seats)]
            if not turn or [row[0] for row in turn] != list(episode.seats):
                raise ValueError("another player is to move")
            for seat, *move in turn:
                episode.observe(seat, out.observation[at], out.mask[at])
                out.action[at], out.tally[at] = episode.parts_for(seat, move), tally[seat]
                if (out.action[at, choices] < 0).any() or not out.mask[at, offsets + out.action[at, choices]].all():
                    raise ValueError("a move is not legal")
                at += 1
            episode.play([row[1:] for row in turn])
        if not summary.cut_off and (episode.seats or np.sign(episode.payoff - 0.5) != np.sign(summary.payoff - 0.5)):
            raise ValueError("it ends differently")
        return out


def check_rules(spec: GameSpec, recording: Recording, columns: Sequence[str]) -> None:
    if public_name(str(recording.setup.get("variant"))) != public_name(spec.variant) or recording.columns != list(
        columns
    ):
        same_name = public_name(recording.game) == public_name(spec.name)
        raise SparringError(f"it is a recording of {recording.game}" + " under other settings" * same_name)
