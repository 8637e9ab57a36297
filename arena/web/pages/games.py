"""The page /games."""

from itertools import islice

from arena.client.bots import get_bot
from arena.common.entrant_names import bot_of
from arena.v1.games_pb2 import Game, ListGamesRequest, ListRunningGamesRequest
from arena.web.board import snapshot
from arena.web.page import Page, PageContext

_ROWS, _BOARDS = 30, 4
_SEARCHED = 15  # of the arena's pages, for one of ours


def games(context: PageContext) -> Page:
    """Return the running and finished games, narrowed by tournament or ladder, bot and opponent."""
    client, query = context.client, context.query
    tournament = query.get("tournament", "")
    bot, opponent = (query.get(key, "").lower() for key in ("bot", "opponent"))
    wanted = {bot, opponent} - {""}  # each is a bot, or an entrant that names a version
    ladder = bool(context.number("ladder"))
    if opponent:
        get_bot(client, bot_of(opponent))  # which refuses an unknown one
    request = ListGamesRequest(
        tournament_id=tournament,
        bot=bot_of(bot),
        ladder=ladder,
        page_size=200 if opponent else _ROWS,
        page_token=query.get("from", ""),
    )
    found: list[Game] = []
    for page in islice(client.pages(client.games.ListGames, request), _SEARCHED):
        found += [game for game in page.games if wanted <= {*game.bots, *game.entrants}]
        if len(found) >= _ROWS:
            break
    playing = ListRunningGamesRequest(
        tournament_id=tournament,
        bot=bot_of(bot),
        ladder=ladder,
        with_replays=True,
        page_size=_BOARDS,
        page_token=query.get("live", ""),
    )
    running = client.call(client.games.ListRunningGames, playing)
    boards = [(game, snapshot(game)) for game in running.games]
    values = {
        "tournament": tournament,
        "bot": bot,
        "opponent": opponent,
        "ladder": ladder,
        "finished": context.token_slice(found, page.next_page_token),
        "running": context.token_slice(boards, running.next_page_token, "live"),
        "playing": running.total_size,
    }
    return Page("games", values, 1 if boards else 2)
