"""The conversion of an upload, however it was packed, to the one archive for that code."""

import codecs
import gzip
import hashlib
import os
import resource
import shlex
import shutil
import sys
import tarfile
from pathlib import Path

from arena.common.errors import ArenaError, Invalid, OverLimit
from arena.common.text_files import read_text
from arena.programs import archives
from arena.programs.program import manifest_text, read_manifest

# How to build and run a bot that is one file, which then speaks the stdio protocol.
_SINGLE_FILE_COMMANDS = {
    ".c": ("cc -O2 -o bot {} -lm", "./bot"),
    ".cc": ("c++ -O2 -o bot {}", "./bot"),
    ".cpp": ("c++ -O2 -o bot {}", "./bot"),
    ".jar": ("", "java -jar {}"),
    ".java": ("", "java {}"),
    ".js": ("", "node {}"),
    ".mjs": ("", "node {}"),
    ".sh": ("", "{}"),
}
_LONGEST_SCRIPT = 2**20


def normalise_in_child(upload: Path, name: str, archive: Path) -> str | ArenaError:
    """Run `normalise` under a memory limit, and return its digest or its error.

    Call it through `offload`, since the limit stays on the process.
    """
    if sys.platform == "linux":  # a tar's header can claim to be of any size
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    try:
        return normalise(upload, name, archive)
    except ArenaError as error:
        return error
    except MemoryError:
        return OverLimit("The archive's list of files is too large.")
    except OSError as error:
        return ArenaError(f"The server could not unpack the upload: {error.strerror}.")


def normalise(upload: Path, name: str, archive: Path) -> str:
    """Write the upload to `archive` as a tar.gz that holds a bot, and return its digest.

    The same files give the same digest, however they were packed. Raises Invalid or OverLimit.
    """
    folder = archive.with_name("unpacked")
    try:
        if archives.is_archive(upload) and not name.lower().endswith(".jar"):
            archives.unpack(upload, folder, tidy=True)
        else:
            _place(upload, name, folder)
        for path in _files(folder):
            _repair_script(path)
        _ensure_manifest(folder)
        _pack(folder, archive)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    return digest_of(archive)


def digest_of(archive: Path) -> str:
    """Return the SHA-256 of the tar inside a tar.gz, so that compression does not affect it."""
    with gzip.open(archive) as tar:
        return hashlib.file_digest(tar, "sha256").hexdigest()


def _place(upload: Path, name: str, folder: Path) -> None:
    """Put an upload that is a single file into a new folder."""
    suffix = Path(name).suffix.lower()
    if suffix in (".zip", ".gz", ".tgz", ".tar", ".rar", ".7z") or not upload.stat().st_size:
        raise Invalid(f"{name[:100]!r} is empty, or is not a zip or a tar.gz. Pack it again.")
    folder.mkdir()
    shutil.copyfile(upload, folder / ("bot" + suffix * (suffix in (*_SINGLE_FILE_COMMANDS, ".py"))))


def _files(folder: Path) -> list[Path]:
    """Return the files and links below the folder, in order."""
    found = (Path(top, name) for top, folders, files in os.walk(folder) for name in folders + files)
    return sorted(path for path in found if path.is_symlink() or path.is_file())


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16).removeprefix(codecs.BOM_UTF8)


def _repair_script(path: Path) -> None:
    """Remove a script's byte-order mark and Windows line ends, which shells cannot read."""
    if path.is_symlink() or path.stat().st_size > _LONGEST_SCRIPT:
        return
    head = _head(path)
    if head.startswith(b"#!") or path.suffix in (".sh", ".py") or path.name.lower() == "makefile":
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            path.write_bytes(read_text(path).encode())
        elif b"\0" not in (data := path.read_bytes()):
            path.write_bytes(data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n"))


def _ensure_manifest(folder: Path) -> None:
    """Check the folder's bot.toml, or make its only file of code runnable. Raises Invalid."""
    if (manifest := folder / "bot.toml").is_file():
        if manifest.stat().st_size > 2**16:
            raise OverLimit("A bot.toml may have 64 kB. Put long commands in a script.")
        read_manifest(manifest, "bot.toml")
    elif not (folder / "bot.py").is_file():
        match [path for path in folder.iterdir() if path.is_file() and _is_code(path)]:
            case [file] if file.suffix.lower() == ".py" and not (folder / "bot.py").exists():
                file.rename(folder / "bot.py")
            case [file] if not os.path.lexists(manifest):
                commands = _SINGLE_FILE_COMMANDS.get(file.suffix.lower(), ("", "{}"))
                build, run = (command.format(shlex.quote(f"./{file.name}")) for command in commands)
                manifest.write_text(manifest_text(run, "stdio", build), "utf-8")
            case _:
                raise Invalid(_no_entry(folder))


def _is_code(path: Path) -> bool:
    return path.suffix.lower() in (*_SINGLE_FILE_COMMANDS, ".py") or _head(path).startswith(
        (b"\x7fELF", b"#!")
    )


def _no_entry(folder: Path) -> str:
    for path in _files(folder):
        if path.name.lower() in ("bot.toml", "bot.py", "bot.toml.txt", "bot.py.txt"):
            return (
                f"The upload has {str(path.relative_to(folder))[:100]!r}, but it needs a bot.toml "
                "or bot.py, named just so, at its top."
            )
    if any(folder.glob("*.py")):
        return "The upload has several Python files. Name the one with `choose` bot.py."
    return (
        "The upload has no bot.toml or bot.py, and is not one source file or Linux program. "
        'Add a bot.toml that says how to start it, like: run = "./bot"'
    )


def _pack(folder: Path, archive: Path) -> None:
    with (
        archive.open("wb") as raw,
        gzip.GzipFile("", "wb", 6, raw, mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT, encoding="utf-8") as tar,
    ):
        for path in _files(folder):
            info = tarfile.TarInfo(path.relative_to(folder).as_posix())
            info.mode = 0o755
            if path.is_symlink():
                info.type, info.linkname = tarfile.SYMTYPE, str(path.readlink())
                tar.addfile(info)
            else:
                info.size = path.stat().st_size
                with path.open("rb") as file:
                    tar.addfile(info, file)
