"""The pages under --base-path."""

import re
from collections import deque
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import parse_qs, urljoin, urlsplit

import pytest

import arena.web
from arena.common.errors import Invalid
from arena.common.settings import parse_base_path

BASE = "/club/fish"
SOURCES = Path(arena.web.__file__).parent


class Links(HTMLParser):
    """The addresses that a page leads to or loads, and those that its forms post to."""

    def __init__(self, text):
        super().__init__()
        self.followed, self.posted = [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        for name, value in attrs:
            if name in ("href", "src"):
                self.followed.append(value)
            elif name in ("action", "formaction"):
                self.posted.append(value)


def kind(address):
    """What pages that differ only in a name, an id or a number have in common."""
    parts = urlsplit(address)
    path = re.sub(r"/(bots|games|tournaments|versions|trials)/[^/]+", r"/\1/*", parts.path)
    return path, *sorted(parse_qs(parts.query, keep_blank_values=True))


def crawl(web, starts, headers={}, within=BASE):  # noqa: B006
    """Visit one page of each kind, check that no link leaves BASE, and return the kinds' paths."""
    waiting, seen = deque(starts), set(map(kind, starts))
    while waiting:
        answer = web.get(here := waiting.popleft(), headers)
        assert answer.status in (200, 303) or (here, answer.status) == (f"{BASE}/admin", 401), here
        links = Links(answer.text if "html" in answer.headers.get("content-type", "") else "")
        links.followed += answer.headers.get_all("location", [])
        for link in links.followed + links.posted:
            if urlsplit(link).scheme:
                continue
            there = urljoin(here, link)
            assert there.startswith(f"{BASE}/"), f"{link} on {here}"
            if link in links.followed and there.startswith(within) and kind(there) not in seen:
                seen.add(kind(there))
                waiting.append(there.partition("#")[0])
    return {path.removeprefix(BASE) for path, *_ in seen}


@pytest.mark.long
def test_no_link_on_any_page_leaves_the_base_path(arena, new_web):
    arena.finish(arena.create(["house-random", "house-greedy"]))
    web = new_web(arena, f"--base-path={BASE}/")
    assert web.url.endswith(BASE)
    visited = crawl(web, [f"{BASE}/"])
    assert {"/bots/*", "/games/*", "/tournaments/*/cross.csv", "/static/player.js"} <= visited
    assert f'href="{BASE}/games"' in web.get(f"{BASE}/nowhere").text
    for path in (BASE, f"{BASE}/bots/", "/bots", "/healthz"):
        assert web.get(path).status == 200
    assert web.get(f"{BASE}ing").status == 404


def test_no_template_or_script_writes_an_address_without_the_base():
    """This covers the branches that the crawl does not come by."""
    strays = {
        "templates/**/*.html": r"""\b(href|src|action|formaction)=["']/""",
        "static/*.js": r"""["'`]/[a-z]""",
        "static/*.css": r"""url\(["']?/""",
    }
    for pattern, stray in strays.items():
        files = list(SOURCES.glob(pattern))
        assert files
        assert [file.name for file in files if re.search(stray, file.read_text())] == []


@pytest.mark.parametrize("path", ["/a b", "/a//b", "/../x", "https://host/fish", "/é", "x" * 101])
def test_a_base_path_that_no_link_could_hold_is_refused(path):
    with pytest.raises(Invalid, match="--base-path"):
        parse_base_path(path)
