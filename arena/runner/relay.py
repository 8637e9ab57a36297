"""The relay for one hosted seat in a game."""

import asyncio
from contextlib import suppress
from typing import Any

import grpc

from arena.common.errors import Unavailable
from arena.runner.hosted_bot import HostedBot
from arena.v1.referee_pb2 import GameEnd, GameStart, Hello, PlayRequest, PlayResponse, Reply, Turn

SETTLE = 0.004  # seconds for a bot to take in a game's end


class SeatRelay:
    """Carries one seat's turns from the arena's stream to its hosted bot, and the replies back."""

    def __init__(self, bot: HostedBot | str, grace_ms: int) -> None:
        """Take the bot, or the reason why it did not start, in which case the seat forfeits."""
        self._bot, self._grace_ms = bot, grace_ms
        self._turns, self._players = 0, 0
        self._late = False
        self._between_turns = asyncio.Event()

    async def was_late(self, turn: int) -> bool:
        """Return whether the bot overran that turn by the runner's clock. Turns count from 1."""
        if turn == self._turns:
            await self._between_turns.wait()
        return turn == self._turns and self._late

    async def check_not_interrupted(self) -> None:
        """Raise Interrupted if the bot has forfeited for a cause outside its sandbox."""
        if isinstance(self._bot, HostedBot):
            await self._bot.check_not_interrupted()

    async def play(self, stream: Any, version: str) -> str:
        """Relay one game on a Play stream, and return the bot's log. Raises Unavailable."""
        await stream.write(PlayRequest(hello=Hello(version=version)))
        end = None
        while isinstance(frame := await stream.read(), PlayResponse):
            for start in frame.starts:
                self._begin(start)
            for turn in frame.turns:
                if reply := await self._decide(turn):
                    await _send(stream, reply)
            if frame.ends:
                end = frame.ends[0]
                break
        if not end:
            raise Unavailable("The arena closed a seat's stream in the middle of its game.")
        return await self._finish(end)

    def _begin(self, start: GameStart) -> None:
        self._players = len(start.bots)
        if isinstance(self._bot, HostedBot):
            self._bot.link.begin(start)

    async def _decide(self, turn: Turn) -> Reply | None:
        bot = self._bot
        if not isinstance(bot, HostedBot):
            return Reply(turn_id=turn.id, note="It did not start. `arena bot logs` says why.")
        if self._players not in bot.table_sizes:
            return Reply(turn_id=turn.id, note=f"It does not play tables of {self._players}.")
        self._turns += 1
        self._between_turns.clear()
        answer = await bot.ask(turn, turn.time_left_ms + self._grace_ms)
        self._late = answer.ms > turn.time_left_ms
        self._between_turns.set()
        return answer.reply

    async def _finish(self, end: GameEnd) -> str:
        bot = self._bot
        return await bot.finish(end, SETTLE) if isinstance(bot, HostedBot) else bot


async def _send(stream: Any, reply: Reply) -> None:
    """Write a reply. If the stream has ended meanwhile, the next read shows how."""
    reply.note = reply.note[:200]
    reply.DiscardUnknownFields()
    with suppress(asyncio.InvalidStateError, grpc.RpcError):
        await stream.write(PlayRequest(replies=[reply]))
