"""Creating, showing and controlling tournaments. The scheduler follows what is stored here."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Sequence

from arena.accounts.caller import Caller
from arena.accounts.limits import CallerLimits
from arena.common.errors import Denied, NotFound, WrongState
from arena.common.text import checked_name
from arena.scheduler.scheduler import Scheduler
from arena.store import aggregates, requests, tournaments
from arena.store.database import Command, Database
from arena.tournament.planning import Plan
from arena.tournament.spec import ENDED
from arena.usecases import matches, paging
from arena.usecases.paging import ListPage, PageRequest
from arena.usecases.planner import Planner
from arena.v1 import tournaments_pb2 as pb

log = logging.getLogger(__name__)

_CELLS_A_PAGE = 10_000  # of a cross-table


class Tournaments:
    """What callers can do with tournaments."""

    def __init__(
        self, db: Database, planner: Planner, scheduler: Scheduler, limits: CallerLimits
    ) -> None:
        self.lock = asyncio.Lock()
        """Held from reading what is stored until writing what depends on it."""
        self._db, self._planner, self._scheduler, self._limits = db, planner, scheduler, limits

    async def create(
        self, caller: Caller, requested: pb.Tournament, request_id: str, validate_only: bool
    ) -> pb.Tournament:
        """Start a tournament and return it, or with `validate_only` return a preview of it.

        A repeated `request_id` returns the tournament that it started before.
        """
        kind = f"tournament {caller.name}"
        async with self.lock:
            if earlier := await requests.answer(self._db, kind, request_id):
                return await self.get(earlier.decode())
            if caller.is_admin:
                plan = await self._planner.plan(self._planner.spec(requested))
            else:
                plan = await self._plan_match(caller.name, requested)
            if validate_only:
                return plan.preview()
            if not caller.is_admin:
                self._limits.charge_match(caller)
            id = await self.start(
                plan, lambda id: requests.remember_commands(kind, request_id, id.encode())
            )
        return await self.get(id)

    async def start(self, plan: Plan, extra_writes: Callable[[str], Sequence[Command]]) -> str:
        """Store a planned tournament, so that it runs, and return its id. Hold `lock` for this.

        `extra_writes` is given the id, and what it returns is stored in the same step.
        """
        plan.tournament.id = id = str(await tournaments.count(self._db) + 1)
        creation = tournaments.create_commands(plan.tournament, plan.opening, plan.outcome)
        await tournaments.add(self._db, id, [*creation, *extra_writes(id)])
        await self._scheduler.sync()
        return id

    async def get(self, id: str) -> pb.Tournament:
        """Return the tournament with its standings. Its seed is secret until it has ended."""
        return self._shown(await tournaments.get(self._db, id, outcome=True))

    async def page(self, unfinished: bool, request: PageRequest) -> ListPage[pb.Tournament]:
        """Return a page of tournaments, newest first and without their standings."""
        db = self._db
        everyone = range(1, await tournaments.count(db) + 1)
        ids = await tournaments.running_ids(db) if unfinished else everyone
        page = paging.page_backwards(request, ids)
        found = await tournaments.get_many(db, page.items)
        return ListPage([self._shown(tournament) for tournament in found], page.next_token)

    async def cross_table(self, id: str, request: PageRequest) -> ListPage[pb.CrossTableRow]:
        """Return a page of rows, each with one entrant's score against every other."""
        tournament = await tournaments.get(self._db, id)
        everyone, rows = range(len(tournament.bots)), []
        request.page_size = min(paging.size(request), _CELLS_A_PAGE // len(everyone))
        page = paging.page(request, everyone)
        found = await aggregates.tallies(self._db, tournament, page.items)
        for entrant, tallies in zip(page.items, found, strict=True):
            taken, met = Counter[int](), Counter[int]()
            for tally in tallies:
                taken.update(tally.taken)
                met.update(tally.met)
            scores = [taken.get(other, 0) / 2 for other in everyone]
            games = [met.get(other, 0) for other in everyone]
            rows.append(pb.CrossTableRow(bot=tournament.bots[entrant], scores=scores, games=games))
        return ListPage(rows, page.next_token)

    async def cancel(self, caller: Caller, id: str) -> pb.Tournament:
        """End a tournament early and return it. A bot's owner can cancel only their matches."""
        owner = (await tournaments.get(self._db, id)).owner
        if not (caller.is_admin or caller.name == owner):
            raise Denied(f"This needs the admin token, since {caller.name} did not start it.")
        if not await tournaments.cancel(self._db, id):
            raise WrongState(f"Tournament {id} has finished, so it cannot be cancelled.")
        await self._scheduler.sync()
        log.info("Tournament cancelled", extra={"tournament": id})
        return await self.get(id)

    async def set_paused(self, id: str, paused: bool) -> pb.Tournament:
        """Pause or resume a tournament, and return it. Games that are running play on."""
        return await self._control(id, paused=paused)

    async def withdraw(self, id: str, bot: str) -> pb.Tournament:
        """Make an entrant a no-show in all its remaining games, and return the tournament."""
        return await self._control(id, withdraw=checked_name(bot))

    async def _plan_match(self, owner: str, requested: pb.Tournament) -> Plan:
        matches.check_allowed(owner, requested)
        spec = self._planner.spec(requested)
        spec.owner = owner
        matches.check_size(spec)
        plan = await self._planner.plan(spec, matches.MOST_GAMES)
        matches.check_room(owner, await tournaments.running(self._db))
        return plan

    async def _control(
        self, id: str, paused: bool | None = None, withdraw: str = ""
    ) -> pb.Tournament:
        async with self.lock:
            tournament = await tournaments.get(self._db, id)
            if tournament.state in ENDED:
                raise WrongState(f"Tournament {id} has ended.")
            if withdraw and withdraw not in tournament.bots:
                raise NotFound(f"{withdraw} is not an entrant of tournament {id}.")
            if paused is None:
                paused = tournament.state == pb.TOURNAMENT_STATE_PAUSED
            control = pb.Tournament(
                state=pb.TOURNAMENT_STATE_PAUSED if paused else pb.TOURNAMENT_STATE_RUNNING,
                withdrawn_bots=sorted({*tournament.withdrawn_bots, withdraw} - {""}),
            )
            await tournaments.control(self._db, id, control)
        await self._scheduler.sync()
        log.info("Tournament changed", extra={"tournament": id, "paused": paused, "out": withdraw})
        return await self.get(id)

    def _shown(self, tournament: pb.Tournament) -> pb.Tournament:
        if tournament.state not in ENDED:
            tournament.ClearField("seed")
            tournament.ClearField("seed_salt")
        if run := self._scheduler.runs.get(tournament.id):
            tournament.absent_bots.extend(run.absent())
        return tournament
