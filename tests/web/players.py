"""People who play against bots, with a browser and without."""

import html
import json
import re
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import expect

from tests.rig import wait_for
from tests.web.visitors import FORM, cookie_of

SCRIPT = {"accept": "text/plain"}


class Player:
    """Someone without a browser, who keeps the cookie. `web` needs only its method `get`."""

    def __init__(self, web, headers=None):
        self.web = web
        self.headers = headers or cookie_of(web.get("/play"))

    def post(self, path, **fields):
        return self.web.get(path, self.headers | FORM, urlencode(fields))

    def start(self, *bots, seat=0):
        """Start a game, once the house bots have connected."""

        def answer():
            fields = {f"bot{number}": bot for number, bot in enumerate(bots, 1)}
            return (found := self.post("/play/start", seat=seat, **fields)).status != 503 and found

        started = wait_for(answer)
        assert started.status == 303, started.text
        self.path = started.headers["location"]
        return self

    def get(self):
        return self.web.get(self.path, self.headers)

    def turn(self):
        """Wait for the person's turn and return what the page's script gets, or None at the end."""

        def look():
            if (answer := self.get()).status == 303:
                return [None]
            turn = json.loads(re.search(r'id="turn">(.*?)</script>', answer.text)[1])
            assert not turn["stopped"], answer.text
            return turn["legal"] and [turn]

        return wait_for(look)[0]

    def move(self, turn):
        return self.post(f"{self.path}/move", plies=turn["plies"], action=turn["legal"][0])

    def finish(self):
        """Play to the end, and return the path of the replay."""
        while turn := self.turn():
            assert self.move(turn).status == 204
        return self.get().headers["location"]


def text_of(answer):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", answer.text)).split())


def play_to_the_end(page, pick):
    """Call `pick` with the first marked spot, again and again, until the replay has opened."""
    while True:
        page.wait_for_selector(".spots .target, .spots .movable, .replay", state="attached")
        if page.locator(".replay").count():
            return
        pick(page.locator(".target" if page.locator(".target").count() else ".movable").first)


def expect_review(page):
    assert "/games/" in urlsplit(page.url).path
    expect(page.locator(".lead")).to_be_visible(timeout=180_000)


def fits_the_window(page):
    """Whether nothing sticks out sideways, and the whole board is in view."""
    box, size = page.locator(".table").bounding_box(), page.viewport_size
    is_narrow = page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    return is_narrow and box["y"] >= -1 and box["y"] + box["height"] <= size["height"] + 1
