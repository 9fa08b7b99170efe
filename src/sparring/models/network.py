"""The general model: encoders, ReLU layers, a core and heads, as its `Architecture` says."""

import contextlib
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from sparring.agents.architecture import Architecture, Convolution, Transformer, UsersModule
from sparring.core.parts import SEAT, Candidates, Choice, EntityList, Grid, Vector, places_of
from sparring.models import users_module
from sparring.models.convolution import GridEncoder
from sparring.models.critic import Critic
from sparring.models.heads import NestedChoice, OrderedHeads, decide_at_once
from sparring.models.lstm import memories_along, remember
from sparring.models.protocol import Chooser, Inputs, Model, Outputs
from sparring.models.sparse_layers import chosen_outputs, sparse_affine
from sparring.models.transformer import Encoded, EntityEncoder, ListEncoder

# By the modules in a weight's name. Outputs and optional parts start nearly silent, so they slow no first learning.
_QUIET = {"head", "win", "condition", "skill", "recall", "query", "score", "score_extra", "second", "place"}
_QUIET_NAMES = ("entities.summarise", "entities.read_map")
_BEFORE_RELU = {"weights", "embed", "convolve", "stem", "first", "refine"}


class _Seen(NamedTuple):
    features: Tensor  # Before the core.
    items: dict[str, Tensor]  # The embeddings of each grid's cells and each list's rows.
    entities: Encoded | None
    answer: Tensor | None  # The logits and the value of a user's module that gives those.


