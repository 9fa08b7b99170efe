"""The `report` command as a function."""

from pathlib import Path

from sparring.core.outputs import OutputFiles
from sparring.runs.report_page import render_report
from sparring.runs.run_folder import RunFolder
from sparring.web.page_files import page_kind, sealed

RUN_REPORT = page_kind("run's report", "<h2>The agent</h2>")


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
