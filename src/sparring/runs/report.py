"""The `report` command as a function."""

from pathlib import Path

from sparring.core.arguments import page_path
from sparring.core.files import write_whole
from sparring.runs.report_page import render_report
from sparring.runs.run_folder import RunFolder


def report(run: str | Path, *, out: str | Path | None = None) -> str:
    """Write a run's report from what the run has stored, and return its path. The game itself is not needed."""
    folder = RunFolder(Path(run).expanduser())
    state, league = folder.read_league()
    path = folder.report if out is None else page_path(out)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, render_report(folder.path.resolve().name, state, league).encode())
    return str(path)
