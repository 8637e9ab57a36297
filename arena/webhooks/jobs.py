"""What an active server does every second for its webhook."""

import logging
from collections.abc import Callable, Coroutine
from datetime import datetime

from arena.common.errors import Unavailable
from arena.common.settings import Settings
from arena.store import webhooks
from arena.store.database import Database
from arena.webhooks.delivery import Delivery
from arena.webhooks.news import News
from arena.webhooks.receiver import Receiver

log = logging.getLogger(__name__)

Job = Callable[[], Coroutine[None, None, None]]


def webhook_jobs(
    db: Database, news: News, settings: Settings, now: Callable[[], datetime]
) -> list[Job]:
    """Return the jobs, each for a timer of its own, so that a slow receiver delays nothing else."""
    if receiver := Receiver.of(settings):
        return [_contained(news.look), _contained(Delivery(db, receiver, now).post_next)]
    is_forgotten = False

    async def forget_once() -> None:
        """Keep a webhook that is set later from being told what happened without it."""
        nonlocal is_forgotten
        if not is_forgotten:
            await webhooks.forget(db)
            is_forgotten = True

    return [forget_once]


def _contained(job: Job) -> Job:
    """Return the job with its faults logged, since one that escaped would end all games."""
    is_failing = False

    async def run() -> None:
        nonlocal is_failing
        try:
            await job()
            is_failing = False
        except Unavailable:
            raise
        except Exception:
            if not is_failing:
                log.exception("The webhook's work failed")
            is_failing = True

    return run
