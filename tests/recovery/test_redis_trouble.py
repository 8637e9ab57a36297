import subprocess

import pytest

from arena.common.errors import Unavailable
from tests.recovery.health import serving
from tests.rig import wait_for
from tests.rig.arena import Arena
from tests.rig.audit import audit
from tests.rig.crowd import crowd


@pytest.mark.parametrize("trouble", ["away", "full"])
@pytest.mark.long
def test_results_wait_for_redis_and_the_arena_carries_on(
    new_arena, connect, outside_redis, trouble
):
    arena = new_arena(f"--redis={outside_redis.url}")
    one, other = connect(arena, instance_id="one"), connect(arena).play_on()
    id = arena.create([one.name, other.name], boards=2, move_ms=60_000)
    turn = one.next("turns")
    outside_redis.kill() if trouble == "away" else outside_redis.client.config_set("maxmemory", 1)
    wait_for(lambda: not serving(arena))
    with pytest.raises(Unavailable, match="Redis is full" if trouble == "full" else "Redis cannot"):
        arena.register("late")

    # The game goes on, even over a reconnect, and its result is kept.
    one = connect(arena, again=one, instance_id="one", capacity=2).play_on()
    errors = wait_for(lambda: (m := arena.metrics())["arena_moves_total"] > 20 and m)
    wait_for(
        lambda: (
            arena.metrics()["arena_redis_errors_total"] > errors["arena_redis_errors_total"] + 20
        )
    )
    metrics = arena.metrics()
    assert [metrics[f"arena_games_{kind}"] for kind in ("running", "pending", "total")] == [1, 3, 0]

    outside_redis.start() if trouble == "away" else outside_redis.client.config_set("maxmemory", 0)
    arena.finish(id)
    assert arena.games(id)[0].id == turn.game_id
    wait_for(lambda: serving(arena))
    assert audit(arena, [id]).is_clean
    assert "Redis is back" in arena.log()


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    try:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk], check=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs the right to mount a small tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.long
def test_a_full_disk_is_named_and_corrupts_nothing(small_disk, tmp_path, stack):
    arena = Arena(tmp_path, "--no-house-bots")
    arena.data = small_disk / "data"
    stack.enter_context(arena)
    stack.enter_context(crowd(arena.address, {n: arena.register(n) for n in "ab"}, capacity=4))
    with pytest.raises(OSError, match="No space"):
        (small_disk / "filler").write_bytes(bytes(5 * 2**20))
    with (small_disk / "filler").open("r+b") as filler:
        filler.truncate(filler.seek(0, 2) - 40_000)
    id = arena.create(["a", "b"], boards=100)
    wait_for(lambda: "is full. Free some space" in arena.log())
    wait_for(lambda: not serving(arena))
    (small_disk / "filler").unlink()
    arena.finish(id)
    assert audit(arena, [id]).is_clean
    arena.kill()
    assert audit(arena.start(), [id]).is_clean


@pytest.mark.long
def test_an_unreachable_redis_is_named_without_its_password(cli):
    url = "unix://:hunter2@/nowhere/redis.sock"
    failed = cli("serve", "--port=0", "--metrics-port=0", f"--redis={url}", status=1)
    assert "Check --redis" in failed.stderr and "hunter2" not in failed.stderr


def test_a_redis_that_could_lose_results_is_reported_at_start(new_arena, outside_redis):
    outside_redis.client.config_set("appendonly", "no")
    assert "since its last snapshot is lost" in new_arena(f"--redis={outside_redis.url}").log()
