"""Everything that a player or an analyst does must work where torch is not installed."""

import subprocess
import sys

SCRIPT = """
import io, sys, urllib.request
sys.modules.update(dict.fromkeys("torch scipy tensorboard onnxscript onnx ray pyspiel pettingzoo jpype".split()))
import sparring

(recording,) = sparring.match("microrts", "champion", "worker_rush", games=2, record="games").recordings
print(len(sparring.audit("games", html="audit.html").games))
print(sparring.chess_predict("startpos", 1500).moves["e2e4"] > 0.3)
open("game.pgn", "w").write('[White "Ann"]\\n[Black "Bo"]\\n\\n1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0')
print(sparring.chess_review("game.pgn", player="Bo", rating=1200, engine="none", html="review.html").games)
sparring.chess_engine(io.StringIO("uci\\nquit\\n"), lambda line: line == "uciok" and print(line))
for game in ("microrts", "chess", recording):
    with sparring.serve(game) as server:
        print(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(server.url).status)
for needs_more in (
    lambda: sparring.train("microrts", "run"),
    lambda: sparring.exploit("microrts", "champion"),
    lambda: sparring.export("champion", "exported", game="microrts"),
    lambda: sparring.rate("run"),
    lambda: sparring.levels("run", 2, "levels"),
    lambda: sparring.surgery("run", "wider"),
    lambda: sparring.chess_train("game.pgn", "model"),
    lambda: sparring.match("openspiel:kuhn_poker", "random", "random"),
):
    try:
        needs_more()
    except sparring.SparringError as error:
        print(str(error).partition("pip install ")[2])
"""


def test_players_and_analysts_need_no_torch_and_the_others_are_told_what_to_install(tmp_path):
    done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True)
    expected = ["2", "True", "1", "uciok", *["200"] * 3, *['".[train]"'] * 7, '".[openspiel]"']
    assert done.stdout.split() == expected, done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["audit.html", "game.pgn", "games", "review.html"]
