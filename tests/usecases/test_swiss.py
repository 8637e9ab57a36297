"""Swiss tournaments on a server: withdrawals, voids and restarts."""

from arena.competition.stage import Stage
from arena.store.tournaments import encode_stages
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_FINISHED
from tests.scheduler.in_process import in_process


@in_process
async def test_a_drawn_round_stands_after_a_withdrawal_a_void_and_a_restart(server):
    a, *_ = await server.join(a=5, b=4, c=3, d=2, e=1, f=0)
    a.think()
    id = await server.create("abcdef", swiss={"rounds": 3})
    while len((await server.tournament(id)).rounds) < 2:
        a.carry_on()
        a.think()
    drawn = [list(each.seated) for each in (await server.tournament(id)).rounds]
    await server.usecases.tournaments.withdraw(id, "f")
    await server.void(next(game for game in await server.games(id) if game.number >= 6))
    await server.restart()
    for name in "abcde":
        server.connect(name)
    await server.wait(1)
    ended = await server.tournament(id)
    assert ended.state == TOURNAMENT_STATE_FINISHED
    assert [list(each.seated) for each in ended.rounds[:2]] == drawn
    last = ended.rounds[2]
    assert sorted(ended.bots[e] for e in (*last.seated, *last.byes)) == list("abcde")
    points = {line.bot: line.points for line in ended.standings}  # b may have won all its games too
    assert (ended.games_done, ended.games_total, points["a"]) == (16, 16, 6)


def test_a_stage_without_byes_is_stored_as_before_since_a_void_compares_the_stored_bytes():
    stage = Stage(2, 1, [0, 1], seeds=[0, 1], first_game=6, first_board=1)
    assert encode_stages([stage, stage]) == (
        b'[{"players": 2, "boards": 1, "seated": [0, 1], "extra": false, "seeds": [0, 1], '
        b'"first_game": 6, "first_board": 1}]'
    )
