"""GameService: stored and live games."""

from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.common.errors import NotFound
from arena.v1 import games_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["GameService"])


@service.rpc("GetGame", Access.READER)
async def get_game(call: Call, request: pb.GetGameRequest) -> pb.GetGameResponse:
    """Return one game, or if that is allowed what became of an interrupted one."""
    games, id = call.usecases.games, request.id
    try:
        return pb.GetGameResponse(game=await games.get(call.caller, id, request.allow_running))
    except NotFound:
        if not (request.allow_interrupted and (found := await games.interruption(call.caller, id))):
            raise
    told = pb.Interruption(tournament_id=found.tournament_id, replacement_id=found.replacement_id)
    return pb.GetGameResponse(interruption=told)


@service.rpc("ListGames", Access.READER)
async def list_games(call: Call, request: pb.ListGamesRequest) -> pb.ListGamesResponse:
    """Return a page of stored games."""
    page = await call.usecases.games.page(call.caller, request)
    return pb.ListGamesResponse(games=page.items, next_page_token=page.next_token)


@service.rpc("ListRunningGames", Access.READER)
async def list_running_games(
    call: Call, request: pb.ListRunningGamesRequest
) -> pb.ListRunningGamesResponse:
    """Return a page of live games."""
    page, total = await call.usecases.games.running(call.caller, request)
    return pb.ListRunningGamesResponse(
        games=page.items, next_page_token=page.next_token, total_size=total
    )


@service.rpc("WatchGame", Access.READER)
async def watch_game(call: Call, request: pb.WatchGameRequest) -> None:
    """Stream a game as it is played."""

    async def send(game: pb.Game) -> None:
        await call.context.write(pb.WatchGameResponse(game=game))

    await call.usecases.games.watch(call.caller, request.id, send)


@service.rpc("ReviewGame", Access.READER)
async def review_game(call: Call, request: pb.ReviewGameRequest) -> pb.ReviewGameResponse:
    """Return a game's review, or why there is none yet."""
    return await call.usecases.reviews.get(call.caller, request.id)


@service.rpc("VoidGame", Access.STAFF)
async def void_game(call: Call, request: pb.VoidGameRequest) -> pb.VoidGameResponse:
    """Void a game, so that it is played again."""
    game = await call.usecases.voids.void(request.id, request.reason, request.force)
    return pb.VoidGameResponse(game=game)


@service.rpc("VoidRunnerGames", Access.STAFF)
async def void_runner_games(
    call: Call, request: pb.VoidRunnerGamesRequest
) -> pb.VoidRunnerGamesResponse:
    """Void the games that one runner played in a span of time."""
    voided, refusals = await call.usecases.voids.void_runner_games(request)
    return pb.VoidRunnerGamesResponse(voided_ids=voided, refusals=refusals)
