"""`sparring check`."""

from typing import Annotated

import typer

import sparring
from sparring.cli.common import (
    AsJson,
    Changes,
    GameName,
    GameRecipe,
    Seed,
    parse_changes,
    print_json,
    printable,
    results_only,
)


def check(
    game: GameName,
    games: Annotated[int, typer.Option(help="How many to play at random.")] = 20,
    recipe: GameRecipe = None,
    settings: Changes = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Check that a game can be trained on, and show what sparring makes of it."""
    with results_only():
        found = sparring.check(game, games=games, seed=seed, recipe=recipe, settings=parse_changes(settings))
    if as_json:
        print_json(found)
        return
    print(f"{found.game} kept to the protocol for {found.games} random games and {found.decisions:,} decisions.")
    print(f"  kind          {found.kind or 'with a recipe of its own'}")
    print(f"  seats         {found.sides.count(0)} against {found.sides.count(1)}")
    print(f"  observation   {found.observation_size} numbers")
    for seen in found.observation:
        print(printable(f"    {seen.name}: {seen.kind}, {' x '.join(map(str, seen.shape))}"))
    print(f"  action        {' x '.join(str(size or 'real') for size in found.heads)} options")
    for part in found.action:
        print(printable(f"    {part.name}: {part.kind}" + (f" of {part.into}" if hasattr(part, "into") else "")))
    print(f"  payoff range  {found.payoff_range:g}")
    print(f"  events        {', '.join(found.events) or 'none'}")
    if not found.repeatable:
        print("The same seed and actions gave different games. It can be trained, but its recordings will not replay.")
