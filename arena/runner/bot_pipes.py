"""A hosted stdio bot's pipes, with the interface that a gRPC bot's `BotSocket` has."""

import asyncio
from collections.abc import Callable

from arena.programs.stdio import StdioLink
from arena.v1.referee_pb2 import GameEnd, GameStart, Hello, PlayResponse, Reply, Turn


class BotPipes:
    """The standard input and output through which one hosted bot plays one game at a time."""

    draining, is_connected = False, True

    def __init__(self) -> None:
        self.stdio = StdioLink()
        self.hello: asyncio.Future[Hello] = asyncio.Future()
        self.stdio.ready.add_done_callback(lambda _: self.hello.set_result(Hello()))

    async def close(self) -> None:
        """Close the pipes."""
        self.stdio.close()

    def begin(self, start: GameStart) -> None:
        """Tell the bot that a game has started."""
        self.stdio.begin(start)

    def ask(self, turn: Turn, on_reply: Callable[[Reply], None]) -> None:
        """Send the bot a turn, and call `on_reply` with its answer."""
        self.stdio.ask(
            PlayResponse(turns=[turn]).SerializeToString(),
            lambda action, note: on_reply(Reply(turn_id=turn.id, action=action, note=note)),
        )

    def end(self, end: GameEnd) -> None:
        """Tell the bot how its game has ended."""
        self.stdio.end(end)
