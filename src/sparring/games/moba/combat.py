"""Blows, abilities and deaths. All act on the tick as it began; health changes only once everyone has acted."""

from typing import Any

from sparring.core.jit import inlined, internal
from sparring.games.moba import state as s
from sparring.games.moba import tables as t
from sparring.games.moba.state import NONE, Match, squared, to_ally, to_enemy

DENIER = t.MOST_HEROES  # Added to a hero's index in `blow_by`, where it struck its own creep.


@inlined
def ability_of(unit: Any, which: int) -> Any:
    return t.ABILITIES[unit.kind * t.ABILITIES_EACH + which]


@inlined
def power(hero: Any, amount: int) -> int:
    return amount * (100 + t.POWER_A_LEVEL * (hero.level - 1)) // 100


@inlined
def can_cast(match: Match, side: int, index: int, which: int) -> bool:
    hero, ability = match.heroes[side, index], ability_of(match.units[side, index], which)
    return hero.level >= ability.level and hero.mana >= ability.mana and hero.ready_at[which] <= match.head.time


@inlined
def is_deniable(creep: Any) -> bool:
    return 0 < 2 * creep.health <= creep.most_health


@internal
def strike(match: Match, side: int, index: int, target_side: int, target: int) -> None:
    head, unit = match.head, match.units[side, index]
    if unit.strikes_at <= head.time:
        is_hasty = index < head.heroes and match.heroes[side, index].hasty_until > head.time
        unit.strikes_at = head.time + (t.HASTY_STRIKE_TICKS if is_hasty else t.STRIKE_TICKS)
        roll = s.random_below(head, side, 2 * t.DAMAGE_SPREAD + 1) - t.DAMAGE_SPREAD
        damage = unit.damage * (100 + roll) // 100
        if index < head.heroes and target_side != side and target >= head.first_creep:
            match.tally[side, index, s.EARLY_BLOW] += damage < match.units[target_side, target].health
        _hurt(match, side, index, target_side, target, damage)


@inlined
def _hurt(match: Match, side: int, index: int, target_side: int, target: int, damage: int) -> None:
    head, victim = match.head, match.units[target_side, target]
    if victim.kind >= t.TOWER:
        damage += damage * squared(max(0, head.time - t.CRUMBLING_FROM)) // (2 * squared(t.MINUTE))
        damage = damage if victim.is_escorted else damage // t.UNESCORTED_PART
        part = min(damage, victim.health) / victim.most_health
        if index < head.heroes:
            match.tally[side, index, s.BUILDING_DAMAGE] += part
        else:
            for seat in range(head.heroes):
                match.tally[side, seat, s.BUILDING_DAMAGE] += part / head.heroes
    victim.harm += damage
    if index >= head.heroes:
        return
    hero = match.heroes[side, index]
    hero.veiled_until = 0
    if target < head.heroes:
        hero.provokes_until = head.time + t.PROVOKING_TICKS
        match.tally[side, index, s.HERO_DAMAGE] += min(damage, victim.health) / victim.most_health
    # The heaviest blow by a hero claims a death in this tick. Between equals an enemy comes first, then the lower seat.
    striker = index + DENIER * (side == target_side)
    if damage > victim.blow or (damage == victim.blow and striker < victim.blow_by):
        victim.blow, victim.blow_by = damage, striker


