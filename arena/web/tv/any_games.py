"""The TV's channel of one game after another: live ones first, and otherwise the latest."""

from arena.v1.games_pb2 import GameFilter, ListGamesRequest, ListRunningGamesRequest
from arena.web.page import Page, PageContext
from arena.web.tv.scenes import WAIT_SECONDS, Links, card, find_game, game_scene

_CHOICES = 200


def any_games(context: PageContext) -> Page:
    """Return a scene of the game that the address names, or else the games to choose from.

    Screens share their pages, so each one's tv.js picks a game that it has not shown yet.
    """
    choose = context.link(game=None, ply=None, **{"from": None})
    if (id := context.query.get("game")) and (game := find_game(context, id)):
        return card("game", **game_scene(context, game, choose), match=None)
    client, token = context.client, context.query.get("from", "")
    tournament = context.query.get("tournament", "")
    playing = ListRunningGamesRequest(tournament_id=tournament, page_size=_CHOICES)
    running = client.call(client.games.ListRunningGames, playing).games
    request = ListGamesRequest(
        tournament_id=tournament,
        filter=GameFilter(voided=False),
        with_replays=True,
        page_size=_CHOICES,
        page_token=token,
    )
    stored = client.call(client.games.ListGames, request)
    older = stored.next_page_token
    choices = {
        "live": [game.id for game in running],
        "stored": [game.id for game in stored.games if game.HasField("replay")],
        "older": older and context.link(game=None, ply=None, **{"from": older}),
    }
    return card("choices", Links(choose, WAIT_SECONDS), choices=choices)