class Network(Model):
    condition: nn.Parameter
    skill: nn.Parameter
    input_mean: Tensor
    input_scale: Tensor

    def __init__(self, architecture: Architecture, *, bfloat16: bool = False) -> None:
        """The weights mean nothing until they are initialised or loaded. Checkpoints rely on their order."""
        super().__init__()
        self.architecture, self._half_precision = architecture, bfloat16
        self._flat, self._places = architecture.flat_places, places_of(architecture.parts)
        self._encoded = [part for part in architecture.parts if architecture.is_encoded(part)]
        self._has_flat_head, self._users = architecture.has_flat_head, architecture.encoder(UsersModule)
        self._entity_parts, self._has_seats = architecture.entities, Vector(SEAT, 2) in architecture.observation
        shapes, hidden = architecture.shapes(), architecture.hidden
        self.weights = nn.ParameterList(torch.empty(shapes[f"weights.{layer}"]) for layer in range(len(hidden)))
        self.biases = nn.ParameterList(torch.empty(width) for width in hidden)
        self.head = nn.Linear(hidden[-1], shapes["head.weight"][0])
        for name in ("condition", "skill"):
            if name in shapes:
                self.register_parameter(name, nn.Parameter(torch.empty(shapes[name])))
        if "input_scale" in shapes:
            self.register_buffer("input_mean", torch.zeros(shapes["input_mean"]))
            self.register_buffer("input_scale", torch.ones(shapes["input_scale"]))
        if self._entity_parts:
            self.entities = EntityEncoder(self._entity_parts, hidden[0], hidden[-1])
        if architecture.core:
            self.lstm = nn.LSTM(hidden[-1], architecture.core.size, batch_first=True)
            self.recall = nn.Linear(architecture.core.size, hidden[-1], bias=False)
        if architecture.win_head:
            self.win = nn.Linear(hidden[-1], 1)
        self.encoders = nn.ModuleList([] if self._users else map(self._encoder_for, self._encoded))
        if self._users:
            self.users = users_module.build(self._users.name, architecture.parts, architecture.actions)
            self.read_users = nn.Linear(self._users.features, hidden[0], bias=False) if self._users.features else None
        first = architecture.action[0] if architecture.action else None
        self.nested = (
            NestedChoice(first.paths, hidden[-1]) if self._has_flat_head and isinstance(first, Choice) else None
        )
        z_size = architecture.strategy_size * architecture.in_order
        self.remind = nn.Linear(z_size, hidden[-1], bias=False) if z_size else None
        if not self._has_flat_head:
            widths = {part.name: encoder.width for part, encoder in zip(self._encoded, self.encoders, strict=False)}
            self.heads = OrderedHeads(architecture, widths)  # type: ignore[arg-type]

    def _encoder_for(self, part: object) -> nn.Module:
        architecture, outputs = self.architecture, self.architecture.hidden[0]
        if isinstance(part, Grid) and (convolution := architecture.encoder(Convolution)):
            is_pointed_at = any(getattr(other, "into", None) == part.name for other in architecture.action)
            return GridEncoder(part, convolution, outputs, 1 + self._has_seats, is_pointed_at)
        shape = architecture.encoder(Transformer)
        assert isinstance(part, EntityList) and shape
        return ListEncoder(part.features, shape.width, shape.layers * (not isinstance(part, Candidates)), outputs)

    @classmethod
    def holding(cls, architecture: Architecture, weights: dict[str, np.ndarray], *, bfloat16: bool = False) -> Self:
        """Shares the arrays, and allocates nothing before their shapes are checked. A user's module gets copies."""
        is_users = architecture.encoder(UsersModule) is not None
        with torch.random.fork_rng([]) if is_users else torch.device("meta"):
            network = cls(architecture, bfloat16=bfloat16)
        network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()}, assign=not is_users)
        return network

    @torch.no_grad()
    def initialise(self, seed: int) -> Self:
        """A user's module keeps the weights that it made."""
        generator = torch.Generator().manual_seed(seed)
        for name, parameter in self.named_parameters():
            modules = set(name.split("."))
            if name.startswith("users.") or not parameter.numel():
                continue
            if parameter.dim() == 1:
                parameter.zero_()
                continue
            inputs = len(parameter) if name.startswith("weights.") else parameter[0].numel()
            inputs = 2 if name.startswith("heads.") and "embed" in modules else inputs  # One row is looked up.
            is_quiet = modules & _QUIET or name.startswith(_QUIET_NAMES)
            gain = 2 if modules & _BEFORE_RELU else 1
            parameter.normal_(std=0.01 if is_quiet else (gain / inputs) ** 0.5, generator=generator)
        return self

    def critic(self, values: int, seed: int) -> Critic:
        return Critic(self.architecture, self.scaled_layer, values, seed)

    def scaled_layer(
        self, observation: Tensor, weight: Tensor, bias: Tensor, places: list[slice] | None = None
    ) -> Tensor:
        """A layer on an observation, or on some places in it, scaled as this network scales it."""

        def some(values: Tensor) -> Tensor:
            return values if places is None else torch.cat([values[..., place] for place in places], -1)

        if (scale := self.architecture.observation_scale) is not None:
            return sparse_affine(some(observation), weight, bias, scale)
        # The mean goes into the bias, so that the zeros stay zeros.
        weight = weight * some(self.input_scale)[:, None]
        return sparse_affine(some(observation), weight, bias - some(self.input_mean) @ weight, 1.0)

    def _part(self, observation: Tensor, name: str, shape: tuple[int, ...], channels_last: bool = False) -> Tensor:
        """Scaled but not centred, so that zeros still mean that nothing is there."""
        place, scale = self._places[name], self.architecture.observation_scale
        values = (observation[:, place].float() * (self.input_scale[place] if scale is None else scale)).unflatten(
            1, shape
        )
        return values.permute(0, 3, 1, 2) if channels_last else values

    def _see(self, inputs: Inputs) -> _Seen:
        architecture, observation = self.architecture, inputs.observation
        (weight, bias), *later = zip(self.weights, self.biases, strict=True)
        if self._flat:
            hidden = self.scaled_layer(observation, weight, bias, self._flat if self._encoded else None)
        else:
            hidden = bias.expand(observation.shape[0], -1)
        if inputs.bias is not None:
            hidden = hidden + inputs.bias
        if inputs.condition is not None and inputs.condition.shape[1]:
            hidden = torch.addmm(hidden, inputs.condition, self.condition[: inputs.condition.shape[1]])
        parts = {
            p.name: self._part(observation, p.name, p.shape, getattr(p, "channels_last", False)) for p in self._encoded
        }
        context, items, entities, answer = hidden, {}, None, None
        seat = observation[:, self._places[SEAT]].float() if self._has_seats else None
        with self._precision(hidden):
            for name, encoder in zip(parts, self.encoders, strict=False):
                summary, items[name] = encoder(parts[name], context, seat)
                hidden, items[name] = hidden + summary, items[name].float()
        if self._users and self.read_users is not None:
            hidden = hidden + self.read_users(self.users(parts))
        elif self._users:
            hidden, answer = hidden.clone(), torch.column_stack(self.users(parts))
        if self._entity_parts:
            entities = self.entities(
                observation[:, architecture.observation_size :], architecture.observation_scale or 1
            )
            hidden = hidden + entities.summary
        hidden = hidden.relu_()
        with self._precision(hidden):
            for weight, bias in later:
                hidden = torch.addmm(bias, hidden, weight).relu_()
        # The rest stays in full precision: importance ratios are small differences of logits.
        return _Seen(hidden.float(), items, entities, answer)

    def _precision(self, like: Tensor) -> contextlib.AbstractContextManager:
        return torch.autocast(like.device.type, torch.bfloat16) if self._half_precision else contextlib.nullcontext()

    def forward(self, inputs: Inputs, chooser: Chooser, temperature: float | Tensor = 1.0) -> Outputs:
        seen, memory = self._see(inputs), None
        features = seen.features
        if self.architecture.core:
            recalled, memory = remember(self.lstm, features, inputs.memory, inputs.lengths)
            features = features + self.recall(recalled)
        if self.remind is not None and inputs.condition is not None and inputs.condition.shape[1]:
            # As in AlphaStar, z reaches the heads directly. Through the trunk alone it is learned far more slowly.
            features = features + self.remind(inputs.condition[:, : self.remind.in_features])
        if self._has_flat_head:
            logits, value = self._flat_head(features, seen, inputs)
            decided = decide_at_once(logits, inputs, self.architecture.heads, chooser, temperature)
        else:
            decided, value = self.heads(features, seen.items, inputs.mask, chooser, temperature), self.head(features)
        # The estimate only reads the features, so that it cannot change how the agent plays.
        win = self.win(features.detach()).squeeze(1) if self.architecture.win_head else None
        return Outputs(*decided, value.squeeze(1), memory, win, features)

    def _flat_head(self, features: Tensor, seen: _Seen, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Logits shaped like the mask, and the value."""
        actions = self.architecture.actions
        if inputs.options is None:
            both = self.head(features) if seen.answer is None else self.head(features) + seen.answer
        else:
            wanted = nn.functional.pad(inputs.options, (0, 1), value=actions)
            both = chosen_outputs(features, self.head.weight, self.head.bias, wanted)
        logits, value = both.split([both.shape[1] - 1, 1], dim=1)
        if seen.entities and self._entity_parts and self._entity_parts.pointer:
            logits = logits + self.entities.point(features, seen.entities, actions)
        return logits if self.nested is None else self.nested(features, logits, inputs.mask), value

    @torch.no_grad()
    def memories(self, inputs: list[Inputs], lengths: np.ndarray, start: Tensor | None) -> Tensor:
        return memories_along(self.lstm, torch.cat([self._see(some).features for some in inputs]), lengths, start)
