"""The address that people copy from the browser, behind the documented reverse proxies."""

import json
import os
import shutil
import subprocess

import pytest

import fishbot
from tests.proxied import start_proxy
from tests.rig.arena import Arena
from tests.rig.proxies import Caddy, Nginx


@pytest.fixture(scope="module")
def behind(tmp_path_factory):
    flags = "--no-house-bots", "--web", "--trusted-proxies=127.0.0.1", "--base-path=/fish"
    with Arena(tmp_path_factory.mktemp("behind"), *flags) as arena:
        yield arena
    assert "Traceback" not in arena.log()


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
@pytest.mark.parametrize("kind", [Nginx, Caddy])
@pytest.mark.long
def test_the_command_the_sdk_and_curl_submit_to_it(behind, stack, name, cli, tmp_path, kind):
    proxy, token = start_proxy(stack, kind, behind), behind.register(bot := name())
    url, authority = f"https://{proxy.address}/fish", proxy.certificate.authority
    (folder := tmp_path / "bot").mkdir()
    (folder / "bot.py").write_text("def choose(turn):\n    return turn.legal_actions[0]\n")
    (folder / "weights").write_bytes(os.urandom(2 * 2**20))  # more than nginx takes by default

    cli("login", f"{url}/bots?players=2", f"--tls-ca={authority}", input=token)
    by_command = json.loads(cli("bot", "submit", bot, folder, "--json").stdout)["version"]
    by_sdk = fishbot.submit(folder, address=f"{url}/", token=token, tls_ca=authority, wait=False)
    curl = ["curl", "-sS", "--noproxy", "*", "--cacert", authority, "--oauth2-bearer", token]
    curl += ["-Ffile=@bot.py", "-Ffile=@weights", f"{url}/api/bots/{bot}/submissions"]
    by_curl = json.loads(subprocess.check_output(curl, cwd=folder))
    assert by_command == by_sdk.version == by_curl["version"]
