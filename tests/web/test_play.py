"""/play, on which a person plays against an arena's bots."""

import json

import pytest
from playwright.sync_api import expect

from arena.rules import record
from arena.v1.submissions_pb2 import ListLogsRequest
from tests.hosted.hosts import host, python_bot, runners, with_sandbox
from tests.rig import wait_for
from tests.web.players import (
    Player,
    expect_review,
    fits_the_window,
    play_to_the_end,
    text_of,
)
from tests.web.visitors import FORM, Author, forgive


@pytest.fixture(autouse=True, scope="module")
def _house_bots(shared_arena):
    wait_for(lambda: all(bot.online for bot in shared_arena.bots() if bot.house))


def start(page, url, *bots, first="You"):
    page.goto(f"{url}/play")
    for number, bot in enumerate(bots, 1):
        page.locator(f"[name=bot{number}]").select_option(bot)
    page.get_by_label("Who starts").select_option(label=first)
    page.get_by_role("button", name="Start the game").click()
    expect(page.locator("#line")).to_contain_text("Your turn: place a penguin")


def test_a_game_ends_in_a_replay_that_anyone_may_see(web):
    player = Player(web).start("house-random", "house-random", "house-greedy", seat="last")
    replay = player.finish().partition("?")[0]
    page = web.get(replay)
    assert "Play again" in page.text and "/bots/Human" not in page.text
    played = record.from_json(json.loads(web.get(f"{replay}/record.json").text))
    record.verify(played)
    assert played.bots == ("house-random", "house-random", "house-greedy", "Human")
    assert played.id not in web.get("/games").text


def test_only_that_browser_moves_and_a_repeated_click_does_nothing(web):
    player, other = Player(web).start("house-random"), Player(web)
    turn, other.path = player.turn(), player.path
    assert player.get().headers["cache-control"] == "no-store"
    assert (
        "You are watching" in other.get().text and "Resume" in web.get("/play", player.headers).text
    )
    assert other.move(turn).status == other.post(f"{player.path}/give-up").status == 403
    forged = player.headers | FORM | {"sec-fetch-site": "cross-site"}
    assert web.get(f"{player.path}/give-up", forged, "").status == 403
    for wrong in ("", "c3", "-1", "1", "9" * 20):
        assert player.post(f"{player.path}/move", plies=0, action=wrong).status == 400
    assert player.move(turn).status == 204
    assert player.turn()["plies"] == 2
    assert player.move(turn).status == 204
    assert player.turn()["plies"] == 2
    player.post(f"{player.path}/give-up")
    assert "The person gave up." in web.get(player.finish()).text


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({}, 400, "one to three opponents"),
        ({"bot1": "<b>"}, 400, "'<b>' cannot be a bot's name"),
        ({"bot3": "nobody"}, 404, "no bot named nobody"),
        ({"bot1": "house-random", "seat": "2"}, 400, "seats 0 to 1"),
        ({"bot1": "house-random", "seat": "²"}, 400, "whole number"),
    ],
)
def test_a_refused_start_shows_the_form_with_the_reason(web, fields, status, words):
    answer = Player(web).post("/play/start", **fields)
    assert answer.status == status and words in text_of(answer) and "Start the game" in answer.text


@pytest.mark.long
def test_a_newcomer_plays_by_mouse_and_resumes_through_other_pages(page, arena, web, new_web):
    page.goto(web.url)
    page.get_by_role("main").get_by_role("link", name="Play against the bots").click()
    start(page, web.url, "house-greedy")
    expect(page.locator(".target")).to_have_count(30)
    page.get_by_role("button", name="3 fish").first.click(force=True)
    expect(page.locator("#hint")).to_contain_text("floe with one fish")
    page.locator(".target").first.dblclick()
    expect(page.locator("#line")).to_contain_text("You have 3 left")
    page.reload()
    expect(page.locator("#recent")).to_contain_text("house-greedy placed on")
    page.goto(f"{new_web(arena).url}/play")
    page.get_by_role("link", name="Resume the game").click()
    expect(page.locator("#line")).to_contain_text("You have 3 left")
    play_to_the_end(page, lambda spot: spot.click())
    expect_review(page)
    page.get_by_role("button", name="Play again").click()
    page.get_by_text("Give up…").click()
    page.get_by_role("button", name="Yes, give up").click()
    expect(page.locator("h1")).to_have_text("house-greedy wins by forfeit")


