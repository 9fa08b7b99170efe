"""The `compute` table of a recipe."""

from typing import Annotated, Literal

from pydantic import Field

from sparring.core.settings import Settings


class Compute(Settings):
    threads: Annotated[int, Field(ge=1, le=256)] | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    lag: Annotated[int, Field(ge=0, le=1)] = 0
