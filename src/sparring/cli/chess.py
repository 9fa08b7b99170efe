"""`sparring chess`: its commands for the model itself, and what they share with the others."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

import sparring
from sparring.cli.common import AsJson, Changes, Force, Seed, describe_score, duration, parse_changes, print_json
from sparring.cli.progress import ProgressDisplay

if TYPE_CHECKING:
    from sparring.chess.training.progress import Progress

app = typer.Typer(
    help="Predict people's chess at any rating, review their games, and play like them.", rich_markup_mode=None
)
Pgn = Annotated[list[Path], typer.Argument(metavar="PGN...", help="Files (.pgn, .zst, .gz, .bz2) or folders of them.")]
Model = Annotated[Path | None, typer.Option(metavar="DIR", help="A model in place of the shipped one.")]
Names = Annotated[
    list[str] | None, typer.Option("--player", metavar="NAME", help="In any case. Repeat for more names.")
]
_SHOWN_MOVES = 10


class _ListsAfterOptions(TyperCommand):
    """Lets one --moves, --depth or --model take several values."""

    def parse_args(self, context: Any, words: list[str]) -> list[str]:
        takes = {"--moves": lambda w: "/" not in w and w != "startpos", "--depth": str.isdigit}
        takes["--model"] = lambda word: word.endswith(".pb.gz")
        spread: list[str] = []
        for word in words:
            if not word.startswith("-") and len(spread) > 1 and spread[-2] in takes and takes[spread[-2]](word):
                spread.append(spread[-2])
            spread.append(word)
        return super().parse_args(context, spread)


def show_progress(display: ProgressDisplay, progress: "Progress") -> None:
    parts = [progress.phase]
    if progress.amount:
        parts.append(f"{progress.amount:,} {'games' if progress.phase in ('reading', 'reviewing') else 'positions'}")
    if progress.loss is not None:
        left = duration(progress.seconds * (1 / max(progress.done, 1e-6) - 1))
        parts += [f"{progress.amount / progress.seconds:,.0f} a second", f"loss {progress.loss:.3f}", f"{left} left"]
    display.show(progress.done, ", ".join(parts), phase=progress.phase)


def _matched(figures: dict[str, Any]) -> str:
    nll = "" if figures["nll"] is None else f", NLL {figures['nll']:.3f}"
    return f"{describe_score(figures['accuracy'], figures['interval'])} of {figures['positions']:,} moves{nll}"


@app.command()
def train(
    pgn: Pgn,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The model's folder. An existing run is resumed.")],
    player: Names = None,
    model: Model = None,
    minutes: Annotated[
        float | None, typer.Option(help="The most training time, in all: 10, or 1.5 for one player.")
    ] = None,
    settings: Changes = None,
    seed: Annotated[int | None, typer.Option(help="Decides everything that is drawn at random; 0 by default.")] = None,
    as_json: AsJson = False,
) -> None:
    """Train a model of people's moves on their games, or adapt the shipped one to a player."""
    with ProgressDisplay() as display:
        show, changes = functools.partial(show_progress, display), parse_changes(settings)
        found = sparring.chess_train(
            pgn, out, player=player, model=model, minutes=minutes, seed=seed, settings=changes, on_progress=show
        )
    if as_json:
        print_json(found)
        return
    used = f"{found.games_learned_from:,} of the {found.games:,} games"
    print(f"Learned from {found.steps:,} positions of {used} in {found.seconds:.0f} s.")
    if found.held_out["positions"]:
        print(f"In held-out games it matched {_matched(found.held_out)}.")
        if found.held_out_before:
            print(f"Before, it matched {_matched(found.held_out_before)}.")
    if not found.predicts_blunders:
        print("It does not predict blunders: too few moves have an [%eval].")
    print(f"The model is {found.model}")


@app.command(cls=_ListsAfterOptions)
def score(
    pgn: Pgn,
    model: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="A model's folder, or Maia's .pb.gz files or their folder."),
    ] = None,
    engine: Annotated[str | None, typer.Option(metavar="CMD", help="A UCI engine to score.")] = None,
    depth: Annotated[list[int] | None, typer.Option(metavar="N...", help="The engine's depths; 1 by default.")] = None,
    per_bin: Annotated[
        int | None, typer.Option(help="The most positions in each bin: 100,000, or 300 with an engine.")
    ] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a report with the figures.")] = None,
    force: Force = False,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Measure how well a model or an engine predicts people's moves and blunders."""
    with ProgressDisplay() as display:
        show = functools.partial(show_progress, display)
        found = sparring.chess_score(
            pgn,
            model=model,
            engine=engine,
            depth=depth,
            per_bin=per_bin,
            html=html,
            force=force,
            seed=seed,
            on_progress=show,
        )
    if as_json:
        print_json(found)
        return
    print(f"Read {found.games:,} games.")
    if found.training_note:
        print(found.training_note)
    for figures in [vars(found), *found.others] if found.positions else []:
        print(f"{figures['name']} matched {_matched(figures)}.")
        for level, row in figures["bins"].items() if figures["name"] == found.name else ():
            print(f"  {level:>4}  {_matched(row)}")
    if not found.positions:
        print("No moves were matched: that needs games with both players in one 100-point bin of ratings.")
    for key, source in (("with_metadata", "the board and metadata"), ("board_alone", "the board alone")):
        if row := (found.blunders or {}).get(key):
            share = describe_score(row["accuracy"], row["interval"])
            print(f"From {source}, it told blunders from other moves in {share} of {row['positions']:,}, half each.")
    print(f"The report is {found.report}" if found.report else "For the figures, add --html FILE.")


@app.command(cls=_ListsAfterOptions)
def predict(
    fen: Annotated[list[str], typer.Argument(metavar="FEN", help="A position, or startpos.")],
    rating: Annotated[float | None, typer.Option(help="The mover's, on Lichess's scale.")] = None,
    moves: Annotated[
        list[str] | None,
        typer.Option(metavar="UCI...", help="Moves played from the FEN, or the whole game that led to it."),
    ] = None,
    opponent_rating: Annotated[float | None, typer.Option(help="The same as the mover's by default.")] = None,
    time_control: Annotated[str | None, typer.Option(metavar="S+S", help="In seconds, as 600+5; or 10m+5.")] = None,
    clock: Annotated[float | None, typer.Option(help="The mover's seconds.")] = None,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Say what people of a rating play in a position, and how often they blunder there."""
    found = sparring.chess_predict(
        " ".join(fen),
        rating,
        moves=moves or (),
        opponent_rating=opponent_rating,
        time_control=time_control,
        clock=clock,
        model=model,
    )
    if as_json:
        print_json(found)
        return
    for move, chance in list(found.moves.items())[:_SHOWN_MOVES]:
        print(f"{move:<6}{chance:6.1%}")
    if found.blunder_probability is not None:
        print(f"The chance of a blunder is {found.blunder_probability:.1%}.")
    if found.outcome:
        print("For the player to move: {win:.0%} win, {draw:.0%} draw, {loss:.0%} loss.".format(**found.outcome))
