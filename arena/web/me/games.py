"""The pages /me/games and /me/games/ID, and starting a match."""

from collections import defaultdict
from collections.abc import Iterable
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
from arena.web.filters import forfeit
from arena.web.me.context import AuthorContext
from arena.web.page import Page, Redirect
from arena.web.pages.replay import can_be_reviewed, game_request, interrupted, replay_of

_ROWS = 20
_RECENT = 200  # games that forfeits are counted in
_BOARDS, _PATIENCE_MS = 5, 120_000  # of a match

Forfeit = tuple[pb.Game, int]  # with the seat


async def games(context: AuthorContext) -> Page:
    """Return the bot's games, its forfeits by cause, and the form that starts a match."""
    bot, token = context.bot, context.query.get("from", "")
    request = pb.ListGamesRequest(bot=bot, page_size=_ROWS, page_token=token)
    listed = await context.call(request, pb.ListGamesResponse)
    request = pb.ListGamesRequest(bot=bot, page_size=_RECENT)
    recent = (await context.call(request, pb.ListGamesResponse)).games
    values = {
        "rows": context.token_slice(listed.games, listed.next_page_token),
        "counted": len(recent),
        "forfeits": _by_cause(bot, recent),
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


def _by_cause(bot: str, games: Iterable[pb.Game]) -> list[tuple[str, list[Forfeit]]]:
    """Return the bot's forfeits in these games under each cause, the commonest cause first."""
    causes = defaultdict[str, list[Forfeit]](list)
    for each in games:
        for seat, (name, result) in enumerate(zip(each.bots, each.results, strict=True)):
            if name == bot and forfeit(result) and not each.HasField("void_reason"):
                causes[forfeit(result)].append((each, seat))
    return sorted(causes.items(), key=lambda cause: -len(cause[1]))
