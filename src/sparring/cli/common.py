"""Arguments and output that the commands share."""

import dataclasses
import json
from typing import Annotated, Any

import typer

GameName = Annotated[str, typer.Argument(metavar="GAME", help="Such as microrts, microrts:16x16 or microrts:MAP.xml.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON document.")]


def print_json(report: Any) -> None:
    print(json.dumps(dataclasses.asdict(report), indent=2))


def describe_score(score: float, interval: tuple[float, float]) -> str:
    return f"{score:.3f} (95% interval {interval[0]:.3f} to {interval[1]:.3f})"
