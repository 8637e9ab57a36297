"""Who is on one ladder, in which version, and which of them need more games."""

import time
from dataclasses import dataclass, field

from arena.accounts.registry import Registry
from arena.common import metrics
from arena.competition.elo import START
from arena.competition.matchmaking import Contender, needing_games
from arena.hosted.versions import plays_at
from arena.scheduler.players import Players
from arena.store import aggregates, ladders
from arena.store.database import Database
from arena.v1.ladder_pb2 import Comparison, Ladder
from arena.v1.ratings_pb2 import Rating
from arena.v1.submissions_pb2 import Submission

_READ_AT_ONCE = 200  # ratings; parsing more in one go would hold the loop up
# A version waits after this many tables with no result: its games fail, or are not counted yet.
_MOST_UNSEEN = 10
_UNRATED_ERROR = 784  # that of the prior


@dataclass(eq=False, slots=True)
class LadderEntrant:
    """One version of a bot, for as long as it is current and the bot can play."""

    bot: str
    version: str
    rating: Rating
    author: str = ""
    submission: Submission | None = None
    """The submitted code, or None for a bot that is connected."""
    previous: Submission | None = None
    """The version to compare it with, if there is one."""
    comparison: Comparison = field(default_factory=Comparison)
    has_had_table: bool = False
    compared_last: bool = False
    unseen_tables: int = 0
    """How many rated tables have been drawn for it since its rating last gained a game."""
    unseen_pairs: int = 0
    """The same count for its comparison."""

    @property
    def needs_comparing(self) -> bool:
        """Whether it has a comparison that has not ended."""
        return bool(self.previous) and not self.comparison.finished

    def contender(self) -> Contender:
        """Return what matchmaking goes by."""
        rating, is_new = self.rating, not (self.rating.ladder_games or self.has_had_table)
        known = rating.elo, rating.error, rating.provisional, rating.ladder_games
        return Contender(self.bot, self.author, *known, is_new)

    def take_results(self, rating: Rating, comparison: Comparison) -> None:
        """Take over its rating and its comparison as they have just been read."""
        self.unseen_tables *= rating.games == self.rating.games
        self.unseen_pairs *= comparison.games == self.comparison.games
        self.rating, self.comparison = rating, comparison


