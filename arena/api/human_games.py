"""HumanGameService: people's games against bots."""

from arena.api.auth import Access, Call
from arena.api.service import Service
from arena.v1 import human_games_pb2 as pb

service = Service(pb.DESCRIPTOR.services_by_name["HumanGameService"])


@service.rpc("ListOpponents", Access.READER)
async def list_opponents(call: Call, request: pb.ListOpponentsRequest) -> pb.ListOpponentsResponse:
    """Return the bots that a person can play."""
    return call.usecases.human_games.opponents(call.caller)


@service.rpc("CreateHumanGame", Access.READER)
async def create_human_game(
    call: Call, request: pb.CreateHumanGameRequest
) -> pb.CreateHumanGameResponse:
    """Start a game."""
    seat = request.seat if request.HasField("seat") else None
    made = call.usecases.human_games.create(call.caller, request.key, request.opponents, seat)
    return pb.CreateHumanGameResponse(human_game=made)


@service.rpc("GetHumanGame", Access.READER)
async def get_human_game(call: Call, request: pb.GetHumanGameRequest) -> pb.GetHumanGameResponse:
    """Return a game as it stands."""
    found = call.usecases.human_games.get(request.id, request.key)
    return pb.GetHumanGameResponse(human_game=found)


@service.rpc("PlayHumanTurn", Access.READER)
async def play_human_turn(call: Call, request: pb.PlayHumanTurnRequest) -> pb.PlayHumanTurnResponse:
    """Play the person's turn."""
    call.usecases.human_games.move(request.id, request.key, request.plies, request.action)
    return pb.PlayHumanTurnResponse()


@service.rpc("GiveUpHumanGame", Access.READER)
async def give_up_human_game(
    call: Call, request: pb.GiveUpHumanGameRequest
) -> pb.GiveUpHumanGameResponse:
    """Have the person forfeit."""
    call.usecases.human_games.give_up(request.id, request.key)
    return pb.GiveUpHumanGameResponse()
