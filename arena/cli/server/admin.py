"""`arena backup`, `arena restore` and `arena rotate-admin-token`."""

import gzip
import os
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import DownloadColumn, Progress, SpinnerColumn

from arena.cli.options import Json, expand
from arena.cli.output import print_json, say
from arena.client.connection import Connection
from arena.common.errors import AlreadyExists, Invalid, NotFound
from arena.system.data_folder import write_secret
from arena.v1 import arena_pb2 as pb

File = Annotated[Path, typer.Argument(metavar="FILE", help="The backup file.")]


@expand
def backup(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="The backup file, or a folder for dated backups.")
    ],
    connection: Connection,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    keep: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Then delete all but the folder's N latest dated backups."
        ),
    ] = None,
    json: Json = False,
) -> None:
    """Save a whole running arena in one file."""
    if file.is_dir():
        file /= f"arena-{datetime.now(UTC):%Y-%m-%dT%H%M%SZ}.backup"
    elif keep:
        raise NotFound(f"There is no folder {file}. --keep needs one for its dated backups.")
    if file.exists() and not (force and file.is_file()):
        raise AlreadyExists(f"{file} exists. Name another file, or replace it with --force.")
    if not file.parent.is_dir():
        raise NotFound(f"There is no folder {file.parent}.")
    _save(connection, file)
    deleted = _prune(file, keep) if keep else []
    size = file.stat().st_size
    if json:
        print_json({"file": str(file), "bytes": size, "deleted": list(map(str, deleted))})
    else:
        say(f"Saved the arena in {file} ({size:,} bytes).")
        for old in deleted:
            say(f"Deleted {old}.")


@expand
def restore(file: File, connection: Connection, json: Json = False) -> None:
    """Load a backup. The arena must be running and still empty. Bots keep their tokens."""
    try:
        for _ in _pieces(file):
            pass  # gzip checks its sum only at the end
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Invalid(f"{file} is not a whole backup: {error}. Nothing was restored.") from None
    with connection.client() as client, client.translating():
        client.call(client.arena.GetArena, pb.GetArenaRequest())
        requests = (pb.RestoreRequest(data=data) for data in _with_progress(_pieces(file)))
        done = client.arena.Restore(requests, metadata=client.metadata)
    if json:
        print_json(
            {
                "bots": done.bots,
                "tournaments": done.tournaments,
                "games": done.games,
                "schedules": done.schedules,
            }
        )
    else:
        say(
            f"Restored. Bots: {done.bots:,}, tournaments: {done.tournaments:,}, "
            f"games: {done.games:,}."
        )


@expand
def rotate_admin_token(connection: Connection, json: Json = False) -> None:
    """Replace the admin token. On the server's machine, the data folder gets the new one."""
    with connection.client() as client:
        token = client.call(client.arena.RotateAdminToken, pb.RotateAdminTokenRequest()).token
    if json:
        print_json({"token": token})
    else:
        say(f"The admin token is now {token}")
    connection.update_login("", token)
    if connection.is_own(client.target):
        write_secret(connection.folder.admin_token_file, token)


def _save(connection: Connection, file: Path) -> None:
    """Write a backup, which gets the file's name only once it is whole and on the disk."""
    with (
        connection.client() as client,
        tempfile.TemporaryDirectory(dir=file.parent, prefix=".backup-") as folder,
    ):
        partial = Path(folder, "backup")
        partial.touch(0o600)
        with client.translating(), partial.open("wb") as raw:
            with gzip.GzipFile("", "wb", 3, raw) as packed:
                pieces = client.arena.Backup(pb.BackupRequest(), metadata=client.metadata)
                packed.writelines(_with_progress(piece.data for piece in pieces))
            raw.flush()
            os.fsync(raw)
        partial.replace(file)


def _prune(new: Path, keep: int) -> list[Path]:
    """Delete the oldest dated backups beside `new` until `keep` are left, and return them.

    The new one always stays, even if a wrong clock has given the others later dates.
    """
    others = set(new.parent.glob("arena-????-??-??T??????Z.backup")) - {new}
    old = sorted(others, reverse=True)[keep - 1 :]
    for file in old:
        file.unlink()
    return old


def _pieces(file: Path) -> Iterator[bytes]:
    with gzip.open(file) as packed:
        while data := packed.read(256 * 1024):
            yield data


def _with_progress(pieces: Iterable[bytes]) -> Iterator[bytes]:
    console, quiet = Console(stderr=True), not sys.stderr.isatty()
    columns = SpinnerColumn(), DownloadColumn()
    with Progress(*columns, console=console, transient=True, disable=quiet) as progress:
        task = progress.add_task("", total=None)
        for piece in pieces:
            progress.advance(task, len(piece))
            yield piece
