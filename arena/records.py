"""Between the protocol's games and the rules' records."""

from arena.errors import NotFound
from arena.rules.notation import Action
from arena.rules.record import Ply, Record
from arena.v1.game_pb2 import ENDING_FINISHED, Ending, SeatResult
from arena.v1.games_pb2 import Game

FORFEIT = 9999  # stands for a forfeit among a replay's actions


def forfeit_name(result: SeatResult) -> str | None:
    """The kind of forfeit as records spell it, or None if the seat finished."""
    if result.ending == ENDING_FINISHED:
        return None
    return Ending.Name(result.ending).removeprefix("ENDING_").lower()


def record_of(game: Game) -> Record:
    if not game.HasField("replay"):
        why = "it was a walkover" if game.walkover else "the arena has trimmed it"
        raise NotFound(f"Game {game.id} has no replay: {why}.")
    replay, results = game.replay, game.results
    return Record(
        id=game.id,
        bots=tuple(game.bots),
        versions=tuple(game.versions),
        board=bytes(replay.floes),
        plies=tuple(
            Ply(seat, None, forfeit_name(results[seat]), ms)
            if action == FORFEIT
            else Ply(seat, Action(action), None, ms)
            for seat, action, ms in zip(replay.seats, replay.actions, replay.times_ms, strict=True)
        ),
        fish=tuple(result.fish for result in results),
        floes=tuple(result.floes for result in results),
        ranks=tuple(result.rank for result in results),
    )
