"""`arena repair`, which mends the files of the arena's own Redis."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli.options import Json
from arena.cli.output import print_json, say
from arena.common.errors import ArenaError, NotFound
from arena.common.settings import DEFAULT_DATA
from arena.system import redis_files
from arena.system.data_folder import try_lock


def repair(
    data: Annotated[
        Path, typer.Option(envvar="ARENA_DATA", metavar="DIR", help="The arena's data folder.")
    ] = DEFAULT_DATA,
    drop_later_writes: Annotated[
        bool,
        typer.Option("--drop-later-writes", help="Give up what was stored after the damage."),
    ] = False,
    json: Json = False,
) -> None:
    """Repair a stopped arena's data after a power cut, keeping a copy."""
    folder, copy = data.expanduser().resolve() / "redis", None
    if not folder.is_dir():
        raise NotFound(f"{data} holds no data of an arena. Name the data folder with --data.")
    if not (lock := try_lock(folder / "lock")):
        raise ArenaError(f"An arena is running in {data}. Stop it first.")
    with lock:
        if damage := redis_files.find_damage(folder):
            if damage.later_writes and not drop_later_writes:
                raise ArenaError(f"Nothing was changed. {damage}")
            copy = str(redis_files.repair(folder, damage))
    dropped = damage.later_writes if damage else 0
    if json:
        print_json({"repaired": bool(damage), "dropped_writes": dropped, "copy": copy})
    elif damage:
        loss = f"At least {dropped:,} writes were" if dropped else "No whole write was"
        say(f"Repaired. {loss} dropped. The files as they were are in {copy}")
    else:
        say("Redis's append-only files are not damaged. Nothing was changed.")
