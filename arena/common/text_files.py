"""Readers for users' text and JSON files, in whatever encoding and layout they were saved."""

import codecs
import json
import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from arena.common.errors import Invalid

# A few names are too little to tell older encodings apart by. Given them all, chardet misreads many
# short class lists in Windows-1252, so that is the only one that it may choose.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    "cp1252",
)
_GAP = re.compile("[\\s\ufeff\x1a]*")  # files joined end to end keep their byte-order marks


def read_bytes(path: Path) -> bytes:
    """Return the contents of a file, or of standard input for "-"."""
    return sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()


def read_text(path: Path) -> str:
    """Return the text of a file, or of standard input for "-", as `decode` gives it."""
    return decode(read_bytes(path))[0]


def decode(data: bytes, encoding: str = "") -> tuple[str, str]:
    """Return the text, with its line ends as \\n, and the name of its encoding.

    Unless it is given, the encoding is detected: Unicode, or else Windows-1252. Bytes that it does
    not allow become U+FFFD. Raises Invalid for an unknown encoding.
    """
    import chardet  # few commands need it

    detect = partial(chardet.detect, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)
    # Control characters look binary to chardet, even the one with which DOS programs end a file.
    name = encoding or detect(data.replace(b"\x1a", b" "))["encoding"] or "utf-8"
    try:
        text = data.decode(name, errors="replace").removeprefix("\ufeff")
    except (LookupError, ValueError):
        raise Invalid(f"{encoding!r} is not an encoding. Name one like utf-8 or cp1250.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n"), codecs.lookup(name).name


def json_values(text: str) -> Iterator[tuple[int, object]]:
    """Yield each JSON value in the text, after the number of its first line. Raises Invalid.

    The values may stand one on each line, be indented, or be gathered in a list. The items of a
    list are yielded one by one, all with the line on which the list starts.
    """
    decoder, line, start, end = json.JSONDecoder(parse_float=_number), 1, 0, 0
    while (gap := _GAP.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is too large")
            raise Invalid(f"The record that starts on line {line} is not JSON: {cause}.") from None
        for item in value if isinstance(value, list) else [value]:
            yield line, item


def json_line(value: object) -> str:
    """Return a value as one line of compact JSON in ASCII, with its line end."""
    return json.dumps(value, separators=(",", ":")) + "\n"


def _number(text: str) -> float:
    """Parse a JSON float, as an int if it is whole. Some tools write every number like 2.0."""
    return int(number) if (number := float(text)).is_integer() else number
