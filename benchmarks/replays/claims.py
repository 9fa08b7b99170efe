"""The claims of Korzekwa (2019), each measured under the rule that it was made with: Scelight's."""

import numpy as np

from sparring.replays import action_log as log
from sparring.replays.measures import pace
from sparring.replays.measures.fights import is_in_fight

_CLOSE = 0.02  # The published figures were read from graphs.
_GROUP_GESTURES = [log.RECALL_GROUP, log.SET_GROUP]


def _bins(seat) -> list[tuple[pace.Peak, bool]]:
    """Every bin, the fullest first, with whether its middle is in a fight."""
    bins = pace.scelight_peaks(seat.conduct.actions, seat.conduct.clock, 5, 10**6)
    middles = np.array([(found.start + found.end) // 2 for found in bins])
    return list(zip(bins, is_in_fight(middles, seat.conduct.fights), strict=True))


def _peak(seat, in_fight: bool | None = None) -> int | None:
    return next((found.per_minute for found, fighting in _bins(seat) if in_fight in (None, fighting)), None)


def _peaks(seats, in_fight: bool | None = None) -> np.ndarray:
    return np.array([peak for seat in seats if (peak := _peak(seat, in_fight)) is not None])


def _spread(values) -> str:
    return "median {1:.0f}, quartiles {0:.0f} to {2:.0f}".format(*np.quantile(values, [0.25, 0.5, 0.75]))


def _switches_groups_early(seat) -> bool:
    peak, actions = _bins(seat)[0][0], seat.conduct.actions
    inside = actions[(actions["tick"] >= peak.start) & (actions["tick"] < peak.end)]
    groups = np.isin(inside["gesture"], _GROUP_GESTURES).sum()
    return seat.conduct.seconds(peak.start) < 120 and 2 * groups > peak.total


def claims(seats, groups) -> list[dict]:
    """`seats` is every player, and `groups` those in games that are long enough to compare."""
    match = sorted((seat for seat in seats if "MaNa_Game" in seat.file), key=lambda seat: (seat.file, seat.who))
    agent, mana = match[::2], match[1::2]
    means = [pace.scelight_apm(seat.conduct.actions, seat.conduct.clock) for seat in match[:2]]
    peaks, agents = _peaks(match[:2]), _peaks(agent)
    pros, final = groups["Pros"], _peaks(groups["Ladder AlphaStar, final"])
    outside, inside = _peaks(pros, False), _peaks(pros, True)
    winners = _peaks([seat for seat in pros if seat.row["result"] == "win"], True)
    precise = np.array([seat.row["combat_peak_apm"] or 0 for seat in pros])
    early, fighting = sum(map(_switches_groups_early, mana)), sum(_bins(seat)[0][1] for seat in agent)
    fast = sum(pace.scelight_apm(seat.conduct.actions, seat.conduct.clock) > 300 and _peak(seat) > 600 for seat in pros)
    ladder = [seat for seat in seats if seat.who == "alphastar" and "_Game_" not in seat.file]
    with_groups = sum(np.isin(seat.conduct.actions["gesture"], _GROUP_GESTURES).any() for seat in ladder)
    rows = [
        ("Game 2's means: AlphaStar 180, MaNa 270", "{} and {}".format(*means), np.allclose(means, [180, 270], _CLOSE)),
        ("Game 2's peaks: 495 and 615", "{} and {}".format(*peaks), np.allclose(peaks, [495, 615], _CLOSE)),
        ("MaNa peaks early, by switching groups", f"in {early} of {len(mana)} games", early == len(mana)),
        ("AlphaStar peaks in combat", f"in {fighting} of {len(agent)} games", 2 * fighting > len(agent)),
        ("Its lowest winning peak is just under 500", f"{agents.min()}", 475 <= agents.min() < 500),
        ("Pros peak at 550 to 600 outside combat", _spread(outside), 550 <= np.median(outside) <= 600),
        ("Pros peak at 200 to 350 in combat", _spread(inside), 200 <= np.median(inside) <= 350),
        ("The lowest combat peak of a winner is 215", f"{winners.min()}", np.isclose(winners.min(), 215, 0.1)),
        (
            "No person is clearly above 400 to 450 in combat, without spam or macro",
            f"{(precise > 450).sum()} of {len(pros)} pros' combat peaks are above 450; the highest is {precise.max()}",
            precise.max() <= 450,
        ),
        ("Very fast people hold over 300, with bursts over 600", f"{fast} of {len(pros)} pros do", fast > 0),
        ("Ladder AlphaStar uses no control groups", f"it uses them in {with_groups} of {len(ladder)}", not with_groups),
        (
            "Its peaks top out at 380",
            f"{(final > 380).sum()} of the final agent's {len(final)} are higher, up to {final.max()}",
            final.max() <= 380,
        ),
    ]
    return [{"Claim": claim, "Measured": found, "Holds": "yes" if holds else "no"} for claim, found, holds in rows]
