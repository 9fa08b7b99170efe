"""The `compute` table of a recipe."""

from typing import Annotated, Literal

from pydantic import Field

from sparring.core.settings import Settings


class Compute(Settings):
    threads: Annotated[int, Field(ge=1, le=256)] | None = None  # The cores to use, with a worker on each.
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    lag: Annotated[int, Field(ge=0, le=1)] = 0  # It has no effect, but stored runs and users' recipes have it.
