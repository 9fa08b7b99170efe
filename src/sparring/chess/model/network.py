"""The network. A cheap first pass scores every legal move. A second compares the few that people might play."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from sparring.chess.model.conditions import INPUTS, as_inputs
from sparring.chess.model.operations import Array, Groups, Operations
from sparring.chess.model.shortlist import Sampling, Shortlist, shortlist_of
from sparring.chess.rules.features import CANDIDATE_ROWS, MOVE_ROWS, POSITION_ROWS, Features
from sparring.core.settings import Settings

Width = Annotated[int, Field(ge=8, le=2048)]
_OF_MOVE = PLAYED, BLUNDERS, PLAYED_SOON = range(3)
OUTCOME, STANDING, BLUNDER_NEXT, _OF_POSITION = slice(0, 3), 3, 4, 5
_ROW_SCALE, _HEAD_SCALE = 0.2, 0.05  # So that one learning rate suits tables and output layers.
# Predicting cannot sample the lesser candidates as training does, so it weighs fewer.
_CHOOSIER = 2.4


class Shape(Settings):
    # The width of a position's embedding.
    position: Width = 192
    # The width of the first pass, which scores every legal move.
    move: Width = 48
    # The width of a candidate move's embedding.
    candidate: Width = 128
    # The width inside each block.
    hidden: Width = 128
    # The blocks that compare candidates with each other.
    blocks: Annotated[int, Field(ge=1, le=32)] = 3
    # In training, a move is a candidate if the first pass gives it this probability. Predicting asks 2.4 times as much.
    least_chance: Annotated[float, Field(ge=0.002, le=0.2)] = 0.005

    def tables(self) -> dict[str, tuple[int, int]]:
        return {
            "positions": (POSITION_ROWS, self.position),
            "moves": (MOVE_ROWS, self.move),
            "candidates": (CANDIDATE_ROWS, self.candidate),
            "conditions": (INPUTS, self.position),
            "priors": (2, self.candidate),
        }

    def matrices(self) -> dict[str, tuple[int, int]]:
        whole, move, candidate = self.position, self.move, self.candidate
        found = {"glance.bias": (whole, move), "glance.query": (whole, move), "glance.hidden": (move, move)}
        found |= {"weigh.bias": (whole, candidate), "weigh.scale": (whole, candidate), "last.pool": (candidate, whole)}
        layers = {"first": (whole, whole), "last": (whole, whole // 2)}
        for block in range(self.blocks):
            found |= {f"{block}.pool": (candidate, whole), f"{block}.bias": (whole, self.hidden)}
            layers[str(block)] = (candidate, self.hidden)
        for name, (width, hidden) in layers.items():
            found |= {f"{name}.gate": (width, hidden), f"{name}.value": (width, hidden), f"{name}.out": (hidden, width)}
        return found

    def heads(self) -> dict[str, tuple[int, int]]:
        found = {"glance.head": (self.move, len(_OF_MOVE)), "weigh.head": (self.candidate, len(_OF_MOVE))}
        found |= {f"{block}.attention": (self.candidate, 1) for block in range(self.blocks)}
        return found | {"last.head": (self.position, _OF_POSITION)}

    def untrained(self, seed: int) -> dict[str, np.ndarray]:
        random = np.random.default_rng(seed)
        weights = {name: random.normal(0, 0.1, size) for name, size in self.tables().items()}
        for name, size in self.matrices().items():
            gain = 0.1 if name.endswith(("out", "query", "scale")) else 0.5
            weights[name] = random.normal(0, gain * size[0] ** -0.5, size)
        weights |= {name: np.zeros(size) for name, size in self.heads().items()}
        weights["glance.head"] = random.normal(0, 3, weights["glance.head"].shape)
        return {name: values.astype(np.float32) for name, values in weights.items()}


class Outputs(NamedTuple):
    log_chances: Array  # Of each legal move.
    first_pass: Array  # The same, before candidates are weighed.
    of_moves: Array  # Logits: PLAYED, BLUNDERS if played, and PLAYED_SOON if not now.
    of_positions: Array  # Logits of the mover's OUTCOME (loss, draw, win) and of the engine's verdict, STANDING.
    blunder: Array  # The logit that the next move is one.


class HumanNetwork:
    def __init__(self, shape: Shape, weights: Mapping[str, Array], operations: Operations) -> None:
        self._shape, self._weights, self._do = shape, weights, operations

    def __call__(self, features: Features, conditions: np.ndarray, sampling: Sampling | None = None) -> Outputs:
        do, weights, legal = self._do, self._weights, Groups(features.owners, features.positions.starts)
        whole = do.embed(weights["positions"], features.of_positions)
        whole = _ROW_SCALE * (whole + do.array(as_inputs(conditions)) @ weights["conditions"])
        whole = whole + self._layer("first", do.normalise(whole))
        context = do.normalise(whole)
        of_moves = self._first_pass(features, context)
        first_pass = do.log_softmax(of_moves[:, PLAYED], legal)
        least_chance = self._shape.least_chance * (1 if sampling else _CHOOSIER)
        shortlist = shortlist_of(do.numpy(first_pass), legal, least_chance, sampling)
        changes, whole = self._weigh(features, shortlist, whole, context)
        of_moves = do.add_at(of_moves, shortlist.candidates, changes)
        log_chances = do.log_softmax(of_moves[:, PLAYED] + do.array(shortlist.corrections), legal)
        whole = whole + self._layer("last", do.normalise(whole))
        of_positions = do.normalise(whole) @ weights["last.head"] * _HEAD_SCALE
        # The odds of a blunder, summed over the moves that might be played; then a correction from the position.
        chances = np.exp(do.numpy(log_chances).clip(-30))
        chances[shortlist.forced] = 0
        odds = do.exp(of_moves[:, BLUNDERS].clip(-15, 15))
        sound = do.array(chances) / (1 + odds)
        blunder = do.log(do.total(sound * odds, legal) / do.total(sound, legal)) + of_positions[:, BLUNDER_NEXT]
        return Outputs(log_chances, first_pass, of_moves, of_positions, blunder)

    def _layer(self, name: str, rows: Array, bias: tuple[Array, np.ndarray] | None = None) -> Array:
        """A bias is a row for each position, and the position of each of `rows`."""
        gate, value = rows @ self._weights[f"{name}.gate"], rows @ self._weights[f"{name}.value"]
        hidden = self._do.gated(gate, value, *bias) if bias else self._do.relu(gate) * value
        return hidden @ self._weights[f"{name}.out"]

    def _first_pass(self, features: Features, context: Array) -> Array:
        do, weights = self._do, self._weights
        moves = do.embed(weights["moves"] * _ROW_SCALE, features.of_moves)
        hidden = do.relu(moves + do.take(context @ weights["glance.bias"], features.owners))
        hidden = do.relu(hidden @ weights["glance.hidden"]) + moves * do.take(
            1 + context @ weights["glance.query"], features.owners
        )
        return hidden @ (weights["glance.head"] * (2 * _HEAD_SCALE))

    def _weigh(self, features: Features, shortlist: Shortlist, whole: Array, context: Array) -> tuple[Array, Array]:
        """What to add to the candidates' logits, and the position's vector once it has attended to them."""
        do, weights, (candidates, among, prior, voice) = self._do, self._weights, shortlist[:4]
        rows = do.embed(weights["candidates"], features.of_candidates(candidates))
        rows = rows + do.array(np.stack([prior + 2.5, 4 * np.exp(prior)], 1)) @ weights["priors"]
        scale = _ROW_SCALE * (1 + context @ weights["weigh.scale"])
        rows = do.modulated(rows, scale, context @ weights["weigh.bias"], among.owners)
        for block in range(self._shape.blocks):
            normal = do.normalise(rows)
            interest = (normal @ weights[f"{block}.attention"])[:, 0] * _HEAD_SCALE + do.array(voice)
            whole = whole + self._pooled(normal, interest, among) @ weights[f"{block}.pool"]
            bias = do.normalise(whole) @ weights[f"{block}.bias"], among.owners
            rows = rows + self._layer(str(block), normal, bias)
        normal = do.normalise(rows)
        changes = normal @ weights["weigh.head"] * _HEAD_SCALE
        favour = do.array(voice + do.numpy(changes)[:, PLAYED])
        return changes, whole + self._pooled(normal, favour, among) @ weights["last.pool"]

    def _pooled(self, rows: Array, logits: Array, groups: Groups) -> Array:
        return self._do.total(rows * self._do.exp(self._do.log_softmax(logits, groups))[:, None], groups)
