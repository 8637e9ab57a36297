"""Writing the standings and ratings that `aggregates` reads."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from arena.competition.formats import StageResults
from arena.competition.standings import Tally
from arena.store import keys, tournaments
from arena.store.aggregates import RECORD, Cursor, Version, encode_tally, field_of, member_of
from arena.store.database import Command, Database, Value
from arena.v1.ratings_pb2 import Rating
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_FINISHED, Tournament

_FIELDS_A_COMMAND = 100
_WORDS_A_STEP, _BYTES_A_STEP = 5000, 2**19  # some milliseconds of Redis's time

_Changes = defaultdict[str, dict[Value, Value | None]]  # by key and field; None deletes the field


class Update:
    """A batch of changes to standings and ratings, which `write` stores together or not at all.

    The exception is the bulk of a large batch: histories, records and the rating log. It goes ahead
    in steps, so that no game waits long to be stored. The next batch would write all of it again.
    """

    def __init__(self) -> None:
        self._commands: list[Command] = []
        self._bulk: _Changes = defaultdict(dict)
        self._hashes: _Changes = defaultdict(dict)
        self._sorted_sets: _Changes = defaultdict(dict)

    def copy(self) -> "Update":
        """Return an update to which standings can be added without changing this one."""
        other = Update()
        other._commands = list(self._commands)
        other._bulk, other._hashes, other._sorted_sets = self._bulk, self._hashes, self._sorted_sets
        return other

    def extend(self, commands: Iterable[Command]) -> None:
        """Add writes of any other kind."""
        self._commands += commands

    def count_voids(self, numbers: Iterable[int]) -> None:
        """Note that the voids of these results are taken into account."""
        self._commands += [("SADD", keys.COUNTED_VOIDS, number) for number in numbers]

    def count_disqualified(self, reasons: Mapping[str, str]) -> None:
        """Note that these bots' disqualifications are taken into account, and no others."""
        self._commands.append(("DEL", keys.COUNTED_DISQUALIFIED))
        self._commands += [("HSET", keys.COUNTED_DISQUALIFIED, *each) for each in reasons.items()]

    def count_hidden(self, ids: Iterable[str]) -> None:
        """Note that the ratings leave out these tournaments' games, and no others'."""
        self._commands.append(("DEL", keys.COUNTED_HIDDEN))
        self._commands += [("SADD", keys.COUNTED_HIDDEN, id) for id in ids]

    def clear_tallies(self, id: str) -> None:
        """Delete all tallies of a tournament, so that they can be counted afresh."""
        self._commands.append(("DEL", keys.tournament_tallies(id)))

    def tally(self, id: str, stage: int, entrant: int, tally: Tally) -> None:
        """Set one entrant's tally in one stage of a tournament."""
        data = encode_tally(tally)
        self._commands.append(("HSET", keys.tournament_tallies(id), f"{stage} {entrant}", data))

    def progress(
        self, id: str, progress: Tournament, outcome: Tournament, played: Sequence[StageResults]
    ) -> None:
        """Set a tournament's progress, outcome and stages, and delist it once it has finished."""
        stages = tournaments.encode_stages([each.stage for each in played])
        fields = ("progress", progress.SerializeToString(), "outcome", outcome.SerializeToString())
        self._commands.append(("HSET", keys.tournament(id), *fields, "stages", stages))
        if progress.state == TOURNAMENT_STATE_FINISHED:
            self._commands.append(("SREM", keys.RUNNING, id))
            self._commands.append(("DEL", keys.tournament_attempts(id)))

    def rating(self, rating: Rating) -> None:
        """Set the rating of the version that `rating` names, or delete it if it has no games."""
        players, version, kept = rating.players, (rating.bot, rating.version), rating.games > 0
        field, member = field_of(version), member_of(version)
        self._hashes[keys.ratings(players)][field] = rating.SerializeToString() if kept else None
        self._sorted_sets[keys.ranking(players)][member] = repr(-rating.elo) if kept else None

    def listed(self, players: int, version: Version, has_games: bool) -> None:
        """Put a version on the list of its bot's rated versions, or take it off."""
        self._sorted_sets[keys.rated_versions(players)][member_of(version)] = (
            0 if has_games else None
        )

    def leader(self, rating: Rating) -> None:
        """Make this rating its bot's entry on the leaderboard, or delete that if it is empty."""
        data = rating.SerializeToString() if rating.games or rating.no_shows else None
        self._hashes[keys.leaderboard(rating.players)][rating.bot] = data

    def history(self, players: int, version: Version, points: bytes) -> None:
        """Replace the history of a version's running Elo with these packed points."""
        self._bulk[keys.histories(players)][field_of(version)] = points or None

    def record(self, players: int, one: Version, other: Version, record: Sequence[int]) -> None:
        """Set the wins, draws and losses of `one` against `other`, and those of the reverse."""
        for own, theirs, counts in ((one, other, record), (other, one, record[::-1])):
            data = RECORD.pack(*counts) if any(counts) else None
            self._bulk[keys.records(players, field_of(own))][field_of(theirs)] = data

    def logged_games(self, players: int, piece: int, rows: bytes) -> None:
        """Set one piece of the rating log's rows."""
        self._bulk[keys.rating_log(players)][piece] = rows

    def logged_version(self, players: int, number: int, version: Version) -> None:
        """Store which version a number in the rating log stands for."""
        self._bulk[keys.rating_log_versions(players)][number] = field_of(version)

    async def write(self, db: Database, old_results: int, new: Cursor) -> bool:
        """Store the changes and move the cursor to `new`, in one step.

        Returns False, and stores no standing or rating, if the cursor is no longer at `old_results`
        or a game has been voided meanwhile.
        """
        unmoved = ("HGET", keys.META, "folded", old_results)
        *ahead, last = _steps(_commands(self._bulk))
        for step in ahead:
            if not await db.write_all(step, [unmoved]):
                return False
        ratings = *_commands(self._hashes), *_commands(self._sorted_sets, are_sorted_sets=True)
        move = ("HSET", keys.META, "folded", new.results, "rated", new.results, "struck", new.voids)
        ruled = ("HSET", keys.META, "ruled", new.rulings)
        unchanged = [unmoved, ("HLEN", keys.VOIDS, new.voids)]
        return await db.write_all([*last, *ratings, *self._commands, move, ruled], unchanged)


def _commands(changes: _Changes, are_sorted_sets: bool = False) -> Iterator[Command]:
    put, delete, order = ("ZADD", "ZREM", -1) if are_sorted_sets else ("HSET", "HDEL", 1)
    for key, fields in changes.items():
        kept = [(field, value)[::order] for field, value in fields.items() if value is not None]
        for start in range(0, len(kept), _FIELDS_A_COMMAND):
            yield put, key, *chain.from_iterable(kept[start : start + _FIELDS_A_COMMAND])
        yield from ((delete, key, field) for field, value in fields.items() if value is None)


def _steps(commands: Iterable[Command]) -> list[list[Command]]:
    """Split commands into one or more short steps."""
    steps: list[list[Command]] = [[]]
    words = size = 0
    for command in commands:
        if words > _WORDS_A_STEP or size > _BYTES_A_STEP:
            steps.append([])
            words = size = 0
        steps[-1].append(command)
        words += len(command)
        size += sum(len(word) for word in command if isinstance(word, bytes))
    return steps
