"""A new version's trial: unrated games against a house bot, by the arena's own referee."""

import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from itertools import count

import fishbot
from arena.common.records import record_of
from arena.house import greedy
from arena.programs import failures
from arena.referee.forfeits import Answer
from arena.referee.game import RefereedGame
from arena.rules.board import deal
from arena.rules.position import PENGUINS
from arena.runner.faults import BotFault, output_with_hints
from arena.runner.hosted_bot import HostedBot
from arena.v1.game_pb2 import ENDING_FINISHED, ENDING_TIMEOUT, TimeControl
from arena.v1.games_pb2 import Game
from arena.v1.referee_pb2 import GameEnd, GameStart, Turn
from arena.v1.runners_pb2 import JobReport
from arena.v1.submissions_pb2 import FailedTurn

OPPONENT = "house-greedy"

# A bot that uses its time gets a quick verdict, and one that ignores the clock still gets through.
_MOVE_MS, _GRACE_MS = 100, 1900
_TIME_FOR_ANOTHER = 3.5  # seconds

_turn_ids = count(10**15)  # as large as an arena's


async def run(
    bot_name: str, borrow: Callable[[], AbstractAsyncContextManager[HostedBot]]
) -> JobReport:
    """Play the trial's games, and report what they have shown. Raises BotFault on a forfeit."""
    lines, slowest, spent = [], 0, 0.0
    for seat in (0, 1):
        async with borrow() as bot:
            started = time.monotonic()
            game = await _play(bot_name, bot, seat)
            spent += time.monotonic() - started
        plies = [ply for ply in record_of(game).plies if ply.seat == seat]
        slowest = max(slowest, *(ply.ms for ply in plies))
        catches = zip(game.bots, game.results, strict=True)
        lines.append("Fish: " + ", ".join(f"{name} {result.fish}" for name, result in catches))
        if spent > _TIME_FOR_ANOTHER:
            break
    lines.append(f"Its slowest move took {slowest} ms, when it was given {_MOVE_MS}.")
    sizes = bot.table_sizes if len(bot.table_sizes) < len(PENGUINS) else []
    if sizes:
        lines.append(f"It plays only at tables of {' and '.join(map(str, sizes))}.")
    return JobReport(passed=True, logs={0: "\n".join(lines)}, player_counts=sizes)


async def _play(bot_name: str, bot: HostedBot, seat: int) -> Game:
    names = [bot_name if each == seat else OPPONENT for each in range(bot.table_sizes[0])]
    control = TimeControl(move_time_ms=_MOVE_MS)
    game = Game(id=f"trial-{seat + 1}", bots=names, time_control=control)
    bot.link.begin(GameStart(game_id=game.id, seat=seat, bots=names, time_control=control))
    refereed, last_turn = RefereedGame(game, deal(0, seat), _GRACE_MS), None
    while not refereed.is_over:
        turn = refereed.turn(next(_turn_ids))
        if refereed.seat == seat:
            last_turn = FailedTurn(position=turn.position, seat=seat)
            refereed.answer(*await _ask(bot, turn))
        else:
            refereed.answer(greedy.choose(fishbot.Turn(turn, (), time.monotonic())))
    bot.failed |= game.results[seat].ending != ENDING_FINISHED
    await bot.check_not_interrupted()
    output = await bot.finish(GameEnd(game_id=game.id, results=game.results), 0.01)
    if bot.failed:
        raise BotFault(_forfeit_report(game, seat, output), last_turn)
    return game


async def _ask(bot: HostedBot, turn: Turn) -> Answer:
    answer = await bot.ask(turn, _MOVE_MS + _GRACE_MS)
    if not (reply := answer.reply):
        return Answer(charged_ms=round(answer.ms), fault=ENDING_TIMEOUT)
    action = reply.action if reply.HasField("action") else None
    return Answer(action, reply.note[:200], round(answer.ms))


def _forfeit_report(game: Game, seat: int, output: str) -> str:
    result = game.results[seat]
    lines = [f"It forfeited a game against {OPPONENT}. {result.explanation}"]
    lines += failures.forfeit_position(record_of(game), seat, output)
    if result.ending == ENDING_TIMEOUT:
        lines.append("`arena bot check` looks further into why a bot does not answer.")
    return "\n".join([*lines, *output_with_hints(output)])
