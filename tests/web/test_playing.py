import http.client
import json
import os
import re
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

import sparring
from sparring.core.recording import read_recording
from tests.helpers import TINY

OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
expect.set_options(timeout=120_000)  # The first order compiles.


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")) and not os.environ.get("CI"):
        pytest.skip("The page is tested in Chromium, which is not on the path.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def page(browser):
    page, problems, asked = browser.new_page(), [], []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: asked.append(request.url))
    yield page
    page.close()
    assert problems == []
    assert all(url.startswith("http://127.0.0.1:") for url in asked)


def click(page, x, y, button="left"):
    cell = page.locator("#board").bounding_box()["width"] / 8
    page.locator("#board").click(position={"x": (x + 0.5) * cell, "y": (y + 0.5) * cell}, button=button)


def post(server, path, body="{}", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.server_port)
    usual = {"Content-Type": "application/json", "Authorization": f"token {server.token}"}
    connection.request("POST", path, body, usual | headers)
    response = connection.getresponse()
    return response.status, json.loads(response.read())


def test_a_game_is_played_to_its_end_and_its_recording_trains(page, tmp_path):
    with sparring.serve("microrts", "worker_rush", record=tmp_path, seed=0, name="<b>Ann") as server:
        page.goto(server.url)
        expect(page.locator("#side0")).to_have_text("<b>Ann (you): stock 5")
        click(page, 1, 1)
        click(page, 0, 0, "right")
        click(page, 2, 1)
        page.get_by_text("Worker for 1").click()
        page.keyboard.press("w")
        page.select_option("#speed", "20")
        page.get_by_text("Start").click()
        expect(page.locator("#news")).to_contain_text(re.compile("You (won|lost).\nRecorded in"))
    (path,) = tmp_path.glob("*.sparring")
    moves = read_recording(path).moves[0]
    # Its own orders: gather, and produce twice.
    assert moves[(moves[:, 1] == 0) & (moves[:, 3] == 0)][:, 4].tolist() == [8, 4, 4]
    assert sparring.audit(path).games[0]["players"][0]["orders"] == 3
    report = sparring.train("microrts", tmp_path / "run", demos=path, settings=TINY | {"budget.steps": 5000})
    assert "<b>Ann" in json.loads((tmp_path / "run/run.json").read_text())["styles"]
    assert report.steps >= 5000


def watching_a_camera(folder, seed):
    game = "microrts:16x16(max_cycles=200,fog=true)"
    return sparring.serve(game, "worker_rush", watch="champion:none", limits="alphastar", record=folder, seed=seed)


def all_frames(server):
    frames = post(server, "/advance")[1]["frames"]
    while True:
        reply = post(server, "/advance", '{"cycles": 200}')[1]
        frames += reply["frames"]
        if reply["payoff"] is not None:
            return frames


@pytest.mark.parametrize("seed", [1, 6, 19])
def test_a_recording_shows_every_frame_as_it_was_played(seed, tmp_path):
    with watching_a_camera(tmp_path, seed) as server:
        live = [(frame["units"], frame["cameras"]) for frame in all_frames(server)]
    with sparring.serve(next(tmp_path.glob("*.sparring"))) as server:
        assert [(frame["units"], frame["cameras"]) for frame in all_frames(server)] == live


def test_two_players_and_then_their_recording_can_be_watched(page, tmp_path):
    def board_at(cycle, view=""):
        page.locator("#seek").fill(str(cycle))
        page.select_option("#view", view)
        return page.locator("#board").evaluate("canvas => canvas.toDataURL()")

    def load(server):
        page.goto(server.url)
        page.get_by_role("button", name="Pause").click()
        expect(page.locator("#seek")).to_have_attribute("max", "200")

    with watching_a_camera(tmp_path, seed=1) as server:
        load(server)
        live = [board_at(150), board_at(150, "0"), board_at(150, "1"), board_at(60)]
        expect(page.locator("#side0")).to_contain_text("expects to win")
    assert len(set(live)) == 4
    with sparring.serve(next(tmp_path.glob("*.sparring"))) as server:
        load(server)
        is_the_same = [board_at(150), board_at(150, "0")] == live[:2]  # A failure would print the pictures.
    assert is_the_same


