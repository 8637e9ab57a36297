"""The conversion of an upload, however it was packed, to the one archive for that code."""

import gzip
import hashlib
import resource
import shutil
import sys
import tarfile
from pathlib import Path

from arena.common.errors import ArenaError, Invalid, OverLimit
from arena.programs import bot_files, layouts
from arena.programs.lookup import detect, needs_detection
from arena.programs.manifest import manifest_text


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
        bot_files.extract(upload, name, folder)
        _ensure_manifest(folder)
        _pack(folder, archive)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    return digest_of(archive)


def digest_of(archive: Path) -> str:
    """Return the SHA-256 of the tar inside a tar.gz, so that compression does not affect it."""
    with gzip.open(archive) as tar:
        return hashlib.file_digest(tar, "sha256").hexdigest()


def _ensure_manifest(folder: Path) -> None:
    """Check the folder's bot.toml, or else give it one or a bot.py. Raises Invalid or OverLimit."""
    manifest = folder / "bot.toml"
    if manifest.is_file() and manifest.stat().st_size > 2**16:
        raise OverLimit("A bot.toml may have 64 kB. Put long commands in a script.")
    if not needs_detection(folder, "bot.toml"):
        return
    files = [path.relative_to(folder) for path in bot_files.files(folder)]
    main, found = detect(folder, files)
    is_name_taken = (folder / "bot.py").exists() or any(folder.glob("bot/**/*.py"))
    if found.is_python_file and main == layouts.only_code(folder, files) and not is_name_taken:
        (folder / main).rename(folder / "bot.py")
    elif manifest.is_symlink() or manifest.is_dir():
        raise Invalid("The bot's bot.toml is a folder or a link. It must be a file.")
    else:
        text = manifest_text(found.run, found.protocol, found.build, found.players)
        manifest.write_text(text, "utf-8")


def _pack(folder: Path, archive: Path) -> None:
    with (
        archive.open("wb") as raw,
        gzip.GzipFile("", "wb", 6, raw, mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT, encoding="utf-8") as tar,
    ):
        for path in bot_files.files(folder):
            info = tarfile.TarInfo(path.relative_to(folder).as_posix())
            info.mode = 0o755
            if path.is_symlink():
                info.type, info.linkname = tarfile.SYMTYPE, str(path.readlink())
                tar.addfile(info)
            else:
                info.size = path.stat().st_size
                with path.open("rb") as file:
                    tar.addfile(info, file)
