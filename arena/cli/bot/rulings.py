"""`arena bot disqualify`, `reinstate` and `erase`."""

import sys
from typing import Annotated

import typer

from arena.cli.options import BotName, Json, expand
from arena.cli.output import print_json, say, warn
from arena.client.bots import bot_json, get_bot
from arena.client.connection import Connection
from arena.common.errors import ArenaError, Invalid
from arena.v1 import bots_pb2 as pb


@expand
def disqualify(
    name: BotName,
    connection: Connection,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. Everyone will see it.")],
    json: Json = False,
) -> None:
    """Take a bot's games out of ratings and standings, and end its access."""
    request = pb.DisqualifyBotRequest(name=name, reason=reason)
    with connection.client() as client:
        bot = client.call(client.bots.DisqualifyBot, request).bot
    undo = f"To undo this, run `arena bot reinstate {bot.name}`."
    _report(bot, f"{bot.name} is disqualified, and its games have left the results. {undo}", json)


@expand
def reinstate(name: BotName, connection: Connection, json: Json = False) -> None:
    """End a disqualification, so that the bot's games count and its token works again."""
    with connection.client() as client:
        bot = client.call(client.bots.ReinstateBot, pb.ReinstateBotRequest(name=name)).bot
    _report(bot, f"{bot.name} is not disqualified: its games count, and its token works.", json)


@expand
def erase(
    name: BotName,
    connection: Connection,
    member: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Only the team's member with this name or address."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    json: Json = False,
) -> None:
    """Erase a bot's owner for good. Its games stay, under a pseudonym."""
    if member is not None and not member.strip():
        raise typer.BadParameter("--member is empty. Leave it out to erase the whole bot.")
    with connection.client() as client:
        if not yes:
            _ask(get_bot(client, name), member)
        bot = client.call(
            client.bots.EraseBot, pb.EraseBotRequest(name=name, member=member or "")
        ).bot
    done = f"The member is erased from {name}." if member else f"Its games are now {bot.name}'s."
    left = "Older backups, exports, files of tokens and the server's log still have the name."
    _report(bot, f"{done} {left}" if member else f"{name} is erased. {done} {left}", json)


def _ask(bot: pb.Bot, member: str | None) -> None:
    """Return if the user confirms the erasure, and raise an ArenaError otherwise."""
    whose = f"{bot.name} (by {bot.author})" if bot.author else bot.name
    warn(
        f"This erases the name and the roster's row of {member} from {whose}."
        if member
        else f"This erases the name, roster rows, code, logs and notes of {whose}."
    )
    warn("It cannot be undone. The arena pauses for it, and plays its running games again.")
    print(f"Type {bot.name} to go on: ", end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline()):
        raise Invalid("Nothing was erased, since nobody answered. In a script, add --yes.")
    if answer.strip().lower() != bot.name:
        raise ArenaError("Nothing was erased.")


def _report(bot: pb.Bot, sentence: str, json: bool) -> None:
    if json:
        print_json(bot_json(bot))
    else:
        say(sentence)
