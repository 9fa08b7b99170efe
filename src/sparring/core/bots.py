"""The user's own bot, `python:MODULE:FUNCTION`: a function from an observation and a mask to an action."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from sparring.core.errors import SparringError
from sparring.core.heads import ActionLayout, bits_of
from sparring.core.user_code import describe, find_callable, import_named

PREFIX = "python:"
_USUAL = ("observation", "mask")
_OFFERED = (*_USUAL, "legal", "seat", "state", "random")


class Bot:
    """Parameters with an offered name get that thing. Others get the observation and then the mask."""

    def __init__(self, name: str) -> None:
        self.name = name
        module, _, function = name.removeprefix(PREFIX).rpartition(":")
        if not (module and function):
            raise SparringError(f"Write a bot as python:MODULE:FUNCTION, not {name!r}.")
        self._function = find_callable(import_named(module), function)
        parameters = inspect.signature(self._function).parameters.values()
        spare = [usual for usual in _USUAL if usual not in {parameter.name for parameter in parameters}]
        self._wants: dict[str, str] = {}
        for parameter in parameters:
            if parameter.name in _OFFERED:
                self._wants[parameter.name] = parameter.name
            elif parameter.default is parameter.empty and parameter.kind < parameter.VAR_POSITIONAL:
                if not spare:
                    raise SparringError(f"{name} wants {parameter.name!r}. A bot may ask for: {', '.join(_OFFERED)}.")
                self._wants[parameter.name] = spare.pop(0)
        self.reads_state = "state" in self._wants.values()

    def answer(
        self,
        observe: Callable[[], Any],
        mask: np.ndarray,
        seat: int,
        state: Callable[[], Any],
        random: np.random.Generator,
    ) -> Any:
        """What the function returns: an action, or a mapping from actions to their chances."""
        offers = {"observation": observe, "mask": mask.copy, "legal": lambda: np.flatnonzero(mask).tolist()}
        offers |= {"seat": lambda: seat, "state": state, "random": lambda: random}
        arguments = {parameter: offers[thing]() for parameter, thing in self._wants.items()}
        try:
            return self._function(**arguments)
        except Exception as error:
            raise SparringError(f"{self.name} failed: {describe(error)}.") from error

    def chances(self, answer: Any, mask: np.ndarray) -> np.ndarray:
        """An answer for one head, as a chance for each option."""
        chances = np.zeros(len(mask))
        try:
            for action, chance in (answer if isinstance(answer, Mapping) else {np.asarray(answer).item(): 1}).items():
                if not chance >= 0 or (chance > 0 and not (0 <= action == int(action) and mask[int(action)])):
                    raise ValueError
                chances[int(action)] += chance
            if not abs(chances.sum() - 1) < 1e-4:
                raise ValueError
        except (TypeError, ValueError, IndexError, OverflowError):
            legal = np.flatnonzero(mask).tolist()
            raise SparringError(
                f"{self.name} returned {answer!r:.80}, which is neither a legal action nor chances of them that add up "
                f"to 1. Legal here: {legal!s:.200}."
            ) from None
        return chances / chances.sum()

    def parts(self, answer: Any, mask: np.ndarray, layout: ActionLayout, random: np.random.Generator) -> list[int]:
        """A legal action, as `ActionLayout` describes."""
        action = np.zeros((1, len(layout.heads)), np.int64)
        try:
            answers = [answer] if len(layout.heads) == 1 else list(answer)
            for number, (head, part) in enumerate(zip(layout.heads, answers, strict=True)):
                if head.size:
                    odds = self.chances(part, layout.legal(number, mask[None], action)[0])
                    action[0, number] = odds.argmax() if odds.max() == 1 else random.choice(len(odds), p=odds)
                else:
                    action[:, number] = bits_of(np.asarray_chkfinite(part, float).reshape(1))
        except (TypeError, ValueError):
            raise SparringError(
                f"{self.name} returned {answer!r:.80}; an action has {len(layout.heads)} parts."
            ) from None
        return action[0].tolist()


@functools.cache
def load_bot(name: str) -> Bot:
    return Bot(name)


def is_in_the_script(name: str) -> bool:
    """Whether this player is a function of the running script, which another process cannot find by its name."""
    return name.startswith(f"{PREFIX}__main__:")
