"""Choose the candidate moves, from the first pass's probabilities."""

from typing import NamedTuple

import numpy as np

from sparring.chess.model.operations import Groups

_RIVAL = 0.035  # A candidate this likely has a say in how the others are judged.
_CERTAIN = 0.1  # In training, a lesser candidate is looked at with a chance of its own chance over this.
_NEVER = np.float32(-1e4)


class Sampling(NamedTuple):
    played: np.ndarray  # Where each position's move is listed.
    random: np.random.Generator


class Shortlist(NamedTuple):
    candidates: np.ndarray
    among: Groups
    prior: np.ndarray  # Each candidate's log chance in the first pass.
    voice: np.ndarray  # The same for a rival, and next to nothing for the others.
    corrections: np.ndarray  # To add to the logit of every legal move.
    forced: np.ndarray  # The moves that are candidates only because they were played.


def shortlist_of(first_pass: np.ndarray, legal: Groups, least_chance: float, sampling: Sampling | None) -> Shortlist:
    """In training, only a sample of the lesser candidates is kept, and always the move played.

    Dividing their odds by their chance of being kept leaves the loss's minimum where it was (McFadden, 1978). They
    have no voice, so the choice among them cannot give the move away.
    """
    best = np.maximum.reduceat(first_pass, legal.starts[:-1])[legal.owners]
    is_rival = ~(first_pass < np.minimum(best, np.float32(np.log(_RIVAL))))
    is_lesser = ~is_rival & (first_pass >= np.log(least_chance))
    corrections, forced = np.zeros_like(first_pass), np.zeros(0, np.int64)
    if sampling:
        log_kept = first_pass - np.float32(np.log(_CERTAIN))
        dropped = is_lesser & (sampling.random.random(len(first_pass)) >= np.exp(log_kept))
        forced = sampling.played[dropped[sampling.played]]
        dropped[forced] = False
        corrections = np.where(dropped, _NEVER, -log_kept * is_lesser)
        is_lesser &= ~dropped
    candidates = np.flatnonzero(is_rival | is_lesser)
    among, prior = Groups(legal.owners[candidates], np.searchsorted(candidates, legal.starts)), first_pass[candidates]
    return Shortlist(candidates, among, prior, np.where(is_rival[candidates], prior, _NEVER), corrections, forced)
