"""`sparring match`."""

import itertools
from pathlib import Path
from typing import Annotated

import typer

import sparring
from sparring.cli.common import AsJson, GameName, describe_score, print_json
from sparring.cli.progress import ProgressDisplay

_PLAYER = "random, a scripted player, java:NAME, champion, or the folder of a run or an agent."


def match(
    game: GameName,
    a: Annotated[str, typer.Argument(metavar="A", help=_PLAYER)],
    b: Annotated[str, typer.Argument(metavar="B", help="Another player.")],
    games: Annotated[int, typer.Option(help="How many. Seats alternate.")] = 100,
    record: Annotated[Path | None, typer.Option(metavar="DIR", help="Add recordings to this folder.")] = None,
    slips: Annotated[float, typer.Option(help="The share of actions that go astray, for more varied demos.")] = 0.0,
    seed: Annotated[int, typer.Option(help="Decides the openings and the agents' choices.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Play A against B, and print A's score."""
    played = itertools.count(1)
    with ProgressDisplay() as display:

        def count_game() -> None:
            so_far = next(played)
            display.show(so_far / games, f"{so_far} of {games} games")

        report = sparring.match(game, a, b, games=games, seed=seed, record=record, slips=slips, on_game=count_game)
    if as_json:
        print_json(report)
        return
    print(f"{report.a} scores {describe_score(report.score, report.interval)} against {report.b} on {report.game}.")
    print(
        f"{report.wins} wins, {report.draws} draws and {report.losses} losses. {report.distinct} of the {report.games} "
        f"games were distinct; they lasted {report.game_seconds:.0f} game seconds on average."
    )
    for path in report.recordings:
        print(f"Recorded in {path}")