class LadderEntrants:
    """A ladder's entrants with their ratings, as `refresh` has last read them."""

    def __init__(self, db: Database, options: Ladder, registry: Registry, players: Players) -> None:
        self.options = options
        self.by_bot: dict[str, LadderEntrant] = {}
        self.contenders: dict[str, Contender] = {}
        self.uncertain: set[str] = set()
        """The bots whose ratings need more games."""
        self.backlog: set[str] = set()
        """The bots whose ratings or comparisons need more games."""
        self.stale = set(registry.bots)
        """The bots that `refresh` has to look at again."""
        self.has_stale_results = False
        self._db, self._registry, self._players = db, registry, players

    def admits(self, bot: str) -> bool:
        """Return whether the bot may take part, whether or not it can play now."""
        has_tag = not self.options.tag or self.options.tag in self._registry.bots[bot].tags
        return has_tag and self._registry.can_enter(bot)

    def plays_here(self, bot: str) -> bool:
        """Return whether the bot's current submission, if it has one, plays this table size."""
        hosted = self._players.versions
        return plays_at(hosted.find(bot, hosted.current(bot)), self.options.players)

    def can_rate(self, bot: str) -> bool:
        """Return whether a rated table may be drawn for the bot now."""
        return bot in self.uncertain and self.by_bot[bot].unseen_tables < _MOST_UNSEEN

    def can_compare(self, bot: str) -> bool:
        """Return whether a table of the bot's comparison may be drawn now."""
        entrant = self.by_bot[bot]
        is_due = entrant.needs_comparing and entrant.unseen_pairs < _MOST_UNSEEN
        return is_due and not self.lacks_runner(entrant.previous)

    def lacks_runner(self, code: Submission | None) -> bool:
        """Return whether there is such a submission, and no runner could play it."""
        return code is not None and self._players.runner_pool.free_for(code) is None

    def note_table(self, entrant: LadderEntrant, compares: bool) -> None:
        """Count a table that has been drawn for the entrant."""
        entrant.has_had_table, entrant.compared_last = True, compares
        entrant.unseen_tables += not compares
        entrant.unseen_pairs += compares
        self.contenders[entrant.bot] = entrant.contender()

    def try_again(self) -> None:
        """Let the entrants have tables again whose last ones have led to nothing."""
        for entrant in map(self.by_bot.__getitem__, self.backlog):
            entrant.unseen_tables = entrant.unseen_pairs = 0

    def close(self) -> None:
        """Take every bot off the ladder, which also ends its tables."""
        self.by_bot, self.contenders, self.uncertain, self.backlog = {}, {}, set(), set()

    async def refresh(self) -> None:
        """Look again at the stale bots, and at everyone's results if those are stale."""
        if not (self.stale or self.has_stale_results):
            return
        bots = list(self.stale | (self.by_bot.keys() if self.has_stale_results else set()))
        changed, self.stale, self.has_stale_results = self.stale, set(), False
        try:
            for start in range(0, len(bots), _READ_AT_ONCE):
                await self._read(bots[start : start + _READ_AT_ONCE], changed)
        except BaseException:
            self.stale.update(bots)
            raise
        needing = needing_games(list(self.contenders.values()), self.options.precision)
        self.uncertain = {each.bot for each in needing}
        comparing = (bot for bot, entrant in self.by_bot.items() if entrant.needs_comparing)
        self.backlog = self.uncertain.union(comparing)

    async def _read(self, bots: list[str], changed: set[str]) -> None:
        found = (self._entrant(bot) if bot in changed else self.by_bot[bot] for bot in bots)
        here = list(filter(None, found))
        versions = [(entrant.bot, entrant.version) for entrant in here]
        ratings = await aggregates.ratings_of(self._db, self.options.players, versions)
        comparisons = await ladders.comparisons(self._db, versions)
        rating_of = {rating.bot: rating for rating in ratings}
        gone = set(bots) - {entrant.bot for entrant in here}
        self.uncertain, self.backlog = self.uncertain - gone, self.backlog - gone
        for bot in gone & self.by_bot.keys():
            del self.by_bot[bot], self.contenders[bot]
        for entrant, version in zip(here, versions, strict=True):
            rating = rating_of.get(entrant.bot) or self._unrated(*version)
            is_rated_now = entrant.rating.provisional and not rating.provisional
            if is_rated_now and entrant.submission and self.by_bot.get(entrant.bot) is entrant:
                waited = time.time() - entrant.submission.create_time.seconds
                metrics.TIME_TO_RATING_SECONDS.observe(waited)
            entrant.take_results(rating, comparisons.get(version, Comparison()))
            self.by_bot[entrant.bot], self.contenders[entrant.bot] = entrant, entrant.contender()

    def _entrant(self, bot: str) -> LadderEntrant | None:
        """Return the bot as it plays now, or None if it does not take part or is away."""
        if bot not in self._registry.bots or not self.admits(bot):
            return None
        hosted = self._players.versions
        if not (version := hosted.current(bot)):
            if not (sessions := self._players.lobby.able(bot, self.options.players, None)):
                return None
            version = sessions[0].version
        elif not self.plays_here(bot):
            return None
        entrant = self.by_bot.get(bot)
        if not entrant or entrant.version != version:
            entrant = LadderEntrant(bot, version, self._unrated(bot, version))
        profile = self._registry.bots[bot]
        # The prefixes keep a bot that names no author apart from an author with that bot's name.
        entrant.author = f"by {profile.author.casefold()}" if profile.author else f"of {bot}"
        entrant.author = "house" if profile.house else entrant.author
        entrant.submission = hosted.find(bot, version)
        previous = entrant.submission and hosted.predecessor(bot, version)
        entrant.previous = previous if plays_at(previous, self.options.players) else None
        return entrant

    def _unrated(self, bot: str, version: str) -> Rating:
        rating = Rating(bot=bot, version=version, players=self.options.players, provisional=True)
        rating.elo, rating.running_elo, rating.error = START, START, _UNRATED_ERROR
        return rating
