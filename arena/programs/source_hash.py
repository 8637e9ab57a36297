"""The files that make up a bot's code, and the version label that follows from them."""

import hashlib
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pathspec import GitIgnoreSpec

from arena.common.text_files import read_text
from arena.programs.program import Program
from arena.programs.written_files import not_written

NEVER_CODE = [".*", "__pycache__/", "node_modules/", "venv/", "*.log"]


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


def named_files(command: str, folder: Path = Path()) -> list[Path]:
    """Return the existing files that a command's words name, looked up in `folder`."""
    with suppress(ValueError, OSError):
        return [folder / word for word in shlex.split(command) if (folder / word).is_file()]
    return []


def project_files(folder: Path) -> list[Path]:
    """Return the files of a folder with a bot.toml that could be its code or its data."""
    return [folder / path for path in source_files(folder, NEVER_CODE)]


def versioned(program: Program) -> Program:
    """Return a program with the version that follows from its command and its folder's files."""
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
