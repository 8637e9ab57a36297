"""The variable that sets how thoroughly games are reviewed, for every command and server alike."""

import os

from arena.common.errors import Invalid

WORK_VARIABLE = "ARENA_REVIEW_WORK"
WORK, MOST_WORK = 40_000, 1_000_000


def review_work() -> int:
    """Return how many forecasts a review's search makes for each position. Raises Invalid."""
    text = os.environ.get(WORK_VARIABLE, "").strip() or str(WORK)
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= MOST_WORK):
        raise Invalid(f"{WORK_VARIABLE} takes a number from 1 to {MOST_WORK}, not {text[:20]!r}.")
    return int(text)
