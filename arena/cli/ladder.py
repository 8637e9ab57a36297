"""`arena ladder start`, `stop`, `show` and `export`."""

import sys
from typing import Annotated

import typer

from arena.cli.options import Json, expand
from arena.cli.output import print_json, say, warn
from arena.cli.ratings import print_ratings
from arena.client import exports
from arena.client.connection import Connection
from arena.client.ladders import LadderOptions, ladder_json
from arena.common.text import duration
from arena.v1 import ladder_pb2 as pb


@expand
def start(options: LadderOptions, connection: Connection, json: Json = False) -> None:
    """Rate every bot's current version from now on. Run it again to replace the options."""
    with connection.client() as client:
        ladder = client.call(client.ladder.StartLadder, options.request()).ladder
    if json:
        print_json(ladder_json(ladder))
    else:
        _print_ladder(ladder)


@expand
def stop(
    connection: Connection,
    players: Annotated[
        int | None, typer.Option(min=2, max=4, metavar="N", help="Only the one of this table size.")
    ] = None,
    json: Json = False,
) -> None:
    """Stop the ladders. Running games end as usual, and all ratings stay."""
    with connection.client() as client:
        request = pb.StopLadderRequest(players=players or 0)
        stopped = client.call(client.ladder.StopLadder, request).ladders
    if json:
        print_json({"stopped": [ladder.players for ladder in stopped]})
        return
    for ladder in stopped:
        say(f"The ladder for tables of {ladder.players} is stopped.")
    if not stopped:
        say(f"No ladder was running{f' for tables of {players}' if players else ''}.")


@expand
def show(connection: Connection, json: Json = False) -> None:
    """Show what each ladder is doing, and which versions still need games."""
    with connection.reader() as client:
        found = client.call(client.ladder.ListLadders, pb.ListLaddersRequest())
    if json:
        print_json([ladder_json(ladder) for ladder in found.ladders])
        return
    for ladder in found.ladders:
        _print_ladder(ladder)
        if ladder.backlog:
            say()
            print_ratings(ladder_json(ladder)["backlog_ratings"])
        say()
    if not found.ladders:
        say("No ladder is running. The organiser starts one with `arena ladder start`.")
    if found.games_done:
        say(f"Ladder games so far: {found.games_done:,}. See `arena game list --ladder`.")


@expand
def export(connection: Connection) -> None:
    """Print the record of every ladder game, one a line, for `arena verify` or for study."""
    with connection.reader() as client:
        sys.stdout.writelines(exports.json_lines(exports.ladder_records(client, warn)))


def _print_ladder(ladder: pb.Ladder) -> None:
    control = ladder.time_control
    bank = f" and a bank of {duration(control.bank_ms)}" if control.bank_ms else ""
    tag = f", for the tag {ladder.tag}" if ladder.tag else ""
    say(
        f"Ladder for tables of {ladder.players}: {duration(control.move_time_ms)} a move{bank}, "
        f"until ratings are known to ±{ladder.precision}{tag}."
    )
    say(f"{ladder.activity} Bots that need games: {ladder.backlog:,} of {ladder.bots:,}.")
