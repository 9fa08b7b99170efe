"""One step of learning from people's moves, for the imitation loop."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from sparring.chess.model.conditions import BASE, CLOCK, OPPONENT_RATING, RATING, conditions_at
from sparring.chess.model.network import BLUNDERS, OUTCOME, PLAYED_SOON, STANDING, HumanNetwork
from sparring.chess.model.shortlist import Sampling
from sparring.chess.model.torch_operations import TorchOperations
from sparring.chess.rules.blunders import blundered, chances
from sparring.chess.rules.features import Features
from sparring.chess.rules.games import Games
from sparring.chess.rules.positions import REMEMBERED, positions_at
from sparring.chess.training.settings import HumanRecipe
from sparring.core.peers import Peers
from sparring.learning.imitation_loop import Round, SupervisedLearner
from sparring.learning.optimiser import Optimiser
from sparring.models.devices import use_one_core

_BATCHES_PER_ROUND, _FEWEST_BATCHES_PER_EPOCH = 16, 50
_THINNED_PLIES = 8  # Most games share these, so they are learned from less often.
# How often each input is hidden, so that the model is sound without it.
_HIDE_ALL, _HIDE_PAST, _CUT_PAST, _HIDE_RATINGS, _HIDE_OPPONENT, _HIDE_PACE, _HIDE_CLOCK = (
    0.03, 0.06, 0.03, 0.02, 0.04, 0.08, 0.2
)  # fmt: skip
# Weights in the loss, beside 1 for the move. A game has only one outcome, which a larger weight would memorise.
_FIRST_PASS, _SOON, _BLUNDER, _STANDING, _OUTCOME = 0.4, 0.15, 0.5, 1.0, 0.03
_SOON_TURNS = 3


class HumanModelLearner(SupervisedLearner[tuple[np.ndarray, int]]):
    """Its part of a batch is some plies, and a seed for what is hidden of them."""

    def __init__(
        self,
        peers: Peers,
        games: Games,
        taught: np.ndarray,
        recipe: HumanRecipe,
        start: Mapping[str, np.ndarray] | None,
    ) -> None:
        use_one_core()
        self._games, self._recipe, learning = games, recipe, recipe.learning
        self._do = TorchOperations(torch.device(peers.device))
        self._weights = {
            name: self._do.array(values.copy()).requires_grad_()
            for name, values in sorted((start or recipe.network.untrained(recipe.seed)).items())
        }
        matrices = recipe.network.matrices()
        self._network = HumanNetwork(recipe.network, self._weights, self._do)
        others = {name: values for name, values in self._weights.items() if name not in matrices}
        optimiser = Optimiser(
            others | {name: self._weights[name] for name in matrices},
            peers,
            max_norm=2.0,
            weight_decay=learning.weight_decay,
            matrices=list(matrices),
            matrix_pace=learning.matrix_rate / learning.rate,
        )
        super().__init__(peers, optimiser, learning.rate)
        self._batch = min(learning.batch, max(32, len(taught) // _FEWEST_BATCHES_PER_EPOCH))
        self._plies, self._epoch = len(taught), -1
        self._own = self._order = taught[peers.rank :: peers.count]
        torch.autograd.grad(self._losses((taught[:2], 0))[0], list(self._weights.values()))  # Compile before the clock.

    def weights(self) -> dict[str, np.ndarray]:
        return {name: self._do.numpy(values) for name, values in self._weights.items()}

    def load_round(self, seen: int, seed: int) -> Round:
        peers, (epoch, start) = self._peers, divmod(seen, self._plies)
        if epoch != self._epoch:
            self._epoch, self._order = epoch, np.random.default_rng([self._recipe.seed, epoch]).permutation(self._own)
        end, random = (
            min(start + _BATCHES_PER_ROUND * self._batch, self._plies),
            np.random.default_rng([seed, peers.rank]),
        )
        offered = self._order[slice(*(-(-(edge - peers.rank) // peers.count) for edge in (start, end)))]
        uniform = random.random(len(offered))
        kept = offered[_THINNED_PLIES * (uniform - uniform.min(initial=1)) < self._games.locate(offered)[1] + 1]

        def split(count: int) -> list[tuple[np.ndarray, int] | None]:
            return [
                (part, int(random.integers(1 << 62))) if len(part) else None for part in np.array_split(kept, count)
            ]

        return self._begin_round(end - start, len(kept), self._batch, split)

    def _inputs(self, game: np.ndarray, ply: np.ndarray, random: np.random.Generator) -> tuple[Features, np.ndarray]:
        positions, conditions = positions_at(self._games, game, ply), conditions_at(self._games, game, ply)
        uniform, everything = random.random((6, len(game))), random.random(len(game)) < _HIDE_ALL
        cut = uniform[0] < _CUT_PAST
        positions.known[cut] = random.integers(np.minimum(ply[cut], REMEMBERED) + 1)
        positions.known[everything | (uniform[1] < _HIDE_PAST)] = 0
        conditions[everything | (uniform[2] < _HIDE_RATINGS), RATING:BASE] = np.nan
        conditions[uniform[3] < _HIDE_OPPONENT, OPPONENT_RATING] = np.nan
        conditions[everything | (uniform[4] < _HIDE_PACE), BASE:] = np.nan
        conditions[uniform[5] < _HIDE_CLOCK, CLOCK] = np.nan
        return Features(positions), conditions

    def _losses(self, part: tuple[np.ndarray, int]) -> tuple[Tensor, Tensor]:
        games, index, random, do = self._games, part[0], np.random.default_rng(part[1]), self._do
        game, ply = games.locate(index)
        features, conditions = self._inputs(game, ply, random)
        played = features.positions.find(games.moves[index])
        out = self._network(features, conditions, Sampling(played, random))
        soon = np.zeros(len(features.owners))
        for plies in range(2, 2 * _SOON_TURNS + 1, 2):
            later = np.where(
                ply + plies < games.headers["plies"][game], games.moves.take(index + plies, mode="clip"), 0
            )
            soon[features.positions.find(later)] = 1
        soon[played] = np.nan
        blunders, result = blundered(games, game, ply), games.headers["result"][game]
        outcome = 2 * np.where(games.colour(game, ply), 1 - result, result)[:, None] == np.arange(3)
        move_loss = -do.take(out.log_chances, played).sum()
        loss = (
            move_loss
            - _FIRST_PASS * do.take(out.first_pass, played).sum()
            + _SOON * self._binary(out.of_moves[:, PLAYED_SOON] - 3, soon)
            + _BLUNDER * self._binary(do.take(out.of_moves, played)[:, BLUNDERS], blunders)
            + _BLUNDER * self._binary(out.blunder, blunders)
            + _STANDING * self._binary(out.of_positions[:, STANDING], chances(games, game, ply)[0])
            - _OUTCOME * (out.of_positions[:, OUTCOME].log_softmax(1) * do.array(outcome)).sum()
        )
        return loss / len(index), move_loss / len(index)

    def _binary(self, logits: Tensor, targets: np.ndarray) -> Tensor:
        """Summed over the targets that are not NaN."""
        known, wanted = (
            self._do.array(part.astype(np.float32)) for part in (~np.isnan(targets), np.nan_to_num(targets))
        )
        return binary_cross_entropy_with_logits(logits, wanted, known, reduction="sum")
