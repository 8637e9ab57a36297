"""Showing a tournament, to people and to scripts."""

from collections.abc import Iterable, Sequence
from string import ascii_uppercase
from typing import Any

from arena.cli.output import fields, moment, print_table, say
from arena.client.calls import Client
from arena.text import duration, roughly
from arena.v1 import tournaments_pb2 as pb


def as_json(tournament: pb.Tournament) -> dict[str, Any]:
    state = pb.TournamentState.Name(tournament.state).removeprefix("TOURNAMENT_STATE_").lower()
    return {
        "id": tournament.id,
        "state": state if tournament.state else "dry_run",
        **terms_json(tournament),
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
        "created": moment(tournament.create_time),
        "ended": moment(tournament.end_time),
        "standings": [fields(line) for line in tournament.standings],
        "groups": [[fields(line) for line in group.standings] for group in tournament.groups],
        "matches": [fields(match) for match in tournament.matches],
    }


def terms_json(tournament: pb.Tournament) -> dict[str, Any]:
    format = tournament.WhichOneof("format") or "round_robin"
    return {
        "title": tournament.title,
        "bots": list(tournament.bots),
        "tag": tournament.tag or None,
        "format": {"name": format, **fields(getattr(tournament, format))},
        "players": tournament.players,
        "boards": tournament.boards,
        "move_time_ms": tournament.time_control.move_time_ms,
        "bank_ms": tournament.time_control.bank_ms,
        "patience_ms": tournament.patience_ms,
        "unrated": tournament.unrated,
        "games_at_once": tournament.games_at_once,
        "finish_within_ms": tournament.finish_within_ms,
    }


def print_forecast(tournament: pb.Tournament) -> None:
    move_time = duration(tournament.time_control.move_time_ms)
    say(
        f"{len(tournament.bots)} bots play {tournament.games_total:,} games at {move_time} a move, "
        f"which takes {roughly(tournament.longest_ms)} at most."
    )


def print_tournament(tournament: pb.Tournament) -> None:
    shown = as_json(tournament)
    title = f" ({tournament.title})" if tournament.title else ""
    done = f"{tournament.games_done:,} of {tournament.games_total:,} games"
    say(f"Tournament {tournament.id}{title}: {shown['state']}, {done}")
    terms = [
        f"Tables of {tournament.players}",
        f"{tournament.boards} board{'s' * (tournament.boards > 1)}",
        f"{duration(shown['move_time_ms'])} a move",
        f"a bank of {duration(shown['bank_ms'])}" if shown["bank_ms"] else "",
        "unrated" if tournament.unrated else "",
    ]
    say(", ".join(filter(None, terms)))
    say(f"Seed hash {tournament.seed_hash}")
    if tournament.seed_salt:
        say(f"Seed {tournament.seed}, salt {tournament.seed_salt}")
    if tournament.withdrawn_bots:
        say(f"Withdrawn: {', '.join(tournament.withdrawn_bots)}.")
    if tournament.absent_bots:
        say(absences(tournament))
    for number, group in enumerate(shown["groups"]):
        say()
        say(f"Group {group_name(number)}")
        _print_standings(group)
    if tournament.matches:
        say()
        say("Knockout")
        print_table(list(_match_rows(tournament.matches)), ("round", "match", "score", "winner"))
    if not tournament.groups:
        say()
        _print_standings(shown["standings"])


def group_name(number: int) -> str:
    return ascii_uppercase[number] if number < len(ascii_uppercase) else str(number + 1)


def absences(tournament: pb.Tournament) -> str:
    absent = tournament.absent_bots
    more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
    return f"Not online to play: {', '.join(absent[:5])}{more}." if absent else ""


def cross_table(client: Client, tournament: pb.Tournament) -> list[dict[str, Any]]:
    """Rows and columns in the order of the standings. A cell is None where two have not met."""
    request = pb.GetCrossTableRequest(id=tournament.id)
    pages = client.pages(client.tournaments.GetCrossTable, request)
    rows = {row.bot: row for page in pages for row in page.rows}
    column = {bot: number for number, bot in enumerate(tournament.bots)}
    order = [column[line.bot] for line in tournament.standings]
    return [
        {
            "place": line.place,
            "bot": line.bot,
            "scores": [row.scores[n] if row.games[n] else None for n in order],
            "games": [row.games[n] for n in order],
        }
        for line in tournament.standings
        for row in [rows[line.bot]]
    ]


def _print_standings(rows: Sequence[dict[str, Any]]) -> None:
    columns = ["place", "bot", "version", "points", "games"]
    columns += [key for key in ("forfeits", "no_shows") if any(row[key] for row in rows)]
    rates = {round(row["points"] / (row["games"] or 1), 9) for row in rows}
    if len(rates) < len(rows) and any(row["games"] for row in rows):
        columns += ["among_tied", "SB"]
    short = [r | {"among_tied": r["points_among_tied"], "SB": r["sonneborn_berger"]} for r in rows]
    print_table(short, columns)


def _match_rows(matches: Sequence[pb.Match]) -> Iterable[dict[str, str]]:
    rounds = sum(match.round == 1 for match in matches).bit_length()
    titles = {0: "Final", 1: "Semi-final", 2: "Quarter-final"}
    for match in matches:
        score = " : ".join(f"{points:g}" for points in match.points)
        yield {
            "round": titles.get(rounds - match.round, f"Round {match.round}"),
            "match": " v ".join(match.bots),
            "score": score if len(match.bots) == 2 else "bye",
            "winner": match.advancing_bot + " (by group result)" * match.by_group_result,
        }
