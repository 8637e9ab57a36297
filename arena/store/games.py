"""Stored games: committing each exactly once, and finding them again."""

from collections.abc import Collection, Sequence
from itertools import chain

from arena.common.entrant_names import entrants_of
from arena.common.errors import NotFound
from arena.competition.stage import Stage
from arena.store import keys
from arena.store.database import Database, Value
from arena.store.tournaments import encode_stages
from arena.v1.game_pb2 import ENDING_NO_SHOW, Ending, SeatResult
from arena.v1.games_pb2 import Game

NOTES_QUOTA = 64 * 2**20  # bytes; the oldest games' notes make way

_COMMIT = """
local results, numbers, replays, notes, noted, voids = unpack(KEYS)
local stored, i = {}, 2
while i <= #ARGV do
  local tournament, done, versions, attempts, id, slot, game, replay, said, void,
    runner, ended, lists, pins = unpack(ARGV, i, i + 13)
  local first_list = i + 14
  local first_pin = first_list + lists
  i = first_pin + 2 * pins
  local earlier, is_stored = redis.call('HGET', numbers, id), 0
  if earlier then
    if redis.call('XRANGE', results, earlier, earlier)[1][2][2] == game then is_stored = 1 end
  elseif tournament == '' or redis.call('GETRANGE', done, slot, slot) ~= '\\1'
      and redis.call('HEXISTS', tournament, 'cancelled') == 0 then
    local n = redis.call('XLEN', results) + 1
    is_stored = 1
    redis.call('XADD', results, n .. '-0', 'game', game)
    redis.call('HSET', numbers, id, n)
    if void ~= '' then redis.call('HSET', voids, n, void) end
    if runner ~= '' then redis.call('ZADD', runner, ended, n) end
    for list = first_list, first_pin - 1 do redis.call('RPUSH', ARGV[list], n) end
    if tournament ~= '' then
      if void == '' then redis.call('SETRANGE', done, slot, '\\1') end
      redis.call('HDEL', attempts, slot)
      for pin = first_pin, i - 1, 2 do redis.call('HSETNX', versions, ARGV[pin], ARGV[pin + 1]) end
    end
    if replay ~= '' then redis.call('HSET', replays, n, replay) end
    if said ~= '' then
      redis.call('HSET', notes, n, said)
      redis.call('RPUSH', noted, n)
      local used = redis.call('HINCRBY', META, 'notes_bytes', #said)
      while used > tonumber(ARGV[1]) do
        local oldest = redis.call('LPOP', noted)
        used = redis.call('HINCRBY', META, 'notes_bytes', -redis.call('HSTRLEN', notes, oldest))
        redis.call('HDEL', notes, oldest)
      end
    end
  end
  stored[#stored + 1] = is_stored
end
return stored
"""
_VOID = """
local numbers, voids, tournament, done, running, reopened = unpack(KEYS)
local reason, id, stages = unpack(ARGV, 1, 3)
if (redis.call('HGET', tournament, 'stages') or '') ~= stages then return 0 end
for i = 4, #ARGV, 2 do
  if redis.call('HSETNX', voids, redis.call('HGET', numbers, ARGV[i]), reason) == 1 then
    redis.call('SETRANGE', done, ARGV[i + 1], '\\0')
    if redis.call('HEXISTS', tournament, 'cancelled') == 0 then
      redis.call('SADD', running, id)
      redis.call('SADD', reopened, id)
    end
  end
end
return 1
"""
_VOID_ON_LADDER = """
local numbers, voids = unpack(KEYS)
for i = 2, #ARGV do redis.call('HSETNX', voids, redis.call('HGET', numbers, ARGV[i]), ARGV[1]) end
"""
_FETCH = """#!lua flags=no-writes
local found = {}
for i, n in ipairs(ARGV) do
  local parts = {redis.call('XRANGE', KEYS[1], n, n)[1][2][2]}
  for k = 2, #KEYS do parts[k] = redis.call('HGET', KEYS[k], n) or '' end
  found[i] = parts
end
return found
"""
_SIFT = """#!lua flags=no-writes
local first, last, needed = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local listed, found = KEYS[2] and redis.call('LRANGE', KEYS[2], first, last), {}
local function holds(game)
  for i = 4, 3 + needed do
    if not string.find(game, ARGV[i], 1, true) then return false end
  end
  for i = 4 + needed, #ARGV do
    if string.find(game, ARGV[i], 1, true) then return true end
  end
  return #ARGV == 3 + needed
end
for position = first, last do
  local n = listed and listed[position - first + 1] or position + 1
  if holds(redis.call('XRANGE', KEYS[1], n, n)[1][2][2]) then
    found[#found + 1] = position
    found[#found + 1] = tonumber(n)
  end
end
return found
"""
_SPAN = """#!lua flags=no-writes
local function before(number)
  local low, high = 0, redis.call('LLEN', KEYS[1])
  while low < high do
    local middle = math.floor((low + high) / 2)
    if tonumber(redis.call('LINDEX', KEYS[1], middle)) < number then low = middle + 1
    else high = middle end
  end
  return low
end
local first, last = redis.call('LINDEX', KEYS[2], 0), redis.call('LINDEX', KEYS[2], -1)
if not first then return {0, 0} end
return {before(tonumber(first)), before(last + 1)}
"""


