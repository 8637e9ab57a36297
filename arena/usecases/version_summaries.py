"""Saying how good each of a bot's versions is: its rating, its place and its comparison."""

import math
import time

from arena.accounts.registry import Registry
from arena.common.errors import NotFound
from arena.common.profiles import why_barred
from arena.hosted.versions import HostedVersions
from arena.ladder.director import LadderDirector
from arena.ladder.entrants import LadderEntrant
from arena.store import aggregates, ladders
from arena.store.database import Database
from arena.usecases import paging
from arena.usecases.ladders import Ladders
from arena.usecases.paging import ListPage
from arena.usecases.ratings import Ratings, table_size
from arena.v1 import ladder_pb2 as pb


class VersionSummaries:
    """What callers can read about a bot's versions. It gives nothing of their code away."""

    def __init__(
        self,
        db: Database,
        registry: Registry,
        versions: HostedVersions,
        ratings: Ratings,
        director: LadderDirector,
        ladders: Ladders,
    ) -> None:
        self._db, self._registry, self._versions, self._ratings = db, registry, versions, ratings
        self._director, self._ladders = director, ladders
        self._elos: dict[int, tuple[object, dict[str, float]]] = {}
        """By table size: the leaderboard as it was last read, and a mark of when that was."""

    async def page(self, request: pb.ListVersionSummariesRequest) -> ListPage[pb.VersionSummary]:
        """Return a page of a bot's versions, newest first, or only the one that is asked for."""
        bot = self._registry.get(request.bot).name
        await self._director.refresh()
        running = self._director.ladders.items()
        admitting = (size for size, each in running if each.admits(bot) and each.plays_here(bot))
        players = table_size(request.players or next(admitting, 2))
        ratings = {r.version: r for r in await aggregates.versions(self._db, players, bot)}
        current = await self._current(bot, players)
        times = {} if current is None else {current: math.inf}
        times |= {version: rating.update_time.seconds for version, rating in ratings.items()}
        for submission in self._versions.first_passes(bot):
            times[submission.version] = submission.create_time.ToNanoseconds() / 1e9
        versions = sorted(times, key=lambda version: (-times[version], version))
        if request.HasField("version"):
            if request.version not in times:
                raise NotFound(f"{bot} has no version {request.version[:64]!r} that can play.")
            versions = [request.version]
        page = paging.page(request, versions)
        comparisons = await ladders.comparisons(self._db, [(bot, each) for each in page.items])
        summaries = []
        for version in page.items:
            summary = pb.VersionSummary(
                bot=bot,
                version=version,
                players=players,
                rating=ratings.get(version),
                comparison=comparisons.get((bot, version)),
            )
            if version == current:
                await self._describe_current(summary)
            summary.sentence = _sentence(summary)
            summaries.append(summary)
        return ListPage(summaries, page.next_token)

    def _entrant(self, bot: str, players: int) -> LadderEntrant | None:
        ladder = self._director.ladders.get(players)
        return ladder.by_bot.get(bot) if ladder else None

    async def _current(self, bot: str, players: int) -> str | None:
        if entrant := self._entrant(bot, players):
            return entrant.version
        if hosted := self._versions.current(bot):
            return hosted
        return next((r.version for r in await self._ratings.leaderboard(players, bot)), None)

    async def _describe_current(self, summary: pb.VersionSummary) -> None:
        """Fill in the place of the bot's current version, and what it is waiting for."""
        bot, players, summary.current = summary.bot, summary.players, True
        is_rated = summary.HasField("rating") and not summary.rating.provisional
        if summary.HasField("rating") and not self._registry.bots[bot].retired:
            others = [elo for name, elo in (await self._leaders(players)).items() if name != bot]
            summary.place = 1 + sum(elo > summary.rating.elo for elo in others)
            summary.places = 1 + len(others)
        ladder = self._director.ladders.get(players)
        if ladder and (entrant := ladder.by_bot.get(bot)):
            comparing = entrant.needs_comparing and not summary.comparison.finished
            if ladder.lacks_runner(entrant.previous) and not ladder.lacks_runner(
                entrant.submission
            ):
                comparing = False  # that may last, and the rating need not wait for it
            summary.pending = comparing or not is_rated
            summary.waiting_for = self._ladders.why_waiting(ladder) if summary.pending else ""
        elif not is_rated:
            summary.waiting_for = self._why_not_on_ladder(bot, players)

    def _why_not_on_ladder(self, bot: str, players: int) -> str:
        if barred := why_barred(self._registry.bots[bot]):
            return barred
        if not (ladder := self._director.ladders.get(players)):
            return (
                f"No ladder is running for tables of {players}, so only tournaments rate bots. "
                "The organiser can start one with `arena ladder start`."
            )
        if self._registry.bots[bot].retired:
            return f"{bot} is retired."
        if not ladder.admits(bot) and ladder.options.tag:
            return f"The ladder is only for the bots with the tag {ladder.options.tag}."
        if not ladder.plays_here(bot):
            return f"Its version does not play at tables of {players}."
        return f"{bot} is not online for tables of {players}."

    async def _leaders(self, players: int) -> dict[str, float]:
        """Return the Elo of each bot with a place. Many authors may ask at once, and share this."""
        mark = await aggregates.cursor(self._db), int(time.monotonic())
        if self._elos.get(players, (None,))[0] != mark:
            leaders = await self._ratings.leaderboard(players)
            placed = (r for r in leaders if r.games and not self._registry.bots[r.bot].retired)
            self._elos[players] = mark, {rating.bot: rating.elo for rating in placed}
        return self._elos[players][1]


def _sentence(summary: pb.VersionSummary) -> str:
    subject = f"Version {summary.version} of {summary.bot}" if summary.version else summary.bot
    rating, at_size = summary.rating, f" at tables of {summary.players}" * (summary.players > 2)
    rated = f"has no rating{at_size}" + " yet" * summary.current
    if rating.games:
        how = "provisionally rated" if rating.provisional else "rated"
        place = f", in place {summary.place:,} of {summary.places:,}" * bool(summary.place)
        rated = f"is {how} {rating.elo:.0f} ± {rating.error:.0f}{at_size}{place}"
    if not summary.comparison.games:
        return f"{subject} {rated}."
    return f"{subject} {_compared(summary.comparison)}, and {rated}."


def _compared(comparison: pb.Comparison) -> str:
    previous = comparison.previous_version
    found = {
        pb.CONCLUSION_STRONGER: f"is stronger than {previous}",
        pb.CONCLUSION_WEAKER: f"is weaker than {previous}",
        pb.CONCLUSION_LEVEL: f"is about as strong as {previous}",
    }.get(comparison.conclusion, f"is not clearly stronger or weaker than {previous}")
    lead = f"{round(comparison.elo):+} ± {comparison.error:.0f} Elo in {comparison.games} games"
    if not comparison.finished:
        return f"has yet to be judged against {previous} ({lead} so far)"
    return f"{found} ({lead})"
