"""Passwords, TLS, replicas and Sentinels, on real Redis servers."""

import asyncio
from contextlib import suppress
from urllib.parse import quote

import pytest
from redis import ResponseError

from arena.common.errors import LeaseLost, Unavailable
from arena.store import keys
from arena.store.database import Database
from arena.store.lease import Lease
from arena.store.redis_setup import risks
from tests.rig import LOOPBACK, free_port, wait_for
from tests.rig.certificates import Certificate
from tests.rig.outside_redis import OutsideRedis
from tests.rig.replicated_redis import NAME, PASSWORD, SENTINEL_PASSWORD, ReplicatedRedis
from tests.rig.wire import Wire

WRITE = [("SET", "written", 1)]


@pytest.fixture
def run(stack):
    return stack.enter_context(asyncio.Runner()).run


@pytest.fixture
def database(run, stack):
    def make(url, epoch=0):
        db = Database(url, epoch)
        stack.callback(lambda: run(db.close()))
        return db

    return make


@pytest.fixture
def replica(outside_redis, tmp_path, stack):
    outside_redis.client.config_set("repl-diskless-sync-delay", 0)
    follow = "--replicaof", "127.0.0.1", str(outside_redis.port)
    replica = stack.enter_context(OutsideRedis(tmp_path / "replica", *follow))
    wait_for(lambda: outside_redis.client.set("probe", 1) and outside_redis.client.wait(1, 100))
    return replica


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    return Certificate.issue(tmp_path_factory.mktemp("tls"), LOOPBACK.ip)


@pytest.fixture(scope="module")
def watched(tls):
    with ReplicatedRedis([LOOPBACK] * 2, tls, down_after_ms=60_000) as redis:
        yield redis


def test_a_write_counts_only_once_a_replica_has_it(outside_redis, replica, database, run):
    assert any("replicas=1" in risk for risk, _ in run(risks(database(outside_redis.url))))
    db = database(f"{outside_redis.url}?replicas=1")
    assert run(risks(db)) == [] and run(Lease(db, "here").acquire())
    assert run(db.write_all(WRITE)) and replica.client.get("written")
    replica.client.replicaof("NO", "ONE")
    # The old master still takes writes. Neither a new one nor one that is found done may count.
    for only_if in ([], [("EXISTS", "written", 0)]):
        again = database(db.url, db.epoch)
        with pytest.raises(Unavailable, match="0 replicas"):
            run(again.write_all(WRITE, only_if))


def test_after_a_failover_no_earlier_lease_holds_even_if_its_epoch_is_back(
    outside_redis, replica, database, run, stack
):
    wire = stack.enter_context(Wire(outside_redis.port))
    first, second = (database(f"redis://{wire.address}") for _ in range(2))
    assert run(Lease(first, "here").acquire())
    worker = database(first.url, first.epoch)
    assert run(worker.write_all(WRITE))
    wait_for(lambda: replica.client.get("written"))
    replica.client.replicaof("NO", "ONE")
    outside_redis.client.delete(keys.LEASE)  # as when it runs out
    lease = Lease(second, "there")
    assert run(lease.acquire())

    wire.port = replica.port
    wire.cut()
    assert int(replica.client.hget(keys.META, "epoch")) == first.epoch
    for db in (first, second, worker):
        with pytest.raises(LeaseLost, match="failed over"):
            run(db.write_all(WRITE))
    replica.client.delete(keys.LEASE)
    assert run(lease.acquire()) and run(second.write_all(WRITE))


def test_a_name_that_led_to_a_demoted_master_is_dialled_again(
    outside_redis, replica, database, run, stack
):
    wire = stack.enter_context(Wire(replica.port))
    lease = Lease(database(f"redis://{wire.address}"), "here")
    with pytest.raises(Unavailable, match="is a replica"):
        run(lease.acquire())
    wire.port = outside_redis.port
    assert run(lease.acquire())


def test_what_is_left_of_one_term_cannot_write_in_the_next(outside_redis, database, run):
    lease = Lease(old := database(outside_redis.url), "here")
    assert run(lease.acquire())
    lease.start_over()
    assert run(lease.acquire()) and run(lease.db.write_all(WRITE))
    with pytest.raises(LeaseLost):
        run(old.write_all(WRITE))


@pytest.mark.parametrize(
    ("right", "wrong", "why"),
    [
        (quote(PASSWORD, safe=""), "hunter2", "Check the password"),
        (quote(SENTINEL_PASSWORD), "hunter2", "Check sentinel_password"),
        (f"/{NAME}?", "/other?", "no master named other"),
        ("127.0.0.1", "localhost", "Hostname mismatch"),
        ("&ssl_ca_certs=", "&replicas=0#", "certificate verify failed"),
    ],
    ids=["password", "sentinel_password", "name", "host", "authority"],
)
def test_a_wrong_part_of_the_url_is_named(watched, database, run, right, wrong, why):
    url = watched.url().replace(right, wrong).partition("#")[0]
    with pytest.raises(Unavailable, match=why) as refusal:
        run(risks(database(url)))
    assert not any(secret in str(refusal.value) for secret in ("hunter2", "herring", "sardine"))


def test_it_leaves_a_replaced_master_that_still_takes_writes(watched, database, run):
    db = database(watched.url().replace("@127", f"@127.0.0.1:{free_port()},127"))
    lease = Lease(db, "here")
    assert run(lease.acquire())
    old, new = watched.servers
    wait_for(lambda: new.client.get(keys.LEASE))
    old.ask("ACL", "SETUSER", "default", "-replicaof", "-slaveof")  # so that it stays a master

    def fail_over():
        with suppress(ResponseError):  # until Sentinel has looked at the replica
            return watched.sentinels[1].ask("SENTINEL", "FAILOVER", NAME)

    async def renew_until_refused():
        while True:
            with suppress(Unavailable):
                await lease.renew()
            if f":{new.port}/" in db.url:
                await lease.renew()
            await asyncio.sleep(0.05)

    wait_for(fail_over)
    with pytest.raises(LeaseLost, match="failed over"):
        run(asyncio.wait_for(renew_until_refused(), 60))
    assert run(lease.acquire()) and run(db.write_all(WRITE))
    assert new.client.get("written") and not old.client.get("written")
    assert old.client.role()[0] == b"master"
