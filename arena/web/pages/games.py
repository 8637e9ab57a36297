"""The page /games."""

from arena.client.game_filters import running_request
from arena.web.board import snapshot
from arena.web.game_lists import description, request_of, search
from arena.web.page import Page, PageContext

_ROWS, _BOARDS = 30, 4


def games(context: PageContext) -> Page:
    """Return the running and finished games that meet the filters in the address."""
    client, request = context.client, request_of(context)
    playing = running_request(request)
    playing.with_replays, playing.page_size = True, _BOARDS
    playing.page_token = context.query.get("live", "")
    running = client.call(client.games.ListRunningGames, playing)
    boards = [(game, snapshot(game)) for game in running.games]
    found, token = search(client, request, _ROWS)
    values = {
        "request": request,
        "description": description(request, [*found, *running.games], context.base),
        "finished": context.token_slice(found, token),
        "is_cut_short": bool(token) and len(found) < _ROWS,
        "running": context.token_slice(boards, running.next_page_token, "live"),
        "playing": running.total_size,
    }
    return Page("games", values, 1 if boards else 5 if request.filter.ListFields() else 2)
