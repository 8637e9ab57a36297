"""Turning a requested tournament into a plan, given the bots and runners that are here now."""

import math
from collections.abc import Iterable
from dataclasses import replace

from arena.accounts.registry import Registry
from arena.common.entrant_names import bot_of, version_of
from arena.common.errors import ArenaError, NotReady, WrongState
from arena.common.profiles import is_house, why_barred
from arena.common.settings import Settings
from arena.hosted.versions import plays_at
from arena.scheduler.players import Players
from arena.scheduler.scheduler import QUICK_ENTRANTS
from arena.store import tournaments
from arena.store.database import Database
from arena.system.offload import offload
from arena.tournament import entrants, grading, planning
from arena.tournament.formats import setup_of
from arena.tournament.planning import Conditions, Plan
from arena.tournament.spec import checked_spec
from arena.usecases.ratings import Ratings
from arena.v1.submissions_pb2 import SUBMISSION_STATE_PASSED, Submission
from arena.v1.tournaments_pb2 import Tournament

_START_MS = 35  # in each of 60 plies: a forecast allows a hosted game 2 s to start its bots


class Planner:
    """Plans tournaments for both `Tournaments` and `Schedules`. It stores nothing."""

    def __init__(
        self,
        db: Database,
        registry: Registry,
        players: Players,
        ratings: Ratings,
        settings: Settings,
    ) -> None:
        self._db, self._registry, self._players = db, registry, players
        self._ratings, self._settings = ratings, settings

    def spec(self, requested: Tournament) -> Tournament:
        """Return the request as a checked spec, whose named entrants are all able to play."""
        spec = checked_spec(requested)
        entrants.check_named(spec, self._registry)
        self._named_versions(spec)
        if unfit := self._at_other_sizes(spec, entrants.named(spec)):
            raise WrongState(f"{min(unfit)} does not play at tables of {spec.players}.")
        return spec

    async def plan(self, spec: Tournament, most_games: int | None = None) -> Plan:
        """Return the tournament that the spec gives now, with its entrants, seed and forecast."""
        tournament, settings = planning.with_secrets(await self._with_boards(spec)), self._settings
        lobby, size = self._players.lobby, spec.players
        await self._players.versions.settle()
        bots, hosted = self._entrants(tournament)
        if setup_of(tournament).seeded:
            ratings = {r.bot: r.elo for r in await self._ratings.leaderboard(size)}
            bots = entrants.seeded(bots, ratings, tournament.seed_salt)
        tournament.bots[:] = bots
        if tournament.hosted_only:
            lacking = (bot for bot in bots if not (bot in hosted or is_house(bot)))
            tournament.bots_without_version.extend(sorted(lacking))
        cores = self._players.runner_pool.cores or 1
        capacities = [
            cores if bot in hosted else sum(s.capacity for s in lobby.able(bot, size, None)) or 1
            for bot in bots
        ]
        at_once = min(tournament.games_at_once or 2**32, settings.max_running_games)
        conditions = Conditions(capacities, at_once, settings.grace)
        if count := len(hosted.intersection(bots)):
            at_once, start_ms = min(at_once, cores), self._players.runner_pool.longest_start_ms
            hanging_ms = math.ceil(count / at_once) * start_ms  # each may hang at its start, once
            conditions = Conditions(capacities, at_once, settings.grace + _START_MS, hanging_ms)
        args = tournament, conditions, most_games or settings.max_tournament_games
        if len(bots) <= QUICK_ENTRANTS:
            plan = planning.plan(*args)
        else:
            planning.check_could_fit(tournament, args[2])
            plan = await offload(planning.plan, *args)
        if isinstance(plan, ArenaError):
            raise plan
        return replace(plan, authors=self._registry.authors(bots))

    async def _with_boards(self, spec: Tournament) -> Tournament:
        """Return the spec, which as a grading may take its seed from an earlier one."""
        if spec.HasField("seed") or not spec.HasField("grading"):
            return spec
        earlier = await tournaments.get_many(self._db, await tournaments.grading_ids(self._db))
        seeded = Tournament(seed=grading.inherited_seed(spec, earlier))
        seeded.MergeFrom(spec)
        return seeded

    def _entrants(self, tournament: Tournament) -> tuple[list[str], set[str]]:
        """Return the entrants, and a set that has those of them that play a submitted version."""
        registry, versions = self._registry, self._players.versions
        able = (n for n in versions.submissions if entrants.may_enter(n, tournament, registry))
        hosted = {bot for bot in able if versions.entry(bot, tournament)}
        hosted |= self._named_versions(tournament)
        if not tournament.HasField("grading"):
            online, unfit = self._players.lobby.online, self._at_other_sizes(tournament, hosted)
            return entrants.choose(tournament, registry, online, hosted, unfit), hosted
        references, graded = grading.choose(tournament, registry.bots.values(), versions.current)
        return [*references, *graded], hosted.union(filter(version_of, references))

    def check_entrants(self, plan: Plan) -> None:
        """Raise NotReady if an entrant has been barred since the plan was made."""
        for bot in map(bot_of, {*plan.tournament.bots} - {*plan.tournament.bots_without_version}):
            if barred := why_barred(self._registry.bots[bot]):
                raise NotReady(f"The entrants have just changed, so try again. {barred}")

    def _at_other_sizes(self, spec: Tournament, names: Iterable[str]) -> set[str]:
        """Return the entrants whose submitted versions do not play at the spec's table size."""
        versions, timed = self._players.versions, Tournament()
        timed.create_time.GetCurrentTime()
        timed.MergeFrom(spec)

        def code(entrant: str) -> Submission | None:
            if version := version_of(entrant):
                return versions.find(bot_of(entrant), version)
            return versions.entry(entrant, timed)

        return {entrant for entrant in names if not plays_at(code(entrant), spec.players)}

    def _named_versions(self, spec: Tournament) -> set[str]:
        """Return the entrants that name a version. Raises an ArenaError if one cannot play."""
        named = set(filter(version_of, entrants.named(spec)))
        for entrant in sorted(named):
            submission = self._players.versions.require(bot_of(entrant), version_of(entrant))
            if submission.state != SUBMISSION_STATE_PASSED:
                raise WrongState(f"{entrant} cannot play: it has not passed its trial.")
        return named
