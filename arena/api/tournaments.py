"""TournamentService."""

import logging
import uuid

from arena.api import paging
from arena.api.gate import Access, Call
from arena.api.service import Service
from arena.errors import WrongState
from arena.scheduler.planning import plan
from arena.store import tournaments
from arena.v1 import tournaments_pb2 as pb

log = logging.getLogger(__name__)
service = Service(pb.DESCRIPTOR.services_by_name["TournamentService"])


@service.rpc("CreateTournament", Access.ADMIN)
async def create(call: Call, request: pb.CreateTournamentRequest) -> pb.CreateTournamentResponse:
    term, most = call.term, call.gate.settings.max_tournament_games
    tournament, fixtures = await plan(request.tournament, term.roster, most)
    if request.validate_only:
        tournament.ClearField("state")
        tournament.ClearField("seed")
        return pb.CreateTournamentResponse(tournament=tournament)
    request_id = request.request_id or uuid.uuid4().hex
    id = await tournaments.create(term.db, tournament, fixtures.seated, request_id)
    await term.director.sync()
    return pb.CreateTournamentResponse(tournament=await _with_standings(call, id))


@service.rpc("GetTournament", Access.READER)
async def get(call: Call, request: pb.GetTournamentRequest) -> pb.GetTournamentResponse:
    return pb.GetTournamentResponse(tournament=await _with_standings(call, request.id))


@service.rpc("ListTournaments", Access.READER)
async def list_(call: Call, request: pb.ListTournamentsRequest) -> pb.ListTournamentsResponse:
    db = call.term.db
    page = paging.page(request, await tournaments.count(db), backwards=True)
    found = await tournaments.between(db, page.start, page.stop) if page.stop else []
    return pb.ListTournamentsResponse(
        tournaments=[_shown(call, tournament) for tournament in reversed(found)],
        next_page_token=page.next_token,
    )


@service.rpc("CancelTournament", Access.ADMIN)
async def cancel(call: Call, request: pb.CancelTournamentRequest) -> pb.CancelTournamentResponse:
    db = call.term.db
    if not await tournaments.cancel(db, await tournaments.get(db, request.id)):
        raise WrongState(f"Tournament {request.id} has finished, so it cannot be cancelled.")
    await call.term.director.sync()
    log.info("Tournament cancelled", extra={"tournament": request.id})
    return pb.CancelTournamentResponse(tournament=await _with_standings(call, request.id))


async def _with_standings(call: Call, id: str) -> pb.Tournament:
    tournament = await tournaments.get(call.term.db, id, standings=True)
    if not tournament.standings:
        tournament.standings.extend(pb.Standing(bot=bot, place=1) for bot in tournament.bots)
    return _shown(call, tournament)


def _shown(call: Call, tournament: pb.Tournament) -> pb.Tournament:
    if tournament.state == pb.TOURNAMENT_STATE_RUNNING:
        tournament.ClearField("seed")
    if running := call.term.director.tournaments.get(tournament.id):
        tournament.absent_bots.extend(running.absent())
    return tournament
