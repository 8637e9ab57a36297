"""The programs and libraries that a version takes from its runner.

They are found from the version's commands and files, and never from what it prints.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from arena.programs.program import Program

_WORD = re.compile(r"[\w.+-]+", re.A)
_LIBRARY = re.compile(r"lib[\w.+-]{1,80}\.so[.\d]*", re.A)
_COMMENT = re.compile(r"(?m)^[ \t]*#(?!!).*")
_FIRST_PROGRAM = re.compile(r"(?:exec +)?([\w+-][\w.+-]*)(?: (?:[^;|&\n]|&&)*)?", re.A)
_SHELLS_OWN = re.compile(
    "alias|break|cd|command|continue|echo|eval|exec|exit|export|false|getopts|hash|kill|printf|pwd"
    "|read|readonly|return|set|shift|source|test|time|times|trap|true|type|ulimit|umask|unset|wait"
)
_LOADERS_CACHE = Path("/etc/ld.so.cache")
_MOST_TOOLS, _MOST_FILES, _MOST_BYTES = 200, 8, 2**16


def used(program: Program, on_path: Collection[str]) -> list[str]:
    """Return this runner's tools that are named in the commands, or in the files that they run."""
    words = set(_WORD.findall(" ".join([program.build, program.run, *_texts(program)])))
    libraries = _libraries()
    return sorted(word for word in words if word in on_path or word in libraries)[:_MOST_TOOLS]


def missing(program: Program | None, had: Collection[str], on_path: Collection[str]) -> list[str]:
    """Return the tools with which a version passed its trial, and which this runner lacks.

    `had` is what `used` returned after the trial, and is empty for an older submission. But no
    trial can have been passed without the first program of a command that has no alternatives.
    """
    commands = (program.build, program.run) if program else ()
    firsts = (_FIRST_PROGRAM.fullmatch(command.strip()) for command in commands)
    needed = {*had, *(first[1] for first in firsts if first)}.difference(on_path, _libraries())
    return sorted(tool for tool in needed if not _SHELLS_OWN.fullmatch(tool))


def _texts(program: Program) -> Iterator[str]:
    """Yield the code of the scripts that the commands name, and the libraries of the binaries."""
    names = re.findall(r"[\w./+-]+", f"{program.run} {program.build}"[:_MOST_BYTES])
    names += ["Makefile", "makefile"] * ("make" in names)
    files = [file for name in dict.fromkeys(names) if (file := _own_file(program.folder, name))]
    for file in files[:_MOST_FILES]:
        with file.open("rb") as opened:
            text = opened.read(_MOST_BYTES).decode("latin-1")
        if text.startswith("\x7fELF"):
            yield from _LIBRARY.findall(text)
        elif file.suffix == ".sh" or file.name.lower() == "makefile" or _is_shell_script(text):
            yield _COMMENT.sub("", text)
        elif text.startswith("#!"):
            yield text.partition("\n")[0]


def _is_shell_script(text: str) -> bool:
    return bool(re.match(r"#!.{0,80}sh\b", text))


def _own_file(folder: Path, name: str) -> Path | None:
    with suppress(OSError, RuntimeError):  # the name may be too long, or a loop of links
        if (file := (folder / name).resolve()).is_relative_to(folder.resolve()) and file.is_file():
            return file
    return None


def _libraries() -> set[str]:
    with suppress(OSError):
        return set(_LIBRARY.findall(_LOADERS_CACHE.read_bytes().decode("latin-1")))
    return set()
