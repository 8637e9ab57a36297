"""`arena login` and `arena logout`. The `cli` fixture gives each test a data folder of its own."""

import json
import os
import pty
import subprocess

import pytest

from arena.client.connection import Connection, OwnConnection
from arena.client.login import Login
from arena.common.errors import Unauthenticated, WrongState
from arena.system.children import clean_environment, python
from arena.system.data_folder import DataFolder
from arena.v1.arena_pb2 import GetArenaRequest
from tests.rig import free_port


@pytest.fixture
def user(tmp_path):
    return DataFolder(tmp_path / "user")


def log_in(folder, arena, token, bot="", **changes):
    arena_id = arena.call("arena", "GetArena", GetArenaRequest()).arena.id
    known = {"address": arena.address, "tls": False, "tls_ca": None, "arena_id": arena_id}
    Login(**known | changes, bot=bot, token=token).save(folder)


def test_later_commands_need_no_flags_until_logout(arena, cli, name, user):
    token = arena.register(bot := name())
    done = cli("login", arena.address, input=f"\ufeff{token}\r\n")
    assert f"as {bot}" in done.stdout
    assert token not in done.stdout + done.stderr
    assert Login.file(user).stat().st_mode & 0o777 == 0o600
    new = json.loads(cli("bot", "rotate-token", bot, "--json").stdout)["token"]
    assert Login.load(user).token == new
    assert json.loads(cli("logout", "--json").stdout) == {"logged_out": True}
    assert Login.load(user) is None


def test_a_terminal_does_not_show_the_token(arena, name, user):
    token, (screen, terminal) = arena.register(name()), pty.openpty()
    command = python("arena", "login", arena.address, f"--data={user.path}")
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    with subprocess.Popen(command, env=clean_environment(), start_new_session=True, **streams):
        shown = b""
        while b"Token" not in shown:
            shown += os.read(screen, 1000)
        os.write(screen, f"{token}\n".encode())
        while b"logout" not in shown:
            shown += os.read(screen, 1000)
    os.close(screen), os.close(terminal)
    assert token.encode() not in shown
    assert Login.load(user).token == token


def test_a_wrong_token_or_address_leaves_the_login_as_it_was(arena, cli, user):
    log_in(user, arena, arena.admin_token)
    before = Login.load(user)
    assert "does not know that token" in cli("login", input="fish_00", status=1).stderr
    assert "No arena answers" in cli("login", f"127.0.0.1:{free_port()}", status=1).stderr
    assert Login.load(user) == before


def test_flags_go_before_the_login_and_the_login_before_a_local_arena(arena, new_arena):
    local = new_arena()
    log_in(DataFolder(local.data), arena, arena.admin_token)

    def chosen(kind=Connection, **flags):
        with kind(data=local.data, **flags).client() as client:
            return client.target.address, client.token

    assert chosen() == chosen(addr=arena.address) == (arena.address, arena.admin_token)
    assert chosen(token="given") == (arena.address, "given")
    assert chosen(addr=local.address) == (local.address, local.admin_token)
    assert chosen(OwnConnection)[1] == local.admin_token
    assert Connection(data=local.data).target().is_socket  # as a runner or a web process asks


def test_the_token_goes_to_no_other_arena(arena, user):
    log_in(user, arena, arena.admin_token)
    elsewhere = f"127.0.0.1:{free_port()}"
    for addr in (elsewhere, f"{arena.address},{elsewhere}"):
        with Connection(addr, data=user.path).client() as client:
            assert client.token is None
    log_in(user, arena, arena.admin_token, arena_id="one that was here before")
    with pytest.raises(WrongState, match="not the arena that you logged in to"):
        Connection(data=user.path).client()


def test_a_login_with_tls_is_never_used_without(arena, user):
    log_in(user, arena, "secret", tls=True)
    assert Connection(arena.address, data=user.path).logged_in().target().tls


def test_a_token_that_has_ended_says_what_to_do(arena, user):
    log_in(user, arena, "fish_00")
    with pytest.raises(Unauthenticated, match="Run `arena login` again"):
        Connection(data=user.path).client()


def test_a_second_bot_keeps_its_own_token(arena, cli, name, user):
    first, second = name(), name()
    log_in(user, arena, token := arena.register(first), first)
    cli("bot", "register", second)
    cli("bot", "rotate-token", second)
    assert Login.load(user).token == token


def test_a_damaged_login_can_be_removed(cli, user):
    user.path.mkdir()
    Login.file(user).write_text("[1")
    assert "arena logout" in cli("bot", "list", status=1).stderr
    cli("logout")
    assert not Login.file(user).exists()
