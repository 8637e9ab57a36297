"""Damage to Redis's files is named, and the command that the arena gives repairs it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from arena.system import redis_files
from arena.system.children import clean_environment
from tests.rig.arena import Arena

SERVE = "serve", "--port=0", "--metrics-port=0", "--no-web", "--no-runner", "--no-house-bots"
NAMES = ["ada", "bob", "cy", "dee"]


def record(arena):
    """Store some bots and games, stop the arena, and return the games."""
    for name in NAMES:
        arena.register(name)
    arena.finish(arena.create(NAMES, patience_ms=1))
    games = arena.games()
    assert games and arena.stop() == 0
    return games


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with Arena(tmp_path_factory.mktemp("original"), "--no-house-bots") as arena:
        return arena.data, record(arena)


@pytest.fixture
def stopped(original, tmp_path):
    arena = Arena(tmp_path / "Ada's big event", "--no-house-bots")
    shutil.copytree(original[0], arena.data, ignore=shutil.ignore_patterns("run", "server.json"))
    return arena


def log_of(arena):
    return redis_files.logs(arena.data / "redis")[-1]


def run_advice(message):
    """Run the message's last line in a shell that has no Redis program on its PATH."""
    env = clean_environment() | {"PATH": str(Path(sys.executable).parent)}
    command = ["/bin/sh", "-c", message.splitlines()[-1]]
    return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    "tail",
    [bytes(4096), b"*1\r\n$5\r\nMULTI\r\n*4\r\n$4\r\nHS" + bytes(99)],
    ids=["zeros", "half a write"],
)
@pytest.mark.long
def test_after_a_power_cut_one_command_brings_all_the_data_back(stopped, original, cli, tail):
    log_of(stopped).write_bytes(damaged := log_of(stopped).read_bytes() + tail)
    message = cli(*SERVE, on=stopped, status=1).stderr
    assert f"{len(tail):,} bytes" in message and "power cut" in message
    said = run_advice(message)
    [copy] = stopped.data.glob("redis-before-repair-*")
    assert str(copy) in said and redis_files.logs(copy)[-1].read_bytes() == damaged
    assert copy.stat().st_mode & 0o077 == 0
    with stopped:
        assert [bot.name for bot in stopped.bots()] == NAMES and stopped.games() == original[1]


@pytest.mark.long
@pytest.mark.parametrize("name", ["redis-server", "valkey-server"])
def test_the_files_of_a_fetched_program_are_repaired_too(fetched, new_arena, cli, name):
    arena = new_arena(env=(env := {"PATH": str(fetched(name).parent)}))
    games = record(arena)
    log_of(arena).write_bytes(log_of(arena).read_bytes() + bytes(4096))
    run_advice(cli(*SERVE, on=arena, env=env, status=1).stderr)
    assert arena.start().games() == games


def test_an_unfinished_last_write_needs_no_repair(stopped, original):
    log_of(stopped).write_bytes(log_of(stopped).read_bytes()[:-20])
    with stopped:
        assert stopped.games() == original[1] and "during its last write" in stopped.log()


def test_a_log_that_is_cut_off_at_any_byte_is_harmless(stopped):
    log = log_of(stopped)
    size, ends = log.stat().st_size, set()
    for length in range(size, size - 600, -1):
        os.truncate(log, length)
        damage = redis_files.find_damage(stopped.data / "redis")
        assert not damage or damage.harmless
        ends.add(damage.offset if damage else length)
    assert 1 < len(ends) < 20


# Redis itself takes a length that leads beyond the file for an unfinished last write.
@pytest.mark.parametrize("junk", [bytes(64), b"*2\r\n$9999999\r\n"], ids=["zeros", "a length"])
@pytest.mark.long
def test_damage_in_the_middle_drops_nothing_without_consent(stopped, cli, junk):
    data = log_of(stopped).read_bytes()
    at = data.rindex(b"*1\r\n$5\r\nMULTI", 0, data.index(b"\r\ncy\r\n"))
    log_of(stopped).write_bytes(damaged := data[:at] + junk + data[at + len(junk) :])
    message = cli(*SERVE, on=stopped, status=1).stderr
    assert f"at least {data[at:].count(b'EXEC')} of its writes" in message
    assert "--drop-later-writes" in cli("repair", on=stopped, status=1).stderr
    assert log_of(stopped).read_bytes() == damaged
    assert "writes were dropped" in run_advice(message)
    with stopped:
        assert [bot.name for bot in stopped.bots()] == ["ada", "bob"]


def test_damage_in_an_earlier_log_counts_and_drops_the_later_logs_too(stopped, cli):
    first, data = log_of(stopped), log_of(stopped).read_bytes()
    at = data.rindex(b"*1\r\n$5\r\nMULTI", 0, data.index(b"\r\ncy\r\n"))
    first.write_bytes(data[: at + 3])
    first.with_name("appendonly.aof.2.incr.aof").write_bytes(data[at:])
    with first.with_name("appendonly.aof.manifest").open("a") as manifest:
        manifest.write("file appendonly.aof.2.incr.aof seq 2 type i\n")
    done = json.loads(cli("repair", "--drop-later-writes", "--json", on=stopped).stdout)
    assert done["dropped_writes"] == data[at:].count(b"EXEC")
    with stopped:
        assert [bot.name for bot in stopped.bots()] == ["ada", "bob"]


@pytest.mark.parametrize("pattern", ["*.manifest", "*.rdb", "*.aof"])
@pytest.mark.long
def test_a_missing_file_is_named_and_the_rest_is_left_alone(stopped, cli, pattern):
    folder = log_of(stopped).parent
    [missing] = folder.glob(pattern)
    missing.unlink()
    before = {file: file.read_bytes() for file in folder.iterdir()}
    message = cli(*SERVE, on=stopped, status=1).stderr
    assert f"{missing} is missing" in message and "arena restore" in message
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


@pytest.mark.parametrize("at", [0, 40, -4], ids=["header", "body", "checksum"])
@pytest.mark.long
def test_a_damaged_snapshot_leads_to_a_backup(stopped, cli, at):
    [snapshot] = log_of(stopped).parent.glob("*.rdb")
    data = bytearray(snapshot.read_bytes())
    data[at] ^= 0x55
    snapshot.write_bytes(data)
    assert "arena restore" in cli(*SERVE, on=stopped, status=1, timeout=30).stderr


def test_what_redis_says_as_it_ends_is_passed_on_whole(stopped, cli):
    unknown = "X" * 120
    with log_of(stopped).open("ab") as log:
        log.write(f"*1\r\n$120\r\n{unknown}\r\n".encode())
    message = cli(*SERVE, on=stopped, status=1).stderr
    assert unknown in message and log_of(stopped).name in message.rpartition(unknown)[2]


def test_repair_leaves_a_sound_a_running_and_a_missing_arena_alone(stopped, arena, cli, tmp_path):
    assert "not damaged" in cli("repair", on=stopped).stdout
    assert not list(stopped.data.glob("redis-*"))
    assert "Stop it first" in cli("repair", on=arena, status=1).stderr
    assert "--data" in cli("repair", status=1).stderr and not (tmp_path / "user").exists()
