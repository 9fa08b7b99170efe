"""Find the moves that cost 10 points of win probability: by the file's evaluations, an engine's, or else by proof."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import chess
import numpy as np

from sparring.chess.boards import as_move, board_at
from sparring.chess.material import lead_of
from sparring.chess.model.conditions import conditions_at
from sparring.chess.model.model import HumanModel
from sparring.chess.review.judge import DEEP, QUICK, Judge
from sparring.chess.rules.blunders import BLUNDER, chances, win_probability
from sparring.chess.rules.games import EVAL_CAP, Games
from sparring.chess.rules.lookahead import MATE, move_values
from sparring.chess.rules.positions import positions_at

Evidence = Literal["file", "engine", "material"]
_SUSPECT = 0.07  # In the quick search. The deep one then decides.
_PROVED_LOSS, _PROOF_PLIES, _ALTERNATIVES = 250, 4, 4  # Centipawns: less may well be a gambit.
_IN_THE_BALANCE = (0.25, 0.85)
_PLIES_TO_PAY_OFF = 8


class Mistake(NamedTuple):
    game: int
    ply: int
    board: chess.Board  # Before the move, and without its past.
    move: chess.Move
    before: float  # The mover's win probability.
    after: float
    evidence: Evidence


def evidence_for(games: Games, game: int, judge: Judge | None) -> Evidence:
    evals = games.evals[games.first[game] :][: games.headers["plies"][game]]
    return "file" if np.isfinite(evals).mean() > 0.5 else "engine" if judge else "material"


def mistakes_in(games: Games, game: int, sides: np.ndarray, judge: Judge | None, model: HumanModel) -> list[Mistake]:
    """Those of one game's `sides`."""
    plies = np.arange(games.headers["plies"][game])
    own, evidence = plies[sides[games.colour(np.full(len(plies), game), plies)]], evidence_for(games, game, judge)
    boards, moves = [board_at(games, game, 0)], []
    for move in games.moves[games.first[game] + plies].tolist():
        moves.append(as_move(move, boards[-1].turn))
        boards.append(boards[-1].copy(stack=False))
        boards[-1].push(moves[-1])
    if evidence == "file":
        found = _from_the_file(games, game, own, boards)
    else:
        found = _from_an_engine(judge, own, boards, moves) if judge else _proved(games, game, own, boards, model)
    return [
        Mistake(game, ply, boards[ply], moves[ply], before, after, evidence)
        for ply, before, after in found
        if before - after >= BLUNDER and boards[ply].legal_moves.count() > 1 and not boards[ply + 1].is_checkmate()
    ]


Costs = Iterator[tuple[int, float, float]]


def _from_the_file(games: Games, game: int, own: np.ndarray, boards: list[chess.Board]) -> Costs:
    before, after = chances(games, np.full(len(own), game), own)
    if len(own) and boards[own[-1] + 1].is_stalemate():  # Sites give a last position no evaluation.
        after[-1] = 0.5
    return zip(own.tolist(), before.tolist(), after.tolist(), strict=True)


def _chance(centipawns: float) -> float:
    return float(win_probability(np.clip(np.array(centipawns), -EVAL_CAP, EVAL_CAP)))


def _from_an_engine(judge: Judge, own: np.ndarray, boards: list[chess.Board], moves: list[chess.Move]) -> Costs:
    for ply in own.tolist():
        for nodes, least in ((QUICK, _SUSPECT), (DEEP, BLUNDER)):
            score, best = judge.verdict(boards[ply], nodes)
            before = _chance(score)
            if best == moves[ply] or before < least:
                break
            if before - (after := _chance(judge.after(boards[ply], moves[ply], nodes))) < least:
                break
        else:
            yield ply, before, after


def _proved(games: Games, game: int, own: np.ndarray, boards: list[chess.Board], model: HumanModel) -> Costs:
    """A move that allows mate, or loses a piece's worth by force, where another move would not.

    Material is not all, so the game must have been in the balance, the model must agree, and it must not have turned
    out to be a sacrifice.
    """
    if not len(own):
        return
    positions = positions_at(games, np.full(len(own), game), own)
    for number, ply in enumerate(own.tolist()):
        row, legal = positions.boards[positions.now[number]], positions.moves[slice(*positions.starts[number:][:2])]
        played, quick = games.moves[games.first[game] + ply], move_values(row, legal, 2)
        if quick.max() - move_values(row, np.array([played]), 3)[0] < _PROVED_LOSS or ply + 1 == len(boards):
            continue
        value, *others = move_values(row, np.append(played, legal[np.argsort(-quick)[:_ALTERNATIVES]]), _PROOF_PLIES)
        if max(others) - value < _PROVED_LOSS or value > MATE // 2 or boards[ply + 1].is_game_over():
            continue
        where = np.array([game, game]), np.array([ply, ply + 1])
        known = conditions_at(games, where[0][:1], where[1][:1]).repeat(2, axis=0)
        before, theirs = model.predict(positions_at(games, *where), known * np.nan).standing.tolist()
        mover, later = boards[ply].turn, boards[min(ply + _PLIES_TO_PAY_OFF, len(boards) - 1)]
        was_taken = ply + 2 < len(boards) and lead_of(boards[ply + 2], mover) < lead_of(boards[ply + 1], mover)
        paid_off = was_taken and (
            100 * lead_of(later, mover) >= max(others) or (later.is_checkmate() and later.turn != mover)
        )
        is_open = _IN_THE_BALANCE[0] < before and 1 - theirs < _IN_THE_BALANCE[1]
        if is_open and before - (1 - theirs) >= 2 * BLUNDER and not paid_off:
            yield ply, _chance(max(others)), _chance(value)