@internal
def cast(match: Match, side: int, index: int, which: int, target: int) -> None:
    """`target` is an enemy, or NONE for an ability that is not aimed."""
    head, unit, hero = match.head, match.units[side, index], match.heroes[side, index]
    ability, enemies = ability_of(unit, which), match.units[1 - side]
    hero.mana -= ability.mana
    hero.ready_at[which] = head.time + ability.cooldown
    match.tally[side, index, s.ABILITY_USED] += 1
    for other in range(head.used[1 - side] if ability.damage else 0):
        enemy = enemies[other]
        distance = to_enemy(unit, enemy) if target == NONE else to_ally(enemies[target], enemy)
        is_caught = other == target or (ability.radius > 0 and distance <= squared(ability.radius))
        if is_caught and enemy.health > 0 and enemy.kind < t.TOWER:
            _hurt(match, side, index, 1 - side, other, power(hero, ability.damage))
            enemy.stunned_until = max(enemy.stunned_until, head.time + 1 + ability.stun)
            enemy.slowed_until = max(enemy.slowed_until, head.time + 1 + ability.slow)
    for other in range(head.heroes if ability.healing else 0):
        ally = match.units[side, other]
        if other == index or (ability.radius > 0 and to_ally(unit, ally) <= squared(ability.radius)):
            ally.healing += power(hero, ability.healing)
    if ability.leap:
        unit.next_x, unit.next_y = -enemies[target].x, enemies[target].y
    if ability.haste:
        hero.hasty_until = head.time + 1 + ability.haste
    if ability.veil:
        hero.veiled_until = head.time + 1 + ability.veil


@internal
def settle(match: Match) -> None:
    """Pay for the deaths, while those who die with them still count as present; then move, hurt and heal."""
    head = match.head
    for side in range(2):
        for index in range(head.used[side]):
            unit = match.units[side, index]
            if 0 < unit.health <= unit.harm - unit.healing:
                _pay_for(match, side, index)
    for side in range(2):
        for index in range(head.used[side]):
            unit = match.units[side, index]
            if unit.health > 0:
                if index < head.heroes:
                    match.tally[side, index, s.DAMAGE_TAKEN] += min(unit.harm, unit.health) / unit.most_health
                unit.health = max(0, min(unit.health - unit.harm + unit.healing, unit.most_health))
                unit.x, unit.y = min(unit.next_x, head.ancient), unit.next_y
                unit.hurt = unit.hurt * 3 // 4 + unit.harm
            unit.harm = unit.healing = unit.blow = 0


@inlined
def earn(match: Match, side: int, index: int, gold: int) -> None:
    match.heroes[side, index].gold += gold
    match.tally[side, index, s.GOLD] += gold


@inlined
def _pay_for(match: Match, side: int, index: int) -> None:
    head, victim, other = match.head, match.units[side, index], 1 - side
    killer = victim.blow_by if victim.blow > 0 else NONE
    experience = 0
    if index < head.heroes:
        hero, experience = match.heroes[side, index], t.HERO_EXPERIENCE
        hero.respawns_at = head.time + 1 + t.RESPAWN_TICKS + t.RESPAWN_A_LEVEL * hero.level
        match.tally[side, index, s.DEATH] += 1
        if killer != NONE:
            match.tally[other, killer, s.KILL] += 1
            earn(match, other, killer, t.HERO_GOLD)
    elif victim.kind == t.TOWER:
        for seat in range(head.heroes):
            match.tally[other, seat, s.TOWER_FELLED] += 1 / head.heroes
            earn(match, other, seat, t.TOWER_GOLD)
    elif victim.kind != t.ANCIENT:
        experience = t.CREEP_EXPERIENCE
        if killer >= DENIER:
            match.tally[side, killer - DENIER, s.DENIED] += 1
            experience //= 2
        elif killer != NONE:
            match.tally[other, killer, s.LAST_HIT] += 1
            earn(match, other, killer, t.CREEP_GOLD)
    present = 0
    for seat in range(head.heroes):
        present += _is_present(match.units[other, seat], victim)
    for seat in range(head.heroes):
        if _is_present(match.units[other, seat], victim):
            match.heroes[other, seat].experience += experience // present
            match.tally[other, seat, s.EXPERIENCE] += experience // present


@inlined
def _is_present(unit: Any, victim: Any) -> bool:
    return unit.health > 0 and to_enemy(unit, victim) <= squared(t.EXPERIENCE_RADIUS)
