"""Fit a limits profile to audited people, and find where a player broke one."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from sparring.core.errors import SparringError
from sparring.core.limits import Camera, Limits, OrderCap
from sparring.replays.measures.attention import Screen
from sparring.replays.measures.conduct import Conduct
from sparring.replays.measures.pace import window_sums

Row = dict[str, Any]
FITTED_WINDOWS = (1, 5, 30)
_LEAST_REACTIONS = 3  # One quick reaction can be foresight or luck.
_LEAST_ORDERS = 100
_SPELL_GAP_SECONDS = 5.0


def _order_counts(conduct: Conduct, seconds: float) -> tuple[np.ndarray, int]:
    length = max(conduct.clock.ticks(seconds), 1)
    return window_sums(conduct.order_ticks, None, length), length


def most_orders(conduct: Conduct) -> dict[str, int]:
    return {str(seconds): int(_order_counts(conduct, seconds)[0].max(initial=0)) for seconds in FITTED_WINDOWS}


def typical_reaction(conduct: Conduct) -> float | None:
    if conduct.reactions is None or not len(conduct.reactions):
        return None
    return round(float(np.median(conduct.reactions[:, 1])) / conduct.clock.ticks_per_second, 3)


def is_sample_of_people(player: Row) -> bool:
    return player["machine_like"] is False and not player["used_api"] and player["orders"] >= _LEAST_ORDERS


def fit_limits(players: Iterable[Row], quantile: float, screen: Screen) -> Limits:
    """Each limit, taken alone, is kept in at least this share of the people's games."""
    peaks, reactions, shares = [], [], []
    for player in filter(is_sample_of_people, players):
        peaks.append(list(player["most_orders"].values()))
        reactions += [-player["reaction_seconds"]] if (player["reactions"] or 0) >= _LEAST_REACTIONS else []
        shares += [player["off_screen_share"]] if player["off_screen_share"] is not None else []
    if not peaks:
        raise SparringError(f"No limits can be fitted: no person in these games gave {_LEAST_ORDERS} orders or more.")

    def bound(values: list) -> Any:
        return np.quantile(values, quantile, axis=0, method="inverted_cdf").tolist()

    # The shares were rounded, so this goes past the nearest hundredth.
    outside = min(math.floor(100 * bound(shares) + 1) / 100, 1.0) if shares else None
    return Limits(
        source=f"The {quantile:g} quantile of {len(peaks)} performances by people ({len(reactions)} for reactions).",
        orders=tuple(OrderCap(seconds=s, most=max(n, 1)) for s, n in zip(FITTED_WINDOWS, bound(peaks), strict=True)),
        reaction_seconds=-bound(reactions) if reactions else 0.0,
        camera=None if outside is None else Camera(width=screen[0], height=screen[1], outside_share=outside),
    )


def _spells(ticks: np.ndarray, gap: int) -> list[slice]:
    edges = [0, *(np.flatnonzero(np.diff(ticks) >= gap) + 1).tolist(), len(ticks)]
    return list(map(slice, edges[:-1], edges[1:])) if len(ticks) else []


def find_violations(conduct: Conduct, limits: Limits) -> list[Row]:
    """In order of time. Windows that overlap, and orders off screen in quick succession, are one violation."""
    found = []

    def add(limit: str, start: int, end: int, detail: str) -> None:
        found.append({"limit": limit, "start": conduct.seconds(start), "end": conduct.seconds(end), "detail": detail})

    for cap in limits.orders:
        counts, length = _order_counts(conduct, cap.seconds)
        ticks, counts = conduct.order_ticks[counts > cap.most], counts[counts > cap.most]
        for spell in _spells(ticks, length):
            detail = f"{counts[spell].max()} orders in {cap.seconds:g} s; the limit is {cap.most}"
            add("orders", int(ticks[spell][0]), int(ticks[spell][-1]) + length, detail)

    typical = typical_reaction(conduct)
    reactions = [] if conduct.reactions is None else conduct.reactions.tolist()
    if typical is not None and typical < limits.reaction_seconds and len(reactions) >= _LEAST_REACTIONS:
        for onset, delay in reactions:
            if (seconds := round(delay / conduct.clock.ticks_per_second, 3)) < limits.reaction_seconds:
                add(
                    "reaction",
                    onset,
                    onset + delay,
                    f"reacted in {seconds:g} s; the limit is {limits.reaction_seconds:g}",
                )

    camera = limits.camera
    outside = conduct.off_screen((camera.width, camera.height)) if camera else None
    if camera and outside is not None and outside.sum() > camera.outside_share * len(outside):
        ticks = conduct.aims.ticks[outside]
        overall = f"{outside.mean():.0%} in the game; the limit is {camera.outside_share:.0%}"
        for spell in _spells(ticks, conduct.clock.ticks(_SPELL_GAP_SECONDS)):
            detail = f"{len(ticks[spell])} aimed outside the camera, {overall}"
            add("camera", int(ticks[spell][0]), int(ticks[spell][-1]), detail)
    return sorted(found, key=lambda violation: violation["start"])
