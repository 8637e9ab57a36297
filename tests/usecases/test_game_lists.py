"""Filtered lists of games, on a server in the test's own process."""

import pytest

from arena.common.errors import Invalid, NotFound
from arena.usecases import games
from arena.v1.game_pb2 import ENDING_ILLEGAL
from arena.v1.games_pb2 import (
    COUNTED_IN_RATINGS,
    COUNTED_IN_STANDINGS,
    OUTCOME_LOST,
    OUTCOME_WON,
    ListGamesRequest,
    ListRunningGamesRequest,
)
from tests.scheduler.in_process import ADMIN, in_process
from tests.usecases.test_hidden import VISITOR, listed


@pytest.mark.parametrize("oldest_first", [False, True])
@in_process
async def test_a_narrow_list_is_complete_though_each_call_searches_little(
    server, oldest_first, monkeypatch
):
    for name, size in (("_SEARCHED", 7), ("_SIFTED_A_STEP", 3), ("_READ_A_STEP", 2)):
        monkeypatch.setattr(games, name, size)
    await server.join(ada=2, bob=1, cy=3)
    against_cy, rated = [], []
    for opponent, is_hidden in (("cy", 0), ("bob", 0), ("cy", 1), ("bob", 0), ("cy", 0)):
        id = await server.create(["ada", opponent], hidden=is_hidden, boards=4)
        ids = [game.id for game in await server.games(id)]
        against_cy += ids * (opponent == "cy" and not is_hidden)
        rated += ids * (not is_hidden)
    options, order = {"oldest_first": oldest_first, "page_size": 3}, 1 if oldest_first else -1
    for bot, wanted in (
        ("ada", {"opponent": "CY"}),
        ("ada", {"outcome": OUTCOME_LOST}),
        ("cy", {"outcome": OUTCOME_WON, "players": 2}),
        ("ada", {"endings": [ENDING_ILLEGAL]}),
    ):
        pages = await listed(server, VISITOR, bot=bot, filter=wanted, **options)
        assert [id for page in pages for id in page] == against_cy[::order]
        assert max(map(len, pages)) == 3 and (bot == "cy" or [] in pages)
    pages = await listed(server, ADMIN, filter={"counted_in": COUNTED_IN_RATINGS}, **options)
    assert [id for page in pages for id in page] == rated[::order]


@in_process
async def test_games_have_their_rounds_as_the_tournament_goes_on(server):
    ada, *_ = await server.join(ada=1, bob=1, cy=0)
    use = server.usecases.games
    ada.think()
    id = await server.create(
        ["ada", "bob", "cy"], swiss={"rounds": 3, "playoff": 2, "extra_boards": 1}
    )
    await server.settle()
    [live] = (await use.running(VISITOR, ListRunningGamesRequest(bot="ada")))[0].items
    assert live.round == (await use.get(VISITOR, live.id, True)).round
    assert live.round.name.startswith("Swiss round")
    ada.carry_on()
    await server.settle()

    async def rounds(**wanted):
        request = ListGamesRequest(tournament_id=id, oldest_first=True, filter=wanted)
        found = [game.round for game in (await use.page(VISITOR, request)).items[::2]]
        return [(each.number, each.name, each.knockout_round, each.extra_board) for each in found]

    swiss = [(n, f"Swiss round {n}", 0, False) for n in (1, 2, 3)]
    final = [(4, "Final", 1, False), (4, "Final", 1, True)]
    assert await rounds() == swiss + final
    assert await rounds(knockout=False) == swiss
    assert await rounds(round=4) == await rounds(knockout=True) == final
    assert await rounds(round=2, knockout=True) == []
    with pytest.raises(NotFound, match="no round 5"):
        await rounds(round=5)


@in_process
async def test_a_filter_that_cannot_be_meant_is_refused(server):
    await server.join(ada=1)
    for bot, wanted, words in (
        ("", {"version": "1"}, "name the bot"),
        ("", {"outcome": OUTCOME_WON}, "name the bot"),
        ("ada", {"opponent_version": ""}, "name the opponent"),
        ("ada", {"round": 1}, "name the tournament"),
        ("ada", {"counted_in": COUNTED_IN_STANDINGS}, "name the tournament"),
        ("ada", {"players": 5}, "2, 3 or 4"),
        ("ada", {"outcome": 9}, "unknown"),
        ("ada", {"endings": [0]}, "unknown"),
        ("ada", {"version": "v" * 65}, "64"),
        ("ada@1", {"version": "2"}, "only once"),
    ):
        with pytest.raises(Invalid, match=words):
            await server.usecases.games.page(VISITOR, ListGamesRequest(bot=bot, filter=wanted))
