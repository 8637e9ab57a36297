"""Deciding which games a request for a list means."""

from collections.abc import Set
from dataclasses import dataclass, field
from functools import cached_property

from arena.accounts.registry import Registry
from arena.common.entrant_names import bot_of, checked_entrant, entrants_of, version_of
from arena.common.errors import Invalid
from arena.common.text import checked_length
from arena.usecases.game_rounds import GameRounds
from arena.usecases.ratings import table_size
from arena.v1 import games_pb2 as pb
from arena.v1.game_pb2 import ENDING_NO_SHOW, Ending
from arena.v1.tournaments_pb2 import Tournament

ListRequest = pb.ListGamesRequest | pb.ListRunningGamesRequest


@dataclass(frozen=True, slots=True)
class _Player:
    """Who must sit in a seat: a bot or an entrant, or anyone if the name is empty."""

    name: str
    is_entrant: bool
    version: str | None

    def seats(self, game: pb.Game) -> list[int]:
        """Return the seats that this player has in the game."""
        names = entrants_of(game) if self.is_entrant else game.bots
        return [
            seat
            for seat, name in enumerate(names)
            if self.name in ("", name) and self.version in (None, game.versions[seat])
        ]


@dataclass
class GameSearch:
    """A request's filters, checked and with all that it takes to apply them to a game."""

    request: ListRequest
    own: _Player
    opponent: _Player
    round_numbers: range | None = None
    struck: Set[str] = field(default_factory=set)
    """The bots whose games do not count in the ratings, or the entrants in the standings."""
    struck_numbers: range = range(2**32)
    unrated_ids: Set[str] = field(default_factory=set)
    """The tournaments that the ratings leave out, whatever their games say."""

    @staticmethod
    async def of(
        request: ListRequest, tournament: Tournament, registry: Registry, rounds: GameRounds
    ) -> "GameSearch":
        """Return the search for a request, or raise Invalid or NotFound.

        `tournament` is the one that the request names, or else empty.
        """
        wanted = request.filter
        _check(request)
        version = wanted.version if wanted.HasField("version") else None
        own = _player(request.bot, version, tournament, registry)
        version = wanted.opponent_version if wanted.HasField("opponent_version") else None
        search = GameSearch(request, own, _player(wanted.opponent, version, tournament, registry))
        if wanted.round or wanted.HasField("knockout"):
            search.round_numbers = await rounds.numbers(tournament.id, wanted)
        if wanted.counted_in == pb.COUNTED_IN_RATINGS:
            search.struck = {bot.name for bot in registry.bots.values() if bot.disqualification}
        elif wanted.counted_in == pb.COUNTED_IN_STANDINGS and not tournament.HasField("swiss"):
            for struck in (each for each in tournament.struck_games if each.stage == 0):
                search.struck = set(struck.bots)
                search.struck_numbers = (await rounds.stages(tournament.id))[0][0]
        return search

    @property
    def bot(self) -> str:
        """The registered bot whose games are searched, or "" for everyone's."""
        return bot_of(self.own.name)

    @property
    def texts(self) -> list[str]:
        """The names and versions that every game which matches has in it."""
        own, opponent = self.own, self.opponent
        return list(filter(None, (own.version, bot_of(opponent.name), opponent.version)))

    @property
    def is_whole_list(self) -> bool:
        """Whether every game on one of the store's lists matches, so that none need be read."""
        lists = self.request.tournament_id, self.request.bot, self.request.ladder
        return sum(map(bool, lists)) < 2 and not (self._has_filter or self._is_by_seat)

    def matches(self, game: pb.Game, ended: bool) -> bool:
        """Return whether one of the games of `bot` is among those that were asked for."""
        request = self.request
        return (
            request.tournament_id in ("", game.tournament_id)
            and (not request.ladder or game.HasField("ladder_seed"))
            and (not self._has_filter or self._passes_filter(game))
            and (not self._is_by_seat or self._has_seat(game, ended))
        )

    @cached_property
    def _has_filter(self) -> bool:
        return bool(self.request.filter.ListFields())

    @cached_property
    def _is_by_seat(self) -> bool:
        wanted, own = self.request.filter, self.own
        by_result = wanted.outcome or wanted.endings or wanted.counted_in == pb.COUNTED_IN_RATINGS
        return bool(by_result or wanted.opponent or own.is_entrant or own.version is not None)

    def _passes_filter(self, game: pb.Game) -> bool:
        wanted, is_void = self.request.filter, game.HasField("void_reason")
        return (
            wanted.players in (0, len(game.bots))
            and (self.round_numbers is None or game.number in self.round_numbers)
            and (not wanted.HasField("voided") or wanted.voided == is_void)
            and not (wanted.counted_in and (is_void or self._is_left_out(game)))
        )

    def _has_seat(self, game: pb.Game, ended: bool) -> bool:
        if not (opponents := self.opponent.seats(game)):
            return False
        return any(
            self._seat_matches(game, seat, [each for each in opponents if each != seat], ended)
            for seat in self.own.seats(game)
        )

    def _is_left_out(self, game: pb.Game) -> bool:
        if self.request.filter.counted_in == pb.COUNTED_IN_RATINGS:
            is_unrated = game.unrated or game.tournament_id in self.unrated_ids
            return is_unrated or not self.struck.isdisjoint(game.bots)
        return game.number in self.struck_numbers and not self.struck.isdisjoint(entrants_of(game))

    def _seat_matches(self, game: pb.Game, seat: int, others: list[int], ended: bool) -> bool:
        wanted, results = self.request.filter, game.results
        if not ended:
            return bool(others) and not (wanted.outcome or wanted.endings)
        ending = results[seat].ending
        if wanted.endings and ending not in wanted.endings:
            return False
        is_counted_no_show = ending == ENDING_NO_SHOW and bool(wanted.endings)
        if wanted.counted_in == pb.COUNTED_IN_RATINGS and not is_counted_no_show:
            others = [other for other in others if results[other].ending != ENDING_NO_SHOW]
            if ending == ENDING_NO_SHOW:
                return False
        if not others:
            return False
        lead = min(results[other].rank for other in others) - results[seat].rank
        outcome = pb.OUTCOME_WON if lead > 0 else pb.OUTCOME_LOST if lead else pb.OUTCOME_DRAWN
        return wanted.outcome in (pb.OUTCOME_UNSPECIFIED, outcome)


