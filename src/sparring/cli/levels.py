"""`sparring levels`."""

from pathlib import Path
from typing import Annotated

import typer

import sparring
from sparring.cli.common import AsJson, Run, RunsGame, Seed, describe_rating, print_json, results_only


def levels(
    run: Run,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder for the agents.")],
    count: Annotated[int, typer.Option(help="How many levels.")] = 5,
    games: Annotated[int, typer.Option(help="For each pair, in the final measurement.")] = 200,
    game: RunsGame = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Pick agents of evenly spaced strength from a run, for difficulty settings."""
    with results_only():
        found = sparring.levels(run, count, out, games=games, seed=seed, game=game)
    if as_json:
        print_json(found)
        return
    for row in found.levels:
        score = row["score_against_previous"]
        beats = "" if score is None else f"; scores {score:.3f} against the level below"
        print(
            f"{row['agent']}  Elo {describe_rating(row)} {row['source']} at temperature {row['temperature']:g}{beats}"
        )
