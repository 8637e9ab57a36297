"""A tournament's stage while it runs: who is there to play, in which version, and who is not."""

import math
from collections.abc import Callable, Sequence

from arena.common.profiles import is_house
from arena.competition.pending_games import DEFERRED, PENDING, PendingGames
from arena.hosted.runner_pool import RunnerPool
from arena.hosted.versions import HostedVersions
from arena.referee.lobby import Lobby
from arena.referee.session import Session
from arena.store.tournaments import SavedStage
from arena.v1.submissions_pb2 import SUBMISSION_STATE_PENDING, Submission
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_PAUSED, Tournament

_MOST_ATTEMPTS = 3  # a game that was interrupted this often goes to the back


class StageRun:
    def __init__(
        self,
        tournament: Tournament,
        saved: SavedStage,
        tables_of: Sequence[Sequence[int]],
        lobby: Lobby,
        hosted_versions: HostedVersions,
        runner_pool: RunnerPool,
        is_wanted: Callable[[str], bool],
    ) -> None:
        """`is_wanted` says whether an organiser's tournament is waiting to play a bot."""
        self._gives_way = is_wanted if tournament.owner else None
        self.tournament = tournament
        bots, seed = list(tournament.bots), tournament.seed
        self.pending = PendingGames(
            bots, seed, saved.stage, tables_of, saved.done, self._free_slots
        )
        self.attempts = saved.attempts
        """For games that are running or were interrupted: how often each has been started."""
        self._playing = [bot for bot, tables in zip(bots, tables_of, strict=True) if tables]
        self._versions, self._lobby = saved.versions, lobby
        self._hosted_versions, self._runner_pool = hosted_versions, runner_pool
        self._entries: dict[str, Submission | None] = {}
        self._away: dict[str, float] = {}
        self._withdrawn: set[str] = set()
        for game in self.attempts:
            self.put_back(game)
        self.obey(tournament)

    def obey(self, tournament: Tournament) -> bool:
        """Follow a pause, a resume or a withdrawal. True if there was one."""
        before = self.pending.most_running, self._withdrawn
        paused = tournament.state == TOURNAMENT_STATE_PAUSED
        self.pending.most_running = 0 if paused else tournament.games_at_once or math.inf
        self._withdrawn = set(tournament.withdrawn_bots)
        self.pending.no_shows |= self._withdrawn
        return before != (self.pending.most_running, self._withdrawn)

    def absent(self) -> list[str]:
        away = (bot for bot in self._playing if self._free_slots(bot) is None)
        return [bot for bot in away if bot not in self._withdrawn]

    def wants(self, bot: str) -> bool:
        """House bots have room for all."""
        ours = bot in self.pending.entrant and not (self.tournament.owner or is_house(bot))
        return ours and bool(self.pending.most_running)

    def hosted(self, bot: str) -> Submission | None:
        """The submission that plays for the bot, unless it plays from outside."""
        if bot not in self._hosted_versions.of:
            return None
        if bot not in self._entries:
            pin, hosted_versions = self._versions.get(bot), self._hosted_versions
            entry = (
                hosted_versions.entry(bot, self.tournament)
                if pin is None
                else hosted_versions.find(bot, pin)
            )
            self._entries[bot] = entry
        return self._entries[bot]

    def seat(self, bot: str) -> Session | Submission | None:
        """What plays the bot's next game, or None for a no-show."""
        if bot in self.pending.no_shows:
            return None
        place = self.hosted(bot) or max(
            reversed(self._able(bot)), key=lambda s: s.capacity - len(s.games)
        )
        self._away.pop(bot, None)
        self._versions.setdefault(bot, place.version)
        return place

    def put_back(self, game: int) -> None:
        self.pending.mark(game, DEFERRED if self.attempts[game] >= _MOST_ATTEMPTS else PENDING)

    def greet(self, bot: str) -> None:
        """A bot that has come may have games to play, so nobody forfeits until those are over."""
        self._entries.pop(bot, None)
        if bot in self.pending.entrant and (self.hosted(bot) or self._able(bot)):
            self.pending.no_shows = set(self._withdrawn)

    def tick(self, seconds: float) -> bool:
        """Let time pass. True if that has made games playable."""
        pending = self.pending
        absent = self.absent() if pending.most_running else []  # a pause is nobody's absence
        self._away = {bot: self._away.get(bot, -seconds) + seconds for bot in absent}
        for bot in {*absent, *self._lobby.online.intersection(self._hosted_versions.of)}:
            self._explain(bot)
        patience = self.tournament.patience_ms / 1000
        own_fault = (bot for bot in absent if not (is_house(bot) or self.hosted(bot)))
        overdue = {bot for bot in own_fault if self._away[bot] >= patience}
        deferred = pending.has_deferred
        if pending.running or (overdue <= pending.no_shows and not deferred):
            return False
        if pending.can_play_without(set(absent)):
            return False
        if deferred:
            pending.recall_deferred()
        else:
            pending.no_shows = overdue | self._withdrawn
        return True

    def _able(self, bot: str) -> list[Session]:
        if is_house(bot):  # its version changes with an upgrade, which must not strand anything
            return self._lobby.able(bot, self.pending.stage.players, None)
        if self.tournament.hosted_only:
            return []
        return self._lobby.able(bot, self.pending.stage.players, self._versions.get(bot))

    def _free_slots(self, bot: str) -> int | None:
        if entry := self.hosted(bot):
            on_trial = entry.state == SUBMISSION_STATE_PENDING
            free = None if on_trial else self._runner_pool.free_for(entry.version)
        else:
            sessions = self._able(bot)
            free = sum([max(0, s.capacity - len(s.games)) for s in sessions]) if sessions else None
        return 0 if free and self._gives_way and self._gives_way(bot) else free

    def _explain(self, bot: str) -> None:
        """Tell an entrant's streams why none of them gets games."""
        id, players = self.tournament.id, self.pending.stage.players
        if bot not in self.pending.entrant or (self._able(bot) and not self.hosted(bot)):
            return
        for session in self._lobby.sessions(bot):
            if self.hosted(bot) or (self.tournament.hosted_only and not is_house(bot)):
                session.notify(
                    f"Tournament {id} plays {bot} only as a submitted version, so this stream gets "
                    "none of its games."
                )
            elif players in session.player_counts:
                session.notify(
                    f"Tournament {id} has {bot} pinned to version {self._versions[bot]!r}, so this "
                    f"stream (version {session.version!r}) gets none of its games."
                )
            elif session.player_counts:
                session.notify(
                    f"Tournament {id} has tables of {players}, which this stream does not play."
                )
