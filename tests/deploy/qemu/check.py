"""The checks that `run` starts inside its emulated machine, as root and under systemd."""

import json
import subprocess
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import fishbot
from arena.client.connection import Connection
from arena.common.errors import Unavailable
from arena.v1 import tournaments_pb2 as pb
from arena.v1.bots_pb2 import RegisterBotRequest
from arena.v1.game_pb2 import ENDING_FINISHED, TimeControl
from arena.v1.games_pb2 import ListGamesRequest
from arena.v1.runners_pb2 import ListRunnersRequest
from arena.v1.submissions_pb2 import ListLogsRequest

ARENA = "/opt/fish-arena/bin/arena"
ADMIN = f"sudo -u fish-arena env ARENA_DATA=/var/lib/fish-arena {ARENA}"
AS_ADA = "sudo -u ada env XDG_RUNTIME_DIR=/run/user/2000"
SERVICE = Path("/sys/fs/cgroup/system.slice/fish-arena.service")
CONNECTION = Connection(data=Path("/var/lib/fish-arena"))
SETTINGS = """\
ARENA_HOUSE_BOTS=false
ARENA_WEB=false
ARENA_START_TIME=5m
ARENA_DRAIN_TIME=60s
ARENA_BOT_MEMORY_MB=256
"""
BOT = """\
import threading, time
def choose(turn):
    name = "" if turn.game_id.startswith("trial") else turn.bots[turn.seat]
    if name == "memory":
        hoard = b"x" * 400 * 2**20
    elif name == "threads":
        for _ in range(200):
            threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
    elif name == "slow":
        time.sleep(0.3)
    return turn.legal_actions[0]
"""
MODE = """\
from pathlib import Path
from arena.common.settings import RunnerSettings
from arena.runner.sandbox.factory import SandboxFactory
print(SandboxFactory(RunnerSettings(), [], Path("/tmp")).mode)
"""


def sh(command):
    return subprocess.check_output(command, shell=True, text=True).strip()


def wait_for(condition):
    until = time.monotonic() + 120
    while time.monotonic() < until:
        with suppress(Unavailable):
            if value := condition():
                return value
        time.sleep(1)
    raise TimeoutError


def call(service, method, request):
    with CONNECTION.client() as client:
        return client.call(getattr(getattr(client, service), method), request)


def runners():
    return call("runners", "ListRunners", ListRunnersRequest()).runners


def create(*bots):
    spec = pb.Tournament(bots=bots, boards=1, time_control=TimeControl(move_time_ms=60_000))
    request = pb.CreateTournamentRequest(tournament=spec)
    return call("tournaments", "CreateTournament", request).tournament.id


def games(id):
    return call("games", "ListGames", ListGamesRequest(tournament_id=id)).games


def forfeits(id):
    played = wait_for(lambda: len(some := games(id)) == 2 and some)
    seats = (seat for game in played for seat in zip(game.bots, game.results, strict=True))
    return [bot for bot, result in seats if result.ending != ENDING_FINISHED]


def shown(name):
    return sh(f"systemctl show --value --property={name} fish-arena")


def metric(name):
    with urlopen("http://127.0.0.1:9464/metrics") as page:
        lines = page.read().decode().splitlines()
    return sum(float(line.split()[1]) for line in lines if line.startswith(f"{name} "))


def the_service_starts_with_cgroups():
    sh("useradd --system --home-dir /var/lib/fish-arena --shell /usr/sbin/nologin fish-arena")
    Path("/etc/fish-arena").mkdir()
    Path("/etc/fish-arena/server.env").write_text(SETTINGS)
    sh("systemctl enable --now fish-arena fish-arena-backup.timer")
    wait_for(runners)
    print(listed := sh(f"{ADMIN} runners"))
    assert "cgroups" in listed
    Path("/tmp/bot.py").write_text(BOT)
    for name in ("memory", "threads", "slow", "quick"):
        token = call("bots", "RegisterBot", RegisterBotRequest(name=name)).token
        verdict = fishbot.submit(Path("/tmp/bot.py"), address="localhost:50051", token=token)
        assert verdict.passed, verdict.report


def a_bot_over_a_limit_forfeits_alone():
    sh("systemctl daemon-reload")  # which must leave the delegated groups as they are
    for bot, cause in ("memory", "more than 256 MB"), ("threads", "can't start new thread"):
        assert forfeits(create(bot, "quick")) == [bot, bot]
        assert cause in call("submissions", "ListLogs", ListLogsRequest(bot=bot)).logs[0].text
    assert "oom_kill 0" not in (SERVICE / "memory.events").read_text().splitlines()
    assert (shown("ActiveState"), shown("NRestarts")) == ("active", "0")


def a_stop_lets_the_running_game_end():
    id = create("slow", "quick")
    wait_for(lambda: metric("arena_games_running"))
    assert not games(id)
    sh("systemctl stop fish-arena")
    assert shown("Result") == "success" and not SERVICE.exists()
    sh("systemctl start fish-arena")
    assert len(wait_for(lambda: [games(id)])[0]) == 1
    assert not forfeits(id)


def the_backup_service_saves_what_can_be_restored():
    sh("systemctl start fish-arena-backup")
    [backup] = Path("/var/lib/fish-arena-backups").iterdir()
    sh("systemctl stop fish-arena && mv /var/lib/fish-arena /var/lib/fish-arena.old")
    sh("systemctl start fish-arena")
    wait_for(runners)
    restored = json.loads(sh(f"{ADMIN} restore {backup} --json"))
    assert (restored["bots"], restored["games"]) == (4, 6)


def only_a_delegated_scope_is_used():
    sh("useradd --create-home --uid 2000 ada")
    sh("systemctl start dbus systemd-logind && systemctl start user@2000")
    Path("/tmp/mode.py").write_text(MODE)
    shell = f"sh -c '{sys.executable} /tmp/mode.py; cat /proc/$$/cgroup'"
    for start in (f"{AS_ADA} systemd-run --user", "systemd-run"):
        for delegate, expected in (
            ("no", ("rlimits", ".scope")),
            ("yes", ("cgroups", "/fish-arena")),
        ):
            mode, group = sh(f"{start} --quiet --scope -p Delegate={delegate} {shell}").split()
            print(f"Delegate={delegate} gives {mode}, and the shell is in {group}")
            assert mode == expected[0] and group.endswith(expected[1])


def passes(check):
    try:
        check()
    except Exception:
        print(f"Failed: {check.__name__}\n{traceback.format_exc()}")
        print(sh("journalctl --no-pager --lines=30 --unit='fish-arena*'"))
        return False
    print(f"Passed: {check.__name__}")
    return True


if __name__ == "__main__":
    print(sh("uname -sr; systemctl --version | head -1; stat -fc %T /sys/fs/cgroup"))
    checks = [globals()[name] for name in sys.argv[1:]] or [
        only_a_delegated_scope_is_used,
        the_service_starts_with_cgroups,  # the rest need it
        a_bot_over_a_limit_forfeits_alone,
        a_stop_lets_the_running_game_end,
        the_backup_service_saves_what_can_be_restored,
    ]
    if sum(map(passes, checks)) == len(checks):
        print("All checks passed")
