"""A tournament as text for people: its settings, standings, latest round and knockout matches."""

from collections.abc import Iterable, Sequence
from typing import Any

from arena.cli.output import print_table, say
from arena.client.tournaments import group_name, level_match_decider, tournament_json
from arena.common.text import duration, rough_duration
from arena.tournament.rounds import round_name
from arena.tournament.spec import ENDED
from arena.v1 import tournaments_pb2 as pb


def forecast(tournament: pb.Tournament) -> str:
    """Return a sentence on how many games a tournament will have, and how long they can take."""
    move_time = duration(tournament.time_control.move_time_ms)
    return (
        f"{len(tournament.bots)} bots play {tournament.games_total:,} games at {move_time} a move, "
        f"which takes {rough_duration(tournament.longest_ms)} at most."
    )


def print_forecast(tournament: pb.Tournament) -> None:
    """Print the forecast, and the entrants that would be no-shows."""
    say(forecast(tournament))
    _print_without_version(tournament)


def print_tournament(tournament: pb.Tournament) -> None:
    """Print a tournament's state and settings, and its standings, groups and knockout."""
    shown, swiss = tournament_json(tournament), tournament.HasField("swiss")
    title = f" ({tournament.title})" if tournament.title else ""
    done = f"{tournament.games_done:,} of {tournament.games_total:,} games"
    say(f"Tournament {tournament.id}{title}: {shown['state']}, {done}")
    settings = [
        f"Swiss with {tournament.swiss.rounds} round{'s' * (tournament.swiss.rounds > 1)}" * swiss,
        f"tables of {tournament.players}",
        f"{tournament.boards} board{'s' * (tournament.boards > 1)}",
        f"{duration(shown['move_time_ms'])} a move",
        f"a bank of {duration(shown['bank_ms'])}" if shown["bank_ms"] else "",
        "unrated" if tournament.unrated else "",
        "hidden" if tournament.hidden else "",
    ]
    say(", ".join(filter(None, settings)).capitalize())
    say(f"Seed hash {tournament.seed_hash}")
    if tournament.seed_salt:
        say(f"Seed {tournament.seed}, salt {tournament.seed_salt}")
    if gone := [b for b in tournament.withdrawn_bots if b not in tournament.disqualified_bots]:
        say(f"Withdrawn: {', '.join(gone)}.")
    for bot, reason in shown["disqualified_bots"].items():
        say(f"{bot} is disqualified: {reason}")
    _print_without_version(tournament)
    if tournament.waiting_for:
        say(tournament.waiting_for)
    if tournament.rounds and tournament.state not in ENDED and not tournament.matches:
        say()
        say(f"Round {len(tournament.rounds)} of {tournament.swiss.rounds}")
        _print_round(shown["rounds"][-1])
    for number, group in enumerate(shown["groups"]):
        say()
        say("Swiss rounds" if swiss else f"Group {group_name(number)}")
        _print_standings(group, swiss)
    if tournament.matches:
        say()
        say("Knockout")
        print_table(list(_match_rows(tournament)), ("round", "match", "score", "winner"))
    if not tournament.groups:
        say()
        _print_standings(shown["standings"], swiss)


def _print_without_version(tournament: pb.Tournament) -> None:
    if bots := tournament.bots_without_version:
        say(f"No-shows, for lack of a submitted version: {', '.join(bots)}.")


def _print_standings(rows: Sequence[dict[str, Any]], swiss: bool) -> None:
    columns = ["place", "bot", "version", "points", "games"]
    columns += [key for key in ("byes", "forfeits", "no_shows") if any(row[key] for row in rows)]
    if swiss:
        columns.append("buchholz")
        merits: set[object] = {(round(row["points"], 9), row["buchholz"]) for row in rows}
    else:
        merits = {round(row["points"] / (row["games"] or 1), 9) for row in rows}
    if len(merits) < len(rows) and any(row["games"] for row in rows):
        columns += ["among_tied", "SB"]
    short = [r | {"among_tied": r["points_among_tied"], "SB": r["sonneborn_berger"]} for r in rows]
    print_table(short, columns)


def _print_round(swiss_round: dict[str, Any]) -> None:
    rows = [
        {"table": number, "bots": " v ".join(table["bots"]), "score": _score(table["points"])}
        for number, table in enumerate(swiss_round["tables"], 1)
    ]
    print_table(rows, ("table", "bots", "score"))
    if swiss_round["byes"]:
        say(f"Bye: {', '.join(swiss_round['byes'])}.")


def _score(points: Iterable[float]) -> str:
    return " : ".join(f"{round(each, 2):g}" for each in points)


def _match_rows(tournament: pb.Tournament) -> Iterable[dict[str, str]]:
    matches, decider = tournament.matches, f" (by {level_match_decider(tournament)})"
    rounds = sum(match.round == 1 for match in matches).bit_length()
    for match in matches:
        yield {
            "round": round_name(match.round, rounds),
            "match": " v ".join(match.bots),
            "score": _score(match.points) if len(match.bots) == 2 else "bye",
            "winner": match.advancing_bot + decider * match.by_group_result,
        }