def test_the_moba_and_then_its_recording_can_be_watched(page, tmp_path):
    def ending(server):
        page.goto(server.url)
        page.get_by_role("button", name="Pause").click()
        while page.locator("#news").text_content() == "":
            page.locator("#seek").fill(page.locator("#seek").get_attribute("max"))
        return page.locator("#board").evaluate("canvas => canvas.toDataURL()"), page.locator("#heroes").inner_text()

    with sparring.serve("moba", "scripted", coach="death=3", record=tmp_path, seed=0) as server:
        live = ending(server)
        expect(page.locator("#side0")).to_contain_text(re.compile(r"champion: score \d+, expects to win"))
        expect(page.locator("#heroes tr")).to_have_count(6)
        page.select_option("#view", "1")
        expect(page.locator("#heroes tr")).to_have_count(3)
    with sparring.serve(next(tmp_path.glob("*.sparring"))) as server:
        is_the_same = ending(server) == live
    assert is_the_same


def test_chess_is_played_by_clicks_and_drags_and_saved_as_pgn(page, tmp_path):
    with sparring.serve("chess", rating=1100, record=tmp_path, name="<b>Ann", seed=0) as server:
        page.goto(server.url)
        expect(page.locator("#title")).to_have_text("<b>Ann against champion(rating=1100)")
        page.locator("#g1").click()
        expect(page.locator(".target")).to_have_count(2)
        page.locator("#f3").click()
        expect(page.locator("#text")).to_have_text(re.compile(r"^1\. Nf3 \w+$"))
        page.locator("#b1").drag_to(page.locator("#c3"))
        expect(page.locator("#text")).to_contain_text(re.compile(r"2\. Nc3 \w+"))
        page.get_by_text("Next game").click()
        expect(page.locator("#squares button").first).to_have_id("h1")
        expect(page.locator("#text")).to_have_text(re.compile(r"^1\. \w+$"))
    (path,) = tmp_path.glob("*.pgn")
    assert re.search(r'White "<b>Ann".*1\. Nf3 \w+ 2\. Nc3 \S+ \*', path.read_text(), re.DOTALL)


def test_a_turn_based_game_shows_only_the_persons_card(page, tmp_path):
    with sparring.serve("openspiel:kuhn_poker", "random", record=tmp_path, seed=0) as server:
        page.goto(server.url)
        expect(page.locator("#text")).to_have_text(re.compile(r"^[012]$"))
        page.get_by_text("Bet").click()
        expect(page.locator("#news")).to_contain_text("Recorded in")
    (game,) = read_recording(next(tmp_path.glob("*.sparring"))).games
    assert game.players == ("person", "random")


def test_a_game_against_a_run_is_rated_on_its_scale(tiny_run, tmp_path):
    with sparring.serve("microrts", f"{tiny_run.run}/agents/main-000", record=tmp_path, seed=0) as server:
        while (reply := post(server, "/advance", '{"cycles": 200}')[1])["payoff"] is None:
            pass
    assert (reply["payoff"], reply["rating"]["games"]) == (0, 1)
    assert reply["rating"]["rating"] < 0 < reply["rating"]["margin"]
    with sparring.serve(
        "microrts(max_cycles=9)", tiny_run.run, limits="pro", record=tmp_path / "other", seed=0
    ) as server:
        assert post(server, "/scene")[1]["players"][1] == tiny_run.run


