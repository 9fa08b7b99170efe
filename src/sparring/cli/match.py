"""`sparring match`."""

import itertools
from pathlib import Path
from typing import Annotated

import typer

import sparring
from sparring.cli.common import (
    PLAYER_HELP,
    AsJson,
    Changes,
    Coach,
    GameName,
    GameRecipe,
    LimitsName,
    Seed,
    describe_score,
    parse_changes,
    print_json,
    results_only,
)
from sparring.cli.progress import ProgressDisplay


def match(
    game: GameName,
    a: Annotated[str, typer.Argument(metavar="A", help=PLAYER_HELP)],
    b: Annotated[str, typer.Argument(metavar="B", help="Another player.")],
    games: Annotated[int, typer.Option(help="How many. Sides alternate.")] = 100,
    record: Annotated[Path | None, typer.Option(metavar="DIR", help="Add recordings to this folder.")] = None,
    slips: Annotated[float, typer.Option(help="The share of actions that go astray, for more varied demos.")] = 0.0,
    recipe: GameRecipe = None,
    limits: LimitsName = None,
    coach: Coach = None,
    settings: Changes = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Play A against B, and print A's score."""
    played = itertools.count(1)
    with results_only(), ProgressDisplay() as display:

        def count_game() -> None:
            so_far = next(played)
            display.show(so_far / games, f"{so_far} of {games} games")

        report = sparring.match(
            game,
            a,
            b,
            games=games,
            seed=seed,
            record=record,
            slips=slips,
            recipe=recipe,
            limits=limits,
            coach=coach,
            settings=parse_changes(settings),
            on_game=count_game,
        )
    if as_json:
        print_json(report)
        return
    print(f"{report.a} scores {describe_score(report.score, report.interval)} against {report.b} on {report.game}.")
    distinct = f" {report.distinct} of the {report.games} games were distinct." if report.distinct else ""
    print(
        f"{report.wins} wins, {report.draws} draws and {report.losses} losses.{distinct} On average a game lasted "
        f"{report.game_seconds:.0f} game seconds and paid {report.payoff:+.3f}."
    )
    for path in report.recordings:
        print(f"Recorded in {path}")
