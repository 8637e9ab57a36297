"""`arena bot`."""

import uuid
from dataclasses import replace
from typing import Annotated, Any

import typer

import fishbot
from arena.cli import options, ratings
from arena.cli.options import Json, expand
from arena.cli.output import moment, print_json, print_list, say, warn
from arena.cli.programs import load_bot, run_copies
from arena.client.calls import Client
from arena.client.connection import Connection, Keyring
from arena.errors import AlreadyExists, ArenaError
from arena.text import fold_name
from arena.v1 import bots_pb2 as pb
from arena.v1.arena_pb2 import GetArenaRequest

app = options.group("Register, run and look up bots.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The bot's name in the arena.")]
Invitation = Annotated[
    str,
    typer.Option(envvar="ARENA_INVITATION_CODE", help="If the arena asks for one to register."),
]


@app.command()
@expand
def register(
    name: Name,
    connection: Connection,
    title: Annotated[str, typer.Option(help="A name for people to read.")] = "",
    author: Annotated[str, typer.Option(help="Who wrote it.")] = "",
    invitation_code: Invitation = "",
    json: Json = False,
) -> None:
    """Register a bot, and print and remember its token."""
    request = pb.RegisterBotRequest(
        name=fold_name(name), title=title, author=author, invitation_code=invitation_code
    )
    with connection.client() as client:
        token = _register(client, connection.keyring(client), request)
    _print_token(request.name, token, json)


@app.command()
@expand
def run(
    name: Name,
    bot: Annotated[
        str, typer.Argument(metavar="BOT", help="A .py file, a folder with bot.py, or house-NAME.")
    ],
    connection: Connection,
    capacity: Annotated[int, typer.Option(min=1, max=10**6, help="Games to play at once.")] = 1,
    processes: Annotated[
        int, typer.Option(min=1, max=64, help="Processes to play in, each with that capacity.")
    ] = 1,
    version: Annotated[
        str | None, typer.Option(help="A label for this code. Default: its hash.")
    ] = None,
    invitation_code: Invitation = "",
) -> None:
    """Play a bot from this machine, registering its name if that is new.

    Ctrl-C lets the running games end, and a second Ctrl-C quits at once.
    """
    name = fold_name(name)
    choose, code_hash = load_bot(bot)
    with connection.client() as client:
        token = _token_for(name, connection, client, invitation_code)
    version = code_hash if version is None else version
    if processes > 1:
        target = client.target
        same = replace(connection, addr=target.address, tls=target.tls, token=token)
        command = ["bot", "run", f"--capacity={capacity}", f"--version={version}", "--", name, bot]
        raise typer.Exit(run_copies(command, options.environment(same), processes))
    try:
        fishbot.run(
            choose,
            address=client.target.address,
            tls=client.target.tls,
            tls_ca=client.target.tls_ca,
            token=token,
            capacity=capacity,
            version=version,
        )
    except fishbot.Refused as refusal:
        raise ArenaError(str(refusal)) from None


@app.command("list")
@expand
def list_(connection: Connection, json: Json = False) -> None:
    """List the registered bots."""
    with connection.reader() as client:
        pages = client.pages(client.bots.ListBots, pb.ListBotsRequest())
        rows = [_as_json(bot) for page in pages for bot in page.bots]
    columns = ("name", "online", "version", "title", "author")
    print_list(rows, json, columns, "No bots yet. Add one: `arena bot run NAME bot.py`.")


@app.command()
@expand
def show(name: Name, connection: Connection, json: Json = False) -> None:
    """Show a bot and its ratings."""
    with connection.reader() as client:
        shown = _as_json(client.call(client.bots.GetBot, pb.GetBotRequest(name=name)).bot)
        rated = [row for size in (2, 3, 4) for row in ratings.leaderboard(client, size, name)]
    if json:
        print_json(shown | {"ratings": rated})
        return
    say(f"{shown['name']} is {'online' if shown['online'] else 'offline'}")
    for key in ("title", "author", "version", "created", "last_seen"):
        if shown[key]:
            say(f"{key.replace('_', ' ').capitalize()}: {shown[key]}")
    say()
    ratings.print_ratings(rated, first="players")


@app.command("rotate-token")
@expand
def rotate_token(name: Name, connection: Connection, json: Json = False) -> None:
    """Replace a bot's token. The old one stops working, and its streams end."""
    name = fold_name(name)
    keyring, client = _as_owner(name, connection)
    with client:
        token = client.call(client.bots.RotateBotToken, pb.RotateBotTokenRequest(name=name)).token
    _remember(keyring, name, token)
    _print_token(name, token, json)


@app.command("revoke-token")
@expand
def revoke_token(name: Name, connection: Connection, json: Json = False) -> None:
    """Leave a bot with no token until the organiser rotates it. Its streams end."""
    name = fold_name(name)
    keyring, client = _as_owner(name, connection)
    with client:
        client.call(client.bots.RevokeBotToken, pb.RevokeBotTokenRequest(name=name))
    keyring.forget(name)
    if json:
        print_json({"name": name, "token": None})
    else:
        say(f"{name} has no token now.")


def _as_owner(name: str, connection: Connection) -> tuple[Keyring, Client]:
    """A client with the token that was given or the admin's, or else with the bot's saved one."""
    client = connection.client()
    keyring = connection.keyring(client)
    if client.metadata:
        return keyring, client
    with client:
        return keyring, Client(client.target, keyring.get(name))


def _token_for(name: str, connection: Connection, client: Client, invitation: str) -> str:
    caller = client.call(client.arena.GetArena, GetArenaRequest()).caller_bot
    if connection.token and caller == name:
        return connection.token
    keyring = connection.keyring(client)
    if token := keyring.get(name):
        return token
    if caller:
        raise ArenaError(f"That token is {caller}'s, not {name}'s. Use {name}'s, or none.")
    try:
        token = _register(
            client, keyring, pb.RegisterBotRequest(name=name, invitation_code=invitation)
        )
    except AlreadyExists:
        raise AlreadyExists(
            f"The name {name} is taken, and no token for it is saved here. "
            "Pass its token with --token or ARENA_TOKEN, or choose another name."
        ) from None
    warn(f"Registered {name}. Its token is in {keyring.folder / name}")
    return token


def _register(client: Client, keyring: Keyring, request: pb.RegisterBotRequest) -> str:
    request.request_id = uuid.uuid4().hex
    token = client.call(client.bots.RegisterBot, request).token
    _remember(keyring, request.name, token)
    return token


def _remember(keyring: Keyring, name: str, token: str) -> None:
    try:
        keyring.save(name, token)
    except OSError as error:
        warn(f"Cannot save the token in {keyring.folder}: {error.strerror}. Keep it: {token}")


def _print_token(name: str, token: str, json: bool) -> None:
    if json:
        print_json({"name": name, "token": token})
    else:
        say(f"The token of {name} is {token}")
        say(f"Play with: arena bot run {name} bot.py")


def _as_json(bot: pb.Bot) -> dict[str, Any]:
    return {
        "name": bot.name,
        "title": bot.title,
        "author": bot.author,
        "house": bot.house,
        "online": bot.online,
        "version": bot.version,
        "created": moment(bot.create_time),
        "last_seen": moment(bot.last_seen_time),
    }
