"""The lookup from a BOT argument to a program or a Python file."""

import logging
import os
from dataclasses import replace
from itertools import islice
from pathlib import Path

from arena import house
from arena.common.errors import Invalid, NotFound, OverLimit
from arena.programs import bot_files, copies, damaged_files, layouts
from arena.programs.manifest import RUN_BOT_PY, read_manifest
from arena.programs.program import Program
from arena.programs.source_hash import NEVER_CODE, hash_of, named_files, source_files, versioned
from arena.programs.written_files import not_written
from arena.rules.position import PENGUINS
from fishbot.packing import MOST_FILES, wanted_files

log = logging.getLogger(__name__)
_PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"#!")  # Linux, macOS and scripts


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
            return versioned(read_manifest(manifest, manifest))
        in_copy = Program(RUN_BOT_PY, "grpc", folder, is_python_file=True)
        return versioned(in_copy) if is_copy else folder / "bot.py"
    if len(files := list(islice(wanted_files(folder), MOST_FILES + 1))) > MOST_FILES:
        raise OverLimit(f"{folder} has more than {MOST_FILES:,} files. Name the bot's own folder.")
    try:
        main, program = detect(folder, files)
    except Invalid as error:
        raise error if is_copy else Invalid(f"{folder} holds no bot to play. {error}") from None
    if program.is_python_file:
        is_plain_file = len(main.parts) == 1 and not (is_copy or manifest.is_file())
        return folder / main if is_plain_file else versioned(program)
    if is_copy:
        return versioned(program)
    own = not_written(folder, [program.folder / path for path in files])
    files = [path.relative_to(program.folder) for path in own]
    return versioned(replace(program, folder=copies.of_folder(folder, files)))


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