async def commit(db: Database, games: Sequence[Game], notes_quota: int = NOTES_QUOTA) -> list[bool]:
    """Store finished games, and return for each whether it is now stored.

    A game is refused if its tournament is cancelled or already has another result for that game
    number, or if another game has its id. Committing the same game again changes nothing and
    returns True.
    """
    args: list[Value] = [notes_quota]
    for game in games:
        id, bare = game.tournament_id, Game()
        bare.CopyFrom(game)
        bare.ClearField("replay")
        bare.ClearField("notes")
        bare.ClearField("void_reason")
        lists, pins = _listings(game), _pins(game)
        args += (
            id and keys.tournament(id),
            keys.tournament_done(id),
            keys.tournament_versions(id),
            keys.tournament_attempts(id),
            game.id,
            game.number,
            bare.SerializeToString(),
            game.replay.SerializeToString(),
            Game(notes=game.notes).SerializeToString() if game.notes else b"",
            _void_mark(game.void_reason) if game.HasField("void_reason") else b"",
            game.runner and keys.runner_games(_host(game.runner)),
            game.end_time.ToMilliseconds(),
            len(lists),
            len(pins),
            *lists,
            *chain.from_iterable(pins),
        )
    names = (keys.RESULTS, keys.GAME_NUMBERS, keys.REPLAYS, keys.NOTES, keys.NOTED, keys.VOIDS)
    return [bool(stored) for stored in await db.write(_COMMIT, names, args)]


async def void(db: Database, games: Sequence[Game], reason: str, stages: Sequence[Stage]) -> bool:
    """Mark games of one tournament as void, so that they no longer count and are played again.

    `stages` are the tournament's stages as the caller saw them. Returns False, and changes nothing,
    if the tournament has gained a stage since.
    """
    id = games[0].tournament_id
    names = keys.GAME_NUMBERS, keys.VOIDS, keys.tournament(id), keys.tournament_done(id)
    args: list[Value] = [_void_mark(reason), id, encode_stages(stages)]
    for game in games:
        args += game.id, game.number
    return bool(await db.write(_VOID, (*names, keys.RUNNING, keys.REOPENED), args))


async def void_on_ladder(db: Database, games: Sequence[Game], reason: str) -> None:
    """Mark games of the ladders as void, so that they no longer count."""
    ids = [game.id for game in games]
    await db.write(_VOID_ON_LADDER, (keys.GAME_NUMBERS, keys.VOIDS), [_void_mark(reason), *ids])


async def of_comparison(db: Database, bot: str, version: str, results: int) -> list[Game]:
    """Return a version's games against the one before it, among the arena's first `results`."""
    return await _listed(db, keys.comparison_games(bot, version), results)


