"""Copies of local bots for a sandbox, which sees no other files of their author's."""

import atexit
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from arena.common.errors import OverLimit
from arena.common.settings import RunnerSettings
from arena.programs.archives import MOST_MB
from arena.programs.bot_argument import split_options
from arena.programs.languages import PYTHON_LOADER
from arena.programs.lookup import find
from arena.programs.program import Program
from arena.programs.python_data import code_files, data_files
from arena.workshop.series import BotSpec, SandboxPlan
from fishbot import Refused
from fishbot.submitting import folder_files

_SEEN_BY_SANDBOXES = ("/usr", "/bin", sys.prefix, sys.base_prefix)

Files = dict[Path, Path]
"""The files to copy, by their names in the copy."""


def sandboxed(
    arguments: Sequence[str], specs: Sequence[BotSpec], settings: RunnerSettings
) -> list[BotSpec]:
    """Return the built bots that these BOT arguments name, as copies that play in sandboxes.

    The copies are deleted when this process ends. Raises OverLimit.
    """
    plan = SandboxPlan(Path(tempfile.mkdtemp(prefix="arena-")), settings)
    atexit.register(shutil.rmtree, plan.folder, ignore_errors=True)
    copies = []
    for number, (argument, spec) in enumerate(zip(arguments, specs, strict=True)):
        run, files = _command_and_files(split_options(argument)[0], spec.program)
        _copy(spec.name, files, folder := plan.folder / str(number))
        program = replace(spec.program, run=run, folder=folder)
        copies.append(replace(spec, program=program, sandbox=plan))
    return copies


def _command_and_files(code: str, program: Program) -> tuple[str, Files]:
    """Return the command that runs the copy, and all of a folder or else what the code names."""
    found = find(code)
    if isinstance(found, Path):
        file = found.resolve()
        run = f"{PYTHON_LOADER} {shlex.quote(file.name)} 1"
        if Path(code).expanduser().is_dir():
            return run, _folder_files(file.parent)
        named = [*code_files(file), *data_files(file)]
        return run, {path.relative_to(file.parent): path.resolve() for path in named}
    run, files = program.run, {} if code.startswith("stdio:") else _folder_files(program.folder)
    # What the command names can lie in a cache, as Cargo's programs do, or outside its folder.
    for number, word in enumerate(_words(run)):
        file, name = program.folder / word, Path(word)
        if not os.path.isfile(file) or any(map(name.is_relative_to, _SEEN_BY_SANDBOXES)):  # noqa: PTH113
            continue
        if name.is_absolute() or ".." in name.parts:
            name = Path(f".named-{number}", name.name)
            run = run.replace(word, str(name), 1)
        files[name] = file.resolve()
    return run, files


def _words(command: str) -> list[str]:
    with suppress(ValueError):
        return shlex.split(command)
    return []


def _folder_files(folder: Path) -> Files:
    try:
        return folder_files(folder)
    except Refused as refusal:
        raise OverLimit(str(refusal)) from None


def _copy(bot: str, files: Files, folder: Path) -> None:
    """Copy the files, for any user to read and run, since a sandbox of root's runs as nobody."""
    if sum(file.lstat().st_size for file in files.values()) > MOST_MB * 2**20:
        raise OverLimit(f"The files of {bot} have more than the {MOST_MB} MB that a runner takes.")
    folder.mkdir()
    for name, file in files.items():
        if not os.path.lexists(copy := folder / name):  # a link to a folder may lead to it already
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy, follow_symlinks=False)
    for path in (folder, *folder.rglob("*")):
        if not path.is_symlink():
            path.chmod(0o755)
