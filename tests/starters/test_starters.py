"""Every starter, from the installed wheel. The first builds take minutes: `make test-long`."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from arena.system.children import clean_environment, spawn
from arena.workshop.starters import Language
from tests import proxied
from tests.hosted.hosts import with_sandbox
from tests.rig import wait_for
from tests.rig.audit import audit

pytestmark = [pytest.mark.long, pytest.mark.timeout(2400)]

ROOT = Path(__file__).parents[2]
TOOLS = ("npm", "go", "cargo", "mvn", "cc")
WITH_OWN_CONNECTION = ("typescript", "go", "rust", "java")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The `arena` command of a fresh environment."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", ROOT], check=True)
    return str(folder / "bin/arena")


@pytest.fixture(scope="module")
def projects(installed, tmp_path_factory):
    if missing := [tool for tool in TOOLS if not shutil.which(tool)]:
        pytest.skip(f"needs {', '.join(missing)}")
    folder = tmp_path_factory.mktemp("projects")
    for language in Language:
        command = [installed, "bot", "new", language, "--language", language]
        subprocess.run(command, cwd=folder, check=True)
    yield folder
    shutil.rmtree(folder)


@pytest.mark.parametrize("language", Language)
def test_a_starter_builds_and_passes_the_check(installed, projects, language):
    command = [installed, "bot", "check", language, "--json", "--move-time=3s"]
    report = json.loads(subprocess.run(command, cwd=projects, stdout=subprocess.PIPE).stdout)
    assert report["ok"] and len(report["passed"]) == 6, report


@pytest.mark.parametrize(
    "check", [proxied.check_behind_traefik, proxied.check_behind_failing_nginx]
)
@pytest.mark.parametrize("language", WITH_OWN_CONNECTION)
def test_a_starter_stays_connected_behind_a_proxy(projects, new_arena, stack, language, check):
    folder = projects / language
    commands = tomllib.loads((folder / "bot.toml").read_text())
    subprocess.run(["sh", "-c", commands["build"]], cwd=folder, check=True)
    check(stack, new_arena(), commands["run"].split(), folder)


def test_all_six_languages_meet_with_no_forfeit(installed, projects, new_arena, stack):
    arena, names = new_arena(), list(map(str, Language))
    env = clean_environment() | {"ARENA_ADDR": arena.address, "ARENA_DATA": str(projects / "user")}
    bots = [spawn([installed, "bot", "run", name, name], cwd=projects, env=env) for name in names]
    for bot in bots:
        stack.callback(bot.kill)
    wait_for(lambda: arena.metrics()["arena_bots_connected"] == 6, 1200, every=0.5)
    ids = [arena.create(names, move_ms=3000, players=players) for players in (2, 3, 4)]
    assert [arena.finish(id, 600).games_done for id in ids] == [30, 120, 60]
    assert audit(arena, ids).is_clean
    for bot in bots:
        bot.terminate()
    assert [bot.wait(60) for bot in bots] == [0] * 6


def test_every_starter_can_be_submitted_as_its_readme_says(installed, projects, new_arena):
    arena, names = with_sandbox(new_arena("--runner")), list(map(str, Language))
    env = clean_environment() | {"ARENA_ADDR": arena.address, "ARENA_DATA": str(projects / "user")}
    for name in names:
        [line] = re.findall(
            r"^arena (bot submit [^#\n]*)", (projects / name / "README.md").read_text(), re.M
        )
        subprocess.run(
            [installed, *line.replace("NAME", name).split()],
            cwd=projects / name,
            env=env,
            check=True,
        )
    arena.finish(id := arena.create(names, move_ms=3000, players=4, hosted_only=True), 600)
    assert audit(arena, [id]).is_clean


def test_each_language_passes_its_own_linter(projects):
    assert subprocess.run([ROOT / ".ci/starters", projects]).returncode == 0
