"""Receiving uploads into a folder, on their way to the store."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from arena.common.errors import ArenaError, Invalid, OverLimit, TimedOut, TooFast
from arena.hosted import needs
from arena.programs import uploads
from arena.system.offload import offload
from arena.v1.submissions_pb2 import Submission

_UPLOAD_SECONDS = 1800


@dataclass(frozen=True, slots=True)
class Upload:
    """A file or an archive, as its author sends it."""

    file_name: str
    size: int
    """The size in bytes that the sender has announced, or 0."""
    pieces: AsyncIterable[bytes]


@dataclass(frozen=True, slots=True)
class ReceivedCode:
    """An upload as its normalised archive."""

    digest: str
    archive: Path
    needs: Submission
    """The fields of its submission that follow from its files."""


class UploadSpool:
    """Takes one upload at a time for each bot, and unpacks two at a time in other processes."""

    def __init__(self, folder: Path, most_mb: int) -> None:
        self._folder, self._most_mb = folder, most_mb
        self._uploading: set[str] = set()
        self._unpackers = asyncio.Semaphore(2)

    def clear(self) -> None:
        """Make the folder, without whatever an earlier server has left in it."""
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)

    def check_free(self, bot: str) -> None:
        """Raise TooFast if an upload for the bot is under way."""
        if bot in self._uploading:
            raise TooFast(f"Another upload for {bot} is under way. Let it end first.")

    @asynccontextmanager
    async def receive(self, bot: str, upload: Upload) -> AsyncIterator[ReceivedCode]:
        """Yield the upload's code, and then delete its archive."""
        self._uploading.add(bot)
        try:
            with tempfile.TemporaryDirectory(dir=self._folder, ignore_cleanup_errors=True) as own:
                received, archive = Path(own, "upload"), Path(own, "archive")
                with await asyncio.to_thread(received.open, "wb") as file:
                    await self._write(upload, file)
                async with self._unpackers:
                    code = await offload(_prepare, received, upload.file_name, archive)
                if isinstance(code, ArenaError):
                    raise code
                yield code
        except OSError as error:
            why = error.strerror or error
            raise ArenaError(f"The server could not keep the upload: {why}.") from None
        finally:
            self._uploading.discard(bot)

    async def _write(self, upload: Upload, file: IO[bytes]) -> None:
        most, size = self._most_mb, 0
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                async for piece in upload.pieces:
                    size += len(piece)
                    if max(size, upload.size) > most * 2**20:
                        raise OverLimit(
                            f"An upload may have {most} MB. Leave out what is not needed."
                        )
                    await asyncio.to_thread(file.write, piece)
        except TimeoutError:
            raise TimedOut(f"An upload may take {_UPLOAD_SECONDS // 60} minutes.") from None
        if upload.size and size != upload.size:
            raise Invalid(f"The upload had {size:,} of its {upload.size:,} bytes. Submit it again.")


def _prepare(upload: Path, name: str, archive: Path) -> ReceivedCode | ArenaError:
    """Normalise an upload and read its needs, in a process of its own."""
    if isinstance(digest := uploads.normalise_in_child(upload, name, archive), ArenaError):
        return digest
    try:
        return ReceivedCode(digest, archive, needs.read(archive))
    except ArenaError as error:
        return error
    except MemoryError:
        return OverLimit("The upload's Python files are too large. Keep data in other files.")
