"""Which version of a bot the leaderboard shows."""

import pytest
from google.protobuf.field_mask_pb2 import FieldMask

from arena.common.errors import NotFound
from arena.store import games
from arena.v1 import tournaments_pb2 as pb
from arena.v1.bots_pb2 import Bot
from tests.scheduler.in_process import ADMIN, in_process


@in_process
async def test_a_replay_of_an_old_version_leaves_the_new_one_on_the_leaderboard(server):
    await server.register(a=1, b=2)
    old, _ = server.connect("a", version="old"), server.connect("b")
    first, _ = await server.games(await server.create("ab"))
    old.leave(), server.connect("a", version="new")
    await server.tournament(await server.create("ab"))
    server.connect("a", version="old")
    await server.void(first)
    assert len(await server.games("1")) == 3
    assert (await server.usecases.ratings.get(2, "a", None)).version == "new"
    await server.tournament(await server.create("ab"))  # its author has gone back to the old one
    assert (await server.usecases.ratings.get(2, "a", None)).version == "old"


@in_process
async def test_a_hosted_bot_is_shown_in_its_current_version_once_that_is_rated(server):
    async def shown():
        page = await server.usecases.ratings.page(2, "", False, pb.ListTournamentsRequest())
        return next(rating.version for rating in page.items if rating.bot == "a")

    await server.join(a=1, b=2)
    [game, _] = await server.games(await server.create("ab"))
    versions = []
    for number in (2, 3):
        versions.append(await server.submit("a", code=b"%d" % number))
        assert await shown() == ["", *versions][-2]
        game.id, game.number, game.versions[list(game.bots).index("a")] = (
            f"{number}",
            0,
            versions[-1],
        )
        game.tournament_id = await server.create("ab")
        await games.commit(server.db, [game])
        await server.settle()
        assert await shown() == versions[-1]
    await server.usecases.submissions.use_version(ADMIN, "a", versions[0])
    assert await shown() == versions[0]


@in_process
async def test_all_versions_come_in_pages_best_first_and_without_retired_bots(server):
    await server.register(a=1, a2=2, b=3)
    for version in ("x", "y z", "1/2"):
        bots = [server.connect(name, version=version) for name in ("a", "a2", "b")]
        await server.tournament(await server.create(["a", "a2", "b"]))
        for bot in bots:
            bot.leave()

    async def listed(bot=""):
        found, request = [], pb.ListTournamentsRequest(page_size=2)
        while not found or request.page_token:
            page = await server.usecases.ratings.page(2, bot, True, request)
            found, request.page_token = [*found, *page.items], page.next_token
        return [(rating.bot, rating.version) for rating in found]

    everything = [(bot, version) for bot in ("b", "a2", "a") for version in ("1/2", "x", "y z")]
    assert await listed() == everything and await listed("a") == everything[6:]
    server.parts.registry.bots["a2"].retired = True
    assert await listed() == everything[:3] + everything[6:]


@pytest.mark.parametrize("all_versions", [False, True])
@in_process
async def test_a_tag_has_a_leaderboard_of_its_own_which_keeps_retired_bots(server, all_versions):
    async def listed(tag):
        request = pb.ListTournamentsRequest()
        page = await server.usecases.ratings.page(2, "", all_versions, request, tag)
        return [rating.bot for rating in page.items]

    await server.join(a=1, b=2, c=3)
    await server.tournament(await server.create("abc"))
    for bot in (Bot(name="a", tags=["autumn"], retired=True), Bot(name="c", tags=["autumn"])):
        await server.usecases.bots.update(ADMIN, bot, FieldMask(paths=["tags", "retired"]))
    assert (await listed(""), await listed("Autumn")) == (["c", "b"], ["c", "a"])
    with pytest.raises(NotFound, match="No bot has the tag spring"):
        await listed("spring")
