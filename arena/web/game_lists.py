"""Lists of games on the pages: their addresses, what they say of themselves, and their forfeits."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from urllib.parse import urlencode

from markupsafe import Markup

from arena.client.calls import Client
from arena.client.game_filters import game_filter
from arena.common.entrant_names import bot_of
from arena.common.text import escape_controls
from arena.v1 import games_pb2 as pb
from arena.v1.game_pb2 import ENDING_NO_SHOW, Ending, SeatResult
from arena.web.filters import forfeit
from arena.web.page import Address

_CALLS = 5  # for one page. Each searches 2,000 games at most.


def games_address(filters: Mapping[str, object], path: str = "/games") -> str:
    """Return the address of a list of games, without the base path. None leaves a filter out."""
    query = urlencode({key: value for key, value in filters.items() if value is not None}, safe=",")
    return f"{path}?{query}" if query else path


def request_of(address: Address) -> pb.ListGamesRequest:
    """Return the request for the games that an address asks for. Raises Invalid."""
    query = address.query
    wanted = game_filter(*(query.get(key, "") for key in ("outcome", "forfeit", "only", "stage")))
    wanted.MergeFrom(
        pb.GameFilter(
            version=query.get("version"),
            opponent=query.get("opponent", ""),
            opponent_version=query.get("opponent_version"),
            players=address.number("players"),
            round=address.number("round"),
        )
    )
    return pb.ListGamesRequest(
        tournament_id=query.get("tournament", ""),
        bot=query.get("bot", ""),
        ladder=bool(address.number("ladder")),
        filter=wanted,
        page_token=query.get("from", ""),
    )


def search(client: Client, request: pb.ListGamesRequest, size: int) -> tuple[list[pb.Game], str]:
    """Return up to `size` games, and the token with which the list goes on, if it does.

    There can be a token after fewer games, or none, since the search for one page is bounded.
    """
    found: list[pb.Game] = []
    request.page_size = size
    for page in islice(client.pages(client.games.ListGames, request), _CALLS):
        found += page.games
        request.page_size = size - len(found)
        if not request.page_size:
            break
    return found, page.next_page_token


def description(request: pb.ListGamesRequest, games: Sequence[pb.Game], base: str) -> Markup:
    """Return what a list is filtered by, as sentences. `games` are some of those on it."""
    wanted = request.filter
    own = _player(request.bot, wanted.version if wanted.HasField("version") else None, base)
    version = wanted.opponent_version if wanted.HasField("opponent_version") else None
    opponent = _player(wanted.opponent, version, base)
    verb = {pb.OUTCOME_WON: "won", pb.OUTCOME_DRAWN: "drew", pb.OUTCOME_LOST: "lost"}
    parts = [
        Markup("that {} {}").format(own, verb.get(wanted.outcome, "played")) if own else "",
        Markup("against {}").format(opponent) if opponent else "",
        f"at tables of {wanted.players}" if wanted.players else "",
        _place(request, games, base),
        Markup('on the <a href="{}/ladder">ladder</a>').format(base) if request.ladder else "",
        _forfeits(wanted.endings, bool(own)) if wanted.endings else "",
    ]
    kind = "void " if wanted.voided else "rated " * (wanted.counted_in == pb.COUNTED_IN_RATINGS)
    said = Markup(" ").join(["", *filter(None, parts)])
    sentence = Markup("These are the {}games{}.").format(kind, said) if kind or said else Markup()
    if wanted.counted_in == pb.COUNTED_IN_STANDINGS:
        return sentence + " Games that do not count in its standings are left out."
    return sentence + " Void games are left out." * (
        wanted.HasField("voided") and not wanted.voided
    )


def _player(name: str, version: str | None, base: str) -> Markup:
    if not name:
        return Markup()
    link = Markup('<a class="name" href="{}/bots/{}">{}</a>')
    link = link.format(base, bot_of(name).lower(), escape_controls(name))
    if not version:
        return link if version is None else link + " (unnamed version)"
    return link + Markup(" (version <bdi>{}</bdi>)").format(escape_controls(version))


def _place(request: pb.ListGamesRequest, games: Sequence[pb.Game], base: str) -> Markup:
    """Return the words for the tournament, and for the round or stage of it."""
    if not (id := request.tournament_id):
        return Markup()
    wanted, part = request.filter, ""
    if wanted.round:
        part = f"{_in_a_sentence(games[0].round) if games else f'round {wanted.round}'} of "
    elif wanted.HasField("knockout"):
        part = "the knockout of " if wanted.knockout else "the opening stage of "
    return Markup('in {0}<a href="{1}/tournaments/{2}">tournament {2}</a>').format(part, base, id)


def _in_a_sentence(round_: pb.Round) -> str:
    """Return a round's name as in "the final", "knockout round 1" or "Swiss round 2"."""
    if not round_.name[-1].isdigit():
        return f"the {round_.name.lower()}"
    return f"knockout round {round_.knockout_round}" if round_.knockout_round else round_.name


def _forfeits(endings: Sequence["Ending.V"], is_own: bool) -> str:
    words = {"timeout": "timed out", "illegal": "gave an illegal reply"}
    words |= {"disconnect": "lost its connection", "no-show": "did not come"}
    *others, last = (words[forfeit(SeatResult(ending=ending))] for ending in endings)
    opening = "and in which it" if is_own else "in which a bot"
    return f"{opening} {', '.join(others)}{' or ' if others else ''}{last}"


@dataclass(frozen=True, slots=True)
class Forfeit:
    """A game that a bot forfeited, and its seat in it."""

    game: pb.Game
    seat: int


def forfeits_request(bot: str, players: int = 0) -> pb.ListGamesRequest:
    """Return the request for a bot's latest forfeits and no-shows that are not void."""
    wanted = game_filter(forfeit="any", only="valid")
    wanted.players = players
    return pb.ListGamesRequest(bot=bot, filter=wanted, page_size=200)


def forfeits_by_cause(
    games: Iterable[pb.Game], bot: str, version: str | None = None
) -> list[tuple[str, list[Forfeit]]]:
    """Return the games that a bot or one version of it forfeited, the commonest cause first.

    A no-show has no version, so every version has them all.
    """
    causes = defaultdict[str, dict[str, Forfeit]](dict)
    for game in games:
        for seat, result in enumerate(game.results):
            is_own = version in (None, game.versions[seat]) or result.ending == ENDING_NO_SHOW
            if game.bots[seat] == bot and is_own and forfeit(result):
                causes[forfeit(result)][game.id] = Forfeit(game, seat)
    found = [(cause, list(each.values())) for cause, each in causes.items()]
    return sorted(found, key=lambda cause: -len(cause[1]))
