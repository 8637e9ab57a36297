"""Safe unpacking of an untrusted zip or tar: nothing lands outside, and nothing is too large."""

import lzma
import re
import shutil
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from arena.common.errors import Invalid, OverLimit
from fishbot.packing import MOST_FILES, is_clutter, marks_clutter

MOST_MB = 256
_WITH_CLUTTER = 5  # times those limits, for what is passed over
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError)


@dataclass(frozen=True, slots=True)
class _Member:
    """A file or a link in an archive. `parts` is its path, and `link` is a link's target."""

    parts: tuple[str, ...]
    size: int
    link: str | None
    open: Callable[[], IO[bytes] | None]


def is_archive(path: Path) -> bool:
    """Return whether the file begins as a zip or a tar does, whatever its name."""
    with path.open("rb") as file:
        head = file.read(512)
    packed = (b"PK\x03\x04", b"PK\x05\x06", b"\x1f\x8b", b"BZh", b"\xfd7zXZ")
    return head.startswith(packed) or head[257:262] == b"ustar"


def unpack(archive: Path, folder: Path, tidy: bool = False) -> None:
    """Unpack the archive into `folder`. Raises Invalid or OverLimit.

    With `tidy`, leave out clutter and the folders that only wrap the rest. Every file becomes
    executable, since many archives have lost their mode bits.
    """
    try:
        with ExitStack() as stack:
            members = list(_bounded(_members(archive, stack), _WITH_CLUTTER if tidy else 1))
            members = list(_bounded(iter(_unwrapped(_wanted(members))), 1)) if tidy else members
            _check_paths(members)
            _write(members, folder)
    except (*_DAMAGE, KeyError, RecursionError, NotImplementedError, OSError) as error:
        if isinstance(error, OSError) and error.filename:
            raise
        raise Invalid(f"The archive cannot be read ({error}). Pack it again.") from None


def _members(archive: Path, stack: ExitStack) -> Iterator[_Member]:
    file = stack.enter_context(archive.open("rb"))
    if file.peek(2).startswith(b"PK") and b"ustar" not in file.peek(512)[257:262]:
        zipped = stack.enter_context(zipfile.ZipFile(file))
        for entry in zipped.infolist():
            if entry.flag_bits & 1:
                raise Invalid("The zip has a password. Pack it without one.")
            name, link = _zip_name(entry), None
            if stat.S_ISLNK(entry.external_attr >> 16):
                link = zipped.open(entry).read(4096).decode(errors="replace")
            if not (name.endswith(("/", "\\")) or stat.S_ISDIR(entry.external_attr >> 16)):
                yield _Member(_parts(name), entry.file_size, link, partial(zipped.open, entry))
        return
    tar = stack.enter_context(tarfile.open(fileobj=file))  # noqa: SIM115
    sizes: dict[str, int] = {}
    for count, info in enumerate(tar):
        if count > 2 * _WITH_CLUTTER * MOST_FILES:
            raise OverLimit(f"A bot may have {MOST_FILES:,} files.")
        if info.isdev():
            raise Invalid(f"{info.name[:100]!r} is a device or a pipe, not a file.")
        if info.islnk() and info.linkname not in sizes:
            raise Invalid(f"The link {info.name[:100]!r} points outside the bot's folder.")
        if not info.isdir():
            sizes[info.name] = size = sizes[info.linkname] if info.islnk() else info.size
            link = info.linkname if info.issym() else None
            yield _Member(_parts(info.name), size, link, partial(tar.extractfile, info))


def _zip_name(entry: zipfile.ZipInfo) -> str:
    """Return an entry's name, allowing for macOS and Linux, which write UTF-8 without saying so."""
    with suppress(UnicodeError):
        if not entry.flag_bits & 0x800:
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _parts(name: str) -> tuple[str, ...]:
    name = unicodedata.normalize("NFC", name.encode(errors="replace").decode()).replace("\\", "/")
    parts = tuple(part for part in name.split("/") if part not in ("", "."))
    if re.match(r"/|[A-Za-z]:/", name) or ".." in parts or not parts:
        raise Invalid(f"The path {name[:100]!r} leads outside the bot's folder.")
    if len(name.encode()) > 1000 or max(len(part.encode()) for part in parts) > 255:
        raise Invalid(f"The path {name[:100]!r} is too long.")
    return parts


def _bounded(members: Iterator[_Member], times: int) -> Iterator[_Member]:
    """Yield the members, and raise OverLimit once they pass `times` the limits."""
    total = 0
    for count, member in enumerate(members, 1):
        total += member.size
        if count > times * MOST_FILES:
            raise OverLimit(f"A bot may have {MOST_FILES:,} files. Leave out what is not needed.")
        if total > times * MOST_MB * 2**20:
            raise OverLimit(f"A bot may have {MOST_MB} MB when it is unpacked.")
        yield member


def _wanted(members: list[_Member]) -> list[_Member]:
    """Leave out the clutter, by the rule that `fishbot.packing` applies to a folder."""
    kept = [member for member in members if not any(map(is_clutter, member.parts))]
    top = _wrapper(kept)
    marked = {
        member.parts[:depth]
        for member in members
        for depth, part in enumerate(member.parts)
        if marks_clutter(part) and member.parts[:depth] != top[:depth]
    }
    return [member for member in kept if marked.isdisjoint(_folders(member))]


def _wrapper(members: list[_Member]) -> tuple[str, ...]:
    """Return the path of the deepest folder that holds all the members."""
    depth = 0
    while members and all(
        len(member.parts) > depth + 1 and member.parts[depth] == members[0].parts[depth]
        for member in members
    ):
        depth += 1
    return members[0].parts[:depth] if members else ()


def _unwrapped(members: list[_Member]) -> list[_Member]:
    depth = len(_wrapper(members))
    return [replace(member, parts=_parts("/".join(member.parts[depth:]))) for member in members]


def _folders(member: _Member) -> Iterator[tuple[str, ...]]:
    return (member.parts[:depth] for depth in range(1, len(member.parts)))


def _check_paths(members: list[_Member]) -> None:
    """Raise Invalid if a member could lead outside the folder.

    A link may climb only at its start, and only through real folders, so no chain escapes.
    """
    names = {member.parts for member in members}
    for member in members:
        name = "/".join(member.parts)[:100]
        if not names.isdisjoint(_folders(member)):
            raise Invalid(f"{name!r} is inside something that is not a folder.")
        if member.link is not None:
            steps = [step for step in member.link.split("/") if step not in ("", ".")]
            up = steps.count("..")
            absolute = member.link.startswith("/") or not member.link
            if absolute or up >= len(member.parts) or ".." in steps[up:]:
                raise Invalid(
                    f"The link {name!r} points outside the bot's folder, to "
                    f"{member.link[:100]!r}. Put a copy in its place."
                )


def _write(members: list[_Member], folder: Path) -> None:
    latest = {member.parts: member for member in members}
    folders = sorted({parts for member in members for parts in _folders(member)})
    if len(folders) > MOST_FILES:
        raise OverLimit(f"A bot may have {MOST_FILES:,} folders.")
    for parts in [(), *folders]:
        folder.joinpath(*parts).mkdir(exist_ok=True)
        folder.joinpath(*parts).chmod(0o755)
    for member in sorted(latest.values(), key=lambda member: member.link is not None):
        path = folder.joinpath(*member.parts)
        if member.link is not None:
            path.symlink_to(member.link)
        elif source := member.open():
            with source, path.open("wb") as file:
                shutil.copyfileobj(source, file)
            path.chmod(0o755)
