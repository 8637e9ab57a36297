"""The page /ladder."""

from arena.v1.games_pb2 import ListGamesRequest, ListRunningGamesRequest
from arena.v1.ladder_pb2 import ListLaddersRequest
from arena.web.board import snapshot
from arena.web.page import Page, PageContext


def ladder(context: PageContext) -> Page:
    """Return what each ladder is doing, with the ladders' live games and their latest."""
    client = context.client
    found = client.call(client.ladder.ListLadders, ListLaddersRequest())
    playing = ListRunningGamesRequest(ladder=True, page_size=4, with_replays=True)
    running = client.call(client.games.ListRunningGames, playing)
    recent = client.call(client.games.ListGames, ListGamesRequest(ladder=True, page_size=10))
    values = {
        "ladders": found.ladders,
        "games_done": found.games_done,
        "boards": [(game, snapshot(game)) for game in running.games],
        "playing": running.total_size,
        "recent": recent.games,
    }
    return Page("ladder", values, 1 if running.games else 2)
