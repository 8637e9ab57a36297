"""Joining, and signing in and out."""

import re
from urllib.parse import urlencode

import pytest

from arena.v1.bots_pb2 import GetBotRequest, ImportBotsRequest, RevokeBotTokenRequest
from tests.api.test_web_sessions import whose
from tests.rig import wait_for
from tests.web.visitors import Author, cookie_of


def join(web, **fields):
    return web.get("/join", form=urlencode(fields))


def token_in(answer):
    return re.search(r'id="token">(fish_\w+)<', answer.text)[1]


def test_joining_shows_the_token_once_and_signs_in_with_a_session(web, arena, name):
    answer = join(web, name=(ada := name()).upper(), author="<Ada>")
    token, cookie = token_in(answer), cookie_of(answer)
    assert whose(arena, token) == ada and token not in str(answer.headers)
    assert arena.call("bots", "GetBot", GetBotRequest(name=ada)).bot.author == "<Ada>"
    assert {"HttpOnly", "SameSite=lax"} <= set(answer.headers["set-cookie"].split("; "))
    home = web.get("/me", cookie).text
    assert f"<h1>{ada}</h1>" in home and token not in home

    again = join(web, name=ada, author="<Ada>")
    assert (again.status, again.headers["set-cookie"]) == (409, None)
    assert "is taken" in again.text and 'value="&lt;Ada&gt;"' in again.text


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"name": "a b"}, "cannot be a bot"),
        ({}, "cannot be a bot"),
        ({"name": "long", "author": "x" * 101}, "Shorten it to 100"),
        ({"name": "long", "author": "x" * 9000}, "A form may have 8 kB"),
    ],
)
def test_a_form_that_is_wrong_is_refused_with_the_cause(web, fields, words):
    answer = join(web, **fields)
    assert (answer.status, words in answer.text) == (400, True)


@pytest.mark.long
def test_a_private_arena_can_be_joined_with_its_invitation_code(new_arena, new_web):
    web = new_web(new_arena("--private", "--invitation-code=herring"))
    assert 'name="invitation_code"' in web.get("/join").text
    refused = join(web, name="ada", invitation_code="cod")
    assert (refused.status, "invitation code" in refused.text) == (403, True)
    cookie = cookie_of(join(web, name="ada", invitation_code="herring"))
    assert (web.get("/bots").status, web.get("/bots", cookie).status) == (401, 200)


@pytest.mark.long
def test_in_a_closed_arena_an_imported_student_signs_in(new_arena, new_web):
    web = new_web(arena := new_arena("--registration=closed"))
    assert 'name="name"' not in web.get("/join").text
    organiser = Author(web, arena.admin_token)
    assert (join(web, name="eve").status, organiser.post("/join", name="eve").status) == (403, 403)
    stolen = {"authorization": f"Bearer {organiser.secret}", "content-type": "application/json"}
    assert web.get("/api/arena.v1.BotService/RegisterBot", stolen, '{"name": "eve"}').status == 403
    assert "has no bot" in organiser.post("/me/profile", title="Mine").text
    [row] = arena.call(
        "bots", "ImportBots", ImportBotsRequest(bots=[{"bot": {"name": "ada"}}])
    ).bots
    ada = Author(web, row.token)
    assert "<h1>ada</h1>" in ada.get("/me").text
    arena.stop()
    arena.start()
    wait_for(lambda: "<h1>ada</h1>" in ada.get("/me").text)


def test_a_wrong_token_asks_again_and_sets_no_cookie(web):
    answer = web.get("/me", form="token=fish_00")
    assert (answer.status, answer.headers["set-cookie"]) == (401, None)
    assert "does not know that token" in answer.text and "private" not in answer.text


def test_a_bot_that_never_came_sees_its_no_shows(web, arena, name):
    author = Author(web, arena.register(ghost := name()))
    [game, _] = arena.games(arena.finish(arena.create([ghost, "house-random"], patience_ms=1)).id)
    assert "2 no-show" in author.get("/me/games").text
    assert re.search(
        "Nothing was played.*There is none", author.get(f"/me/games/{game.id}").text, re.S
    )
    assert {author.get(f"/me{p}").status for p in ("?version=x", "/trials/x", "/games/x")} == {404}


def test_two_web_processes_share_a_session_until_it_ends(web, new_web, arena, name):
    other, token = new_web(arena), arena.register(ada := name())
    for end in (
        lambda author: author.post("/"),
        lambda author: author.post("/me", token=token),
        lambda _: arena.call("bots", "RevokeBotToken", RevokeBotTokenRequest(name=ada)),
    ):
        author = Author(web, token)
        assert other.get("/me", author.cookie).status == 200
        end(author)
        assert other.get("/me", author.cookie).headers["location"] == "/join"
        assert author.post("/me/profile", title="Late").status == 401


def test_rotating_takes_the_token_and_signs_the_other_browsers_out(web, arena, name):
    token = arena.register(ada := name())
    author, thief = Author(web, token), Author(web, token)
    for guess in ("", "fish_00", thief.secret, arena.register(name())):
        answer = thief.post("/me/rotate", token=guess)
        assert (answer.status, f"is not {ada}" in answer.text) == (403, True)
    answer = author.post("/me/rotate", token=token)
    assert (whose(arena, token), whose(arena, token_in(answer))) == (None, ada)
    assert (thief.get("/me").status, web.get("/me", cookie_of(answer)).status) == (303, 200)


def test_signing_in_removes_the_cookie_in_which_the_release_kept_the_token(web, arena, name):
    token = arena.register(name())
    answer = web.get("/", {"cookie": f"arena_token={token}"}, f"token={token}")
    assert 'arena_token=""' in str(answer.headers) and token not in str(answer.headers)
