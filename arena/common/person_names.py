"""Finding a person's name in text, whatever its letter case and the order of its words."""

import re
from collections.abc import Iterable, Iterator

GONE = "(erased)"  # in free text, in place of a name

_WORD = re.compile(r"\w+")
_MOST_WORDS = 8  # in a name that `spans` finds within a longer text
_SEPARATOR = r"(?:\s*(?:[,;&/+]|\band\b))*\s*"


def words(name: str) -> list[str]:
    """Return what stays the same when names are put in another order or letter case."""
    return sorted(_WORD.findall(name.casefold()))


def spans(text: str) -> Iterator[str]:
    """Yield each run of words that could be one name in a text such as a team's authors."""
    found = list(_WORD.finditer(text))
    yield text
    for place, first in enumerate(found):
        for last in found[place : place + _MOST_WORDS]:
            yield text[first.start() : last.end()]


def pattern(names: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern for any of these names, also as in "Lovelace, Ada" for "Ada Lovelace"."""
    orders = {
        r"\W+".join(map(re.escape, parts[turn:] + parts[:turn]))
        for parts in map(_WORD.findall, names)
        for turn in range(len(parts))
    }
    either = "|".join(sorted(orders, key=lambda order: (-len(order), order))) or "(?!)"
    return re.compile(rf"(?<![\w-])(?:{either})(?![\w-])", re.IGNORECASE)


def without(names: Iterable[str], authors: str) -> str:
    """Return a list of authors, such as "Ada, Bob and Cy", without these names."""
    name = pattern(names).pattern
    # A name takes the separator before it along, or the one after it if it comes first.
    either = rf"^(?:\s*{name}{_SEPARATOR})+|{_SEPARATOR}{name}"
    return re.sub(either, "", authors, flags=re.IGNORECASE)
