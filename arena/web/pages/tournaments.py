"""The pages /tournaments and /tournaments/ID."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from arena.client.calls import Client
from arena.client.tournaments import get_tournament, level_match_decider, round_json
from arena.common.errors import NotFound
from arena.competition.pairing import SEAT_ORDERS
from arena.tournament.rounds import round_name
from arena.tournament.spec import ENDED
from arena.v1 import tournaments_pb2 as pb
from arena.v1.games_pb2 import ListRunningGamesRequest
from arena.v1.schedules_pb2 import ListSchedulesRequest, Schedule
from arena.web.board import snapshot
from arena.web.page import Page, PageContext

_WHOLE, _PART = 40, 20  # entrants that fit on one page, and on each of several
_GROUPS = 8

CrossTableCell = tuple[float, int]  # points taken, and games


def tournaments(context: PageContext) -> Page:
    """Return the lists of running, planned and ended tournaments."""
    client = context.client
    request = pb.ListTournamentsRequest(page_token=context.query.get("from", ""))
    found = client.call(client.tournaments.ListTournaments, request)
    unfinished = pb.ListTournamentsRequest(unfinished=True)
    running = client.call(client.tournaments.ListTournaments, unfinished).tournaments
    pages = client.pages(client.schedules.ListSchedules, ListSchedulesRequest())
    planned = [s for page in pages for s in page.schedules if _is_planned(s) or _was_skipped(s)]
    planned.sort(key=lambda s: (not s.next_run_time.seconds, s.next_run_time.seconds))
    ended = [each for each in found.tournaments if each.state in ENDED]
    values = {
        "running": list(running),
        "ended": context.token_slice(ended, found.next_page_token),
        "planned": context.slice(planned, 10),
    }
    return Page("tournaments", values)


def _is_planned(schedule: Schedule) -> bool:
    return schedule.paused or bool(schedule.next_run_time.seconds)


def _was_skipped(schedule: Schedule) -> bool:
    return any(run.skip_reason for run in schedule.runs[:1])


def tournament(context: PageContext) -> Page:
    """Return one tournament's page: its standings, cross table, rounds and running games."""
    client = context.client
    shown = get_tournament(client, context.id)
    size = _WHOLE if len(shown.bots) <= _WHOLE else _PART
    standings = list(shown.standings)
    rows, columns = context.slice(standings, size), context.slice(standings, size, "columns")
    playing = ListRunningGamesRequest(tournament_id=shown.id, page_size=4, with_replays=True)
    running = client.call(client.games.ListRunningGames, playing)
    groups = list(enumerate(shown.groups)) if len(shown.groups) > 1 or shown.matches else []
    values = {
        "tournament": shown,
        "ended": shown.state in ENDED,
        "rows": rows,
        "columns": columns,
        "cells": _cells(client, shown, rows.items, columns.items),
        "groups": context.slice(groups, _GROUPS, "groups"),
        "rounds": _rounds(shown.matches),
        "opening_rounds": len(shown.rounds) or 1,
        "tied": _tied(shown),
        "decider": level_match_decider(shown),
        "swiss": _swiss_round(context, shown) if shown.rounds else None,
        "bye_games": shown.boards * len(SEAT_ORDERS[shown.players]),
        "running": [(game, snapshot(game)) for game in running.games],
        "playing": running.total_size,
    }
    return Page("tournament", values, 10 if shown.state in ENDED else 1.5)


def _tied(tournament: pb.Tournament) -> set[str]:
    """Return the entrants whose places in their group, or else overall, went to the tie-breaks."""
    level = defaultdict[object, list[str]](list)
    tables = [group.standings for group in tournament.groups] or [tournament.standings]
    for number, standings in enumerate(tables):
        for line in standings:
            if line.games:
                rate = round(line.points / line.games, 9)
                merit = (
                    (round(line.points, 9), round(line.buchholz, 9)) if tournament.rounds else rate
                )
                level[number, merit].append(line.bot)
    return {bot for bots in level.values() if len(bots) > 1 for bot in bots}


def _cells(
    client: Client,
    tournament: pb.Tournament,
    rows: Sequence[pb.Standing],
    columns: Sequence[pb.Standing],
) -> list[list[CrossTableCell]]:
    place = {bot: number for number, bot in enumerate(tournament.bots)}
    requests = [pb.GetCrossTableRequest(id=tournament.id, page_size=_WHOLE)]
    if len(place) > _WHOLE:
        # The whole table could have millions of cells. A row's token is its place among the bots.
        requests = [
            pb.GetCrossTableRequest(
                id=tournament.id, page_size=1, page_token=str(place[standing.bot])
            )
            for standing in rows
        ]
    pages = (client.call(client.tournaments.GetCrossTable, request) for request in requests)
    found = {row.bot: row for page in pages for row in page.rows}
    wanted = [place[standing.bot] for standing in columns]
    return [[(found[r.bot].scores[n], found[r.bot].games[n]) for n in wanted] for r in rows]


def _swiss_round(context: PageContext, tournament: pb.Tournament) -> dict[str, Any]:
    """Return the Swiss round that the address asks for, by default the latest."""
    paired = len(tournament.rounds)
    if not 1 <= (number := context.number("round", paired)) <= paired:
        raise NotFound(f"Tournament {tournament.id} has no round {number} so far.")
    shown = round_json(tournament, tournament.rounds[number - 1])
    return {
        "number": number,
        "links": [context.link(round=each, tables=None) for each in range(1, paired + 1)],
        "tables": context.slice(shown["tables"], _PART, "tables"),
        "byes": shown["byes"],
    }


def _rounds(matches: Sequence[pb.Match]) -> list[tuple[str, list[pb.Match]]]:
    """Return each knockout round's name and matches. Matches not yet known have no bots."""
    opening = sum(match.round == 1 for match in matches)
    rounds = opening.bit_length()
    return [
        (
            round_name(number, rounds),
            [m for m in matches if m.round == number] or [pb.Match()] * (opening >> number - 1),
        )
        for number in range(1, rounds + 1)
    ]
