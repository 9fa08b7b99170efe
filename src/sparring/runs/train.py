"""The `train` command as a function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sparring.core import stopping
from sparring.core.arguments import as_paths
from sparring.core.protocol import Game
from sparring.core.user_code import need_extra
from sparring.runs.export import add_graph
from sparring.runs.recipe_files import flatten, read_recipe_file, user_layers
from sparring.runs.report import report
from sparring.runs.run_folder import RunFolder
from sparring.runs.verdict import Outcome, verdict_of
from sparring.runtime.cluster.connection import check_address

if TYPE_CHECKING:
    from sparring.runs.training_session import Progress


@dataclass(frozen=True)
class TrainingReport:
    game: str
    run: str
    agent: str  # The run's agent, as a player: its folder, or the run's Nash mixture.
    report: str  # The HTML file.
    steps: int
    seconds: float
    game_seconds: float
    players: int
    accuracy: dict[str, float]  # Of imitation on held-out games, by style and by rating.
    matching: dict[str, dict[str, Any]]  # The same, with each one's interval and number of decisions.
    scores: dict[str, dict[str, Any]]  # By fixed opponent: score, interval and games.
    exploitability: float | None  # Exact, where the game is small enough to work it out at once.
    verdict: Outcome
    finding: str  # The verdict in words, with its evidence.
    advice: str  # What to do next.
    passed_over: str | None  # The snapshot that the league preferred, if the run's agent measured better.


def train(
    game: str | Game,
    out: str | Path,
    *,
    recipe: str | Path | None = None,
    demos: str | Path | Sequence[str | Path] | None = None,
    start: str | Path | None = None,
    limits: str | Path | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    ray: str | None = None,
    on_progress: Callable[["Progress"], None] | None = None,
) -> TrainingReport:
    """Imitate, then harden in a league; or resume the run in `out`, which keeps whatever is not given again.

    `demos` defaults to the game's own; pass an empty list for none. `start` is an agent to fine-tune, or `random` for
    none; with one, the demos only give the league its anchors.
    `minutes` is the run's total. `settings` has dotted recipe keys. `ray` is a cluster's address, or `local`.
    On Ctrl-C the run is saved before KeyboardInterrupt is raised.
    """
    need_extra("torch", "train")
    from sparring.runs.planning import Request, plan_run
    from sparring.runs.trainer import carry_out

    folder = RunFolder(Path(out).expanduser())
    with stopping.on_stop(lambda: _stopped(folder)):
        names = None if demos is None else [str(path.resolve()) for path in as_paths(demos)]
        layers = user_layers(recipe, minutes, seed, settings)
        request = Request(
            game, layers, str(recipe) if recipe else None, names, None if start is None else str(start), limits
        )
        if ray is not None:
            check_address(ray)
        stored = folder.read_if_started()
        plan = plan_run(request, folder, stored)
        keys = sorted(set(flatten(read_recipe_file(str(recipe)))) - set(flatten(settings or {}))) if recipe else None
        state, agent = carry_out(plan, folder, stored, keys, ray, on_progress)
        page = report(folder.path, force=True)
        add_graph(folder.best_agent_folder(), plan.game)
    assert state.league and state.final
    verdict = verdict_of(state)
    return TrainingReport(
        game=plan.game.spec.name,
        run=str(folder.path),
        agent=agent,
        report=page,
        steps=state.steps,
        seconds=state.seconds,
        game_seconds=state.game_seconds,
        players=len(state.league.members),
        accuracy={name: found.accuracy for name, found in state.matching.items()},
        matching={name: found._asdict() for name, found in state.matching.items()},
        scores={name: score._asdict() for name, score in state.final.scores.items()},
        exploitability=state.final.exploitability,
        verdict=verdict.outcome,
        finding=verdict.finding,
        advice=verdict.advice,
        passed_over=state.choice.passed_over if state.choice else None,
    )


def _stopped(folder: RunFolder) -> stopping.Stopped:
    page = (
        f" Its report so far is {report(folder.path, force=True)}." if folder.exists() and folder.read().league else ""
    )
    return stopping.Stopped(f"{folder.stopped()}{page}")
