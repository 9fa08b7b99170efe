"""`sparring export`."""

from pathlib import Path
from typing import Annotated

import typer

import sparring
from sparring.cli.common import AsJson, Seed, print_json, printable, results_only


def export(
    player: Annotated[str, typer.Argument(metavar="PLAYER", help="A run, an agent, or champion.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    game: Annotated[
        str | None, typer.Option(help="For a champion, or if the agent's game is someone else's code.")
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Write an agent as ONNX, with test vectors, for use without Python."""
    with results_only():
        found = sparring.export(player, out, game=game, seed=seed)
    if as_json:
        print_json(found)
        return
    print(printable(f"{found.model} takes {', '.join(found.inputs)} and gives {', '.join(found.outputs)}."))
    print(f"On its test vectors, the probabilities are within {found.largest_difference:.1g} of torch's.")
    if found.limits:
        from sparring.core.limits import Limits, in_words

        if limits := in_words(Limits.model_validate(found.limits)):
            print(f"It was trained under limits, and plays as it should only if your program enforces them: {limits}.")
