"""Every count on every page leads to exactly the games that it counts."""

import html
import math
import re
from collections import defaultdict, deque
from urllib.parse import parse_qsl, urlsplit

import pytest

from arena.common.entrant_names import entrants_of
from arena.v1.game_pb2 import ENDING_NO_SHOW
from arena.v1.ladder_pb2 import StopLadderRequest
from tests.rig import wait_for
from tests.web.untidy import PATIENCE, stalled_semi_final
from tests.web.visitors import Author
from tests.wire_bots import WireBot

pytestmark = [pytest.mark.long, pytest.mark.timeout(PATIENCE)]

LISTS = ("/games", "/me/games")
RATED = "bot only players version"
MET = "bot only opponent opponent_version"
# Each kind of count: the page that it is on, what its figures are, and the filters of its link.
KINDS = {
    ("/", "games", RATED),
    ("/", "games", "bot forfeit only players"),
    ("/", "none", ""),
    ("/bots/*", "games", RATED),
    ("/bots/*", "games", "bot forfeit only players"),
    ("/bots/*", "games", "bot forfeit only players version"),
    ("/bots/*", "games", "bot only outcome players version"),
    ("/bots/*", "games", f"{MET} players version"),
    ("/bots/*", "games", f"{MET} outcome players version"),
    ("/bots/*", "at-least", "bot forfeit only players"),
    ("/bots/*", "live", "bot"),
    ("/bots/*", "none", "bot"),
    ("/bots/*", "none", "bot players"),
    ("/bots/*", "none", "bot players version"),
    ("/bots/*", "none", "bot forfeit only players"),
    ("/bots/*", "none", "bot forfeit only players version"),
    ("/ladder", "games", RATED),
    ("/ladder", "games", "ladder"),
    ("/tournaments", "games", "only tournament"),
    ("/tournaments/*", "games", "only tournament"),
    ("/tournaments/*", "games", "bot only tournament"),
    ("/tournaments/*", "games", "bot only stage tournament"),
    ("/tournaments/*", "games", "bot forfeit only tournament"),
    ("/tournaments/*", "score", "bot only opponent tournament"),
    ("/tournaments/*", "score", "bot only opponent round tournament"),
    ("/tournaments/*", "score", "bot only round tournament"),
    ("/tournaments/*", "live", "tournament"),
    ("/tournaments/*", "none", "tournament"),
    ("/me", "games", RATED),
    ("/me", "none", ""),
    ("/me/games", "games", "forfeit only"),
    ("/admin", "games", "only tournament"),
    ("/admin/tournaments", "games", "only tournament"),
    ("/admin/grades/*", "games", "bot forfeit only tournament"),
    ("/admin/grades/*", "share", "bot only opponent tournament"),
    ("/admin/grades/*", "none", "bot tournament"),
    ("/admin/grades/*", "none", "tournament"),
}


def links(text):
    """Each link in a page's main part, as its attributes and the HTML in it."""
    for attributes, inside in re.findall(r"<a ([^>]*)>(.*?)</a>", text.partition("<main")[2], re.S):
        pairs = re.findall(r'([\w-]+)(?:="([^"]*)")?', attributes)
        yield {name: html.unescape(value) for name, value in pairs}, inside


def figures(inside):
    """The numbers that a visitor reads in a link, but for those in bots' names."""
    text = re.sub(r'<span class="name">.*?</span>|<[^>]*>', " ", inside)
    return [float(each.replace(",", "")) for each in re.findall(r"\d[\d,]*(?:\.\d+)?", text)]


def taken(game, entrant, opponent=None):
    """The points that an entrant took from one opponent, or else from the game."""
    results = dict(zip(entrants_of(game), game.results, strict=True))
    if (own := results.pop(entrant)).ending == ENDING_NO_SHOW:
        return 0
    others = [result for name, result in results.items() if opponent in (None, name)]
    ranks = [math.inf if result.ending == ENDING_NO_SHOW else result.rank for result in others]
    return sum((own.rank < rank) + (own.rank <= rank) for rank in ranks) / 2 / len(ranks)


