"""All running stages, kept so that those which cannot play cost nothing.

A blocked stage is taken out of the dispatcher and is not looked at again until something happens
that concerns it: a change in one of its bots or in the runners, an order from the organiser, or the
end of an absent bot's patience.
"""

from collections import defaultdict
from collections.abc import Iterable

from arena.common.entrant_names import bot_of
from arena.competition.dispatch import Dispatcher
from arena.competition.pending_games import PendingGames
from arena.scheduler.stage_run import StageRun
from arena.v1.tournaments_pb2 import Tournament

_Index = defaultdict[str, dict[StageRun, None]]  # by bot, oldest run first


class StageRuns:
    """Indexes the stages by tournament and by bot, and gives the dispatcher the unblocked ones."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self.by_id: dict[str, StageRun] = {}
        self.unblocked: dict[PendingGames, StageRun] = {}
        """The stages that the dispatcher has."""
        self.now = 0.0
        """The seconds for which the arena has been able to play, as `tick` has counted them."""
        self._dispatcher = dispatcher
        self._entering: _Index = defaultdict(dict)
        self._needing: _Index = defaultdict(dict)
        self._review_at: dict[StageRun, float] = {}

    def all(self) -> list[StageRun]:
        """Return a copy of the stages, which another thread may walk through."""
        return list(self.by_id.values())

    def needed_by(self, entrant: str) -> str:
        """Return the id of an organiser's tournament that needs the entrant's bot, if any."""
        runs = self._needing.get(bot_of(entrant))
        return next(iter(runs)).tournament.id if runs else ""

    def can_use(self, bot: str) -> bool:
        """Return whether the bot has a table in a tournament or match that is able to play."""
        unblocked = (run for run in self._entering.get(bot, ()) if run.pending in self.unblocked)
        return any(run.pending.has_table(each) for run in unblocked for each in run.by_bot[bot])

    def add(self, run: StageRun) -> None:
        """Start dispatching a stage."""
        self.by_id[run.tournament.id], run.progress_time = run, self.now
        for bot in run.by_bot:
            self._entering[bot][run] = None
        self._note_needs(run, running=True)
        self._unblock([run])

    def remove(self, run: StageRun) -> None:
        """Stop dispatching a stage, and forget it."""
        del self.by_id[run.tournament.id], self._review_at[run]
        for bot in run.by_bot:
            del self._entering[bot][run]
        self._block(run)
        self._note_needs(run, running=False)

    def apply_control(self, run: StageRun, stored: Tournament) -> None:
        """Take over what the organiser has done to the stage's tournament."""
        if run.apply_control(stored):
            run.progress_time = self.now
            self._note_needs(run, running=True)
            self._unblock([run])

    def bot_changed(self, bot: str) -> None:
        """Look again at the stages of a bot whose streams or submissions have changed."""
        for run in self._entering.get(bot, ()):
            run.bot_changed(bot)
            if not run.is_paused:
                self._unblock([run], wake=False)
        self._dispatcher.wake([bot])

    def runners_changed(self) -> None:
        """Look again at every stage, since the runners can play more versions or fewer."""
        self._unblock([run for run in self.by_id.values() if not run.is_paused], wake=False)

    def review_soon(self, run: StageRun) -> None:
        """Have the next tick review the stage."""
        self._review_at[run] = self.now

    def tick(self, seconds: float) -> None:
        """Let that much time pass, review the stages that are due, and set blocked ones aside."""
        self.now = now = self.now + seconds
        for run in [run for run, time in self._review_at.items() if time <= now]:
            self._review_at[run] = run.review(now)
            if self._review_at[run] <= now:
                self._unblock([run])
            elif run.is_blocked():
                self._block(run)

    def _unblock(self, runs: Iterable[StageRun], wake: bool = True) -> None:
        """Give the stages to the dispatcher. `wake` has it look at those it has already, too."""
        for run in runs:
            self.review_soon(run)
            if run.pending not in self.unblocked:
                self.unblocked[run.pending] = run
                self._dispatcher.add(run.pending)
            elif wake:
                self._dispatcher.wake(run.pending.bots)

    def _block(self, run: StageRun) -> None:
        if self.unblocked.pop(run.pending, None):
            self._dispatcher.remove(run.pending)

    def _note_needs(self, run: StageRun, running: bool) -> None:
        """Note which bots the stage needs, and look again at the matches that this affects."""
        for bot in run.by_bot:
            needing = self._needing[bot]
            was_needed = bool(needing)
            if running and run.needs(bot):
                needing[run] = None
            else:
                needing.pop(run, None)
            if was_needed != bool(needing):
                self._unblock(other for other in self._entering[bot] if other.tournament.owner)
