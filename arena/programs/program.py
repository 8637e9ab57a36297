"""The lookup from a BOT argument to a program or a Python file, and the version of its code."""

import asyncio
import hashlib
import json
import logging
import os
import re
import shlex
import sys
import tomllib
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from arena import house
from arena.common.errors import ArenaError, Invalid, NotFound, OverLimit
from arena.common.text_files import read_text
from arena.programs import bot_files, copies, damaged_files, languages, layouts
from arena.programs.pipes import BoundedLog, Log
from arena.programs.process import Process
from arena.programs.written_files import not_written
from arena.rules.position import PENGUINS
from fishbot.packing import MOST_FILES, wanted_files

log = logging.getLogger(__name__)

RUN_BOT_PY = f"{languages.PYTHON_LOADER} bot.py 1"

_KEYS = ("build", "run", "protocol")
_PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"#!")  # Linux, macOS and scripts
_BUILT_IN_COPY = (
    "\nThe build saw only the files that you named. If it needs others, name their folder. "
    "For another command, write a bot.toml."
)
NEVER_CODE = [".*", "__pycache__/", "node_modules/", "venv/", "*.log"]


@dataclass(frozen=True, slots=True)
class Program:
    """A bot that is a shell command, run in `folder`. Its `protocol` is "stdio" or "grpc"."""

    run: str
    protocol: str
    folder: Path
    build: str = ""
    version: str = ""
    is_python_file: bool = False
    """Whether the command is `python -m arena.programs`, which can take its stream over a pipe."""
    players: tuple[int, ...] = tuple(PENGUINS)
    """The table sizes that it plays."""
    options: tuple[tuple[str, str], ...] = ()
    """The variables that give the bot its options, such as ("BOT_DEPTH", "3")."""
    data: str = ""
    """A hash of the data files of a Python bot, if it has any."""

    def label(self, code: str) -> str:
        """Return the version of the bot whose code has the version `code`."""
        if not (self.options or self.data):
            return code
        return "v" + hashlib.sha256(ascii((code, self.options, self.data)).encode()).hexdigest()[:7]

    def run_build(self, log: Log) -> None:
        """Run the build command, if there is one. Raises ArenaError if the build fails."""
        if self.build:
            asyncio.run(self._build(log))

    async def _build(self, log: Log) -> None:
        process = Process(self.build, self.folder, {}, BoundedLog(log))
        try:
            await asyncio.wait([process.ended])
        finally:
            await process.stop()
        if process.ended.result():
            advice = _BUILT_IN_COPY * copies.is_copy(self.folder)
            raise ArenaError(process.failure("The bot's build failed.") + advice)


def python_program(file: Path, capacity: int = 1) -> Program:
    """Return a program that plays a Python bot's file in a process of its own."""
    words = [sys.executable, "-u", "-P", "-m", "arena.programs", str(file.resolve()), str(capacity)]
    return Program(f"exec {shlex.join(words)}", "grpc", Path.cwd(), is_python_file=True)


def find(argument: str) -> Program | Path:
    """Return the program that a BOT argument names, or the path of its Python file.

    Raises NotFound, Invalid or OverLimit.
    """
    if argument.startswith("stdio:"):
        if not (command := argument.removeprefix("stdio:").strip()):
            raise Invalid("Put the bot's command after stdio:, like 'stdio:./mybot'.")
        return Program(command, "stdio", Path.cwd(), version=hash_of(command, named_files(command)))
    path = house.BOTS.get(argument) or Path(argument).expanduser()
    if path.name == "bot.toml" and path.is_file():
        return _in_folder(path.parent)
    if path.is_dir():
        return _in_folder(path)
    if not path.is_file():
        raise NotFound(
            f"There is no file {path}. Name a source file, a folder, a zip, "
            f"'stdio:COMMAND', or {', '.join(house.BOTS)}."
        )
    if path.suffix == ".py":
        return path
    if os.access(path, os.X_OK) and bot_files.head(path).startswith(_PROGRAM_STARTS):
        raise Invalid(f"{path} is a program. Name it as 'stdio:{path.absolute()}'.")
    return _in_folder(copies.of_file(path))


