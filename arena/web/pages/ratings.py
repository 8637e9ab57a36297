"""The front page: the organiser's text, how to enter, the leaderboard, and what is going on."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from arena.client.calls import Client
from arena.rules.position import PENGUINS
from arena.tournament.spec import ENDED
from arena.v1.arena_pb2 import GetArenaRequest, GetFrontPageRequest, Registration
from arena.v1.bots_pb2 import Bot
from arena.v1.games_pb2 import ListGamesRequest, ListRunningGamesRequest
from arena.v1.ratings_pb2 import ListRatingsRequest, Rating
from arena.v1.tournaments_pb2 import ListTournamentsRequest
from arena.web.board import snapshot
from arena.web.bot_search import matching
from arena.web.charts import Scale
from arena.web.markdown import render_markdown
from arena.web.page import Page, PageContext

_ROWS = 50
_MOST_TAGS = 12  # to offer as links


def ratings(context: PageContext) -> Page:
    """Return the leaderboard, with the latest games and tournaments beside it.

    Unless the address names a table size, it is the smallest that has ratings.
    """
    client, asked = context.client, context.number("players")
    tag = context.query.get("tag", "")
    text, bots = context.query.get("q", "").strip(), context.bots()
    matches, wanted = matching(text), _ROWS * (context.number("page") or 1) + 1
    for players in [asked] if asked else PENGUINS:
        placed = enumerate(_leaderboard(client, players, tag, 200 if text else wanted), 1)
        shown = ((n, r) for n, r in placed if matches(bots.get(r.bot) or Bot(name=r.bot)))
        if found := list(islice(shown, wanted)):
            break
    rows = context.slice(found, _ROWS)
    ends = [r.elo + side * r.error for _, r in rows.items if r.games for side in (-1, 1)]
    running = ListRunningGamesRequest(page_size=1, with_replays=True)
    live = client.call(client.games.ListRunningGames, running).games
    recent = client.call(client.games.ListGames, ListGamesRequest(page_size=6, with_replays=True))
    game = next((game for game in (*live, *recent.games) if game.HasField("replay")), None)
    newest = client.call(client.tournaments.ListTournaments, ListTournamentsRequest()).tournaments
    tags = Counter(name for bot in bots.values() for name in bot.tags)
    values = {
        "welcome": None if rows.start or tag or text else _welcome(context),
        "players": players if found else asked or 2,
        "tag": tag.lower(),
        "tags": sorted(name for name, _ in tags.most_common(_MOST_TAGS)),
        "rows": rows,
        "scale": Scale.over(ends, 100, 6),
        "bots": bots,
        "text": text,
        "tournaments": sorted(newest, key=lambda each: each.state in ENDED)[:3],
        "recent": recent.games,
        "game": game,
        "frame": game and snapshot(game),
    }
    return Page("ratings", values)


def _welcome(context: PageContext) -> dict[str, str]:
    client = context.client
    page = client.call(client.arena.GetFrontPage, GetFrontPageRequest()).front_page
    registration = client.call(client.arena.GetArena, GetArenaRequest()).arena.registration
    return {
        "name": page.name,
        "about": render_markdown(page.about, context.base),
        "registration": Registration.Name(registration).removeprefix("REGISTRATION_").lower(),
    }


def _leaderboard(client: Client, players: int, tag: str, page_size: int) -> Iterator[Rating]:
    request = ListRatingsRequest(players=players, tag=tag, page_size=min(page_size, 200))
    pages = client.pages(client.ratings.ListRatings, request)
    return (rating for page in pages for rating in page.ratings)
