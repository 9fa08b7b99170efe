"""Say in plain words whether a run learned anything, and what to do next."""

from typing import Literal, NamedTuple

from sparring.runs.run_folder import RunState

Outcome = Literal["learned", "no_gain", "learned_nothing", "unmeasured"]
_CLEAR_FALL = 0.9  # Of exact exploitability, as a share of the first snapshot's.
_LONGER = 4


class Verdict(NamedTuple):
    outcome: Outcome
    finding: str
    advice: str


def verdict_of(state: RunState) -> Verdict:
    final, budget = state.final, state.recipe.budget
    more = f"--set budget.steps={_LONGER * budget.steps}" if budget.steps else f"--minutes {_LONGER * budget.minutes:g}"
    longer = f"Run the same command with {more} to train on."
    if final is None or ("random" not in final.scores and final.exploitability is None):
        finding = "Whether this run learned anything is not known: none of its games against random ended in time."
        return Verdict("unmeasured", finding, "Score it with `sparring match`, which has no deadline.")
    first = state.history[0].exploitability if state.history else None
    is_safer = first is not None and final.exploitability is not None and final.exploitability < _CLEAR_FALL * first
    if not (final.beats_random or is_safer):
        score = f"scores {final.scores['random'].score:.2f} against random, and " if "random" in final.scores else ""
        finding = (
            f"This run shows no sign of having learned to play: its agent {score}is not clearly better than chance."
        )
        help_ = "If random play rarely wins, reward steps on the way with reward.weights, or give --demos."
        return Verdict("learned_nothing", finding, f"{longer} {help_}")
    duel = state.choice.against_start if state.choice else None
    has_gained = is_safer or (duel is not None and duel.interval[0] > 0.5)
    if (state.start or state.styles) and not has_gained:
        origin = "the agent that it started from" if state.start else "the imitated agent"
        score = f": it scores {duel.score:.2f} against it" if duel else ""
        return Verdict("no_gain", f"The agent can play, but is not shown to be stronger than {origin}{score}.", longer)
    if is_safer:
        finding = f"The run learned: exact exploitability fell from {first:.3g} to {final.exploitability:.3g}."
    else:
        gain = f", and {duel.score:.2f} against its own start" if duel else ""
        finding = f"The run learned: its agent scores {final.scores['random'].score:.2f} against random{gain}."
    if stronger := [name for name, score in final.scores.items() if score.interval[1] < 0.5]:
        return Verdict("learned", f"{finding} It still loses to {', '.join(stronger)}.", longer)
    if is_safer:
        return Verdict("learned", finding, longer)
    return Verdict("learned", finding, "To see how easily it can be beaten, run `sparring exploit` on it.")
