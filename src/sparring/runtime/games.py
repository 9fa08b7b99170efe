"""Give every worker its own copy of a game."""

import itertools
import logging
import zlib

import numpy as np

from sparring.core.peers import Peers
from sparring.core.protocol import Game, Matches, Options
from sparring.core.random_play import random_steps
from sparring.core.user_code import describe
from sparring.core.wrapped import WrappedGame
from sparring.runtime.group import Group, Replicas
from sparring.runtime.messages import pack, unpack
from sparring.runtime.steppers import RemoteMatches, Steppers

_STEPS_COMPARED = 50
_MATCHES_PER_STEPPER = 32  # With fewer, the messages would cost more than the stepping.
_log = logging.getLogger(__name__)


def share_game(group: Group, game: Game) -> Replicas[Game]:
    """A game that another process cannot have, or would play differently, is left to one worker."""
    if not group.is_one_process and (problem := _why_not_shared(group, game)):
        _log.warning(
            "Only one core is used, because %s cannot be copied to another process: %s.", game.spec.name, problem
        )
        group.shrink_to_one()
    return group.replicate(_own_copy, game)


def _why_not_shared(group: Group, game: Game) -> str | None:
    try:
        message = pack(game)
    except Exception as error:
        return describe(error)
    trial = group.replicate(_Trial, bytearray(message))
    findings, own = trial.call(_Trial.findings, merge=lambda parts: set().union(*parts)), _opening(game)
    trial.drop()
    if problems := [found for found in findings if isinstance(found, str)]:
        return problems[0]
    # A game that ignores its seed differs from itself, and then nothing can be told.
    return "there it plays differently" if findings != {own} and own == _opening(game) else None


class _Trial:
    def __init__(self, _: Peers, message: bytearray) -> None:
        self._message = message

    def findings(self) -> set[int | str]:
        try:
            return {_opening(unpack(self._message))}
        except Exception as error:
            return {describe(error)}


def _opening(game: Game) -> int:
    """A hash of what is seen in some random play."""
    steps = random_steps(game.spec, game.matches(1, Options()), 1, np.random.default_rng(0))
    return zlib.crc32(
        b"".join(step.observation.round(3).tobytes() for step in itertools.islice(steps, _STEPS_COMPARED))
    )


def _own_copy(peers: Peers, game: Game) -> Game:
    return _SteppedApart(game, peers.cores) if peers.cores > 1 and not game.steppers else game.shared_by(peers.count)


class _SteppedApart(WrappedGame):
    """For a worker with a GPU: its cores step the matches."""

    def __init__(self, game: Game, cores: int) -> None:
        super().__init__(game)
        self._pool = Steppers(cores, game.matches)

    def matches(self, count: int, options: Options) -> Matches:
        if count < 2 * _MATCHES_PER_STEPPER or options.players:
            return self._game.matches(count, options)
        return RemoteMatches(self.spec, count, options, self._pool)
