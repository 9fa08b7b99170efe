import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.core.errors import SparringError
from sparring.runs.recipe import Recipe
from sparring.runs.recipe_files import flatten, parse_setting, read_recipe_file, resolve_recipe

KEYS = list(flatten(Recipe().model_dump()))


def test_later_layers_win_key_by_key(game):
    recipe = resolve_recipe(
        game.spec, [{"learner": {"clip": 0.1, "epochs": 2}}, {"learner.clip": 0.3, "reward.weights.order": -1}]
    )
    assert (recipe.learner.clip, recipe.learner.epochs) == (0.3, 2)
    assert recipe.reward.weights == {"order": -1}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_recipe_reads_the_same_from_any_editor(tmp_path, encoding, newline):
    (tmp_path / "r.toml").write_text("# café\n[learner]\nclip = 0.1\n", encoding, newline=newline)
    assert read_recipe_file(str(tmp_path / "r.toml")) == {"learner": {"clip": 0.1}}


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("learner.learnig_rate=1e-3", "'learner.learnig_rate'. Did you mean learner.learning_rate"),
        ("clip=0.1", "Did you mean learner.clip"),
        ("reward.weights.wni=1", "The game's events are: win"),
        ("learner=3", "'learner'"),
        ("pop={}", "'pop'"),
        ("learner.clip=-1", "learner.clip"),
        ("learner.clip=nan", "learner.clip"),
        ("learner.clip=0,1", "learner.clip"),
        ("learner.epochs=true", "learner.epochs"),
        ("league.matchmaking.past=0.9", "add up to 1"),
        ("learner.clip", "KEY=VALUE"),
    ],
)
def test_a_wrong_setting_is_named(game, setting, message):
    with pytest.raises(SparringError, match=re.escape(message)):
        resolve_recipe(game.spec, [dict([parse_setting(setting)])])


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("budget.steps=2e6", 2_000_000),
        ("learner.clip = .1", 0.1),
        ("league.inherit=False", False),
        ("compute.device=cpu", "cpu"),
        ("network.hidden=[8, 4]", [8, 4]),
    ],
)
def test_values_as_people_type_them(game, setting, value):
    key, typed = parse_setting(setting)
    assert flatten(resolve_recipe(game.spec, [{key: typed}]).model_dump())[key] == value


@given(st.sampled_from(KEYS), st.text('0123456789.-e[]{}=",truefals ', max_size=8))
def test_any_value_gives_a_recipe_or_one_line(game, key, value):
    try:
        recipe = resolve_recipe(game.spec, [dict([parse_setting(f"{key}={value}")])])
    except SparringError as error:
        assert "\n" not in str(error)
    else:
        assert Recipe.model_validate_json(recipe.model_dump_json()) == recipe
