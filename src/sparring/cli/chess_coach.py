"""`sparring chess review` and `engine`."""

import contextlib
import functools
import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

import sparring
from sparring.cli.chess import Model, Names, Pgn, show_progress
from sparring.cli.common import AsJson, Force, Seed, print_json, printable
from sparring.cli.progress import ProgressDisplay


def review(
    pgn: Pgn,
    player: Names = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the report, with boards.")] = None,
    study: Annotated[Path | None, typer.Option(metavar="FILE", help="Write PGN for a Lichess study.")] = None,
    rating: Annotated[float | None, typer.Option(help="On Lichess's scale; else the file's, or an estimate.")] = None,
    target: Annotated[float | None, typer.Option(help="The rating to learn from; 200 higher by default.")] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="As 2025-03-31, 2025-03 or 2025.")] = None,
    speed: Annotated[list[str] | None, typer.Option(help="bullet, blitz, rapid or classical. Repeatable.")] = None,
    last: Annotated[int | None, typer.Option(metavar="N", help="Only this many games, the latest.")] = None,
    engine: Annotated[str | None, typer.Option(metavar="CMD", help="Stockfish if installed; or none.")] = None,
    model: Model = None,
    force: Force = False,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Find the mistakes in a player's games that stronger players have outgrown."""
    with ProgressDisplay() as display:
        found = sparring.chess_review(
            pgn,
            player,
            rating=rating,
            target=target,
            since=since,
            speed=speed or (),
            last=last,
            engine=engine,
            model=model,
            html=html,
            study=study,
            force=force,
            seed=seed,
            on_progress=functools.partial(show_progress, display),
        )
    if as_json:
        print_json(found)
        return
    whose = found.player or f"players rated {found.rating:g}"
    print(printable(f"Found {len(found.mistakes):,} mistakes in {found.games:,} games of {whose}."))
    if found.estimated_interval:
        print(
            "The moves suggest a Lichess rating of {} ({} to {}).".format(
                found.estimated_rating, *found.estimated_interval
            )
        )
    print(f"From {found.rating:g} to {found.target:g}:" if found.lessons else "There is no lesson to show.")
    for lesson in found.lessons:
        first = "move {move_number}, {san} in place of {better_san}".format(**lesson["positions"][0])
        print(f"  {lesson['title']:<17}{lesson['mistakes']:>5}   as at {first}")
    print(printable(f"The report is {found.report}") if found.report else "For the boards, add --html FILE.")
    if found.study:
        print(printable(f"The study is {found.study}"))


def engine(
    rating: Annotated[int | None, typer.Option(help="The default of UCI_Elo; else 1500, or a model's own.")] = None,
    model: Model = None,
) -> None:
    """Be a UCI engine that plays like people of a rating. It is also installed as sparring-uci."""

    def say(line: str) -> None:
        with contextlib.suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), f"{line}\n".encode(errors="replace"))

    with contextlib.suppress(KeyboardInterrupt):
        sparring.chess_engine(
            io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", "replace"), say, rating=rating, model=model
        )
    os._exit(0)  # The model may still be compiling, and an orderly exit would race with it.
