"""The BOT argument of a command: a bot's code, the folder that it runs in, and its options."""

import os
import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from arena import house
from arena.common.errors import Invalid
from arena.programs import copies
from arena.programs.program import Program, find, hash_of, project_files, python_program
from arena.programs.python_data import data_files
from arena.programs.written_files import not_written, note_writes
from fishbot.options import variable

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
    if isinstance(found := find(code), Program):
        if not (code.startswith("stdio:") or copies.is_copy(found.folder)):
            note_writes(found.folder, partial(project_files, found.folder))
        return NamedBot(replace(found, options=options), None)
    file, program = found.resolve(), python_program(found, capacity)
    if code in house.BOTS:
        return NamedBot(program, file)
    data = not_written(file, data_files(file))
    program = replace(program, options=options, data=hash_of("", data) if data else "")
    if (folder := Path(code).expanduser()).is_dir():
        program = replace(program, folder=folder.resolve())
    note_writes(file, partial(data_files, file))
    return NamedBot(program, file)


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
