"""TournamentService."""

from collections import Counter

from arena.api import paging
from arena.api.auth import MATCHES_AN_HOUR, Access, Call
from arena.api.service import Service
from arena.common.errors import Denied, OverLimit
from arena.common.text import fold_name
from arena.store import aggregates, requests, tournaments
from arena.store.bots import ADMIN
from arena.tournament.planning import Plan
from arena.tournament.spec import ENDED
from arena.v1 import tournaments_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["TournamentService"])

# What a bot's owner may start.
_MATCH_GAMES, _MATCH_BOTS, _MATCHES_AT_ONCE = 100, 8, 2
_MATCH_MOVE_MS, _MATCH_BANK_MS, _MATCH_PATIENCE_MS = 5000, 60_000, 120_000
_CELLS_A_PAGE = 10_000


@service.rpc("CreateTournament", Access.OWNER)
async def create(call: Call, request: pb.CreateTournamentRequest) -> pb.CreateTournamentResponse:
    office, kind = call.term.office, f"tournament {call.caller}"
    async with office.lock:
        if earlier := await requests.answer(call.term.db, kind, request.request_id):
            return pb.CreateTournamentResponse(tournament=await _whole(call, earlier.decode()))
        if call.caller == ADMIN:
            plan = await office.plan(office.spec(request.tournament))
        else:
            plan = await _plan_match(call, str(call.caller), request)
        if request.validate_only:
            return pb.CreateTournamentResponse(tournament=preview(plan))
        id = await office.create(
            plan, lambda id: requests.remembering(kind, request.request_id, id.encode())
        )
    return pb.CreateTournamentResponse(tournament=await _whole(call, id))


@service.rpc("GetTournament", Access.READER)
async def get(call: Call, request: pb.GetTournamentRequest) -> pb.GetTournamentResponse:
    return pb.GetTournamentResponse(tournament=await _whole(call, request.id))


@service.rpc("ListTournaments", Access.READER)
async def list_(call: Call, request: pb.ListTournamentsRequest) -> pb.ListTournamentsResponse:
    db = call.term.db
    everyone = range(1, await tournaments.count(db) + 1)
    ids = await tournaments.running_ids(db) if request.unfinished else everyone
    page = paging.page(request, len(ids), backwards=True)
    found = await tournaments.several(db, reversed(ids[page.start : page.stop]))
    return pb.ListTournamentsResponse(
        tournaments=[_shown(call, tournament) for tournament in found],
        next_page_token=page.next_token,
    )


@service.rpc("GetCrossTable", Access.READER)
async def cross_table(call: Call, request: pb.GetCrossTableRequest) -> pb.GetCrossTableResponse:
    tournament = await tournaments.get(call.term.db, request.id)
    everyone = range(len(tournament.bots))
    request.page_size = min(paging.size(request), _CELLS_A_PAGE // len(everyone))
    page = paging.page(request, len(everyone))
    entrants = everyone[page.start : page.stop]
    response = pb.GetCrossTableResponse(next_page_token=page.next_token)
    found = await aggregates.tallies(call.term.db, tournament, entrants)
    for entrant, tallies in zip(entrants, found, strict=True):
        taken, met = Counter[int](), Counter[int]()
        for tally in tallies:
            taken.update(tally.taken)
            met.update(tally.met)
        scores, games = [taken.get(e, 0) / 2 for e in everyone], [met.get(e, 0) for e in everyone]
        response.rows.add(bot=tournament.bots[entrant], scores=scores, games=games)
    return response


@service.rpc("CancelTournament", Access.OWNER)
async def cancel(call: Call, request: pb.CancelTournamentRequest) -> pb.CancelTournamentResponse:
    if call.caller not in (ADMIN, (await tournaments.get(call.term.db, request.id)).owner):
        raise Denied(f"This needs the admin token, since {call.caller} did not start it.")
    await call.term.office.cancel(request.id)
    return pb.CancelTournamentResponse(tournament=await _whole(call, request.id))


@service.rpc("PauseTournament", Access.ADMIN)
async def pause(call: Call, request: pb.PauseTournamentRequest) -> pb.PauseTournamentResponse:
    await call.term.office.control(request.id, paused=True)
    return pb.PauseTournamentResponse(tournament=await _whole(call, request.id))


@service.rpc("ResumeTournament", Access.ADMIN)
async def resume(call: Call, request: pb.ResumeTournamentRequest) -> pb.ResumeTournamentResponse:
    await call.term.office.control(request.id, paused=False)
    return pb.ResumeTournamentResponse(tournament=await _whole(call, request.id))


@service.rpc("WithdrawBot", Access.ADMIN)
async def withdraw(call: Call, request: pb.WithdrawBotRequest) -> pb.WithdrawBotResponse:
    await call.term.office.control(request.id, withdraw=fold_name(request.bot))
    return pb.WithdrawBotResponse(tournament=await _whole(call, request.id))


def preview(plan: Plan) -> pb.Tournament:
    for field in ("state", "seed", "seed_salt", "seed_hash", "create_time"):
        plan.tournament.ClearField(field)
    return plan.tournament


async def _plan_match(call: Call, owner: str, request: pb.CreateTournamentRequest) -> Plan:
    requested = request.tournament
    if not requested.unrated or owner not in map(
        str.lower, [*requested.bots, requested.gauntlet.bot]
    ):
        raise Denied(
            f"This needs the admin token. With its own, {owner} can start only an unrated match "
            "in which it plays: see `arena bot match`."
        )
    if requested.hosted_only or requested.HasField("versions_as_of"):
        raise Denied("Only the admin can ask for hosted_only or versions_as_of.")
    spec = call.term.office.spec(requested)
    control, spec.owner = spec.time_control, owner
    if not (
        0 < len(spec.bots) <= _MATCH_BOTS
        and 0 < control.move_time_ms <= _MATCH_MOVE_MS
        and control.bank_ms <= _MATCH_BANK_MS
        and spec.patience_ms <= _MATCH_PATIENCE_MS
    ):
        raise OverLimit(
            f"A match names up to {_MATCH_BOTS} bots, with at most {_MATCH_MOVE_MS}ms a move, "
            f"{_MATCH_BANK_MS}ms of bank and {_MATCH_PATIENCE_MS}ms of patience."
        )
    plan = await call.term.office.plan(spec, _MATCH_GAMES)
    running = [t.id for t in await tournaments.running(call.term.db) if t.owner == owner]
    if len(running) >= _MATCHES_AT_ONCE:
        raise OverLimit(
            f"{owner}'s matches {' and '.join(running)} are running. Let one end first."
        )
    if not (request.validate_only or call.gate.matches.take(owner)):
        raise OverLimit(f"A bot may start {MATCHES_AN_HOUR} matches an hour. Try again later.")
    return plan


async def _whole(call: Call, id: str) -> pb.Tournament:
    return _shown(call, await tournaments.get(call.term.db, id, outcome=True))


def _shown(call: Call, tournament: pb.Tournament) -> pb.Tournament:
    if tournament.state not in ENDED:
        tournament.ClearField("seed")
        tournament.ClearField("seed_salt")
    if running := call.term.scheduler.tournaments.get(tournament.id):
        tournament.absent_bots.extend(running.absent())
    return tournament
