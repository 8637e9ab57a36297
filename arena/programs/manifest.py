"""The bot.toml file, which says how a bot is built and run."""

import json
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from arena.common.errors import Invalid
from arena.common.text_files import read_text
from arena.programs import languages
from arena.programs.program import Program
from arena.rules.position import PENGUINS

RUN_BOT_PY = f"{languages.PYTHON_LOADER} bot.py 1"
_KEYS = ("build", "run", "protocol")


def read_manifest(file: Path, name: object) -> Program:
    """Return the program that a bot.toml describes. Raises Invalid, which calls the file `name`."""
    try:
        fields = tomllib.loads(read_text(file).replace("\xa0", " "))  # as copied from a page
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Invalid(f'{name} is not TOML: {error}. Its lines look like: run = "./bot"') from None
    if unknown := set(fields) - {*_KEYS, "players"}:
        raise Invalid(
            f"{name} has {min(unknown)!r}. Its keys are build, run, protocol and players."
        )
    folder, players = file.parent.resolve(), _table_sizes(fields.get("players", [*PENGUINS]), name)
    if set(fields) == {"players"}:
        return Program(RUN_BOT_PY, "grpc", folder, is_python_file=True, players=players)
    build, run, protocol = (fields.get(key, "") for key in _KEYS)
    texts = isinstance(build, str) and isinstance(run, str) and "\0" not in build + run
    if not (texts and run.strip()):
        raise Invalid(f'{name} needs a command in quotes for `run` and any `build`: run = "./bot"')
    if (protocol := str(protocol).strip().lower() or "stdio") not in ("stdio", "grpc"):
        raise Invalid(f'{name} has the protocol {protocol!r}. It must be "stdio" or "grpc".')
    is_python_file = protocol == "grpc" and run.startswith(languages.PYTHON_LOADER)
    return Program(run, protocol, folder, build, is_python_file=is_python_file, players=players)


def _table_sizes(value: object, name: object) -> tuple[int, ...]:
    sizes: list[Any] = value if isinstance(value, list) else [value]
    if not (sizes and all(isinstance(size, int) and size in PENGUINS for size in sizes)):
        raise Invalid(f"`players` in {name} must list table sizes from 2 to 4: players = [2, 3]")
    return tuple(sorted(set(sizes)))


def manifest_text(run: str, protocol: str, build: str = "", players: Collection[int] = ()) -> str:
    """Return the text of a bot.toml with these values, leaving out the empty and usual ones."""
    sizes = list(players) if len(players) < len(PENGUINS) else []
    fields = zip((*_KEYS, "players"), (build, run, protocol, sizes), strict=True)
    lines = (f"{key} = {json.dumps(text, ensure_ascii=False)}\n" for key, text in fields if text)
    return "".join(lines).replace("\xa0", "\\u00a0")
