"""Checking, parsing and formatting of the names, durations and free text that users write."""

import re
import unicodedata

from arena.common.errors import Invalid

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}")
_UNITS_MS = {"h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
_NUMBER = r"\d{1,10}(?:\.\d+)?|\.\d+"
_DURATION = re.compile("".join(rf"(?:(?P<{u}>{_NUMBER})\s*{u}\s*)?" for u in _UNITS_MS))
_DIRECTION_MARKS = set("\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def checked_name(text: str, of: str = "bot") -> str:
    """Return the name in lower case, or raise Invalid. `of` says what it names, for the message."""
    if not _NAME.fullmatch(text):
        raise Invalid(
            f"{text[:40]!r} cannot be a {of}'s name: use 1 to 32 of a-z, 0-9, - and _, "
            "starting with a letter or digit."
        )
    return text.lower()


def checked_length(text: str, what: str, longest: int = 100) -> str:
    """Return the text unchanged, or raise Invalid if it has more than `longest` characters."""
    if len(text) > longest:
        raise Invalid(f"The {what} has {len(text)} characters. Shorten it to {longest}.")
    return text


def parse_duration(text: str) -> int:
    """Return the milliseconds in text such as 200ms, 1.5s or 1m30s. Raises Invalid."""
    if text.strip() == "0":
        return 0
    if not (match := _DURATION.fullmatch(text.strip().lower())) or not match[0]:
        raise Invalid(f"{text!r} is not a duration. Write it like 200ms, 1.5s, 2m or 1m30s.")
    ms = round(sum(float(n) * _UNITS_MS[unit] for unit, n in match.groupdict("0").items()))
    if ms >= 2**32:
        raise Invalid(f"{text!r} is too long. The most is 1193h.")
    return ms


def duration(ms: int) -> str:
    """Format milliseconds exactly, as text that `parse_duration` reads back."""
    for unit in ("h", "m"):
        if ms and ms % _UNITS_MS[unit] == 0:
            return f"{ms // _UNITS_MS[unit]}{unit}"
    return f"{ms}ms" if 0 < ms < 1000 else f"{ms / 1000:.3f}".rstrip("0").rstrip(".") + "s"


def rough_duration(ms: int) -> str:
    """Format milliseconds for people, rounded up, as in "45 s" or "2 h 5 min"."""
    seconds = -(-ms // 1000)
    hours, minutes = divmod(-(-seconds // 60), 60)
    return f"{seconds} s" if seconds < 120 else f"{hours:,} h {minutes} min".removeprefix("0 h ")


def escape_controls(text: str) -> str:
    """Return the text with control characters and direction marks escaped, safe for a terminal."""
    return "".join(
        ascii(char)[1:-1]
        if char in _DIRECTION_MARKS or unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp")
        else char
        for char in text
    )
