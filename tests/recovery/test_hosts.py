"""A whole arena on hosts of its own, through a failure of each kind of part."""

import subprocess
from contextlib import suppress

import pytest
from redis import ConnectionError as RedisConnectionError

from arena.common.errors import Unavailable
from arena.system.children import clean_environment, python, spawn
from arena.v1.runners_pb2 import ListRunnersRequest
from tests.rig import network, wait_for
from tests.rig.arena import Arena
from tests.rig.audit import audit
from tests.rig.certificates import Certificate
from tests.rig.crowd import crowd
from tests.rig.replicated_redis import PASSWORD, SENTINEL_PASSWORD, ReplicatedRedis

pytestmark = [pytest.mark.long, pytest.mark.timeout(400)]

ADMIN, RUNNER = "admin-" + "a" * 20, "runner-" + "r" * 20
HOSTED, OUTSIDE = ["hosted-1", "hosted-2"], ["outside-1", "outside-2"]
BOT = """import time
def choose(turn):
    time.sleep(0.002)
    return turn.legal_actions[{}]
"""


@pytest.fixture
def net(stack):
    if why := network.unavailable_reason():
        pytest.skip(why)
    return stack.enter_context(network.Network())


def ask(question):
    """The first true answer, from a server that may be in the middle of a takeover."""

    def attempt():
        with suppress(Unavailable, RedisConnectionError):  # a promoted Redis drops its clients
            return question()

    return wait_for(attempt, 120, every=0.1)


def test_a_tournament_outlasts_a_server_a_runner_and_the_redis_master(net, stack, tmp_path):
    stores, fronts, workers = ([net.host() for _ in range(n)] for n in (3, 2, 2))
    office = net.host()
    tls = Certificate.issue(tmp_path / "tls", *(host.ip for host in stores + fronts))
    redis = stack.enter_context(ReplicatedRedis(stores, tls, down_after_ms=3000))
    secrets = {"ARENA_REDIS": redis.url(replicas=1), "ARENA_RUNNER_TOKEN": RUNNER}
    flags = "--no-house-bots", f"--tls-cert={tls.chain}", f"--tls-key={tls.key}"
    old, new = (
        Arena(
            tmp_path / h.ip, f"--host={h.ip}", *flags, f"--admin-token={ADMIN}", env=secrets, host=h
        )
        for h in fronts
    )
    stack.enter_context(old)
    stack.push(new.stand_by())
    addresses = f"{old.address},{new.address}"

    def start(host, token, *words):
        env = {"ARENA_ADDR": addresses, "ARENA_TOKEN": token, "ARENA_TLS_CA": str(tls.authority)}
        env |= {"ARENA_DATA": str(tmp_path / host.ip)}
        command = host.command(python("arena", *words))
        process = spawn(command, env=clean_environment() | env, stdout=subprocess.DEVNULL)
        stack.enter_context(process)
        stack.callback(process.terminate)
        return process

    def runners():
        return new.call("runners", "ListRunners", ListRunnersRequest()).runners

    def plays_on(server):
        before = len(ask(server.games))
        return ask(lambda: len(games := server.games()) >= before + 4 and games)

    for host in workers:
        start(host, RUNNER, "runner", "--cores=1")
    for n, name in enumerate(HOSTED):
        (file := tmp_path / f"{name}.py").write_text(BOT.format(-n))
        assert start(office, ADMIN, "bot", "submit", name, str(file), "--wait").wait(120) == 0
    tokens = {name: old.register(name) for name in OUTSIDE}
    stack.enter_context(crowd(addresses, tokens, think_ms=2, host=office, tls_ca=tls.authority))
    # A bot that has yet to come keeps the tournament from ending before the last failure.
    late = {"late": old.register("late")}
    bots = ",".join([*HOSTED, *OUTSIDE, *late])
    terms = "--boards=5", "--move-time=3s", "--patience=10m", "--wait"
    waiting = start(office, ADMIN, "tournament", "create", f"--bots={bots}", *terms)

    plays_on(old)
    old.kill()
    new.await_ready()
    ask(lambda: len(runners()) == 2)
    plays_on(new)

    net.cut(workers[0])
    ask(lambda: len(runners()) == 1)
    stack.enter_context(crowd(addresses, late, think_ms=10, host=office, tls_ca=tls.authority))
    before = plays_on(new)
    net.mend(workers[0])

    net.cut(stores[0])
    assert waiting.poll() is None
    ask(lambda: any(node.client.role()[0] == b"master" for node in redis.servers[1:]))
    assert waiting.wait(240) == 0

    ask(lambda: len(runners()) == 2)
    found = audit(new, ["1"])
    assert found.is_clean and found.games == 100, found
    assert len(before) < found.games and new.games()[: len(before)] == before
    for text in (old.log(), new.log()):
        assert not any(word in text for word in ("Traceback", PASSWORD, SENTINEL_PASSWORD))