def test_under_fog_the_page_is_sent_nothing_hidden_and_an_unfinished_game_is_kept(tmp_path):
    with sparring.serve("microrts:16x16(fog=true)", "champion", limits="none", record=tmp_path, seed=0) as server:
        order = {"kind": "click", "units": list(range(9)), "x": 3, "y": 3}
        frame = post(server, "/advance", json.dumps({"cycles": 30, "orders": [order]}))[1]["frames"][-1]
    assert {unit[2] for unit in frame["units"]} == {-1, 0}
    assert (frame["stock"][1], frame.get("estimates")) == (None, None)
    assert sparring.audit(tmp_path).games[0]["seconds"] == 3


def test_a_java_bot_can_be_played(java_maps, tmp_path):
    with sparring.serve("microrts", "java:workerRushAI", record=tmp_path, seed=0) as server:
        while (reply := post(server, "/advance", '{"cycles": 200}')[1])["payoff"] is None:
            pass
    assert (reply["payoff"], sparring.audit(tmp_path).errors) == (0, [])


def test_other_origins_and_bad_requests_are_refused(tmp_path):
    with sparring.serve("microrts", "random", record=tmp_path, seed=0) as server:
        assert server.socket.getsockname()[0] == "127.0.0.1"
        assert post(server, "/scene", Origin=server.url.partition("/?")[0])[0] == 200
        assert post(server, "/next", Origin="http://other.test")[0] == 403
        assert post(server, "/next", Origin="null")[0] == 403
        assert post(server, "/next", Host=f"other.test:{server.server_port}")[0] == 403
        assert post(server, "/next", **{"Content-Type": "text/plain"})[0] == 400
        assert post(server, "/advance", '{"cycles": -1}')[0] == post(server, "/advance", "[")[0] == 400
        stray = {"kind": "make", "units": [3, 999], "x": 9999, "product": "Base"}
        assert post(server, "/advance", json.dumps({"cycles": 1, "orders": [stray]}))[0] == 200


def get(url):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", url[url.index("/", len("http://")) :])
    response = connection.getresponse()
    return response.status, response.getheader("Location")


def test_only_the_address_with_its_token_plays(tmp_path):
    with sparring.serve("openspiel:kuhn_poker", "random", record=tmp_path) as server:
        bare = server.url.partition("?")[0]
        assert [get(url)[0] for url in (server.url, bare, f"{bare}?token=", f"{bare}?token=%C3%A9")] == [
            200,
            *[403] * 3,
        ]
        for path in ("/scene", "/advance", "/next"):
            assert post(server, path, Authorization="")[0] == post(server, path, Authorization="token x")[0] == 403
        assert post(server, f"/scene?token={server.token}", Authorization="")[0] == 200
        # What a browser is started with can be read by anyone, so it works only once, and plays nothing.
        once = server.one_time_url()
        assert post(server, "/scene" + once[len(bare) :])[0] == 403
        assert [get(once), get(once)] == [(303, server.url), (403, None)]
        token, port = server.token, server.server_port
    with sparring.serve("openspiel:kuhn_poker", "random", record=tmp_path, port=port) as again:
        assert again.token != token and get(again.url)[0] == 200


def test_leaving_a_game_counts_as_losing_it(tmp_path):
    game, news = "openspiel:tic_tac_toe", []
    run = sparring.train(game, tmp_path / "run", settings={"budget.steps": 3000, "rollout.decisions": 512})
    sparring.rate(run.run, games=4)
    with sparring.serve(game, run.run, record=tmp_path / "games", seed=0, on_saved=news.append) as server:
        post(server, "/next")  # Before a move, there is no game to leave.
        for _ in range(2):
            post(server, "/advance", json.dumps({"move": post(server, "/advance")[1]["moves"][0][0]}))
            post(server, "/next")
    first, second = (each["rating"] for each in news)
    assert (first["games"], second["games"]) == (1, 2) and second["rating"] < first["rating"] < first["best"]
    # Such games are still demos.
    sparring.train(game, tmp_path / "clone", demos=tmp_path / "games", settings={"budget.steps": 600})
