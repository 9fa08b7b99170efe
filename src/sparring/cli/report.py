"""`sparring report`."""

import json
from pathlib import Path
from typing import Annotated

import typer

import sparring
from sparring.cli.common import AsJson, Force, Run


def report(
    run: Run,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default report.html in the run.")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Write a run's report, as one HTML file that works offline."""
    path = sparring.report(run, out=out, force=force)
    print(json.dumps({"report": path}) if as_json else path)
