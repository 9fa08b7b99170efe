"""One player's actions in one game, with the pieces that several measures share worked out once."""

from functools import cached_property

import numpy as np

from sparring.replays import action_log as log
from sparring.replays.action_log import ActionLog
from sparring.replays.measures import attention, waste
from sparring.replays.measures.attention import Places
from sparring.replays.measures.fights import FightRule, fights_of, find_fights, is_in_fight


class Conduct:
    def __init__(self, game: ActionLog, place: int, fights: np.ndarray | None) -> None:
        self.game, self.player, self.clock = game, game.players[place], game.clock
        self.minutes = self.player.last_tick / game.clock.ticks_per_second / 60
        owner = place if self.player.partner is None else self.player.partner
        self.fights = None if fights is None else fights_of(fights, owner)
        self.actions = game.actions.compress(game.actions["player"] == place)
        waste.mark_waste(self.actions, game.clock)

    def seconds(self, tick: int) -> float:
        return round(tick / self.clock.ticks_per_second, 2)

    @cached_property
    def order_ticks(self) -> np.ndarray:
        """Moves of the camera are among them in a game where those cost an order."""
        is_paid_look = (self.actions["kind"] == log.CAMERA) & (self.actions["weight"] > 0)
        return self.actions["tick"][waste.is_order(self.actions) | is_paid_look]

    @cached_property
    def aims(self) -> Places:
        return attention.aims_of(self.actions)

    @cached_property
    def looks(self) -> Places | None:
        has_camera = self.game.has_mouse or (self.actions["gesture"] == log.MOVE_CAMERA).any()
        return attention.looks_of(self.actions) if has_camera else None

    @cached_property
    def combat_rows(self) -> np.ndarray | None:
        """The aimed army orders within the player's fights."""
        if self.fights is None:
            return None
        is_army = self.actions["kind"][self.aims.rows] == log.ARMY
        return self.aims.rows[is_army & is_in_fight(self.aims.ticks, self.fights)]

    @cached_property
    def reactions(self) -> np.ndarray | None:
        # A player of a recorded game who had no camera was watching everything.
        if self.fights is None or (self.looks is None and not self.game.has_mouse):
            return None
        return attention.reactions(self.fights, self.aims, self.looks, self.game.screen, self.clock)

    def off_screen(self, screen: attention.Screen) -> np.ndarray | None:
        if self.looks is None:
            return None
        return attention.is_off_screen(self.actions, self.aims, self.looks, screen, self.clock)


def conducts_of(game: ActionLog, rule: FightRule) -> list[Conduct]:
    fights = None if game.deaths is None else find_fights(game.deaths, game.clock, rule)
    return [Conduct(game, place, fights) for place in range(len(game.players))]
