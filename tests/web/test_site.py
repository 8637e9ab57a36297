"""The web process, asked without a browser."""

import html
import http.client
import json
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from arena.system.children import clean_environment, python, spawn
from arena.v1.bots_pb2 import ImportBotsRequest, ImportedBot, RevokeBotTokenRequest
from arena.v1.games_pb2 import VoidGameRequest
from arena.v1.schedules_pb2 import CreateScheduleRequest, Schedule
from arena.web.listening import listen
from tests.rig import wait_for
from tests.rig.crowd import crowd

LISTS = ("/", "/bots", "/tournaments", "/games", "/tv", "/throughput")


def following(web, path, link="Next"):
    """A page and all that its link leads to."""
    while path:
        answer = web.get(path)
        assert answer.status == 200
        yield answer.text
        found = re.search(rf'rel="next" href="([^"]+)">{link}', answer.text)
        path = found and html.unescape(found[1])


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/nowhere", 404, "no page at this address"),
        ("/static/../site.py", 404, "no page at this address"),
        ("/bots/nobody", 404, "nobody"),
        ("/bots/%3Cb%3E%1B", 400, "&lt;b&gt;"),
        ("/tournaments/99999", 404, "<code>arena tournament list</code>"),
        ("/games/abc", 404, "no game"),
        ("/games/abc/record.json", 404, "no finished game"),
        ("/games?bot=house-random&opponent=nobody", 404, "nobody"),
        ("/games?from=x", 400, "page_token"),
        ("/games?outcome=%3Cb%3E", 400, "won, drawn or lost, not &#39;&lt;b&gt;"),
        ("/games?round=2", 400, "name the tournament"),
        ("/?players=7", 400, "2, 3 or 4"),
        ("/?page=-1", 400, "whole number"),
        ("/bots?page=999", 404, "no page 999"),
    ],
)
def test_a_wrong_address_gives_a_page_that_helps(web, path, status, words):
    answer = web.get(path)
    assert (answer.status, words in answer.text) == (status, True), answer.text
    assert "default-src 'none'" in answer.headers["content-security-policy"]


def test_downloads_are_what_the_command_exports(web, arena, cli, tmp_path):
    id = arena.create(["house-random", "house-greedy"])
    arena.finish(id)
    answer = web.get(f"/tournaments/{id}/cross.csv")
    exported = cli("tournament", "export", id, "--table=cross", on=arena).stdout
    assert answer.text.splitlines() == exported.splitlines()
    assert f"tournament-{id}-cross.csv" in answer.headers["content-disposition"]
    links = re.findall(r'download href="([^"]+)"', web.get(f"/tournaments/{id}").text)
    assert [web.get(link).status for link in links] == [200] * 6
    paths = f"/tournaments/{id}/full.jsonl", f"/games/{arena.games(id)[0].id}/record.json"
    (file := tmp_path / "games").write_text("".join(web.get(path).text for path in paths))
    assert "All 3 games hold" in cli("verify", file).stdout


def test_the_seed_is_on_no_page_while_its_tournament_runs(web, arena, name):
    arena.register(absent := name())
    id = arena.create([absent, "house-random"], seed=987654321987)
    for file in ("", "/standings.json", "/full.jsonl"):
        assert "987654321987" not in (answer := web.get(f"/tournaments/{id}{file}")).text
    assert answer.status == 409
    arena.cancel(id)
    wait_for(lambda: "987654321987" in web.get(f"/tournaments/{id}").text)


def test_a_no_show_is_no_move_on_a_bots_page(web, arena, name):
    arena.register(ghost := name())
    arena.finish(arena.create([ghost, "house-random", "house-greedy"], players=3, patience_ms=1))
    assert "none of its moves" in web.get(f"/bots/{ghost}?players=3").text


def test_an_empty_arena_says_what_to_do_and_a_full_one_is_paged(new_arena, new_web):
    arena = new_arena()
    web = new_web(arena)
    for path in LISTS[:-1]:
        assert "<pre>arena " in web.get(path).text

    names = [f"entrant{n}" for n in range(55)]
    request = ImportBotsRequest(bots=[ImportedBot(bot={"name": name}) for name in names])
    arena.call("bots", "ImportBots", request)
    schedule = Schedule(name="nightly", cron="0 22 29 2 *", tournament={"hosted_only": True})
    arena.call("schedules", "CreateSchedule", CreateScheduleRequest(schedule=schedule))
    arena.finish(arena.create(names, patience_ms=0, gauntlet={"bot": names[0]}))
    games = arena.games()
    for path in ("/", "/bots", "/tournaments/1"):
        wait_for(lambda: 'rel="next"' in web.get(path).text)  # noqa: B023
        shown = re.findall(r'href="/bots/(\w+)', "".join(following(web, path)))
        assert set(shown) == set(names)
    wait_for(lambda: "Walkover" in web.get("/games").text)
    listed = re.findall(r'href="/games/(\w+)"', "".join(following(web, "/games", "Older")))
    assert listed == [game.id for game in reversed(games)]
    met = re.findall(
        r'title="entrant0 against (\w+)"',
        "".join(
            columns
            for rows in (1, 2, 3)
            for columns in following(web, f"/tournaments/1?page={rows}", "More columns")
        ),
    )
    assert sorted(met) == sorted(names[1:])
    assert re.search(r"hosted\sonly.*0 22 29 2 \*", web.get("/tournaments").text, re.DOTALL)
    assert web.get("/bots/entrant1").text.count("It did not come") == 2
    arena.call("games", "VoidGame", VoidGameRequest(id=games[0].id, reason="<Oops>", force=True))
    text = web.get(f"/games/{games[0].id}").text
    assert "Nothing was played" in text and "&lt;Oops&gt;" in text


