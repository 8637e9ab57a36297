"""Whose word the pages take that a visitor came by HTTPS."""

import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from arena.common.errors import Invalid
from arena.common.settings import Registration, Settings

PROXY, STRANGER = "127.0.0.2", "127.0.1.2"
TRUSTING = "--trusted-proxies=::1, 127.0.0.0/24"


def gets_a_secure_cookie(port, token, source):
    connection = HTTPConnection("127.0.0.1", port, timeout=60, source_address=(source, 0))
    try:
        connection.request("POST", "/", f"token={token}", {"x-forwarded-proto": "https"})
        return "Secure" in connection.getresponse().headers["set-cookie"]
    finally:
        connection.close()


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="needs more loopback addresses than one")
def test_only_a_trusted_proxy_makes_the_cookie_secure(new_arena, new_web):
    arena = new_arena("--private", "--web", TRUSTING)
    token = arena.register("ada")
    for port in (arena.http_port, urlsplit(new_web(arena, TRUSTING).url).port):
        assert gets_a_secure_cookie(port, token, PROXY)
        assert not gets_a_secure_cookie(port, token, STRANGER)
    by_default = urlsplit(new_web(arena).url).port
    assert gets_a_secure_cookie(by_default, token, "127.0.0.1")
    assert not gets_a_secure_cookie(by_default, token, PROXY)


def test_behind_a_proxy_registration_is_open_only_when_asked_for():
    def policy(**settings):
        return Settings(trusted_proxies="127.0.0.1", **settings).who_registers

    assert policy() is Registration.CLOSED
    assert policy(invitation_code="fish") is Registration.INVITATION
    assert policy(registration=Registration.OPEN) is Registration.OPEN


@pytest.mark.parametrize("proxies", ["proxy.example.org", "*", "10.0.0.1/8", "10.0.0.1,"])
def test_a_proxy_that_is_no_address_is_refused(proxies):
    with pytest.raises(Invalid, match="no IP address or network"):
        Settings(trusted_proxies=proxies)


def test_arena_web_refuses_it_too(cli):
    assert "no IP address" in cli("web", "--trusted-proxies=proxy", status=2).stderr
