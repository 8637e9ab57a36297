"""The TV's channel of a tournament's knockout, round by round and match by match.

An address names a `match`, from 1, and a `part` of it. Part 0 is the card that opens a round. Then
come the match's games, and then its result. After the last match comes the champion.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

from arena.client.calls import Client
from arena.client.tournaments import get_tournament, level_match_decider
from arena.common.entrant_names import entrants_of
from arena.common.errors import Invalid
from arena.competition.recent_form import game_points
from arena.tournament.rounds import round_name
from arena.tournament.spec import ENDED
from arena.v1.game_pb2 import ENDING_NO_SHOW
from arena.v1.games_pb2 import Game, GameFilter, ListGamesRequest, ListRunningGamesRequest
from arena.v1.tournaments_pb2 import Match, Tournament
from arena.web.page import Page, PageContext
from arena.web.tv.scenes import RESULT_SECONDS, WAIT_SECONDS, Links, card, find_game, game_scene

_FRESH = 2  # seconds for which the scenes of a match share its list of games
_CHAMPION_SECONDS = 10  # between looks at whether a void has reopened the final


def knockout(context: PageContext) -> Page:
    """Return the scene that the address names, or the first one after it."""
    id, number = context.query.get("tournament", ""), context.number("match") or 1
    if not id:
        raise Invalid("Name the knockout's tournament, as in `/tv?tournament=3&knockout=1`.")
    look_up = partial(_look_up, context.client, id, number)
    tournament, found, games = context.cache.get(("tv", id, number), look_up, _FRESH).result()
    if not (tournament.bracket.playoff or tournament.swiss.playoff):
        raise Invalid(f"Tournament {id} has no knockout. `/tv?tournament={id}` shows its games.")
    if found > len(tournament.matches):
        return _last_scene(context, tournament, number)
    match, part = tournament.matches[found - 1], context.number("part")
    link = partial(context.link, ply=None, match=found)
    rounds = sum(each.round == 1 for each in tournament.matches).bit_length()
    show = partial(card, tournament=tournament, round=round_name(match.round, rounds))
    this_round = [each for each in tournament.matches if each.round == match.round]
    if not part and match == next(each for each in this_round if each.bots[1:]):
        pairs = [each.bots for each in this_round]
        return show("round", Links(link(part=1), RESULT_SECONDS), pairs=pairs)

    part = min(part or 1, len(games) + 1)
    earlier = games[: part - 1]
    if part <= len(games) and (game := find_game(context, games[part - 1].id)):
        query = {**context.query, "match": str(found), "part": str(part)}
        query.setdefault("ply", "0")
        scene = game_scene(replace(context, query=query), game, link(part=part + 1))
        score = _score(tournament, match, [*earlier, scene["game"]])
        return show("game", **scene, match=score, part=part)
    score = _score(tournament, match, earlier)
    if part <= len(games) or not (match.advancing_bot or tournament.state in ENDED):
        return show("match", Links(link(part=part), WAIT_SECONDS), match=score)
    links = Links(link(match=found + 1, part=None), RESULT_SECONDS)
    decider = level_match_decider(tournament)
    return show("result", links, result=match, decider=decider)


def _last_scene(context: PageContext, tournament: Tournament, number: int) -> Page:
    """Return the champion, or a card that says why the knockout does not go on."""
    matches, here = tournament.matches, context.link(match=number, part=None, ply=None)
    is_decided = matches and sum(each.round == matches[-1].round for each in matches) == 1
    champion = matches[-1].advancing_bot if is_decided else ""
    links = Links(here, _CHAMPION_SECONDS if champion else WAIT_SECONDS)
    has_ended = tournament.state in ENDED
    return card("end", links, tournament=tournament, champion=champion, has_ended=has_ended)


def _look_up(client: Client, id: str, number: int) -> tuple[Tournament, int, list[Game]]:
    """Return the tournament, the number of its first match from `number` on, and that one's games.

    Byes are passed over. The number is past the last match if none is left.
    """
    tournament = get_tournament(client, id)
    for found, match in enumerate(tournament.matches[number - 1 :], number):
        if match.bots[1:]:
            return tournament, found, _games(client, tournament, match)
    return tournament, len(tournament.matches) + 1, []


def _games(client: Client, tournament: Tournament, match: Match) -> list[Game]:
    """Return a match's running and stored games in order, up to the first that has yet to start."""
    round_ = (len(tournament.rounds) or 1) + match.round
    narrowed = GameFilter(opponent=match.bots[1], round=round_, voided=False)
    running = ListRunningGamesRequest(
        tournament_id=tournament.id, bot=match.bots[0], filter=narrowed
    )
    stored = ListGamesRequest(
        tournament_id=tournament.id, bot=match.bots[0], filter=narrowed, page_size=200
    )
    # The running ones are listed first, so that a game which ends meanwhile is not missed.
    found = [g for page in client.pages(client.games.ListRunningGames, running) for g in page.games]
    found += [g for page in client.pages(client.games.ListGames, stored) for g in page.games]
    by_number = {game.number: game for game in found}
    games = [by_number[number] for number in sorted(by_number)]
    if tournament.state in ENDED:
        return games

    def is_in_place(numbered: tuple[int, Game]) -> bool:
        index, game = numbered  # a match plays one board after another, each in both seat orders
        return divmod(index, 2) == (game.board_number - games[0].board_number, game.number % 2)

    return [game for _, game in takewhile(is_in_place, enumerate(games))]


def _score(tournament: Tournament, match: Match, games: Sequence[Game]) -> dict[str, float]:
    """Return each side's points from those of the games that have results."""
    score = dict.fromkeys(match.bots, 0.0)
    for game in games:
        ranks = [result.rank for result in game.results]
        for entrant, result in zip(entrants_of(game), game.results, strict=False):
            if not (tournament.scoring_rules and result.ending == ENDING_NO_SHOW):
                score[entrant] += game_points(result.rank, ranks)
    return score
