"""Rank mistakes by cost times how much rarer the move becomes at a higher rating, and group them by cause."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import chess
import numpy as np

from sparring.chess.boards import as_move, board_at
from sparring.chess.model.conditions import BASE, RATING, conditions_at
from sparring.chess.model.model import HumanModel
from sparring.chess.model.predictions import Map
from sparring.chess.review.causes import CAUSES, Diagnosis, diagnose
from sparring.chess.review.judge import DEEP, Judge
from sparring.chess.review.mistakes import Mistake
from sparring.chess.rules.blunders import BLUNDER, win_probability
from sparring.chess.rules.exports import as_text
from sparring.chess.rules.games import Games, as_strings
from sparring.chess.rules.positions import positions_at

Row = dict[str, Any]
SHOWN = 5  # Positions in a lesson. All lessons together then fit a Lichess study, which has up to 64 chapters.
_CANDIDATES, _SPARE = 4, 3


class Studied(NamedTuple):
    mistake: Mistake
    diagnosis: Diagnosis
    chances: dict[chess.Move, tuple[float, float, float]]  # At their rating, at the target, and of being a blunder.
    clock: float
    in_time_trouble: bool

    @property
    def rarer(self) -> float:
        """The share of the move's chance that is gone at the target."""
        own, target, _ = self.chances[self.mistake.move]
        return max(0.0, 1 - target / own)

    @property
    def priority(self) -> float:
        return (self.mistake.before - self.mistake.after) * self.rarer


def in_time_trouble(clock: np.ndarray, base: np.ndarray) -> np.ndarray:
    """Under a tenth of the starting time, or under 30 seconds; but in bullet, under a sixth."""
    return clock < np.nan_to_num(np.clip(base / 10, np.minimum(30, base / 6), 300), nan=30)


def study(games: Games, mistakes: Sequence[Mistake], model: HumanModel, ratings: tuple[float, float]) -> list[Studied]:
    game, ply = (np.array(column) for column in list(zip(*mistakes, strict=True))[:2])
    positions, conditions, found = positions_at(games, game, ply), conditions_at(games, game, ply), []
    for rating in ratings:
        conditions[:, RATING:BASE] = rating
        found.append(model.predict(positions, conditions))
    columns = np.stack([np.exp(found[0].log_chances), np.exp(found[1].log_chances), found[1].risks], 1).tolist()
    clock, studied = games.clock_before(game, ply), []
    is_short = in_time_trouble(clock, games.headers["base"][game])
    for number, mistake in enumerate(mistakes):
        listed = range(*positions.starts[number:][:2])
        chances = {as_move(int(positions.moves[at]), mistake.board.turn): tuple(columns[at]) for at in listed}
        diagnosis = diagnose(mistake.board, mistake.move)
        studied.append(Studied(mistake, diagnosis, chances, float(clock[number]), bool(is_short[number])))
    return studied


def _better_move(studied: Studied, judge: Judge | None) -> chess.Move | None:
    """The likeliest at the target that is sound. None if the engine does not think the move played a mistake."""
    mistake, values = studied.mistake, studied.diagnosis.values
    others = sorted(set(studied.chances) - {mistake.move}, key=lambda move: -studied.chances[move][1])
    if judge is None:
        sound = [move for move in others if values[move] >= max(values[other] for other in others) - 100]
        return max(sound, key=lambda move: studied.chances[move][1] * (1 - studied.chances[move][2]) ** 2)
    score, best = judge.verdict(mistake.board, DEEP)

    def cost(move: chess.Move) -> float:
        pair = win_probability(np.array([score, score if move == best else judge.after(mistake.board, move, DEEP)]))
        return float(pair[0] - pair[1])

    if cost(mistake.move) < BLUNDER / 2:
        return None
    return next((move for move in others[:_CANDIDATES] if cost(move) < BLUNDER / 2), best)


def summary(games: Games, studied: Studied) -> Row:
    mistake, header = studied.mistake, games.headers[studied.mistake.game]
    white, black = map(as_text, as_strings(header["players"]).tolist())
    own, target, _ = studied.chances[mistake.move]
    board, date = mistake.board, int(header["date"])
    # A set-up position's own move number is not kept, so the count starts from the game's first move.
    number = 1 + (mistake.ply + int(header["black_first"])) // 2
    return {
        "cause": studied.diagnosis.cause,
        "white": white,
        "black": black,
        "site": as_text(as_strings(header["site"]).item()),
        "date": f"{date // 10_000}.{date // 100 % 100:02}.{date % 100:02}".replace(".00", ".??") if date else None,
        "ply": mistake.ply,
        "move_number": number,
        "fen": f"{board.epd()} {board.halfmove_clock} {number}",
        "move": mistake.move.uci(),
        "san": board.san(mistake.move),
        "before": mistake.before,
        "cost": mistake.before - mistake.after,
        "evidence": mistake.evidence,
        "chance": own,
        "chance_at_target": target,
        "priority": studied.priority,
        "clock": None if np.isnan(studied.clock) else studied.clock,
        "in_time_trouble": studied.in_time_trouble,
    }


def _example(games: Games, studied: Studied, better: chess.Move, judge: Judge | None) -> Row:
    mistake, reply = studied.mistake, studied.diagnosis.punishment
    after, past = mistake.board.copy(), board_at(games, mistake.game, mistake.ply).move_stack
    after.push(mistake.move)
    return summary(games, studied) | {
        "last_move": past[-1].uci() if past else None,
        "punishment": after.san(reply) if reply else None,
        "better": better.uci(),
        "better_san": mistake.board.san(better),
        "better_chance": studied.chances[better][1],
        "better_is_checked": judge is not None,
    }


def lessons(games: Games, studied: Sequence[Studied], judge: Judge | None, map_: Map) -> list[Row]:
    """The one with the most to gain comes first, and in each the positions likewise."""

    def lesson(cause: str) -> Row:
        own = sorted((each for each in studied if each.diagnosis.cause == cause), key=lambda each: -each.priority)
        shown: dict[str, Row] = {}
        for each in own[: _SPARE * SHOWN]:
            position = each.mistake.board.epd()
            if len(shown) < SHOWN and position not in shown and (better := _better_move(each, judge)):
                shown[position] = _example(games, each, better, judge)
        return {
            "cause": cause,
            "title": CAUSES[cause][0],
            "advice": CAUSES[cause][1],
            "mistakes": len(own),
            "in_time_trouble": sum(each.in_time_trouble for each in own),
            "cost": sum(each.mistake.before - each.mistake.after for each in own),
            "priority": sum(each.priority for each in own),
            "positions": list(shown.values()),
        }

    found = [row for row in map_(lesson, CAUSES) if row["positions"]]
    # What has no name teaches least, however much it cost.
    return sorted(found, key=lambda row: (row["cause"] == "other", -row["priority"]))
