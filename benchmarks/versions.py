"""Run the quick tests with the lowest versions that pyproject.toml allows, and with the newest. It needs `uv`.

    python -m benchmarks.versions lowest [PYTHON]    # Python 3.11
    python -m benchmarks.versions newest PYTHON      # The newest that you have

Each makes an environment under runs/versions, and replaces its row in benchmarks/results/versions.csv.
"""

import json
import re
import subprocess
import sys

from benchmarks.common import RUNS, read_table, write_table
from benchmarks.release import ROOT

# Each dependency is used by some of these. The browser, Java and Ray are left to the whole suite.
QUICK = [
    *(f"tests/{name}" for name in ("agents", "core", "formats", "league", "learning", "records", "games/openspiel")),
    "tests/models/test_networks.py",
    *("tests/api/test_export.py", "tests/cli", "tests/runtime/test_group.py", "tests/training/test_verdict.py"),
    *("tests/training/test_curves.py", "tests/games/pettingzoo"),
]
TOOLS = ("pytest", "hypothesis", "s2protocol")
SHOWN = ("torch", "numpy", "numba", "pydantic", "typer", "onnxscript")


def install(arm, python):
    folder = RUNS / "versions" / arm
    subprocess.run([python, "-m", "venv", folder], check=True)
    own = folder / "bin/python"
    if arm == "lowest":
        wanted = ["--resolution", "lowest-direct", "--requirement", ROOT / "pyproject.toml", "--extra", "all"]
        subprocess.run(["uv", "pip", "install", "--quiet", "--python", own, *wanted], check=True)
    subprocess.run([own, "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}[all]", *TOOLS], check=True)
    return own


def main(arm, python=sys.executable):
    own = install(arm, python)
    listed = json.loads(subprocess.check_output([own, "-m", "pip", "list", "--format", "json"]))
    versions = {package["name"].lower(): package["version"] for package in listed}
    tests = subprocess.run([own, "-m", "pytest", "--quiet", *QUICK], cwd=ROOT, stdout=subprocess.PIPE, text=True)
    print(tests.stdout)
    counts = {word: int(count) for count, word in re.findall(r"(\d+) (\w+?)s?\b", tests.stdout.splitlines()[-1])}
    row = {"arm": arm, "python": subprocess.check_output([own, "--version"], text=True).split()[1]}
    row |= {name: versions[name] for name in SHOWN}
    row |= {word: counts.get(word, 0) for word in ("passed", "skipped", "failed", "error")}
    write_table("versions", [*(old for old in read_table("versions") if old["arm"] != arm), row])
    return tests.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
