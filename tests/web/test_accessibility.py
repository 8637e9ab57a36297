"""Every page passes axe-core with no serious or critical finding, in light and in dark."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from starlette.routing import Route

from arena.client.connection import Connection
from arena.web.settings import SiteSettings
from arena.web.site import Site
from tests.rig import wait_for
from tests.web.players import Player
from tests.web.test_local_pages import DATA, Command
from tests.web.test_tv import scene
from tests.web.untidy import PATIENCE, stalled_semi_final
from tests.web.visitors import Author, forgive

pytestmark = [pytest.mark.long, pytest.mark.timeout(PATIENCE)]

# The routes that answer with something else than a whole page.
NO_PAGES = {
    "/api/{route:path}",
    "/healthz",
    "/tournaments/{id}/{file}",
    "/games/{id}/{file}",
    "/starters/{language}.zip",
    "/me/status",
    "/me/versions/{id}/code.tar.gz",
    "/admin/grades/{id}/sheet.csv",
}
# So that no page refreshes itself or goes on to its next scene while it is being checked.
STAND_STILL = """{
    const wait = setTimeout;
    window.setTimeout = (call, ms, ...more) => (ms >= 100 ? 0 : wait(call, ms, ...more));
}"""


def page_routes():
    routes = Site(Connection(), SiteSettings()).app.routes
    readable = (r for r in routes if isinstance(r, Route) and "GET" in (r.methods or ["GET"]))
    return [route.path for route in readable if route.path not in NO_PAGES]


def reviewed(web, id):
    wait_for(lambda: re.search(r'class="[^"]*\blead\b', web.get(f"/games/{id}").text), PATIENCE)
    return f"/games/{id}"


def scenes(web, address):
    """One address for each kind of scene of a knockout on the TV."""
    kinds = {}
    while "is the champion" not in (shown := scene(web, address)).text:
        is_under_way = shown.link("game") and 'class="outcome"' not in shown.source
        kinds.setdefault((shown.link("kind"), bool(is_under_way)), address)
        address = shown.link("last" if is_under_way else "next")
    return [*kinds.values(), address]


def addresses(untidy, player):
    """The addresses to visit for each route that takes an id, or that has several looks."""
    ids, games, web = untidy.ids, untidy.arena.games, untidy.web

    def game(tournament, which=lambda game: True):
        return next(filter(which, games(ids[tournament]))).id

    return {
        "/games": ["/games", "/games?bot=ada&tournament=1", "/games?only=void&players=4"],
        "/bots/{id}": ["/bots/ada", "/bots/clumsy?players=3", "/bots/ghost", "/bots/cheat"],
        "/tournaments/{id}": [
            f"/tournaments/{ids[each]}" for each in ("bracket", "swiss", "absent")
        ],
        "/games/{id}": [
            f"/games/{game('match')}?ply=30",
            reviewed(web, game("long")) + "?ply=999",
            f"/games/{game('first', lambda game: game.void_reason)}",
            f"/games/{game('walkovers')}",
        ],
        "/tv": ["/tv", *scenes(web, f"/tv?tournament={ids['bracket']}&knockout=1")],
        "/play/{id}": [player.path],
        "/me/trials/{id}": ["/me/trials/1"],
        "/me/games/{id}": [f"/me/games/{game('crashes')}"],
        "/admin/schedules/{id}/edit": ["/admin/schedules/once/edit"],
        "/admin/bots/{id}": ["/admin/bots/ada"],
        "/admin/grades/{id}": [f"/admin/grades/{ids['grading']}"],
    }


class Auditor:
    def __init__(self, page, untidy):
        self.page, self.untidy, self.findings, self._axe = page, untidy, [], Axe()
        page.add_init_script(STAND_STILL)

    def sign_in(self, token):
        self.send(Author(self.untidy.web, token).cookie)

    def send(self, header):
        name, value = header["cookie"].split("=", 1)
        self.page.context.add_cookies([{"name": name, "value": value, "url": self.untidy.web.url}])

    def visit(self, address, status=200):
        assert self.page.goto(self.untidy.web.url + address).status == status, address
        self.check()

    def check(self):
        """Check the page as it is: on a desktop in light, and on a phone in dark."""
        for scheme, width in (("light", 1280), ("dark", 360)):
            self.page.emulate_media(color_scheme=scheme)
            self.page.set_viewport_size({"width": width, "height": 800})
            self.findings += [
                f"{self.page.url} {scheme}: {rule['id']} {node['html'][:150]} "
                + node["failureSummary"]
                for rule in self._axe.run(self.page).response["violations"]
                if rule["impact"] in ("serious", "critical")
                for node in rule["nodes"][:3]
            ]


@pytest.fixture
def auditor(page, untidy):
    yield (auditor := Auditor(page, untidy))
    if auditor.findings:
        pytest.fail("\n".join(auditor.findings), pytrace=False)


@pytest.fixture(scope="module")
def player(untidy):
    """A person whose turn it is."""
    (player := Player(untidy.web).start("house-random", "house-greedy", seat="last")).turn()
    yield player
    player.post(f"{player.path}/give-up")


@pytest.mark.parametrize("section", ["", "me", "admin"])
def test_every_route(auditor, untidy, player, section):
    tokens = {"me": untidy.tokens["hosted"], "admin": untidy.arena.admin_token}
    if section:
        auditor.sign_in(tokens[section])
    auditor.send(player.headers)
    examples = addresses(untidy, player)
    for route in page_routes():
        if (first if (first := route.split("/")[1]) in tokens else "") == section:
            assert route in examples or "{" not in route, f"Name an address for {route}."
            for address in examples.get(route, [route]):
                auditor.visit(address)


def test_refusals_and_the_answers_to_forms(auditor, page, untidy, name):
    for address, status in (
        ("/nowhere", 404),
        ("/?players=7", 400),
        ("/play/gone", 404),
        ("/admin", 401),
    ):
        auditor.visit(address, status)
    page.goto(f"{untidy.web.url}/join")
    page.get_by_label("Name").first.fill(name())
    page.keyboard.press("Enter")
    expect(page.locator("#token")).to_be_visible()
    auditor.check()
    auditor.sign_in(untidy.arena.admin_token)
    for bots, answer in (("nobody, ada", "[role=alert]"), ("ada, bob", ".preview")):
        page.goto(f"{untidy.web.url}/admin/tournaments/new")
        page.locator("[name=bots]").fill(bots)
        page.get_by_role("button", name="Show the forecast").click()
        expect(page.locator(answer)).to_be_visible()
        auditor.check()
    forgive(page, "40[014]")


def test_the_list_of_a_files_games(auditor, page, stack, tmp_path):
    page.goto(Command(stack, tmp_path, "game", "view", DATA / "forfeits.jsonl").url)
    auditor.check()


def test_a_tournament_and_a_game_that_are_running(auditor, page, untidy):
    with stalled_semi_final(untidy.arena) as id:
        auditor.visit(f"/tournaments/{id}")
        page.locator(".game-card").click()
        expect(page.locator("h1")).to_contain_text("Playing now")
        auditor.check()
        page.goto("about:blank")
