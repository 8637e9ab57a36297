"""The arena's name and text from its flags to its pages, the rules, and the starters."""

import io
import json
import re
import urllib.request
import zipfile
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from arena.common.errors import Invalid
from arena.common.front_page import read_about
from arena.v1.arena_pb2 import GetFrontPageRequest, UpdateFrontPageRequest
from arena.web.markdown import render_markdown
from arena.workshop.starters import Language, write_project
from tests.rig.arena import Arena
from tests.rig.web import Web

NAME = "Zoë's <b>Cup</b>"
ABOUT = """\
# Dates

| Round | Day |
|:-:|--:|
| [Final](/tournaments) | 1 juin, café |

<script>alert(1)</script> [run](javascript:alert(1)) ![logo](https://example.org/logo.png)"""


@pytest.fixture(scope="module")
def contest(tmp_path_factory):
    """The pages of an arena that was started with a name, a text and an invitation code."""
    folder = tmp_path_factory.mktemp("contest")
    (file := folder / "about.md").write_text(ABOUT, "utf-16", newline="\r\n")
    flags = f"--name={NAME}", f"--about={file}", "--invitation-code=secret", "--no-house-bots"
    with Arena(folder, *flags) as arena, Web(arena, "--base-path=/fish") as web:
        web.arena = arena
        yield web


def shown(arena):
    page = arena.call("arena", "GetFrontPage", GetFrontPageRequest()).front_page
    return page.name, page.about


@pytest.mark.long
def test_the_front_page_shows_the_flags_and_follows_an_edit(contest, page, cli):
    page.goto(contest.url + "/")
    expect(page).to_have_title(f"Ratings · {NAME}")
    expect(page.locator(".about h2")).to_have_text("Dates")
    expect(page.locator(".about")).to_contain_text("<script>alert(1)</script> [run](javascript")
    expect(page.get_by_role("cell", name="1 juin, café")).to_have_css("text-align", "right")
    expect(page.get_by_role("link", name="Final")).to_have_attribute("href", "/fish/tournaments")
    expect(page.locator(".enter")).to_contain_text("invitation code")
    expect(page.get_by_role("link", name="Enter a bot")).to_have_attribute("href", "/fish/join")
    assert cli("front-page", "show", on=contest.arena).stdout == ABOUT + "\n"

    cli("front-page", "edit", "--about=-", input="*News*", on=contest.arena)
    expect(page.locator(".about em")).to_have_text("News")
    edited = cli("front-page", "edit", "--name=Autumn", "--json", on=contest.arena).stdout
    assert json.loads(edited) == {"name": "Autumn", "about": "*News*"}
    expect(page.get_by_role("heading", name="Autumn")).to_be_visible()
    page.get_by_role("link", name="How to play").click()
    expect(page.locator(".brand")).to_have_text("Autumn")
    expect(page.get_by_role("img", name="The board")).to_have_count(2)
    with page.expect_download() as download:
        page.get_by_role("link", name="Python").click()
    assert download.value.suggested_filename == "python-bot.zip"


def test_an_arena_without_a_name_still_says_how_to_enter(web):
    text = web.get("/").text
    assert "Ratings · Fish Arena" in text and "Anyone can enter" in text


def test_registration_that_is_open_only_on_loopback_is_not_offered_to_remote_visitors(web):
    remote = {"x-forwarded-for": "192.0.2.1"}
    offers = ["Anyone can enter" in web.get("/", headers).text for headers in ({}, remote, {})]
    assert offers == [True, False, True]


@pytest.mark.parametrize("language", Language)
def test_a_starters_zip_holds_what_bot_new_writes(web, language, tmp_path):
    assert f'href="/starters/{language}.zip"' in web.get("/rules").text
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"{web.url}/starters/{language}.zip") as response:
        archive = zipfile.ZipFile(io.BytesIO(response.read()))
    assert {name: archive.read(name) for name in archive.namelist()} == {
        f"{language}-bot/{path}": (tmp_path / path).read_bytes()
        for path in write_project(tmp_path, language)
    }


def test_an_unknown_starter_is_not_found(web):
    assert web.get("/starters/cobol.zip").status == 404


@pytest.mark.long
def test_a_backup_carries_an_edit_into_an_arena_with_other_flags(contest, new_arena, new_web):
    contest.arena.call("arena", "UpdateFrontPage", UpdateFrontPageRequest(name="Edited"))
    copy = new_arena("--registration=closed", "--name=Other")
    copy.restore(contest.arena.backup())
    assert shown(copy) == shown(contest.arena) and "--name is not used" in copy.log()
    assert "The organiser registers the bots" in new_web(copy).get("/").text


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"name": "n" * 61}, "Shorten it to 60"),
        ({"name": "\x1b[2J"}, "control characters"),
        ({"name": "Fine", "about": "a" * 50_001}, "Shorten it to 50000"),
        ({"about": "a\n\0"}, "Line 2"),
    ],
)
def test_a_bad_edit_changes_nothing(arena, change, why):
    with pytest.raises(Invalid, match=why):
        arena.call("arena", "UpdateFrontPage", UpdateFrontPageRequest(**change))
    assert shown(arena) == ("", "")


def test_a_file_that_is_no_markdown_is_refused_before_the_arena_starts(cli, tmp_path):
    with zipfile.ZipFile(file := tmp_path / "about.docx", "w") as document:
        document.writestr("word/document.xml", "")
    assert "Save it as plain text" in cli("serve", f"--about={file}", status=1).stderr
    file.write_bytes(b"a" * 400_001)
    with pytest.raises(Invalid, match="is too long"):
        read_about(file)


def test_no_break_spaces_from_a_web_page_still_make_headings_and_lists():
    html = render_markdown("#\xa0Dates\n1.\xa0One\xa0day", "")
    assert "<h2>Dates</h2>" in html and "<li>One\xa0day</li>" in html


PIECES = [
    "<",
    ">",
    "[",
    "![",
    "](",
    ")",
    '"',
    "\n",
    "|",
    "|-:|",
    "# ",
    "`",
    " ",
    "a",
    "/",
    "&#x3a;",
]
PIECES += ["<img src=x onerror=y>", "javascript:", "![a](/b)", "[a](javascript:b)", "<a:b>"]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_no_text_gives_a_script_a_style_or_an_image(text):
    class Checker(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert re.fullmatch("p|a|h[2-6]|pre|code|blockquote|ul|li|br|t[a-z]+", tag)
            assert set(dict(attributes)) <= {"href", "title", "class"}
            assert not (dict(attributes).get("href") or "").startswith("javascript:")

    Checker().feed(render_markdown(text, ""))