@pytest.mark.long
def test_a_game_is_played_by_touch_on_a_small_phone_under_a_base_path(browser, arena, new_web):
    url, sizes = new_web(arena, "--base-path=/fish").url, [(320, 568), (568, 320)]
    with browser.new_context(has_touch=True, is_mobile=True, reduced_motion="reduce") as context:
        context.set_default_timeout(60_000)
        start(page := context.new_page(), url, "house-random", "house-greedy", first="The bots")
        for width, height in sizes:
            page.set_viewport_size({"width": width, "height": height})
            page.reload()
            page.locator(".target").first.wait_for()
            assert fits_the_window(page)
        play_to_the_end(page, lambda spot: spot.tap())
        assert page.url.startswith(f"{url}/games/")


@pytest.mark.long
def test_a_game_is_played_by_keyboard(page, web):
    def focused():
        return page.evaluate("document.activeElement.getAttribute('aria-label')") or ""

    def tab_to_a_choice(spot):
        wanted = "target" if "target" in spot.get_attribute("class") else "movable"
        while not page.evaluate(f"document.activeElement.classList.contains('{wanted}')"):
            page.keyboard.press("Tab")
        assert focused().endswith(" here" if wanted == "target" else "your penguin")
        page.keyboard.press("Enter")

    start(page, web.url, "house-random", "house-random", "house-random")
    page.locator(".spots g").first.focus()
    visited = []
    for key in ("Up", "Right", "Down", "Down", "Left", "Left", "Up"):
        page.keyboard.press(f"Arrow{key}")
        visited.append(focused()[:2])
    assert visited == ["a1", "b1", "b2", "b3", "a3", "a3", "a2"]
    play_to_the_end(page, tab_to_a_choice)


@pytest.mark.long
def test_limits_walking_away_and_a_restart_are_each_explained(page, new_arena, new_web):
    arena = new_arena("--house-bots", "--human-games-per-address=1")
    web = new_web(arena)
    wait_for(lambda: all(bot.online for bot in arena.bots()))
    start(page, web.url, "house-random")
    refused = Player(web).post("/play/start", bot1="house-random")
    assert refused.status == 429 and "at your address" in refused.text
    assert arena.stop() == 0 and "Waiting up to" not in arena.log()
    arena.flags.append("--human-move-time=1s")
    arena.start()
    expect(page.get_by_text("when its server restarts")).to_be_visible()
    forgive(page, "status of (404|503)")
    player = Player(web).start("house-random")
    wait_for(lambda: player.get().status == 303)
    assert "made no move for 1s" in web.get(player.finish()).text


@pytest.mark.long
def test_a_hosted_bot_plays_in_private_and_keeps_no_record_of_it(new_arena, new_web, tmp_path):
    arena = with_sandbox(new_arena("--runner", "--cores=1", "--private"))
    think = "print('a secret'); assert len(turn.bots) == 2"
    web, (token, version) = new_web(arena), host(arena, "ada", python_bot(tmp_path, think))
    assert web.get("/play").status == 401
    assert web.get("/play/start", FORM, "bot1=ada").headers["location"] == "/play"
    session = Author(web, token).cookie["cookie"]
    player = Player(web, {"cookie": f"{session}; arena_player={'0' * 48}"})
    assert "<option>ada</option>" in web.get("/play", player.headers).text
    for bots, words in ((["ada"], version), (["ada", "ada"], "ada forfeited")):
        replay = web.get(player.start(*bots).finish(), player.headers).text
        assert words in replay and "a secret" not in replay
    assert web.get(player.path).status == 401
    wait_for(lambda: not runners(arena)[0].jobs)
    assert not arena.call("submissions", "ListLogs", ListLogsRequest(bot="ada")).logs
    assert not arena.games() and not arena.forfeits(arena.metrics())


@pytest.mark.long
def test_the_organiser_can_turn_it_off(new_arena, new_web):
    web = new_web(new_arena("--no-human-games"))
    assert 'href="/play' not in web.get("/").text
    for answer in (web.get("/play"), web.get("/play/start", FORM, "bot1=house-random")):
        assert answer.status == 409 and "turned games against people off" in answer.text
