import pytest

from arena.common.errors import Invalid
from arena.store.location import Location


def test_a_sentinel_url_gives_the_masters_own_with_all_but_the_sentinels_password():
    url = "redis+sentinel://me:a%2Fb+c@one,[::1]:7/main/3?sentinel_password=x+y&replicas=2"
    location = Location.parse(url)
    assert location.sentinels == [
        {"host": "one", "port": 26379, "password": "x+y"},
        {"host": "::1", "port": 7, "password": "x+y"},
    ]
    master = location.at(("::2", 9))
    assert master.url == "redis://me:a%2Fb+c@[::2]:9/3?replicas=2"
    assert master == Location.parse(master.url) and master.server["password"] == "a/b+c"


@pytest.mark.parametrize(
    ("url", "why"),
    [
        ("hunter2", "takes redis://"),
        ("redis://:hunter2@", "takes redis://"),
        ("redis://:hunter2@a,b", "takes redis://"),
        ("redis://:hunter2@a..b", "takes redis://"),
        ("redis://:hunter2@a:99999", "takes redis://"),
        ("redis://:hunter2@a/zero", "takes redis://"),
        ("redis://me:1/hunter2@a", "%2F"),
        ("redis://me:1#hunter2@a", "%23"),
        ("redis://me:1?hunter2@a", "%3F"),
        ("redis+sentinel://me:1/hunter2@a", "%2F"),
        ("redis+sentinel://:hunter2@a,b", "/NAME"),
        ("redis://:hunter2@a?replicas=-1", "takes a number"),
        ("redis://:hunter2@a?ssl_ca_certs=ca.pem", "are: replicas."),
        ("rediss://:hunter2@a?ssl_ca_certs=/nowhere", "cannot be read"),
    ],
)
def test_a_bad_url_is_explained_and_never_quoted(url, why):
    with pytest.raises(Invalid, match=why) as refusal:
        Location.parse(url)
    assert "hunter2" not in str(refusal.value)
