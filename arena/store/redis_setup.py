"""Read-only checks of how a Redis is set up: its version, its durability and the user's rights."""

from typing import NamedTuple

from arena.common.errors import Unavailable, WrongState
from arena.store import keys
from arena.store.database import Database, pairs

# A command of each kind that the arena sends. INFO and EVAL are needed to get this far.
_REFUSED = f"""
local key, refused = '{keys.META}', {{}}
for _, command in ipairs({{
  {{'time'}}, {{'hget', key, 'a'}}, {{'hset', key, 'a', 1}}, {{'set', key, 1}}, {{'del', key}},
  {{'sadd', key, 1}}, {{'zadd', key, 1, 1}}, {{'rpush', key, 1}}, {{'xadd', key, '*', 'a', 1}},
}}) do
  if not redis.acl_check_cmd(unpack(command)) then table.insert(refused, command[1]) end
end
return refused
"""
_OWN_USER = (
    "ACL SETUSER arena reset on '>PASSWORD' '~arena:*' +@read +@write -@dangerous "
    "+eval +info +time +wait +select '+config|get'"
)


class Flaw(NamedTuple):
    """Something that is wrong with a Redis, and the shell command that mends it."""

    message: str
    fix: str


async def version(database: Database) -> str:
    """Return Redis's version. Raises WrongState if it is too old for the arena."""
    info = (await database.read("INFO", "server")).decode()
    found = str(info.partition("redis_version:")[2].split()[0])
    if int(found.split(".")[0]) < 7:
        raise WrongState(f"This Redis is version {found}. The arena needs 7 or later.")
    return found


async def risks(database: Database) -> list[Flaw]:
    """Return each way in which this Redis, as it is set up, could lose data.

    Raises WrongState if the Redis is too old for the arena.
    """
    await version(database)
    found = []
    if b"slave0:" in await database.read("INFO", "replication") and not database.replicas:
        loss = "A failover of Redis can lose the latest results. Add ?replicas=1 to --redis."
        found.append(Flaw(loss, "arena serve --redis 'URL?replicas=1'"))
    try:
        names = ("appendonly", "appendfsync", "maxmemory-policy")
        config = pairs(await database.read("CONFIG", "GET", *names))
    except Unavailable:
        hidden = "Redis hides its settings, so it is unknown what a crash of it would lose."
        return [*found, Flaw(hidden, _command("ACL SETUSER USER '+config|get'"))]
    if config.get("appendonly") != b"yes":
        loss = "Redis has appendonly off: if it stops, all since its last snapshot is lost."
        found.append(Flaw(loss, _command("CONFIG SET appendonly yes appendfsync always")))
    elif config.get("appendfsync") != b"always":
        loss = "Redis lacks appendfsync always: a power cut can lose the latest results."
        found.append(Flaw(loss, _command("CONFIG SET appendfsync always")))
    if config.get("maxmemory-policy") != b"noeviction":
        loss = "Redis lacks maxmemory-policy noeviction: when full, it can drop any data."
        found.append(Flaw(loss, _command("CONFIG SET maxmemory-policy noeviction")))
    return found


async def obstacles(database: Database) -> list[Flaw]:
    """Return what would keep the arena from writing to this Redis."""
    found = []
    if b"role:slave" in await database.read("INFO", "replication"):
        replica = "This Redis is a replica, and the arena needs the master."
        found.append(Flaw(replica, "arena serve --redis MASTER-URL"))
    if refused := [name.decode() for name in await database.run(_REFUSED)]:
        lack = f"Redis's ACL refuses the arena's user these commands: {', '.join(refused)}."
        found.append(Flaw(lack, _command(_OWN_USER)))
    return found


def _command(words: str) -> str:
    """Return a redis-cli command that leaves the URL to the reader, as it can hold a password."""
    return f"redis-cli -u URL {words}"
