"""Turn what the user typed into a game and its players."""

import logging
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sparring.agents.agent import Agent, Instructed, agent_in
from sparring.agents.coaching import parse_coach
from sparring.agents.families import family_named
from sparring.agents.files import CARD_FILE, COLDEST, HOTTEST, AgentCard
from sparring.agents.policy import BotPolicy, Policy, RandomPolicy
from sparring.agents.storage import find_champion, load_agent, read_card
from sparring.core import bots
from sparring.core.errors import SparringError
from sparring.core.limited import under_limits
from sparring.core.limits import Limits, read_limits
from sparring.core.names import split_parameters
from sparring.core.plugins import plugin_for, resolve
from sparring.core.privacy import public_name
from sparring.core.protocol import Game
from sparring.core.trust import trust
from sparring.games.registry import load_game
from sparring.league.selection import best_snapshot
from sparring.league.standings import Standings
from sparring.play.player import Player
from sparring.runs.recipe_files import flatten, game_settings, read_recipe_file
from sparring.runs.run_folder import RunFolder

NASH, CHAMPION = "nash:", "champion"
_ENDING = re.compile("_(built|begun)$")
_PARAMETERS = ("model", "rating", "strategy", "temperature")
_log = logging.getLogger(__name__)


def game_layers(recipe: str | Path | None, settings: Mapping[str, Any] | None) -> list[Mapping[str, Any]]:
    """For a command that trains nothing. A recipe may have other tables, but a single setting must mean something."""
    if strays := [key for key in flatten(settings or {}) if not key.startswith("game.")]:
        raise SparringError(f"Only game.* settings apply here, not {strays[0]}.")
    return [read_recipe_file(str(recipe)) if recipe else {}, settings or {}]


def load_game_for(
    game: str | Game, players: Sequence[str], layers: Sequence[Mapping[str, Any]], limits: Limits | None = None
) -> Game:
    """With the settings and limits that the first trained player was trained under, unless others are given."""
    trained: dict[str, Any] = {}
    if isinstance(game, str) and (plugin := plugin_for(game)) and plugin.takes_settings:
        for card in filter(None, map(card_of, reversed(players))):
            # A range that was measured on another variant says nothing of this one.
            left_out = (
                {"workers"} if public_name(card.game) == public_name(game.strip()) else {"workers", "payoff_range"}
            )
            trained = card.settings.model_dump(exclude=left_out)
    loaded = load_game(game, game_settings([flatten(trained, "game."), *layers]))
    return under_limits(loaded, limits_for(loaded, players, limits))


def limits_for(game: Game, players: Sequence[str], given: Limits | None) -> Limits | None:
    """What the game must be able to enforce."""
    if given is not None and not given.is_empty:
        return given
    names = (name for name in players if name != "random" and not game.has_player(name))
    cards = (read_card(_champion(game, name, given)) if _is_champion(name) else card_of(name) for name in names)
    # An anchor of a run under limits has none itself, but needs the same interface.
    needy = (card for card in cards if card and (card.limits or card.interface != game.spec.interface))
    return next((given or card.limits or Limits() for card in needy), None)


def card_of(name: str) -> AgentCard | None:
    path = _path_and_parameters(name)[0]
    if (path / CARD_FILE).is_file():
        return read_card(path)
    return read_card(RunFolder(path).best_agent_folder()) if RunFolder(path).exists() else None


def _is_champion(name: str) -> bool:
    return re.split("[:(]", name)[0] == CHAMPION


def _champions_parameters(name: str) -> tuple[str, dict[str, str]]:
    return split_parameters(name) if "=" in name else (name, {})


def _champion(game: Game, name: str, limits: Limits | None) -> Path:
    trained_under = _champions_parameters(name)[0].partition(":")[2]
    return find_champion(game, read_limits(trained_under) if trained_under else limits)


def weak_champions(game: Game, names: Sequence[str]) -> list[str]:
    if not (game.champions_weakness and any(map(_is_champion, names))):
        return []
    return [f"The champion is weak on {game.spec.name}. {game.champions_weakness} Train an agent for it instead."]


def _binding(folder: Path, given: Limits | None) -> Limits | None:
    own = read_card(folder).limits
    return own if given is None or (given.is_empty and own is None) else given


def find_players(
    game: Game, names: Sequence[str], limits: Limits | None, coach: str | Mapping[str, float] | None
) -> list[Player]:
    """A coach, like limits, binds every trained agent among them."""
    orders = parse_coach(coach) if isinstance(coach, str) else coach or {}
    players = [find_player(game, name, limits, orders) for name in names]
    if orders and not any(agent_in(part.policy) for player in players for _, part in player.components):
        raise SparringError(f"Only trained agents can be coached, and there is none among {' and '.join(names)}.")
    return players