async def of_tournament(db: Database, id: str, results: int) -> list[Game]:
    """Return a tournament's games among the arena's first `results`."""
    return await _listed(db, keys.tournament_games(id), results)


async def numbers_of_bot(db: Database, bot: str) -> list[int]:
    """Return the numbers in the results of all of a bot's games, in order."""
    return list(map(int, await db.read("LRANGE", keys.bot_games(bot), 0, -1)))


async def void_numbers(db: Database) -> set[int]:
    """Return the number in the results of every voided game."""
    return set(map(int, await db.read("HKEYS", keys.VOIDS)))


async def numbered(db: Database, numbers: Sequence[int]) -> dict[int, Game]:
    """Return the games with these numbers in the results, without their replays or notes."""
    found = []
    for first in range(0, len(numbers), 1000):  # in steps, so that Redis serves others meanwhile
        found += await _fetch(db, numbers[first : first + 1000], ())
    return dict(zip(numbers, found, strict=True))


async def played_on(
    db: Database, runner: str, start_ms: int, end_ms: float, most: int
) -> list[Game] | None:
    """Return the games of a runner, or of all on one host, that ended from one time to another.

    Return None if the host has more than `most` games in that span.
    """
    span = keys.runner_games(_host(runner)), start_ms, f"({end_ms}", "BYSCORE"
    numbers = await db.read("ZRANGE", *span, "LIMIT", 0, most + 1)
    if len(numbers) > most:
        return None
    found = []
    for first in range(0, len(numbers), 200):  # in steps, so that no game waits for the parsing
        found += await _fetch(db, numbers[first : first + 200], ())
    return [game for game in found if runner in (game.runner, _host(game.runner))]


async def get(db: Database, id: str) -> Game:
    """Return a finished game, with its replay and notes if they are still kept. Raises NotFound."""
    number = await db.read("HGET", keys.GAME_NUMBERS, id)
    if not number:
        raise not_found(id)
    return (await _fetch(db, [number], (keys.REPLAYS, keys.NOTES)))[0]


def not_found(id: str) -> NotFound:
    """Return the error for a game that is not stored, or is hidden from the caller."""
    return NotFound(f"There is no finished game {id[:40]!r}. See `arena game list`.")


async def counts(db: Database, tournaments: Collection[str]) -> dict[str, int]:
    """Return how many games each of these tournaments has stored."""
    found = await db.read_all([("LLEN", keys.tournament_games(id)) for id in tournaments])
    return dict(zip(tournaments, found, strict=True))


