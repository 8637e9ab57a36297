"""Hidden tournaments, on a server in the test's own process."""

import pytest
from google.protobuf.field_mask_pb2 import FieldMask

from arena.accounts.caller import Caller
from arena.common.errors import Denied, NotFound
from arena.store import aggregates
from arena.usecases import games, hidden
from arena.v1.games_pb2 import ListGamesRequest, ListRunningGamesRequest
from arena.v1.schedules_pb2 import ListSchedulesRequest, Schedule
from arena.v1.tournaments_pb2 import ListTournamentsRequest, Tournament
from arena.webhooks.news import STALL_SECONDS
from tests.scheduler.in_process import ADMIN, in_process
from tests.webhooks.test_news import news

VISITOR, ADA = Caller("", "visitor"), Caller("ada")


async def listed(server, caller, **options):
    """Return the pages of a list of games, as their ids."""
    request, pages = ListGamesRequest(**options), []
    while not pages or request.page_token:
        page = await server.usecases.games.page(caller, request)
        pages.append([game.id for game in page.items])
        request.page_token = page.next_token
    return pages


async def ratings(server):
    await server.settle()
    found = await aggregates.ratings(server.db, 2)
    return {r.bot: (r.games, r.elo, r.error, r.running_elo, list(r.form)) for r in found}


@pytest.mark.parametrize("oldest_first", [False, True])
@pytest.mark.parametrize("bot", ["", "ada"])
@in_process
async def test_lists_pass_over_hidden_games_and_keep_full_pages(
    server, bot, oldest_first, monkeypatch
):
    monkeypatch.setattr(games, "_PLACES_A_STEP", 4)
    monkeypatch.setattr(hidden, "_NUMBERS_A_STEP", 4)
    await server.join(ada=2, bob=1)
    options, everything, shown = {"bot": bot, "oldest_first": oldest_first, "page_size": 3}, [], []
    for is_hidden, boards in ((True, 3), (False, 2), (True, 5), (False, 1), (True, 2)):
        id = await server.create(["ada", "bob"], hidden=is_hidden, boards=boards)
        everything += [game.id for game in await server.games(id)]
        shown += [] if is_hidden else everything[-2 * boards :]
        pages = await listed(server, VISITOR, **options)
        assert sum(pages, []) == shown[:: 1 if oldest_first else -1]  # noqa: RUF017
    assert list(map(len, pages)) == [3, 3]
    await server.usecases.tournaments.reveal("3")
    for caller, expected in ((VISITOR, everything[6:22]), (ADMIN, everything)):
        pages = await listed(server, caller, **options)
        assert sorted(id for page in pages for id in page) == expected


@in_process
async def test_a_live_game_of_a_hidden_tournament_is_for_the_staff_alone(server):
    ada, _ = await server.join(ada=2, bob=1)
    ada.think()
    id = await server.create(["ada", "bob"], hidden=True)
    await server.settle()
    use = server.usecases
    page, total = await use.games.running(ADMIN, ListRunningGamesRequest())
    assert total == len(page.items) > 0
    for caller in (VISITOR, ADA):
        assert (await use.games.running(caller, ListRunningGamesRequest()))[1] == 0
        assert not (await use.tournaments.page(caller, True, ListTournamentsRequest())).items
        for call in (
            use.games.get(caller, page.items[0].id, allow_running=True),
            use.games.watch(caller, page.items[0].id, None),
            use.games.running(caller, ListRunningGamesRequest(tournament_id=id)),
            use.tournaments.cancel(caller, id),
        ):
            with pytest.raises(NotFound):
                await call
    with pytest.raises(Denied, match="hidden"):
        await server.create(["ada", "bob"], caller=ADA, unrated=True, hidden=True)


@in_process
async def test_hidden_games_are_rated_from_the_reveal_on_whatever_restarts(server):
    await server.join(ada=3, bob=2, cy=1)
    await server.create(["ada", "bob"])
    before = await ratings(server)
    id = await server.create(["ada", "bob", "cy"], hidden=True, boards=2)
    await server.void((await server.games(id))[0])
    assert await ratings(server) == before
    await server.restart()
    assert await ratings(server) == before
    await server.usecases.tournaments.reveal(id)
    after = await ratings(server)
    assert {bot: rating[0] for bot, rating in after.items()} == {"ada": 10, "bob": 10, "cy": 8}
    await server.usecases.tournaments.reveal(id)
    await server.restart()
    assert await ratings(server) == after


@in_process
async def test_a_hidden_tournament_is_news_only_once_it_is_revealed(server):
    await server.join(ada=2, bob=1)
    await server.register(away=1)
    await news(server)
    id = await server.create(["ada", "bob"], hidden=True)
    await server.create(["ada", "away"], hidden=True, patience_ms=10**9)
    await server.settle()
    server.parts.tick(STALL_SECONDS + 1)
    assert server.parts.scheduler.stalls()["2"] > STALL_SECONDS
    assert await news(server) == []
    for expected in (["tournament.finished"], []):
        await server.usecases.tournaments.reveal(id)
        assert [event["type"] for event in await news(server)] == expected


@in_process
async def test_a_schedule_hides_itself_and_its_hidden_runs(server):
    await server.join(ada=2, bob=1)
    use = server.usecases.schedules
    for name in "abcde":
        tournament = Tournament(bots=["ada", "bob"], hidden=name in "abd")
        await use.create(Schedule(name=name, cron="@daily", tournament=tournament), "", False)
    first = await use.page(VISITOR, ListSchedulesRequest(page_size=1))
    second = await use.page(VISITOR, ListSchedulesRequest(page_size=1, page_token=first.next_token))
    assert [first.items[0].name, second.items[0].name, second.next_token] == ["c", "e", ""]
    with pytest.raises(NotFound):
        await use.get(VISITOR, "a")
    await use.run_now("a", "")
    await use.update(Schedule(name="a"), FieldMask(paths=["tournament.hidden"]), False)
    assert [len((await use.get(caller, "a")).runs) for caller in (VISITOR, ADMIN)] == [0, 1]
