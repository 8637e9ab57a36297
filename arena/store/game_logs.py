"""Stored logs: what hosted bots printed in their latest games."""

from collections.abc import Sequence

from arena.store import keys
from arena.store.database import Command, Database
from arena.v1.submissions_pb2 import GameLog

KEPT = 200  # for each bot

_ADD = """
local logs, order = unpack(KEYS)
local game, log, kept = unpack(ARGV)
if redis.call('HSET', logs, game, log) == 1 and redis.call('RPUSH', order, game) > kept + 0 then
  redis.call('HDEL', logs, redis.call('LPOP', order))
end
"""


async def add(db: Database, bot: str, log: GameLog, later_seat: int = 0) -> None:
    """Store a bot's log of one game, and drop its oldest log if it now has more than KEPT.

    `later_seat` is the log's seat, if the bot also had an earlier one in that game.
    """
    name = f"{log.game_id}/{later_seat}" if later_seat else log.game_id
    where = keys.bot_logs(bot), keys.bot_logged(bot)
    await db.write(_ADD, where, (name, log.SerializeToString(), KEPT))


def delete_commands(bot: str) -> list[Command]:
    """Return the writes that delete all of a bot's logs."""
    return [("UNLINK", keys.bot_logs(bot), keys.bot_logged(bot))]


async def names(db: Database, bot: str, game_id: str = "") -> list[str]:
    """Return the names of the bot's logs, or of those of one game, oldest first."""
    found = [name.decode() for name in await db.read("LRANGE", keys.bot_logged(bot), 0, -1)]
    return [name for name in found if game_id in ("", name.partition("/")[0])]


async def get_many(db: Database, bot: str, names: Sequence[str]) -> list[GameLog]:
    """Return the bot's logs with these names, skipping any that has been dropped."""
    found = await db.read("HMGET", keys.bot_logs(bot), *names) if names else []
    return [GameLog.FromString(data) for data in found if data]
