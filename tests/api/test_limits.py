"""Past a limit the refusal is clear, and a game beside it ends normally."""

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from arena.accounts.rate_limit import RateLimit
from arena.client.calls import Client
from arena.common.errors import Invalid, OverLimit
from arena.v1 import bots_pb2, games_pb2
from arena.v1.bots_pb2 import RegisterBotRequest
from arena.v1.bots_pb2_grpc import BotServiceStub
from arena.v1.game_pb2 import ENDING_FINISHED
from arena.v1.referee_pb2 import Hello, Reply
from fishbot.channel import Target
from tests.rig import wait_for
from tests.rig.arena import Arena


@pytest.fixture(scope="module")
def strict_arena(tmp_path_factory):
    limits = "--max-streams=2", "--calls-per-second=5", "--registrations-per-hour=3"
    with Arena(tmp_path_factory.mktemp("strict"), *limits, "--hello-time=1s") as arena:
        yield arena


@pytest.fixture
def strict(strict_arena, connect):
    bystander = connect(strict_arena)
    id = strict_arena.create([bystander.name, "house-random"], move_ms=120_000)
    turn = bystander.next("turns")
    yield strict_arena
    bystander.reply(turn)
    assert bystander.play_out().results[0].ending == ENDING_FINISHED
    strict_arena.cancel(id)
    assert "Traceback" not in strict_arena.log()


def refusal(bot):
    status, message = bot.ending()
    assert status == "RESOURCE_EXHAUSTED"
    return message


def test_streams_a_bot(strict, connect):
    bot = connect(strict)
    connect(strict, again=bot)
    third = connect(strict, again=bot, say_hello=False)
    third.send(hello=Hello())
    assert "may have 2 streams" in refusal(third)


def test_capacity_over_all_of_a_bots_streams(strict, connect):
    more = connect(strict, again=connect(strict, capacity=1024), say_hello=False)
    more.send(hello=Hello())
    assert "this would make 1025" in refusal(more)


def test_time_to_say_hello(strict, connect):
    assert connect(strict, say_hello=False).ending()[0] == "DEADLINE_EXCEEDED"


def test_message_size(strict, connect):
    bot = connect(strict)
    bot.send(replies=[Reply(note="x" * 2**20)])
    assert "larger than max" in refusal(bot)


@pytest.mark.parametrize(("frames", "replies"), [(100, 1000), (1, 100_000)])
def test_replies_that_answer_nothing(strict, connect, frames, replies):
    bot = connect(strict)
    for _ in range(frames):
        bot.send(replies=[Reply(turn_id=1)] * replies)
    assert "answered no open turn" in refusal(bot)


@pytest.mark.long
def test_a_bot_that_stops_reading_loses_its_stream(strict, connect):
    deaf, other = connect(strict, capacity=64), connect(strict, capacity=64)
    id = strict.create([deaf.name, other.name], move_ms=1, boards=100_000)
    other.play_on()
    wait_for(lambda: deaf.name in strict.tournament(id).absent_bots, 150)
    strict.cancel(id)
    assert "stopped reading" in refusal(deaf)


def test_calls_a_caller_without_costing_it_its_stream(strict, connect):
    bot = connect(strict)
    with Client(Target(strict.address), bot.token) as client:
        with pytest.raises(grpc.RpcError, match="5 calls a second"):
            for _ in range(2000):
                client.bots.ListBots(bots_pb2.ListBotsRequest(), metadata=client.metadata)
        assert connect(strict, again=bot).welcome.bot == bot.name
        assert client.call(client.bots.ListBots, bots_pb2.ListBotsRequest()).bots


def test_registrations_an_address(strict, name):
    with Client(Target(strict.address), None) as client:
        for _ in range(3):
            client.call(client.bots.RegisterBot, bots_pb2.RegisterBotRequest(name=name()))
        with pytest.raises(OverLimit, match="3 registrations an hour"):
            client.call(client.bots.RegisterBot, bots_pb2.RegisterBotRequest(name=name()))


def test_bots_in_all(new_arena):
    arena = new_arena("--max-bots=1")
    arena.register("ada")
    with pytest.raises(OverLimit, match="--max-bots"):
        arena.register("bob")


def test_pages_are_bounded_and_join_up_in_both_directions(arena, name):
    bots = [name(), name()]
    for bot in bots:
        arena.register(bot)
    id = arena.create(bots, boards=110, patience_ms=0)
    arena.finish(id)
    request = games_pb2.ListGamesRequest(bot=bots[0], page_size=10**6)
    first = arena.call("games", "ListGames", request)
    request.page_token = first.next_page_token
    last = arena.call("games", "ListGames", request)
    assert (len(first.games), last.next_page_token) == (200, "")
    assert [*first.games, *last.games] == arena.games(id)[::-1]
    with pytest.raises(Invalid, match="page_token"):
        arena.call("games", "ListGames", games_pb2.ListGamesRequest(page_token="-1"))


def test_a_message_of_another_type_is_named(arena):
    with Target(arena.address).channel() as channel, pytest.raises(grpc.RpcError, match="GetBotRe"):
        channel.unary_unary("/arena.v1.BotService/GetBot")(b"\xff\xff")


def test_an_allowance_refills_at_its_rate_for_each_key():
    now = 0
    allowance = RateLimit(per_second=2, burst=3, clock=lambda: now)
    assert [allowance.take("a") for _ in range(4)] == [True, True, True, False]
    assert allowance.take("b", 3)
    now = 1
    assert [allowance.take("a") for _ in range(3)] == [True, True, False]


def test_a_health_watcher_that_reads_nothing_does_not_hold_up_a_stop(new_arena):
    arena = new_arena()
    deaf = [("grpc.http2.lookahead_bytes", 0), ("grpc.http2.bdp_probe", 0)]
    with grpc.insecure_channel(arena.address, deaf) as channel:
        health = HealthStub(channel)
        with pytest.raises(grpc.RpcError, match="Use Check"):
            next(health.Watch(HealthCheckRequest(service="x" * 1000)))
        watch = health.Watch(HealthCheckRequest())
        assert health.Check(HealthCheckRequest()) and watch.is_active()
        assert arena.stop() == 0


@pytest.mark.parametrize("proxy", ["127.0.0.0/24", "10.0.0.1"])
def test_only_a_trusted_proxy_gives_each_visitor_a_limit_of_their_own(new_arena, name, proxy):
    flags = "--registration=open", "--registrations-per-hour=1", f"--trusted-proxies={proxy}"
    with Target(new_arena(*flags).address).channel() as channel:

        def registers(forwarded):
            request, metadata = RegisterBotRequest(name=name()), [("x-forwarded-for", forwarded)]
            return not BotServiceStub(channel).RegisterBot.future(request, 60, metadata).exception()

        tries = ["192.0.2.1", "192.0.2.2", "192.0.2.3, 192.0.2.1", "nonsense", "unix"]
        expected = [True, True, False, True, False] if "/" in proxy else [True] + [False] * 4
        assert list(map(registers, tries)) == expected
