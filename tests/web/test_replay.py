"""A replay's review, its heading, and the page of an interrupted game."""

import pytest
from playwright.sync_api import expect

from arena.v1 import games_pb2 as pb
from arena.v1.game_pb2 import ENDING_FINISHED, SeatResult
from arena.web.board import CELLS
from arena.web.review_view import ReviewView
from tests.rig import wait_for
from tests.web.visitors import Author, forgive


def reviewed(arena, game):
    def ask():
        answer = arena.call("games", "ReviewGame", pb.ReviewGameRequest(id=game.id))
        return answer.HasField("review") and answer.review

    return wait_for(ask, 170, every=0.1)


def test_the_move_that_lost_the_game_is_one_that_was_never_made_up_for():
    results = [SeatResult(rank=rank, ending=ENDING_FINISHED) for rank in (2, 1)]
    shares = [0.5, 0.0, 0.9, 0.8, 0.5, 0.5, 0.0]
    review = pb.GameReview(
        evaluations=[{"shares": [s, 1 - s], "proved": n > 3} for n, s in enumerate(shares)],
        key_moves=[
            {"ply": 2, "seat": 1, "loss": 0.9},
            {"ply": 1, "seat": 0, "loss": 0.5},
            {"ply": 4, "seat": 0, "loss": 0.3},
        ],
    )
    view = ReviewView.of(pb.Game(bots=["a", "b"], results=results), review)
    assert (view.turning_point.move.ply, view.turning_point.lost_the_game) == (4, True)
    assert [(s.proved, round(s.left), round(s.width)) for s in view.stretches] == [
        (False, 0, 67),
        (True, 67, 33),
    ]


@pytest.mark.long
def test_a_replay_shows_the_key_moves_and_the_better_ones_also_without_scripts(
    page, web, arena, connect
):
    bots = [connect(arena).play_on() for _ in range(2)]
    game = arena.games(arena.finish(arena.create([bot.name for bot in bots], seed=11)).id)[0]
    page.goto(f"{web.url}/games/{game.id}")
    moves = reviewed(arena, game).key_moves
    expect(page.locator(".lead .key")).to_have_count(len(moves))
    expect(page.locator(".lead .sure")).to_have_count(sum(move.proved for move in moves))
    page.locator("#verdict a").click()
    ply = int(page.locator(".moves [aria-current]").get_attribute("data-ply"))
    [move] = [move for move in moves if move.ply == ply]
    word, target = "proved" if move.proved else "estimate", CELLS[move.better % 100]
    for place in ("#verdict", ".moves [aria-current]"):
        expect(page.locator(place)).to_contain_text(f"({word});")
        expect(page.locator(place)).to_contain_text(f"{target.name} was better")
    drawn = page.locator(".better-move:not(.gone) use")
    assert [drawn.get_attribute(name) for name in "xy"] == [str(target.x), str(target.y)]
    page.keyboard.press("Home")
    expect(drawn).to_have_count(0)

    for text in (
        web.get(f"/games/{game.id}?ply={ply}").text,
        Author(web, bots[0].token).get(f"/me/games/{game.id}?ply={ply}").text,
    ):
        assert f'class="better-label" x="{target.x}" y="{target.y}"' in text

    for width, height in ((568, 320), (740, 360), (932, 430)):
        page.set_viewport_size({"width": width, "height": height})
        assert page.locator(".table").bounding_box()["height"] <= height
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_replay_names_its_round_and_says_why_its_review_is_withheld(web, arena, connect):
    bots = [connect(arena, version=f"v{n}") for n in range(3)]
    id = arena.create([bot.name for bot in bots], move_ms=170_000, players=3, swiss={"rounds": 1})
    starts = sorted(((bot.next("starts").seat, bot) for bot in bots), key=lambda each: each[0])
    for _, bot in starts[:2]:
        bot.reply(bot.next("turns"), action=None)
    [game] = wait_for(lambda: arena.games(id))
    text = web.get(f"/games/{game.id}").text
    for words in ("Swiss round 1", "review is withheld", ">v0<", ">v2<", "rank 1", "rank 2"):
        assert words in text
    arena.cancel(id)


@pytest.mark.long
def test_the_page_of_a_game_that_a_crash_interrupted_leads_to_its_replacement(
    page, new_arena, new_web, connect
):
    arena = new_arena()
    web, bots = new_web(arena, f"--addr={arena.address}"), [connect(arena), connect(arena)]
    arena.create([bot.name for bot in bots], move_ms=170_000)
    lost = bots[0].next("starts").game_id
    page.goto(f"{web.url}/games/{lost}")
    wait_for(lambda: any(lost.encode() in file.read_bytes() for file in arena.data.rglob("*.aof")))
    arena.kill()
    arena.start()
    expect(page.locator("h1")).to_have_text("This game was interrupted")
    again = [connect(arena, bot) for bot in bots]
    page.get_by_role("link", name="The game that replaces it").click()
    page.wait_for_url(f"{web.url}/games/{again[0].next('starts').game_id}")
    expect(page.locator("h1")).to_contain_text("Playing now")
    forgive(page, "503")
