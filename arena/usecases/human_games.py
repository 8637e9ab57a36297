"""People's games against bots: who may be played, how many at once, and who may move."""

import hmac
import secrets
from collections.abc import Sequence
from itertools import islice

from arena import house
from arena.accounts.caller import Caller
from arena.accounts.limits import CallerLimits
from arena.accounts.registry import Registry
from arena.common.errors import Denied, Invalid, NotFound, NotReady, OverLimit, WrongState
from arena.common.settings import Settings
from arena.hosted.versions import plays_at
from arena.referee.session import Session
from arena.rules.position import PENGUINS
from arena.scheduler.human_tables import KEPT, HumanTables, Sitting
from arena.scheduler.players import Players
from arena.usecases.status import ServerStatus
from arena.v1 import human_games_pb2 as pb
from arena.v1.submissions_pb2 import Submission

_KEY_LENGTHS = range(20, 101)
_MOST_LISTED = 1000


class HumanGames:
    """What a person can do. Every method raises WrongState if these games are turned off."""

    def __init__(
        self,
        registry: Registry,
        players: Players,
        tables: HumanTables,
        status: ServerStatus,
        limits: CallerLimits,
        settings: Settings,
    ) -> None:
        self._registry, self._players, self._tables = registry, players, tables
        self._status, self._limits, self._settings = status, limits, settings

    def opponents(self, caller: Caller) -> pb.ListOpponentsResponse:
        """Return the bots that are on offer."""
        self._check_on()
        own = (bot for bot in house.BOTS if bot in self._registry.bots)
        hosted = filter(self._playable_code, sorted(self._players.versions.submissions))
        listed = pb.ListOpponentsResponse(
            house_bots=filter(self._registry.can_enter, own),
            hosted_bots=islice(hosted, _MOST_LISTED),
        )
        self._limits.charge_calls(caller, len(listed.hosted_bots) // 50)
        return listed

    def create(
        self, caller: Caller, key: str, opponents: Sequence[str], seat: int | None
    ) -> pb.HumanGame:
        """Start a game in place of the key's earlier one, and return it."""
        self._check_on()
        if len(key) not in _KEY_LENGTHS:
            raise Invalid("A key must have 20 to 100 characters. `openssl rand -hex 24` makes one.")
        if (size := len(opponents) + 1) not in PENGUINS:
            raise Invalid("Choose one to three opponents.")
        if seat is not None and seat >= size:
            raise Invalid(f"A table of {size} has the seats 0 to {size - 1}.")
        if self._status.draining:
            raise WrongState("The arena is stopping. Try again when it is back.")
        bots, earlier = [self._seat(name, size) for name in opponents], self._game_of(key)
        others = [each for each in self._tables.running() if each is not earlier]
        self._check_room(caller, others)
        if not all(self._registry.bots[bot.bot].house for bot in bots):
            self._tables.check_core(others)
        self._limits.charge_human_game(caller)
        if earlier:
            earlier.stop("You have started another game since.")
        seat = secrets.randbelow(size) if seat is None else seat
        sitting = self._tables.start(bots, seat, self._settings.human_move_time, key, caller.key)
        return sitting.table.show(yours=True)

    def get(self, id: str, key: str) -> pb.HumanGame:
        """Return the game with that id, or with no id the key's game that has not ended."""
        sitting = self._find(id, key)
        return sitting.table.show(_has_key(sitting, key))

    def move(self, id: str, key: str, plies: int, action: int) -> None:
        """Play the person's action, unless the game has moved on since it had that many plies."""
        self._own(id, key).table.move(plies, action)

    def give_up(self, id: str, key: str) -> None:
        """Have the person forfeit. A game that has not begun is stopped."""
        sitting = self._own(id, key)
        if sitting.table.state == pb.HUMAN_GAME_STATE_STARTING:
            sitting.stop("You gave up before the game began.")
        sitting.table.give_up()

    def _check_on(self) -> None:
        if not self._settings.human_games:
            raise WrongState("The organiser has turned games against people off.")

    def _check_room(self, caller: Caller, others: Sequence[Sitting]) -> None:
        most, each = self._settings.max_human_games, self._settings.human_games_per_address
        if sum(other.caller == caller.key for other in others) >= each:
            raise OverLimit(
                f"The arena plays {each} at a time against people at your address, and that many "
                "are playing. Try again in a few minutes."
            )
        if len(others) >= most:
            raise OverLimit(
                f"The arena plays {most} at a time against people, and that many are playing. "
                "Try again in a few minutes."
            )

    def _seat(self, name: str, size: int) -> Session:
        """Return the seat in which the bot would play, or raise the reason why it cannot."""
        bot = self._registry.get(name)
        if bot.house and self._registry.can_enter(bot.name):
            if not (sessions := self._players.lobby.able(bot.name, size, None)):
                raise NotReady(f"{bot.name} is starting. Try again in a moment.")
            return sessions[-1]
        if not (code := self._playable_code(bot.name)):
            raise WrongState(
                f"{bot.name} is not on offer. People can play the house bots, and the submitted "
                "bots that are in the contest and that a runner can play."
            )
        if not plays_at(code, size):
            raise WrongState(f"{bot.name} does not play at tables of {size}.")
        return self._players.runner_pool.seat_for(code)

    def _playable_code(self, bot: str) -> Submission | None:
        """Return the bot's current version, if the bot is in good standing and has a runner."""
        versions, pool = self._players.versions, self._players.runner_pool
        code = self._registry.can_enter(bot) and versions.find(bot, versions.current(bot))
        return code if code and pool.free_for(code) is not None else None

    def _game_of(self, key: str) -> Sitting | None:
        return next((each for each in self._tables.running() if _has_key(each, key)), None)

    def _find(self, id: str, key: str) -> Sitting:
        self._check_on()
        if not (sitting := self._tables.find(id) if id else self._game_of(key)):
            raise NotFound(
                "The arena no longer has this game. It forgets people's games when its server "
                f"restarts, and keeps only the latest {KEPT:,}."
            )
        return sitting

    def _own(self, id: str, key: str) -> Sitting:
        if not _has_key(sitting := self._find(id, key), key):
            raise Denied("Only the browser or the key that started this game can play in it.")
        return sitting


def _has_key(sitting: Sitting, key: str) -> bool:
    return hmac.compare_digest(sitting.key.encode(), key.encode())
