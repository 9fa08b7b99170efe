"""Check that a game keeps the promises of the `Game` protocol, by playing it at random."""

import copy
from typing import Any, NamedTuple

import numpy as np

from sparring.core.errors import SparringError
from sparring.core.protocol import Game, GameSpec, Options, Step
from sparring.core.random_play import random_actions
from sparring.core.user_code import describe

_PLACES = 4
_LONGEST_GAME = 200_000


class Conformance(NamedTuple):
    games: int
    decisions: int
    repeatable: bool  # Whether a seed and the same actions gave the same game, in another place of another batch.


class _Fault(Exception):
    pass


def check_conformance(game: Game, games: int, random: np.random.Generator) -> Conformance:
    """Raises at the first broken promise."""
    try:
        _check_spec(game.spec)
        seeds = random.integers(1 << 62, size=games).tolist()
        together = _play(game, seeds, game.count_for(_PLACES, ()))
        alone = _play(game, seeds[:_PLACES][::-1], 1)
    except _Fault as fault:
        raise SparringError(f"{game.spec.name} breaks the Game protocol: {fault}.") from None
    except SparringError:
        raise
    except Exception as error:
        raise SparringError(
            f"{getattr(game, 'spec', game)!s:.60} crashed in random play: {describe(error)}."
        ) from error
    decisions = sum(len(trace) - 1 for trace in together.values())
    return Conformance(games, decisions, all(trace == together[seed] for seed, trace in alone.items()))


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise _Fault(fault)


def _check_spec(spec: GameSpec) -> None:
    _require(spec.observation_size > 0, "observation_size must be positive")
    is_sound = isinstance(spec.heads, tuple) and (spec.action or min(spec.heads, default=0) > 0)
    _require(is_sound, "heads must be a tuple of positive sizes")
    _require(set(spec.sides) == {0, 1}, "sides must put at least one seat on each of sides 0 and 1")
    _require(len(set(spec.events)) == len(spec.events), "events must have distinct names")
    _require(set(spec.strategy_events) <= set(spec.events), "strategy_events must be among events")


def _play(game: Game, seeds: list[int], places: int) -> dict[int, list[Any]]:
    """For each seed, all that was seen in its game. A game's actions depend on its seed alone."""
    spec, waiting = game.spec, seeds[::-1]
    matches = game.matches(places, Options(entities=True))
    traces: dict[int, list[Any]] = {}
    playing: dict[int, tuple[int, np.random.Generator]] = {}
    vacant, before = list(range(places)), None
    actions = random_actions(spec, np.zeros((0, spec.actions), bool), np.random.default_rng(0))
    for _ in range(_LONGEST_GAME * len(seeds)):
        started = vacant[: len(waiting)]
        for place in started:
            seed = waiting.pop()
            matches.start(place, seed, (None, None))
            playing[place], traces[seed] = (seed, np.random.default_rng(seed)), []
        if not playing:
            return traces
        step = matches.step(actions)
        try:
            _check_shapes(spec, step, places)
            _check_values(spec, step, list(playing))
            going = [place for place in playing if place not in started]
            _require(not going or (before and (step.seconds >= before.seconds)[going].all()), "seconds ran backwards")
        except _Fault as fault:
            raise _Fault(f"{fault} (seeds in play: {[seed for seed, _ in playing.values()]})") from None
        answers = [actions[:0]]
        for row, place in enumerate(step.match.tolist()):
            seed, random = playing[place]
            traces[seed].append(hash((int(step.seat[row]), step.observation[row].tobytes(), step.mask[row].tobytes())))
            _require(len(traces[seed]) < _LONGEST_GAME, f"the game with seed {seed} does not end")
            answers.append(random_actions(spec, step.mask[[row]], random))
        actions, vacant, before = np.concatenate(answers), step.ended.tolist(), copy.deepcopy(step)
        for place in vacant:
            traces[playing.pop(place)[0]].append((float(step.payoff[place]), step.tally[place].tobytes()))
    raise _Fault("a match neither ends nor asks for a decision")


def _check_shapes(spec: GameSpec, step: Step, places: int) -> None:
    _require(isinstance(step, Step), f"step returned a {type(step).__name__}, not a Step")
    count, whole = len(step.match), np.integer
    expected: dict[str, tuple[Any, tuple[int, ...]]] = {
        "match": (whole, (count,)),
        "seat": (whole, (count,)),
        "observation": (spec.observation_type, (count, spec.width(entities=True))),
        "mask": ("bool", (count, spec.actions)),
        "ended": (whole, (len(step.ended),)),
        "seconds": ("float32", (places,)),
        "tally": ("float32", (places, spec.seats, len(spec.events))),
        "payoff": ("float32", (places,)),
        "cut_off": ("bool", (places,)),
        "fingerprint": ("uint64", (places,)),
    }
    for name, (kind, shape) in expected.items():
        array, wanted = getattr(step, name), f"{'integer' if kind is whole else kind} {shape}"
        _require(isinstance(array, np.ndarray), f"{name} is a {type(array).__name__}, not an array of {wanted}")
        fits = np.issubdtype(array.dtype, kind) and array.shape == shape
        _require(fits, f"{name} is {array.dtype} {array.shape}, not {wanted}")


def _check_values(spec: GameSpec, step: Step, playing: list[int]) -> None:
    asked, ended = set(step.match.tolist()), set(step.ended.tolist())
    _require(asked <= set(playing), "an empty place asks for a decision")
    _require(ended <= set(playing) and len(ended) == len(step.ended), "a match ended twice, or without being started")
    _require(not asked & ended, "a match that has ended asks for a decision")
    _require(((step.seat >= 0) & (step.seat < spec.seats)).all(), f"a seat is not from 0 to {spec.seats - 1}")
    _require(
        len(np.unique(step.match * spec.seats + step.seat)) == len(step.match), "a seat is asked twice in one step"
    )
    for uniform in np.linspace(0, 0.999, 8):  # Each legal start of an action needs a legal end.
        _, choices = spec.layout.at_random(step.mask, np.full((len(step.mask), len(spec.heads)), uniform))
        _require(choices.all(), "a decision has no legal action")
    for name in ("observation", "seconds", "tally"):
        _require(np.isfinite(getattr(step, name)).all(), f"{name} is not finite")
    payoff = step.payoff[step.ended]
    _require(((payoff >= 0) & (payoff <= 1)).all(), "a payoff is not from 0 to 1 (a loss is 0, a draw 0.5)")
