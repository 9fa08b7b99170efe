"""The `compute` table of a recipe."""

from typing import Annotated, Literal

from pydantic import Field

from sparring.core.settings import Settings


class Compute(Settings):
    # The cores to use on each machine, with a worker process on each. By default, all the usable ones.
    threads: Annotated[int, Field(ge=1, le=256)] | None = None
    # `cpu`, `cuda` or `mps`. `auto` takes a CUDA device for a large network.
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    # `float32` or `bfloat16`, for the dense hidden layers in training. `auto` takes bfloat16 where the hardware has it.
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    # It has no effect, since experience is never out of date. Stored runs and users' recipes have it.
    lag: Annotated[int, Field(ge=0, le=1)] = 0
