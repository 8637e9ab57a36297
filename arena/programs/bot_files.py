"""A bot's files as people send them: taking them out of an upload, and making them readable."""

import codecs
import os
import re
import shutil
from pathlib import Path

from arena.common.errors import Invalid
from arena.common.text_files import read_text
from arena.programs import archives

SOURCES = (".c", ".cc", ".cpp", ".cxx", ".java", ".js", ".mjs", ".cjs", ".go", ".rs", ".py")
HEADERS = (".h", ".hh", ".hpp", ".hxx")
PACKED = (".zip", ".gz", ".tgz", ".tar", ".rar", ".7z")

_KEPT_SUFFIXES = (*SOURCES, ".jar", ".sh", ".ipynb", ".exe", ".class")
_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_LONGEST_TEXT = 2**20  # bytes, of a file that is repaired


def extract(upload: Path, name: str, folder: Path) -> None:
    """Put the files of an upload with that name into a new folder. Raises Invalid or OverLimit."""
    if _is_packed(upload, name):
        archives.unpack(upload, folder, tidy=True)
        match files(folder):
            case [inner] if _is_packed(inner, inner.name):  # as downloaded from a course's site
                inner = inner.rename(folder.with_name("inner"))
                try:
                    shutil.rmtree(folder)
                    archives.unpack(inner, folder, tidy=True)
                finally:
                    inner.unlink()
    else:
        suffix = Path(name).suffix.lower()
        if not upload.stat().st_size:
            raise Invalid(f"{name[:100]!r} is empty. Save it, or pack it again.")
        if suffix in PACKED:
            raise Invalid(f"{name[:100]!r} is not a zip or a tar.gz. Pack it again.")
        folder.mkdir()
        shutil.copyfile(upload, file := folder / ("bot" + suffix * (suffix in _KEPT_SUFFIXES)))
        file.chmod(0o755)
    repair(folder)


def files(folder: Path) -> list[Path]:
    """Return the files and links below the folder, in order."""
    found = (Path(top, name) for top, folders, names in os.walk(folder) for name in folders + names)
    return sorted(path for path in found if path.is_symlink() or path.is_file())


def head(path: Path, size: int = 16) -> bytes:
    """Return the first bytes of a file, without the byte-order mark of UTF-8."""
    with path.open("rb") as file:
        return file.read(size).removeprefix(codecs.BOM_UTF8)


def repair(folder: Path) -> None:
    """Rewrite the scripts and sources that were saved in a way that their tools here cannot read.

    Nothing else changes, since a version's label is the hash of its files.
    """
    texts = [p for p in files(folder) if not p.is_symlink() and p.stat().st_size <= _LONGEST_TEXT]
    names_encoding = (folder / "bot.toml").is_file() and any(
        re.search(rb"-encoding|sourceEncoding", path.read_bytes())
        for path in texts
        if path.parent == folder
    )
    for path in texts:
        start, suffix = head(path), path.suffix.lower()
        is_script = start.startswith(b"#!") or path.suffix in (".sh", ".py")
        is_script |= path.name.lower() == "makefile"
        if not is_script and (names_encoding or suffix not in (*SOURCES, *HEADERS)):
            continue
        data = path.read_bytes()
        # javac refuses a byte-order mark, and reads other bytes by its machine's code page.
        is_too_strict = suffix == ".java" and data != data.decode("utf-8-sig", "ignore").encode()
        if start.startswith(_UTF16) or is_too_strict:
            path.write_bytes(read_text(path).encode())
        elif is_script and b"\0" not in data:
            path.write_bytes(data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n"))


def _is_packed(path: Path, name: str) -> bool:
    return path.is_file() and archives.is_archive(path) and not name.lower().endswith(".jar")
