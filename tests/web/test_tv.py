"""The TV: its scenes as the server gives them, and a screen that is left alone, in Chromium."""

import html
import re
import socket
import threading
from dataclasses import dataclass

import pytest
from playwright.sync_api import expect

from arena.v1.games_pb2 import VoidGameRequest
from arena.v1.tournaments_pb2 import Bracket, Swiss, WithdrawBotRequest
from tests.rig import wait_for
from tests.web.visitors import forgive

HASTE = """{
    const wait = setTimeout;
    window.setTimeout = (call, ms) => wait(call, ms > 10000 ? ms / 10 : ms / 100);
}"""


@dataclass
class Scene:
    source: str

    @property
    def text(self):
        main = re.sub(r"<(svg|noscript).*?</\1>", "", self.source.partition("<main")[2], flags=re.S)
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", "<" + main)).split())

    def link(self, name):
        found = re.search(rf'data-{name}="([^"]*)"', self.source)
        return html.unescape(found[1]) if found else ""


def scene(web, address):
    answer = web.get(address)
    assert answer.status == 200, answer.text
    return Scene(answer.text)


def watch(web, address, until):
    """Return the scenes from an address on, with only the first and last ply of each game."""
    scenes = []

    def go_on():
        nonlocal address
        scenes.append(shown := scene(web, address))
        is_under_way = shown.link("game") and 'class="outcome"' not in shown.source
        address = shown.link("last" if is_under_way else "next")
        return until in shown.text

    wait_for(go_on)
    return scenes


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def resign(bot, turn):
    bot.reply(turn, action=None)


@pytest.mark.parametrize("players", [2, 3])
def test_no_scene_of_a_game_tells_of_what_comes_later(web, arena, connect, players):
    def answer(bot, turn):
        is_late = not turn.position.players[turn.seat].unplaced
        (resign if is_late else type(bot).reply)(bot, turn)

    bots = [connect(arena).play_on(answer).name for _ in range(players)]
    game = arena.games(arena.finish(arena.create(bots, players=players)).id)[0]
    address, plies = f"/tv?game={game.id}", len(game.replay.actions)
    for ply in range(plies):
        shown = scene(web, address)
        assert not re.search(
            rf"wins|rank|forfeited|no action|(?<!Tournament )\b{plies}\b", shown.text
        )
        assert shown.source.count('data-index="') == min(ply, plies - players + 1)
        address = shown.link("next")
    last = scene(web, address).text
    assert "wins by forfeit" in last and "no action" in last and ("rank 2" in last) == (players > 2)


@pytest.mark.long
def test_a_knockout_is_shown_in_order_while_it_is_played_and_mended(web, arena, connect):
    """Whoever starts a game resigns it, so every match stays level and goes to a tie-break."""
    turns = threading.Semaphore(6)  # the games of the group

    def answer(bot, turn):
        turns.acquire()
        resign(bot, turn)

    bots = [connect(arena).play_on(answer).name for _ in range(3)]
    id = arena.create(bots, move_ms=170_000, bracket=Bracket(playoff=3, extra_boards=1))
    start = f"/tv?tournament={id}&knockout=1"
    waiting = watch(web, start, until="Semi-final · game 1")
    bye, semi = arena.tournament(id).matches
    assert f"{bye.bots[0]} has a bye" in next(s.text for s in waiting if "Semi-final" in s.text)
    assert "live" in waiting[-1].text

    turns.release()
    void = wait_for(lambda: arena.games(id)[6:])[0]
    arena.call("games", "VoidGame", VoidGameRequest(id=void.id))
    turns.release(100)
    final = arena.finish(id).matches[-1]
    wait_for(lambda: "is the champion" in scene(web, f"{start}&match=4").text)
    wait_for(lambda: "wins the semi-final" in scene(web, f"{start}&part=9").text)
    scenes = watch(web, start, until="is the champion")

    played = sorted(arena.games(id)[7:], key=lambda game: game.number)
    assert [s.link("game") for s in scenes if s.link("game")][::2] == [g.id for g in played]
    for match, name, texts in ((semi, "Semi-final", scenes[:10]), (final, "Final", scenes[10:20])):
        opening, *games, result = (each.text for each in texts)
        first, second = match.bots
        assert f"{first} v {second}" in opening
        scores = [(0, 0), (0, 1), (0, 1), (1, 1), (1, 1), (1, 2), (1, 2), (2, 2)]
        for index, (text, (one, other)) in enumerate(zip(games, scores, strict=True)):
            assert f"{name} · game {index // 2 + 1}" in text
            assert ("tie-break" in text) == (index >= 4)
            assert f"so far {first} {one} {second} {other}" in text
            assert ("wins" in text) == bool(index % 2)
        assert f"{first} wins the {name.lower()}" in result and "group result decides" in result
    assert f"{final.advancing_bot} is the champion" in scenes[20].text


