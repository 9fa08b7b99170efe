import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.replays import oracle
from sparring.core.errors import SparringError
from sparring.replays.starcraft import bit_packed, protocols, versioned
from tests.replays.starcraft import forge

TABLES = protocols._tables()
# One build for each layout of game events that the installed s2protocol has too.
BUILDS = list({layout: int(b) for b, (layout, _) in TABLES["builds"].items() if oracle.protocol(int(b))}.values())
VALUES = st.recursive(
    st.none() | st.integers(-(2**62), 2**62) | st.binary(max_size=200),
    lambda parts: st.lists(parts, max_size=4) | st.dictionaries(st.integers(0, 300), parts, max_size=4),
)


def any_value(number, chance):
    match TABLES["types"][number]:
        case ["struct", fields]:
            return {name: any_value(part, chance) for name, part in fields}
        case ["choice", _, _, options]:
            _, name, part = chance.choice(options)
            return {name: any_value(part, chance)}
        case ["array", offset, width, part]:
            return [any_value(part, chance) for _ in range(offset + chance.getrandbits(min(width, 2)))]
        case ["optional", part]:
            return chance.choice([None, any_value(part, chance)])
        case ["bool"]:
            return chance.getrandbits(1)
        case ["int", offset, width]:
            return offset + chance.getrandbits(width)
        case ["blob", offset, width]:
            return chance.randbytes(offset + chance.getrandbits(min(width, 4)))
        case ["bitarray", offset, width]:
            return [chance.getrandbits(1) for _ in range(offset + chance.getrandbits(min(width, 6)))]


@pytest.mark.parametrize("build", BUILDS)
def test_every_event_type_decodes_as_in_s2protocol(build):
    chance, events, tick = random.Random(build), [], 0
    for name, (_, part) in 4 * list(forge.event_types(build).items()):
        tick += chance.choice([0, 1, 100, 20_000, 5_000_000])
        events.append((tick, chance.randrange(17), name, any_value(part, chance)))
    content = forge.game_events(events, build)
    ours = oracle.our_game_events(build, content)
    assert [event[:3] for event in ours] == [event[:3] for event in events]
    assert ours == oracle.their_game_events(build, content)


@given(VALUES)
def test_a_versioned_value_comes_back(value):
    assert versioned.decode(forge.versioned(value), "part") == value


@given(VALUES, st.data())
def test_a_versioned_value_that_is_cut_short_is_refused(value, data):
    content = forge.versioned(value)
    with pytest.raises(SparringError, match="its part cannot be decoded"):
        versioned.decode(content[: data.draw(st.integers(0, len(content) - 1))], "part")


def test_nesting_without_end_is_refused():
    with pytest.raises(SparringError):
        versioned.decode(b"\4\1" * 10_000 + b"\x09\0", "part")


def test_no_table_nests_arrays_deeper_than_the_stack():
    def depth(number):
        kind, *rest = TABLES["types"][number]
        parts = [entry[-1] for entry in rest[-1]] if kind in ("struct", "choice") else []
        parts += rest[-1:] if kind in ("array", "optional") else []
        return (kind == "array") + max(map(depth, parts), default=0)

    assert 1 < max(map(depth, range(len(TABLES["types"])))) < bit_packed.DEEPEST


def test_the_decoder_never_looks_past_its_input():
    code, starts, _ = protocols.event_program(protocols.event_layouts(forge.BUILD)[0], oracle._every_path)
    chance, tokens, stack = np.random.default_rng(0), np.empty((64, 2), np.int64), np.empty(32, np.int64)
    decoded = 0
    for size in chance.integers(1, 40, 5000):
        data, results = chance.integers(0, 256, 100, np.uint8), []
        for beyond in (0, 255):
            data[size:] = beyond
            result = bit_packed.next_event(code, starts, data[:size], 0, tokens, stack)
            results.append((result, tokens[: result[-1]].tolist()))
        assert results[0] == results[1]
        assert result[0] <= 8 * size
        decoded += result[0] != bit_packed.FAILED
    assert decoded > 1000
