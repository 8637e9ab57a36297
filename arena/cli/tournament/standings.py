"""A tournament as text for people: its settings, standings and knockout matches."""

from collections.abc import Iterable, Sequence
from typing import Any

from arena.cli.output import print_table, say
from arena.client.tournaments import group_name, round_name, tournament_json
from arena.common.text import duration, rough_duration
from arena.v1 import tournaments_pb2 as pb


def print_forecast(tournament: pb.Tournament) -> None:
    """Print how many games a tournament will have, and how long they can take."""
    move_time = duration(tournament.time_control.move_time_ms)
    say(
        f"{len(tournament.bots)} bots play {tournament.games_total:,} games at {move_time} a move, "
        f"which takes {rough_duration(tournament.longest_ms)} at most."
    )


def print_tournament(tournament: pb.Tournament) -> None:
    """Print a tournament's state and settings, and its standings, groups and knockout."""
    shown = tournament_json(tournament)
    title = f" ({tournament.title})" if tournament.title else ""
    done = f"{tournament.games_done:,} of {tournament.games_total:,} games"
    say(f"Tournament {tournament.id}{title}: {shown['state']}, {done}")
    settings = [
        f"Tables of {tournament.players}",
        f"{tournament.boards} board{'s' * (tournament.boards > 1)}",
        f"{duration(shown['move_time_ms'])} a move",
        f"a bank of {duration(shown['bank_ms'])}" if shown["bank_ms"] else "",
        "unrated" if tournament.unrated else "",
    ]
    say(", ".join(filter(None, settings)))
    say(f"Seed hash {tournament.seed_hash}")
    if tournament.seed_salt:
        say(f"Seed {tournament.seed}, salt {tournament.seed_salt}")
    if tournament.withdrawn_bots:
        say(f"Withdrawn: {', '.join(tournament.withdrawn_bots)}.")
    if tournament.waiting_for:
        say(tournament.waiting_for)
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
    for match in matches:
        score = " : ".join(f"{points:g}" for points in match.points)
        yield {
            "round": round_name(match.round, rounds),
            "match": " v ".join(match.bots),
            "score": score if len(match.bots) == 2 else "bye",
            "winner": match.advancing_bot + " (by group result)" * match.by_group_result,
        }
