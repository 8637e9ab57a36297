"""New projects, copied from the starter bots."""

import shutil
from enum import StrEnum
from pathlib import Path

from arena.common.errors import AlreadyExists
from arena.programs.source_hash import source_files

_PACKAGE = Path(__file__).parents[1]
# A wheel carries these folders inside the package. In a checkout they are beside it.
_HOME = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
_PROTOS = ("proto/arena/v1/game.proto", "proto/arena/v1/referee.proto")


class Language(StrEnum):
    """A language that has a starter bot."""

    PYTHON = "python"
    TYPESCRIPT = "typescript"
    GO = "go"
    RUST = "rust"
    JAVA = "java"
    C = "c"


def project_files(language: Language) -> dict[Path, Path]:
    """Return for each file of a new project the file that it is a copy of."""
    starter = _HOME / "clients" / ("python/starter" if language is Language.PYTHON else language)
    files = {path: starter / path for path in source_files(starter, ["/proto", "__pycache__/"])}
    if language not in (Language.PYTHON, Language.C):
        files |= {Path(proto): _HOME / proto for proto in _PROTOS}
    return files


def write_project(folder: Path, language: Language) -> list[Path]:
    """Copy a starter into the folder, and return its files, relative to the folder.

    Raises AlreadyExists rather than replace a file.
    """
    files = project_files(language)
    if taken := [str(path) for path in files if (folder / path).exists()]:
        raise AlreadyExists(f"{folder} already has {', '.join(taken[:3])}. Name a new folder.")
    for path, source in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / path)
    return sorted(files)
