"""Creating, showing and controlling tournaments. The scheduler follows what is stored here."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import filterfalse

from arena.accounts.caller import Caller
from arena.accounts.limits import CallerLimits
from arena.common.entrant_names import bot_of, checked_entrant
from arena.common.errors import Denied, NotFound, NotReady, WrongState
from arena.scheduler.scheduler import Scheduler
from arena.store import aggregates, requests, tournaments
from arena.store.database import Command, Database
from arena.tournament.planning import Plan
from arena.tournament.spec import ENDED
from arena.usecases import matches, paging
from arena.usecases.hidden import hidden_from, visible_tournament
from arena.usecases.paging import ListPage, PageRequest
from arena.usecases.planner import Planner
from arena.usecases.status import ServerStatus
from arena.v1 import tournaments_pb2 as pb

log = logging.getLogger(__name__)

_CELLS_A_PAGE = 10_000  # of a cross-table


class Tournaments:
    """What callers can do with tournaments."""

    def __init__(
        self,
        db: Database,
        planner: Planner,
        scheduler: Scheduler,
        status: ServerStatus,
        limits: CallerLimits,
    ) -> None:
        self._db, self._planner, self._scheduler = db, planner, scheduler
        self._status, self._limits = status, limits
        self._lock = asyncio.Lock()
        """Held from reading what is stored until writing what depends on it, and no longer."""

    async def create(
        self, caller: Caller, requested: pb.Tournament, request_id: str, validate_only: bool
    ) -> pb.Tournament:
        """Start a tournament and return it, or with `validate_only` return a preview of it.

        A repeated `request_id` returns the tournament that it started before.
        """
        kind = f"tournament {caller.name}"
        if earlier := await requests.answer(self._db, kind, request_id):
            return await self.get(earlier.decode())
        plan = await self._plan(caller, requested)
        async with self._lock:
            if earlier := await requests.answer(self._db, kind, request_id):  # a retry was quicker
                return await self.get(earlier.decode())
            if not caller.is_staff:
                matches.check_room(caller.name, await tournaments.running(self._db))
            if validate_only:
                return plan.preview()
            if not caller.is_staff:
                self._limits.charge_match(caller)
            id = await self._store(
                plan, lambda id: requests.remember_commands(kind, request_id, id.encode())
            )
        await self._scheduler.reload(id)
        return await self.get(id)

    async def start(self, plan: Plan, extra_writes: Callable[[str], Sequence[Command]]) -> None:
        """Store a planned tournament, so that it runs.

        `extra_writes` is given its id, and what that returns is stored in the same step.
        """
        async with self._lock:
            id = await self._store(plan, extra_writes)
        await self._scheduler.reload(id)

    async def get(self, id: str) -> pb.Tournament:
        """Return the tournament with its standings. Its seed is secret until it has ended."""
        return self._shown(await tournaments.get(self._db, id, outcome=True))

    async def show(self, caller: Caller, id: str) -> pb.Tournament:
        """Return what `get` does, unless the tournament is hidden from the caller."""
        return self._shown(await visible_tournament(self._db, caller, id, outcome=True))

    async def page(
        self, caller: Caller, unfinished: bool, request: PageRequest
    ) -> ListPage[pb.Tournament]:
        """Return a page of tournaments, newest first and without their standings."""
        db = self._db
        everyone = range(1, await tournaments.count(db) + 1)
        ids = await tournaments.running_ids(db) if unfinished else everyone
        if hidden := set(map(int, await hidden_from(db, caller))):
            ids = list(filterfalse(hidden.__contains__, ids))
        return await self.page_of(ids, request)

    async def page_of(self, ids: Sequence[int], request: PageRequest) -> ListPage[pb.Tournament]:
        """Return a page of these tournaments, the last first and without their standings."""
        page = paging.page_backwards(request, ids)
        found = await tournaments.get_many(self._db, page.items)
        return ListPage([self._shown(tournament) for tournament in found], page.next_token)

    async def cross_table(
        self, caller: Caller, id: str, request: PageRequest
    ) -> ListPage[pb.CrossTableRow]:
        """Return a page of rows, each with one entrant's score against every other."""
        tournament = await visible_tournament(self._db, caller, id)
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
        owner = (await visible_tournament(self._db, caller, id)).owner
        if not (caller.is_staff or caller.name == owner):
            raise Denied(f"This needs the admin token, since {caller.name} did not start it.")
        if not await tournaments.cancel(self._db, id):
            raise WrongState(f"Tournament {id} has finished, so it cannot be cancelled.")
        await self._scheduler.reload(id)
        log.info("Tournament cancelled", extra={"tournament": id})
        return await self.get(id)

    async def pause(self, id: str) -> pb.Tournament:
        """Start no more of a tournament's games, and return it. Running games play on."""
        async with self._controlling(id) as control:
            control.state = pb.TOURNAMENT_STATE_PAUSED
        log.info("Tournament paused", extra={"tournament": id})
        return await self.get(id)

    async def resume(self, id: str) -> pb.Tournament:
        """End a tournament's pause, have its held games played again, and return it."""
        async with self._controlling(id) as control:
            control.state = pb.TOURNAMENT_STATE_RUNNING
            del control.held_games[:]
        log.info("Tournament resumed", extra={"tournament": id})
        return await self.get(id)

    async def withdraw(self, id: str, name: str) -> pb.Tournament:
        """Make an entrant a no-show in its remaining and held games, and return the tournament."""
        bot = checked_entrant(name)
        async with self._controlling(id) as control:
            if bot not in control.bots:
                raise NotFound(f"{bot} is not an entrant of tournament {id}.")
            _withdraw(control, bot)
        log.info("Bot withdrawn", extra={"tournament": id, "bot": bot})
        return await self.get(id)

    @asynccontextmanager
    async def withdrawing(self, bot: str) -> AsyncIterator[list[Command]]:
        """Yield the writes that withdraw a bot wherever it still plays. The block must run them."""
        async with self._lock:
            running = await tournaments.running(self._db)
            theirs = [each for each in running if bot in map(bot_of, each.bots)]
            for tournament in theirs:
                for entrant in [each for each in tournament.bots if bot_of(each) == bot]:
                    _withdraw(tournament, entrant)
            yield [write for each in theirs for write in tournaments.control_commands(each)]
        for tournament in theirs:
            await self._scheduler.reload(tournament.id)

    async def reveal(self, id: str) -> pb.Tournament:
        """Show a hidden tournament to everyone, and return it. Its games then count in ratings."""
        await tournaments.reveal(self._db, id)
        return await self.get(id)

    async def store_held_games(self) -> None:
        """Store the games that the scheduler has begun to hold, so that the organiser sees them."""
        for run in self._scheduler.runs.all():
            if run.attempts.newly_held:
                with suppress(WrongState):  # it has just been cancelled
                    async with self._controlling(run.tournament.id) as control:
                        stored = {game.number for game in control.held_games}
                        new = run.attempts.newly_held.values()
                        control.held_games.extend(g for g in new if g.number not in stored)
                        control.held_games.sort(key=lambda game: game.number)

    async def _plan(self, caller: Caller, requested: pb.Tournament) -> Plan:
        if caller.is_staff:
            return await self._planner.plan(self._planner.spec(requested))
        matches.check_allowed(caller.name, requested)
        spec = self._planner.spec(requested)
        spec.owner = caller.name
        matches.check_size(spec)
        return await self._planner.plan(spec, matches.MOST_GAMES)

    async def _store(self, plan: Plan, extra_writes: Callable[[str], Sequence[Command]]) -> str:
        """Store a tournament under the next id, and return that. Hold the lock for this."""
        self._planner.check_entrants(plan)
        plan.tournament.id = id = str(await tournaments.count(self._db) + 1)
        creation = tournaments.create_commands(plan.tournament, plan.opening, plan.outcome)
        creation += tournaments.authors_commands(id, plan.authors)
        if not await tournaments.add(self._db, id, [*creation, *extra_writes(id)]):
            # Either this write was sent twice, or an earlier one that had timed out has landed.
            await self._scheduler.reload(id)
            if (await tournaments.get(self._db, id)).seed_hash != plan.tournament.seed_hash:
                raise NotReady("Another tournament was stored at the same moment. Try again.")
        return id

    @asynccontextmanager
    async def _controlling(self, id: str) -> AsyncIterator[pb.Tournament]:
        """Yield a tournament, and store its state, withdrawals and held games as they are left."""
        async with self._lock:
            tournament = await tournaments.get(self._db, id)
            if tournament.state in ENDED:
                raise WrongState(f"Tournament {id} has ended.")
            yield tournament
            await self._db.write_all(tournaments.control_commands(tournament))
        await self._scheduler.reload(id)

    def _shown(self, tournament: pb.Tournament) -> pb.Tournament:
        if tournament.HasField("grading"):  # who had an extension stays private after a reveal
            tournament.grading.ClearField("extensions")
        if tournament.state in ENDED:
            tournament.ClearField("held_games")
            return tournament
        tournament.ClearField("seed")
        tournament.ClearField("seed_salt")
        if run := self._scheduler.runs.by_id.get(tournament.id):
            tournament.absent_bots.extend(run.absent())
            why = self._scheduler.waiting_for(run)
        elif tournament.id in self._scheduler.unloadable:
            why = "The server cannot load its games. The server's log says why."
        elif self._status.results_problem:  # the details are for the admin
            why = "Waiting for the results worker, which is behind or failing. See `arena doctor`."
        else:
            why = "Waiting for its games to be counted."
        tournament.waiting_for = self._status.why_no_games or why
        return tournament


def _withdraw(tournament: pb.Tournament, entrant: str) -> None:
    tournament.withdrawn_bots[:] = sorted({*tournament.withdrawn_bots, entrant})
    for game in [game for game in tournament.held_games if entrant in game.bots]:
        tournament.held_games.remove(game)
