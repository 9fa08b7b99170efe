"""Remake the tables and figure of docs/results/replays.md, the shipped aggregates of people, and the `pro` limits.

python -m benchmarks.replays.study
"""

import csv
import json
import re
import zlib
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
from scipy import stats

from benchmarks.common import OUTSIDE_DATA
from benchmarks.replays.claims import claims
from sparring.core.errors import SparringError
from sparring.core.limits import PROFILES, as_toml
from sparring.measure.scores import wilson_interval
from sparring.replays.measures import pace, people
from sparring.replays.measures.conduct import Conduct, conducts_of
from sparring.replays.measures.fights import FightRule
from sparring.replays.measures.limits import fit_limits, is_sample_of_people
from sparring.replays.measures.summary import Method, summarise_game
from sparring.replays.measures.tells import TELLS
from sparring.replays.page import PLOTTED
from sparring.replays.plots import distributions
from sparring.replays.starcraft.players import LEAGUES
from sparring.replays.starcraft.replay import SCREEN, read_replay
from sparring.web.pages import STYLE

DATA = OUTSIDE_DATA / "sc2"
DOCS = Path(__file__).parents[2] / "docs"
PEOPLE, MACHINES = ("pro", "ladder", "human"), ("alphastar", "bot")
LEAST_MINUTES, LEAST_IN_GROUP, RESAMPLES = 5, 8, 2000
JANUARY, FINAL = "January AlphaStar", "Ladder AlphaStar, final"


class Seat(NamedTuple):
    file: str
    slot: int
    who: str
    stored_apm: str
    row: dict
    conduct: Conduct


def is_tuning_file(name: str) -> bool:
    return zlib.crc32(name.encode()) % 2 == 0


def read_seats() -> list[Seat]:
    by_file, seats = {}, []
    for known in csv.DictReader((DATA / "reference.tsv").read_text("utf-8").splitlines(), delimiter="\t"):
        by_file.setdefault(DATA / known["file"], []).append(known)
    for path, players in by_file.items():
        try:
            game = read_replay(path)
        except SparringError as error:
            print(f"{path.name}: {error}")
            continue
        rows = zip(players, summarise_game(game, Method())["players"], conducts_of(game, FightRule()), strict=True)
        seats += [Seat(path.name, at, k["who"], k["stored_apm"], *rest) for at, (k, *rest) in enumerate(rows)]
    return seats


def group_name(seat: Seat) -> str | None:
    if seat.who == "alphastar":
        stage = {"AlphaStar": "final", "AlphaStarMid": "mid", "AlphaStarSupervised": "supervised"}
        return JANUARY if "_Game_" in seat.file else f"Ladder AlphaStar, {stage[seat.file.partition('_')[0]]}"
    if seat.who == "ladder":
        return (seat.row["league"] or "").capitalize()
    return {"pro": "Pros", "bot": "Bots"}.get(seat.who)


def comparable_groups(seats: list[Seat]) -> dict[str, list[Seat]]:
    names = [JANUARY, FINAL, "Ladder AlphaStar, mid", "Ladder AlphaStar, supervised", "Bots", "Pros"]
    alike = [seat for seat in seats if len(seat.conduct.game.players) == 2 and seat.row["minutes"] >= LEAST_MINUTES]
    names += [league.capitalize() for league in reversed(LEAGUES)]
    return {name: found for name in names if (found := [seat for seat in alike if group_name(seat) == name])}


def values_of(seats: list[Seat], measure: str) -> list[float]:
    return [seat.row[measure] for seat in seats if seat.row[measure] is not None]


def resampled_medians(values, seed: int = 0) -> np.ndarray:
    return np.median(np.random.default_rng(seed).choice(values, (RESAMPLES, len(values))), axis=1)


def with_interval(value: float, resampled: np.ndarray, form: str) -> str:
    return f"{{:{form}}} ({{:{form}}} to {{:{form}}})".format(value, *np.quantile(resampled, [0.025, 0.975]))


def median(seats: list[Seat], measure: str, form: str = ".0f") -> str:
    values = values_of(seats, measure)
    return with_interval(np.median(values), resampled_medians(values), form) if len(values) >= 3 else "-"


def medians_table(groups: dict[str, list[Seat]], columns: dict[str, tuple[str, str]]) -> list[dict]:
    return [
        {"Group": name, "Games": len(seats)} | {title: median(seats, *column) for title, column in columns.items()}
        for name, seats in groups.items()
    ]


def combat_peaks(seats: list[Seat], rule: FightRule, window: float) -> list[int]:
    found = []
    for seat in seats:
        conduct = conducts_of(seat.conduct.game, rule)[seat.slot]
        if conduct.combat_rows is not None:
            found += pace.find_peaks(conduct.actions["tick"][conduct.combat_rows], None, conduct.clock, window, 1)
    return [peak.per_minute for peak in found]