class Crawl:
    def __init__(self, arena):
        self.games = {game.id: game for game in arena.games()}
        self.hidden = {each.id for each in arena.tournaments() if each.hidden}
        self.kinds, self.most_pages, self._lists, self._seen = set(), 0, {}, defaultdict(set)

    def everything_from(self, visitor, start, within=""):
        waiting, seen = deque([start]), self._seen[within]
        while waiting:
            answer = visitor.get(here := waiting.popleft())
            assert answer.status in (200, 303) or (here, within) == ("/admin", ""), here
            for link, inside in links(answer.text):
                there = link["href"].partition("#")[0]
                is_page = not ("download" in link or re.match(r"(/me)?/games/|/tv|/play", there))
                if urlsplit(there).path in LISTS and "rel" not in link and not self._is_menu(link):
                    assert "data-counts" in link, f"{there} on {here} does not say what it counts"
                    self.check(visitor, here, there, link["data-counts"], inside)
                elif there.startswith(f"{within}/") and there not in seen and is_page:
                    seen.add(there)
                    waiting.append(there)

    @staticmethod
    def _is_menu(link):
        return link["href"] == "/me/games" and "data-counts" not in link

    def listed(self, visitor, address):
        """The finished games on all pages of a list, and the ids of the live ones on its first."""
        if address not in self._lists:
            ids, live, pages, there = [], None, 0, address
            while there:
                answer = visitor.get(there)
                assert answer.status == 200, there
                ids += re.findall(r'class="button" href="(?:/me)?/games/(\w+)"', answer.text)
                cards = re.findall(r'game-card" href="/games/(\w+)"', answer.text)
                older = (link["href"] for link, inside in links(answer.text) if "Older" in inside)
                there, pages, live = next(older, None), pages + 1, cards if live is None else live
            assert len(set(ids)) == len(ids), address
            self._lists[address] = [self.games[id] for id in ids], live
            self.most_pages = max(self.most_pages, pages)
        return self._lists[address]

    def check(self, visitor, here, address, counts, inside):
        query = dict(parse_qsl(urlsplit(address).query, keep_blank_values=True))
        page = re.sub(r"(/bots|/tournaments|/grades)/.+", r"\1/*", urlsplit(here).path)
        self.kinds.add((page, counts, " ".join(sorted(query))))
        (games, live), shown = self.listed(visitor, address), figures(inside)
        where = f"{address} on {here}"
        if counts == "games":
            assert shown == [len(games)], where
        elif counts == "at-least":
            assert "+" in inside and 0 < shown[0] <= len(games), where
        elif counts == "live":
            assert shown == [len(live)], where
        elif counts == "share":
            points = sum(taken(game, query["bot"]) for game in games)
            assert shown == [round(100 * points / len(games))], where
        elif counts == "score" and "round" not in query:
            points = sum(taken(game, query["bot"], query["opponent"]) for game in games)
            assert shown == [points, len(games)], where
        elif counts == "score":
            names = re.findall(r'<span class="name">(.*?)</span>', inside)
            assert shown == [sum(taken(game, name) for game in games) for name in names], where
            assert all(sorted(entrants_of(game)) == sorted(names) for game in games), where
            assert games or live or "cancelled" in inside, where
        else:
            assert counts == "none", where
            if address.startswith("/me"):
                query["bot"] = "hosted"
            assert games == [g for g in self.games.values() if self._meets(g, query)][::-1], where

    def _meets(self, game, query):
        """Whether a game is one of all that a link without a figure promises."""
        seats = [
            result
            for bot, version, result in zip(game.bots, game.versions, game.results, strict=True)
            if query.get("bot", bot) == bot and query.get("version", version) == version
        ]
        if "forfeit" in query:
            seats = [seat for seat in seats if seat.explanation and not game.void_reason]
        id, players = game.tournament_id, str(len(game.bots))
        is_shown = query["tournament"] == id if "tournament" in query else id not in self.hidden
        return seats and is_shown and query.get("players", players) == players


def test_every_count_leads_to_the_games_that_it_counts(untidy, stack):
    arena, web = untidy.arena, untidy.web
    stack.enter_context(stalled_semi_final(arena))
    stack.callback(arena.call, "ladder", "StopLadder", StopLadderRequest())
    stack.enter_context(WireBot(arena.address, "bob", untidy.tokens["bob"], seconds=PATIENCE))
    arena.start_ladder(tag="alone", precision=5)  # which has nobody to play
    wait_for(lambda: "Needs games" in web.get("/ladder").text)
    crawl = Crawl(arena)
    for start in ("/", "/ladder", "/tournaments", "/bots"):
        crawl.everything_from(web, start)
    crawl.everything_from(Author(web, untidy.tokens["hosted"]), "/me", within="/me")
    staff = Author(web, arena.admin_token)
    crawl.everything_from(staff, "/admin", within="/admin")
    crawl.everything_from(staff, f"/tournaments/{untidy.ids['hidden']}", within="/nowhere")
    assert crawl.kinds == {
        (page, counts, " ".join(sorted(keys.split()))) for page, counts, keys in KINDS
    }
    assert crawl.most_pages > 2
