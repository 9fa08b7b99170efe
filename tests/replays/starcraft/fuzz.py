"""Damage a replay at random, and audit it. Prints how many were read and how many refused.

NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=/tmp/checked python -m tests.replays.starcraft.fuzz COUNT
"""

import json
import random
import sys
import tempfile
import warnings
from pathlib import Path

from sparring.core.limits import read_limits
from sparring.replays.files import Audited, audit_file
from sparring.replays.measures.summary import Method
from sparring.replays.rows import PackedRows
from tests.replays.starcraft import forge
from tests.replays.starcraft.test_decoders import any_value

INPUTS = ("SCmdEvent", "SSelectionDeltaEvent", "SControlGroupUpdateEvent", "SCameraUpdateEvent")
INPUTS += ("SCommandManagerStateEvent", "SCmdUpdateTargetUnitEvent", "SGameUserLeaveEvent")


def damaged(content: bytes, chance: random.Random) -> bytes:
    at, length = chance.randrange(len(content)), chance.choice([1, 1, 1, 2, 4, 9])
    new = chance.choice([chance.randbytes(length), b"\xff" * length, bytes([content[at] ^ 1 << chance.randrange(8)])])
    return content[:at] + chance.choice([new + content[at + len(new) :]] * 4 + [new + content[at:], b""])


def senseless_events(chance: random.Random) -> bytes:
    types, names = forge.event_types(forge.BUILD), chance.choices(INPUTS, k=30)
    return forge.game_events(
        [(9 * at, chance.randrange(3), n, any_value(types[n][1], chance)) for at, n in enumerate(names)]
    )


def main(count: int) -> None:
    warnings.simplefilter("error")
    deaths = [forge.died(tag, 100, 2) for tag in (forge.MARINE, forge.PROBE, forge.NEXUS)]
    setups = [(0, 9, {0: user + 1, 1: 1, 2: user, 3: user}) for user in (0, 1)]
    whole = forge.parts(forge.together(forge.person(0, 12), forge.bot(1, 12)), [*setups, *forge.UNITS, *deaths])
    method, read = Method(peaks=2, limits=read_limits("pro")), 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(count):
            chance, parts = random.Random(seed), whole | {"header": forge.header()}
            name = chance.choice([*parts, "archive", "sense"])
            if name in parts:
                parts[name] = damaged(parts[name], chance)
            elif name == "sense":
                parts["replay.game.events"] = senseless_events(chance)
            content = forge.archive(parts.pop("header"), parts, sectors=seed % 2)
            (path := Path(folder, "a.SC2Replay")).write_bytes(
                damaged(content, chance) if name == "archive" else content
            )
            (result,) = audit_file(path, method)
            if isinstance(result, Audited):
                json.dumps(PackedRows([result.row])[0], allow_nan=False)
                read += 1
    print(read, count - read)


if __name__ == "__main__":
    main(int(sys.argv[1]))
