"""A tournament's exports, made line by line: game records as JSON, and tables as CSV."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import chain
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import Message

from arena.client.calls import Client
from arena.client.games import seat_rows
from arena.client.messages import flat_json
from arena.client.tournaments import cross_table_rows, group_name
from arena.common.entrant_names import bot_of
from arena.common.errors import WrongState
from arena.common.records import forfeit_name, record_of
from arena.common.text import escape_controls
from arena.common.text_files import json_line
from arena.rules import record
from arena.tournament.spec import ENDED
from arena.v1.games_pb2 import Game, ListGamesRequest
from arena.v1.tournaments_pb2 import Standing, Tournament

JsonObject = dict[str, Any]

_SEAT_COLUMNS = (
    *("game", "ended", "board", "seat", "bot", "version"),
    *("rank", "fish", "floes", "forfeit", "explanation", "runner"),
)


class CsvTable(StrEnum):
    """The tables that a tournament can be exported as."""

    GAMES = "games"
    STANDINGS = "standings"
    CROSS = "cross"


def records(
    client: Client, id: str, warn: Callable[[str], None] = lambda _: None
) -> Iterator[JsonObject]:
    """Yield the record of each played game of a tournament, oldest first.

    Walkovers and void games are left out. So are games whose replays were trimmed, and `warn` is
    told how many those were.
    """
    return _records(_games(client, id, with_replays=True), warn, " --full has results.")


def ladder_records(client: Client, warn: Callable[[str], None]) -> Iterator[JsonObject]:
    """Yield the record of each game of the ladders, as `records` does for a tournament."""
    request = ListGamesRequest(ladder=True, oldest_first=True, with_replays=True, with_notes=True)
    pages = client.pages(client.games.ListGames, request)
    return _records((game for page in pages for game in page.games), warn, "")


def _records(
    games: Iterable[Game], warn: Callable[[str], None], advice: str
) -> Iterator[JsonObject]:
    trimmed = 0
    for game in games:
        if game.walkover or game.HasField("void_reason"):
            continue
        if game.HasField("replay"):
            yield record.to_json(record_of(game))
        else:
            trimmed += 1
    if trimmed:
        warn(f"{trimmed} games are left out: their replays were trimmed.{advice}")


def full(client: Client, tournament: Tournament) -> Iterator[JsonObject]:
    """Return the lines of a full export, which holds all that `arena verify` can check.

    Raises WrongState until the tournament has ended, because its seed is secret until then.
    """
    id = tournament.id
    if tournament.state not in ENDED:
        raise WrongState(f"--full needs the seed, which is secret until tournament {id} ends.")
    return _full(tournament, _games(client, id, with_replays=True))


def table(client: Client, tournament: Tournament, which: CsvTable) -> Iterator[str]:
    """Yield one of a tournament's tables as CSV: a byte-order mark, and then its lines."""
    yield "\ufeff"  # the byte-order mark tells spreadsheets that this is UTF-8
    if which is CsvTable.GAMES:
        found = _games(client, tournament.id, with_replays=False)
        counted = (game for game in found if not game.HasField("void_reason"))
        yield from csv_lines((row for game in counted for row in seat_rows(game)), _SEAT_COLUMNS)
    elif which is CsvTable.STANDINGS:
        columns = ["place", "bot", "author", "title", "group", "withdrawn"]
        columns += [key for key in flat_json(Standing()) if key not in columns]
        columns.append("disqualified")
        yield from csv_lines(_standing_rows(client, tournament), columns)
    else:
        rows = cross_table_rows(client, tournament)
        against = [f"v {row['bot']}" for row in rows]
        cells = (row | dict(zip(against, row["scores"], strict=True)) for row in rows)
        yield from csv_lines(cells, ["place", "bot", *against])


def json_lines(lines: Iterable[JsonObject]) -> Iterator[str]:
    """Return each object as one line of compact JSON, with its line end."""
    return map(json_line, lines)


def csv_lines(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> Iterator[str]:
    """Return a line of headings, and then a CSV line with these columns for each row."""
    return map(csv_line, chain([columns], ([row[key] for key in columns] for row in rows)))


def csv_line(cells: Iterable[object]) -> str:
    """Return a line of CSV. Text is escaped, so that a spreadsheet does not run it as a formula."""
    csv.writer(line := io.StringIO()).writerow(map(_csv_cell, cells))
    return line.getvalue()


def _games(client: Client, id: str, with_replays: bool) -> Iterator[Game]:
    request = ListGamesRequest(
        tournament_id=id, oldest_first=True, with_replays=with_replays, with_notes=with_replays
    )
    return (game for page in client.pages(client.games.ListGames, request) for game in page.games)


def _full(tournament: Tournament, games: Iterable[Game]) -> Iterator[JsonObject]:
    """Yield a full export's lines.

    Those with a `kind` hold API messages in protobuf's JSON form.
    """
    head = _tagged_json("tournament", tournament)
    outcome = {key: head.pop(key, []) for key in ("standings", "groups")}
    yield head
    for game in games:
        if game.HasField("void_reason"):
            yield _tagged_json("void", game)
        elif not game.HasField("replay"):
            yield _tagged_json("walkover" if game.walkover else "trimmed", game)
        else:
            forfeits = [forfeit_name(result) for result in game.results]
            line = record.to_json(record_of(game)) | {"number": game.number, "forfeits": forfeits}
            yield line | ({"entrants": list(game.entrants)} if game.entrants else {})
    yield {"kind": "standings", **outcome}


def _tagged_json(kind: str, message: Message) -> JsonObject:
    return {"kind": kind, **json_format.MessageToDict(message, preserving_proto_field_name=True)}


def _standing_rows(client: Client, tournament: Tournament) -> Iterator[dict[str, Any]]:
    bots = {bot.name: bot for bot in client.all_bots()}
    group_of = {
        standing.bot: group_name(number)
        for number, group in enumerate(tournament.groups)
        for standing in group.standings
    }
    for standing in tournament.standings:
        bot = bots[bot_of(standing.bot)]
        yield flat_json(standing) | {
            "author": tournament.authors.get(bot.name, bot.author),
            "title": bot.title,
            "group": group_of.get(standing.bot),
            "withdrawn": "yes" if standing.bot in tournament.withdrawn_bots else "no",
            "disqualified": tournament.disqualified_bots.get(standing.bot),
        }


def _csv_cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.4f}".rstrip("0").rstrip(".")
    if not isinstance(value, str):
        return value
    text = escape_controls(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
