"""Arguments and output that the commands share."""

import contextlib
import dataclasses
import datetime
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

_LONGEST_SECONDS = 1e12  # An estimate from a run's first moments can be far longer than a timedelta holds.
PLAYER_HELP = "random, a scripted player, python:MODULE:FUNCTION, java:NAME, champion, nash:RUN, a run or an agent."
GameName = Annotated[
    str,
    typer.Argument(
        metavar="GAME",
        help="microrts[:MAP], moba, chess, openspiel:NAME, pettingzoo:MODULE, python:MODULE:FACTORY or a plug-in.",
    ),
]
Run = Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON document.")]
Force = Annotated[bool, typer.Option("--force", help="Replace an output file that sparring did not write.")]
Seed = Annotated[int, typer.Option(help="Decides everything that is drawn at random.")]
Changes = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one recipe setting. Repeatable.")
]
LimitsName = Annotated[
    str | None,
    typer.Option(metavar="NAME|FILE", help="Human limits for trained agents: none, alphastar, pro or a TOML file."),
]
Coach = Annotated[
    str | None, typer.Option(metavar="EVENT=X,...", help="Multiply events' rewards, for agents that take a coach.")
]
GameRecipe = Annotated[str | None, typer.Option(metavar="FILE", help="A recipe, for its game table.")]
RunsGame = Annotated[str | None, typer.Option(help="The run's game, if it has moved or is someone else's code.")]


def parse_changes(changes: list[str] | None) -> dict[str, Any]:
    from sparring.runs.recipe_files import parse_setting

    return dict(map(parse_setting, changes or []))


@contextlib.contextmanager
def results_only() -> Iterator[None]:
    """Send whatever a game or a bot prints to standard error, from Python or from compiled code."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


def printable(text: str) -> str:
    """File and player names are users' text: they must not break a line or steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def print_json(report: Any, *, keep_nulls: bool = True) -> None:
    fields = dataclasses.asdict(report)
    print(json.dumps({key: value for key, value in fields.items() if keep_nulls or value is not None}, indent=2))


def duration(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(min(seconds, _LONGEST_SECONDS))))


def describe_score(score: float, interval: tuple[float, float]) -> str:
    return f"{score:.3f} (95% interval {interval[0]:.3f} to {interval[1]:.3f})"


def describe_rating(row: dict[str, Any]) -> str:
    return f"{row['rating']:6.0f} ± {row['interval'][1] - row['rating']:<4.0f}"
