"""`arena game list` and `show`."""

from itertools import islice
from typing import Annotated

import typer

from arena.cli.game.past_game import GameArgument, GameInFile, fetch_game
from arena.cli.options import Json, Limit, expand
from arena.cli.output import print_json, print_list, print_table, say
from arena.client.connection import Connection
from arena.client.game_filters import game_filter
from arena.client.games import (
    game_json,
    game_summary_json,
    origin,
    running_games,
    seat_rows,
)
from arena.common.errors import Invalid
from arena.common.records import forfeit_name, record_of
from arena.rules import record
from arena.rules.drawing import draw
from arena.v1.games_pb2 import (
    Game,
    ListGamesRequest,
)


@expand
def list_(
    connection: Connection,
    tournament: Annotated[str, typer.Option(help="Only this tournament's.", metavar="ID")] = "",
    bot: Annotated[
        str,
        typer.Option(help="Only this bot's, or with NAME@VERSION one version's.", metavar="NAME"),
    ] = "",
    opponent: Annotated[
        str, typer.Option(help="Only against this bot or NAME@VERSION.", metavar="NAME")
    ] = "",
    players: Annotated[
        int | None, typer.Option(min=2, max=4, help="Only at tables of this size.", metavar="N")
    ] = None,
    round: Annotated[
        int | None,
        typer.Option(min=1, max=1000, help="Only this round of --tournament.", metavar="N"),
    ] = None,
    outcome: Annotated[
        str, typer.Option(help="Only those that --bot has won, drawn or lost.", metavar="WORD")
    ] = "",
    forfeit: Annotated[
        str,
        typer.Option(
            help="Only those forfeited by timeout, illegal, disconnect, no-show or any.",
            metavar="CAUSES",
        ),
    ] = "",
    only: Annotated[
        str,
        typer.Option(
            help="Only those that are rated, in the standings, void or valid.",
            metavar="rated|standings|void|valid",
        ),
    ] = "",
    ladder: Annotated[bool, typer.Option("--ladder", help="Only the ladders'.")] = False,
    running: Annotated[bool, typer.Option("--running", help="Those being played now.")] = False,
    limit: Limit = 50,
    json: Json = False,
) -> None:
    """List games, newest first."""
    wanted = game_filter(outcome, forfeit, only)
    wanted.opponent, wanted.players, wanted.round = opponent, players or 0, round or 0
    request = ListGamesRequest(tournament_id=tournament, bot=bot, ladder=ladder, filter=wanted)
    with connection.reader() as client:
        found = (g for page in client.pages(client.games.ListGames, request) for g in page.games)
        chosen = running_games(client, request) if running else found
        rows = [game_summary_json(game) for game in islice(chosen, limit or None)]
    if not json:
        for row in rows:
            row["tournament"] = row["tournament"] or "ladder"
            row["round"] = row["round"] and "{number} ({name})".format(**row["round"])
    if running:
        print_list(rows, json, ("id", "tournament", "bots"), "No game is being played.")
        return
    columns = ["id", "tournament", "bots", "fish", "ranks", "ended"]
    if any(row["round"] for row in rows):
        columns.insert(2, "round")
    columns += ["void"] if any(row["void"] for row in rows) else []
    if not json:
        for row in rows:
            seats = zip(row["bots"], row["forfeits"], strict=True)
            row["bots"] = [f"{name} ({kind})" if kind else name for name, kind in seats]
    print_list(rows, json, columns, "No such games." if wanted.ListFields() else "No games yet.")


@expand
def show(
    source: GameArgument,
    connection: Connection,
    pick: GameInFile = None,
    ply: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Draw the board after this ply; 0 is the start."),
    ] = None,
    json: Json = False,
) -> None:
    """Show a game's result and plies, and the board at any ply."""
    game = fetch_game(source, pick, connection)
    shown = game_json(game)
    drawing = None
    if game.HasField("replay") or ply is not None:
        played = record_of(game)
        if ply is not None and ply > len(played.plies):
            raise Invalid(f"The game has only {len(played.plies)} plies.")
        drawing = draw(list(record.positions(played))[-1 if ply is None else ply])
    if json:
        print_json(shown)
        return

    where = f"{origin(game)}, ended {shown['ended']}" if shown["ended"] else source
    say(f"Game {game.id} of {where}" if game.id else f"A game of {where}")
    if game.runner:
        say(f"Its hosted bots ran on runner {game.runner}.")
    if shown["void"]:
        say(f"It is void, and counts for nothing. {game.void_reason}".strip())
    say()
    print_result(game)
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


def print_result(game: Game) -> None:
    """Print a finished game's ranks and scores by seat, and the reason for each forfeit."""
    print_table(seat_rows(game), ("seat", "bot", "version", "rank", "fish", "floes"))
    for bot, result in zip(game.bots, game.results, strict=True):
        if forfeit_name(result):
            say(f"{bot} forfeited ({forfeit_name(result)}). {result.explanation}".strip())
