"""Finding events, by comparing the arena with what was last known of it.

Nothing that plays or stores a game takes part. What is known is stored together with the events
that it led to, so a restart or a takeover neither loses an event nor finds it twice.
"""

import copy
import logging
import time
from collections.abc import Callable
from datetime import datetime

from arena.rules.position import PENGUINS
from arena.scheduler.scheduler import Scheduler
from arena.store import tournaments, webhooks
from arena.store.database import Database
from arena.store.lease import arena_id
from arena.store.webhooks import Known, Leaders
from arena.usecases.index import UseCases
from arena.usecases.status import ServerStatus
from arena.v1.ratings_pb2 import ListRatingsRequest, Rating
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_CANCELLED, TOURNAMENT_STATE_FINISHED
from arena.webhooks import events, leaders
from arena.webhooks.events import Event

log = logging.getLogger(__name__)

STALL_SECONDS = 900
_LEADER_SECONDS = 10  # between two readings of the leaderboards


class News:
    """Stores an event for each thing that has happened since it last looked."""

    def __init__(
        self,
        db: Database,
        usecases: UseCases,
        scheduler: Scheduler,
        status: ServerStatus,
        now: Callable[[], datetime],
    ) -> None:
        self._db, self._usecases, self._scheduler = db, usecases, scheduler
        self._status, self._now = status, now
        self._leaders_due = 0.0
        self._last_look = time.time_ns()
        self._told: set[str] = set()
        """The tournaments whose present stall is stored as known, and need not be read again."""

    async def look(self) -> None:
        """Look once. The first look at an arena, or at a restored one, finds no events."""
        if not self._status.is_healthy:
            return
        db, now, started = self._db, self._now(), time.time_ns()
        id, before = await arena_id(db), await webhooks.known(db)
        reopened = await webhooks.reopened(db)
        found: list[Event] = []
        if before and before.arena_id == id:
            known = copy.copy(before)
            known.leaders = copy.deepcopy(before.leaders)
            found += await self._finished(known, reopened)
            if found or now.timestamp() >= self._leaders_due:
                found += await self._new_leaders(known, now)
            found += await self._stalled(known)
        else:
            known = await self._as_it_stands(id)
        if (known != before or reopened) and not self._status.restoring:
            bodies = [event.body(id, now) for event in found]
            if dropped := await webhooks.save(db, known, bodies, now.timestamp(), reopened):
                log.error("Too many events wait for the webhook", extra={"dropped": dropped})
        self._last_look = started

    async def _as_it_stands(self, id: str) -> Known:
        """Return the arena as known, but for tournaments created since the start or the restore."""
        count = await tournaments.count(self._db)
        while count and await self._is_recent(count):
            count -= 1
        known = Known(id, count, await tournaments.running_ids(self._db))
        for players in PENGUINS:
            top = leaders.settled_leader(await self._best(players))
            known.leaders[str(players)] = Leaders(top.bot if top else "")
        return known

    async def _is_recent(self, id: int) -> bool:
        tournament = await tournaments.get(self._db, str(id))
        return tournament.create_time.ToNanoseconds() >= self._last_look

    async def _finished(self, known: Known, reopened: set[int]) -> list[Event]:
        count = await tournaments.count(self._db)
        running, found = set(await tournaments.running_ids(self._db)), []
        # A short tournament can begin, or be reopened by a void, and end between two looks. A
        # hidden one counts as reopened when it is revealed.
        new = range(known.tournaments + 1, count + 1)
        for id in sorted({*known.running, *new, *reopened} - running):
            tournament = await self._usecases.tournaments.get(str(id))
            if tournament.state == TOURNAMENT_STATE_FINISHED:
                if not (tournament.owner or tournament.hidden):
                    found.append(events.tournament_finished(tournament))
            elif tournament.state != TOURNAMENT_STATE_CANCELLED:  # a void has just reopened it
                running.add(id)
        known.tournaments, known.running = count, sorted(running)
        known.stalled = {id: games for id, games in known.stalled.items() if int(id) in running}
        return found

    async def _stalled(self, known: Known) -> list[Event]:
        """Return an event for each stall that has had none. A result ends a stall."""
        stalls = {id: s for id, s in self._scheduler.stalls().items() if s >= STALL_SECONDS}
        self._told &= stalls.keys()
        found, hidden = [], await tournaments.hidden_ids(self._db)
        for id in sorted(stalls.keys() - self._told - hidden, key=int):
            tournament = await self._usecases.tournaments.get(id)
            if known.stalled.get(id) == tournament.games_done:
                self._told.add(id)
            else:
                known.stalled[id] = tournament.games_done
                found.append(events.tournament_stalled(tournament, stalls[id]))
        return found

    async def _new_leaders(self, known: Known, now: datetime) -> list[Event]:
        self._leaders_due, found = now.timestamp() + _LEADER_SECONDS, []
        for size, theirs in known.leaders.items():
            best, previous = await self._best(int(size)), theirs.bot
            if leaders.announce(theirs, best, now.timestamp()):
                found.append(events.leader_changed(best[0], previous, now))
        return found

    async def _best(self, players: int) -> list[Rating]:
        two = ListRatingsRequest(page_size=2)
        return list((await self._usecases.ratings.page(players, "", False, two)).items)
