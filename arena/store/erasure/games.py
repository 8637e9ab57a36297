"""Erasing a bot from its games, and from the notes and logs that go with them.

An entry of a Redis stream cannot be changed, and a deleted one keeps its bytes until its neighbours
go too. So all results move to a new stream, in steps that keep Redis's memory level.
"""

from bisect import bisect_right

from arena.store import games, keys
from arena.store.database import Command, Database, Value
from arena.store.erasure.request import Erasure
from arena.v1.game_pb2 import ENDING_NO_SHOW
from arena.v1.games_pb2 import Game
from arena.v1.submissions_pb2 import GameLog

_A_STEP = 1000  # results

_MOVE = """
local results, moved, notes = unpack(KEYS)
local first, last, changed = tonumber(ARGV[1]), ARGV[2], {}
if redis.call('XLEN', moved) + 1 ~= first then return end
for i = 3, #ARGV, 3 do
  local n, game, said = unpack(ARGV, i, i + 2)
  changed[n .. '-0'] = game
  local before = redis.call('HSTRLEN', notes, n)
  if before > 0 then
    redis.call('HINCRBY', META, 'notes_bytes', #said - before)
    redis.call('HSET', notes, n, said)
  end
end
for _, entry in ipairs(redis.call('XRANGE', results, first, last)) do
  redis.call('XADD', moved, entry[1], 'game', changed[entry[1]] or entry[2][2])
end
redis.call('XTRIM', results, 'MINID', last + 1)
"""


async def erase(db: Database, erasure: Erasure) -> None:
    """Give all of the bot's games its pseudonym, and drop what it has said in them."""
    if not (theirs := await games.numbers_of_bot(db, erasure.bot)):
        return
    names = keys.RESULTS, keys.MOVED_RESULTS, keys.NOTES
    left, moved = await db.read_all([("XLEN", key) for key in names[:2]])
    scrubbed = {erasure.bot}  # its own logs are deleted
    for start in range(moved, moved + left, _A_STEP):
        stop = min(start + _A_STEP, moved + left)
        numbers = theirs[bisect_right(theirs, start) : bisect_right(theirs, stop)]
        found = await games.Listing(db).fetch(numbers, replays=True, notes=True)
        for opponent in {bot for game in found if game.runner for bot in game.bots} - scrubbed:
            await _erase_from_logs(db, erasure, opponent)
            scrubbed.add(opponent)
        args: list[Value] = [start + 1, stop]
        for number, game in zip(numbers, found, strict=True):
            notes = Game(notes=_others_notes(erasure, game))
            args += number, _renamed(erasure, game).SerializeToString(), notes.SerializeToString()
        await db.write(_MOVE, names, args)
    old, new = keys.bot_games(erasure.bot), keys.bot_games(erasure.pseudonym)
    renames = [("RENAME", keys.MOVED_RESULTS, keys.RESULTS), ("RENAME", old, new)]
    await db.write_all(renames, [("EXISTS", old, 1)])


def _others_notes(erasure: Erasure, game: Game) -> dict[int, str]:
    """Return the other bots' notes. Without the replay, nothing says whose a note is."""
    seats = game.replay.seats
    return {
        ply: erasure.text(note)
        for ply, note in game.notes.items()
        if ply < len(seats) and game.bots[seats[ply]] != erasure.bot
    }


def _renamed(erasure: Erasure, game: Game) -> Game:
    """Change the game into its new entry in the results, and return it."""
    for part in ("replay", "notes", "void_reason"):
        game.ClearField(part)
    for seat, result in enumerate(game.results):
        is_theirs = game.bots[seat] == erasure.bot
        if is_theirs:
            game.bots[seat] = erasure.pseudonym
            game.versions[seat] = erasure.label(game.versions[seat])
        if result.explanation and result.ending != ENDING_NO_SHOW:
            gone = "The details have been erased."
            result.explanation = gone if is_theirs else erasure.text(result.explanation)
    game.entrants[:] = [erasure.entrant(entrant) for entrant in game.entrants]
    return game


async def _erase_from_logs(db: Database, erasure: Erasure, bot: str) -> None:
    """Erase from all of an opponent's logs, since one may begin with the game before it."""
    key, writes = keys.bot_logs(bot), list[Command]()
    for name, data in (await db.read_hash(key)).items():
        log = GameLog.FromString(data)
        if (text := erasure.text(log.text)) != log.text:
            log.text = text
            writes.append(("HSET", key, name, log.SerializeToString()))
    if writes:
        await db.write_all(writes)
