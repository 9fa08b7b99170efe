"""A batch of positions as the human model sees them."""

from contextlib import AbstractContextManager

import numpy as np
from numba import int64

from sparring.chess.rules import candidate_features, move_features, position_features
from sparring.chess.rules.attack_map import ATTACK_MAP
from sparring.chess.rules.bags import Bags, blank_bags, filled
from sparring.chess.rules.candidate_features import describe_candidate
from sparring.chess.rules.move_features import describe_move
from sparring.chess.rules.position_context import CONTEXT, study
from sparring.chess.rules.position_features import describe_position
from sparring.chess.rules.positions import Positions, board_before
from sparring.chess.rules.tactics import new_stack
from sparring.core.jit import compile_for, kernel
from sparring.runtime.compiling import compiling_ahead

INTERFACE = "chess features 1"  # A model's weights mean nothing once any feature changes.
POSITION_ROWS = position_features.vocabulary.rows
MOVE_ROWS = move_features.vocabulary.rows
CANDIDATE_ROWS = candidate_features.vocabulary.rows


@kernel
def _describe_all(
    positions: Positions, attack_maps: np.ndarray, contexts: np.ndarray, stack: np.ndarray, wholes: Bags, moves: Bags
) -> None:
    for index in range(len(contexts)):
        study(positions, index, attack_maps[index], contexts[index], stack)
        describe_position(positions, index, attack_maps[index], contexts[index], wholes.rows)
        wholes.starts[index + 1], board = wholes.rows[0], board_before(positions, index, 0)
        for listed in range(positions.starts[index], positions.starts[index + 1]):
            describe_move(board, int64(positions.moves[listed]), attack_maps[index], contexts[index], moves.rows)
            moves.starts[listed + 1] = moves.rows[0]


@kernel
def _describe_candidates(
    positions: Positions,
    chosen: tuple[np.ndarray, np.ndarray],
    attack_maps: np.ndarray,
    contexts: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray],
    quick: Bags,
    out: Bags,
) -> None:
    (candidates, owners), (then, stack), rows = chosen, scratch, out.rows
    for number, listed in enumerate(candidates):
        for row in quick.rows[quick.starts[listed] : quick.starts[listed + 1]]:
            rows[0] += 1
            rows[rows[0]] = row
        index, move = owners[listed], int64(positions.moves[listed])
        describe_candidate(positions, index, move, attack_maps[index, 0], then[0], contexts[index], stack, rows)
        out.starts[number + 1] = rows[0]


class Features:
    def __init__(self, positions: Positions) -> None:
        count = len(positions.now)
        self.positions, self.owners = positions, positions.owners
        self._studied = np.empty((count, 3), ATTACK_MAP), np.empty(count, CONTEXT)
        wholes = blank_bags(count, position_features.MOST_ROWS)
        moves = blank_bags(len(positions.moves), move_features.MOST_ROWS)
        _describe_all(positions, *self._studied, new_stack(), wholes, moves)
        self.of_positions, self.of_moves = filled(wholes), filled(moves)

    def of_candidates(self, candidates: np.ndarray) -> Bags:
        """For some of the listed moves."""
        arguments = _for_candidates(self.positions, (candidates, self.owners), self._studied, self.of_moves)
        _describe_candidates(*arguments)
        return filled(arguments[-1])


def _for_candidates(
    positions: Positions, chosen: tuple[np.ndarray, np.ndarray], studied: tuple[np.ndarray, np.ndarray], quick: Bags
) -> tuple:
    out = blank_bags(len(chosen[0]), candidate_features.MOST_ROWS)
    return positions, chosen, *studied, (np.empty(1, ATTACK_MAP), new_stack()), quick, out


def _compile_candidates() -> None:
    numbers, studied = np.zeros(1, np.int64), (np.empty((1, 3), ATTACK_MAP), np.empty(1, CONTEXT))
    positions = Positions.blank(1)
    compile_for(_describe_candidates, *_for_candidates(positions, (numbers, numbers), studied, blank_bags(1, 1)))


def compiling_candidates() -> AbstractContextManager[None]:
    """They are about half of all that a first prediction compiles."""
    return compiling_ahead(_compile_candidates, _describe_candidates)
