"""A user's torch module, named python:MODULE:CLASS, as the encoder of a network."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from sparring.core.errors import SparringError
from sparring.core.parts import Grid, ObservationPart
from sparring.core.peers import Peers
from sparring.core.user_code import describe, find_callable, import_named

PREFIX = "python:"
_TRIAL_ROWS = 3
_classes: dict[str, Any] = {}


def class_named(name: str) -> Any:
    if name not in _classes:
        module, _, attribute = name.removeprefix(PREFIX).rpartition(":")
        if not (module and attribute):
            raise SparringError(f"Write a model of your own as python:MODULE:CLASS, not {name!r}.")
        return find_callable(import_named(module), attribute)
    return _classes[name]


def learn_class(_: Peers, name: str, kind: Any) -> None:
    """For a worker, which could not import a class of the running script."""
    _classes[name] = kind


def shapes_of(parts: Sequence[ObservationPart]) -> dict[str, tuple[int, ...]]:
    """As the module is given them, where a grid's channels always come first."""
    return {p.name: (p.channels, p.height, p.width) if isinstance(p, Grid) else p.shape for p in parts}


def build(name: str, parts: Sequence[ObservationPart], actions: int) -> nn.Module:
    """In evaluation mode for good: with dropout, it would learn from a policy that it never played."""
    kind = class_named(name)
    try:
        with torch.device("cpu"):
            module = kind(shapes_of(parts), actions)
    except Exception as error:
        raise SparringError(f"Making {name}(shapes, actions) failed: {describe(error)}.") from error
    if not isinstance(module, nn.Module):
        raise SparringError(f"{name} gave a {type(module).__name__}, not a torch.nn.Module.")
    return module.eval()


class Trial(NamedTuple):
    features: int  # 0 if it gives logits and a value.
    weights: int
    multiplications: int  # For one decision, in its linear layers and convolutions.


@functools.lru_cache(4)
def _tried(name: str, kind: Any, parts: tuple[ObservationPart, ...], actions: int) -> Trial:
    with torch.random.fork_rng([]):
        module, counts = build(name, parts, actions), []
    for layer in module.modules():
        if isinstance(layer, nn.Linear | nn.Conv1d | nn.Conv2d):
            layer.register_forward_hook(lambda own, _, out: counts.append(out.numel() * own.weight[0].numel()))
    try:
        found = module({key: torch.ones(_TRIAL_ROWS, *shape) for key, shape in shapes_of(parts).items()})
    except Exception as error:
        raise SparringError(f"{name} failed on an observation of {shapes_of(parts)}: {describe(error)}.") from error
    shapes = [tuple(getattr(each, "shape", ())) for each in (found if isinstance(found, tuple) else [found])]
    sizes = sum(weights.numel() for weights in module.parameters()), sum(counts) // _TRIAL_ROWS
    if isinstance(found, Tensor) and found.dim() == 2 and len(found) == _TRIAL_ROWS:
        return Trial(found.shape[1], *sizes)
    if shapes in ([(_TRIAL_ROWS, actions), (_TRIAL_ROWS, *last)] for last in ((), (1,))):
        return Trial(0, *sizes)
    raise SparringError(
        f"{name} must return features [N, any], or logits [N, {actions}] and a value [N]. "
        f"For N = {_TRIAL_ROWS} it returned {' and '.join(map(str, shapes))}."
    )


def tried(name: str, parts: tuple[ObservationPart, ...], actions: int) -> Trial:
    """Run it once, to check it and to find out what it gives."""
    return _tried(name, class_named(name), parts, actions)
