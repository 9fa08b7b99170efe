"""The default network on boards, against a perceptron and against the first release. It needs an idle machine.

    python -m benchmarks.games.openspiel.boards

The default and the release each train for five minutes on two cores. The perceptron then gets as many decisions as the
default had. It resumes: runs stay in runs/boards, and rows that are in the table are kept.
"""

import functools

import sparring
from benchmarks.common import RUNS, fill_table
from benchmarks.release import NOW, RELEASE, run_script

GAMES = {"hex": "openspiel:hex(board_size=7)", "othello": "openspiel:othello", "go": "openspiel:go(board_size=9)"}
MATCH_SEED = 2027
TRAIN = """
import json, pathlib, sys, sparring
game, folder, options = json.loads(sys.argv[1])
if not pathlib.Path(folder, "report.html").exists():
    sparring.train(game, folder, **options)
print(json.loads(pathlib.Path(folder, "run.json").read_text())["steps"])
"""


@functools.cache
def trained(game, name):
    """The run's folder, and its decisions."""
    folder, options = RUNS / "boards" / f"{game}-{name}", {"minutes": 5}
    if name == "perceptron":
        options = {"settings": {"network.model": name, "budget.steps": trained(game, "default")[1]}}
    return folder, run_script(RELEASE if name == "release" else NOW, TRAIN, GAMES[game], str(folder), options, cores=2)


def played(game, opponent):
    (own, decisions), (other, theirs) = trained(game, "default"), trained(game, opponent)
    report = sparring.match(GAMES[game], own, other, games=400, seed=MATCH_SEED)
    counts = {key: getattr(report, key) for key in ("games", "distinct", "wins", "draws", "losses", "score")}
    interval = dict(zip(("low", "high"), report.interval, strict=True))
    return {"decisions": decisions, "opponents_decisions": theirs} | counts | interval


if __name__ == "__main__":
    pairs = [(game, opponent) for game in GAMES for opponent in ("release", "perceptron")]
    fill_table("boards", {pair: functools.partial(played, *pair) for pair in pairs}, ("game", "opponent"))
