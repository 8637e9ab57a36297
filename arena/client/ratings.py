"""Leaderboards, rating histories and head-to-head records, as rows of JSON values."""

from typing import Any

from arena.client.calls import Client
from arena.client.messages import flat_json
from arena.v1 import ratings_pb2 as pb


def leaderboard(
    client: Client, players: int, bot: str = "", all_versions: bool = False, tag: str = ""
) -> list[dict[str, Any]]:
    """Return one table size's ratings in leaderboard order, or only those of a bot or tag."""
    request = pb.ListRatingsRequest(players=players, bot=bot, all_versions=all_versions, tag=tag)
    pages = client.pages(client.ratings.ListRatings, request)
    return [flat_json(rating) for page in pages for rating in page.ratings]


def rating_history(
    client: Client, bot: str, version: str | None, players: int
) -> list[dict[str, Any]]:
    """Return the points of a version's running Elo.

    A version of None means the one on the leaderboard.
    """
    request = pb.GetRatingRequest(bot=bot, version=version, players=players)
    return [flat_json(point) for point in client.call(client.ratings.GetRating, request).history]


def opponent_records(
    client: Client, bot: str, version: str | None, players: int
) -> list[dict[str, Any]]:
    """Return a version's wins, draws and losses against each opponent.

    A version of None means the one on the leaderboard.
    """
    request = pb.ListRecordsRequest(bot=bot, version=version, players=players)
    pages = client.pages(client.ratings.ListRecords, request)
    return [flat_json(record) for page in pages for record in page.records]
