"""The page /admin/tournaments, and the forms that create and control a tournament."""

from arena.tournament.spec import ENDED
from arena.v1 import tournaments_pb2 as pb
from arena.web.admin.context import StaffContext, question
from arena.web.admin.fields import time_zone
from arena.web.admin.plans import forecast, read_plan
from arena.web.page import Page, Redirect

_ROWS = 20
_LIST = Redirect("/admin/tournaments")


async def tournaments(context: StaffContext) -> Page:
    """Return the tournaments that have not ended, and a page of the others."""
    request = pb.ListTournamentsRequest(page_size=_ROWS, page_token=context.query.get("from", ""))
    found = await context.call(request, pb.ListTournamentsResponse)
    ended = [each for each in found.tournaments if each.state in ENDED]
    values = {
        "running": await unfinished(context),
        "ended": context.token_slice(ended, found.next_page_token),
    }
    return Page("admin/tournaments", values, 3)


async def unfinished(context: StaffContext) -> list[pb.Tournament]:
    """Return the running and the paused tournaments, newest first."""
    request = pb.ListTournamentsRequest(unfinished=True, page_size=200)
    return list((await context.call(request, pb.ListTournamentsResponse)).tournaments)


async def new(context: StaffContext) -> Page:
    """Return the form for a new tournament."""
    return Page("admin/new_tournament", {}, 0)


async def create(context: StaffContext) -> Page | Redirect:
    """Show the posted tournament's forecast, or start the tournament if that has been confirmed."""
    (options, game_options), zone = read_plan(context.form), time_zone(context.form)
    planned = await start_if_confirmed(context, options.tournament(game_options, zone))
    if planned.id:
        return _LIST
    return Page("admin/new_tournament", {"forecast": forecast(planned, zone)}, 0)


async def start_if_confirmed(context: StaffContext, spec: pb.Tournament) -> pb.Tournament:
    """Return the tournament that the form has started, or else its forecast, which has no id."""
    request = pb.CreateTournamentRequest(tournament=spec, validate_only=not context.is_confirmed)
    request.request_id = context.fingerprint if context.is_confirmed else ""
    return (await context.call(request, pb.CreateTournamentResponse)).tournament


async def pause(context: StaffContext) -> Redirect:
    """Pause the tournament."""
    await context.call(pb.PauseTournamentRequest(id=context.id), pb.PauseTournamentResponse)
    return _LIST


async def resume(context: StaffContext) -> Redirect:
    """Resume the tournament, and let its held games be played again."""
    await context.call(pb.ResumeTournamentRequest(id=context.id), pb.ResumeTournamentResponse)
    return _LIST


async def cancel(context: StaffContext) -> Page | Redirect:
    """Cancel the tournament, after asking."""
    if not context.is_confirmed:
        consequence = "Its finished games stand, and the others are never played."
        return await _ask(context, "Cancel", consequence)
    await context.call(pb.CancelTournamentRequest(id=context.id), pb.CancelTournamentResponse)
    return _LIST


async def reveal(context: StaffContext) -> Page | Redirect:
    """Reveal the tournament, after asking."""
    if not context.is_confirmed:
        return await _ask(context, "Reveal", "Everyone then sees its standings, games and boards.")
    await context.call(pb.RevealTournamentRequest(id=context.id), pb.RevealTournamentResponse)
    return _LIST


async def _ask(context: StaffContext, verb: str, consequence: str) -> Page:
    request = pb.GetTournamentRequest(id=context.id)
    found = (await context.call(request, pb.GetTournamentResponse)).tournament
    heading = f"{verb} tournament {found.id}{f', {found.title}' if found.title else ''}?"
    return question(heading, consequence, f"{verb} the tournament", _LIST.path)
