"""`arena bot list`, `show`, `edit`, `tag` and `retire`, which read and change registered bots."""

from typing import Annotated

import typer

from arena.cli import ratings
from arena.cli.options import BotName, Json, expand
from arena.cli.output import print_json, print_list, print_table, say
from arena.client.bots import bot_json, get_bot
from arena.client.connection import Connection
from arena.client.ratings import leaderboard
from arena.client.tournament_options import split_names
from arena.common.text import checked_name
from arena.v1 import bots_pb2 as pb


@expand
def list_(
    connection: Connection,
    tag: Annotated[str, typer.Option(metavar="TAG", help="Only those with this tag.")] = "",
    json: Json = False,
) -> None:
    """List the registered bots."""
    with connection.reader() as client:
        rows = [bot_json(bot) for bot in client.all_bots() if not tag or tag.lower() in bot.tags]
    extras = [
        key
        for key in ("hosted_version", "title", "author", "tags", "retired", "disqualified")
        if any(r[key] for r in rows)
    ]
    columns = ("name", "online", "version", *extras)
    print_list(rows, json, columns, "No bots yet. Add one: `arena bot run NAME bot.py`.")


@expand
def show(name: BotName, connection: Connection, json: Json = False) -> None:
    """Show a bot and its ratings."""
    with connection.reader() as client:
        shown = bot_json(get_bot(client, name))
        rated = [row for size in (2, 3, 4) for row in leaderboard(client, size, name, True)]
    if json:
        print_json(shown | {"ratings": rated})
        return
    retired = " and retired" * shown["retired"]
    say(f"{shown['name']} is {'online' if shown['online'] else 'offline'}{retired}")
    if shown["disqualified"]:
        say(f"Disqualified: {shown['disqualified']}")
    if shown["erased"]:
        say("Its owner was erased, so this name is a pseudonym.")
    shown["tags"] = ", ".join(shown["tags"])
    for key in ("title", "author", "tags", "version", "hosted_version", "created", "last_seen"):
        if shown[key]:
            say(f"{key.replace('_', ' ').capitalize()}: {shown[key]}")
    say()
    ratings.print_ratings(rated, first="players")


@expand
def edit(
    name: BotName,
    connection: Connection,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="Its new title.")] = None,
    author: Annotated[str | None, typer.Option(metavar="TEXT", help="Its new author.")] = None,
    json: Json = False,
) -> None:
    """Change a bot's title or author. An empty text removes it."""
    fields = [field for field, text in (("title", title), ("author", author)) if text is not None]
    if not fields:
        raise typer.BadParameter("Say what to change, with --title or --author.")
    _update(connection, pb.Bot(name=name, title=title or "", author=author or ""), fields, json)


@expand
def tag(
    name: BotName,
    tags: Annotated[list[str], typer.Argument(metavar="TAG...", help="Spelled like bots' names.")],
    connection: Connection,
    remove: Annotated[bool, typer.Option("--remove", help="Take them off instead.")] = False,
    json: Json = False,
) -> None:
    """Tag a bot, so that tournaments with that --tag enter it."""
    given = {checked_name(word, "tag") for word in split_names(" ".join(tags))}
    with connection.reader() as client:
        old = set(get_bot(client, name).tags)
    _update(
        connection, pb.Bot(name=name, tags=old - given if remove else old | given), ["tags"], json
    )


@expand
def retire(
    name: BotName,
    connection: Connection,
    undo: Annotated[bool, typer.Option("--undo", help="Bring it back.")] = False,
    json: Json = False,
) -> None:
    """Keep a bot out of new tournaments and off the leaderboard. Its games stay."""
    _update(connection, pb.Bot(name=name, retired=not undo), ["retired"], json)


def _update(connection: Connection, bot: pb.Bot, fields: list[str], json: bool) -> None:
    request = pb.UpdateBotRequest(bot=bot)
    request.update_mask.paths.extend(fields)
    with connection.acting_for(checked_name(bot.name)) as client:
        shown = bot_json(client.call(client.bots.UpdateBot, request).bot)
    if json:
        print_json(shown)
    else:
        print_table([shown], list(dict.fromkeys(["name", *fields, "tags", "retired"])))
