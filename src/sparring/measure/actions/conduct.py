"""One player's actions in one game, with the pieces that several measures share worked out once."""

from functools import cached_property

import numpy as np

from sparring.measure.actions import attention, waste
from sparring.measure.actions.attention import Places
from sparring.measure.actions.fights import FightRule, fights_of, find_fights, is_in_fight
from sparring.records import action_log as log
from sparring.records.action_log import ActionLog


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
        return self.actions["tick"][waste.is_order(self.actions)]

    @cached_property
    def aims(self) -> Places:
        return attention.aims_of(self.actions)

    @cached_property
    def looks(self) -> Places | None:
        return attention.looks_of(self.actions) if self.game.has_mouse else None

    @cached_property
    def combat_rows(self) -> np.ndarray | None:
        """The aimed army orders within the player's fights."""
        if self.fights is None:
            return None
        is_army = self.actions["kind"][self.aims.rows] == log.ARMY
        return self.aims.rows[is_army & is_in_fight(self.aims.ticks, self.fights)]

    @cached_property
    def reactions(self) -> np.ndarray | None:
        if self.fights is None:
            return None
        return attention.reactions(self.fights, self.aims, self.looks, self.game.screen, self.clock)

    def off_screen(self, screen: attention.Screen) -> np.ndarray | None:
        if self.looks is None:
            return None
        return attention.is_off_screen(self.actions, self.aims, self.looks, screen, self.clock)


def conducts_of(game: ActionLog, rule: FightRule) -> list[Conduct]:
    fights = None if game.deaths is None else find_fights(game.deaths, game.clock, rule)
    return [Conduct(game, place, fights) for place in range(len(game.players))]