def _in_folder(folder: Path) -> Program | Path:
    """Return the bot in a folder, which is found as it is in an upload.

    Commands that the author has not written run in a copy, where they can overwrite nothing.
    """
    for note in damaged_files.notes(folder, islice(source_files(folder, NEVER_CODE), MOST_FILES)):
        log.warning("%s", note)
    manifest, is_copy = folder / "bot.toml", copies.is_copy(folder)
    if not needs_detection(folder, manifest):
        if manifest.is_file():
            return _versioned(read_manifest(manifest, manifest))
        in_copy = Program(RUN_BOT_PY, "grpc", folder, is_python_file=True)
        return _versioned(in_copy) if is_copy else folder / "bot.py"
    if len(files := list(islice(wanted_files(folder), MOST_FILES + 1))) > MOST_FILES:
        raise OverLimit(f"{folder} has more than {MOST_FILES:,} files. Name the bot's own folder.")
    try:
        main, program = detect(folder, files)
    except Invalid as error:
        raise error if is_copy else Invalid(f"{folder} holds no bot to play. {error}") from None
    if program.is_python_file:
        is_plain_file = len(main.parts) == 1 and not (is_copy or manifest.is_file())
        return folder / main if is_plain_file else _versioned(program)
    if is_copy:
        return _versioned(program)
    own = not_written(folder, [program.folder / path for path in files])
    files = [path.relative_to(program.folder) for path in own]
    return _versioned(replace(program, folder=copies.of_folder(folder, files)))


def needs_detection(folder: Path, name: object) -> bool:
    """Return whether neither a bot.py nor a command in bot.toml says how to start the folder's bot.

    Raises Invalid, which calls the bot.toml `name`.
    """
    manifest = folder / "bot.toml"
    has_command = manifest.is_file() and read_manifest(manifest, name).run != RUN_BOT_PY
    return not (has_command or (folder / "bot.py").is_file())


def detect(folder: Path, files: list[Path]) -> tuple[Path, Program]:
    """Return the main file and the program of a bot that has no commands of its own.

    The paths are relative to the folder. Raises Invalid or OverLimit.
    """
    players = tuple(PENGUINS)
    if (manifest := folder / "bot.toml").is_file():
        players = read_manifest(manifest, "bot.toml").players
        files = [path for path in files if path != Path("bot.toml")]
    main, found = layouts.detect(folder, files)
    program = Program(found.run, found.protocol, folder.resolve(), found.build, players=players)
    return main, replace(program, is_python_file=found.protocol == "grpc")


def source_files(folder: Path, also_ignored: list[str]) -> Iterator[Path]:
    """Yield the files that the folder's .gitignore allows, relative to it and in order."""
    listed = read_text(file).splitlines() if (file := folder / ".gitignore").is_file() else []
    ignored = GitIgnoreSpec.from_lines([*also_ignored, *filter(_is_pattern, listed)])
    for top, folders, files in os.walk(folder):
        here = Path(top).relative_to(folder)
        folders[:] = sorted(name for name in folders if not ignored.match_file(f"{here / name}/"))
        kept = (here / name for name in sorted(files) if not ignored.match_file(here / name))
        yield from (path for path in kept if (folder / path).is_file())


def _is_pattern(line: str) -> bool:
    """Return whether a .gitignore line is valid. Git passes over one that is not."""
    with suppress(ValueError, re.error):
        GitIgnoreSpec.from_lines([line])
        return True
    return False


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


def named_files(command: str, folder: Path = Path()) -> list[Path]:
    """Return the existing files that a command's words name, looked up in `folder`."""
    with suppress(ValueError, OSError):
        return [folder / word for word in shlex.split(command) if (folder / word).is_file()]
    return []


def project_files(folder: Path) -> list[Path]:
    """Return the files of a folder with a bot.toml that could be its code or its data."""
    return [folder / path for path in source_files(folder, NEVER_CODE)]


def _versioned(program: Program) -> Program:
    run, folder = program.run, program.folder
    files = not_written(folder, project_files(folder))
    # What the build makes follows from the rest, and is not there before the first one.
    made = set(named_files(run, folder)) if program.build and " " not in run.strip() else set()
    return replace(program, version=hash_of(run, [file for file in files if file not in made]))


def hash_of(command: str, files: list[Path]) -> str:
    """Return a version label for a command and the contents of some files."""
    digest = hashlib.sha256(re.sub(r"\s+", " ", command).encode(errors="replace"))
    for file in files:
        with suppress(OSError), file.open("rb") as code:
            digest.update(hashlib.file_digest(code, "sha256").digest())
    return "v" + digest.hexdigest()[:7]
