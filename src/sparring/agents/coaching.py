"""A coach multiplies the rewards of a side's own events. An agent that is shown the multipliers learns to obey them."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel, Field

from sparring.core.errors import SparringError


class CoachShape(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    events: tuple[str, ...] = Field(min_length=1)
    most: float = Field(gt=1)  # Multipliers were drawn from 0 to this.

    def draw(self, count: int, coached: float, changed: float, random: np.random.Generator) -> np.ndarray:
        """Multipliers [count, events]. A third of the changes go to each end of the range, where coaches go too."""
        shape = count, len(self.events)
        is_changed = (random.random((count, 1)) < coached) & (random.random(shape) < changed)
        return np.where(is_changed, np.clip(3 * random.random(shape) - 1, 0, 1) * self.most, 1).astype(np.float32)

    def multipliers(self, orders: Mapping[str, float]) -> np.ndarray:
        for event, value in orders.items():
            if event not in self.events:
                raise SparringError(f"it can be coached in {', '.join(self.events)}, but not in {event!r}")
            if not 0 <= value <= self.most:
                raise SparringError(f"it has learned multipliers from 0 to {self.most:g}, not {event}={value:g}")
        return np.array([orders.get(event, 1) for event in self.events], np.float32)

    @staticmethod
    def condition(multipliers: np.ndarray) -> np.ndarray:
        """The network's input. No coach is zeros."""
        return multipliers - 1


def parse_coach(text: str) -> dict[str, float]:
    orders: dict[str, float] = {}
    for order in filter(str.strip, text.split(",")):
        event, _, value = (part.strip() for part in order.partition("="))
        if event in orders:
            raise SparringError(f"The coach names {event} twice.")
        try:
            orders[event] = float(value)
        except ValueError:
            raise SparringError(f"Write a coach as last_hit=3,death=0.3, not {order.strip()!r}.") from None
    return orders
