"""A queue that has reviews worked out one at a time in another process. It needs no store."""

import asyncio
import logging
import os
import sys
import time
from collections.abc import Hashable
from typing import NamedTuple

from arena.common.errors import OverLimit
from arena.review.game import review
from arena.review.messages import review_message
from arena.rules.record import Record
from arena.system.offload import offload
from arena.v1 import games_pb2 as pb

log = logging.getLogger(__name__)

MOST_WAITING = 100  # callers
KEPT = 1000  # reviews, of about 3 kB each
_TIMEOUT, _RETRY = 600, 300  # seconds

PENDING = pb.ReviewGameResponse(
    state=pb.REVIEW_STATE_PENDING, reason="The review is being worked out."
)
_FAILED = pb.ReviewGameResponse(
    state=pb.REVIEW_STATE_FAILED, reason="The review failed. Ask for it again in five minutes."
)


class _Done(NamedTuple):
    review: bytes | None
    """The serialised GameReview, or None if the review failed."""
    time: float


class ReviewQueue:
    """The latest reviews, and the callers who wait for one. Use it on the loop that has `run`.

    Each caller has one place in the queue, so callers take turns however much one of them asks for.
    """

    def __init__(self) -> None:
        self._done: dict[Hashable, _Done] = {}
        """Least recently asked for first."""
        self._waiting: dict[str, Record] = {}
        self._under_way: Hashable = None
        self._woken = asyncio.Event()

    def ask(self, record: Record, caller: str = "") -> pb.ReviewGameResponse:
        """Return the game's review, or else give the caller's place in the queue to this game.

        Ask again while the answer is pending. Raises OverLimit if the queue has no place left.
        """
        key = _key(record)
        done = self._done.pop(key, None)
        if done and done.review is not None:
            self._done[key] = done
            found = pb.GameReview.FromString(done.review)
            return pb.ReviewGameResponse(state=pb.REVIEW_STATE_READY, review=found)
        if done and time.monotonic() < done.time + _RETRY:
            self._done[key] = done
            return _FAILED
        if key != self._under_way:
            if caller not in self._waiting and len(self._waiting) >= MOST_WAITING:
                raise OverLimit(f"{MOST_WAITING} callers are waiting for reviews. Try again later.")
            self._waiting[caller] = record
            self._woken.set()
        return PENDING

    async def run(self) -> None:
        """Work out the reviews that are asked for, until cancelled."""
        while True:
            await self._woken.wait()
            while self._waiting:
                record = self._waiting.pop(next(iter(self._waiting)))
                if (key := _key(record)) not in self._done:
                    self._under_way = key
                    self._done[key] = _Done(await _work_out(record), time.monotonic())
                    self._under_way = None
                    if len(self._done) > KEPT:
                        del self._done[next(iter(self._done))]
            self._woken.clear()


def _key(record: Record) -> Hashable:
    """Return all that a review depends on, so that games with the same moves share one."""
    actions = " ".join(str(ply.action) for ply in record.plies)
    return record.players, record.board, record.start_position, actions


async def _work_out(record: Record) -> bytes | None:
    try:
        return await asyncio.wait_for(offload(_review_at_low_priority, record), _TIMEOUT)
    except OSError as error:
        log.warning("A game could not be reviewed", extra={"game": record.id, "why": repr(error)})
        return None


def _review_at_low_priority(record: Record) -> bytes:
    if sys.platform != "win32":
        os.nice(10)  # bots on this machine are thinking against the clock
    return review_message(review(record)).SerializeToString()
