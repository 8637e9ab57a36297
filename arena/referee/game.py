"""The course of one game, from the first placement to the result. It does no I/O."""

from arena.common import metrics
from arena.common.records import FORFEIT
from arena.referee import forfeits
from arena.referee.dialogue import Dialogue, Plies, Question
from arena.referee.turns import Turns
from arena.rules.position import IllegalAction, Position
from arena.v1.game_pb2 import ENDING_FINISHED, SeatResult
from arena.v1.games_pb2 import Game


def play(game: Game, board: bytes, grace_ms: int, plies: Plies | None = None) -> Dialogue:
    """Yield a question for each turn, and judge and apply the answer that is sent back.

    When the generator ends, `game` has its results, replay and notes. `plies` grows with each
    turn, for spectators.
    """
    players, move_time = len(game.bots), game.time_control.move_time_ms
    position = Position.start(board, players)
    turns = Turns(game.id, position)
    banks, charged = [game.time_control.bank_ms] * players, [0] * players
    results = [SeatResult(ending=ENDING_FINISHED) for _ in range(players)]
    plies = Plies() if plies is None else plies

    while not position.is_over:
        seat = position.seat
        bank = banks[seat]
        turn = turns.write(position, move_time + bank, bank, charged[seat])
        answer = yield Question(seat, turn, move_time + bank)
        charged[seat] = ms = answer.charged_ms
        if answer.note:
            game.notes[len(plies)] = answer.note
        if answer.credited_ms:
            game.replay.credited_ms[len(plies)] = answer.credited_ms
        if ms > move_time:
            banks[seat] = max(0, bank + move_time - ms)
        try:
            position = position.play(action := FORFEIT if answer.action is None else answer.action)
        except IllegalAction as objection:
            limits = forfeits.Limits(move_time, bank, grace_ms)
            results[seat] = forfeits.forfeit(len(plies) + 1, answer, str(objection), limits)
            action, position = FORFEIT, position.forfeit()
        turns.update(position, seat, action)
        plies.seats.append(seat)
        plies.actions.append(action)
        plies.times_ms.append(ms)
        metrics.TURNS.count(ms, action != FORFEIT)

    for result, player, rank in zip(results, position.players, position.ranks(), strict=True):
        result.rank, result.fish, result.floes = rank, player.fish, player.floes
    game.results.extend(results)
    plies.write(game.replay, board)
