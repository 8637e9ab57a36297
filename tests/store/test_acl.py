"""An arena does all its work as the Redis user that the manual describes."""

import re
from pathlib import Path

import pytest

from tests.hosted.hosts import host, python_bot, with_sandbox
from tests.rig import wait_for

PAGE = Path(__file__).parents[2] / "docs/operators/storage.md"


@pytest.mark.long
def test_the_documented_acl_allows_all_that_an_arena_does(outside_redis, new_arena, cli, tmp_path):
    redis = outside_redis.client
    redis.execute_command(*re.search(r"(?m)^ACL SETUSER .*", PAGE.read_text())[0].split())
    url = f"redis://arena:PASSWORD@127.0.0.1:{outside_redis.port}"
    old = with_sandbox(new_arena(f"--redis={url}/0", "--runner", "--keep-replays=1"))
    for name in ("ada", "bob"):
        host(old, name, python_bot(tmp_path / name, think="print('hm')"))
    old.finish(id := old.create(["ada", "bob"]))
    cli("game", "void", old.games(id)[0].id, "--reason=A test", on=old)
    wait_for(lambda: len(old.games(id)) == 3)
    nightly = "nightly", "--cron=0 3 * * *", "--bots=ada,bob", "--boards=1"
    cli("schedule", "create", *nightly, on=old)
    cli("schedule", "run", "nightly", on=old)
    old.finish(str(int(id) + 1))
    cli("bot", "rotate-token", "ada", on=old)
    assert old.stop() == 0
    cli("backup", tmp_path / "backup", on=old.start())

    new = new_arena(f"--redis={url}/1")
    cli("restore", tmp_path / "backup", on=new)
    assert new.games() == old.games() and set(new.ratings()) == {"ada", "bob"}
    cli("schedule", "delete", "nightly", on=new)
    # redis-py tells Redis its own name and version, and does not mind a refusal.
    assert {entry["object"] for entry in redis.acl_log(100)} <= {"client|setinfo"}
    assert "Redis" not in old.log() + new.log()
