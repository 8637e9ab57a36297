"""Checks on the arena's name and its Markdown text, shared by the server and the commands."""

import re
from pathlib import Path

from arena.common.errors import Invalid
from arena.common.text import checked_length, escape_controls
from arena.common.text_files import read_text

_LONGEST_NAME, _LONGEST_ABOUT = 60, 50_000  # characters
_CONTROL = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f]")


def checked_arena_name(text: str) -> str:
    """Return the name with single spaces between its words, or raise Invalid."""
    name = checked_length(" ".join(text.split()), "arena's name", _LONGEST_NAME)
    if escape_controls(name) != name:
        raise Invalid("The arena's name cannot hold control characters.")
    return name


def checked_about(text: str) -> str:
    """Return the Markdown text without blank lines at its end, or raise Invalid."""
    if control := _CONTROL.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise Invalid(
            f"Line {line} of the front page's text has the control character {control[0]!a}. "
            "Save it as plain text, and not as a word processor's document or a PDF."
        )
    return checked_length(text.rstrip(), "front page's text", _LONGEST_ABOUT)


def read_about(file: Path) -> str:
    """Return the checked Markdown text of a file, or of standard input for "-"."""
    if file.is_file() and file.stat().st_size > 8 * _LONGEST_ABOUT:  # UTF-32 with CRLF at worst
        raise Invalid(f"{file} is too long. Shorten it to {_LONGEST_ABOUT} characters.")
    return checked_about(read_text(file))
