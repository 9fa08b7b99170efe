import numpy as np

from sparring.games.microrts.actions import FIRST_ATTACK
from sparring.games.microrts.entities import ENTITIES
from sparring.games.microrts.features import OBSERVATION_SIZE
from sparring.games.microrts.matches import NativeMatches
from tests.helpers import board


def first_view(*rows, players=(None, "worker_rush"), **options):
    matches = NativeMatches(board(*rows, **options), 1, opening=0, entities=True)
    matches.start(0, 0, players)
    step = matches.step(np.zeros(0, int))
    listed = step.observation[0, OBSERVATION_SIZE:].reshape(ENTITIES.rows, -1)
    return listed[listed.any(1)], step.mask[0]


def test_entities_are_listed_nearest_first_and_an_attack_points_at_its_target():
    listed, mask = first_view("Ww......b", ".........", "2........")
    # The unit is at the middle of 9 by 9, which is cell 41. The base is off the grid.
    assert listed[:, 0].tolist() == [41, 42, 59, 0]
    assert (listed[:, 1] - 1).tolist() == [-1, FIRST_ATTACK + mask[FIRST_ATTACK:].argmax(), -1, -1]


def test_the_second_seat_sees_the_list_turned():
    turned, _ = first_view("........2", ".........", "B......Ww", players=("worker_rush", None))
    np.testing.assert_array_equal(turned, first_view("Ww......b", ".........", "2........")[0])


def test_fog_hides_entities():
    assert len(first_view("Ww......b", fog=True)[0]) == 2
