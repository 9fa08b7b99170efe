"""Try a game's parameters in another process. OpenSpiel checks few of them, and a bad one can crash its C++."""

import contextlib
import functools
import random
import threading
import time
from typing import Any

import psutil

from sparring.core.errors import SparringError
from sparring.runtime.processes import Child, Parent

_GAMES, _PLAYING_SECONDS = 20, 0.1
_MOST_SECONDS, _MOST_BYTES = 20, 4 << 30
_ADVICE = "Check its parameters"


@functools.cache
def check_survives(text: str) -> None:
    child = Child(f"{__name__}:play")
    timer, began = threading.Timer(_MOST_SECONDS, child.kill), time.monotonic()
    try:
        timer.start()
        child.send(text)
        problem = child.receive()
    except EOFError:
        is_late = time.monotonic() - began >= _MOST_SECONDS
        fate = f"took over {_MOST_SECONDS} seconds" if is_late else f"crashed ({child.fate()})"
        problem = f"OpenSpiel {fate} on {text}. {_ADVICE}."
    finally:
        timer.cancel()
        child.stop()
    if problem:
        raise SparringError(problem)


def play(parent: Parent) -> None:
    from sparring.games.openspiel.loading import load_spiel, silenced

    text, process = parent.receive(), psutil.Process()
    if hasattr(process, "rlimit"):
        most = process.rlimit(psutil.RLIMIT_AS)[1]
        room = process.memory_info().vms + _MOST_BYTES
        process.rlimit(psutil.RLIMIT_AS, (min(room, most) if most > 0 else room, most))
        process.rlimit(psutil.RLIMIT_CORE, (0, 0))
    try:
        # A game that cannot be loaded is left to the parent, where a user may have registered it.
        with silenced(), contextlib.suppress(SparringError):
            _play_at_random(load_spiel(text))
        parent.send(None)
    except Exception as error:
        reason = "it needs too much memory" if isinstance(error, MemoryError) else " ".join(str(error).split())[:300]
        parent.send(f"OpenSpiel cannot play {text}: {reason.rstrip('.')}. {_ADVICE}.")


def _play_at_random(game: Any) -> None:
    from sparring.games.openspiel.views import Viewer

    viewer, draw, decisions, end = Viewer(game), random.Random(0), 0, time.monotonic() + _PLAYING_SECONDS
    for _ in range(_GAMES):
        state = game.new_initial_state()
        while not state.is_terminal() and (time.monotonic() < end or not decisions):
            if state.is_chance_node():
                if not (outcomes := state.chance_outcomes()):
                    raise ValueError("chance must move, but has no outcome")
                state.apply_action(draw.choices(*zip(*outcomes, strict=True))[0])
                continue
            seats = [0, 1] if state.is_simultaneous_node() else [state.current_player()]
            legal = [state.legal_actions(seat) for seat in seats]
            if not any(legal) or not all(0 <= move < game.num_distinct_actions() for moves in legal for move in moves):
                raise ValueError("a player must move, but has no legal action")
            for seat in seats:
                viewer.tensor(state, seat)
            moves, decisions = [draw.choice(moves or [0]) for moves in legal], decisions + 1
            state.apply_actions(moves) if len(seats) > 1 else state.apply_action(*moves)
    if not decisions:
        raise ValueError("its games end before anyone has moved")
