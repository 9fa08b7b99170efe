"""The scripted team. It chooses among an agent's actions, and knows only what its team sees."""

import numpy as np

from sparring.core.jit import inlined, internal
from sparring.games.moba import choices as c
from sparring.games.moba import state as s
from sparring.games.moba import tables as t
from sparring.games.moba.combat import ability_of
from sparring.games.moba.state import NONE, Match, squared, to_ally, to_enemy

_SHOPPING = np.array([t.BLADE, t.PLATE, t.BOOTS, t.BLADE, t.PLATE, t.RELIC, t.BLADE, t.RELIC])
_RETREAT_BELOW, _RETURN_ABOVE, _HEAL_BELOW = 0.35, 0.9, 0.7
_PUSH_FROM = 2 * t.MINUTE
_BACK = c.STEP + 4
_FIGHT_RADIUS = 800


@internal
def choose(match: Match, side: int, index: int, mask: np.ndarray) -> int:
    head, unit, hero = match.head, match.units[side, index], match.heroes[side, index]
    if not mask[c.CARRY_ON]:
        return c.WISH + _SHOPPING[int(match.tally[side, index, s.ITEM_BOUGHT])]
    health = unit.health / unit.most_health
    hero.is_retreating = health < (_RETURN_ABOVE if hero.is_retreating else _RETREAT_BELOW)
    ability = _ability(match, side, index, mask)
    if ability != NONE:
        return ability
    if hero.is_retreating:
        return c.GO_HOME
    if _is_shot_at(match, side, index):
        return _BACK
    reach = t.KINDS[unit.kind].reach
    if hero.prey[0] != NONE:
        creep = match.units[1 - side, hero.prey[0]]
        walk = max(0.0, np.sqrt(to_enemy(unit, creep)) - reach) / t.KINDS[unit.kind].speed
        # `hurt` settles at four ticks' damage.
        if creep.health <= unit.damage + walk * creep.hurt / 4:
            return c.ATTACK_PREY
    if mask[c.ATTACK_FOE] and _would_win_a_fight(match, side, index):
        return c.ATTACK_FOE
    if mask[c.DENY] and match.units[side, hero.stragglers[0]].health <= unit.damage:
        return c.DENY
    if mask[c.ATTACK_BUILDING] and match.units[1 - side, hero.building].target >= head.first_creep:
        return c.ATTACK_BUILDING
    lane = _lane(match, side, index)
    if mask[c.ATTACK_NEAREST] and (head.time >= _PUSH_FROM or not mask[c.ATTACK_FOE] or unit.x < -head.tower_x[0] // 2):
        creep = match.units[1 - side, hero.nearest_creep]
        if creep.target != NONE and creep.target >= head.heroes:  # It is busy with something that can take the blows.
            return c.ATTACK_NEAREST
    return c.GO_TO_LANE + lane


@inlined
def _lane(match: Match, side: int, index: int) -> int:
    """Its own, unless creeps are at the ancient in another."""
    head = match.head
    for lane in range(head.lanes):
        if head.threat[side, lane] < t.BEND // 2 - head.ancient:
            return lane
    return index % head.lanes


@inlined
def _is_shot_at(match: Match, side: int, index: int) -> bool:
    for other in range(match.head.heroes, match.head.first_creep):
        if match.units[1 - side, other].health > 0 and match.units[1 - side, other].target == index:
            return True
    return False


@inlined
def _would_win_a_fight(match: Match, side: int, index: int) -> bool:
    """By Lanchester's square law, among the heroes near the nearest foe. It never dives under a building."""
    head, hero = match.head, match.heroes[side, index]
    foe = match.units[1 - side, hero.foes[0]]
    if to_enemy(match.units[side, index], foe) > squared(_FIGHT_RADIUS):
        return False
    for other in range(head.heroes, head.first_creep):
        building = match.units[1 - side, other]
        if building.health > 0 and to_ally(foe, building) <= squared(t.KINDS[t.TOWER].reach):
            return False
    own_health, own_damage, their_health, their_damage = 0, 0, 0, 0
    for other in range(head.heroes):
        ally, enemy = match.units[side, other], match.units[1 - side, other]
        if ally.health > 0 and to_enemy(ally, foe) <= squared(_FIGHT_RADIUS):
            own_health, own_damage = own_health + ally.health, own_damage + ally.damage
        if enemy.health > 0 and enemy.is_seen and to_ally(enemy, foe) <= squared(_FIGHT_RADIUS):
            their_health, their_damage = their_health + enemy.health, their_damage + enemy.damage
    is_free_blow = to_enemy(match.units[side, index], foe) <= squared(t.KINDS[match.units[side, index].kind].reach)
    return own_health * own_damage > (0.8 if is_free_blow else 1.3) * their_health * their_damage


@inlined
def _ability(match: Match, side: int, index: int, mask: np.ndarray) -> int:
    unit, hero = match.units[side, index], match.heroes[side, index]
    is_hurt = unit.health < _HEAL_BELOW * unit.most_health
    distance = to_enemy(unit, match.units[1 - side, hero.foes[0]]) if hero.foes[0] != NONE else 1 << 40
    for which in range(t.ABILITIES_EACH - 1, -1, -1):
        ability = ability_of(unit, which)
        action = c.casting(which, 0 if ability.reach else c.AIMED_FOES)
        if not mask[action]:
            continue
        if ability.veil:
            is_wanted = hero.is_retreating != 0 and distance <= squared(_FIGHT_RADIUS)
        elif ability.leap:
            is_wanted = not hero.is_retreating and _would_win_a_fight(match, side, index)
        elif ability.haste:
            is_wanted = not hero.is_retreating and distance <= squared(t.KINDS[unit.kind].reach)
        elif ability.damage:
            is_wanted = distance <= squared(ability.reach or ability.radius)
        else:
            is_wanted = is_hurt
        if is_wanted:
            return action
    return NONE
