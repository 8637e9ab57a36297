"""What other sites' pages, other authors and the next person at a browser cannot do."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from arena.v1.bots_pb2 import GetBotRequest
from tests.rig import wait_for
from tests.web.visitors import Author, forgive, sign_in

OWN_PAGES = "/me", "/me/status", "/me/versions", "/me/games", "/me/settings"
FORMS = "/", "/join", "/me", *(f"/me/{f}" for f in ("submit", "use", "match", "profile", "rotate"))


@pytest.fixture(scope="module")
def elsewhere():
    """The address of an empty page on another port of loopback, which shares the cookies."""

    class Empty(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("content-type", "text/html")
            self.end_headers()
            self.wfile.write(b"<body>")

    with ThreadingHTTPServer(("127.0.0.1", 0), Empty) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def title(arena, bot):
    return arena.call("bots", "GetBot", GetBotRequest(name=bot)).bot.title


@pytest.mark.long
def test_a_page_on_another_port_can_neither_act_nor_read(page, web, arena, name, elsewhere):
    sign_in(page, web.url, arena.register(ada := name()))
    post = """action => {
        document.body.innerHTML = `<form method="post" action="${action}">
            <input name="title" value="Taken"><input name="name" value="intruder"></form>`;
        document.querySelector("form").submit();
    }"""
    for path in FORMS:
        page.goto(elsewhere)
        with page.expect_navigation() as navigation:
            page.evaluate(post, web.url + path)
        assert "arena_session" in navigation.value.request.all_headers()["cookie"]
        assert (path, navigation.value.status) == (path, 403)

    page.goto(elsewhere)
    read = "url => fetch(url, {credentials: 'include'}).then(r => r.text(), () => 'blocked')"
    assert page.evaluate(read, f"{web.url}/me") == "blocked"
    frame = """url => new Promise(onload => document.body.append(
        Object.assign(document.createElement("iframe"), {src: url, onload})
    ))"""
    page.evaluate(frame, f"{web.url}/me/settings")
    assert any("frame-ancestors" in error for error in page.errors)

    page.goto(f"{web.url}/me/settings")
    expect(page.locator("h1")).to_have_text(ada)
    assert title(arena, ada) == "" and "intruder" not in {bot.name for bot in arena.bots()}
    forgive(page, "403|404|CORS|ERR_FAILED|frame-ancestors")  # the 404 is for an icon


def test_a_browser_that_sends_only_origin_is_judged_by_it(web, arena, name):
    author = Author(web, arena.register(ada := name()))
    for origin in ("null", "http://127.0.0.1:1", "http://127.0.0.1", "http://elsewhere.test"):
        assert author.post("/me/profile", {"origin": origin}, title="Taken").status == 403
    assert title(arena, ada) == ""
    assert author.post("/me/profile", {"origin": web.url}, title="Mine").status == 303
    assert title(arena, ada) == "Mine"


def test_the_api_ignores_the_cookie(web, arena, name):
    author = Author(web, arena.register(ada := name()))
    headers = author.cookie | {"content-type": "application/json"}
    answer = web.get("/api/arena.v1.SubmissionService/ListLogs", headers, f'{{"bot": "{ada}"}}')
    assert answer.status == 401


def test_a_name_that_was_pointed_at_loopback_gets_nothing(page, web):
    page.goto(f"http://rebound.test:{urlsplit(web.url).port}/")
    expect(page.locator("body")).to_contain_text("--allowed-hosts")
    ask = """([path, method]) => fetch(path, {method, headers: {
        "x-forwarded-for": "127.0.0.2", "x-forwarded-proto": "https"
    }}).then(response => response.status)"""
    paths = "/bots", "/join", "/static/site.css", "/api/arena.v1.BotService/ListBots"
    assert {page.evaluate(ask, [p, method]) for p in paths for method in ("GET", "POST")} == {403}
    forgive(page, "403")


def test_loopback_names_allowed_names_and_a_proxys_names_are_served(arena, new_web):
    web = new_web(arena, "--allowed-hosts=Fish.test, other.test")
    port = urlsplit(web.url).port
    served = [f"{name}:{port}" for name in ("localhost", "a.localhost", "[::1]", "FISH.test")]
    served += ["arena.example.org", "arena.example.org:8443"]
    refused = [
        f"{name}:{port}" for name in ("localhost.test", "127.0.0.1.test", "a.fish.test", "[")
    ]
    statuses = [web.get("/bots", {"host": host}).status for host in served + refused]
    assert statuses == [200] * len(served) + [403] * len(refused)


def test_a_form_that_was_made_for_another_bot_is_refused(web, arena, name):
    arena.register(ada := name())
    other = Author(web, arena.register(bob := name()))
    for path in FORMS[3:]:
        answer = other.post(f"{path}?bot={ada}", title="Taken")
        assert (answer.status, f"signed in as {bob}" in answer.text) == (403, True)
    assert title(arena, ada) == title(arena, bob) == ""


def test_no_visitor_gets_a_page_that_was_made_for_another(web, arena, name):
    authors = {bot: Author(web, arena.register(bot)) for bot in (f"{name()}-x", f"{name()}-x")}
    for path in set(OWN_PAGES) - {"/me/status"}:
        for bot, author in authors.items():
            assert [each for each in authors if each in author.get(path).text] == [bot]
        assert web.get(path).status == 303
    # The first visitor of an address has it built, and the next ones get the same page.
    for number, author in enumerate(authors.values()):
        path = f"/bots/house-random?ply={number}"
        for text in (author.get(path).text, web.get(path).text):
            assert "Sign out" not in text and not any(bot in text for bot in authors)


def test_private_answers_are_not_stored_and_allow_only_the_arenas_scripts(web, arena, name):
    author = Author(web, arena.register(name()))
    answers = [author.get(path) for path in (*OWN_PAGES, "/join", "/me/trials/7")]
    for answer in (*answers, author.post("/join", name=name())):
        assert answer.headers.get_all("cache-control") == ["no-store"]
        policy = answer.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
    assert author.get("/bots").headers.get_all("cache-control") == ["private, no-cache"]


@pytest.mark.long
def test_after_sign_out_back_shows_nothing(page, new_arena, new_web):
    arena = new_arena("--private", "--house-bots")
    [game, _] = arena.games(arena.finish(arena.create(["house-random", "house-greedy"])).id)
    web, token = new_web(arena), arena.register("ada")
    assert (
        Author(web, token).get(f"/games/{game.id}/record.json").headers["cache-control"]
        == "no-store"
    )
    sign_in(page, web.url, token)
    page.locator("#code").fill("my secret plan")
    page.goto(f"{web.url}/games/{game.id}")
    expect(page.locator(".board")).to_be_visible()
    page.get_by_role("link", name="Bots", exact=True).click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("main")).to_contain_text("This arena is private")
    for path, words in (
        ("/bots", "private"),
        (f"/games/{game.id}", "private"),
        ("/join", "A new bot"),
    ):
        page.go_back()
        wait_for(lambda: page.url == web.url + path, 10)  # noqa: B023
        expect(page.locator("main")).to_contain_text(words)
        assert "house-" not in page.content() and "secret plan" not in page.content()
    assert page.evaluate("sessionStorage.length") == 0
    forgive(page, "401")


def test_a_page_on_another_port_reads_the_api_but_registers_nothing(page, web, arena, elsewhere):
    page.goto(elsewhere)
    call = """async ([url, mode]) => {
        const headers = { "content-type": "application/json" };
        const body = url.endsWith("RegisterBot") ? '{"name": "from-elsewhere"}' : "{}";
        return (await fetch(url, { method: "POST", mode, headers, body })).status;
    }"""
    bots = f"{web.url}/api/arena.v1.BotService"
    assert page.evaluate(call, [f"{bots}/ListBots", "cors"]) == 200
    assert page.evaluate(call, [f"{bots}/RegisterBot", "cors"]) == 403
    page.evaluate(call, [f"{bots}/RegisterBot", "no-cors"])
    assert "from-elsewhere" not in [bot.name for bot in arena.bots()]
    page.goto("about:blank")
    page.errors.clear()  # the browser reports each refusal
