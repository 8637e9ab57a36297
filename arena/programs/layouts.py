"""The search for where a bot starts, in a folder that has no bot.toml or bot.py.

What this finds is written into the upload, and so into its label. The commands for files that
already play must therefore never change.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from arena.common.errors import Invalid, OverLimit
from arena.common.text_files import read_text
from arena.programs import languages
from arena.programs.bot_files import PACKED, head
from arena.programs.languages import Commands, Project

_MOST_SOURCES, _MOST_MB = 500, 16
_PLAYS_ALONE = (".c", ".cc", ".cpp", ".jar", ".java", ".js", ".mjs", ".py", ".sh")
_USUAL_NAMES = ("bot", "main", "index")
_NOT_THE_BOTS = re.compile(
    r"(?:^|/)(?:(?:node_modules|CMakeFiles|[Tt]ests?)/|test_[^/]*$)|(?:_test|Tests?)\.\w+$"
)
_ADD_MANIFEST = 'Add a bot.toml that says how to start it, like: run = "./bot"'


def only_code(folder: Path, files: Sequence[Path]) -> Path | None:
    """Return the one script, program or source at the top of the folder, if there is just one."""
    code = [
        path
        for path in files
        if len(path.parts) == 1
        and (folder / path).is_file()
        and (
            path.suffix.lower() in _PLAYS_ALONE
            or head(folder / path).startswith((b"\x7fELF", b"#!"))
        )
    ]
    return code[0] if len(code) == 1 else None


def detect(folder: Path, files: Sequence[Path]) -> tuple[Path, Commands]:
    """Return the bot's main file, and its commands. Raises Invalid or OverLimit.

    `files` are the bot's files, which like the result are relative to the folder.
    """
    files = sorted(path for path in files if (folder / path).is_file())
    sources = [p for p in files if languages.of(p) and not _NOT_THE_BOTS.search(p.as_posix())]
    if not (main := only_code(folder, files)):
        _check_names(files)
        main = _main(_texts(folder, sources), files)
    if not (language := languages.of(main)):
        launcher = "java -jar " if main.suffix.lower() == ".jar" else ""
        return main, Commands(launcher + languages.words([main]))
    text = read_text(folder / main) if _size(folder, [main]) <= _MOST_MB else ""
    others = [p for p in sources if p.name != main.name and languages.of(p) is language]
    # A file that is alone at the top, and names none of the sources below, is the whole bot.
    named = languages.names_used(main, text).intersection(path.stem for path in others)
    is_whole = main == only_code(folder, files) and not named
    companions = _texts(folder, others) if language.lists_sources and not is_whole else {}
    return main, language.commands(Project(main, text, companions, files))


def _size(folder: Path, paths: list[Path]) -> float:
    return sum((folder / path).stat().st_size for path in paths) / 2**20


def _texts(folder: Path, sources: list[Path]) -> dict[Path, str]:
    if len(sources) > _MOST_SOURCES or _size(folder, sources) > _MOST_MB:
        raise OverLimit(
            f"A bot without a bot.toml may have {_MOST_SOURCES} source files, of {_MOST_MB} MB "
            f"in all. {_ADD_MANIFEST}"
        )
    return {path: read_text(folder / path) for path in sources}


def _check_names(files: list[Path]) -> None:
    """Raise Invalid if the author has tried to say where the bot starts, but missed."""
    for path in files:
        if path.name.lower() in ("bot.toml", "bot.toml.txt", "bot.py.txt"):
            raise Invalid(
                f"The bot has {_quoted(path)}, but it needs a bot.toml or bot.py, named just so, "
                "at its top."
            )


def _main(texts: dict[Path, str], files: list[Path]) -> Path:
    """Return the main file that has a usual name and lies highest. Raises Invalid on a tie."""

    def rank(path: Path) -> tuple[bool, int]:
        return path.stem.lower() not in _USUAL_NAMES, len(path.parts)

    mains = [p for p, text in texts.items() if (each := languages.of(p)) and each.is_main(text)]
    best = min(map(rank, mains), default=None)
    match [path for path in mains if rank(path) == best]:
        case [main]:
            return main
        case []:
            raise Invalid(_why_no_main(files))
        case several:
            raise Invalid(
                f"The bot could start in any of {', '.join(map(_quoted, several[:5]))}. Give "
                "just one of them the name `bot` or `main`, or add a bot.toml."
            )


def _why_no_main(files: list[Path]) -> str:
    by_suffix = {path.suffix.lower(): path for path in reversed(files)}
    if ".ipynb" in by_suffix:
        return (
            "A notebook cannot play, since its cells may also train, plot or install. Copy "
            "`choose` and what it needs into a file bot.py, and use that."
        )
    if ".py" in by_suffix:
        return (
            "None of the Python files has a function `choose`. Name the one that plays bot.py. If "
            'it speaks the stdio protocol, add a bot.toml instead, like: run = "python3 main.py"'
        )
    if packed := next((by_suffix[suffix] for suffix in PACKED if suffix in by_suffix), None):
        return f"The bot's code is still packed in {_quoted(packed)}. Unpack that, and use it."
    if ".exe" in by_suffix or ".class" in by_suffix:
        return "The bot has compiled files, but no Linux program or jar. Use its source instead."
    return (
        "The bot has no bot.py, no source file with a `main`, and no Linux program. "
        + _ADD_MANIFEST
    )


def _quoted(path: Path) -> str:
    return repr(str(path)[:100])
