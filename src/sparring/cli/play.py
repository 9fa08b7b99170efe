"""`sparring play`."""

import contextlib
import time
import webbrowser
from pathlib import Path
from typing import Annotated, Any

import typer

import sparring
from sparring.cli.common import PLAYER_HELP, Changes, Coach, GameRecipe, LimitsName, parse_changes, printable


def play(
    game: Annotated[str, typer.Argument(metavar="GAME|RECORDING", help="A game, or a *.sparring file to watch.")],
    against: Annotated[str, typer.Option(metavar="PLAYER", help=PLAYER_HELP)] = "champion",
    watch: Annotated[str | None, typer.Option(metavar="PLAYER", help="Watch this player in your place.")] = None,
    number: Annotated[int, typer.Option(help="The first of a recording's games to show.")] = 1,
    rating: Annotated[float | None, typer.Option(help="The opponent's skill; in chess 1500 by default.")] = None,
    limits: LimitsName = None,
    coach: Coach = None,
    record: Annotated[Path, typer.Option(metavar="DIR", help="Where games are saved.")] = Path("games"),
    name: Annotated[str, typer.Option(help="Yours, in the recordings.")] = "person",
    port: Annotated[int, typer.Option(help="Any free one by default.", show_default=False)] = 0,
    browser: Annotated[bool, typer.Option(help="Whether to open the page.")] = True,
    recipe: GameRecipe = None,
    settings: Changes = None,
    seed: Annotated[int | None, typer.Option(help="Makes the deals and the opponent's choices repeat.")] = None,
) -> None:
    """Play or watch in the browser. Ctrl-C stops."""
    server = sparring.serve(
        game,
        against,
        watch=watch,
        number=number,
        rating=rating,
        limits=limits,
        coach=coach,
        record=record,
        name=name,
        port=port,
        seed=seed,
        recipe=recipe,
        settings=parse_changes(settings),
        on_saved=_report,
    )
    with server, contextlib.suppress(KeyboardInterrupt):
        print(f"Open {server.url}", flush=True)
        if browser:
            webbrowser.open(server.one_time_url())
        while True:
            time.sleep(3600)


def _report(news: dict[str, Any]) -> None:
    print(printable(f"Recorded in {news['saved']}"), flush=True)
    if news["rating"]:
        print(
            "Your rating is {rating} ± {margin} after {games} games; the league's best is {best}.".format(
                **news["rating"]
            ),
            flush=True,
        )
