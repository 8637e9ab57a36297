import time

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from arena.v1.game_pb2 import ENDING_FINISHED
from tests.rig import wait_for
from tests.rig.crowd import crowd
from tests.wire_bots import WireBot


@pytest.mark.long
def test_an_idle_stream_plays_after_many_pings_and_an_idle_server_schedules(
    arena, connect, monkeypatch
):
    eager = [("grpc.keepalive_time_ms", 200), ("grpc.http2.max_pings_without_data", 0)]
    monkeypatch.setattr(
        "fishbot.channel.Target.channel", lambda self: grpc.insecure_channel(self.address, eager)
    )
    bot = connect(arena)
    time.sleep(15)
    arena.create([bot.name, "house-random"])
    assert bot.play_out().results[0].ending == ENDING_FINISHED


@pytest.mark.long
def test_memory_and_descriptors_stay_flat_over_disconnects_timeouts_and_watchers(new_arena, stack):
    arena = new_arena("--calls-per-second=100000", "--grace=0", "--log-level=warning")
    server, token = psutil.Process(arena.process.pid), arena.register("flaky")
    late = {name: arena.register(name) for name in "ab"}
    stack.enter_context(crowd(arena.address, late, capacity=100, think_ms=20))

    def churn(times):
        id = arena.create(list(late), move_ms=1, boards=times // 2)
        for n in range(times):
            with WireBot(arena.address, "flaky", token, instance_id=str(n)) as bot:
                watch = health_pb2_grpc.HealthStub(bot.channel).Watch(
                    health_pb2.HealthCheckRequest()
                )
                next(watch)
        arena.finish(id)
        wait_for(lambda: arena.metrics()["arena_bots_connected"] == 2)
        return server.memory_info().rss, server.num_fds()

    memory, descriptors = churn(1000)
    later_memory, later_descriptors = churn(5000)
    assert arena.metrics()["arena_forfeits_total{reason=timeout}"] > 5000
    assert later_memory - memory < 5000 * 1000  # under a kilobyte each
    assert later_descriptors <= descriptors + 8
