"""One stage of a tournament while it is being played."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from arena.common.profiles import is_house
from arena.competition.dispatch import Pairing
from arena.competition.pending_games import DEFERRED, PENDING, PendingGames
from arena.referee.seat import NoShow, Seat
from arena.referee.session import Session
from arena.scheduler.live_games import LiveGame
from arena.scheduler.players import Players
from arena.store.tournaments import SavedStage
from arena.v1.games_pb2 import Game
from arena.v1.submissions_pb2 import SUBMISSION_STATE_PENDING, Submission
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_PAUSED, Tournament

_MOST_ATTEMPTS = 3  # a game that was interrupted this often goes to the back


class StageRun:
    """Knows which entrants are there to play, in which version, and how long others are away.

    Games go by their numbers within the stage.
    """

    def __init__(
        self,
        tournament: Tournament,
        saved: SavedStage,
        tables_of: Sequence[Sequence[int]],
        players: Players,
        is_wanted: Callable[[str], bool],
    ) -> None:
        """`is_wanted` says whether an organiser's tournament still needs a bot."""
        self.tournament = tournament
        bots, seed = list(tournament.bots), tournament.seed
        self.pending = PendingGames(
            bots, seed, saved.stage, tables_of, saved.done, self._free_slots
        )
        self.live: dict[int, LiveGame] = {}
        self._attempts = saved.attempts
        """How often each game that is running or was interrupted has been started."""
        self._heartbeats: Counter[int] = Counter()
        self._gives_way = is_wanted if tournament.owner else None
        self._playing = [bot for bot, tables in zip(bots, tables_of, strict=True) if tables]
        self._pinned, self._players = saved.versions, players
        self._entries: dict[str, Submission | None] = {}
        self._seconds_away: dict[str, float] = {}
        self._withdrawn: set[str] = set()
        for number in self._attempts:
            self._put_back(number)
        self.apply_control(tournament)

    def apply_control(self, tournament: Tournament) -> bool:
        """Take over a pause, a resume or a withdrawal, and return whether there was one."""
        before = self.pending.most_running, self._withdrawn
        paused = tournament.state == TOURNAMENT_STATE_PAUSED
        self.pending.most_running = 0 if paused else tournament.games_at_once or math.inf
        self._withdrawn = set(tournament.withdrawn_bots)
        self.pending.no_shows |= self._withdrawn
        return before != (self.pending.most_running, self._withdrawn)

    def absent(self) -> list[str]:
        """Return the entrants of this stage that cannot play now and have not been withdrawn."""
        away = (bot for bot in self._playing if self._free_slots(bot) is None)
        return [bot for bot in away if bot not in self._withdrawn]

    def wants(self, bot: str) -> bool:
        """Return whether this tournament still needs the bot, so that owners' matches must wait.

        House bots never hold a match up.
        """
        ours = bot in self.pending.entrant and not (self.tournament.owner or is_house(bot))
        return ours and bool(self.pending.most_running)

    def submission(self, bot: str) -> Submission | None:
        """Return the submission that plays for the bot, or None if the bot plays from outside."""
        versions = self._players.versions
        if bot not in versions.submissions:
            return None
        if bot not in self._entries:
            pin = self._pinned.get(bot)
            entry = versions.entry(bot, self.tournament) if pin is None else versions.find(bot, pin)
            self._entries[bot] = entry
        return self._entries[bot]

    def describe(self, pairing: Pairing) -> Game:
        """Return the pairing as a game that is yet to be played."""
        return Game(
            tournament_id=self.tournament.id,
            number=self.pending.stage.first_game + pairing.number,
            unrated=self.tournament.unrated,
            board_number=pairing.board,
            bots=pairing.bots,
            time_control=self.tournament.time_control,
        )

    def seat(self, bot: str) -> Seat:
        """Return the seat for the bot's next game, and pin the bot to that seat's version."""
        if bot in self.pending.no_shows:
            return NoShow()
        seat: Seat
        if submission := self.submission(bot):
            seat = self._players.runner_pool.seat_for(submission)
        else:
            seat = max(reversed(self._able(bot)), key=lambda s: s.capacity - len(s.games))
        self._seconds_away.pop(bot, None)
        self._pinned.setdefault(bot, seat.version)
        return seat

    def game_started(self, number: int, live: LiveGame) -> None:
        """Count one more attempt at that game."""
        self.live[number] = live
        self._attempts[number] = self._attempts.get(number, 0) + 1

    def game_ended(self, number: int, counts: bool) -> None:
        """Forget a game that counts, and make one that does not pending again."""
        del self.live[number], self._heartbeats[number]
        if counts:
            del self._attempts[number]
        else:
            self._put_back(number)

    def attempts_to_store(self) -> Iterator[tuple[str, int, int]]:
        """Yield the tournament, number and attempts of each game that was also live last time.

        Call this once a heartbeat. Each attempt is yielded once, and a quick one never.
        """
        self._heartbeats.update(self.live.keys())
        for number, live in self.live.items():
            if self._heartbeats[number] == 2:
                yield self.tournament.id, live.game.number, self._attempts[number]

    def bot_changed(self, bot: str) -> None:
        """Look again at how the bot can play, after a change in its streams or submissions.

        A bot that has come may have games to play, so nobody is a no-show until those are over.
        """
        self._entries.pop(bot, None)
        if bot in self.pending.entrant and (self.submission(bot) or self._able(bot)):
            self.pending.no_shows = set(self._withdrawn)

    def tick(self, seconds: float) -> bool:
        """Count time against the absent bots, and return whether that has made games playable.

        No-shows and deferred games have their turn only when nothing else can be played.
        """
        pending, players = self.pending, self._players
        absent = self.absent() if pending.most_running else []  # a pause is nobody's absence
        self._seconds_away = {b: self._seconds_away.get(b, -seconds) + seconds for b in absent}
        for bot in {*absent, *players.lobby.online.intersection(players.versions.submissions)}:
            self._notify_unused_streams(bot)
        patience = self.tournament.patience_ms / 1000
        own_fault = (bot for bot in absent if not (is_house(bot) or self.submission(bot)))
        overdue = {bot for bot in own_fault if self._seconds_away[bot] >= patience}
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

    def _put_back(self, number: int) -> None:
        self.pending.mark(number, DEFERRED if self._attempts[number] >= _MOST_ATTEMPTS else PENDING)

    def _able(self, bot: str) -> list[Session]:
        """Return the bot's sessions that may play this stage's games."""
        lobby, size = self._players.lobby, self.pending.stage.players
        if is_house(bot):  # its version changes with an upgrade, which must not strand anything
            return lobby.able(bot, size, None)
        if self.tournament.hosted_only:
            return []
        return lobby.able(bot, size, self._pinned.get(bot))

    def _free_slots(self, bot: str) -> int | None:
        """Return how many more of this stage's games the bot can take, or None if it is away."""
        if submission := self.submission(bot):
            on_trial = submission.state == SUBMISSION_STATE_PENDING
            free = None if on_trial else self._players.runner_pool.free_for(submission.version)
        else:
            sessions = self._able(bot)
            free = sum([max(0, s.capacity - len(s.games)) for s in sessions]) if sessions else None
        return 0 if free and self._gives_way and self._gives_way(bot) else free

    def _notify_unused_streams(self, bot: str) -> None:
        """Tell an entrant's streams why none of them gets games."""
        id, size = self.tournament.id, self.pending.stage.players
        if bot not in self.pending.entrant or (self._able(bot) and not self.submission(bot)):
            return
        for session in self._players.lobby.sessions(bot):
            if self.submission(bot) or (self.tournament.hosted_only and not is_house(bot)):
                session.notify(
                    f"Tournament {id} plays {bot} only as a submitted version, so this stream gets "
                    "none of its games."
                )
            elif size in session.player_counts:
                session.notify(
                    f"Tournament {id} has {bot} pinned to version {self._pinned[bot]!r}, so this "
                    f"stream (version {session.version!r}) gets none of its games."
                )
            elif session.player_counts:
                session.notify(
                    f"Tournament {id} has tables of {size}, which this stream does not play."
                )