def _check(request: ListRequest) -> None:
    wanted = request.filter
    table_size(wanted.players)
    if not request.bot and (wanted.HasField("version") or wanted.outcome):
        raise Invalid("To filter games by a version or an outcome, name the bot too.")
    if wanted.HasField("opponent_version") and not wanted.opponent:
        raise Invalid("To filter games by the opponent's version, name the opponent too.")
    by_stage = wanted.round or wanted.HasField("knockout")
    if not request.tournament_id and (by_stage or wanted.counted_in == pb.COUNTED_IN_STANDINGS):
        raise Invalid(
            "To filter games by a round, a stage or the standings, name the tournament too."
        )
    endings = Ending.values()[1:]
    if (
        wanted.outcome not in pb.Outcome.values()
        or wanted.counted_in not in pb.CountedIn.values()
        or len(wanted.endings) > len(endings)
        or not set(wanted.endings) <= set(endings)
    ):
        raise Invalid("The filter has an unknown outcome, counted_in or ending, or repeats one.")


def _player(text: str, version: str | None, tournament: Tournament, registry: Registry) -> _Player:
    """Return the entrant with this name, or else the bot in the version that the name holds."""
    if not text:
        return _Player("", False, None)
    bot = registry.get(bot_of(text)).name
    checked_length(version or "", "version", 64)
    if (name := checked_entrant(text)) in tournament.bots:
        return _Player(name, True, version)
    if (named := version_of(text)) and version not in (None, named):
        raise Invalid(f"Name the version of {bot} only once.")
    return _Player(bot, False, named or version)
