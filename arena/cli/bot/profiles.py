"""`arena bot`."""

from typing import Annotated, Any

import typer

from arena.cli import options, ratings
from arena.cli.bot import import_, run, submissions, tokens
from arena.cli.options import BotName, DryRun, Json, Wait, expand
from arena.cli.output import print_json, print_list, print_table, say
from arena.cli.tournament import progress
from arena.cli.tournament.options import GameOptions, split_names
from arena.client.connection import Connection
from arena.client.reports import iso_time
from arena.common.text import fold_name
from arena.v1 import bots_pb2 as pb

app = options.group("Write, run, submit, register and look up bots.")

for _command in (run.new, run.check, run.run, submissions.submit, tokens.register):
    app.command()(_command)


@app.command("list")
@expand
def list_(
    connection: Connection,
    tag: Annotated[str, typer.Option(metavar="TAG", help="Only those with this tag.")] = "",
    json: Json = False,
) -> None:
    """List the registered bots."""
    with connection.reader() as client:
        rows = [_as_json(bot) for bot in client.all_bots() if not tag or tag.lower() in bot.tags]
    extras = [
        key
        for key in ("hosted_version", "title", "author", "tags", "retired")
        if any(r[key] for r in rows)
    ]
    columns = ("name", "online", "version", *extras)
    print_list(rows, json, columns, "No bots yet. Add one: `arena bot run NAME bot.py`.")


@app.command()
@expand
def show(name: BotName, connection: Connection, json: Json = False) -> None:
    """Show a bot and its ratings."""
    with connection.reader() as client:
        shown = _as_json(client.call(client.bots.GetBot, pb.GetBotRequest(name=name)).bot)
        rated = [row for size in (2, 3, 4) for row in ratings.leaderboard(client, size, name, True)]
    if json:
        print_json(shown | {"ratings": rated})
        return
    retired = " and retired" * shown["retired"]
    say(f"{shown['name']} is {'online' if shown['online'] else 'offline'}{retired}")
    shown["tags"] = ", ".join(shown["tags"])
    for key in ("title", "author", "tags", "version", "hosted_version", "created", "last_seen"):
        if shown[key]:
            say(f"{key.replace('_', ' ').capitalize()}: {shown[key]}")
    say()
    ratings.print_ratings(rated, first="players")


app.command()(ratings.history)
app.command()(ratings.head_to_head)
for _hosted in (
    submissions.versions,
    submissions.use,
    submissions.logs,
    submissions.download,
    submissions.delete_version,
):
    app.command()(_hosted)


@app.command()
@expand
def match(
    name: BotName,
    against: Annotated[
        str, typer.Option(metavar="NAMES", help="Other bots' names, with commas between.")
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
    with connection.acting_for(fold_name(name)) as client:
        tournament = progress.start(client, spec, dry_run)
    progress.report(connection, tournament, wait, json)


@app.command()
@expand
def tag(
    name: BotName,
    tags: Annotated[list[str], typer.Argument(metavar="TAG...", help="Spelled like bots' names.")],
    connection: Connection,
    remove: Annotated[bool, typer.Option("--remove", help="Take them off instead.")] = False,
    json: Json = False,
) -> None:
    """Tag a bot, so that tournaments with that --tag enter it."""
    given = {fold_name(word, "tag") for word in split_names(" ".join(tags))}
    with connection.reader() as client:
        old = set(client.call(client.bots.GetBot, pb.GetBotRequest(name=name)).bot.tags)
    _update(
        connection, pb.Bot(name=name, tags=old - given if remove else old | given), "tags", json
    )


@app.command()
@expand
def retire(
    name: BotName,
    connection: Connection,
    undo: Annotated[bool, typer.Option("--undo", help="Bring it back.")] = False,
    json: Json = False,
) -> None:
    """Keep a bot out of new tournaments and off the leaderboard. Its games stay."""
    _update(connection, pb.Bot(name=name, retired=not undo), "retired", json)


app.command("import")(import_.import_)
app.command()(tokens.rotate_token)
app.command()(tokens.revoke_token)


def _update(connection: Connection, bot: pb.Bot, field: str, json: bool) -> None:
    request = pb.UpdateBotRequest(bot=bot)
    request.update_mask.paths.append(field)
    with connection.acting_for(fold_name(bot.name)) as client:
        shown = _as_json(client.call(client.bots.UpdateBot, request).bot)
    if json:
        print_json(shown)
    else:
        print_table([shown], ("name", "tags", "retired"))


def _as_json(bot: pb.Bot) -> dict[str, Any]:
    return {
        "name": bot.name,
        "title": bot.title,
        "author": bot.author,
        "tags": list(bot.tags),
        "retired": bot.retired,
        "house": bot.house,
        "online": bot.online,
        "version": bot.version,
        "hosted_version": bot.hosted_version or None,
        "created": iso_time(bot.create_time),
        "last_seen": iso_time(bot.last_seen_time),
    }
