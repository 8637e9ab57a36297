"""`arena bot download`, which gets a submitted version's code back."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli.options import BotName, Json, expand
from arena.cli.output import print_json, say
from arena.client.bots import get_bot
from arena.client.connection import Connection
from arena.client.submissions import download_version
from arena.common.errors import AlreadyExists, NotFound
from arena.common.text import checked_name

NewFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A new folder to put it in.")]


@expand
def download(
    name: BotName,
    folder: NewFolder,
    connection: Connection,
    version: Annotated[
        str, typer.Option(metavar="VERSION", help="Which version. Default: the current one.")
    ] = "",
    json: Json = False,
) -> None:
    """Get a submitted version's code back."""
    with connection.acting_for(name := checked_name(name)) as client:
        version = version or get_bot(client, name).hosted_version
        if not version:
            raise NotFound(f"{name} has no current version. Name one with --version.")
        download_version(client, name, version, empty_folder(folder))
    if json:
        print_json({"bot": name, "version": version, "folder": str(folder)})
    else:
        say(f"Version {version} of {name} is in {folder}.")


def empty_folder(folder: Path) -> Path:
    """Return the path if it is new or an empty folder, and raise AlreadyExists otherwise."""
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise AlreadyExists(f"{folder} exists. Name a new folder.")
    return folder