def find_player(game: Game, name: str, limits: Limits | None = None, coach: Mapping[str, float] = {}) -> Player:
    """A name comes before a folder of that name; write `./champion` for the folder."""
    if name == "random":
        return Player(name, RandomPolicy())
    if _is_champion(name):
        folder = _champion(game, name, limits)
        policy = _instructed(load_agent(folder, game.spec), name, _champions_parameters(name)[1], coach)
        for warning in weak_champions(game, [name]):
            _log.warning("%s", warning)
        return Player(name, policy, limits=_binding(folder, limits))
    if game.has_player(name):
        return Player(name)
    (prefix, colon, command), plugin = name.partition(":"), plugin_for(game.spec.name)
    if colon and plugin and prefix in plugin.players:
        return Player(name, resolve(plugin.players[prefix])(*split_parameters(command)))
    if name.startswith(bots.PREFIX):
        return Player(name, BotPolicy(bots.load_bot(name)))
    path, parameters = _path_and_parameters(name)
    run = RunFolder(path)
    if name.startswith(NASH) or run.exists():
        state, league = run.read_league()
        if name.startswith(NASH) or (state.recipe.league.choose == "nash" and not parameters):
            if not league.results.records and len(league.frozen()) > 1:
                raise SparringError(f"The players of {path} have not been rated yet. Run `sparring rate` on it.")
            shares = Standings.of(league).nash()
            agents = [_open(game, name, run.agent_folder(member), parameters, coach) for member in shares]
            bound = _binding(run.best_agent_folder(), limits)
            return Player(name, mixture=tuple(zip(shares.values(), agents, strict=True)), limits=bound)
        # The league moves an agent away from every level that it imitated.
        is_imitated = "rating" in parameters and not family_named(state.architecture.family).keeps_ratings
        member = league.frozen("main")[0] if is_imitated else best_snapshot(league, state.recipe.league)
        folder = run.agent_folder(member.name)
    elif (path / CARD_FILE).is_file():
        folder = path
    elif name and path.exists():
        raise SparringError(f"{name} is neither an agent's folder nor a run's.")
    else:
        known = ", ".join(["random", *game.spec.scripted, *[CHAMPION] * bool(game.champions), *game.other_players])
        raise SparringError(
            f"Unknown player {name!r}. Use {known}, python:MODULE:FUNCTION, or a run's or an agent's folder."
        )
    return Player(name, _open(game, name, folder, parameters, coach), limits=_binding(folder, limits))


def _path_and_parameters(name: str) -> tuple[Path, dict[str, str]]:
    text = name.removeprefix(NASH)
    # Copies of a folder are often named like "run (2)".
    plain, parameters = split_parameters(text) if "=" in text and not Path(text).expanduser().exists() else (text, {})
    return Path(plain).expanduser(), parameters


def _open(game: Game, name: str, folder: Path, parameters: dict[str, str], coach: Mapping[str, float]) -> Policy:
    trust(parameters.get("model", ""))
    agent = load_agent(folder, game.spec)
    if public_name((card := read_card(folder)).variant) != public_name(game.spec.variant):
        _log.warning("%s was trained on %s, and is now playing %s.", name, card.game, game.spec.name)
    return _instructed(agent, name, parameters, coach)


def _instructed(agent: Agent, name: str, parameters: dict[str, str], coach: Mapping[str, float]) -> Policy:
    """An event among the parameters is an order from the player's own coach."""
    events = agent.architecture.coach.events if agent.architecture.coach else ()
    if strays := sorted(set(parameters) - {*_PARAMETERS, *events}):
        raise SparringError(f"{name} has no parameter {strays[0]!r}. It has: {', '.join([*_PARAMETERS, *events])}.")
    if "temperature" in parameters:
        agent = agent.at_temperature(max(_number(parameters, "temperature", 0.0, HOTTEST), COLDEST))
    if "rating" in parameters:
        if not (levels := agent.architecture.ratings):
            raise SparringError(f"{name} learned from no demos with differing ratings, so it cannot play at one.")
        rating = _number(parameters, "rating", -math.inf, math.inf)
        if not levels[0] <= rating <= levels[-1]:
            _log.warning("%s knows ratings from %g to %g, and plays at the nearer.", name, levels[0], levels[-1])
        agent = agent.at_rating(rating)
    z = _strategy(agent, name, parameters["strategy"]) if "strategy" in parameters else None
    own = {key: _number(parameters, key, -math.inf, math.inf) for key in parameters if key not in _PARAMETERS}
    multipliers = _multipliers(agent, name, {**coach, **own}) if coach or own else None
    return agent if z is None and multipliers is None else Instructed(agent, z, multipliers)


def _multipliers(agent: Agent, name: str, orders: Mapping[str, float]) -> np.ndarray:
    if (shape := agent.architecture.coach) is None:
        raise SparringError(f"{name} was not trained to take a coach. Train with --recipe five, or set coach.share.")
    try:
        return shape.multipliers(orders)
    except SparringError as error:
        raise SparringError(f"Cannot coach {name}: {error}.") from None


def _number(parameters: dict[str, str], key: str, low: float, high: float) -> float:
    try:
        if low <= (number := float(parameters[key])) <= high:
            return number
    except ValueError:
        pass
    raise SparringError(f"{parameters[key]!r} is not a possible {key}.")


def _strategy(agent: Agent, name: str, order: str) -> np.ndarray:
    if (shape := agent.architecture.strategy) is None:
        raise SparringError(f"{name} was not trained to follow a strategy. Train with --recipe alphastar.")
    kinds = [_ENDING.sub("", event) for event in shape.events]
    asked = [_ENDING.sub("", word) for word in re.findall(r"\w+", order.lower()) if word != "nothing"]
    if not set(asked) <= set(kinds) or len(asked) > shape.length:
        raise SparringError(f"A strategy is nothing, or up to {shape.length} of {', '.join(kinds)} joined by +.")
    return shape.of_order([kinds.index(kind) for kind in asked])
