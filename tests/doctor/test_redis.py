"""`arena doctor` on the arena's own Redis, and on one that --redis names."""

import shlex
import signal

import pytest

from arena.store import keys
from arena.system import redis_files
from tests.rig import free_port


def mend(redis, finding):
    """Run a fix's redis-cli command, as the Redis's administrator."""
    command = finding["fix"].removeprefix("redis-cli -u URL").replace("PASSWORD", "herring")
    redis.client.execute_command(*shlex.split(command))


@pytest.mark.long
def test_damage_is_found_with_the_command_that_repairs_it(doctor, new_arena, cli):
    (arena := new_arena()).stop()
    [log] = redis_files.logs(arena.data / "redis")
    log.write_bytes(damaged := log.read_bytes() + bytes(4096))
    program, files = doctor(f"--data={arena.data}", status=1)["redis"]
    assert "reads the data folder" in program["message"] and "4,096 bytes" in files["message"]
    assert log.read_bytes() == damaged
    cli(*shlex.split(files["fix"])[1:])
    assert doctor(f"--data={arena.data}")["redis"][1]["status"] == "ok"


def test_a_folder_that_no_program_here_can_read_is_a_problem(doctor, new_arena):
    (arena := new_arena()).stop()
    [snapshot] = arena.data.glob("redis/*/*.rdb")
    snapshot.write_bytes(b"REDIS0079\xfa\x09redis-ver\x0699.0.0\xff" + bytes(8))
    offline = {"https_proxy": f"http://127.0.0.1:{free_port()}", "no_proxy": ""}
    checks = doctor(f"--data={arena.data}", env=offline, status=1)
    assert "written by Redis 99.0.0" in checks["redis"][0]["message"]


def test_weak_durability_is_a_warning_that_its_fix_ends(doctor, outside_redis):
    outside_redis.client.config_set("appendfsync", "no", "maxmemory-policy", "allkeys-lru")
    findings = doctor(f"--redis={outside_redis.url}")["redis"]
    assert [finding["status"] for finding in findings] == ["warning", "warning"]
    for finding in findings:
        mend(outside_redis, finding)
    assert doctor(f"--redis={outside_redis.url}")["redis"][0]["status"] == "ok"
    assert not outside_redis.client.dbsize()


def test_an_acl_without_time_is_a_problem_that_its_fix_ends(doctor, outside_redis):
    outside_redis.client.execute_command("ACL SETUSER arena on >herring ~* +@all -time")
    flag = f"--redis=redis://arena:herring@127.0.0.1:{outside_redis.port}"
    [finding] = doctor(flag, status=1)["redis"]
    assert finding["message"].endswith(": time.") and "herring" not in str(finding)
    mend(outside_redis, finding)
    assert doctor(flag)["redis"][0]["status"] == "ok"


@pytest.mark.long
def test_a_redis_that_cannot_be_used_is_a_problem(doctor, outside_redis):
    def said(url=outside_redis.url):
        return doctor(f"--redis={url}", status=1)["redis"][0]["message"]

    assert "--redis takes" in said("nonsense")
    outside_redis.client.hset(keys.META, "format", keys.FORMAT + 1)
    assert "Upgrade fish-arena" in said()
    outside_redis.client.replicaof("127.0.0.1", free_port())
    assert "replica" in said()
    outside_redis.process.send_signal(signal.SIGSTOP)
    assert "does not answer" in said()
    outside_redis.kill()
    assert "cannot be used" in said()
