"""Carrying an erasure out, one kind of stored thing after another."""

import asyncio
import json
from copy import copy

from arena.common import person_names
from arena.common.entrant_names import bot_of
from arena.store import (
    aggregates,
    audit,
    bots,
    game_logs,
    keys,
    schedules,
    submissions,
    tournaments,
    webhooks,
)
from arena.store.database import Command, Database
from arena.store.erasure import games, ratings
from arena.store.erasure.request import Erasure
from arena.v1.bots_pb2 import Bot
from arena.v1.games_pb2 import Game
from arena.v1.staff_pb2 import AuditEntry
from arena.v1.tournaments_pb2 import Tournament

_NOT_MESSAGES = {"tables", "stages"}  # of a tournament's parts


async def carry_out(db: Database, erasure: Erasure) -> None:
    """Erase from everything, and then delete the request. Nothing else may write meanwhile."""
    if erasure.is_whole_bot:
        await games.erase(db, erasure)
        await ratings.erase(db, erasure)
        await submissions.delete_all(db, erasure.bot)
    for step in (_tournaments, _schedules, _reasons, _audit_log, _webhook):
        await step(db, erasure)
    last = await _rename_bot(db, erasure) if erasure.is_whole_bot else []
    await db.write_all([*last, ("HDEL", keys.ERASURES, erasure.secret)])


async def rewrite_files(db: Database) -> None:
    """Have Redis write its append-only file anew, so that what was deleted leaves the disk too."""
    while b"aof_rewrite_in_progress:1" in await db.read("INFO", "persistence"):  # noqa: ASYNC110
        await asyncio.sleep(0.1)
    await db.read("BGREWRITEAOF")


async def _tournaments(db: Database, erasure: Erasure) -> None:
    async for tournament in tournaments.every(db):
        has_bot = erasure.bot in map(bot_of, tournament.bots)
        if not (has_bot or tournament.disqualified_bots):
            continue
        key, writes = keys.tournament(tournament.id), list[Command]()
        for name, data in (await db.read_hash(key)).items():
            if name not in _NOT_MESSAGES and (has_bot or name == "disqualified"):
                _erase_from_part(erasure, part := Tournament.FromString(data))
                writes.append(("HSET", key, name, part.SerializeToString()))
        pins = keys.tournament_versions(tournament.id)
        tallies = keys.tournament_tallies(tournament.id)
        for entrant, label in (await db.read_hash(pins)).items():
            if bot_of(entrant) == erasure.bot:
                new = erasure.entrant(entrant), erasure.label(label.decode())
                writes += [("HDEL", pins, entrant), ("HSET", pins, *new)]
        theirs = {str(n) for n, bot in enumerate(tournament.bots) if bot_of(bot) == erasure.bot}
        for field, data in (await db.read_hash(tallies)).items() if theirs else ():
            if field.split()[1] in theirs:
                tally = aggregates.decode_tally(data)
                tally.version = erasure.label(tally.version)
                writes.append(("HSET", tallies, field, aggregates.encode_tally(tally)))
        await db.write_all(writes)


def _erase_from_part(erasure: Erasure, part: Tournament) -> None:
    if author := part.authors.get(erasure.bot):
        others = "" if erasure.is_whole_bot else person_names.without(erasure.people, author)
        part.authors[erasure.bot] = others
    for entrant, reason in list(part.disqualified_bots.items()):
        part.disqualified_bots[entrant] = erasure.text(reason)
    erasure.apply(part)


async def _schedules(db: Database, erasure: Erasure) -> None:
    for schedule in await schedules.get_many(db, await schedules.names(db)):
        before, spec = copy(schedule), schedule.tournament
        named = *spec.bots, spec.gauntlet.bot, *spec.grading.references, *spec.grading.extensions
        if erasure.bot in map(bot_of, named):
            erasure.apply(spec)
        for run in schedule.runs:
            erasure.apply(run)
        if schedule != before:
            await db.write_all(schedules.save_commands(schedule))


async def _reasons(db: Database, erasure: Erasure) -> None:
    """Erase from the reasons for all voids and disqualifications, as in "copied from NAME"."""
    for number, data in (await db.read_hash(keys.VOIDS)).items():
        reason = Game.FromString(data).void_reason
        if erasure.text(reason) != reason:
            mark = Game(void_reason=erasure.text(reason)).SerializeToString()
            await db.write_all([("HSET", keys.VOIDS, number, mark)])
    writes: list[Command] = []
    for key in (keys.DISQUALIFIED, keys.COUNTED_DISQUALIFIED):
        for name, data in (await db.read_hash(key)).items():
            new = erasure.entrant(name), erasure.text(data.decode())
            writes += [("HDEL", key, name), ("HSET", key, *new)]
    cheaters = [bot for bot in (await bots.load(db))[0].values() if bot.disqualification]
    for bot in cheaters:
        bot.disqualification = erasure.text(bot.disqualification)
    await bots.save(db, cheaters, {}, writes)


async def _audit_log(db: Database, erasure: Erasure) -> None:
    time = None
    while entries := await audit.before(db, time, 1000):
        time, writes = entries[-1].create_time.ToMicroseconds(), list[Command]()
        for entry in entries:
            if (details := _details(erasure, entry)) != dict(entry.details):
                at = entry.create_time.ToMicroseconds()
                entry.details.update(details)
                writes += [("ZREMRANGEBYSCORE", keys.AUDIT, at, at), *audit.add_commands([entry])]
        if writes:
            await db.write_all(writes)


def _details(erasure: Erasure, entry: AuditEntry) -> dict[str, str]:
    details = dict(entry.details)
    if "reason" in details:
        details["reason"] = erasure.text(details["reason"])
    for key in details.keys() & {"bot", "bots", *(["name"] if "Bot" in entry.action else [])}:
        *names, last = details[key].split(",")
        if len(details[key]) == audit.LONGEST_VALUE and last and erasure.bot.startswith(last):
            last = erasure.bot  # it was cut off
        details[key] = ",".join(map(erasure.entrant, [*names, last]))
    return details


async def _webhook(db: Database, erasure: Erasure) -> None:
    """Rename the bot among the known leaders, and drop the waiting events that name anyone."""
    for event in await db.read("ZRANGE", keys.WEBHOOK_EVENTS, 0, -1):
        text = json.dumps(json.loads(event)["data"], ensure_ascii=False)
        if erasure.text(text) != text or (erasure.is_whole_bot and f'"{erasure.bot}"' in text):
            await webhooks.remove_event(db, event)
    if known := await webhooks.known(db):
        for leaders in known.leaders.values():
            leaders.bot = erasure.entrant(leaders.bot)
            leaders.announced = {erasure.entrant(bot): t for bot, t in leaders.announced.items()}
        await webhooks.save(db, known, (), 0, ())


async def _rename_bot(db: Database, erasure: Erasure) -> list[Command]:
    """Return the writes that leave of the bot only a pseudonym, its tags and its standing."""
    old = await bots.get(db, erasure.bot)
    new = Bot(name=erasure.pseudonym, erased=True, tags=set(old.tags) - {old.name})
    new.retired, new.disqualification = old.retired, old.disqualification
    new.create_time.CopyFrom(old.create_time)
    new.tags.sort()
    by_name = keys.BOTS, keys.CREDENTIALS, keys.WEB_SESSIONS, keys.ROSTER_ROWS
    return [
        *(("HDEL", key, old.name) for key in by_name),
        *game_logs.delete_commands(old.name),
        ("HSET", keys.BOTS, new.name, new.SerializeToString()),
    ]
