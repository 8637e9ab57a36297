"""Conversions between the protocol's games and results and the game records of `arena.rules`."""

from collections.abc import Sequence

from arena.common.errors import NotFound
from arena.rules.notation import Action
from arena.rules.record import Ply, Record
from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_NO_SHOW, Ending, SeatResult
from arena.v1.games_pb2 import Game

FORFEIT = 9999  # stands for a forfeit among a replay's actions


def forfeit_name(result: SeatResult) -> str | None:
    """Return the kind of forfeit as records spell it, or None if the seat finished."""
    if result.ending == ENDING_FINISHED:
        return None
    return Ending.Name(result.ending).removeprefix("ENDING_").lower()


def no_show(rank: int = 0) -> SeatResult:
    """Return the result of a seat whose bot did not come to its game."""
    why = (
        "It did not come: it was withdrawn, had no submitted version that could play, or was away "
        "for longer than the tournament's patience."
    )
    return SeatResult(rank=rank, ending=ENDING_NO_SHOW, explanation=why)


def walkover_results(came: Sequence[bool]) -> list[SeatResult]:
    """Return each seat's result at a table to which fewer than two bots came.

    `came` says for each seat whether its bot was there. One that was there wins without playing.
    """
    present = SeatResult(rank=1, ending=ENDING_FINISHED)
    return [present if here else no_show(1 + sum(came)) for here in came]


def record_of(game: Game) -> Record:
    """Convert a stored game to a record. Raises NotFound if the game has no replay."""
    if not game.HasField("replay"):
        why = "it was a walkover" if game.walkover else "the arena has trimmed it"
        raise NotFound(f"Game {game.id} has no replay: {why}.")
    replay, results, notes = game.replay, game.results, dict(game.notes)
    plies = zip(replay.seats, replay.actions, replay.times_ms, strict=True)
    return Record(
        id=game.id,
        bots=tuple(game.bots),
        versions=tuple(game.versions),
        runner=game.runner,
        board=bytes(replay.floes),
        start_position=replay.start_position,
        plies=tuple(
            Ply(seat, None, forfeit_name(results[seat]), ms, notes.get(number, ""))
            if action == FORFEIT
            else Ply(seat, Action(action), None, ms, notes.get(number, ""))
            for number, (seat, action, ms) in enumerate(plies)
        ),
        fish=tuple(result.fish for result in results),
        floes=tuple(result.floes for result in results),
        ranks=tuple(result.rank for result in results),
    )


def game_of(record: Record) -> Game:
    """Convert a valid record that names its bots to a game, which has no times or explanations."""
    game = Game(id=record.id, bots=record.bots, runner=record.runner)
    game.versions.extend(record.versions or [""] * record.players)
    for rank, fish, floes in zip(record.ranks, record.fish, record.floes, strict=True):
        game.results.add(rank=rank, fish=fish, floes=floes, ending=ENDING_FINISHED)
    replay = game.replay
    replay.floes.extend(record.board)
    replay.start_position = record.start_position
    for number, ply in enumerate(record.plies):
        replay.seats.append(ply.seat)
        replay.actions.append(FORFEIT if ply.action is None else ply.action)
        replay.times_ms.append(ply.ms)
        if ply.note:
            game.notes[number] = ply.note
        if ply.forfeit:
            game.results[ply.seat].ending = Ending.Value(f"ENDING_{ply.forfeit.upper()}")
    return game
