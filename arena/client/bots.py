"""Looking a bot up, and a bot's JSON shape."""

from typing import Any

from arena.client.calls import Client
from arena.client.messages import iso_time
from arena.v1 import bots_pb2 as pb


def get_bot(client: Client, name: str) -> pb.Bot:
    """Return the registered bot of this name, or raise NotFound."""
    return client.call(client.bots.GetBot, pb.GetBotRequest(name=name)).bot


def bot_json(bot: pb.Bot) -> dict[str, Any]:
    """Return a bot's profile and status as JSON values, without its ratings."""
    return {
        "name": bot.name,
        "title": bot.title,
        "author": bot.author,
        "tags": list(bot.tags),
        "retired": bot.retired,
        "disqualified": bot.disqualification or None,
        "erased": bot.erased,
        "house": bot.house,
        "online": bot.online,
        "version": bot.version,
        "hosted_version": bot.hosted_version or None,
        "created": iso_time(bot.create_time),
        "last_seen": iso_time(bot.last_seen_time),
    }
