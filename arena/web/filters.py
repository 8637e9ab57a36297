"""The templates' filters, which put numbers, times and results into words."""

import re
import time
from collections.abc import Callable
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp
from markupsafe import Markup, escape

from arena.client.ladders import conclusion_name
from arena.client.messages import iso_time
from arena.client.replays import action_name
from arena.client.tournaments import group_name, state_name
from arena.common.entrant_names import bot_of
from arena.common.records import forfeit_name
from arena.common.text import duration, escape_controls, rough_duration
from arena.competition.recent_form import game_points
from arena.v1.game_pb2 import SeatResult, TimeControl
from arena.v1.games_pb2 import Game
from arena.v1.submissions_pb2 import Submission, SubmissionState
from arena.v1.tournaments_pb2 import Tournament
from arena.web.board import turn_frame

_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def number(value: float, places: int = 2) -> str:
    """Return a number with commas between thousands, and at most this many decimal places."""
    return f"{value:,.{places}f}".rstrip("0").rstrip(".") if places else f"{value:,.0f}"


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 board" or "1,200 games"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def when(stamp: Timestamp) -> Markup:
    """Return a <time> element that says how far off a time is, such as "3 hours ago"."""
    ahead = stamp.seconds - time.time()
    text = "in a moment" if ahead > 0 else "just now"
    for unit, seconds in _UNITS:
        if abs(ahead) >= seconds:
            span = counted(round(abs(ahead) / seconds), unit)
            text = f"in {span}" if ahead > 0 else f"{span} ago"
            break
    return Markup('<time datetime="{0}" title="{0}">{1}</time>').format(iso_time(stamp), text)


def utc(stamp: Timestamp) -> str:
    """Return a time in UTC, such as "2030-06-01 14:00:59"."""
    return f"{stamp.ToDatetime():%Y-%m-%d %H:%M:%S}"


def with_code(text: str) -> Markup:
    """Return a message as HTML, with whatever stands between backticks marked as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(escape_controls(text)))))


def lines(text: str) -> Markup:
    """Return what a bot has printed as HTML for a <pre>, which keeps its lines and tabs."""
    return escape(re.sub(r"[^\n\t]+", lambda part: escape_controls(part[0]), text))


def trial_state(submission: Submission) -> str:
    """Return where a submission's trial stands: "pending", "passed" or "failed"."""
    return SubmissionState.Name(submission.state).removeprefix("SUBMISSION_STATE_").lower()


def clock(control: TimeControl) -> str:
    """Return a time control in words, or "" if the move time has not been picked yet."""
    bank = f" and a bank of {duration(control.bank_ms)}" if control.bank_ms else ""
    return f"{duration(control.move_time_ms)} a move{bank}" if control.move_time_ms else ""


def spec_summary(tournament: Tournament) -> str:
    """Return a tournament's format and settings in one line, which wraps only between them."""
    parts = (
        (tournament.WhichOneof("format") or "round_robin").replace("_", " ").capitalize(),
        counted(len(tournament.bots), "bot") if tournament.bots else "",
        f"tables of {tournament.players}",
        counted(tournament.boards, "board"),
        clock(tournament.time_control),
        "hosted only" if tournament.hosted_only else "",
        "unrated" if tournament.unrated else "",
        "hidden" if tournament.hidden else "",
    )
    return " · ".join(part.replace(" ", "\N{NO-BREAK SPACE}") for part in parts if part)


def outcome(game: Game) -> str:
    """Return a finished game's result in words, such as "ada wins by 3 fish"."""
    has_twins = len(set(game.bots)) < len(game.bots)
    names = map("@".join, zip(game.bots, game.versions, strict=True)) if has_twins else game.bots
    seats = zip(names, game.results, strict=True)
    best = [bot for bot, result in seats if result.rank == 1 and not forfeit_name(result)]
    if len(best) != 1:
        return f"{' and '.join(best)} draw" if best else "Nobody came"
    if sum(not forfeit_name(result) for result in game.results) == 1:
        return f"{best[0]} wins by {'walkover' if game.walkover else 'forfeit'}"
    first, second = sorted(game.results, key=lambda result: result.rank)[:2]
    lead = first.fish - second.fish
    how = f"by {lead} fish" if lead else f"on floes, {first.floes} to {second.floes}"
    return f"{best[0]} wins {how}"


def points(game: Game, bot: str, version: str | None) -> list[float]:
    """Return the points that a bot or one version of it took from a game, unless it sat twice."""
    ranks, seats = [result.rank for result in game.results], range(len(game.bots))
    own = [n for n in seats if bot.lower() in (game.bots[n], *game.entrants[n : n + 1])]
    own = [n for n in own if version in (None, game.versions[n])]
    return [game_points(ranks[own[0]], ranks)] if len(own) == 1 else []


def ordinal(rank: int) -> str:
    """Return a rank at a table in short, such as "2nd"."""
    return ("1st", "2nd", "3rd", "4th")[rank - 1]


def forfeit(result: SeatResult) -> str:
    """Return the kind of a seat's forfeit, such as "no-show", or "" if it did not forfeit."""
    return (forfeit_name(result) or "").replace("_", "-")


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (
        *(
            number,
            counted,
            when,
            with_code,
            state_name,
            clock,
            spec_summary,
            outcome,
            points,
            forfeit,
        ),
        *(utc, lines, ordinal, trial_state, turn_frame, action_name),
        *(duration, rough_duration, conclusion_name, group_name, bot_of),
    )
}
