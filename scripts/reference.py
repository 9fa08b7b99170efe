"""Write the manual's generated pages: the commands, the Python API and the recipe keys.

python scripts/reference.py
"""

import dataclasses
import inspect
import json
import re
import textwrap
from pathlib import Path

import typer
from pydantic import BaseModel

import sparring
from sparring.chess.training.settings import HumanRecipe
from sparring.cli.main import app
from sparring.runs.recipe import Recipe

FOLDER = Path(__file__).parents[1] / "docs/reference"
NOTICE = "<!-- Written by scripts/reference.py. Edit the source, and run that again. -->"


def prose(text):
    return "\n\n".join(
        textwrap.fill(" ".join(part.split()), 120, break_on_hyphens=False) for part in text.split("\n\n")
    )


def table(heading, rows):
    lines = (heading, ["---"] * len(heading), *([cell.replace("|", " or ") for cell in row] for row in rows))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else ""


def comment_on(owner, field):
    """The comment above a field, or at the end of its line."""
    declaring = next(base for base in owner.__mro__ if field in inspect.get_annotations(base) or field in vars(base))
    found = re.search(rf"((?:^    # .*\n)*)^    {field}\b[^#\n]*(?:# (.*))?", inspect.getsource(declaring), re.M)
    return " ".join((found[1].replace("    # ", "") + (found[2] or "")).split())


def commands(command, name):
    if hasattr(command, "commands"):
        for word, below in command.commands.items():
            yield from commands(below, f"{name} {word}")
        return
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    words, rows = {each.name: each.metavar or each.name.upper() for each in arguments}, []
    for each in command.params:
        value = "" if getattr(each, "is_flag", True) else f" {each.metavar or each.name.upper()}"
        spelled = "`, `".join(each.opts + each.secondary_opts)
        default = "Required" if each.required else f"`{each.default}`" if value and each.default is not None else ""
        rows.append([f"`{words.get(each.name) or spelled + value}`", default, each.help or ""])
    yield from (f"## {name}", prose(command.help), f"    {' '.join([name, *words.values(), '[OPTIONS]'])}")
    yield table(["Argument or option", "Default", "Meaning"], rows)


def call_of(name, function):
    signature = inspect.signature(function)
    plain = [
        each.replace(annotation=each.empty, default=... if inspect.isfunction(each.default) else each.default)
        for each in signature.parameters.values()
        if each.name != "self"
    ]
    return f"{name}{signature.replace(parameters=plain, return_annotation=signature.empty)}".replace("Ellipsis", "...")


def described(heading, rows):
    """A table of the names that have notes, after a list of those that need none."""
    rows = [(name, "" if note.startswith("type:") else note) for name, note in rows]
    plain = ", ".join(name for name, note in rows if not note)
    noted = [row for row in rows if row[1]]
    yield table([heading, "Notes"], noted)
    yield plain and prose(f"{'Also' if noted else heading}: {plain}.")


def fields_of(kind):
    names = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    names = names or getattr(kind, "_fields", None) or inspect.get_annotations(kind)
    return [[f"`{name}`", comment_on(kind, name)] for name in names if not name.startswith("_")]


def python_api():
    exported = {name: getattr(sparring, name) for name in sparring.__all__}
    yield "## Functions"
    for name, function in exported.items():
        if inspect.isfunction(function):
            call = textwrap.fill(
                call_of(f"sparring.{name}", function), 120, initial_indent=" " * 4, subsequent_indent=" " * 8
            )
            yield from (f"### {name}", call, prose(function.__doc__))
            if dataclasses.is_dataclass(result := inspect.get_annotations(function).get("return")):
                yield from described("Fields of the result", fields_of(result))
    yield "## Classes"
    for name, kind in exported.items():
        if inspect.isclass(kind):
            written = kind.__doc__ or ""
            yield from (f"### {name}", "" if written.startswith(f"{name}(") else prose(written))
            yield from described("Fields", fields_of(kind))
            yield from described("Methods and properties", members_of(kind))


def members_of(kind):
    for name, member in vars(kind).items():
        if not name.startswith("_") and (inspect.isfunction(member) or isinstance(member, property)):
            call = name if isinstance(member, property) else call_of(name, member)
            yield [f"`{call}`", " ".join((member.__doc__ or "").split())]


def keys_of(settings, prefix=""):
    """Each key with its default and its comment, and then the tables below."""
    for name, value in sorted(settings, key=lambda pair: isinstance(pair[1], BaseModel)):
        if isinstance(value, BaseModel):
            yield from keys_of(value, f"{prefix}{name}.")
        else:
            default = "" if value in (None, [], {}) else f"`{json.dumps(value)}`"
            yield [f"`{prefix}{name}`", default, comment_on(type(settings), name)]


def recipe_keys():
    heading, keys = ["Key", "Default", "Meaning"], list(keys_of(Recipe()))
    for name in Recipe.model_fields:
        yield from (f"## {name}", table(heading, [row for row in keys if re.match(rf"`{name}[.`]", row[0])]))
    yield from ("## chess train", "`sparring chess train --set` has keys of its own.")
    yield table(heading, list(keys_of(HumanRecipe())))


def pages():
    parts = {
        "commands.md": [
            "# Commands",
            prose(
                "`sparring COMMAND --help` prints the same. A command exits with 0 when it succeeds, with 1 for bad "
                "input, with 2 for a mistake in its options, and with 130 when it is stopped."
            ),
            *commands(typer.main.get_command(app), "sparring"),
        ],
        "python.md": [
            "# Python API",
            prose(
                "Every command is a function in `sparring`, and `play` is called `serve`. A function takes its "
                "[command's options](commands.md), returns what `--json` prints, and raises `SparringError` for bad "
                "input. The classes are for [writing a game](../guides/game-protocol.md)."
            ),
            *python_api(),
        ],
        "recipe-keys.md": [
            "# Recipe keys",
            prose(
                "These are the keys of a [recipe](recipes.md), and of `--set`. Each game changes some of the defaults, "
                "and sizes and learning rates [follow the number of workers](../guides/scaling.md#sizes). A run's "
                "`run.json` has the values that it uses. The `game` table is for PettingZoo games."
            ),
            *recipe_keys(),
        ],
    }
    return {name: "\n\n".join(filter(None, [title, NOTICE, *rest])) + "\n" for name, (title, *rest) in parts.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        (FOLDER / name).write_text(text, "utf-8")
