"""Showing the ratings that the results worker has computed."""

from google.protobuf.timestamp_pb2 import Timestamp

from arena.accounts.registry import Registry
from arena.common.errors import Invalid, NotFound
from arena.common.text import checked_name
from arena.hosted.versions import HostedVersions
from arena.results.progress import wait_for_results
from arena.rules.position import PENGUINS
from arena.store import aggregates
from arena.store.database import Database
from arena.usecases import paging
from arena.usecases.paging import ListPage, PageRequest
from arena.v1.ratings_pb2 import Rating, RatingPoint, Record

_RANKED_A_STEP = 250


class Ratings:
    """What callers can read about ratings. A table size of 0 means 2."""

    def __init__(self, db: Database, registry: Registry, versions: HostedVersions) -> None:
        self._db, self._registry, self._versions = db, registry, versions

    async def leaderboard(self, players: int, bot: str = "") -> list[Rating]:
        """Return each bot's rating, or one bot's, in no order.

        A hosted bot is shown in its current version, once that has rated games.
        """
        if bot:
            leader = await aggregates.rating(self._db, players, bot, None)
            stored = [leader] if leader else []
        else:
            stored = await aggregates.leaderboard(self._db, players)
        leaders = {rating.bot: rating for rating in stored}
        current = ((name, self._versions.current(name)) for name in leaders)
        others = [(name, own) for name, own in current if own not in ("", leaders[name].version)]
        for rating in await aggregates.ratings_of(self._db, players, others):
            rating.no_shows = leaders[rating.bot].no_shows
            leaders[rating.bot] = rating
        return list(leaders.values())

    async def page(
        self, players: int, bot: str, all_versions: bool, request: PageRequest, tag: str = ""
    ) -> ListPage[Rating]:
        """Return a page of the leaderboard, or of one bot's ratings, best first.

        With a tag, only the bots that have it are listed.
        """
        db, players = self._db, table_size(players)
        bot = bot and self._registry.get(bot).name
        tag = tag and checked_name(tag, "tag")
        if tag and not any(tag in each.tags for each in self._registry.bots.values()):
            raise NotFound(f"No bot has the tag {tag}. See `arena bot list`.")
        if all_versions and not await aggregates.is_indexed(db):
            await wait_for_results(db)
        if all_versions and not bot:
            return await self._page_of_all(players, tag, request)
        if all_versions:
            ratings = await self._with_no_shows(
                players, await aggregates.versions(db, players, bot)
            )
        else:
            ratings = await self.leaderboard(players, bot)
        if tag or not bot:
            ratings = [rating for rating in ratings if self._is_listed(rating.bot, tag)]
        ratings.sort(key=lambda rating: (not rating.games, -rating.elo, rating.bot, rating.version))
        return paging.page(request, ratings)

    async def get(self, players: int, bot: str, version: str | None) -> Rating:
        """Return the rating of that version, or else of the one on the leaderboard."""
        bot, players = self._registry.get(bot).name, table_size(players)
        rating = leader = next(iter(await self.leaderboard(players, bot)), None)
        if version is not None:
            rating = await aggregates.rating(self._db, players, bot, version)
        if not (leader and rating):
            which = bot if version is None else f"Version {version[:64]!r} of {bot}"
            raise NotFound(f"{which} has no rated games at tables of {players}.")
        rating.no_shows = leader.no_shows
        return rating

    async def history(self, rating: Rating) -> list[RatingPoint]:
        """Return points of the version's running Elo, from its first games to its latest."""
        version = rating.bot, rating.version
        [points] = await aggregates.histories(self._db, rating.players, [version])
        points = [point for point in points if point[0] <= rating.games]  # it may be stored first
        if points and points[-1][0] < rating.games:
            points.append((rating.games, rating.update_time.seconds, rating.running_elo))
        return [
            RatingPoint(games=games, running_elo=elo, end_time=Timestamp(seconds=seconds))
            for games, seconds, elo in points
        ]

    async def records(self, rating: Rating, request: PageRequest) -> ListPage[Record]:
        """Return a page of the version's wins, draws and losses against each that it has met."""
        found = await aggregates.records(self._db, rating.players, (rating.bot, rating.version))
        page = paging.page(request, sorted(found.items()))
        records = [
            Record(bot=bot, version=version, wins=wins, draws=draws, losses=losses)
            for (bot, version), (wins, draws, losses) in page.items
        ]
        return ListPage(records, page.next_token)

    async def _page_of_all(self, players: int, tag: str, request: PageRequest) -> ListPage[Rating]:
        """Return a page of every version's rating. Its token is a place among all bots."""
        size, places = paging.size(request), range(await aggregates.ranking_size(self._db, players))
        first, shown = paging.page(request, places).items, dict[aggregates.Version, int]()
        for start in places[first[0] :: _RANKED_A_STEP] if first else ():
            found = await aggregates.ranking(self._db, players, start, _RANKED_A_STEP)
            shown |= {v: at for at, v in enumerate(found, start) if self._is_listed(v[0], tag)}
            if len(shown) > size:
                break
        ratings = await aggregates.ratings_of(self._db, players, list(shown)[:size])
        next_token = str(list(shown.values())[size]) if len(shown) > size else ""
        return ListPage(await self._with_no_shows(players, ratings), next_token)

    def _is_listed(self, name: str, tag: str) -> bool:
        """Return whether the bot has the tag, or else is not retired. So past terms keep lists."""
        bot = self._registry.bots[name]
        return tag in bot.tags if tag else not bot.retired

    async def _with_no_shows(self, players: int, ratings: list[Rating]) -> list[Rating]:
        """Give versions' ratings their bots' counts of no-shows, which only the leaderboard has."""
        leaders = await aggregates.leaders(self._db, players, list({r.bot for r in ratings}))
        no_shows = {leader.bot: leader.no_shows for leader in leaders}
        for rating in ratings:
            rating.no_shows = no_shows.get(rating.bot, 0)
        return ratings


def table_size(players: int) -> int:
    """Return the table size that a request means, or raise Invalid."""
    if players and players not in PENGUINS:
        raise Invalid(f"A table seats 2, 3 or 4 players, not {players}.")
    return players or 2
