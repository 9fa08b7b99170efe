"""`sparring rate`."""

from pathlib import Path
from typing import Annotated

import typer

import sparring
from sparring.cli.common import AsJson, Run, RunsGame, Seed, describe_rating, print_json, results_only


def rate(
    run: Run,
    games: Annotated[int | None, typer.Option(help="First bring every pair up to this many, and store them.")] = None,
    against: Annotated[Path | None, typer.Option(metavar="RUN", help="Compare with another run's population.")] = None,
    game: RunsGame = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Print a run's ratings, Nash mixture and forgetting."""
    with results_only():
        found = sparring.rate(run, games=games, against=against, seed=seed, game=game)
    if as_json:
        print_json(found)
        return
    width = max(map(len, found.ratings))
    print(f"{'':{width}}    Elo ± 95%   Nash share")
    for name, row in sorted(found.ratings.items(), key=lambda item: -item[1]["rating"]):
        print(f"{name:{width}} {describe_rating(row)}" + (f"  {found.nash[name]:.2f}" if name in found.nash else ""))
    if found.forgetting is not None:
        print(f"The last snapshot's worst against a past self is {found.forgetting:.3f}, against {found.forgotten}.")
    if found.relative_performance is not None:
        print(f"Relative population performance against {against}: {found.relative_performance:.3f} (0.5 is parity).")
