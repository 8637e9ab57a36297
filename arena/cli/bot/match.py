"""`arena bot match`, with which an owner starts a small unrated tournament."""

from typing import Annotated

import typer

from arena.cli.options import BotName, DryRun, Json, Wait, expand
from arena.cli.tournament import progress
from arena.client.connection import Connection
from arena.client.tournament_options import GameOptions, split_names
from arena.client.tournaments import create_tournament
from arena.common.entrant_names import bot_of, checked_entrant


@expand
def match(
    name: BotName,
    against: Annotated[
        str,
        typer.Option(
            metavar="NAMES",
            help="The opponents, with commas between. NAME@VERSION is a submitted version, "
            "also of your own bot.",
        ),
    ],
    game_options: GameOptions,
    connection: Connection,
    dry_run: DryRun = False,
    wait: Wait = False,
    json: Json = False,
) -> None:
    """Start a small unrated match. Your bot must be running or submitted."""
    spec = game_options.tournament(
        bots=[name, *split_names(against)], gauntlet={"bot": name}, unrated=True
    )
    with connection.acting_for(bot_of(checked_entrant(name))) as client:
        tournament = create_tournament(client, spec, dry_run)
    progress.report(connection, tournament, wait, json)
