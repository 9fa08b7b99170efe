"""Write replays, so that the reader can be tested on games whose every event is known."""

import bz2
import functools
import itertools
import json
import struct

import mpyq

from sparring.replays.starcraft import protocols

BUILD = 98310
MARINE, PROBE, NEXUS, ZEALOT = (index << 18 | 1 for index in (1, 2, 3, 4))
_MPQ = mpyq.MPQArchive.__new__(mpyq.MPQArchive)


class Bits:
    def __init__(self):
        self.data, self.used = bytearray(), 8

    def write(self, value, count):
        while count:
            if self.used == 8:
                self.data.append(0)
                self.used = 0
            taken = min(8 - self.used, count)
            count -= taken
            self.data[-1] |= (value >> count & (1 << taken) - 1) << self.used
            self.used += taken

    def align(self):
        self.used = 8

    def pack(self, number, value):
        """What is left out is absent, empty or least. A mask is a list of truth values."""
        match protocols._tables()["types"][number]:
            case ["struct", fields]:
                for name, part in fields:
                    self.pack(part, (value or {}).get(name))
            case ["choice", offset, width, options]:
                tag, name, part = next(option for option in options if not value or option[1] in value)
                self.write(tag - offset, width)
                self.pack(part, (value or {}).get(name))
            case ["array", offset, width, part]:
                self.write(len(value or ()) - offset, width)
                for item in value or ():
                    self.pack(part, item)
            case ["optional", part]:
                self.write(value is not None, 1)
                if value is not None:
                    self.pack(part, value)
            case ["bool"]:
                self.write(bool(value), 1)
            case ["int", offset, width]:
                self.write(0 if value is None else value - offset, width)
            case ["blob", offset, width]:
                value = value or bytes(offset)
                self.write(len(value) - offset, width)
                self.align()
                self.data += value
            case ["bitarray", offset, width]:
                value = value or []
                self.write(len(value) - offset, width)
                for eight in (value[first : first + 8] for first in range(0, len(value), 8)):
                    self.write(sum(mark << at for at, mark in enumerate(eight)), len(eight))


def event_types(build):
    layout = protocols._tables()["events"][protocols.event_layouts(build)[0]]
    return {name: (number, part) for number, name, part in layout}


def game_events(events, build=BUILD):
    """From rows of tick, user, name and value."""
    bits, types, previous = Bits(), event_types(build), 0
    for tick, user, name, value in events:
        size, width = next(pair for pair in enumerate((6, 14, 22, 32)) if tick - previous < 1 << pair[1])
        for field, length in ((size, 2), (tick - previous, width), (user, 5), (types[name][0], 7)):
            bits.write(field, length)
        bits.pack(types[name][1], value)
        bits.align()
        previous = tick
    return bytes(bits.data)


def _number(value):
    value, found = abs(value) << 1 | (value < 0), bytearray()
    while value >= 0x80:
        found.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*found, value])


def versioned(value):
    if value is None:
        return b"\4\0"
    if isinstance(value, int):
        return b"\x09" + _number(value)
    if isinstance(value, bytes):
        return b"\2" + _number(len(value)) + value
    if isinstance(value, list):
        return b"\0" + _number(len(value)) + b"".join(map(versioned, value))
    return b"\5" + _number(len(value)) + b"".join(_number(tag) + versioned(part) for tag, part in value.items())


def tracker_events(events):
    ticks = [0, *(tick for tick, _, _ in events)]
    steps = (b"\3\0" + versioned(tick - before) for before, tick in itertools.pairwise(ticks))
    return b"".join(
        step + versioned(event) + versioned(fields) for step, (_, event, fields) in zip(steps, events, strict=True)
    )


def _encrypt(data, table):
    key, seed, words = _MPQ._hash(f"({table} table)", "TABLE"), 0xEEEEEEEE, []
    for (word,) in struct.iter_unpack("<I", data):
        seed = seed + _MPQ.encryption_table[0x400 + (key & 0xFF)] & 0xFFFFFFFF
        words.append((word ^ key + seed) & 0xFFFFFFFF)
        key, seed = ((~key << 21) + 0x11111111 | key >> 11) & 0xFFFFFFFF, word + seed + (seed << 5) + 3 & 0xFFFFFFFF
    return struct.pack(f"<{len(words)}I", *words)


def _squeezed(content):
    return min(content, b"\x10" + bz2.compress(content, 1), key=len)


def archive(header, parts, sizes=None, sectors=False):
    """`sizes` overrides what the archive says that a part unpacks to."""
    body, hashes, blocks = b"", b"", b""
    for index, (name, content) in enumerate(parts.items()):
        stored, flags = _squeezed(content), 0x81000200
        if sectors:
            pieces = [_squeezed(content[first : first + 512]) for first in range(0, len(content), 512)]
            edges = [4 * len(pieces) + 4 + sum(map(len, pieces[:count])) for count in range(len(pieces) + 1)]
            stored, flags = struct.pack(f"<{len(edges)}I", *edges) + b"".join(pieces), 0x80000200
        hashes += struct.pack("<2I2HI", _MPQ._hash(name, "HASH_A"), _MPQ._hash(name, "HASH_B"), 0, 0, index)
        blocks += struct.pack("<4I", 32 + len(body), len(stored), (sizes or {}).get(name, len(content)), flags)
        body += stored
    tables = (32 + len(body), 32 + len(body) + len(hashes), len(parts), len(parts))
    start = (struct.pack("<4s3I", b"MPQ\x1b", 512, 1024, len(header)) + header).ljust(1024, b"\0")
    start += struct.pack("<4s2I2H4I", b"MPQ\x1a", 32, 0, 0, 0, *tables)
    return start + body + _encrypt(hashes, "hash") + _encrypt(blocks, "block")


