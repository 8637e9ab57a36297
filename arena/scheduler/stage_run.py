"""One stage of a tournament while it is being played."""

import math
from collections.abc import Callable, Sequence

from arena.common.entrant_names import bot_of, entrants_of, version_of
from arena.common.profiles import is_house
from arena.competition.dispatch import Pairing
from arena.competition.pending_games import PendingGames
from arena.referee.seat import NoShow, Seat
from arena.scheduler.attempts import Attempts
from arena.scheduler.live_games import LiveGame
from arena.scheduler.players import Players
from arena.scheduler.stage_entrants import StageEntrants
from arena.store.tournaments import SavedStage
from arena.v1.games_pb2 import Game
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_PAUSED, Tournament

_QUICK_SEARCH = 10_000  # tables; looking through more for a playable game would hold the loop up


class StageRun:
    """A stage's games, and the patience that its absent bots have left.

    Games go by their numbers within the stage. Times are on the clock of `StageRuns`.
    """

    def __init__(
        self,
        tournament: Tournament,
        saved: SavedStage,
        tables_of: Sequence[Sequence[int]],
        players: Players,
        needed_by: Callable[[str], str],
    ) -> None:
        """`needed_by` returns the id of an organiser's tournament that needs a bot, if one does."""
        self.tournament = tournament
        bots, stage = list(tournament.bots), saved.stage
        self.entrants = StageEntrants(tournament, stage.players, saved.versions, players, needed_by)
        self.pending = PendingGames(
            bots, tournament.seed, stage, tables_of, saved.done, self.entrants.free_slots
        )
        self.attempts = Attempts(self.pending, saved.attempts, tournament.held_games)
        self.playing = [bot for bot, tables in zip(bots, tables_of, strict=True) if tables]
        """The entrants that have a table in this stage."""
        self.by_bot: dict[str, list[str]] = {}
        """The entrants of each registered bot, which can be the bot and versions of it."""
        for entrant in bots:
            self.by_bot.setdefault(bot_of(entrant), []).append(entrant)
        self.live: dict[int, LiveGame] = {}
        self.last_fault = ""
        """How a runner failed the latest game to end, if one did."""
        self.progress_time = 0.0
        """When the stage last began, was resumed or had a game stored."""
        self._away_since: dict[str, float] = {}
        self._withdrawn: set[str] = set()
        self._unable = set(filter(self.entrants.cannot_come, self.playing))
        """The entrants that have no code for this stage. Nothing is gained by waiting for them."""
        self.apply_control(tournament)

    @property
    def is_paused(self) -> bool:
        """Whether the organiser has paused the tournament."""
        return not self.pending.most_running

    def apply_control(self, tournament: Tournament) -> bool:
        """Take over a pause, a resume or a withdrawal, and return whether there was one."""
        before = self.pending.most_running, self._withdrawn
        paused = tournament.state == TOURNAMENT_STATE_PAUSED
        self.pending.most_running = 0 if paused else tournament.games_at_once or math.inf
        self._withdrawn = set(tournament.withdrawn_bots)
        self.pending.no_shows |= self._withdrawn | self._unable
        if paused:  # a pause is nobody's absence
            self._away_since = {}
        released = self.attempts.follow(tournament.held_games)
        return released or before != (self.pending.most_running, self._withdrawn)

    def absent(self) -> list[str]:
        """Return the entrants of this stage that cannot play now, but may yet come."""
        away = (bot for bot in self.playing if self.entrants.free_slots(bot) is None)
        return [bot for bot in away if bot not in self._withdrawn and bot not in self._unable]

    def needs(self, bot: str) -> bool:
        """Return whether owners' matches must leave this bot to this tournament.

        House bots never hold a match up.
        """
        return not (self.tournament.owner or self.is_paused or is_house(bot))

    def is_blocked(self) -> bool:
        """Return whether no game runs, and none could start even if no bot were busy.

        A very large stage counts as blocked only while it is paused.
        """
        pending, stage = self.pending, self.pending.stage
        if pending.running or self.is_paused:
            return not pending.running
        lacking = {*self.absent(), *filter(self.entrants.gives_way_to, self.playing)}
        quick = stage.games <= _QUICK_SEARCH * stage.games_a_table
        return quick and not pending.can_play_without(lacking - pending.no_shows)

    def describe(self, pairing: Pairing) -> Game:
        """Return the pairing as a game that is yet to be played."""
        return Game(
            tournament_id=self.tournament.id,
            number=self.pending.stage.first_game + pairing.number,
            unrated=self.tournament.unrated,
            board_number=pairing.board,
            bots=map(bot_of, pairing.bots),
            entrants=pairing.bots if any(map(version_of, pairing.bots)) else (),
            time_control=self.tournament.time_control,
        )

    def seat(self, bot: str) -> Seat:
        """Return the seat for the bot's next game."""
        if bot in self.pending.no_shows:
            return NoShow()
        self._away_since.pop(bot, None)
        return self.entrants.seat(bot)

    def game_started(self, number: int, live: LiveGame) -> None:
        """Note that this game is being played."""
        self.live[number] = live
        self.attempts.begin(number)

    def game_ended(self, number: int, counts: bool, now: float) -> None:
        """Note that this game is over. One that does not count is played again, or held."""
        live = self.live.pop(number)
        self.last_fault = live.job.fault if live.job and not counts else ""
        if counts:
            self.attempts.succeed(number)
            self.progress_time = now
        else:
            # A bot that has not seen its board has no reason to want another game, and one that
            # was withdrawn during the game will not play it again.
            suspect = live.board and self._withdrawn.isdisjoint(entrants_of(live.game))
            self.attempts.fail(number, live.game, self.last_fault if suspect else "")

    def bot_changed(self, bot: str) -> None:
        """Look again at how a bot can play, after a change in its streams or submissions.

        A bot that has come may have games to play, so nobody is a no-show until those are over.
        """
        if sum(map(self.entrants.refresh, self.by_bot[bot])):
            self.pending.no_shows = set(self._withdrawn)
        self._unable.update(filter(self.entrants.cannot_come, self.by_bot[bot]))
        self.pending.no_shows |= self._unable

    def review(self, now: float) -> float:
        """Deal with the absent bots, and return when to do so again if nothing else happens.

        No-shows and deferred games have their turn only when nothing else can be played. When that
        makes games playable, the time returned is `now`.
        """
        pending, entrants = self.pending, self.entrants
        absent = [] if self.is_paused else self.absent()
        self._away_since = {bot: self._away_since.get(bot, now) for bot in absent}
        for bot in {*absent, *filter(entrants.submission, pending.bots)}:
            entrants.notify_unused_streams(bot)
        patience = self.tournament.patience_ms / 1000
        own_fault = (bot for bot in absent if not entrants.is_run_by_arena(bot))
        deadlines = {bot: self._away_since[bot] + patience for bot in own_fault}
        overdue = {bot for bot, deadline in deadlines.items() if deadline <= now}
        deferred = pending.has_deferred
        is_due = deferred or not overdue <= pending.no_shows
        if not is_due or pending.running or pending.can_play_without(set(absent)):
            return min((time for time in deadlines.values() if time > now), default=math.inf)
        if deferred:
            pending.recall_deferred()
        else:
            pending.no_shows = overdue | self._withdrawn | self._unable
        return now
