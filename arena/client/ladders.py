"""A ladder's options, the summaries of a bot's versions, and the JSON shapes of both."""

from dataclasses import dataclass
from typing import Any

from arena.client.calls import Client
from arena.client.messages import flat_json, iso_time
from arena.common.errors import Invalid
from arena.common.settings import Millis, flag
from arena.v1 import ladder_pb2 as pb
from arena.v1.game_pb2 import TimeControl


@dataclass(frozen=True, slots=True)
class LadderOptions:
    """The flags that say who plays on a ladder, and how."""

    players: int = flag(2, "Seats at a table.", min=2, max=4)
    move_time: Millis = flag(Millis(100), "Time for each move.")
    bank: Millis = flag(Millis(0), "A reserve for each game, spent by longer moves.")
    tag: str | None = flag(None, "Rate only the bots that have this tag.", metavar="TAG")
    precision: int = flag(30, "Rest once every rating is known to this many Elo.", min=5, max=400)

    def __post_init__(self) -> None:
        if self.move_time == 0:
            raise Invalid("--move-time must be at least 1ms.")
        if self.tag == "":
            raise Invalid("--tag cannot be empty. Leave it out to rate every bot.")

    def request(self) -> pb.StartLadderRequest:
        """Return the request that starts this ladder."""
        control = TimeControl(move_time_ms=self.move_time, bank_ms=self.bank)
        ladder = pb.Ladder(
            players=self.players, time_control=control, tag=self.tag or "", precision=self.precision
        )
        return pb.StartLadderRequest(ladder=ladder)


def ladder_json(ladder: pb.Ladder) -> dict[str, Any]:
    """Return a ladder's options and what it is doing as JSON values."""
    return {
        "players": ladder.players,
        "move_time_ms": ladder.time_control.move_time_ms,
        "bank_ms": ladder.time_control.bank_ms,
        "tag": ladder.tag or None,
        "precision": ladder.precision,
        "started": iso_time(ladder.start_time),
        "bots": ladder.bots,
        "backlog": ladder.backlog,
        "backlog_ratings": [flat_json(rating) for rating in ladder.backlog_ratings],
        "games_running": ladder.games_running,
        "activity": ladder.activity,
    }


def version_summaries(
    client: Client, bot: str, players: int = 0, version: str | None = None
) -> list[pb.VersionSummary]:
    """Return the summaries of a bot's versions, newest first, or only of the one that is named.

    A table size of 0 means that of the bot's ladder.
    """
    request = pb.ListVersionSummariesRequest(bot=bot, players=players, version=version)
    pages = client.pages(client.ladder.ListVersionSummaries, request)
    return [summary for page in pages for summary in page.summaries]


def conclusion_name(comparison: pb.Comparison) -> str:
    """Return "stronger", "weaker", "level" or "undecided"."""
    return pb.Conclusion.Name(comparison.conclusion).removeprefix("CONCLUSION_").lower()


def summary_json(summary: pb.VersionSummary) -> dict[str, Any]:
    """Return a version's rating, place and comparison as JSON values, null where it has none."""
    comparison = flat_json(summary.comparison) | {"conclusion": conclusion_name(summary.comparison)}
    return {
        "players": summary.players,
        "rating": flat_json(summary.rating) if summary.HasField("rating") else None,
        "place": summary.place or None,
        "places": summary.places or None,
        "comparison": comparison if summary.HasField("comparison") else None,
        "pending": summary.pending,
        "sentence": summary.sentence,
        "waiting_for": summary.waiting_for,
    }