class Listing:
    """A view of a bot's games, else of a tournament's, else of the ladders', else of all.

    They are in the order in which they were stored.
    """

    def __init__(
        self, db: Database, tournament: str = "", bot: str = "", ladder: bool = False
    ) -> None:
        self._db, self._index = db, keys.LADDER_GAMES if ladder else ""
        if bot or tournament:
            self._index = keys.bot_games(bot) if bot else keys.tournament_games(tournament)

    async def count(self) -> int:
        """Return the number of games in the listing, voided ones included."""
        command = ("LLEN", self._index) if self._index else ("XLEN", keys.RESULTS)
        return int(await self._db.read(*command))

    async def during(self, tournament: str) -> range:
        """Return the positions in this listing from a tournament's first game to its latest.

        The listing must be a bot's or a tournament's. Games of other tournaments can lie in the
        range.
        """
        return range(*await self._db.run(_SPAN, (self._index, keys.tournament_games(tournament))))

    async def numbers(self, positions: range) -> Sequence[int]:
        """Return the numbers in the results of the games at these adjacent positions, from 0.

        The range may run backwards.
        """
        if not (self._index and positions):
            return range(positions.start + 1, positions.stop + 1, positions.step)
        found = await self._db.read("LRANGE", self._index, *sorted((positions[0], positions[-1])))
        return list(map(int, found))[:: positions.step]

    async def sift(
        self, positions: range, texts: Collection[str], endings: Collection["Ending.V"]
    ) -> list[tuple[int, int]]:
        """Return the position and number of the games at these adjacent positions that may match.

        Those are the games whose stored bytes hold all of the texts, and one of the endings if any
        are given. Redis looks for them, which costs a fraction of fetching the games.
        """
        names = (keys.RESULTS, self._index) if self._index else (keys.RESULTS,)
        marks = (SeatResult(ending=ending).SerializeToString() for ending in endings)
        args: list[Value] = [*sorted((positions[0], positions[-1])), len(texts), *texts, *marks]
        found = await self._db.run(_SIFT, names, args)
        return list(zip(found[::2], found[1::2], strict=True))[:: positions.step]

    async def fetch(
        self, numbers: Sequence[int], replays: bool = False, notes: bool = False
    ) -> list[Game]:
        """Return the games with these numbers in the results.

        Replays are included if asked for. Notes can be asked for only together with replays.
        """
        return await _fetch(self._db, numbers, (keys.REPLAYS, keys.NOTES)[: replays + notes])

    async def between(
        self, start: int, stop: int, replays: bool = False, notes: bool = False
    ) -> list[Game]:
        """Return the games from position `start` up to but not including `stop`."""
        return await self.fetch(await self.numbers(range(start, stop)), replays, notes)


async def wait_for_result(db: Database, cursor: int, wait_ms: int) -> None:
    """Return when there are more results than `cursor`, or after `wait_ms`."""
    await db.read("XREAD", "COUNT", 1, "BLOCK", wait_ms, "STREAMS", keys.RESULTS, cursor)


async def trim_replays(db: Database, keep: int) -> bool:
    """Drop a batch of the replays older than the latest `keep`. Return whether more must go."""
    trimmed, total = await db.read_all([("HGET", keys.META, "trimmed"), ("XLEN", keys.RESULTS)])
    start = int(trimmed or 0)
    stop = min(total - keep, start + 1000)
    if stop > start:
        drop = ("HDEL", keys.REPLAYS, *range(start + 1, stop + 1))
        await db.write_all(
            [drop, ("HSET", keys.META, "trimmed", stop)], [("HGET", keys.META, "trimmed", start)]
        )
    return bool(stop < total - keep)


async def _listed(db: Database, key: str, results: int) -> list[Game]:
    numbers = map(int, await db.read("LRANGE", key, 0, -1))
    return list((await numbered(db, [n for n in numbers if n <= results])).values())


async def _fetch(db: Database, numbers: Sequence[Value], extras: Sequence[str]) -> list[Game]:
    found = await db.run(_FETCH, (keys.RESULTS, keys.VOIDS, *extras), numbers) if numbers else []
    return [_join(*parts) for parts in found]


def _listings(game: Game) -> list[str]:
    """Return the keys of the lists that the game belongs on."""
    id, bots = game.tournament_id, dict.fromkeys(game.bots)
    lists = [keys.tournament_games(id) if id else keys.LADDER_GAMES, *map(keys.bot_games, bots)]
    if game.compared_version:
        lists.append(keys.comparison_games(game.bots[0], game.compared_version))
    return lists


def _pins(game: Game) -> list[tuple[str, str]]:
    """Return each entrant that came to the game, with the version that it played."""
    seats = zip(entrants_of(game), game.versions, game.results, strict=True)
    return [(bot, version) for bot, version, result in seats if result.ending != ENDING_NO_SHOW]


def _host(runner: str) -> str:
    """Return the HOST of a runner's name, HOST:PID."""
    return runner.partition(":")[0]


def _void_mark(reason: str) -> bytes:
    return Game(void_reason=reason).SerializeToString()


def _join(bare: bytes, void: bytes, replay: bytes = b"", notes: bytes = b"") -> Game:
    game = Game.FromString(bare + void + notes)
    if replay:
        game.replay.ParseFromString(replay)
    return game
