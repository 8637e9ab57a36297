"""Creating and looking up tournaments, their JSON shapes, and the names of groups and rounds."""

import uuid
from string import ascii_uppercase
from typing import Any

from arena.client.calls import Client
from arena.client.messages import flat_json, iso_time
from arena.v1 import tournaments_pb2 as pb


def state_name(tournament: pb.Tournament) -> str:
    """Return a tournament's state as a lower-case word, such as "running"."""
    return pb.TournamentState.Name(tournament.state).removeprefix("TOURNAMENT_STATE_").lower()


def tournament_json(tournament: pb.Tournament) -> dict[str, Any]:
    """Return a tournament as JSON values: its settings, its progress and its results."""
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
        "waiting_for": tournament.waiting_for,
        "held_games": [flat_json(game) for game in tournament.held_games],
        "withdrawn_bots": list(tournament.withdrawn_bots),
        "bots_without_version": list(tournament.bots_without_version),
        "disqualified_bots": dict(sorted(tournament.disqualified_bots.items())),
        "created": iso_time(tournament.create_time),
        "ended": iso_time(tournament.end_time),
        "standings": [flat_json(standing) for standing in tournament.standings],
        "groups": [
            [flat_json(standing) for standing in group.standings] for group in tournament.groups
        ],
        "matches": [flat_json(match) for match in tournament.matches],
        "rounds": [round_json(tournament, each) for each in tournament.rounds],
    }


def round_json(tournament: pb.Tournament, swiss_round: pb.SwissRound) -> dict[str, Any]:
    """Return a Swiss round as JSON values: the bots and points at each table, and the byes."""
    names, size = list(tournament.bots), tournament.players
    bots, points = [names[entrant] for entrant in swiss_round.seated], list(swiss_round.points)
    return {
        "tables": [
            {"bots": bots[first : first + size], "points": points[first : first + size]}
            for first in range(0, len(bots), size)
        ],
        "byes": [names[entrant] for entrant in swiss_round.byes],
    }


def spec_json(tournament: pb.Tournament) -> dict[str, Any]:
    """Return what the organiser chose for a tournament, as JSON values."""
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
        "hidden": tournament.hidden,
        "hosted_only": tournament.hosted_only,
        "versions_as_of": iso_time(tournament.versions_as_of),
        "games_at_once": tournament.games_at_once,
        "finish_within_ms": tournament.finish_within_ms,
    }


def group_name(number: int) -> str:
    """Return the name of the group with this index: A to Z, and from then on 27, 28 and so on."""
    return ascii_uppercase[number] if number < len(ascii_uppercase) else str(number + 1)


def level_match_decider(tournament: pb.Tournament) -> str:
    """Return the words for what decides a knockout match that stays level."""
    return "Swiss result" if tournament.HasField("swiss") else "group result"


def cross_table_rows(client: Client, tournament: pb.Tournament) -> list[dict[str, Any]]:
    """Return each entrant's points and games against each other one, in order of standing.

    A score is None where two have not met.
    """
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


def create_tournament(client: Client, spec: pb.Tournament, dry_run: bool = False) -> pb.Tournament:
    """Start a tournament and return it.

    A dry run only checks it and returns its forecast, with no id.
    """
    request_id = uuid.uuid4().hex
    request = pb.CreateTournamentRequest(
        tournament=spec, request_id=request_id, validate_only=dry_run
    )
    return client.call(client.tournaments.CreateTournament, request).tournament


def get_tournament(client: Client, id: str) -> pb.Tournament:
    """Return the tournament with this id and its standings, or raise NotFound."""
    return client.call(client.tournaments.GetTournament, pb.GetTournamentRequest(id=id)).tournament
