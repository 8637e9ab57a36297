"""The BOT argument of a command: a bot's code, the folder that it runs in, and its options."""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from arena import house
from arena.common.errors import Invalid
from arena.programs.lookup import find
from arena.programs.program import Program, python_program
from arena.programs.python_data import code_files, data_files
from arena.programs.source_hash import hash_of, project_files
from arena.programs.written_files import not_written, note_writes
from fishbot.options import variable

log = logging.getLogger(__name__)

LONGEST_OPTIONS = 1000  # characters

_NAME = r"[A-Za-z][A-Za-z0-9_-]*"


@dataclass(frozen=True, slots=True)
class NamedBot:
    """The program that plays a bot, and its Python file if it is a function `choose`."""

    program: Program
    file: Path | None

    def enter(self) -> None:
        """Give this process the bot's folder and options, so that its file can run here."""
        os.chdir(self.program.folder)
        os.environ.update(self.program.options)


def named_bot(argument: str, capacity: int = 1) -> NamedBot:
    """Return the bot that the argument names. Raises NotFound or Invalid.

    A bot that is given as a folder runs in it. A single file runs in the current folder. The files
    that it writes until this process ends will be left out of its version.
    """
    code, options = split_options(argument)
    if options and code in house.BOTS:
        raise Invalid(f"{code} takes no options.")
    found, folder = find(code), _folder(code)
    if isinstance(found, Program):
        if folder:
            note_writes(folder, partial(project_files, folder))
        return NamedBot(replace(found, options=options), None)
    file, program = found.resolve(), python_program(found, capacity)
    if code in house.BOTS:
        return NamedBot(program, file)
    if options:
        _warn_of_unread_options(code, file, options)
    files = partial(data_files, file, folder)
    data = hash_of("", own) if (own := not_written(file, files())) else ""
    note_writes(file, files)
    program = replace(program, folder=folder or program.folder, options=options, data=data)
    return NamedBot(program, file)


def _folder(code: str) -> Path | None:
    """Return the folder that names a bot, by itself or by its bot.toml, if there is one."""
    if code in house.BOTS or code.startswith("stdio:"):
        return None
    path = Path(code).expanduser()
    path = path.parent if path.name == "bot.toml" else path
    return path.resolve() if path.is_dir() else None


def _warn_of_unread_options(bot: str, file: Path, options: Sequence[tuple[str, str]]) -> None:
    """Warn of an option that a Python bot's code never names, since it is probably misspelled."""
    texts = (source.read_text("latin-1") for source in code_files(file))
    code = " ".join(texts).upper().replace("-", "_")
    for name in (key.removeprefix("BOT_") for key, _ in options):
        if not re.search(rf"\b(BOT_)?{name}\b", code):
            log.warning("Warning: The code of %s never names the option %s.", bot, name.lower())


def split_options(argument: str) -> tuple[str, tuple[tuple[str, str], ...]]:
    """Return what names the code, and the sorted variables for its options. Raises Invalid."""
    is_command = argument.startswith("stdio:")
    # In a command, only the last word can carry options.
    word = re.split(r"\s", argument.removeprefix("stdio:"))[-1] if is_command else argument
    if _exists(word):
        return argument, ()
    tails = [word[found.end() :] for found in re.finditer("(?<=.)@", word)]
    after_code = [tail for tail in tails if _exists(word.removesuffix(f"@{tail}"))]
    like_options = [tail for tail in tails if re.match(f"{_NAME}=", tail)]
    if not (tails := like_options if is_command else after_code[::-1] or like_options):
        return argument, ()
    return argument.removesuffix(f"@{tails[0]}"), _variables(tails[0])


def _exists(path: str) -> bool:
    return path in house.BOTS or os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111


def _variables(options: str) -> tuple[tuple[str, str], ...]:
    if len(options) > LONGEST_OPTIONS:
        raise Invalid(f"A bot's options may have {LONGEST_OPTIONS:,} characters in all.")
    variables: dict[str, str] = {}
    for option in options.split(","):
        if not (found := re.fullmatch(f"({_NAME})=(.*)", option.strip())):
            raise Invalid(f"{option!r} is not an option. Write them like bot.py@depth=3,room=0.5.")
        if variable(found[1]) in variables:
            raise Invalid(f"The option {found[1]} is given twice.")
        variables[variable(found[1])] = found[2]
    return tuple(sorted(variables.items()))
