"""The `sparring` command. A problem that the user can put right is one line and a non-zero exit."""

import contextlib
import io
import logging
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from sparring.cli import (
    audit,
    check,
    chess,
    chess_coach,
    exploit,
    export,
    levels,
    match,
    play,
    rate,
    report,
    surgery,
    train,
)
from sparring.cli.common import printable
from sparring.core import stopping
from sparring.core.errors import SparringError

_STOPPED = 130


class _Commands(TyperGroup):
    def invoke(self, context: Any) -> Any:
        """Typer would end a command that is stopped without a word."""
        try:
            with stopping.on_stop():
                return super().invoke(context)
        except stopping.Stopped as stop:
            with contextlib.suppress(OSError):  # The terminal may be what has gone.
                print("Stopped.", printable(str(stop)), file=sys.stderr)
            raise typer.Exit(_STOPPED) from None


app = typer.Typer(
    cls=_Commands,
    help="Train game-playing agents from recorded play and in a league, and measure them.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(train.train, match.match, exploit.exploit, rate.rate, levels.levels, report.report, check.check),
    *(export.export, surgery.surgery, play.play, audit.audit),
):
    app.command()(command)
chess.app.command()(chess_coach.review)
chess.app.command()(chess_coach.engine)
app.add_typer(chess.app, name="chess")


def main() -> None:
    logging.basicConfig(format="sparring: %(message)s")
    logging.getLogger("sparring").setLevel(logging.INFO)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # People's names are not all in the terminal's alphabet.
    try:
        status = app(sys.argv[1:] or ["--help"], prog_name="sparring", standalone_mode=False)
    except (SparringError, OSError, MemoryError) as error:
        status = _complain(str(error) or "Out of memory.", 1)
    except typer.TyperException as error:
        status = _complain(error.format_message(), 2)
    sys.exit(status)


def uci() -> None:
    sys.argv[1:1] = ["chess", "engine"]
    main()


def _complain(message: str, status: int) -> int:
    print("sparring:", printable(message), file=sys.stderr)
    return status
