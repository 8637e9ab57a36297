"""Looking games up, and their JSON shapes."""

from collections.abc import Iterator
from typing import Any

from arena.client.calls import Client
from arena.client.game_filters import running_request
from arena.client.messages import flat_json, iso_time
from arena.common.records import forfeit_name, record_of
from arena.rules import record
from arena.v1.games_pb2 import (
    Game,
    GetGameRequest,
    ListGamesRequest,
)


def seat_rows(game: Game) -> list[dict[str, Any]]:
    """Return a row of JSON values for each seat of a finished game, with that seat's result."""
    return [
        {
            "game": game.id,
            "ended": iso_time(game.end_time),
            "board": game.board_number,
            "seat": seat,
            "bot": game.bots[seat],
            "version": game.versions[seat],
            "rank": result.rank,
            "fish": result.fish,
            "floes": result.floes,
            "forfeit": forfeit_name(result),
            "explanation": result.explanation,
            "runner": game.runner,
        }
        for seat, result in enumerate(game.results)
    ]


def get_game(client: Client, id: str) -> Game:
    """Return the finished game with this id, or raise NotFound."""
    return client.call(client.games.GetGame, GetGameRequest(id=id)).game


def origin(game: Game) -> str:
    """Return where a game was played, such as "tournament 3" or "the ladder"."""
    if game.HasField("human_seat"):
        return "a person against bots"
    return f"tournament {game.tournament_id}" if game.tournament_id else "the ladder"


def running_games(client: Client, wanted: ListGamesRequest) -> Iterator[Game]:
    """Return the games that are being played, and that meet the request's filters."""
    request = running_request(wanted)
    return (g for page in client.pages(client.games.ListRunningGames, request) for g in page.games)


def game_summary_json(game: Game) -> dict[str, Any]:
    """Return a game's bots and results as JSON values, with each list in seat order."""
    return {
        "id": game.id,
        "tournament": game.tournament_id,
        "ladder": game.HasField("ladder_seed"),
        "round": flat_json(game.round) if game.HasField("round") else None,
        "players": len(game.bots),
        "bots": list(game.bots),
        "versions": list(game.versions),
        "fish": [result.fish for result in game.results],
        "floes": [result.floes for result in game.results],
        "ranks": [result.rank for result in game.results],
        "forfeits": [forfeit_name(result) for result in game.results],
        "explanations": [result.explanation for result in game.results],
        "runner": game.runner or None,
        "walkover": game.walkover,
        "unrated": game.unrated,
        "void": game.HasField("void_reason"),
        "void_reason": game.void_reason,
        "ended": iso_time(game.end_time),
    }


def game_json(game: Game) -> dict[str, Any]:
    """Return a game's summary together with its record, if it has a replay.

    Each ply of the record also has its bot's note and the time credited for the arena's delay.
    """
    shown = game_summary_json(game)
    if game.HasField("replay"):
        shown |= record.to_json(record_of(game))
        for number, entry in enumerate(shown["plies"]):
            entry["credited_ms"] = game.replay.credited_ms.get(number, 0)
            entry["note"] = game.notes.get(number, "")
    return shown
