"""How the terminal and the report put the audit's findings."""

from typing import Any

UNSEEN = "Programs that drive a mouse, and map hacks, go unseen."


def clock_time(seconds: float) -> str:
    minutes, tenths = divmod(round(10 * seconds), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def verdict(machine_like: bool | None) -> str:
    return {True: "machine-like", False: "no sign", None: "cannot tell"}[machine_like]


def false_alarms(measured: dict[str, Any]) -> str:
    return (
        f"In held-out replays, {measured['called']} of {measured['people']} people were called machine-like:"
        f" a rate of under {measured['upper_bound']:.1%} with 95% confidence. {UNSEEN}"
    )


def evidence(found: dict[str, Any], unit: str) -> str:
    if unit == "share":
        return f"{found['value']:.0%} ({found['found']:,} of {found['out_of']:,})"
    return f"{found['value']:.1f} {unit}"


def people_range(tell: dict[str, Any]) -> str:
    low, high = tell["people"]
    return f"{low:.0%} to {high:.0%}" if tell["unit"] == "share" else f"{low:.1f} to {high:.0f} {tell['unit']}"