def born(tag, name, owner, tick=0, x=10, y=10, event=1):
    return tick, event, {0: tag >> 18, 1: tag & 0x3FFFF, 2: name.encode(), 3: owner, 4: owner, 5: x, 6: y}


def died(tag, tick, killer, x=50, y=50):
    return tick, 2, {0: tag >> 18, 1: tag & 0x3FFFF, 2: killer, 3: x, 4: y}


def select(tick, *tags, user=0, remove=None, group=10):
    delta = {"m_removeMask": remove or {"ZeroIndices": []}, "m_addUnitTags": tags}
    return tick, user, "SSelectionDeltaEvent", {"m_controlGroupId": group, "m_delta": delta}


def order(tick, at=None, ability=None, owner=None, tag=0, user=0, flags=0):
    point = at and {"x": int(4096 * at[0]), "y": int(4096 * at[1])}
    unit = {"m_tag": tag, "m_snapshotControlPlayerId": owner, "m_snapshotPoint": point}
    data = None if at is None else {"TargetPoint": point} if owner is None else {"TargetUnit": unit}
    return tick, user, "SCmdEvent", {"m_cmdFlags": flags, "m_abil": ability and {"m_abilLink": ability}, "m_data": data}


def repeat(tick, user=0):
    return tick, user, "SCommandManagerStateEvent", {"m_state": 1}


def group(tick, number, update, user=0):
    return tick, user, "SControlGroupUpdateEvent", {"m_controlGroupIndex": number, "m_controlGroupUpdate": update}


def camera(tick, x, y, user=0):
    return tick, user, "SCameraUpdateEvent", {"m_target": {"x": 256 * x, "y": 256 * y}}


def leave(tick, user):
    return tick, user, "SGameUserLeaveEvent", {}


UNITS = (born(MARINE, "Marine", 1), born(PROBE, "Probe", 1), born(NEXUS, "Nexus", 1), born(ZEALOT, "Zealot", 2))


def parts(events, tracker=UNITS, names=("Ann", "Bob"), users=None, build=BUILD, speed=4, seed=1, teams=None):
    """A user of None is the computer."""
    users, teams = users or range(len(names)), teams or range(len(names))
    listed, slots = [], []
    for slot, (name, user, team) in enumerate(zip(names, users, teams, strict=True)):
        control, account = 3 if user is None else 2, {0: 2, 1: b"S2", 2: 1, 4: 0 if user is None else 100 + slot}
        listed.append(
            {0: name.encode(), 1: account, 2: b"Terraner", 4: control, 5: team, 7: 0, 8: 1 + slot % 2, 9: slot}
        )
        slots.append({"m_control": control, "m_userId": user, "m_teamId": team, "m_workingSetSlotId": slot})
    people = [{"m_highestLeague": 5, "m_scaledRating": 4000 + user} for user in range(8)]
    lobby = Bits()
    state = {"m_userInitialData": people, "m_lobbyState": {"m_slots": slots, "m_randomSeed": seed}}
    lobby.pack(protocols.lobby_layouts(build)[0], {"m_syncLobbyState": state})
    found = {
        "replay.details": versioned({0: listed, 1: b"Plain", 5: 132223104000000000, 12: speed}),
        "replay.initData": bytes(lobby.data),
        "replay.gamemetadata.json": json.dumps({"Players": [{"PlayerID": 1, "APM": 999}]}).encode(),
        "replay.game.events": events if isinstance(events, bytes) else game_events(events, build),
    }
    return found | ({} if tracker is None else {"replay.tracker.events": tracker_events(tracker)})


@functools.cache
def header(loops=1601, build=BUILD):
    return versioned({0: b"StarCraft II replay\x1b11", 1: {1: 5, 2: 0, 3: 1, 4: build, 5: build}, 3: loops})


def write(path, events, loops=1601, **options):
    path.write_bytes(archive(header(loops, options.get("build", BUILD)), parts(events, **options)))
    return path


def person(user=0, rounds=120):
    """Scrolls, uses a control group, and takes a moment between selecting and ordering."""
    for tick in range(0, 13 * rounds, 13):
        yield from (camera(tick, 50, 50, user), camera(tick + 2, 51, 50, user))
        yield select(tick + 3, MARINE + tick % 2, user=user)
        yield order(tick + 9, (45 + tick % 10, 50), user=user)
        yield group(tick + 11, 1, 0, user)


def bot(user=0, rounds=400, flags=0):
    for tick in range(0, 4 * rounds, 4):
        yield select(tick, MARINE + tick % 8, user=user)
        yield order(tick, (10 + tick % 100, 50), user=user, flags=flags)


def together(*streams):
    return sorted((event for stream in streams for event in stream), key=lambda event: event[0])
