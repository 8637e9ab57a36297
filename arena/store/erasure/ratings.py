"""Giving a bot's stored ratings, records and comparisons its pseudonym. No figure changes."""

from arena.rules.position import PENGUINS
from arena.store import aggregates, keys
from arena.store.aggregates import Version, field_of, member_of
from arena.store.database import Command, Database
from arena.store.erasure.request import Erasure
from arena.v1.ratings_pb2 import Rating


async def erase(db: Database, erasure: Erasure) -> None:
    """Rename each of the bot's versions at every table size."""
    for players in PENGUINS:
        numbered = await db.read_hash(keys.rating_log_versions(players))
        # An earlier release has left ratings with no log.
        rated = await db.read_hash(keys.ratings(players))
        numbers = dict.fromkeys(rated) | {name.decode(): n for n, name in numbered.items()}
        for name, number in numbers.items():
            bot, _, label = name.partition("/")
            if bot == erasure.bot:
                await _rename_version(db, erasure, players, (bot, label), number)
        key = keys.leaderboard(players)
        if data := await db.read("HGET", key, erasure.bot):
            await db.write_all(_moved(key, erasure.bot, erasure.pseudonym, _rating(erasure, data)))
    await _rename_comparisons(db, erasure)


async def _rename_version(
    db: Database, erasure: Erasure, players: int, old: Version, number: str | None
) -> None:
    """Rename one version in one step. `number` stands for it in the rating log."""
    new = erasure.pseudonym, erasure.label(old[1])
    old_field, new_field = field_of(old), field_of(new)
    writes: list[Command] = []
    if number:
        writes.append(("HSET", keys.rating_log_versions(players), number, new_field))
    if data := await db.read("HGET", keys.ratings(players), old_field):
        writes += _moved(keys.ratings(players), old_field, new_field, _rating(erasure, data))
    if data := await db.read("HGET", keys.histories(players), old_field):
        writes += _moved(keys.histories(players), old_field, new_field, data)
    for key in (keys.ranking(players), keys.rated_versions(players)):
        if (score := await db.read("ZSCORE", key, member_of(old))) is not None:
            writes += [("ZREM", key, member_of(old)), ("ZADD", key, score, member_of(new))]
    for opponent, record in (await aggregates.records(db, players, old)).items():
        theirs, reverse = field_of(opponent), aggregates.RECORD.pack(*record[::-1])
        writes += _moved(keys.records(players, theirs), old_field, new_field, reverse)
        own = aggregates.RECORD.pack(*record)
        writes.append(("HSET", keys.records(players, new_field), theirs, own))
    await db.write_all([*writes, ("UNLINK", keys.records(players, old_field))])


async def _rename_comparisons(db: Database, erasure: Erasure) -> None:
    """Move the comparisons, whose versions were submitted and so keep their labels."""
    for name, data in (await db.read_hash(keys.COMPARISONS)).items():
        bot, _, label = name.partition("/")
        if bot == erasure.bot:
            await db.write_all(_moved(keys.COMPARISONS, name, f"{erasure.pseudonym}/{label}", data))
    # A comparison has its list before the worker has counted a game of it.
    start, _, end = keys.comparison_games(erasure.bot, "*").partition("*")
    for key in await db.find_keys(f"{start}*{end}"):
        new = keys.comparison_games(erasure.pseudonym, key.removeprefix(start).removesuffix(end))
        await db.write_all([("RENAME", key, new)], [("EXISTS", key, 1)])


def _rating(erasure: Erasure, data: bytes) -> bytes:
    erasure.apply(rating := Rating.FromString(data))
    return rating.SerializeToString()


def _moved(key: str, old: str, new: str, value: bytes) -> list[Command]:
    return [("HDEL", key, old), ("HSET", key, new, value)]
