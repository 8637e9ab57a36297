"""What a server answers, in a form that can be compared across a restart or a restore."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from google.protobuf.message import Message
from google.protobuf.text_format import MessageToString

from arena.common.errors import Unauthenticated
from arena.v1.arena_pb2 import GetArenaRequest
from arena.v1.ladder_pb2 import Ladder, ListVersionSummariesRequest
from arena.v1.tournaments_pb2 import Tournament
from tests.rig.arena import Arena

Answers = dict[str, Any]
"""The server's answers, by a name for each question."""
Tokens = Mapping[str, Sequence[str]]


def steady_answers(arena: Arena, tokens: Tokens) -> Answers:
    """Return the answers that only a call can change, so that games may run meanwhile."""
    answers: Answers = {}
    for bot in arena.bots():
        bot.ClearField("online")
        bot.ClearField("last_seen_time")
        answers[f"bot {bot.name}"] = bot
        for submission in arena.submissions(bot.name):
            answers[f"submission {submission.number} of {bot.name}"] = submission
    for name, theirs in tokens.items():
        for number, token in enumerate(theirs, 1):
            answers[f"token {number} of {name}"] = _owner(arena, token)
    for ladder in arena.ladders():
        options = Ladder(time_control=ladder.time_control, tag=ladder.tag)
        answers[f"ladder for tables of {ladder.players}"] = options
    for each in arena.tournaments():
        answers[f"entrants of tournament {each.id}"] = Tournament(
            title=each.title, bots=each.bots, withdrawn_bots=each.withdrawn_bots
        )
    return answers


def all_answers(arena: Arena, tokens: Tokens) -> Answers:
    """Return the answers of an arena at rest, with its standings, ratings and games."""
    answers = steady_answers(arena, tokens)
    answers |= {f"tournament {each.id}": arena.tournament(each.id) for each in arena.tournaments()}
    for players in (2, 3, 4):
        for (bot, version), rating in arena.version_ratings(players).items():
            # The fit's last digits depend on the order in which its sums are taken.
            rating.elo, rating.error = round(rating.elo, 3), round(rating.error, 3)
            answers[f"rating of {bot} {version} at tables of {players}"] = rating
        for bot, rating in arena.ratings(players).items():
            answers[f"leaderboard version of {bot} at tables of {players}"] = rating.version
    for bot in (each.name for each in arena.bots()):
        request = ListVersionSummariesRequest(bot=bot)
        for each in arena.call("ladder", "ListVersionSummaries", request).summaries:
            if each.HasField("comparison"):
                answers[f"comparison of {bot} {each.version}"] = each.comparison
    return answers | {f"stored game {number}": game for number, game in enumerate(arena.games(), 1)}


def differences(before: Answers, after: Answers) -> Iterator[str]:
    """Yield a line for each question whose answer has changed, come or gone."""
    for question in before | after:
        if (old := before.get(question)) != (new := after.get(question)):
            yield f"{question}: was {_only_in(old, new)}, is {_only_in(new, old)}"


def _owner(arena: Arena, token: str) -> str:
    with arena.client(token) as client:
        try:
            return (
                f"accepted for {client.call(client.arena.GetArena, GetArenaRequest()).caller_bot}"
            )
        except Unauthenticated:
            return "refused"


def _only_in(answer: object, other: object) -> str:
    """Return the lines of an answer that another answer lacks."""
    shared = set(_lines(other))
    return f"[{', '.join(line for line in _lines(answer) if line not in shared)[:200]}]"


def _lines(answer: object) -> list[str]:
    text = MessageToString(answer) if isinstance(answer, Message) else str(answer)
    return [line.strip() for line in text.splitlines()]
