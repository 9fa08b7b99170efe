"""`sparring train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import sparring
from sparring.cli.common import (
    AsJson,
    Changes,
    GameName,
    LimitsName,
    describe_score,
    duration,
    parse_changes,
    print_json,
    results_only,
)
from sparring.cli.progress import ProgressDisplay

if TYPE_CHECKING:
    from sparring.runs.training_session import Progress


def train(
    game: GameName,
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run's folder. An existing run is resumed.")],
    recipe: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE", help="alphastar, five, league, self-play, fictitious, eighty-twenty or a file."
        ),
    ] = None,
    demos: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH", help="Recordings or logs to imitate in place of the game's own, or none. Repeatable."
        ),
    ] = None,
    start: Annotated[
        str | None, typer.Option(metavar="PLAYER", help="A trained agent to fine-tune, or random.")
    ] = None,
    minutes: Annotated[float | None, typer.Option(help="The run's total training time; 5 by default.")] = None,
    limits: LimitsName = None,
    settings: Changes = None,
    seed: Annotated[int | None, typer.Option(help="Decides everything that is drawn at random; 0 by default.")] = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Train on Ray: local, auto or HOST:PORT.")] = None,
    as_json: AsJson = False,
) -> None:
    """Imitate recorded games, then harden the agent in a league."""
    with results_only(), ProgressDisplay() as display:
        report = sparring.train(
            game,
            out,
            recipe=recipe,
            limits=limits,
            demos=[] if demos == ["none"] else demos,
            start=start,
            minutes=minutes,
            seed=seed,
            ray=ray,
            settings=parse_changes(settings),
            on_progress=lambda progress: display.show(progress.done, *_describe(progress), phase=progress.phase),
        )
    if as_json:
        print_json(report)
        return
    print(
        f"Learned from {report.steps:,} decisions in {report.seconds:.0f} s. The league has {report.players} players."
    )
    for name, found in report.matching.items():
        matched = describe_score(found["accuracy"], found["interval"])
        print(f"Imitating {name}, it matched {matched} of {found['decisions']:,} held-out decisions.")
    overruled = f" It measured better than {report.passed_over}, which the league preferred." * bool(report.passed_over)
    print(f"The run's agent is {report.agent}.{overruled}")
    if report.scores:
        print("Against opponents that it never trained with, it scores:")
    for name, result in report.scores.items():
        print(f"  {name:<12} {describe_score(result['score'], result['interval'])} over {result['games']} games")
    if report.exploitability is not None:
        print(f"Its exact exploitability is {report.exploitability:.4f}.")
    print(f"The report is {report.report}")
    print(report.finding, report.advice, sep="\n")


def _describe(progress: "Progress") -> list[str]:
    if progress.phase == "preparing":
        return ["preparing"]
    left = duration(progress.seconds_left)
    if progress.phase == "measuring":
        return [
            "measuring the league and its agent" + (f", at most {left} left" if progress.seconds_left >= 0.5 else "")
        ]
    parts = [progress.phase, f"{progress.steps:,} steps", f"{progress.steps_per_second:,.0f} steps/s", f"{left} left"]
    lines = [", ".join([*parts, f"{progress.players} players"] if progress.players else parts)]
    if progress.scores:
        lines.append("against " + ", ".join(f"{name} {score:.2f}" for name, score in progress.scores.items()))
    if progress.exploitability is not None:
        lines.append(f"exploitability {progress.exploitability:.3f}")
    return lines