@pytest.mark.long
def test_a_private_arena_shows_nothing_without_a_visitors_own_token(new_arena, new_web):
    arena = new_arena("--private")
    token, _ = arena.register("hidden-ada"), arena.register("hidden-bob")
    id = arena.create(["hidden-ada", "hidden-bob"])
    web = new_web(arena, f"--token={arena.admin_token}")
    signed = web.get("//elsewhere/bots?page=1", form=f"token={token}")
    assert (signed.status, signed.headers["location"]) == (303, "/elsewhere/bots?page=1")
    cookie = {"cookie": signed.headers["set-cookie"].partition(";")[0]}
    for path in (*LISTS, "/bots/hidden-ada", f"/tournaments/{id}", f"/tournaments/{id}/cross.csv"):
        assert web.get(path, cookie).status == 200
        for headers in ({}, {"cookie": "arena_session=fish_00"}, {"cookie": "arena_session=\xe9"}):
            answer = web.get(path, headers)
            assert (answer.status, "hidden-" in answer.text) == (401, False)
    assert web.get("/", {"sec-fetch-site": "cross-site"}, form=f"token={token}").status == 403
    arena.call("bots", "RevokeBotToken", RevokeBotTokenRequest(name="hidden-ada"))
    wait_for(lambda: web.get("/bots", cookie).status == 401)

    arena.stop()
    wait_for(lambda: web.get("/").status == 503)
    files = psutil.Process(web.process.pid).num_fds
    before = files()
    assert all("<h2>The arena is out of reach" in web.get("/").text for _ in range(30))
    assert files() < before + 10
    arena.start()
    wait_for(lambda: web.get("/").status == 401)
    arena.kill()
    assert web.get("/healthz").status == 200
    web.process.terminate()
    assert web.process.wait(60) in (0, -signal.SIGTERM)


def test_viewers_share_a_page(web, arena):
    def calls():
        return arena.metrics()["arena_rpcs_total{code=OK,method=GetThroughput}"]

    before, started = calls(), time.monotonic()
    with ThreadPoolExecutor(20) as viewers:
        answers = list(viewers.map(web.get, (f"/throughput?viewer={n}" for n in range(60))))
    assert {answer.status for answer in answers} == {200}
    assert 1 <= calls() - before <= 1 + time.monotonic() - started  # it is shared for a second


@pytest.mark.long
def test_pages_can_be_served_on_an_inherited_socket(arena, stack, cli):
    listener = stack.enter_context(listen("127.0.0.1", 0))
    fd, port = listener.fileno(), listener.getsockname()[1]
    env = clean_environment() | {"ARENA_ADDR": arena.address}
    process = stack.enter_context(spawn(python("arena.web", str(fd)), env=env, pass_fds=[fd]))
    stack.callback(process.kill)
    connection = http.client.HTTPConnection("127.0.0.1", port)
    stack.callback(connection.close)
    connection.request("GET", "/bots/house-greedy")
    assert b"<h1>house-greedy</h1>" in connection.getresponse().read()
    taken = cli("web", f"--http-port={port}", status=1).stderr
    assert "in use" in taken and "--http-port" in taken


def test_the_leaderboard_of_a_tag_lists_only_its_bots(web, arena, name, cli):
    tag, tagged, other = name(), name(), name()
    with crowd(arena.address, {bot: arena.register(bot) for bot in (tagged, other)}):
        arena.finish(arena.create([tagged, other]))
    cli("bot", "tag", tagged, tag, on=arena)
    table = re.search(r'<table class="ratings">.*?</table>', web.get(f"/?tag={tag}").text, re.S)[0]
    assert re.findall(r"/bots/([\w-]+)", table) == [tagged]
    rows = json.loads(cli("ratings", "--tag", tag, "--json", on=arena).stdout)
    assert [row["bot"] for row in rows] == [tagged]
    assert "No bot has the tag" in web.get("/?tag=unheard-of").text


@pytest.mark.long
def test_a_page_that_is_cut_off_by_a_shutdown_is_told_to_try_again(new_arena, new_web, stack):
    arena = new_arena()
    web = new_web(arena)
    assert web.get("/bots/").status == 200
    arena.process.send_signal(signal.SIGSTOP)
    waiting = http.client.HTTPConnection(web.url.removeprefix("http://"), timeout=60)
    stack.callback(waiting.close)
    waiting.request("GET", "/games")
    for _ in range(2):  # by which time the earlier request has been read
        assert web.get("/healthz").status == 200
    web.process.terminate()
    answer = waiting.getresponse()
    assert (answer.status, b"out of reach" in answer.read()) == (503, True)
