"""Backup and restore: a whole arena as a stream of bytes, and back.

A backup is a magic line and then rows. A row is a count of fields in one byte, and each field as a
32-bit big-endian length and its bytes; the first field says what the row is. A backup holds nothing
derived: a restore commits the games again, in their order.
"""

import struct
from collections import Counter
from collections.abc import AsyncIterable, AsyncIterator
from itertools import count

from google.protobuf.message import DecodeError

from arena.common.errors import Invalid, NotFound, Unavailable, WrongState
from arena.store import (
    audit,
    bots,
    front_page,
    games,
    keys,
    ladders,
    rosters,
    schedules,
    submissions,
    tournaments,
)
from arena.store.database import Database
from arena.store.erasure import hashes
from arena.store.lease import arena_id
from arena.v1.bots_pb2 import Bot, RosterRows
from arena.v1.games_pb2 import Game
from arena.v1.ladder_pb2 import Ladder
from arena.v1.schedules_pb2 import Schedule
from arena.v1.staff_pb2 import AuditEntry
from arena.v1.submissions_pb2 import Submission
from arena.v1.tournaments_pb2 import Standing, Tournament

_MAGIC = b"fish-arena backup\n"
_GAMES_A_STEP = 100
_ERASING = "Someone was erased during the backup. Start it again."
_LONGEST_FIELD = 2**26
_KEPT = ("spec", "tables", "stages", "control", "cancelled", "disqualified")  # of a tournament

_SNAPSHOT = """#!lua flags=no-writes
local results, meta, voids, schedules, running = unpack(KEYS)
local live = {}
for i, id in ipairs(redis.call('SMEMBERS', running)) do
  live[i] = {id, unpack(redis.call('HMGET', ARGV[1] .. id, unpack(ARGV, 2)))}
end
return {redis.call('XLEN', results), redis.call('HGET', meta, 'tournaments'),
  redis.call('HKEYS', voids), redis.call('HVALS', schedules), live}
"""


async def dump(db: Database) -> AsyncIterator[bytes]:
    """Yield a consistent backup of the arena in chunks, while its games go on."""
    # The results only grow, and what else can change under them is read in the same step as their
    # number. That gives a consistent copy without holding anything up.
    erasures = await _count_erasures(db)
    names = keys.RESULTS, keys.META, keys.VOIDS, keys.SCHEDULES, keys.RUNNING
    total, last, voids, stored_schedules, live = await db.run(
        _SNAPSHOT, names, (keys.tournament(""), *_KEPT)
    )
    yield _MAGIC + _row(b"arena", b"%d" % keys.FORMAT, (await arena_id(db)).encode())
    submitted = await submissions.load(db)  # before the bots, so that each has its bot
    everyone, credentials = await bots.load(db)
    for name, bot in everyone.items():
        secrets = bots.encode(credentials.get(name, bots.Credentials()))
        yield _row(b"bot", bot.SerializeToString(), secrets)
        for rows in await rosters.get_many(db, [name]):
            yield _row(b"roster", rows.SerializeToString())
    for owner, theirs in credentials.items():
        if owner.startswith(bots.STAFF):
            yield _row(b"staff", owner.encode(), bots.encode(theirs))
    async for row in _dump_audit_log(db):
        yield row
    async for row in _dump_code(db, submitted):
        yield row
    cancellations, running = [], {int(id): values for id, *values in live}
    for id in range(1, int(last or 0) + 1):
        values = running.get(id) or await db.read("HMGET", keys.tournament(str(id)), *_KEPT)
        *parts, cancelled, disqualified = (value or b"" for value in values)
        yield _row(b"tournament", *parts)
        if authors := await db.read("HGET", keys.tournament(str(id)), "authors"):
            yield _row(b"authors", b"%d" % id, authors)
        if await db.read("SISMEMBER", keys.HIDDEN, id):
            yield _row(b"hidden", b"%d" % id)
        if disqualified:
            yield _row(b"disqualified", b"%d" % id, disqualified)
        if cancelled:
            cancellations.append(_row(b"cancelled", b"%d" % id, cancelled))
    listing, void = games.Listing(db), set(map(int, voids))
    for start in range(0, total, _GAMES_A_STEP):
        found = await listing.between(start, min(start + _GAMES_A_STEP, total), True, True)
        for number, game in enumerate(found, start + 1):
            if number not in void:
                game.ClearField("void_reason")
        yield _row(b"games", *(game.SerializeToString() for game in found))
    if any(page := (await front_page.load(db)).encode()):
        yield _row(b"front page", *page)
    for ladder in await ladders.load(db):
        yield _row(b"ladder", ladder.SerializeToString())
    for each in await db.read("SMEMBERS", keys.ERASED):
        yield _row(b"erased", each)
    if await _count_erasures(db) != erasures:
        raise Unavailable(_ERASING)
    yield b"".join(
        [*cancellations, *(_row(b"schedule", data) for data in stored_schedules), _row(b"end")]
    )


