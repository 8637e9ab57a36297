"""From a spec and its entrants to a tournament that is ready to store."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from arena.common.errors import Invalid, OverLimit
from arena.common.text import duration, rough_duration
from arena.competition import forecast
from arena.competition.formats import StageResults
from arena.competition.pairing import SEAT_ORDERS
from arena.competition.seed_hash import seed_hash
from arena.competition.stage import Stage
from arena.tournament.formats import SCORING_RULES, setup_of, unable
from arena.tournament.scoreboard import Scoreboard
from arena.tournament.spec import LONGEST_TURN_MS
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_RUNNING, Tournament

_SHORTEST_PICKED_MS = 10


@dataclass(frozen=True, slots=True)
class Plan:
    """A tournament with its first stage paired. It has no id until it is stored."""

    tournament: Tournament
    opening: Stage
    outcome: Tournament
    """The standings before the first game."""
    authors: Mapping[str, str] = field(default_factory=dict)
    """The author of each entrant's bot."""

    def preview(self) -> Tournament:
        """Return the tournament without its seed and the other marks of having started."""
        preview = Tournament()
        preview.CopyFrom(self.tournament)
        for name in ("state", "seed", "seed_salt", "seed_hash", "create_time"):
            preview.ClearField(name)
        return preview


@dataclass(frozen=True, slots=True)
class Conditions:
    """What a tournament's length depends on, besides its own options."""

    capacities: Sequence[int]
    """How many games each entrant can play at once."""
    at_once: int
    """How many games all the entrants together can play at once."""
    turn_overhead_ms: int
    """The time that a turn may take beyond the move time."""
    once_ms: int = 0
    """The time that may be lost once, whatever the number of games."""


def check_could_fit(tournament: Tournament, most_games: int) -> None:
    """Raise OverLimit if the games are sure to be too many. Unlike `plan`, this pairs nobody."""
    orders = len(SEAT_ORDERS[tournament.players])
    games = setup_of(tournament).build().fewest_tables() * tournament.boards * orders
    if games > most_games:
        raise _too_many(f"at least {games:,}", most_games)


def with_secrets(spec: Tournament) -> Tournament:
    """Return the spec as a tournament that starts now, with a seed and the seed's hash."""
    tournament = Tournament(state=TOURNAMENT_STATE_RUNNING, seed=secrets.randbits(63))
    tournament.MergeFrom(spec)
    tournament.scoring_rules, tournament.seed_salt = SCORING_RULES, secrets.token_hex(16)
    tournament.seed_hash = seed_hash(tournament.seed, tournament.seed_salt)
    tournament.create_time.GetCurrentTime()
    if tournament.versions_as_of.ToNanoseconds() > tournament.create_time.ToNanoseconds():
        later = "`arena schedule create --at` starts a tournament later."
        advice = "Grade once it has passed." if spec.HasField("grading") else later
        deadline = tournament.versions_as_of.ToDatetime()
        raise Invalid(f"The deadline, {deadline:%Y-%m-%d %H:%M:%S} UTC, has not come. {advice}")
    if tournament.hosted_only and not tournament.HasField("versions_as_of"):
        tournament.versions_as_of.CopyFrom(tournament.create_time)
    return tournament


def plan(
    tournament: Tournament, conditions: Conditions, most_games: int
) -> Plan | Invalid | OverLimit:
    """Pair the entrants, forecast the length, and pick a move time if one is to be picked.

    An error is returned and not raised, because this may run in another process.
    """
    format, control = setup_of(tournament).build(), tournament.time_control
    opening = format.opening()
    games = forecast.planned_games(format, [StageResults(opening)], unable(tournament))
    if games > most_games:
        return _too_many(f"{games:,}", most_games)
    tournament.games_total = games
    length = forecast.length(format, opening, conditions.capacities, conditions.at_once)
    overhead_ms, once_ms = conditions.turn_overhead_ms, conditions.once_ms
    if within := tournament.finish_within_ms:
        picked = length.turn_ms_within(within - once_ms, control.bank_ms) - overhead_ms
        if picked < _SHORTEST_PICKED_MS:
            needed = once_ms + length.longest_ms(_SHORTEST_PICKED_MS + overhead_ms, control.bank_ms)
            return Invalid(
                f"{games:,} games cannot be sure to end within {duration(within)}: even at "
                f"{_SHORTEST_PICKED_MS}ms a move they could take {rough_duration(needed)}. "
                "Use fewer boards, groups, a smaller bank, or more games at once."
            )
        control.move_time_ms = min(picked, control.move_time_ms or LONGEST_TURN_MS)
    turn_ms = control.move_time_ms + overhead_ms
    tournament.longest_ms = once_ms + length.longest_ms(turn_ms, control.bank_ms)
    return Plan(tournament, opening, Scoreboard(tournament, [StageResults(opening)]).outcome())


def _too_many(games: str, most_games: int) -> OverLimit:
    return OverLimit(
        f"That makes {games} games, and the most allowed is {most_games:,}. "
        "Use fewer bots or boards."
    )
