"""What an upload says that it needs of a runner, read from its files without running them."""

import re
import sys
import tarfile
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from packaging.utils import canonicalize_name

from arena.common.errors import OverLimit
from arena.programs import requirements
from arena.v1.submissions_pb2 import Submission

_IMPORT = re.compile(
    rb"(?:^|[:;])[ \t]*+(?:from[ \t]++(\w++)[\w.]*+[ \t]++import\b|import[ \t]++([\w., \t]++))",
    re.MULTILINE,
)
_NO_PACKAGES = sys.stdlib_module_names | {"arena", "fishbot"}
_MOST_IMPORTS, _LONGEST_NAME = 1000, 100


def read(archive: Path) -> Submission:
    """Return the `requirements` and `imports` of a normalised upload. Raises an ArenaError.

    Both leave out what the upload brings along itself.
    """
    with tarfile.open(archive) as tar:
        files = {PurePosixPath(member.name): member for member in tar}
        paths = {each for path in files for each in (path, *path.parents)}
        modules = {str(path.parent / path.name.partition(".")[0]) for path in paths if _loads(path)}
        listed, imports, has_python = b"", set[str](), False
        for path, member in files.items():
            if not (member.isfile() and (file := tar.extractfile(member))):
                continue
            if member.name.lower() == "requirements.txt":
                listed = file.read(requirements.MOST_BYTES + 1)
            elif _is_python(path, head := file.read(100)):
                has_python = True
                imports.update(_foreign(_imported(head + file.read()), path, modules))
    if len(imports) > _MOST_IMPORTS:
        raise OverLimit(f"A bot may import {_MOST_IMPORTS:,} packages that it does not bring.")
    brought = {
        canonicalize_name(path.name.partition("-")[0])
        for path in paths
        if path.suffix in (".dist-info", ".whl")
    }
    required = requirements.parse(listed, "requirements.txt") if listed and has_python else []
    lacking = [each for each in required if requirements.name_of(each) not in brought]
    return Submission(requirements=lacking, imports=sorted(imports))


def _loads(path: PurePosixPath) -> bool:
    """Return whether Python could import this file or folder."""
    return path.suffix in ("", ".py", ".pyc", ".so")


def _is_python(path: PurePosixPath, head: bytes) -> bool:
    return path.suffix == ".py" or bool(re.match(rb"#!.*python", head))


def _imported(code: bytes) -> set[str]:
    """Return the top-level names in the import statements of Python code."""
    lists = {found[1] or found[2] for found in _IMPORT.finditer(code)}
    firsts = (re.match(rb"\s*(\w+)", part) for names in lists for part in names.split(b","))
    return {first[1][:_LONGEST_NAME].decode() for first in firsts if first}


def _foreign(names: set[str], file: PurePosixPath, modules: Collection[str]) -> Iterator[str]:
    """Yield the names that are neither Python's, nor the SDK's, nor beside or above the file."""
    for name in names - _NO_PACKAGES:
        if not any(str(folder / name) in modules for folder in file.parents):
            yield name