async def _count_erasures(db: Database) -> int:
    """Return a number that rises with each erasure. Raises Unavailable while one is under way."""
    under_way, begun = await db.read_all([("HLEN", keys.ERASURES), ("HGET", keys.META, "erasures")])
    if under_way:
        raise Unavailable(_ERASING)
    return int(begun or 0)


async def _dump_audit_log(db: Database) -> AsyncIterator[bytes]:
    time = None
    while entries := await audit.before(db, time, 200):
        yield _row(b"audit", *map(audit.encode, entries))
        time = entries[-1].create_time.ToMicroseconds()


async def _dump_code(db: Database, submitted: list[Submission]) -> AsyncIterator[bytes]:
    for digest in {each.digest for each in submitted if submissions.has_code(each)}:
        pieces = count()
        try:
            async for piece in submissions.read_archive(db, digest):
                yield _row(b"code", digest.encode(), b"%d" % next(pieces), piece)
        except NotFound:
            raise Unavailable("A version was deleted during the backup. Start it again.") from None
    for each in submitted:
        report = await submissions.report(db, each)
        yield _row(b"submission", each.SerializeToString(), report.encode())


async def restore(db: Database, chunks: AsyncIterable[bytes]) -> Counter[str]:
    """Fill an empty arena from a backup, and return how many things of each kind went in.

    Raises Invalid for a damaged backup, and WrongState for one of a newer format. After any
    failure, call `undo_restore`.
    """
    counts: Counter[str] = Counter()
    id = b""
    try:
        async for row in _rows(chunks):
            match row:
                case [b"arena", version, *_] if int(version) > keys.FORMAT:
                    raise WrongState(
                        f"The backup has format {int(version)}, and this version reads up to "
                        f"{keys.FORMAT}. Upgrade fish-arena."
                    )
                case [b"arena", _, id]:
                    await db.write_all([("HSET", keys.META, "restoring", 1)])
                case [b"end"] if id:
                    done = [("HSET", keys.META, "id", id), ("HDEL", keys.META, "restoring")]
                    await db.write_all(done)
                    return counts
                case _ if id:
                    counts += await _restore_row(db, row)
                case _:
                    raise ValueError("it has no header")
    except (DecodeError, ValueError, KeyError) as error:
        raise Invalid(f"The backup is damaged: {error}. Nothing was restored.") from None
    raise Invalid("The backup stops before its end. Nothing was restored.")


async def undo_restore(db: Database) -> None:
    """Empty the arena again if a restore did not finish."""
    if not await db.read("HGET", keys.META, "restoring"):
        return
    kept = {keys.META, keys.LEASE, keys.CREDENTIALS}
    cursor = None
    while cursor != b"0":
        cursor, found = await db.read("SCAN", cursor or 0, "MATCH", keys.PREFIX + "*", "COUNT", 500)
        await db.write_all([("UNLINK", key) for key in found if key.decode() not in kept])
    owners = await db.read("HKEYS", keys.CREDENTIALS)
    await db.write_all(
        [
            *(("HDEL", keys.CREDENTIALS, who) for who in owners if not who.startswith(b"@")),
            (
                "HDEL",
                keys.META,
                "tournaments",
                "folded",
                "rated",
                "struck",
                "rulings",
                "ruled",
                "trimmed",
                "notes_bytes",
                "restoring",
            ),
        ]
    )


