"""What the pages say about an arena with an untidy history."""

import html
import json
import re

import pytest
from playwright.sync_api import expect

from tests.rig import wait_for
from tests.web.untidy import ONE, PATIENCE, TWO, stalled_semi_final

pytestmark = [pytest.mark.long, pytest.mark.timeout(PATIENCE)]


def words(web, path, part="<main.*"):
    """The text that a visitor reads on a page, or in the part of it that a pattern finds."""
    answer = web.get(path)
    assert answer.status == 200, path
    text = re.sub(r"</?(a|b|bdi)\b[^>]*>", "", re.search(part, answer.text, re.S)[0])
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", text)).split())


def test_a_list_says_what_it_is_filtered_by(untidy):
    bracket, swiss = untidy.ids["bracket"], untidy.ids["swiss"]
    for query, sentence in {
        "bot=ada&tournament=1": "the games that ada played in tournament 1.",
        "bot=ada&version=old&opponent=bob&opponent_version=&players=2&outcome=lost&only=rated": (
            "the rated games that ada (version old) lost against bob (unnamed version) "
            "at tables of 2."
        ),
        f"tournament={bracket}&round=4": f"the games in the final of tournament {bracket}.",
        f"tournament={swiss}&round=2": f"the games in Swiss round 2 of tournament {swiss}.",
        "ladder=1&only=void": "the void games on the ladder.",
        "forfeit=no-show,timeout&only=valid": (
            "the games in which a bot timed out or did not come. Void games are left out."
        ),
    }.items():
        assert (
            words(untidy.web, f"/games?{query}", '<p id="filters".*?</p>')
            == f"These are {sentence}"
        )
    final = words(untidy.web, f"/games?tournament={bracket}&round=4", "<tbody.*")
    assert f"#{bracket} Final · board" in final
    assert "ada old illegal" in words(untidy.web, "/games?bot=ada@old")


def test_the_command_takes_the_same_filters(untidy, cli):
    def listed(*flags):
        return json.loads(cli("game", "list", "--json", *flags, on=untidy.arena).stdout)

    lost = listed("--bot=ada@old", "--opponent=bob", "--forfeit=illegal", "--only=rated")
    assert len(lost) == 4 and {game["tournament"] for game in lost} == {"1"}
    assert (
        len(listed("--bot=ada", "--players=4", "--outcome=won")) < len(listed("--players=4")) == 4
    )
    final = "--tournament", untidy.ids["bracket"], "--round=4"
    assert {game["round"]["name"] for game in listed(*final)} == {"Final"}
    assert "4 (Final)" in cli("game", "list", *final, on=untidy.arena).stdout
    refused = cli("game", "list", "--outcome=win", on=untidy.arena, status=1)
    assert "takes won, drawn or lost" in refused.stderr


def test_a_bots_page_follows_its_version_and_table_size(untidy):
    web, forfeits = untidy.web, 'id="forfeits".*?</section>'
    rating = untidy.arena.ratings()["ada"]
    opening = words(web, "/bots/ada")  # its latest match was unrated, at tables of 4
    assert f"Version new at tables of 2 All its games Elo of new {round(rating.elo)} " in opening
    assert re.search(r"±\d+(, provisional)?, place \d+ of \d+", opening)
    assert "No forfeits" in words(web, "/bots/ada", forfeits) and "ada old" not in opening
    old = words(web, "/bots/ada?version=old")
    assert "in its last 9 games" in old and "ada new" not in old
    assert "Forfeits 8 illegal" in words(web, "/bots/ada?version=old", forfeits)  # one is void
    three = words(web, "/bots/ada?players=3")
    assert "Opponents beaten, tied, lost to" in three and "Won, drawn" not in three
    assert all(rank in three for rank in ("1st", "2nd", "3rd"))
    assert "in its last 4 games" in words(web, "/bots/ada?players=4")
    assert web.get("/bots/ada?version=none").status == 404


def test_a_match_shows_its_live_game_and_then_that_it_was_cancelled(untidy, page):
    with stalled_semi_final(untidy.arena) as id:
        page.goto(f"{untidy.web.url}/tournaments/{id}")
        expect(page.locator(".bracket")).to_contain_text("to be decided")
        page.locator("a.match").click()
        expect(page.locator("#filters")).to_contain_text("in the semi-final of")
        expect(page.locator(".game-card")).to_have_count(1)
        assert "No games" not in page.content() and "Replay" not in page.content()
    wait_for(lambda: "cancelled before its end" in words(untidy.web, f"/tournaments/{id}"))
    shown = words(untidy.web, f"/tournaments/{id}")
    assert "cancelled before it had a champion" in shown and "to be decided" not in shown


def test_a_single_run_that_was_skipped_says_why(untidy):
    shown = words(untidy.web, "/tournaments")
    assert re.search(r"Its run was skipped .*? need at least 2 bots.* once skipped", shown)


def test_tie_breaks_and_floes_can_be_read_without_a_mouse(untidy):
    level = words(untidy.web, f"/tournaments/{untidy.ids['level']}")
    assert level.count("Tie-breaks: 1 among the tied, Sonneborn-Berger 1") == 2
    assert "decided by the group result" in level
    assert "Tie-breaks" not in words(untidy.web, f"/tournaments/{untidy.ids['crashes']}")
    id = untidy.ids["versions"]
    [[first, second], *_] = [
        sorted(game.results, key=lambda result: result.rank)
        for game in untidy.arena.games(id)
        if game.results[0].fish == game.results[1].fish > 1
    ]
    shown = words(untidy.web, f"/games?tournament={id}")
    assert f"wins on floes, {first.floes} to {second.floes}" in shown
    assert f"{second.floes} floes {second.fish}" in shown


def test_bots_are_found_and_keep_their_places(untidy, page):
    ratings = untidy.arena.ratings()
    page.goto(f"{untidy.web.url}/?players=2")
    page.get_by_role("searchbox").fill(" ZOË fro")
    page.keyboard.press("Enter")
    expect(page.locator(".ratings .name")).to_have_text(["bob"])
    expect(page.locator(".ratings .place")).to_have_text(str(1 + list(ratings).index("bob")))
    page.goto(f"{untidy.web.url}/bots?q=5b+team")
    expect(page.locator("td .name")).to_have_text([ONE, TWO])
    assert "No bot was found" in words(untidy.web, "/bots?q=%3Cb%3E")
    assert "No rated bot was found" in words(untidy.web, "/?q=stray")
    assert untidy.web.get(f"/?q={'x' * 101}").status == 400


def test_no_name_and_no_part_of_the_menu_is_cut_off_on_a_small_phone(untidy, page):
    page.set_viewport_size({"width": 320, "height": 640})
    tournaments = (f"/tournaments/{untidy.ids[each]}" for each in ("bracket", "swiss"))
    for path in ("/", "/bots", "/bots/ada", f"/bots/{ONE}", f"/games?bot={ONE}", *tournaments):
        page.goto(untidy.web.url + path)
        assert ONE in page.locator("main").inner_text()
        cut = page.eval_on_selector_all(
            ".name, .top nav a",
            """all => all.filter(each => {
                const text = document.createRange();
                text.selectNodeContents(each);
                const { right } = text.getBoundingClientRect();
                for (let box = each; box; box = box.parentElement) {
                    if (right > box.getBoundingClientRect().right + 1) return true;
                }
            }).map(each => each.textContent)""",
        )
        assert (cut, page.evaluate("document.documentElement.scrollWidth")) == ([], 320), path
