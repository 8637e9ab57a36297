"""The units in deploy/systemd: what systemd makes of them, and their commands run without it."""

import json
import shlex
import subprocess
import sys
from configparser import ConfigParser
from pathlib import Path

import pytest

from arena.common.settings import Settings
from arena.system.children import clean_environment, spawn
from tests.commands import run_arena
from tests.deploy.files import DEPLOY, ROOT, need, run
from tests.rig import free_port, wait_for

UNITS = sorted((DEPLOY / "systemd").iterdir())
OLD = [f"arena-2020-01-{day:02}T040000Z.backup" for day in range(1, 21)]


def installed(name, folder):
    """A unit's text, with this Python's `arena`, and with its data below the folder."""
    text = (DEPLOY / "systemd" / name).read_text().replace("/var/lib", str(folder))
    return text.replace("/opt/fish-arena/bin", str(Path(sys.executable).parent))


def service(name, folder=Path("/var/lib")):
    unit = ConfigParser(interpolation=None)
    unit.read_string(installed(f"{name}.service", folder))
    return unit["Service"]


def command(name, folder, **settings):
    """Make a service's folder, and return the arguments with which `subprocess` runs it."""
    unit = service(name, folder)
    (folder / unit["StateDirectory"]).mkdir(exist_ok=True)
    own = dict(pair.split("=") for pair in shlex.split(unit["Environment"]))
    return shlex.split(unit["ExecStart"]), clean_environment() | own | settings


def start(stack, name, folder, **settings):
    words, env = command(name, folder, **settings)
    process = stack.enter_context(spawn(words, env=env, stdout=subprocess.PIPE))
    stack.callback(process.kill)
    return process


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_systemd_accepts_the_units_without_a_warning(tmp_path):
    need("systemd-analyze")
    for unit in UNITS:
        (tmp_path / unit.name).write_text(installed(unit.name, Path("/var/lib")))
    verify = ["systemd-analyze", "verify", *tmp_path.iterdir()]
    done = subprocess.run(verify, capture_output=True, text=True)
    # A misspelt setting is only a warning, and the machine's own units may have some too.
    assert done.returncode == 0 and "fish-arena" not in done.stderr, done.stderr


def test_a_stop_leaves_the_server_time_to_drain():
    unit = service("fish-arena")
    assert unit["KillMode"] == "mixed"
    assert int(unit["TimeoutStopSec"].removesuffix("s")) * 1000 > 2 * Settings().drain_time


@pytest.mark.parametrize("name", ["fish-arena", "fish-arena-runner"])
def test_a_service_with_bots_has_its_own_cgroup_and_outlives_their_limits(name):
    unit = service(name)
    assert (unit["Delegate"], unit["OOMPolicy"]) == ("yes", "continue")
    assert unit["User"] == service("fish-arena-backup")["User"] != "root"


def test_the_guide_names_every_unit_and_file_of_settings():
    guide = (ROOT / "docs/operators/service.md").read_text()
    files = [service(name)["EnvironmentFile"] for name in ("fish-arena", "fish-arena-runner")]
    for name in (*(unit.name for unit in UNITS), *files):
        assert name.removeprefix("-") in guide


@pytest.mark.long
def test_the_services_serve_and_make_a_backup_that_restores(tmp_path, stack, new_arena, cli):
    port, data, backups = free_port(), tmp_path / "fish-arena", tmp_path / "fish-arena-backups"
    ports = {"ARENA_PORT": str(port), "ARENA_HTTP_PORT": "0", "ARENA_METRICS_PORT": "0"}
    server = start(stack, "fish-arena", tmp_path, **ports)
    assert b"ready" in server.stdout.readline()

    def ask(*words):
        return json.loads(run_arena(*words, "--json", data=data).stdout)

    (elsewhere := tmp_path / "elsewhere").mkdir()
    joining = {
        "ARENA_ADDR": f"localhost:{port}",
        "ARENA_TOKEN": ask("rotate-runner-token")["token"],
    }
    runner = start(stack, "fish-arena-runner", elsewhere, **joining)
    wait_for(lambda: len(ask("runners")) == 2)
    bots = "--bots=house-random,house-greedy"
    ask("tournament", "create", bots, "--boards=1", "--move-time=30s", "--wait")

    words, env = command("fish-arena-backup", tmp_path)
    for name in OLD:
        (backups / name).touch()
    run(*words, env=env)
    *kept, new = names(backups)
    assert kept == OLD[-13:]
    for process in (runner, server):
        process.terminate()
        assert process.wait(60) == 0
    assert json.loads(cli("restore", backups / new, "--json", on=new_arena()).stdout)["games"] == 2


def test_pruning_spares_the_new_backup_and_other_files(arena, cli, tmp_path):
    future, others = "arena-2999-01-01T040000Z.backup", ["arena-final.backup", "notes"]
    for name in (OLD[0], future, *others):
        (tmp_path / name).touch()
    saved = json.loads(cli("backup", tmp_path, "--keep=1", "--json", on=arena).stdout)
    assert names(tmp_path) == [Path(saved["file"]).name, *others]
    assert saved["deleted"] == [str(tmp_path / future), str(tmp_path / OLD[0])]


def test_a_failed_backup_leaves_no_file_and_prunes_none(arena, cli, tmp_path):
    for name in OLD:
        (tmp_path / name).touch()
    cli("backup", tmp_path, "--keep=1", "--token=wrong", on=arena, status=1)
    assert names(tmp_path) == OLD


def test_keep_needs_a_folder(arena, cli, tmp_path):
    refused = cli("backup", tmp_path / "typo", "--keep=1", on=arena, status=1)
    assert "--keep needs one" in refused.stderr and not names(tmp_path)
