"""`sparring surgery`."""

from pathlib import Path
from typing import Annotated

import typer

import sparring
from sparring.cli.common import AsJson, Run, RunsGame, print_json, printable, results_only


def surgery(
    run: Run,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder for the run.")],
    game: RunsGame = None,
    added: Annotated[
        str | None, typer.Option(metavar="PLACES", help="The new numbers, such as 12,40:44, if play cannot show them.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Carry a run over to its game's larger observation, with every player acting as before."""
    with results_only():
        found = sparring.surgery(run, out, game=game, added=added)
    if as_json:
        print_json(found)
        return
    print(printable(f"{found.players} players now have {len(found.added)} more inputs, in {found.run}."))
    print("Train with that as --out, and a larger budget, to go on.")
