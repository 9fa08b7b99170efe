import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer

from benchmarks.manual import commands_in
from scripts import reference
from sparring.chess.training.settings import HumanRecipe
from sparring.cli.main import app
from sparring.core.limits import Limits
from sparring.runs.recipe import Recipe
from sparring.runs.recipe_files import flatten, resolve_recipe

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(language):
    return [code for page in PAGES for code in re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)]


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: code[:20])
def test_python_examples_run(code, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert re.search(r"\d", capsys.readouterr().out)


@pytest.mark.parametrize("example", blocks("toml"), ids=lambda code: code[:20])
def test_the_example_recipes_and_limits_are_valid(game, example):
    if "sparring limits" in example:
        assert Limits.model_validate(tomllib.loads(example)).orders[0].most == 22
    else:
        assert resolve_recipe(game.spec, [tomllib.loads(example)]).league.main_exploiters == 2


def test_the_example_game_runs_as_a_script(tmp_path):
    script = re.sub(r"minutes=[\d.]+", "minutes=0.03", (ROOT / "examples/duel.py").read_text("utf-8"))
    (tmp_path / "duel.py").write_text(script)
    done = subprocess.run([sys.executable, "duel.py"], cwd=tmp_path, capture_output=True, text=True)
    assert re.search(r"Against the bot: 0\.\d+\nAn exploiter scores 0\.\d+", done.stdout), done.stderr
    assert (tmp_path / "runs/duel/report.html").is_file()


def test_the_readmes_links_lead_to_files():
    """MkDocs checks the manual's."""
    links = re.findall(r"\]\((?!http)([^)#]+)", (ROOT / "README.md").read_text("utf-8"))
    assert links
    assert [link for link in links if not (ROOT / link).exists()] == []


def test_every_command_in_the_manual_has_the_options_that_it_names():
    """benchmarks/manual.py runs them."""
    commands = [words for page in PAGES for words in commands_in(page)]
    assert len(commands) > 50
    for _, *words in commands:
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context(command.name, words)


@pytest.mark.parametrize("name", ["commands.md", "python.md", "recipe-keys.md"])
def test_the_generated_pages_are_up_to_date(name):
    assert (reference.FOLDER / name).read_text("utf-8") == reference.pages()[name], "Run scripts/reference.py."


def test_every_setting_is_explained():
    keys = [*reference.keys_of(Recipe()), *reference.keys_of(HumanRecipe())]
    assert {key.strip("`") for key, *_ in keys} >= set(flatten(Recipe().model_dump()))
    assert [key for key, _, meaning in keys if not meaning] == []


def test_the_files_that_the_manual_and_the_source_name_exist():
    texts = [page.read_text("utf-8") for page in [*PAGES, *ROOT.glob("src/**/*.py")]]
    named = {name for text in texts for name in re.findall(r"(?<=[` ])[a-z]+/[\w/-]+\.(?:py|md|toml)\b", text)}
    named -= {"games/mine.py"}
    assert len(named) > 20
    assert [name for name in named if not any((root / name).exists() for root in (ROOT, ROOT / "src/sparring"))] == []
