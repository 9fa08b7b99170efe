"""Remake `sparring/replays/starcraft/protocols.json` from releases of Blizzard's s2protocol, which pip downloads.

    python scripts/replay_tables.py [RELEASE...]

Name a newer release to add its builds. The releases' files are parsed, and never imported.
"""

import ast
import json
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

# Later releases dropped the builds from 34784 to 51149.
RELEASES = ["3.19.0.58400.0", "5.0.17.98310.0"]
# The table of version 1.0 does not decode that version's replays.
LEFT_OUT = {15405}
TARGET = Path(__file__).parents[1] / "src/sparring/replays/starcraft/protocols.json"
_PROTOCOL = re.compile(r"protocol(\d+)\.py$")


def sources_of(release: str) -> dict[int, str]:
    with tempfile.TemporaryDirectory() as folder:
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", folder]
        subprocess.run([*download, f"s2protocol=={release}"], check=True)
        (package,) = Path(folder).iterdir()
        if package.suffix == ".whl":
            with zipfile.ZipFile(package) as wheel:
                files = {name: wheel.read(name) for name in wheel.namelist()}
        else:
            with tarfile.open(package) as archive:
                files = {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}
    return {int(found[1]): text.decode() for name, text in files.items() if (found := _PROTOCOL.search(name))}


def constants_of(source: str) -> dict:
    assignments = (node for node in ast.parse(source).body if isinstance(node, ast.Assign))
    return {node.targets[0].id: ast.literal_eval(node.value) for node in assignments}


class Pool:
    """Numbers each distinct value. Most types are the same in most builds."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def add(self, value: object) -> int:
        return self.numbers.setdefault(json.dumps(value, separators=(",", ":")), len(self.numbers))

    def as_json(self) -> str:
        return "[\n" + ",\n".join(self.numbers) + "\n]"


def add_type(types: Pool, known: list, number: int) -> int:
    kind, arguments = known[number]
    match kind.lstrip("_"), arguments:
        case "struct", [fields]:
            return types.add(["struct", [[name, add_type(types, known, part)] for name, part, _ in fields]])
        case "choice", [bounds, options]:
            options = [[tag, name, add_type(types, known, part)] for tag, (name, part) in options.items()]
            return types.add(["choice", *bounds, options])
        case "array", [bounds, part]:
            return types.add(["array", *bounds, add_type(types, known, part)])
        case "optional", [part]:
            return types.add(["optional", add_type(types, known, part)])
        case plain, _:
            return types.add([plain, *(arguments[0] if arguments else ())])


def main() -> None:
    sources = {build: text for release in RELEASES + sys.argv[1:] for build, text in sources_of(release).items()}
    types, layouts, builds = Pool(), Pool(), {}
    for build in sorted(sources.keys() - LEFT_OUT):
        found = constants_of(sources[build])
        known = found["typeinfos"]
        events = [
            [number, name.removeprefix("NNet.Game."), add_type(types, known, part)]
            for number, (part, name) in sorted(found["game_event_types"].items())
        ]
        builds[build] = [layouts.add(events), add_type(types, known, found["replay_initdata_typeid"])]
    notice = [line.lstrip("# ") for line in sources[max(sources)].split("\n\n")[0].splitlines()]
    parts = {
        "source": json.dumps(f"s2protocol {', '.join(RELEASES + sys.argv[1:])}, by scripts/replay_tables.py"),
        "notice": json.dumps(notice, indent=0),
        "builds": json.dumps(builds),
        "events": layouts.as_json(),
        "types": types.as_json(),
    }
    TARGET.write_text("{\n" + ",\n".join(f'"{name}": {text}' for name, text in parts.items()) + "\n}\n")


if __name__ == "__main__":
    main()
