import shutil

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from sparring.core.errors import SparringError
from sparring.runs.curves import Curves


def test_tensorboard_shows_a_resumed_run_without_the_steps_that_were_lost(tmp_path):
    first = Curves(tmp_path / "curves", 1)
    for step in (10, 20, 30):
        first.add({"main/loss": step / 4, "main/entropy": 1}, step)
    Curves(tmp_path / "curves", 21).add({"main/loss": -1}, 25)
    shown = EventAccumulator(str(tmp_path / "curves")).Reload().Scalars("main/loss")
    assert [(event.step, event.value) for event in shown] == [(10, 2.5), (20, 5), (25, -1)]


def test_a_failed_write_is_told_to_the_caller_at_once(tmp_path):
    curves = Curves(folder := tmp_path / "curves", 1)
    shutil.rmtree(folder)
    folder.write_text("in the way")
    with pytest.raises(SparringError, match=r"Cannot write .*tfevents"):
        curves.add({"main/loss": 1}, 1)
