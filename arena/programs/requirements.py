"""Lists of Python packages: a bot's requirements.txt, and the organiser's --bot-packages."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from arena.common.errors import Invalid, OverLimit
from arena.common.text_files import decode

MOST_BYTES = 2**16
ALWAYS_THERE = frozenset({"numpy"})
"""The packages that every runner has for its bots, whatever the organiser lists."""

_MOST_LINES, _LONGEST_LINE = 200, 200
_COMMENT = re.compile(r"(?:^|\s)#.*")
_ARCHIVES = (".whl", ".zip", ".tar", ".gz", ".tgz", ".bz2", ".tbz", ".xz", ".txz", ".lzma", ".lz")


def read(file: Path) -> list[str]:
    """Return the requirements in the organiser's file. Raises Invalid or OverLimit."""
    try:
        with file.expanduser().open("rb") as opened:
            return parse(opened.read(MOST_BYTES + 1), file)
    except OSError as error:
        raise Invalid(
            f"--bot-packages names {file}, which cannot be read: {error.strerror}."
        ) from None


def parse(data: bytes, file_name: object) -> list[str]:
    """Return the requirements in a file, such as "numba>=0.60". Raises Invalid or OverLimit.

    Only names with versions and markers are taken: no addresses, paths or options of pip.
    """
    if len(data) > MOST_BYTES:
        raise OverLimit(f"{file_name} may have {MOST_BYTES // 1024} kB.")
    found = []
    for number, whole in enumerate(decode(data)[0].split("\n"), 1):
        if line := _COMMENT.sub("", whole).strip():
            found.append(_checked(line, f"Line {number} of {file_name}"))
        if len(found) > _MOST_LINES:
            raise OverLimit(f"{file_name} may name {_MOST_LINES} packages.")
    return list(dict.fromkeys(found))


def name_of(requirement: str) -> str:
    """Return the name of a requirement's package, in the one spelling that compares equal."""
    return canonicalize_name(Requirement(requirement).name)


def applying(requirements: Iterable[str]) -> list[str]:
    """Return the requirements without those that a marker keeps for other systems or Pythons."""
    markers = ((each, Requirement(each).marker) for each in requirements)
    return [each for each, marker in markers if not marker or marker.evaluate()]


def unmet(requirements: Iterable[str], installed: Mapping[str, str]) -> list[str]:
    """Return each requirement that these versions do not meet, with what there is instead."""
    lacking = []
    for each in requirements:
        version = installed.get(name_of(each))
        if not version:
            lacking.append(f"`{each}` (not installed)")
        elif not Requirement(each).specifier.contains(version, prereleases=True):
            lacking.append(f"`{each}` (the arena has {version})")
    return lacking


def _checked(line: str, place: str) -> str:
    if len(line) > _LONGEST_LINE:
        raise OverLimit(f"{place} is longer than {_LONGEST_LINE} characters.")
    try:
        requirement = Requirement(line)
        applying([line])
    except (ValueError, KeyError):
        requirement = None
    # pip takes a name that ends like an archive for a file.
    if not requirement or requirement.url or requirement.name.lower().endswith(_ARCHIVES):
        raise Invalid(
            f"{place} is {line!r}. Each line must name one package, like numba or numba>=0.60, "
            "with no address, path or option of pip."
        )
    return str(requirement)
