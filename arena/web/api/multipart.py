"""Reading the files of a multipart form to disk, and giving them back as one file or archive."""

import tarfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from arena.common.errors import Invalid, OverLimit

_FIELD = b"file"
_MOST_PARTS = 50_000  # a folder comes with its clutter, which the server then leaves out
_LONGEST_PATH = 1000  # bytes
_PIECE = 256 * 1024
_HOW = "Send the code as a multipart form with the field `file`, as in `curl -F file=@bot.py`."


class TooLarge(OverLimit):
    """A request's body is larger than it may be."""


@dataclass(slots=True)
class _File:
    path: str
    start: int
    """Where its bytes begin in the spool."""
    size: int = 0

    @property
    def tar_header(self) -> bytes:
        info = tarfile.TarInfo(self.path)
        info.size = self.size
        return info.tobuf(tarfile.GNU_FORMAT, "utf-8")

    @property
    def tar_padding(self) -> bytes:
        return bytes(-self.size % tarfile.BLOCKSIZE)


class FormFiles:
    """The files in a form's field `file`, whose bytes go into one spool file as they arrive.

    Their paths never touch this machine's disk. The server checks them, as in any archive.
    """

    def __init__(self, content_type: str, spool: IO[bytes]) -> None:
        """Raises Invalid if the content type is not that of a multipart form."""
        kind, options = parse_options_header(content_type)
        if kind != b"multipart/form-data" or not options.get(b"boundary"):
            raise Invalid(_HOW)
        self._spool, self._parts, self._ended = spool, 0, False
        self._reading = threading.Lock()
        self._files: list[_File] = []
        self._current: _File | None = None
        self._header = self._value = b""
        try:
            self._parser = MultipartParser(
                options[b"boundary"],
                {
                    "on_part_begin": self._begin_part,
                    "on_header_field": self._read_header_name,
                    "on_header_value": self._read_header_value,
                    "on_header_end": self._end_header,
                    "on_part_data": self._read_data,
                    "on_end": self._end,
                },
            )
        except FormParserError:
            raise Invalid(_HOW) from None

    def write(self, chunk: bytes) -> None:
        """Take the next piece of the body. Raises Invalid or TooLarge."""
        try:
            self._parser.write(chunk)
        except FormParserError:
            raise Invalid(f"The form cannot be read. {_HOW}") from None

    def finish(self) -> tuple[str, int]:
        """Return the name and the size of what `pieces` yields. Raises Invalid if it is nothing."""
        if not self._ended:
            raise Invalid("The upload stopped before its end. Submit it again.")
        if not self._files:
            raise Invalid(f"The form has no file. {_HOW}")
        if not self._is_folder:
            return self._files[0].path, self._files[0].size
        sizes = (len(f.tar_header) + f.size + len(f.tar_padding) for f in self._files)
        return "bot.tar", sum(sizes) + 2 * tarfile.BLOCKSIZE

    def pieces(self) -> Iterator[bytes]:
        """Yield the one file that was sent, or a tar of the folder's files."""
        if not self._is_folder:
            yield from self._read(self._files[0])
            return
        for file in self._files:
            yield file.tar_header
            yield from self._read(file)
            yield file.tar_padding
        yield bytes(2 * tarfile.BLOCKSIZE)

    @property
    def _is_folder(self) -> bool:
        return len(self._files) > 1 or "/" in self._files[0].path

    def _read(self, file: _File) -> Iterator[bytes]:
        for offset in range(0, file.size, _PIECE):
            with self._reading:  # an attempt that has failed may still be read in its own thread
                if self._spool.closed:
                    return
                self._spool.seek(file.start + offset)
                piece = self._spool.read(min(_PIECE, file.size - offset))
            yield piece

    def _begin_part(self) -> None:
        self._current, self._parts = None, self._parts + 1
        if self._parts > _MOST_PARTS:
            raise TooLarge(f"A form may have {_MOST_PARTS:,} files. Leave out what is not needed.")

    def _read_header_name(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def _read_header_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]

    def _end_header(self) -> None:
        header, value, self._header, self._value = self._header, self._value, b"", b""
        if header.lower() != b"content-disposition" or self._current:
            return
        options = parse_options_header(value)[1]
        # A browser sends an empty name for an input in which nothing was chosen.
        if options.get(b"name") == _FIELD and (name := options.get(b"filename")):
            path = name.decode(errors="replace").replace("%22", '"')
            if len(name) > _LONGEST_PATH:
                raise Invalid(f"The path {path[:100]!r} is too long.")
            self._current = _File(path, self._spool.tell())
            self._files.append(self._current)

    def _read_data(self, data: bytes, start: int, end: int) -> None:
        if self._current:
            self._current.size += self._spool.write(data[start:end])

    def _end(self) -> None:
        self._ended = True
