"""Who is on one ladder, in which version, and which of them need more games."""

import time
from dataclasses import dataclass, field

from arena.accounts.registry import Registry
from arena.common import metrics
from arena.competition.elo import START
from arena.competition.matchmaking import Contender, most_games, needing_games
from arena.competition.pairing import SEAT_ORDERS
from arena.results.comparisons import MOST_PAIRS
from arena.scheduler.players import Players
from arena.store import aggregates, ladders
from arena.store.database import Database
from arena.v1.ladder_pb2 import Comparison, Ladder
from arena.v1.ratings_pb2 import Rating
from arena.v1.submissions_pb2 import Submission

_READ_AT_ONCE = 200  # ratings; parsing more in one go would hold the loop up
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
    tables: int = 0
    """How many rated tables this server has drawn for it, whether or not their games counted."""
    pairs: int = 0
    """The same count for its comparison."""
    compared_last: bool = False

    @property
    def needs_comparing(self) -> bool:
        """Whether its comparison is open. One whose games keep failing is given up."""
        return bool(self.previous) and not self.comparison.finished and self.pairs < 2 * MOST_PAIRS

    def contender(self) -> Contender:
        """Return what matchmaking goes by."""
        rating, is_new = self.rating, not (self.rating.ladder_games or self.tables or self.pairs)
        known = rating.elo, rating.error, rating.provisional, rating.ladder_games
        return Contender(self.bot, self.author, *known, is_new)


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
        self._db, self._registry, self._players = db, registry, players

    def admits(self, bot: str) -> bool:
        """Return whether the bot may take part, whether or not it can play now."""
        has_tag = not self.options.tag or self.options.tag in self._registry.bots[bot].tags
        return has_tag and self._registry.can_enter(bot)

    async def refresh(self) -> None:
        """Look again at the stale bots: whether each is here, its version, and its results."""
        stale, self.stale = list(self.stale), set()
        try:
            for start in range(0, len(stale), _READ_AT_ONCE):
                await self._read(stale[start : start + _READ_AT_ONCE])
        except BaseException:
            self.stale.update(stale)
            raise
        if stale:
            self._find_backlog()

    def note_table(self, entrant: LadderEntrant, compares: bool) -> None:
        """Count a table that has been drawn for the entrant."""
        entrant.tables, entrant.pairs = entrant.tables + (not compares), entrant.pairs + compares
        entrant.compared_last = compares
        self.contenders[entrant.bot] = entrant.contender()
        if self._has_had_enough(entrant):
            self.uncertain.discard(entrant.bot)
        if not (entrant.bot in self.uncertain or entrant.needs_comparing):
            self.backlog.discard(entrant.bot)

    async def _read(self, bots: list[str]) -> None:
        here = [entrant for bot in bots if (entrant := self._entrant(bot))]
        versions = [(entrant.bot, entrant.version) for entrant in here]
        ratings = await aggregates.ratings_of(self._db, self.options.players, versions)
        comparisons = await ladders.comparisons(self._db, versions)
        rating_of = {rating.bot: rating for rating in ratings}
        for bot in set(bots) - {entrant.bot for entrant in here}:
            self.by_bot.pop(bot, None)
            self.contenders.pop(bot, None)
        for entrant, version in zip(here, versions, strict=True):
            rating = rating_of.get(entrant.bot) or self._unrated(*version)
            is_rated_now = entrant.rating.provisional and not rating.provisional
            if is_rated_now and entrant.submission and self.by_bot.get(entrant.bot) is entrant:
                waited = time.time() - entrant.submission.create_time.seconds
                metrics.TIME_TO_RATING_SECONDS.observe(waited)
            entrant.rating, entrant.comparison = rating, comparisons.get(version, Comparison())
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
        entrant = self.by_bot.get(bot)
        if not entrant or entrant.version != version:
            entrant = LadderEntrant(bot, version, self._unrated(bot, version))
        profile = self._registry.bots[bot]
        # The prefixes keep a bot that names no author apart from an author with that bot's name.
        entrant.author = f"by {profile.author.casefold()}" if profile.author else f"of {bot}"
        entrant.author = "house" if profile.house else entrant.author
        entrant.submission = hosted.find(bot, version)
        entrant.previous = hosted.predecessor(bot, version)
        return entrant

    def _find_backlog(self) -> None:
        needing = needing_games(list(self.contenders.values()), self.options.precision)
        self.uncertain = {c.bot for c in needing if not self._has_had_enough(self.by_bot[c.bot])}
        comparing = (bot for bot, entrant in self.by_bot.items() if entrant.needs_comparing)
        self.backlog = self.uncertain.union(comparing)

    def _has_had_enough(self, entrant: LadderEntrant) -> bool:
        """Return whether it has had all its games, even if they failed or are not yet counted."""
        games = entrant.tables * len(SEAT_ORDERS[self.options.players])
        return games >= most_games(self.options.precision)

    def _unrated(self, bot: str, version: str) -> Rating:
        rating = Rating(bot=bot, version=version, players=self.options.players, provisional=True)
        rating.elo, rating.running_elo, rating.error = START, START, _UNRATED_ERROR
        return rating
