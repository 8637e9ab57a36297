"""TournamentService: tournaments and owners' matches."""

from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.v1 import tournaments_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["TournamentService"])


@service.rpc("CreateTournament", Access.OWNER)
async def create_tournament(
    call: Call, request: pb.CreateTournamentRequest
) -> pb.CreateTournamentResponse:
    """Start a tournament, or only check it."""
    tournament = await call.usecases.tournaments.create(
        call.caller, request.tournament, request.request_id, request.validate_only
    )
    return pb.CreateTournamentResponse(tournament=tournament)


@service.rpc("GetTournament", Access.READER)
async def get_tournament(call: Call, request: pb.GetTournamentRequest) -> pb.GetTournamentResponse:
    """Return one tournament with its standings."""
    tournament = await call.usecases.tournaments.show(call.caller, request.id)
    return pb.GetTournamentResponse(tournament=tournament)


@service.rpc("ListTournaments", Access.READER)
async def list_tournaments(
    call: Call, request: pb.ListTournamentsRequest
) -> pb.ListTournamentsResponse:
    """Return a page of tournaments."""
    page = await call.usecases.tournaments.page(call.caller, request.unfinished, request)
    return pb.ListTournamentsResponse(tournaments=page.items, next_page_token=page.next_token)


@service.rpc("GetCrossTable", Access.READER)
async def get_cross_table(call: Call, request: pb.GetCrossTableRequest) -> pb.GetCrossTableResponse:
    """Return a page of a tournament's cross-table."""
    page = await call.usecases.tournaments.cross_table(call.caller, request.id, request)
    return pb.GetCrossTableResponse(rows=page.items, next_page_token=page.next_token)


@service.rpc("CancelTournament", Access.OWNER)
async def cancel_tournament(
    call: Call, request: pb.CancelTournamentRequest
) -> pb.CancelTournamentResponse:
    """End a tournament early."""
    tournament = await call.usecases.tournaments.cancel(call.caller, request.id)
    return pb.CancelTournamentResponse(tournament=tournament)


@service.rpc("PauseTournament", Access.STAFF)
async def pause_tournament(
    call: Call, request: pb.PauseTournamentRequest
) -> pb.PauseTournamentResponse:
    """Pause a tournament."""
    tournament = await call.usecases.tournaments.pause(request.id)
    return pb.PauseTournamentResponse(tournament=tournament)


@service.rpc("ResumeTournament", Access.STAFF)
async def resume_tournament(
    call: Call, request: pb.ResumeTournamentRequest
) -> pb.ResumeTournamentResponse:
    """Resume a tournament."""
    tournament = await call.usecases.tournaments.resume(request.id)
    return pb.ResumeTournamentResponse(tournament=tournament)


@service.rpc("RevealTournament", Access.STAFF)
async def reveal_tournament(
    call: Call, request: pb.RevealTournamentRequest
) -> pb.RevealTournamentResponse:
    """Reveal a hidden tournament."""
    tournament = await call.usecases.tournaments.reveal(request.id)
    return pb.RevealTournamentResponse(tournament=tournament)


@service.rpc("WithdrawBot", Access.STAFF)
async def withdraw_bot(call: Call, request: pb.WithdrawBotRequest) -> pb.WithdrawBotResponse:
    """Withdraw an entrant."""
    tournament = await call.usecases.tournaments.withdraw(request.id, request.bot)
    return pb.WithdrawBotResponse(tournament=tournament)
