"""The default network on boards, against a perceptron and against the first release. It needs an idle machine.

    python -m benchmarks.games.openspiel.boards

The default, the convolution and the release each train for five minutes on two cores. A perceptron then gets as many
decisions as the convolution had. It uses the board's symmetries, and the plain one does not. It resumes: runs stay in
runs/boards, and rows that are in the table are kept.
"""

import functools

import sparring
from benchmarks.common import RUNS, fill_table
from benchmarks.release import NOW, RELEASE, run_script
from sparring.runs.run_folder import RunFolder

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
    if name == "convolution" and RunFolder(trained(game, "default")[0]).read().recipe.network.model == name:
        return trained(game, "default")
    if name == "convolution":
        options["settings"] = {"network.model": name}
    if name.endswith("perceptron"):
        settings = {"network.model": "perceptron", "network.symmetries": name == "perceptron", "measure.share": 0}
        options = {"settings": settings | {"budget.steps": trained(game, "convolution")[1]}}
    return folder, run_script(RELEASE if name == "release" else NOW, TRAIN, GAMES[game], str(folder), options, cores=2)


def played(game, agent, opponent):
    (own, decisions), (other, theirs) = trained(game, agent), trained(game, opponent)
    report = sparring.match(GAMES[game], own, other, games=400, seed=MATCH_SEED)
    counts = {key: getattr(report, key) for key in ("games", "distinct", "wins", "draws", "losses", "score")}
    interval = dict(zip(("low", "high"), report.interval, strict=True))
    return {"decisions": decisions, "opponents_decisions": theirs} | counts | interval


if __name__ == "__main__":
    pairs = [(game, *pair) for game in GAMES for pair in [("default", "release"), ("convolution", "perceptron")]]
    pairs += [("othello", "convolution", other) for other in ("release", "plain-perceptron")]
    fill_table("boards", {pair: functools.partial(played, *pair) for pair in pairs}, ("game", "agent", "opponent"))
