"""Run the published Maia-1 networks in torch, from their `.pb.gz` files. Only the policy is computed."""

import gzip
import re
import zlib
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet
from torch import Tensor
from torch.nn.functional import conv2d, linear

from sparring.chess.model.operations import Groups, Operations
from sparring.chess.model.predictions import Guesses, guesses_from
from sparring.chess.rules.games import Games
from sparring.chess.rules.leela_inputs import PLANES, input_planes, policy_indices
from sparring.chess.rules.positions import positions_at
from sparring.core.errors import SparringError

_MOST_BYTES = 1 << 28
_POLICY_PLANES = 80
# Field numbers in Leela's weights file.
_WEIGHTS, _INPUT, _RESIDUAL, _POLICY, _FIRST_POLICY = 10, 1, 2, 3, 11


def _fields(message: bytes) -> dict[int, list[Any]]:
    found = defaultdict(list)
    for field in UnknownFieldSet(Empty.FromString(message)):
        found[field.field_number].append(field.data)
    return dict(found)


def _tensors(message: bytes) -> dict[int, Tensor]:
    """Each is stored as 16-bit steps between its least and greatest value."""
    found = {}
    for number, (layer,) in _fields(message).items():
        if 3 in (parts := _fields(layer)):
            low, high = np.array([parts.get(field, [0])[0] for field in (1, 2)], np.uint32).view(np.float32)
            found[number] = torch.from_numpy(
                low + (high - low) / np.float32(0xFFFF) * np.frombuffer(parts[3][0], "<u2")
            )
    return found


def _convolution(message: bytes, inputs: int) -> tuple[Tensor, Tensor]:
    """With its batch normalisation folded in."""
    parts = _tensors(message)
    weights = parts[1].reshape(-1, inputs, 3, 3)
    bias = parts.get(2, torch.zeros(len(weights)))
    if 3 in parts:
        scale = parts.get(5, 1) / (parts[4] + 1e-5).sqrt()
        weights, bias = weights * scale[:, None, None, None], (bias - parts[3]) * scale + parts.get(6, 0)
    return weights.contiguous(memory_format=torch.channels_last), bias


class Maia:
    def __init__(self, path: Path) -> None:
        self.name = path.name.removesuffix(".gz").removesuffix(".pb")
        named = re.search(r"(?<!\d)\d{2}00(?!\d)", self.name)
        self.rating = int(named[0]) if named else None  # The bin that it was trained on.
        try:
            with gzip.open(path) as file:
                content = file.read(_MOST_BYTES)
            self._build(_fields(_fields(content)[_WEIGHTS][0]))
            self._logits(torch.zeros(1, PLANES, 8, 8)).reshape(64 * _POLICY_PLANES)
        except (
            gzip.BadGzipFile,
            EOFError,
            zlib.error,
            DecodeError,
            KeyError,
            ValueError,
            TypeError,
            RuntimeError,
        ) as error:
            raise SparringError(f"{path} is not a Maia-1 network. Score other Leela networks with --engine.") from error

    def _build(self, fields: dict[int, list[Any]]) -> None:
        self._input = _convolution(fields[_INPUT][0], PLANES)
        width = len(self._input[1])
        self._blocks = [
            (_convolution(block[1][0], width), _convolution(block[2][0], width), _tensors(block[3][0]))
            for block in map(_fields, fields[_RESIDUAL])
        ]
        self._policy = [_convolution(fields[number][0], width) for number in (_FIRST_POLICY, _POLICY)]

    @torch.inference_mode()
    def _logits(self, planes: Tensor) -> Tensor:
        board = conv2d(planes.contiguous(memory_format=torch.channels_last), *self._input, padding=1).relu_()
        for first, second, excite in self._blocks:
            change = conv2d(conv2d(board, *first, padding=1).relu_(), *second, padding=1)
            squeezed = linear(change.mean((2, 3)), excite[1].reshape(len(excite[2]), -1), excite[2]).relu_()
            gate, bias = linear(squeezed, excite[3].reshape(len(excite[4]), -1), excite[4])[..., None, None].chunk(2, 1)
            board = change.mul_(gate.sigmoid()).add_(bias).add_(board).relu_()
        return conv2d(conv2d(board, *self._policy[0], padding=1).relu_(), *self._policy[1], padding=1).flatten(1)

    def guess(self, games: Games, plies: np.ndarray) -> Guesses:
        torch.set_num_threads(1)  # Callers give each core its own batch.
        game, ply = games.locate(plies)
        positions = positions_at(games, game, ply)
        logits = self._logits(torch.from_numpy(input_planes(games, game, ply))).numpy()
        legal = Groups(positions.owners, positions.starts)
        log_chances = Operations().log_softmax(logits[legal.owners, policy_indices(positions)], legal)
        return guesses_from(positions, log_chances, games.moves[plies], np.full(len(plies), np.nan))
