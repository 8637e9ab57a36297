"""The pages as people use them, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from arena.common.records import record_of
from arena.common.text import escape_controls
from arena.review.own_ice import review_own_ice
from arena.rules.record import positions
from arena.v1.bots_pb2 import Bot, UpdateBotRequest
from arena.v1.tournaments_pb2 import Bracket
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.web import Web

HOUSE = ["house-random", "house-greedy", "house-territory"]
NASTY = "=1<img src=x onerror=a()>\"'</script></title>\x1b[31m\u202e{{7*7}}"


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    """Its own, so that the leaderboard has one page. Tournament 1 is a finished bracket."""
    with Arena(tmp_path_factory.mktemp("pages")) as arena:
        arena.finish(arena.create(HOUSE, boards=2, bracket=Bracket(playoff=3)))
        yield arena


@pytest.fixture(scope="module")
def web(arena):
    with Web(arena) as web:
        yield web
    assert "Traceback" not in web.log_file.read_text()


def expect_position(page, position):
    expect(page.locator(".catch")).to_have_text([str(p.fish) for p in position.players])
    sunk = page.eval_on_selector_all(".cell", "all => all.map(c => c.matches('.sunk'))")
    assert sunk == [not fish for fish in position.floes]


def penguin_cells(page):
    """The cell that each penguin is drawn on."""
    return page.evaluate("""() => {
        const place = shape => `${shape.getCTM().e.toFixed()} ${shape.getCTM().f.toFixed()}`;
        const cells = [...document.querySelectorAll('.cell')].map(place);
        return [...document.querySelectorAll('.board .penguin:not(.gone)')]
            .map(penguin => cells.indexOf(place(penguin)));
    }""")


def test_from_the_ratings_to_a_replay_and_through_it_to_the_recorded_score(page, web, arena):
    page.goto(web.url)
    elo = round(arena.ratings()["house-greedy"].elo)
    row = page.locator(".ratings tr", has_text="house-greedy")
    expect(row.locator(".elo")).to_have_text(str(elo))
    row.get_by_role("link", name="house-greedy").click()
    expect(page.locator("h1")).to_have_text("house-greedy")
    page.get_by_role("link", name="Replay").first.click()
    page.wait_for_url(re.compile(r"/games/\w+$"))
    [game] = [game for game in arena.games() if page.url.endswith(game.id)]
    history = list(positions(record_of(game)))
    for ply, position in enumerate(history[1:], 1):
        page.keyboard.press("ArrowRight")
        if ply % 10 == 3:
            expect_position(page, position)
    expect(page.locator(".catch")).to_have_text([str(result.fish) for result in game.results])

    page.locator(".moves li a").nth(19).click()
    page.get_by_role("button", name="Step back").click()
    page.wait_for_url(re.compile(r"\?ply=19$"))
    assert penguin_cells(page) == [c for player in history[19].players for c in player.penguins]
    page.reload()
    expect_position(page, history[19])
    page.get_by_role("slider").fill(str(len(history) - 3))
    page.get_by_role("button", name="Play").click()
    expect_position(page, history[-1])
    expect(page.get_by_role("button", name="Play")).to_have_attribute("aria-pressed", "false")


@pytest.mark.long
def test_a_replay_shades_own_ice_and_marks_the_moves_that_gave_fish_up(page, web, arena, connect):
    id = arena.create([connect(arena).play_on().name for _ in range(2)], boards=3, seed=1)
    arena.finish(id)
    reviews = ((game, review_own_ice(record_of(game))) for game in arena.games(id))
    game, found = next(each for each in reviews if each[1].mistakes)
    page.goto(f"{web.url}/games/{game.id}")
    expect(page.locator(".mistake")).to_have_count(len(found.mistakes))
    mistake = found.mistakes[0]
    page.locator("#given-up a").first.click()
    expect(page.locator(".moves [aria-current]")).to_contain_text(
        f"gave up {mistake.lost} fish; {mistake.better} keeps"
    )
    page.keyboard.press("ArrowLeft")
    letters = page.locator(".cell .owner").all_text_contents()
    owned = tuple(tuple(n for n, each in enumerate(letters) if each == seat) for seat in "AB")
    assert owned == found.own_ice[mistake.ply - 1] != ((), ())


@pytest.mark.long
def test_a_live_game_moves_by_itself_and_shows_its_notes_at_the_end(page, web, arena, connect):
    bot = connect(arena)
    id = arena.create([bot.name, "house-greedy"], move_ms=120_000)
    start, turn = bot.next("starts"), bot.next("turns")
    page.goto(f"{web.url}/tournaments/{id}")
    page.locator(".game-card").click()
    expect(page.locator("h1")).to_contain_text("Playing now")
    for _ in range(2):
        bot.reply(turn, note="my secret plan")
        turn = bot.next("turns")
    expect(page.locator(".board .penguin:not(.gone)")).to_have_count(4 + start.seat)
    assert "secret plan" not in page.content()
    bot.reply(turn)
    end = bot.play_out()
    expect(page.locator(".note").first).to_have_text("my secret plan")
    expect(page.locator("#ply")).to_have_text(re.compile(r"^(\d+) / \1$"))
    expect(page.locator(".catch")).to_have_text([str(result.fish) for result in end.results])

    page.goto(f"{web.url}/games/{bot.next('starts').game_id}")
    arena.cancel(id)
    expect(page.locator("main")).to_contain_text("This game was interrupted")


@pytest.mark.long
def test_a_bracket_is_drawn_and_the_cross_table_leads_to_its_games(page, web, arena):
    tournament = arena.tournament("1")
    page.goto(f"{web.url}/tournaments")
    page.get_by_role("link", name="Tournament 1", exact=True).click()
    expect(page.locator(".round h3")).to_have_text(["Semi-final", "Final", "Champion"])
    expect(page.locator(".champion a")).to_have_text(tournament.matches[-1].advancing_bot)
    expect(page.locator("#standings .name")).to_have_text([s.bot for s in tournament.standings])
    pair = {"house-random", "house-greedy"}
    theirs = [game for game in arena.games("1") if set(game.bots) == pair]
    won = sum(1 + (a.rank < b.rank) - (a.rank > b.rank) for a, b in map(random_first, theirs)) / 2
    cell = page.get_by_title("house-random against house-greedy")
    expect(cell).to_have_text(f"{won:g}/{len(theirs)}")
    cell.click()
    expect(page.get_by_role("link", name="Replay")).to_have_count(len(theirs))
    links = page.eval_on_selector_all("td .button", "all => all.map(link => link.pathname)")
    assert links == [f"/games/{game.id}" for game in reversed(theirs)]


def random_first(game):
    return game.results[:: 1 if game.bots[0] == "house-random" else -1]


@pytest.mark.long
def test_users_text_stays_text_and_every_page_fits_a_phone(page, web, arena, connect):
    version = "<i>'\"&amp;=x"
    bot = connect(arena, version=version)
    request = UpdateBotRequest(bot=Bot(name=bot.name, title=NASTY, author=NASTY))
    request.update_mask.paths.extend(["title", "author"])
    arena.call("bots", "UpdateBot", request)
    bot.play_on(lambda bot, turn: bot.reply(turn, note=NASTY, action=None))
    id = arena.create([bot.name, "house-greedy"], title=NASTY)
    arena.finish(id)
    game = arena.games(id)[0].id
    page.set_viewport_size({"width": 360, "height": 720})
    for path in (
        *("/", "/bots", f"/bots/{bot.name}"),
        *("/tournaments", f"/tournaments/{id}", f"/games/{game}"),
    ):
        wait_for(lambda: "onerror" in web.get(path).text)  # noqa: B023
        page.goto(web.url + path)
        text = page.locator("main").text_content()
        assert escape_controls(NASTY) in text
        assert not set("\x1b\u202e") & set(page.content())
        assert page.locator("main img, main i:not(.form i)").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    expect(page.locator(".notice")).to_contain_text("its reply held no action")
    page.goto(f"{web.url}/bots/{bot.name}")
    page.get_by_role("link", name=version, exact=True).click()
    page.wait_for_url(re.compile("version="))
    expect(page.locator(".figures .version")).to_have_text(version)
    assert (
        f"'{escape_controls(NASTY)}".replace('"', '""')
        in web.get(f"/tournaments/{id}/standings.csv").text
    )


def test_the_ratings_have_room_for_their_intervals_on_tablets_and_projectors(page, web):
    page.goto(web.url)
    for width in (768, 820, 1024, 1120, 1210, 1280, 1920):
        page.set_viewport_size({"width": width, "height": 720})
        assert page.locator("th.interval svg").bounding_box()["width"] >= 170, width
        name = page.locator(".who div", has_text="house-territory")
        assert name.evaluate("each => each.scrollWidth <= each.clientWidth"), width
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_throughput_shows_what_was_played_before_it_was_opened(page, web, arena):
    page.goto(f"{web.url}/throughput")
    games = page.locator("section", has_text="Games a second")
    expect(games).to_contain_text(f"{len(arena.games())} in these")
    expect(games.locator("polyline")).to_have_attribute("points", re.compile(r"100\.00,"))


@pytest.mark.long
def test_a_private_arena_asks_for_a_token_and_pages_outlast_it(page, new_arena, new_web):
    arena = new_arena("--private")
    token, web = arena.register("ada"), new_web(arena, f"--addr={arena.address}")
    page.goto(f"{web.url}/bots")
    for attempt, answer in (("fish_00", "does not know that token"), (token, "ada")):
        page.get_by_label("Token").fill(attempt)
        page.get_by_role("button", name="Sign in").click()
        expect(page.locator("main")).to_contain_text(answer)
    assert page.evaluate("document.cookie") == ""

    arena.kill()
    expect(page.get_by_role("status")).to_contain_text("out of reach")
    expect(page.get_by_role("link", name="ada")).to_be_visible()
    arena.start().register("bob")
    expect(page.get_by_role("link", name="bob")).to_be_visible()
    expect(page.locator("#stale")).to_be_hidden()
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("main")).to_contain_text("This arena is private")
    page.errors[:] = [error for error in page.errors if not re.search("401|503", error)]
