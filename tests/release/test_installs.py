"""The package as its users get it: installed, outside the checkout, and run by someone not root."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from arena.system.children import python

pytestmark = [pytest.mark.long, pytest.mark.timeout(900)]

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
OLDEST, *_, NEWEST = re.findall(r"Python :: (3\.\d+)", " ".join(PROJECT["classifiers"]))
NOBODY = 65534
PORTS = "--port=0", "--http-port=0", "--metrics-port=0"
BOT = """\
import os, sys
import numpy
from arena.rules.core import CORE

def choose(turn):
    print("core:", CORE)
    print("python %d.%d" % sys.version_info[:2], "sees the home:", os.path.exists({home!r}))
    fish = numpy.array([turn.position.floes[action.target] for action in turn.legal_actions])
    return turn.legal_actions[int(fish.argmax())]
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install_wheel(folder, venv):
    """Built from the sdist, with each direct dependency at its lower bound."""
    run(*python("uv", "build"), "--python", venv, "--out-dir", folder / "dist", ROOT)
    [wheel] = folder.glob("dist/*.whl")
    lowest = "--resolution=lowest-direct", "--compile-bytecode", "--link-mode=copy"
    lowest += ("--reinstall-package=pip",)  # or the newer one of the venv would stay
    run(*python("uv", "pip", "install"), "--python", venv, *lowest, wheel, *PROJECT["dependencies"])
    listed = json.loads(run(venv / "bin/pip", "list", "--format=json"))
    found = {canonicalize_name(each["name"]): each["version"] for each in listed}
    for needed in map(Requirement, PROJECT["dependencies"]):
        [bound] = needed.specifier  # its first patch release may have been withdrawn
        assert f"{found[needed.name]}.".startswith(f"{bound.version}."), f"{needed}: {found}"


def install_from_git(folder, venv):
    """From a repository of its own, so that changes count before they are committed."""
    git = "git", f"--git-dir={folder / 'repository'}", f"--work-tree={ROOT}"
    author = "-c", "user.name=test", "-c", "user.email=test@example.org"
    env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    for words in (["init"], ["add", "--all"], [*author, "commit", "--message=Everything"]):
        run(*git, *words, cwd=ROOT, env=env)
    run(venv / "bin/pip", "install", f"git+{(folder / 'repository').as_uri()}")


@dataclass(frozen=True)
class Installed:
    python: str
    venv: Path


@pytest.fixture(
    scope="module",
    params=[(install_wheel, OLDEST), (install_from_git, NEWEST)],
    ids=["wheel-oldest", "git-newest"],
)
def installed(request):
    install, version = request.param
    tools = "micromamba", "gcc", "git", "redis-server", "bwrap", "setpriv"
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        pytest.skip(f"needs {', '.join(missing)}")
    with tempfile.TemporaryDirectory() as name:  # pytest's own folders are closed to other users
        folder = Path(name)
        folder.chmod(0o755)
        channel = "--override-channels", "--channel=conda-forge"
        run("micromamba", "create", "-y", "-p", folder / "python", *channel, f"python={version}")
        run(folder / "python/bin/python", "-m", "venv", folder / "venv")
        install(folder, folder / "venv")
        yield Installed(version, folder / "venv")


class User:
    """Has a new home, and none of the tests' variables."""

    def __init__(self, installed, home):
        self.home = home
        # Unlike a change of user by Popen, this keeps the signal that ends a child with its parent.
        self._command = ["setpriv", "--pdeathsig=KILL"]
        if os.geteuid() == 0:
            os.chown(home, NOBODY, NOBODY)
            self._command += [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        self._command.append(installed.venv / "bin/arena")
        self._options = {"cwd": home, "env": {"HOME": str(home), "PATH": os.environ["PATH"]}}

    def arena(self, *args):
        return run(*self._command, *args, **self._options)

    def json(self, *args):
        return json.loads(self.arena(*args, "--json"))

    def start(self, *args, **options):
        return subprocess.Popen([*self._command, *args], **self._options, **options)


@pytest.fixture
def user(installed):
    with tempfile.TemporaryDirectory() as home:
        yield User(installed, Path(home))


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        return response.read().decode()


def test_without_a_compiler_pip_installs_pure_python(tmp_path):
    bare = {"cwd": tmp_path, "env": {"PATH": str(tmp_path), "PYTHONPATH": str(tmp_path / "site")}}
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--no-cache-dir"
    run(*python("pip", "install"), *offline, "--target=site", ROOT, **bare)
    [about] = tmp_path.glob("site/*.dist-info/WHEEL")
    assert "Tag: py3-none-any" in about.read_text()
    code = """if True:
        import fishbot, arena.referee.game, arena.rules.core as core
        print(core.OBSTACLE.name, fishbot.play_game(["house-greedy"] * 2).players)"""
    assert run(sys.executable, "-c", code, **bare).split() == ["NOT_BUILT", "2"]


def test_the_demo_plays_its_round_robin(user):
    shown = user.json("demo", "--exit", *PORTS)
    assert shown["tournament"]["state"] == "finished" and len(shown["ratings"]) == 3
    [token] = user.home.rglob("admin-token")
    assert token.stat().st_uid != 0


def test_a_submitted_bot_plays_in_the_sandbox_and_shows_on_the_pages(installed, user, stack):
    log = user.home / "log"
    output = {"stdout": subprocess.PIPE, "stderr": stack.enter_context(log.open("wb"))}
    server = stack.enter_context(user.start("serve", *PORTS, text=True, **output))
    stack.callback(server.kill)
    ready = re.search(r"Pages: (\S+?)/? ", server.stdout.readline())
    assert ready, log.read_text()

    (user.home / "bot.py").write_text(BOT.format(home=str(user.home)))
    user.arena("bot", "submit", "ada", "bot.py", "--wait")
    terms = "--bots=ada,house-greedy", "--boards=1", "--move-time=10s"
    played = user.json("tournament", "create", *terms, "--wait")
    assert [(line["games"], line["forfeits"]) for line in played["standings"]] == [(2, 0)] * 2
    logs = user.arena("bot", "logs", "ada")
    assert f"python {installed.python} sees the home: False" in logs and "core: compiled" in logs

    [game, _] = user.json("game", "list")
    for path in ("/", "/bots/ada", "/tournaments/1", f"/games/{game['id']}"):
        page = fetch(ready[1] + path)
        assert "ada" in page
    style = re.search(r'"(/static/site\.css[^"]*)"', page)[1]
    assert fetch(ready[1] + style) == (ROOT / "arena/web/static/site.css").read_text()

    server.terminate()
    assert server.wait(60) == 0
    assert not re.search("Traceback|Warning:", log.read_text()), log.read_text()
