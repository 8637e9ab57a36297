"""The pages /bots and /bots/NAME."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from arena.client.bots import get_bot
from arena.client.ladders import version_summaries
from arena.common.errors import NotFound
from arena.common.records import forfeit_name
from arena.common.text import duration
from arena.v1 import ratings_pb2 as pb
from arena.v1.game_pb2 import ENDING_NO_SHOW
from arena.v1.games_pb2 import Game, ListGamesRequest, ListRunningGamesRequest
from arena.v1.ladder_pb2 import VersionSummary
from arena.web.charts import Chart, Scale
from arena.web.page import Page, PageContext

_RECENT = 100  # games that move times and forfeits are taken from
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
    online = sum(bot.online for bot in everyone)
    values = {"rows": context.slice(everyone, 50), "total": len(everyone), "online": online}
    return Page("bots", values)


def bot(context: PageContext) -> Page:
    """Return one bot's page: its rating, opponents, recent games, move times and forfeits."""
    client = context.client
    bot = get_bot(client, context.id)
    recent = ListGamesRequest(bot=bot.name, page_size=_RECENT, with_replays=True)
    games = client.call(client.games.ListGames, recent).games
    running = ListRunningGamesRequest(bot=bot.name, page_size=1)
    played = next((len(game.bots) for game in games if not game.unrated), 0)
    summaries = version_summaries(client, bot.name, asked := context.number("players") or played)
    players = summaries[0].players if summaries else asked or 2
    values = {
        "bot": bot,
        "players": players,
        "games": games,
        "playing": client.call(client.games.ListRunningGames, running).total_size,
        "times": _move_times(bot.name, games),
        "forfeits": [
            (game, result)
            for game in games
            for name, result in zip(game.bots, game.results, strict=True)
            if name == bot.name and forfeit_name(result)
        ],
    }
    return Page(
        "bot", values | _rated(context, bot.name, players) | _versions(context, summaries), 3
    )


def _versions(context: PageContext, summaries: Sequence[VersionSummary]) -> dict[str, object]:
    """Return the summary of the version that is shown, and the list and chart of all versions."""
    asked = context.query.get("version")
    shown = (s for s in summaries if (s.current if asked is None else s.version == asked))
    ratings = [each.rating for each in summaries if each.rating.games][:_CHARTED][::-1]
    scale = Scale.over((r.elo + side * r.error for r in ratings for side in (-1, 1)), 100)
    chart = Chart.of([list(enumerate(r.elo for r in ratings))], (-0.5, len(ratings) - 0.5), scale)
    return {
        "summary": next(shown, None),
        "versions": context.slice(summaries, 8, "versions"),
        "across": {"chart": chart, "ratings": ratings} if len(ratings) > 1 else None,
    }


def _rated(context: PageContext, bot: str, players: int) -> dict[str, object]:
    client, version = context.client, context.query.get("version")
    try:
        request = pb.GetRatingRequest(bot=bot, players=players, version=version)
        found = client.call(client.ratings.GetRating, request)
    except NotFound:
        if version is not None:
            raise
        return {"rating": None}
    if not found.rating.games:
        return {"rating": None}
    met = pb.ListRecordsRequest(bot=bot, players=players, version=found.rating.version)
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


def _move_times(bot: str, games: Sequence[Game]) -> MoveTimes | None:
    times = sorted(
        ms
        for game in games
        for own in [list(game.bots).index(bot)]
        if game.results[own].ending != ENDING_NO_SHOW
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
