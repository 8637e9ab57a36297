"""One game, from the first placement to the result. It asks, and something else brings answers."""

from collections.abc import Generator

from arena.common import metrics
from arena.common.records import FORFEIT
from arena.referee import forfeits
from arena.referee.forfeits import Answer
from arena.referee.turns import Turns
from arena.rules.position import IllegalAction, Position
from arena.v1.game_pb2 import ENDING_FINISHED, SeatResult
from arena.v1.games_pb2 import Game

# The seat, a serialised Turn that still lacks its id, and the time to answer in milliseconds.
Question = tuple[int, bytes, int]
Ply = tuple[int, int, int]  # the seat, its action or FORFEIT, and the milliseconds charged
Dialogue = Generator[Question, Answer, None]


def play(game: Game, board: bytes, grace_ms: int, plies: list[Ply] | None = None) -> Dialogue:
    """Play the game that `game` describes, and fill in its results, replay and notes.

    `plies` grows as it goes, for those who watch.
    """
    players, move_time = len(game.bots), game.time_control.move_time_ms
    position = Position.start(board, players)
    turns = Turns(game.id, position)
    banks, charged = [game.time_control.bank_ms] * players, [0] * players
    results = [SeatResult(ending=ENDING_FINISHED) for _ in range(players)]
    plies = [] if plies is None else plies

    while not position.is_over:
        seat = position.seat
        bank = banks[seat]
        turn = turns.write(position, move_time + bank, bank, charged[seat])
        sent, note, ms, credited, _ = answer = yield seat, turn, move_time + bank
        if note:
            game.notes[len(plies)] = note
        if credited:
            game.replay.credited_ms[len(plies)] = credited
        if ms > move_time:
            banks[seat] = max(0, bank + move_time - ms)
        try:
            position = position.play(action := FORFEIT if sent is None else sent)
        except IllegalAction as objection:
            limits = forfeits.Limits(move_time, bank, grace_ms)
            results[seat] = forfeits.forfeit(len(plies) + 1, answer, str(objection), limits)
            action, position = FORFEIT, position.forfeit()
        turns.update(position, seat, action)
        charged[seat] = ms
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