def sensitivity(groups: dict[str, list[Seat]]) -> list[dict]:
    methods = {"The defaults": (FightRule(), 5)}
    methods |= {f"A window of {seconds} s": (FightRule(), seconds) for seconds in (1, 2, 10, 30)}
    methods |= {"A fight is any death": (FightRule(deaths=1), 5), "A fight is 10 deaths": (FightRule(deaths=10), 5)}
    methods |= {f"A margin of {seconds} s": (FightRule(margin_seconds=seconds), 5) for seconds in (0, 10)}
    methods |= {"Deaths at most 2 s apart": (FightRule(gap_seconds=2), 5)}
    methods |= {"Deaths any distance apart": (FightRule(reach_cells=1000), 5)}
    methods |= {"The whole game is a fight": (FightRule(deaths=1, margin_seconds=10_000), 5)}
    rows = []
    for name, method in methods.items():
        pros = combat_peaks(groups["Pros"], *method)
        rows.append({"Method": name, "Pros' median": f"{np.median(pros):.0f}"})
        for group in (JANUARY, FINAL):
            theirs = combat_peaks(groups[group], *method)
            ratios = resampled_medians(theirs, 1) / resampled_medians(pros)
            rows[-1][group] = with_interval(np.median(theirs) / np.median(pros), ratios, ".2f")
    return rows


def share(found: int, among: int) -> str:
    return "{} of {}: {:.1%} ({:.1%} to {:.1%})".format(
        found, among, found / among, *wilson_interval(found / among, among)
    )


def verdicts(seats: list[Seat]) -> list[dict]:
    rows = []
    for half, is_tuning in (("Held out", False), ("Set the thresholds", True)):
        for name, kinds in (("People", PEOPLE), ("AlphaStar and bots", MACHINES)):
            found = [s.row["machine_like"] for s in seats if s.who in kinds and is_tuning_file(s.file) == is_tuning]
            row = {"Files": half, "Players": name, "Called machine-like": share(found.count(True), len(found))}
            rows.append(row | {"No sign": found.count(False), "Cannot tell": found.count(None)})
    return rows


def checks(seats: list[Seat]) -> list[dict]:
    stored = [s for s in seats if s.stored_apm and s.who != "computer" and len(s.conduct.game.players) == 2]
    misses = [np.inf if s.row["apm"] is None else abs(s.row["apm"] - float(s.stored_apm)) for s in stored]
    found = {
        "Files read": f"{len({seat.file for seat in seats})} of {len(list(DATA.rglob('*.SC2Replay')))}",
        "`apm` equals the stored figure, in games of two": share(misses.count(0), len(stored)),
        "It is within 2": share(sum(miss <= 2 for miss in misses), len(stored)),
    }
    return [{"Check": check, "Result": result} for check, result in found.items()]


def aggregates(seats: list[Seat], groups: dict[str, list[Seat]]) -> dict:
    def quantiles(values):
        return np.quantile(values, np.linspace(0, 1, 21)).round(1).tolist()

    by_group = {
        name.lower(): {"games": len(group)}
        | {m: quantiles(found) for m in people.COMPARED if len(found := values_of(group, m)) >= LEAST_IN_GROUP}
        for name, group in groups.items()
        if name.lower() in (people.PROS, *LEAGUES)
    }
    tells = [seat.row["tells"] for seat in seats if seat.who in PEOPLE and is_sample_of_people(seat.row)]
    values = {name: [found[name]["value"] for found in tells if name in found] for name in TELLS}
    judged = [seat.row["machine_like"] for seat in seats if seat.who in PEOPLE and not is_tuning_file(seat.file)]
    called, among = judged.count(True), len(judged) - judged.count(None)
    bound = stats.binomtest(called, among, alternative="less").proportion_ci().high
    return {
        "groups": by_group,
        "tells": {name: [min(found), max(found)] for name, found in values.items()},
        "false_alarms": {"called": called, "people": among, "upper_bound": np.ceil(1000 * bound) / 1000},
    }


def markdown(rows: list[dict]) -> str:
    lines = [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def main() -> None:
    seats = read_seats()
    groups = comparable_groups(seats)
    one_list_a_line = re.sub(r"\s+(?=[\d\]])(?<!: )", "", json.dumps(aggregates(seats, groups), indent=1))
    people.PEOPLE_FILE.write_text(one_list_a_line + "\n")
    limits = fit_limits((seat.row for seat in groups["Pros"]), 0.95, SCREEN)
    (PROFILES / "pro.toml").write_text(as_toml(limits))

    pace_columns = {PLOTTED[m]: (m, ".0f") for m in ("apm", "effective_apm", "peak_apm", "combat_peak_apm")}
    attention_columns = {"Screens a minute": ("screens_per_minute", ".0f"), "Off screen": ("off_screen_share", ".0%")}
    attention_columns |= {"Jump, s": ("jump_seconds", ".1f"), "Reaction, s": ("reaction_seconds", ".1f")}
    tables = {
        "pace": medians_table(groups, pace_columns),
        "attention": medians_table(groups, attention_columns),
        "sensitivity": sensitivity(groups),
        "claims": claims(seats, groups),
        "verdicts": verdicts(seats),
        "checks": checks(seats),
    }
    page = DOCS / "results/replays.md"
    text = page.read_text("utf-8")
    for name, rows in tables.items():
        text = re.sub(rf"(<!-- {name} -->\n\n)(\|.*\n)*", lambda found, rows=rows: found[1] + markdown(rows), text)
    page.write_text(text, "utf-8")
    with matplotlib.rc_context(STYLE | {"svg.hashsalt": "sparring"}):
        del groups["Bots"]  # They would set the scale.
        values = {f"{name} ({len(g)})": {m: values_of(g, m) for m in PLOTTED} for name, g in groups.items()}
        distributions(values, PLOTTED).savefig(DOCS / "figures/replay-pace.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
