"""From an organiser's request to a checked tournament and its fixtures."""

import secrets
from collections import Counter
from collections.abc import Sequence

from arena.competition.fixtures import Fixtures
from arena.competition.pairing import SEAT_ORDERS, fewest_tables
from arena.errors import Invalid, NotFound, OverLimit, WrongState
from arena.host.offload import offload
from arena.scheduler.roster import Roster
from arena.text import fold_name, limited
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_RUNNING, Tournament

_MOST_ENTRANTS = 2000
_LONGEST_TURN_MS = 24 * 3600 * 1000
_QUICK_ENTRANTS = 32  # up to here, pairing takes about a millisecond


async def plan(wish: Tournament, roster: Roster, most_games: int) -> tuple[Tournament, Fixtures]:
    tournament = _with_defaults(wish)
    players, boards, entrants = tournament.players, tournament.boards, len(tournament.bots)
    if players not in SEAT_ORDERS:
        raise Invalid(f"A table seats 2, 3 or 4 players, not {players}.")
    control = tournament.time_control
    if not control.move_time_ms:
        raise Invalid("The move time must be at least 1ms.")
    if max(control.move_time_ms, control.bank_ms) > _LONGEST_TURN_MS:
        raise Invalid("The move time and the bank can each be at most 24h.")
    _check_entrants(tournament.bots, players, roster)
    _check_size(fewest_tables(entrants, players) * boards * len(SEAT_ORDERS[players]), most_games)
    if entrants <= _QUICK_ENTRANTS:
        fixtures = Fixtures.round_robin(entrants, players, boards)
    else:
        fixtures = await offload(Fixtures.round_robin, entrants, players, boards)
    _check_size(fixtures.games, most_games)
    tournament.games_total = fixtures.games
    return tournament, fixtures


async def fixtures_of(tournament: Tournament, seated: Sequence[int]) -> Fixtures:
    """The fixtures of a stored tournament."""
    args = len(tournament.bots), tournament.players, tournament.boards, seated
    if len(tournament.bots) <= _QUICK_ENTRANTS:
        return Fixtures.of(*args)
    return await offload(Fixtures.of, *args)


def _with_defaults(wish: Tournament) -> Tournament:
    if len(wish.bots) > _MOST_ENTRANTS:
        raise OverLimit(f"A tournament can have at most {_MOST_ENTRANTS} entrants.")
    tournament = Tournament(
        title=limited(wish.title, "title"),
        bots=map(fold_name, wish.bots),
        players=wish.players or 2,
        boards=wish.boards or 5,
        time_control=wish.time_control,
        seed=wish.seed if wish.HasField("seed") else secrets.randbits(63),
        patience_ms=wish.patience_ms if wish.HasField("patience_ms") else 120_000,
        state=TOURNAMENT_STATE_RUNNING,
    )
    if not wish.HasField("time_control"):
        tournament.time_control.move_time_ms = 1000
    tournament.round_robin.SetInParent()
    tournament.create_time.GetCurrentTime()
    return tournament


def _check_entrants(bots: Sequence[str], players: int, roster: Roster) -> None:
    if repeated := [name for name, times in Counter(bots).items() if times > 1]:
        raise Invalid(f"Each bot can enter only once. Repeated: {', '.join(repeated)}.")
    if unknown := [name for name in bots if name not in roster.bots]:
        raise NotFound(f"Not registered: {', '.join(unknown)}. See `arena bot list`.")
    if len(bots) < players:
        raise Invalid(f"Tables of {players} need at least {players} bots, not {len(bots)}.")
    for name in bots:
        if roster.bots[name].house and name not in roster.house.values():
            raise WrongState(f"{name} cannot play: this arena runs with --no-house-bots.")


def _check_size(games: int, most: int) -> None:
    if games > most:
        raise OverLimit(
            f"That makes {games:,} games or more, and a tournament can have {most:,}. "
            "Use fewer bots or boards."
        )
