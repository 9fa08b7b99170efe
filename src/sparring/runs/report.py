"""The `report` command as a function. The report is one page that needs no network and has no scripts."""

from pathlib import Path

import matplotlib

from sparring.core.limits import name_of
from sparring.core.outputs import OutputFiles
from sparring.core.privacy import public_name
from sparring.league.roster import League
from sparring.league.selection import best_snapshot
from sparring.league.standings import Standings
from sparring.runs import report_plots as plots
from sparring.runs.recipe_files import flatten
from sparring.runs.run_folder import Evaluation, RunFolder, RunState
from sparring.runs.verdict import verdict_of
from sparring.web.page_files import page_kind, sealed
from sparring.web.pages import STYLE, templates_of

RUN_REPORT = page_kind("run's report", "<h2>The agent</h2>")
_MOST_BARS = 24


def report(run: str | Path, *, out: str | Path | None = None, force: bool = False) -> str:
    """Write a run's report from what the run has stored, and return its path. The game itself is not needed.

    `force` replaces a file that is not such a report.
    """
    folder = RunFolder(Path(run).expanduser())
    state, league = folder.read_league()
    page = OutputFiles(folder.path.glob("run*.json"), force=force).file(
        folder.report if out is None else out, RUN_REPORT
    )
    assert page is not None
    page.write(sealed(render_report(folder.path.resolve().name, state, league)))
    return str(page.path)


def _as_shared(state: RunState) -> RunState:
    """Names without their folders."""

    def shared(evaluation: Evaluation) -> Evaluation:
        return evaluation.model_copy(update={"scores": {public_name(k): v for k, v in evaluation.scores.items()}})

    changes: dict[str, object] = {"game": public_name(state.game), "history": list(map(shared, state.history))}
    changes |= {"matching": {public_name(style): found for style, found in state.matching.items()}}
    return state.model_copy(update=changes | {"final": state.final and shared(state.final)})


def render_report(title: str, state: RunState, league: League) -> str:
    state = _as_shared(state)
    standings, agent = Standings.of(league), best_snapshot(league, state.recipe.league)
    shown, is_rated = [league.members[name] for name in standings.names], bool(standings.games.any())
    is_exact = bool(state.history) and state.history[0].exploitability is not None
    with matplotlib.rc_context(STYLE):
        figures = {"progress": plots.progress(state.history), "lineage": plots.lineage(league, shown)}
        if is_exact:
            figures["exploitability"] = plots.exploitability(state.history)
        if is_rated:
            ends = [row for row, member in enumerate(shown) if member.role == "main"][:-1]
            ends = [*ends[:: -(-len(ends) // _MOST_BARS) or 1], len(shown) - 1]
            mixtures = [(shown[row], standings.nash(row + 1)) for row in ends]
            mixtures[-1] = league.frozen("main")[-1], mixtures[-1][1]
            figures |= {
                "ratings": plots.ratings(league, standings),
                "payoffs": plots.payoffs(standings),
                "nash": plots.nash_over_time(league, mixtures),
            }
    lineage = [snapshot.name for snapshot in league.snapshots_of(league.members[agent.learner or ""])]
    nash = standings.nash() if is_rated else {}
    return (
        templates_of("sparring.runs")
        .get_template("report.html")
        .render(
            title=public_name(title),
            state=state,
            verdict=state.final and verdict_of(state),
            limits=name_of(state.limits),
            agent=agent.name,
            figures=figures,
            standings=standings,
            players=sorted(
                zip(shown, *standings.ratings, standings.games.sum(1), strict=True), key=lambda row: -row[1]
            ),
            nash=nash,
            forgetting=standings.forgetting(lineage) if is_rated else {},
            exploiters=[member for member in shown if member.role.endswith("exploiter")],
            recipe={
                key: public_name(str(value))
                for key, value in flatten(state.recipe.model_dump()).items()
                if value is not None
            },
        )
    )
