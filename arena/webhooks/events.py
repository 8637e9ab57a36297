"""The events as they are posted: data for programs, and a sentence for Discord and Slack."""

import hashlib
import json
import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from arena.v1.ratings_pb2 import Rating
from arena.v1.tournaments_pb2 import Tournament

_STANDINGS, _NAMED = 10, 3
_LONGEST_REASON = 600  # Discord takes 2,000 characters in all
# Chats give these a meaning. Their full-width forms look much the same, and have none.
_INERT = {ord(mark): ord(mark) + 0xFEE0 for mark in "@<>#&/\\[]*~|"} | {ord("`"): ord("'")}
_DOTS = ".\u3002\uff0e\uff61"  # all that can part a domain name


@dataclass(frozen=True, slots=True)
class Event:
    """One piece of news."""

    type: str
    occasion: str
    """What sets it apart from all other events of its type in this arena."""
    text: str
    data: dict[str, Any]

    def body(self, arena_id: str, now: datetime) -> bytes:
        """Return the JSON that is posted for the event."""
        digest = hashlib.sha256(f"{arena_id} {self.type} {self.occasion}".encode()).hexdigest()
        fields = {
            "id": f"msg_{digest[:32]}",
            "type": self.type,
            "timestamp": now.isoformat(timespec="seconds").replace("+00:00", "Z"),
            "data": self.data,
            # For Discord.
            "content": self.text.replace("_", "\\_"),
            "allowed_mentions": {"parse": []},
            # For Slack.
            "text": self.text,
            "mrkdwn": False,
        }
        return json.dumps(fields, separators=(",", ":")).encode()


def tournament_finished(tournament: Tournament) -> Event:
    """Return the event for a tournament that has finished, with the top of its standings."""
    best = tournament.standings[:_STANDINGS]
    standings = [
        {"place": s.place, "bot": s.bot, "version": s.version, "points": s.points, "games": s.games}
        for s in best
    ]
    podium = ", ".join(f"{s.place}. {inert(s.bot)} ({s.points:g} points)" for s in best[:_NAMED])
    return Event(
        "tournament.finished",
        f"{tournament.id} {tournament.end_time.ToNanoseconds()}",
        f"{_named(tournament)} has finished: {podium}.",
        _summary(tournament) | {"standings": standings},
    )


def tournament_stalled(tournament: Tournament, seconds: float) -> Event:
    """Return the event for a tournament that has had no result for that long."""
    why = tournament.waiting_for
    reason = inert(why[:_LONGEST_REASON])
    return Event(
        "tournament.stalled",
        f"{tournament.id} {tournament.games_done}",
        f"{_named(tournament)} has stood still for {seconds // 60:.0f} minutes, after "
        f"{tournament.games_done} of {tournament.games_total} games. {reason}",
        _summary(tournament) | {"stalled_seconds": int(seconds), "waiting_for": why},
    )


def leader_changed(rating: Rating, previous: str, now: datetime) -> Event:
    """Return the event for a bot that has come to lead the ratings of its table size."""
    after = f". It follows {inert(previous)}" if previous else ""
    return Event(
        "leader.changed",
        f"{rating.players} {rating.bot} {now.timestamp()}",
        f"{inert(rating.bot)} now leads at tables of {rating.players} with a rating of "
        f"{rating.elo:.0f} ± {rating.error:.0f}{after}.",
        {
            "players": rating.players,
            "bot": rating.bot,
            "version": rating.version,
            "elo": rating.elo,
            "error": rating.error,
            "games": rating.games,
            "previous": previous or None,
        },
    )


def inert(text: str) -> str:
    """Return users' text on one line, in a form that no chat turns into a mention or a link."""
    visible = (char for char in " ".join(text.split()) if unicodedata.category(char)[0] != "C")
    text = "".join(visible).translate(_INERT)
    text = re.sub(r":(?=\S)", ": ", text)
    return re.sub(f"[{_DOTS}](?=[^\\W\\d])", "\N{MIDDLE DOT}", text)


def _named(tournament: Tournament) -> str:
    title = f" ({inert(tournament.title)})" if tournament.title else ""
    return f"Tournament {tournament.id}{title}"


def _summary(tournament: Tournament) -> dict[str, Any]:
    return {
        "tournament": tournament.id,
        "title": tournament.title,
        "schedule": tournament.schedule or None,
        "players": tournament.players,
        "games_done": tournament.games_done,
        "games_total": tournament.games_total,
    }