async def _restore_row(db: Database, row: list[bytes]) -> Counter[str]:
    match row:
        case [b"bot", data, secrets]:
            bot = Bot.FromString(data)
            reason = bot.disqualification
            ruling = bots.ruling_commands(bot.name, reason) if reason else []
            await bots.save(db, [bot], {bot.name: bots.decode(secrets)}, ruling)
            return Counter(bots=1)
        case [b"roster", data]:
            await db.write_all(rosters.save_commands(RosterRows.FromString(data)))
            return Counter()
        case [b"authors" | b"disqualified" as part, number, data]:
            await db.write_all([("HSET", keys.tournament(number.decode()), part, data)])
            return Counter()
        case [b"hidden", number]:
            await db.write_all(tournaments.hide_commands(number.decode()))
            return Counter()
        case [b"erased", digest]:
            await db.write_all(hashes.add_commands([digest]))
            return Counter()
        case [b"staff", owner, secrets]:
            await bots.save(db, [], {owner.decode(): bots.decode(secrets)})
            return Counter()
        case [b"audit", *entries]:
            await db.write_all(audit.add_commands([AuditEntry.FromString(e) for e in entries]))
            return Counter()
        case [b"code", digest, number, piece]:
            await db.write_all(*submissions.append_commands(digest.decode(), int(number), piece))
            return Counter()
        case [b"submission", data, report]:
            await db.write_all(
                submissions.save_commands(Submission.FromString(data), report.decode())
            )
            return Counter()
        case [b"tournament", spec, tables, stages, control]:
            tournament = Tournament.FromString(spec)
            lines = [Standing(bot=bot, place=1) for bot in tournament.bots]
            outcome = Tournament(standings=lines).SerializeToString()
            key = keys.tournament(tournament.id)
            await db.write_all(
                [
                    ("HSET", key, "spec", spec, "tables", tables, "outcome", outcome),
                    ("HSET", key, "stages", stages, "control", control),
                    *tournaments.index_commands(tournament),
                ]
            )
            return Counter(tournaments=1)
        case [b"schedule", data]:
            await db.write_all(schedules.save_commands(Schedule.FromString(data)))
            return Counter(schedules=1)
        case [b"front page", shown, from_flags]:
            page = front_page.StoredFrontPage.decode(shown, from_flags)
            await db.write_all(front_page.save_commands(page))
            return Counter()
        case [b"ladder", data]:
            await db.write_all(ladders.save_commands(Ladder.FromString(data)))
            return Counter()
        case [b"games", *found]:
            return Counter(games=sum(await games.commit(db, [Game.FromString(g) for g in found])))
        case [b"cancelled", number, mark]:
            key = keys.tournament(number.decode())
            await db.write_all([("HSET", key, "cancelled", mark), ("SREM", keys.RUNNING, number)])
            return Counter()
    raise ValueError("it has a row of an unknown kind")


def _row(*fields: bytes) -> bytes:
    return bytes([len(fields)]) + b"".join(struct.pack(">I", len(f)) + f for f in fields)


async def _rows(chunks: AsyncIterable[bytes]) -> AsyncIterator[list[bytes]]:
    buffer, source = bytearray(), aiter(chunks)

    async def take(size: int) -> bytes:
        if size > _LONGEST_FIELD:
            raise ValueError("a field is too long")
        while len(buffer) < size:
            buffer.extend(await anext(source))
        taken = bytes(buffer[:size])
        del buffer[:size]
        return taken

    try:
        if await take(len(_MAGIC)) != _MAGIC:
            raise Invalid("This is not a backup. Make one with `arena backup FILE`.")
        while True:
            [fields] = await take(1)
            yield [await take(*struct.unpack(">I", await take(4))) for _ in range(fields)]
    except StopAsyncIteration:
        return
