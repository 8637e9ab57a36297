"""Tournaments and games as plain values, the same for the command and the pages."""

from string import ascii_uppercase
from typing import Any

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from arena.client.calls import Client
from arena.common.records import forfeit_name
from arena.v1 import tournaments_pb2 as pb
from arena.v1.games_pb2 import Game


def flat_json(message: Message) -> dict[str, Any]:
    """A flat message as JSON values, with every field present."""

    def plain(value: Any) -> Any:
        if isinstance(value, Timestamp):
            return iso_time(value)
        return value if isinstance(value, str | int | float) else list(value)

    return {name: plain(getattr(message, name)) for name in message.DESCRIPTOR.fields_by_name}


def iso_time(time: Timestamp) -> str | None:
    return Timestamp(seconds=time.seconds).ToJsonString() if time.seconds else None


def state_name(tournament: pb.Tournament) -> str:
    return pb.TournamentState.Name(tournament.state).removeprefix("TOURNAMENT_STATE_").lower()


def as_json(tournament: pb.Tournament) -> dict[str, Any]:
    return {
        "id": tournament.id,
        "state": state_name(tournament) if tournament.state else "dry_run",
        **spec_json(tournament),
        "seed": tournament.seed if tournament.HasField("seed") else None,
        "seed_salt": tournament.seed_salt or None,
        "seed_hash": tournament.seed_hash or None,
        "schedule": tournament.schedule or None,
        "owner": tournament.owner or None,
        "games_total": tournament.games_total,
        "games_done": tournament.games_done,
        "longest_ms": tournament.longest_ms,
        "absent_bots": list(tournament.absent_bots),
        "withdrawn_bots": list(tournament.withdrawn_bots),
        "created": iso_time(tournament.create_time),
        "ended": iso_time(tournament.end_time),
        "standings": [flat_json(standing) for standing in tournament.standings],
        "groups": [
            [flat_json(standing) for standing in group.standings] for group in tournament.groups
        ],
        "matches": [flat_json(match) for match in tournament.matches],
    }


def spec_json(tournament: pb.Tournament) -> dict[str, Any]:
    format = tournament.WhichOneof("format") or "round_robin"
    return {
        "title": tournament.title,
        "bots": list(tournament.bots),
        "tag": tournament.tag or None,
        "format": {"name": format, **flat_json(getattr(tournament, format))},
        "players": tournament.players,
        "boards": tournament.boards,
        "move_time_ms": tournament.time_control.move_time_ms,
        "bank_ms": tournament.time_control.bank_ms,
        "patience_ms": tournament.patience_ms,
        "unrated": tournament.unrated,
        "hosted_only": tournament.hosted_only,
        "versions_as_of": iso_time(tournament.versions_as_of),
        "games_at_once": tournament.games_at_once,
        "finish_within_ms": tournament.finish_within_ms,
    }


def group_name(number: int) -> str:
    return ascii_uppercase[number] if number < len(ascii_uppercase) else str(number + 1)


def round_name(number: int, rounds: int) -> str:
    return {0: "Final", 1: "Semi-final", 2: "Quarter-final"}.get(rounds - number, f"Round {number}")


def cross_table(client: Client, tournament: pb.Tournament) -> list[dict[str, Any]]:
    """Rows and columns in the order of the standings. A cell is None where two have not met."""
    request = pb.GetCrossTableRequest(id=tournament.id)
    pages = client.pages(client.tournaments.GetCrossTable, request)
    rows = {row.bot: row for page in pages for row in page.rows}
    column = {bot: number for number, bot in enumerate(tournament.bots)}
    order = [column[standing.bot] for standing in tournament.standings]
    return [
        {
            "place": standing.place,
            "bot": standing.bot,
            "scores": [row.scores[n] if row.games[n] else None for n in order],
            "games": [row.games[n] for n in order],
        }
        for standing in tournament.standings
        for row in [rows[standing.bot]]
    ]


def seat_rows(game: Game) -> list[dict[str, Any]]:
    return [
        {
            "game": game.id,
            "ended": iso_time(game.end_time),
            "board": game.board_number,
            "seat": seat,
            "bot": game.bots[seat],
            "version": game.versions[seat],
            "rank": result.rank,
            "fish": result.fish,
            "floes": result.floes,
            "forfeit": forfeit_name(result),
            "explanation": result.explanation,
        }
        for seat, result in enumerate(game.results)
    ]