@pytest.mark.long
def test_walkovers_and_a_cancellation_are_told_of(web, arena, connect):
    turns = threading.Semaphore(4)  # the games of the Swiss round
    bots = [connect(arena).play_on(lambda *a: turns.acquire() and resign(*a)) for _ in range(4)]
    names, swiss = [bot.name for bot in bots], Swiss(rounds=1, playoff=4)
    id = arena.create(names, move_ms=170_000, swiss=swiss)
    start = f"/tv?tournament={id}&knockout=1"
    watch(web, start, until="Semi-final · game 1")
    gone = arena.tournament(id).matches[0].bots[1]
    arena.call("tournaments", "WithdrawBot", WithdrawBotRequest(id=id, bot=gone))
    turns.release(2)
    wait_for(lambda: any(game.walkover for game in arena.games(id)))
    arena.cancel(id)
    turns.release(100)
    watch(web, start, until="was cancelled")
    told = " ".join(each.text for each in watch(web, start, until="was cancelled"))
    assert "wins by walkover" in told and "was not finished" in told and "champion" not in told


def test_addresses_that_name_no_knockout_are_refused_and_old_ones_lead_to_the_tv(web, arena):
    id = arena.create(["house-random", "house-greedy"])
    for query, status, words in (
        ("knockout=1", 400, "Name the knockout"),
        (f"knockout=1&tournament={id}", 400, "has no knockout"),
        ("knockout=1&tournament=99999", 404, "no tournament"),
        (f"knockout=1&tournament={id}&match=-1", 400, "whole number"),
        (f"tournament={id}&game=unknown", 200, 'id="choices"'),
    ):
        answer = web.get(f"/tv?{query}")
        assert answer.status == status and words in answer.text
    moved = web.get(f"/games/abc?tv={id}&ply=3").headers["location"]
    assert moved == f"/tv?tournament={id}&game=abc&ply=3"
    assert web.get("/games/abc?tv=").headers["location"] == "/tv?game=abc"


@pytest.mark.long
def test_a_screen_repeats_no_game_and_outlasts_keys_and_a_crash(page, new_arena, connect):
    arena = new_arena("--web", "--base-path=/fish")
    bots = [connect(arena).play_on(resign).name for _ in range(2)]
    games = {game.id for game in arena.games(arena.finish(arena.create(bots, boards=3)).id)}
    shown, loads = [], []
    page.add_init_script(HASTE)
    page.expose_function("note", lambda game: shown[-1:] == [game] or shown.append(game))
    page.add_init_script("""new MutationObserver(() => {
        const game = document.querySelector("[data-game]")?.dataset.game;
        if (game) note(game);
    }).observe(document, {subtree: true, childList: true, attributes: true})""")
    page.on("load", loads.append)

    def shows(more):
        count = len(shown) + more
        wait_for(lambda: page.title() and len(shown) >= count)

    wait_for(lambda: is_listening(arena.http_port))
    page.goto(f"http://127.0.0.1:{arena.http_port}/fish/tv")
    shows(12)
    assert set(shown[:6]) == games and shown[6:12] == shown[:6]
    for key in (" ", "Home"):
        page.keyboard.press(key)
        shows(2)

    arena.kill()  # and the web process with it
    expect(page.locator("#stale")).to_be_visible()
    arena.start()
    shows(2)
    expect(page.locator("#stale")).to_be_hidden()
    assert len(loads) == 1
    forgive(page, "ERR_|503")


@pytest.mark.long
def test_a_reload_goes_on_at_the_same_ply(page, web, arena, connect):
    bots = [connect(arena).play_on().name for _ in range(2)]
    id = arena.finish(arena.create(bots)).id
    page.goto(f"{web.url}/tv?tournament={id}")
    page.wait_for_url(re.compile("game=.*ply="))
    page.keyboard.press("End")
    expect(page.locator(".outcome")).to_be_visible()
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".outcome")).to_be_hidden()
    expect(page.locator("#paused")).to_be_visible()
    address, ply = page.url, page.locator("#ply").text_content()
    assert ply in page.reload().text() and "ply=" in address
