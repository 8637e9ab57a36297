"""Readers for users' text and JSON files, in whatever encoding and layout they were saved."""

import codecs
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from arena.common.errors import Invalid

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_GAP = re.compile("[\\s\ufeff\x1a]*")  # files joined end to end keep their byte-order marks


def read_text(path: Path) -> str:
    """Return the text of a file, or of standard input for "-", with its line ends as \\n.

    UTF-8, UTF-16 and UTF-32 are recognised. Anything else is read as Windows-1252.
    """
    data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and b"\0" in data[:2]:
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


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


def _number(text: str) -> float:
    """Parse a JSON float, as an int if it is whole. Some tools write every number like 2.0."""
    return int(number) if (number := float(text)).is_integer() else number
