"""One game, from the first placement to the result."""

from collections.abc import Sequence

from arena import metrics
from arena.records import FORFEIT, no_show
from arena.referee import verdict
from arena.referee.seat import EmptySeat, Seat
from arena.rules.position import Position
from arena.v1 import game_pb2
from arena.v1.games_pb2 import Game


async def play(game: Game, board: bytes, seats: Sequence[Seat], grace_ms: int) -> None:
    """Play the game that `game` describes, and fill in its results, replay and notes."""
    position = Position.start(board, len(seats))
    view = _view(position)
    move_time, game_id = game.time_control.move_time_ms, game.id
    banks = [game.time_control.bank_ms] * len(seats)
    charged = [0] * len(seats)
    played: list[int] = []
    seen = [0] * len(seats)  # how many of the played actions each seat knows of
    # An empty seat is a no-show even if the others forfeit before its turn comes.
    results = [
        no_show()
        if isinstance(s, EmptySeat)
        else game_pb2.SeatResult(ending=game_pb2.ENDING_FINISHED)
        for s in seats
    ]
    plies: list[tuple[int, int, int]] = []

    while legal := position.legal_actions:
        seat = position.seat
        turn = {
            "game_id": game_id,
            "seat": seat,
            "position": view,
            "legal_actions": legal,
            "time_left_ms": move_time + banks[seat],
            "bank_ms": banks[seat],
            "recent_actions": played[seen[seat] :],
            "last_turn_ms": charged[seat],
        }
        action, note, ms, credited, _ = answer = await seats[seat].ask(turn)
        if note:
            game.notes[len(plies)] = note
        if credited:
            game.replay.credited_ms[len(plies)] = credited

        if action is not None and action in legal:
            position = position.play(action)
            _update(view, position, seat, action)
            played.append(action)
        else:
            limits = verdict.Limits(move_time, banks[seat], grace_ms)
            results[seat] = verdict.forfeit(position, len(plies) + 1, answer, limits)
            action, position = FORFEIT, position.forfeit()
            view = _view(position)
        if ms > move_time:
            banks[seat] = max(0, banks[seat] + move_time - ms)
        seen[seat], charged[seat] = len(played), ms
        plies.append((seat, action, ms))
        metrics.TURNS.count(ms, action != FORFEIT)

    for result, player, rank in zip(results, position.players, position.ranks(), strict=True):
        result.rank, result.fish, result.floes = rank, player.fish, player.floes
    game.results.extend(results)
    replay = game.replay
    replay.floes.extend(board)
    columns = replay.seats, replay.actions, replay.times_ms
    for column, values in zip(columns, zip(*plies, strict=True), strict=True):
        column.extend(values)


def _view(position: Position) -> game_pb2.Position:
    players = [game_pb2.Player(**player._asdict()) for player in position.players]
    return game_pb2.Position(floes=list(position.floes), players=players)


def _update(view: game_pb2.Position, position: Position, seat: int, action: int) -> None:
    """Change only what the action changed: building the view anew costs several times more."""
    source, target = divmod(action, 100)
    player, shown = position.players[seat], view.players[seat]
    if source == target:
        shown.penguins.append(target)
        shown.unplaced = player.unplaced
    else:
        view.floes[source] = 0
        shown.penguins[player.penguins.index(target)] = target
        shown.fish, shown.floes = player.fish, player.floes
