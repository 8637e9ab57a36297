"""The pages /me/games and /me/games/ID, and starting a match."""

from dataclasses import replace

from arena.common.errors import Invalid
from arena.common.text import parse_duration
from arena.house import BOTS as HOUSE_BOTS
from arena.v1 import games_pb2 as pb
from arena.v1.game_pb2 import TimeControl
from arena.v1.submissions_pb2 import ListLogsRequest, ListLogsResponse
from arena.v1.tournaments_pb2 import (
    CreateTournamentRequest,
    CreateTournamentResponse,
    Gauntlet,
    Tournament,
)
from arena.web.game_lists import description, forfeits_by_cause, forfeits_request, request_of
from arena.web.me.context import AuthorContext
from arena.web.page import Page, Redirect
from arena.web.pages.replay import can_be_reviewed, game_request, interrupted, replay_of

_ROWS = 20
_BOARDS, _PATIENCE_MS = 5, 120_000  # of a match


async def games(context: AuthorContext) -> Page:
    """Return the bot's games that meet the address's filters, its forfeits, and the match form."""
    request = request_of(context)
    request.bot, request.page_size = context.bot, _ROWS
    listed = await context.call(request, pb.ListGamesResponse)
    forfeits = await context.call(forfeits_request(context.bot), pb.ListGamesResponse)
    is_filtered = request.filter.ListFields() or request.tournament_id or request.ladder
    values = {
        "rows": context.token_slice(listed.games, listed.next_page_token),
        "is_cut_short": bool(listed.next_page_token) and len(listed.games) < _ROWS,
        "description": description(request, listed.games, context.base) if is_filtered else "",
        "forfeits": forfeits_by_cause(forfeits.games, context.bot),
        "has_all_forfeits": not forfeits.next_page_token,
        "house_bots": HOUSE_BOTS,
        "boards": _BOARDS,
    }
    return Page("me/games", values, 0)


async def game(context: AuthorContext) -> Page:
    """Return a game's replay, with what the bot printed in it."""
    found = await context.call(game_request(context.id), pb.GetGameResponse)
    if found.HasField("interruption"):
        return interrupted(found.interruption, context)
    shown = found.game
    own = ListLogsRequest(bot=context.bot, game_id=shown.id)
    logs = (await context.call(own, ListLogsResponse)).logs
    review = None
    if can_be_reviewed(shown):
        review = await context.call(pb.ReviewGameRequest(id=shown.id), pb.ReviewGameResponse)
    page = replay_of(shown, context, review)
    return replace(page, template=f"me/{page.template}", values=page.values | {"logs": logs})


async def start_match(context: AuthorContext) -> Redirect:
    """Start an unrated match against the posted opponents, and go to its page."""
    if not (against := context.form.get("against", "").replace(",", " ").split()):
        raise Invalid("Name the bot to play against.")
    match = Tournament(
        bots=[context.bot, *against],
        gauntlet=Gauntlet(bot=context.bot),
        unrated=True,
        boards=_BOARDS,
        time_control=TimeControl(move_time_ms=parse_duration(context.form.get("move_time", "1s"))),
        patience_ms=_PATIENCE_MS,
    )
    made = await context.call(CreateTournamentRequest(tournament=match), CreateTournamentResponse)
    return Redirect(f"/tournaments/{made.tournament.id}")
