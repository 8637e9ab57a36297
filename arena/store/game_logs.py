"""Stored logs: what hosted bots printed in their latest games."""

from collections.abc import Sequence

from arena.store import keys
from arena.store.database import Database
from arena.v1.submissions_pb2 import GameLog

KEPT = 200  # for each bot

_ADD = """
local logs, order = unpack(KEYS)
local game, log, kept = unpack(ARGV)
if redis.call('HSET', logs, game, log) == 1 and redis.call('RPUSH', order, game) > kept + 0 then
  redis.call('HDEL', logs, redis.call('LPOP', order))
end
"""


async def add(db: Database, bot: str, log: GameLog) -> None:
    """Store a bot's log of one game, and drop its oldest log if it now has more than KEPT."""
    names = keys.bot_logs(bot), keys.bot_logged(bot)
    await db.write(_ADD, names, (log.game_id, log.SerializeToString(), KEPT))


async def games(db: Database, bot: str) -> list[str]:
    """Return the ids of the games for which the bot has a log, oldest first."""
    return [id.decode() for id in await db.read("LRANGE", keys.bot_logged(bot), 0, -1)]


async def get_many(db: Database, bot: str, ids: Sequence[str]) -> list[GameLog]:
    """Return the bot's logs of these games, skipping any game that has none."""
    found = await db.read("HMGET", keys.bot_logs(bot), *ids) if ids else []
    return [GameLog.FromString(data) for data in found if data]
