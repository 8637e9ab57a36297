"""`arena bot register`, `rotate-token` and `revoke-token`, and the choice of a bot's token."""

import uuid
from typing import Annotated

import typer

from arena.cli.options import BotName, Json, expand
from arena.cli.output import print_json, say, warn
from arena.client.calls import Client
from arena.client.connection import Connection, Keyring
from arena.common.errors import AlreadyExists, ArenaError
from arena.common.text import checked_name
from arena.v1 import bots_pb2 as pb
from arena.v1.arena_pb2 import GetArenaRequest

InvitationCode = Annotated[
    str,
    typer.Option(
        envvar="ARENA_INVITATION_CODE",
        metavar="CODE",
        help="If the arena asks for one to register.",
    ),
]


@expand
def register(
    name: BotName,
    connection: Connection,
    title: Annotated[str, typer.Option(metavar="TEXT", help="A name for people to read.")] = "",
    author: Annotated[str, typer.Option(metavar="TEXT", help="Who wrote it.")] = "",
    invitation_code: InvitationCode = "",
    json: Json = False,
) -> None:
    """Register a bot, and print and remember its token."""
    request = pb.RegisterBotRequest(
        name=checked_name(name), title=title, author=author, invitation_code=invitation_code
    )
    with connection.client() as client:
        token = _register(client, connection.keyring(client), request)
    _print_token(request.name, token, json)


@expand
def rotate_token(name: BotName, connection: Connection, json: Json = False) -> None:
    """Replace a bot's token. The old one stops working, and its streams end."""
    name = checked_name(name)
    with connection.acting_for(name) as client:
        keyring = connection.keyring(client)
        token = client.call(client.bots.RotateBotToken, pb.RotateBotTokenRequest(name=name)).token
    _remember(keyring, name, token)
    _print_token(name, token, json)
    connection.update_login(name, token)


@expand
def revoke_token(name: BotName, connection: Connection, json: Json = False) -> None:
    """Leave a bot with no token until the organiser rotates it. Its streams end."""
    name = checked_name(name)
    with connection.acting_for(name) as client:
        keyring = connection.keyring(client)
        client.call(client.bots.RevokeBotToken, pb.RevokeBotTokenRequest(name=name))
    keyring.forget(name)
    connection.update_login(name, None)
    if json:
        print_json({"name": name, "token": None})
    else:
        say(f"{name} has no token now.")


def token_for(name: str, connection: Connection, client: Client, invitation: str) -> str:
    """Return the bot's own token: the one given, else the saved one, else a new registration's.

    Raises AlreadyExists if the name is taken and its token is not known here.
    """
    caller = client.call(client.arena.GetArena, GetArenaRequest()).caller_bot
    if client.token and caller == name:
        return client.token
    keyring = connection.keyring(client)
    if token := keyring.get(name):
        return token
    if caller and connection.token:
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


def owner_token(name: str, connection: Connection, client: Client, invitation: str) -> str:
    """Return a token that may manage the bot.

    That is the one from `token_for`, or the caller's own, such as the admin's, if somebody else has
    registered the bot.
    """
    try:
        return token_for(name, connection, client, invitation)
    except AlreadyExists:
        if not client.token:
            raise
        return client.token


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
