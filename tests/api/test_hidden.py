"""A hidden tournament changes no answer and no page for anyone but the staff."""

import json

import pytest
from google.protobuf import descriptor_pb2, json_format, message_factory

from arena.common.errors import ArenaError
from fishbot.channel import Target
from tests.api.test_access import served_methods
from tests.hosted.hosts import host, log_of, python_bot, with_sandbox
from tests.rig import wait_for
from tests.rig.web import Web
from tests.web.visitors import Author

NO_SIDE_EFFECTS = descriptor_pb2.MethodOptions.NO_SIDE_EFFECTS
COUNTS = {"GetThroughput"}  # it says how many games are played, but not whose


def answers(arena, token, game_id):
    """Return the answer of every call that reads, asked about ada, the final and its game."""
    found = {}
    with Target(arena.address).channel() as channel, arena.client(token) as client:
        for method in served_methods(channel).values():
            reads = method.GetOptions().idempotency_level == NO_SIDE_EFFECTS
            if not reads or method.server_streaming or method.name in COUNTS:
                continue
            service = method.containing_service
            rpc = channel.unary_unary(
                f"/{service.full_name}/{method.name}",
                lambda request: request.SerializeToString(),
                message_factory.GetMessageClass(method.output_type).FromString,
            )
            about = {"bot": "ada", "name": "ada", "tournament_id": "2", "game_id": game_id}
            about["id"] = game_id if service.name == "GameService" else "2"
            for field in ["", *(about.keys() & method.input_type.fields_by_name.keys())]:
                request = message_factory.GetMessageClass(method.input_type)()
                if field:
                    setattr(request, field, about[field])
                try:
                    answer = json_format.MessageToDict(client.call(rpc, request))
                except ArenaError as error:
                    answer = type(error).__name__, str(error).replace(game_id, "")
                found[method.name, field] = answer
    return found


@pytest.mark.long
def test_nothing_tells_of_a_hidden_tournament_until_it_is_revealed(new_arena, cli, tmp_path, stack):
    arena = with_sandbox(
        new_arena("--house-bots", "--runner", "--private", "--calls-per-second=10000")
    )
    token, _ = host(arena, "ada", python_bot(tmp_path / "ada", think="print(turn.game_id)"))
    for game in arena.games(arena.finish(arena.create(["ada", "house-random"])).id):
        log_of(arena, "ada", game)
    wait_for(lambda: all(bot.online for bot in arena.bots()))
    before = answers(arena, token, "unknown")

    flags = "--bots=ada,house-greedy", "--boards=1", "--title=Secret", "--hidden", "--wait"
    assert "hidden" in cli("tournament", "create", *flags, on=arena).stdout
    games = arena.games("2")
    for game in games:
        log_of(arena, "ada", game)
    assert answers(arena, token, games[0].id) == before

    # The pages are shared, so even one that is built for the admin must leave it out.
    admin = Author(stack.enter_context(Web(arena)), arena.admin_token)
    for path in ("/", "/tournaments", "/games", "/bots/ada"):
        page = admin.get(path)
        assert page.status == 200 and "Secret" not in page.text and games[0].id not in page.text
    author = Author(admin.web, token)
    for path in ("/tournaments/2", "/tournaments/2/games.csv", f"/games/{games[0].id}"):
        assert (admin.get(path).status, author.get(path).status) == (200, 404)

    copy = new_arena()
    copy.restore(arena.backup())
    assert copy.finish("2").hidden and set(copy.ratings()) == {"ada", "house-random"}

    assert not json.loads(cli("tournament", "reveal", "2", "--json", on=arena).stdout)["hidden"]
    wait_for(lambda: arena.ratings()["ada"].games == 4)
    after = answers(arena, token, games[0].id)
    changed = {name for name, field in before if before[name, field] != after[name, field]}
    assert changed >= {"GetTournament", "GetGame", "ListGames", "ListLogs", "ListRatings"}
