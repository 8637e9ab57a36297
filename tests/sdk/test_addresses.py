import signal
import socket

import pytest

from arena.client.connection import Keyring
from fishbot.channel import Target
from fishbot.discovery import active, active_first
from tests.rig import free_port


def test_each_address_gets_the_usual_port_and_counts_once():
    assert Target.of("a, b:1,[::1],a:50051", False, None).address == "a:50051,b:1,[::1]:50051"


def test_a_sockets_path_may_hold_a_comma():
    assert not Target.of("unix:/a,b", False, None).has_standby


@pytest.mark.parametrize("address", ["a,", "a,,b", "a b", "a,http://b"])
def test_a_list_with_a_bad_address_is_refused(address):
    with pytest.raises(ValueError, match="is not an address"):
        Target.of(address, False, None)


def test_the_active_server_is_found_behind_a_dead_and_a_silent_one(arena):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        others = f"127.0.0.1:{silent.getsockname()[1]}", f"127.0.0.1:{free_port()}"
        found = active_first(Target(",".join([*others, arena.address])))
    assert found.first == arena.address and len(found.servers) == 3
    assert active(Target(",".join(others))) is None


def test_a_token_saved_for_several_hosts_is_found_by_each(tmp_path):
    a, b, c = (tmp_path / host for host in "abc")
    Keyring([a, b]).save("ada", "secret")
    assert [Keyring(hosts).get("ada") for hosts in ([b], [c, a], [c])] == ["secret", "secret", None]


@pytest.mark.long
def test_only_a_stream_over_the_network_gives_a_silent_peer_up(new_arena, connect):
    arena, second = new_arena(), new_arena()
    with arena.client() as client:
        local = connect(arena, address=client.target.address)
    remote, control = connect(arena), connect(second)
    arena.process.send_signal(signal.SIGSTOP)
    assert remote.ending()[0] == "UNAVAILABLE"
    # A stream whose peer falls silent only now is given up a whole ping timeout later still.
    second.process.send_signal(signal.SIGSTOP)
    assert control.ending()[0] == "UNAVAILABLE"
    assert local.stream.is_active()


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://arena.example.org", "arena.example.org:443"),
        (" HTTPS://Arena.example.org/fish/bots/ada?players=2#top ", "arena.example.org:443"),
        ("https://[::1]:8443/", "[::1]:8443"),
        ("https://a/fish,https://b?x", "a:443,b:443"),
    ],
)
def test_the_address_of_a_page_means_its_host_with_tls(url, address):
    assert Target.of(url, False, None) == Target(address, tls=True)


@pytest.mark.parametrize("url", ["https://", "https://a@b/", "https://a:b", "http://a:8080/"])
def test_an_address_of_a_page_that_leads_to_no_server_is_refused(url):
    with pytest.raises(ValueError, match="is not an address"):
        Target.of(url, False, None)
