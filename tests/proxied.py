"""What every bot must outlast behind a reverse proxy, in whatever language it is written."""

import subprocess

import pytest

from arena.system.children import clean_environment, spawn
from arena.v1.bots_pb2 import RevokeBotTokenRequest
from tests.rig import wait_for
from tests.rig.proxies import Nginx, Traefik


def start_proxy(stack, kind, arena, *options):
    if not kind.is_installed():
        pytest.skip(f"needs {kind.program}")
    return stack.enter_context(kind(arena, *options))


class ProxiedBot:
    """A bot's process that reaches its arena through a proxy, and has been welcomed once."""

    def __init__(self, stack, proxy, name, command, cwd=None):
        self.arena, self.name, self._log = proxy.arena, name, proxy.folder / f"{name}.log"
        env = clean_environment() | proxy.env | {"ARENA_TOKEN": self.arena.register(name)}
        with self._log.open("wb") as log:
            self.process = spawn(command, cwd=cwd, env=env, stdout=log, stderr=subprocess.STDOUT)
        stack.enter_context(self.process)
        stack.callback(self.process.kill)
        self.await_welcome(1)

    def output(self):
        return self._log.read_text()

    def welcomes(self):
        return self.output().count("Connected as")

    def while_running(self, condition, seconds=60):
        wait_for(lambda: condition() or self.process.poll() is not None, seconds)
        assert self.process.poll() is None, self.output()

    def await_welcome(self, number, seconds=60):
        self.while_running(lambda: self.welcomes() >= number, seconds)


def notices_a_restart(bot):
    """Traefik holds the end of an idle bot's stream back until the bot sends something."""
    for end in (bot.arena.stop, bot.arena.kill):
        before = bot.welcomes()
        end()
        bot.arena.start()
        bot.await_welcome(before + 1, 20)


def outlasts(bot, proxy, outage, status):
    before = bot.welcomes()
    with outage:
        bot.while_running(lambda: proxy.answers(status) >= 3)
    bot.await_welcome(before + 1)


def stops_when_revoked(bot):
    bot.arena.call("bots", "RevokeBotToken", RevokeBotTokenRequest(name=bot.name))
    assert bot.process.wait(20) == 1
    assert "token" in bot.output()


def check_behind_traefik(stack, arena, command, cwd=None):
    proxy = start_proxy(stack, Traefik, arena)
    bot = ProxiedBot(stack, proxy, "ada", command, cwd)
    notices_a_restart(bot)
    outlasts(bot, proxy, proxy.without_route(), 404)
    stops_when_revoked(bot)


def check_behind_failing_nginx(stack, arena, command, cwd=None):
    proxy = start_proxy(stack, Nginx, arena)
    bot = ProxiedBot(stack, proxy, "ada", command, cwd)
    for status in (400, 401, 403, 404, 500, 502):
        outlasts(bot, proxy, proxy.answering(status), status)
    stops_when_revoked(bot)
