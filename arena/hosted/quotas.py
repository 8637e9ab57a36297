"""The room that stored code may take. `everyone` is every bot's submissions, and `new` an upload.

Code that is kept only for grading never stops an upload. It makes way instead.
"""

from collections.abc import Iterable, Sequence

from arena.common.errors import OverLimit
from arena.common.settings import Settings
from arena.v1.submissions_pb2 import Submission


def check_fits(new: Submission, everyone: Sequence[Submission], settings: Settings) -> None:
    """Raise OverLimit if the upload would take its bot or the arena beyond its quota."""
    used = [each for each in (*everyone, new) if not each.deleted]
    if _megabytes(each for each in used if each.bot == new.bot) > settings.bot_quota_mb:
        raise OverLimit(
            f"A bot's stored versions may take {settings.bot_quota_mb} MB. "
            f"Make room with `arena bot delete-version {new.bot} VERSION`."
        )
    if _megabytes(used) > settings.code_quota_mb:
        raise OverLimit(
            f"The arena's {settings.code_quota_mb} MB for code are used up. "
            "The organiser can delete versions or raise --code-quota-mb."
        )


def next_to_drop(
    new: Submission, everyone: Sequence[Submission], settings: Settings
) -> Submission | None:
    """Return the oldest submission whose kept code is in the upload's way, if there is one.

    With such code, a bot may take twice its quota, and all bots together the arena's.
    """
    stored = [each for each in (*everyone, new) if each.kept_for_grading or not each.deleted]
    theirs = [each for each in stored if each.bot == new.bot]
    for some, most in (theirs, 2 * settings.bot_quota_mb), (stored, settings.code_quota_mb):
        kept = [each for each in some if each.kept_for_grading]
        if kept and _megabytes(some) > most:
            return min(kept, key=lambda each: each.create_time.ToNanoseconds())
    return None


def _megabytes(some: Iterable[Submission]) -> float:
    """Return the size of these submissions' archives. Identical code counts once."""
    return sum({each.digest: each.size for each in some}.values()) / 2**20
