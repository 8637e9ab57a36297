"""Delivering the stored events in order, each until it is taken or given up."""

import json
import logging
from collections.abc import Callable
from datetime import datetime, timedelta

from arena.store import webhooks
from arena.store.database import Database
from arena.webhooks.receiver import Receiver

log = logging.getLogger(__name__)

_LONGEST_PAUSE = 600  # seconds
_LONGEST_RETRY_AFTER = 3600
_KEPT = timedelta(days=3)
# These find fault with the event itself, which then must not hold the later ones up for days.
_REFUSALS, _MOST_REFUSALS = (400, 413, 422), 5


class Delivery:
    """Posts the oldest stored event when it is due. An event is deleted only after its post."""

    def __init__(self, db: Database, receiver: Receiver, now: Callable[[], datetime]) -> None:
        self._db, self._receiver, self._now = db, receiver, now
        self._failures = self._refusals = 0
        self._due = now()

    async def post_next(self) -> None:
        """Make at most one attempt. Called once a second, it stays within the chats' limits."""
        if self._now() < self._due or not (body := await webhooks.oldest_event(self._db)):
            return
        event = json.loads(body)
        about = {"event": event["id"], "type": event["type"]}
        is_stale = self._now() - datetime.fromisoformat(event["timestamp"]) > _KEPT
        if is_stale or self._refusals >= _MOST_REFUSALS:
            log.error("Gave up posting an event to the webhook", extra=about)
        elif failure := await self._receiver.post(event["id"], body):
            self._failures += 1
            self._refusals += failure.status in _REFUSALS
            asked = min(failure.retry_after, _LONGEST_RETRY_AFTER)
            pause = max(asked, min(2**self._failures, _LONGEST_PAUSE))
            self._due = self._now() + timedelta(seconds=pause)
            about |= {"why": failure.why, "retry_seconds": pause}
            log.warning("The webhook did not take an event", extra=about)
            return
        else:
            log.info("Posted an event to the webhook", extra=about)
        self._failures = self._refusals = 0
        await webhooks.remove_event(self._db, body)
