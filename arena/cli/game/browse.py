"""`arena game`."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

import typer

from arena.cli import options
from arena.cli.game.watch import Screen
from arena.cli.options import Json, Limit, expand
from arena.cli.output import print_json, print_list, print_table, say
from arena.client.calls import Client
from arena.client.connection import Connection
from arena.client.reports import iso_time, seat_rows
from arena.common.errors import Invalid, NotFound
from arena.common.records import forfeit_name, record_of
from arena.rules import record
from arena.rules.drawing import draw
from arena.v1.games_pb2 import (
    Game,
    GetGameRequest,
    ListGamesRequest,
    ListRunningGamesRequest,
    VoidGameRequest,
    WatchGameRequest,
)

app = options.group("Look at, watch, review or rerun games, or void one.")

GameId = Annotated[str, typer.Argument(metavar="ID", help="From `arena game list`.")]


@app.command("list")
@expand
def list_(
    connection: Connection,
    tournament: Annotated[str, typer.Option(help="Only this tournament's.", metavar="ID")] = "",
    bot: Annotated[str, typer.Option(help="Only this bot's.", metavar="NAME")] = "",
    running: Annotated[bool, typer.Option("--running", help="Those being played now.")] = False,
    limit: Limit = 50,
    json: Json = False,
) -> None:
    """List games, newest first."""
    request = ListGamesRequest(tournament_id=tournament, bot=bot)
    with connection.reader() as client:
        found = (g for page in client.pages(client.games.ListGames, request) for g in page.games)
        chosen = _running(client, tournament, bot) if running else found
        rows = [_summary(game) for game in islice(chosen, limit or None)]
    if running:
        print_list(rows, json, ("id", "tournament", "bots"), "No game is being played.")
        return
    columns = ["id", "tournament", "bots", "fish", "ranks", "ended"]
    columns += ["void"] if any(row["void"] for row in rows) else []
    if not json:
        for row in rows:
            seats = zip(row["bots"], row["forfeits"], strict=True)
            row["bots"] = [f"{name} ({kind})" if kind else name for name, kind in seats]
    print_list(rows, json, columns, "No games yet.")


@app.command()
@expand
def show(
    id: GameId,
    connection: Connection,
    ply: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Draw the board after this ply; 0 is the start."),
    ] = None,
    json: Json = False,
) -> None:
    """Show a game's result and plies, and the board at any ply."""
    with connection.reader() as client:
        game = client.call(client.games.GetGame, GetGameRequest(id=id)).game
    shown = _details(game)
    drawing = None
    if game.HasField("replay") or ply is not None:
        played = record_of(game)
        if ply is not None and ply > len(played.plies):
            raise Invalid(f"Game {id} has only {len(played.plies)} plies.")
        drawing = draw(list(record.positions(played))[-1 if ply is None else ply])
    if json:
        print_json(shown)
        return

    say(f"Game {game.id} of tournament {game.tournament_id}, ended {shown['ended']}")
    if shown["void"]:
        say(f"It is void, and counts for nothing. {game.void_reason}".strip())
    say()
    _print_result(game)
    say()
    if drawing is None:
        say("A walkover: nothing was played." if game.walkover else "Its replay was trimmed.")
        return
    rows = [
        {"ply": n, "bot": game.bots[p["seat"]], "action": p.get("forfeit"), **p}
        for n, p in enumerate(shown["plies"], 1)
        if ply in (None, n)
    ]
    if rows:
        extras = [key for key in ("credited_ms", "note") if any(row[key] for row in rows)]
        print_table(rows, ["ply", "bot", "action", "ms", *extras])
        say()
    print(drawing)


@app.command()
@expand
def watch(
    connection: Connection,
    id: Annotated[
        str, typer.Argument(metavar="[ID]", help="Default: the one that has run longest.")
    ] = "",
    tournament: Annotated[str, typer.Option(help="One of this tournament.", metavar="ID")] = "",
    bot: Annotated[str, typer.Option(help="One of this bot's.", metavar="NAME")] = "",
    json: Annotated[
        bool, typer.Option("--json", help="Print only its end, as `show` does.")
    ] = False,
) -> None:
    """Follow a game as it is played."""
    if id and (tournament or bot):
        raise options.UsageError("Name a game, or choose one with --tournament or --bot.")
    with connection.reader() as client:
        if not (id := id or next(_running(client, tournament, bot), Game()).id):
            raise NotFound("No such game is being played. `arena game list` has finished ones.")
        screen = Screen()
        with client.translating():
            for update in client.games.WatchGame(WatchGameRequest(id=id), metadata=client.metadata):
                if not json:
                    screen.show(update.game)
    if json:
        print_json(_details(update.game))
    else:
        say()
        _print_result(update.game)


@app.command()
@expand
def void(
    id: GameId,
    connection: Connection,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for everyone to read.")] = "",
    force: Annotated[
        bool, typer.Option("--force", help="Void it even if a version that played is offline.")
    ] = False,
    json: Json = False,
) -> None:
    """Strike a game and replay it. Standings and ratings follow."""
    with connection.client() as client:
        game = client.call(
            client.games.VoidGame, VoidGameRequest(id=id, reason=reason, force=force)
        ).game
    if json:
        print_json(_summary(game))
    else:
        say(f"Game {id} is void. It is played again, unless its tournament was cancelled.")


def _running(client: Client, tournament: str, bot: str) -> Iterator[Game]:
    request = ListRunningGamesRequest(tournament_id=tournament, bot=bot)
    return (g for page in client.pages(client.games.ListRunningGames, request) for g in page.games)


def _print_result(game: Game) -> None:
    print_table(seat_rows(game), ("seat", "bot", "version", "rank", "fish", "floes"))
    for bot, result in zip(game.bots, game.results, strict=True):
        if result.explanation:
            say(f"{bot} forfeited ({forfeit_name(result)}). {result.explanation}")


def _details(game: Game) -> dict[str, Any]:
    shown = _summary(game)
    if game.HasField("replay"):
        shown |= record.to_json(record_of(game))
        for number, entry in enumerate(shown["plies"]):
            entry["credited_ms"] = game.replay.credited_ms.get(number, 0)
            entry["note"] = game.notes.get(number, "")
    return shown


def _summary(game: Game) -> dict[str, Any]:
    return {
        "id": game.id,
        "tournament": game.tournament_id,
        "players": len(game.bots),
        "bots": list(game.bots),
        "versions": list(game.versions),
        "fish": [result.fish for result in game.results],
        "floes": [result.floes for result in game.results],
        "ranks": [result.rank for result in game.results],
        "forfeits": [forfeit_name(result) for result in game.results],
        "explanations": [result.explanation for result in game.results],
        "walkover": game.walkover,
        "unrated": game.unrated,
        "void": game.HasField("void_reason"),
        "void_reason": game.void_reason,
        "ended": iso_time(game.end_time),
    }
