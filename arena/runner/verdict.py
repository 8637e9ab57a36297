"""What a trial's verdict adds to its report: likely causes, and the languages' versions.

A bot can print anything, so nothing but advice may depend on its report.
"""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from arena.programs import bot_files, damaged_files
from arena.programs.program import Program

_MISSING_FILE = re.compile(
    "No such file or directory|No module named|Cannot find module|cannot find symbol"
    "|undefined reference|file not found for module|undefined: |FileNotFoundException"
)
_ENDED_UNCONNECTED = re.compile(r"It did not start\. .*exit code 0\b")
# The names of the toolchains that `toolchains.versions` knows by a program's name.
_NAMES = {"python": "Python", "java": "Java", "node": "Node", "go": "Go", "rustc": "Rust"}
_SAME_TOOLCHAIN = {
    **dict.fromkeys(("python3", "ARENA_PYTHON"), "python"),
    **dict.fromkeys(("javac", "mvn"), "java"),
    **dict.fromkeys(("npm", "npx"), "node"),
    "cargo": "rustc",
    "gcc": "cc",
    "g++": "c++",
}


def advice(report: str, program: Program, folder: Path, passed: bool) -> list[str]:
    """Return what the report and the bot's files in `folder` show to be wrong. This blocks."""
    files = [path.relative_to(folder) for path in bot_files.files(folder)]
    if (notes := damaged_files.notes(folder, files)) or passed:
        return notes
    if _MISSING_FILE.search(report):
        return [
            "If what is missing is a file of yours, submit the whole folder, and name the file "
            f"by its path from there, with the same capitals. {_contents(files)}"
        ]
    if Path("bot.py") in files and not program.is_python_file and _ENDED_UNCONNECTED.match(report):
        return ["If bot.py only defines `choose`, delete bot.toml, and the arena calls that."]
    return []


def languages(program: Program, tools: Collection[str], versions: Mapping[str, str]) -> list[str]:
    """Return a sentence with the versions of the toolchains that a bot uses, as a list of one."""
    named = [*tools, *re.findall("ARENA_PYTHON", program.run)]
    used = {_SAME_TOOLCHAIN.get(tool, tool) for tool in named}
    known = [f"{_NAMES.get(key, key)} {said}" for key, said in versions.items() if key in used]
    return [f"This runner has {', '.join(known)}."] if known else []


def _contents(files: list[Path]) -> str:
    names = [str(path)[:60] for path in sorted(files, key=lambda path: len(path.parts))]
    more = f" and {len(names) - 8} more" if names[8:] else ""
    return f"The bot's folder holds {', '.join(names[:8])}{more}."
