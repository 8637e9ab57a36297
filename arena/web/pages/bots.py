"""The pages /bots and /bots/NAME."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from arena.client.bots import get_bot
from arena.client.calls import Client
from arena.client.ladders import version_summaries
from arena.common.errors import NotFound
from arena.common.text import duration
from arena.rules.position import PENGUINS
from arena.v1 import ratings_pb2 as pb
from arena.v1.game_pb2 import ENDING_NO_SHOW
from arena.v1.games_pb2 import Game, GameFilter, ListGamesRequest, ListRunningGamesRequest
from arena.v1.ladder_pb2 import VersionSummary
from arena.web.bot_search import matching
from arena.web.charts import Chart, Scale
from arena.web.game_lists import forfeits_by_cause, forfeits_request, search
from arena.web.page import Page, PageContext

_RECENT = 100  # games that move times are taken from
_CHARTED = 30  # the latest versions
_BOUNDS_MS = (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000)


@dataclass(frozen=True, slots=True)
class MoveTimes:
    """How long a bot's recent moves took, in milliseconds."""

    median: int
    p95: int
    longest: int
    shares: list[tuple[str, float]]
    """Ranges of time, each with its share of the moves."""


def bots(context: PageContext) -> Page:
    """Return the list of all bots, with those online first and the retired ones last."""
    everyone = sorted(context.bots().values(), key=lambda bot: (bot.retired, not bot.online))
    found = list(filter(matching(context.query.get("q", "")), everyone))
    online = sum(bot.online for bot in everyone)
    values = {"rows": context.slice(found, 50), "total": len(everyone), "online": online}
    return Page("bots", values)


def bot(context: PageContext) -> Page:
    """Return the page of one version of a bot at one table size.

    Unless the address names them, they are those of the bot's rating with the most games.
    """
    client, asked = context.client, context.query.get("version")
    bot, players = get_bot(client, context.id), context.number("players")
    sizes = [players] if players else PENGUINS
    ratings = filter(None, (_rating(client, bot.name, size, asked) for size in sizes))
    rated = max(ratings, key=lambda found: found.rating.games, default=None)
    version = rated.rating.version if rated else asked
    if not (players := rated.rating.players if rated else players):
        players = next((len(game.bots) for game in _latest(client, bot.name, version, 0, 1)[0]), 0)
    summaries = version_summaries(client, bot.name, players)
    players = summaries[0].players if summaries else players or 2
    summary = next(
        (s for s in summaries if (s.current if asked is None else s.version == asked)), None
    )
    if version is None and summary and summary.version:
        version = summary.version
    games, token = _latest(client, bot.name, version, players, _RECENT)
    if asked is not None and not (summary or games or token):
        raise NotFound(f"{bot.name} has no version {asked[:64]!r} at tables of {players}.")
    forfeits = client.call(client.games.ListGames, forfeits_request(bot.name, players))
    running = ListRunningGamesRequest(bot=bot.name, page_size=1)
    values = {
        "bot": bot,
        "players": players,
        "version": version,
        "summary": summary,
        "games": games,
        "has_older": bool(token),
        "playing": client.call(client.games.ListRunningGames, running).total_size,
        "times": _move_times(bot.name, version, games),
        "forfeits": forfeits_by_cause(forfeits.games, bot.name, version),
        "has_all_forfeits": not forfeits.next_page_token,
    }
    values |= _rated(context, rated) if rated else {"rating": None}
    return Page("bot", values | _versions(context, summaries), 3)


def _latest(
    client: Client, bot: str, version: str | None, players: int, most: int
) -> tuple[list[Game], str]:
    wanted = GameFilter(version=version, players=players)
    return search(client, ListGamesRequest(bot=bot, filter=wanted, with_replays=True), most)


def _rating(
    client: Client, bot: str, players: int, version: str | None
) -> pb.GetRatingResponse | None:
    """Return the rating of that version or of the one on the leaderboard, if it has games."""
    request = pb.GetRatingRequest(bot=bot, players=players, version=version)
    try:
        found = client.call(client.ratings.GetRating, request)
    except NotFound:
        return None
    return found if found.rating.games else None


def _versions(context: PageContext, summaries: Sequence[VersionSummary]) -> dict[str, object]:
    """Return the list and the chart of all versions."""
    ratings = [each.rating for each in summaries if each.rating.games][:_CHARTED][::-1]
    scale = Scale.over((r.elo + side * r.error for r in ratings for side in (-1, 1)), 100)
    chart = Chart.of([list(enumerate(r.elo for r in ratings))], (-0.5, len(ratings) - 0.5), scale)
    return {
        "versions": context.slice(summaries, 8, "versions"),
        "across": {"chart": chart, "ratings": ratings} if len(ratings) > 1 else None,
    }


def _rated(context: PageContext, found: pb.GetRatingResponse) -> dict[str, object]:
    client, rating = context.client, found.rating
    met = pb.ListRecordsRequest(bot=rating.bot, players=rating.players, version=rating.version)
    records = [r for page in client.pages(client.ratings.ListRecords, met) for r in page.records]
    records.sort(key=lambda record: -(record.wins + record.draws + record.losses))
    line = [(0, 1500.0), *((point.games, point.running_elo) for point in found.history)]
    scale = Scale.over((elo for _, elo in line), 100)
    return {
        "rating": found.rating,
        "history": Chart.of([line], (0, line[-1][0]), scale),
        "records": context.slice(records, 10),
        "totals": [sum(getattr(r, key) for r in records) for key in ("wins", "draws", "losses")],
    }


def _move_times(bot: str, version: str | None, games: Sequence[Game]) -> MoveTimes | None:
    times = sorted(
        ms
        for game in games
        for own, result in enumerate(game.results)
        if game.bots[own] == bot and version in (None, game.versions[own])
        if result.ending != ENDING_NO_SHOW
        for seat, ms in zip(game.replay.seats, game.replay.times_ms, strict=True)
        if seat == own
    )
    if not times:
        return None
    labels = [f"≤{duration(ms)}" for ms in _BOUNDS_MS] + ["more"]
    counts = [0] * len(labels)
    for ms in times:
        counts[bisect_left(_BOUNDS_MS, ms)] += 1
    shown = max(7, 1 + bisect_left(_BOUNDS_MS, times[-1]))
    shares = [(label, n / len(times)) for label, n in zip(labels, counts, strict=True)][:shown]
    return MoveTimes(times[len(times) // 2], times[len(times) * 95 // 100], times[-1], shares)
