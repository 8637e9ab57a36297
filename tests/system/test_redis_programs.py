"""A data folder is opened by a program that can read it, whatever has been installed since."""

import shutil
from pathlib import Path

import pytest

from arena.system.redis_program import version
from tests.rig import free_port
from tests.rig.arena import Arena

pytestmark = pytest.mark.long


@pytest.fixture
def programs(fetched):
    old = shutil.which("redis-server")
    if not (old and version(old).startswith("7.")):
        pytest.skip("needs Redis 7 on PATH")
    return {"old": Path(old), "new": fetched("redis-server"), "valkey": fetched("valkey-server")}


def machine(folder, on_path, cached=None):
    """The variables of a machine that has only these programs, and no network."""
    for number, program in enumerate(on_path):
        (folder / str(number)).mkdir(parents=True)
        (folder / str(number) / program.name).symlink_to(program)
    (folder / "fish-arena").mkdir(parents=True)
    if cached:
        (folder / "fish-arena" / cached.name).symlink_to(cached.parents[1])
    path = ":".join(str(folder / str(number)) for number in range(len(on_path)))
    nowhere = f"http://127.0.0.1:{free_port()}"
    proxies = {"https_proxy": nowhere, "HTTPS_PROXY": nowhere, "no_proxy": "", "NO_PROXY": ""}
    return {"PATH": path, "XDG_CACHE_HOME": str(folder), **proxies}


def make_data(folder, program):
    with Arena(folder, "--no-house-bots", env=machine(folder / "before", [program])) as arena:
        arena.register("ada")
        arena.stop()
    return arena.data


@pytest.mark.parametrize(
    ("maker", "on_path", "cached", "opener"),
    [
        ("new", ["old"], "new", "new"),
        ("new", ["valkey"], "new", "new"),
        ("new", ["old", "new"], None, "new"),
        ("old", [], "new", "new"),
        ("old", ["valkey"], "new", "valkey"),
        ("valkey", ["old", "new"], "valkey", "valkey"),
    ],
)
def test_the_first_program_that_can_read_the_folder_opens_it(
    programs, tmp_path, maker, on_path, cached, opener
):
    make_data(tmp_path, programs[maker])
    env = machine(tmp_path / "after", [programs[name] for name in on_path], programs.get(cached))
    with Arena(tmp_path, "--no-house-bots", env=env) as arena:
        assert [bot.name for bot in arena.bots()] == ["ada"]
        assert programs[opener].samefile(arena.child("-server").exe())


def test_the_program_that_the_folder_needs_is_fetched(programs, tmp_path):
    make_data(tmp_path, programs["valkey"])
    env = {"PATH": str(programs["old"].parent), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    with Arena(tmp_path, "--no-house-bots", env=env) as arena:
        assert [bot.name for bot in arena.bots()] == ["ada"]
        assert Path(arena.child("valkey-server").exe()).is_relative_to(tmp_path / "cache")
    shutil.rmtree(tmp_path / "cache")


def test_when_none_can_be_had_the_error_names_the_version_that_is_needed(programs, tmp_path, cli):
    data = make_data(tmp_path, programs["new"])
    env = machine(tmp_path / "after", [programs["old"]])
    failed = cli(
        "serve", f"--data={data}", "--port=0", "--metrics-port=0", "--no-web", env=env, status=1
    )
    assert f"written by Redis {version(programs['new'])}" in failed.stderr.partition("Error:")[2]
