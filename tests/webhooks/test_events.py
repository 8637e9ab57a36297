"""What an event says, and when a leader is worth one."""

import json
import re
from datetime import UTC, datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from arena.common.errors import Invalid
from arena.common.settings import Settings
from arena.store.webhooks import Leaders
from arena.v1.ratings_pb2 import Rating
from arena.v1.tournaments_pb2 import Tournament
from arena.webhooks import events
from arena.webhooks.leaders import announce

PIECES = (
    "@everyone",
    "<@U1>",
    "<!here>",
    "#general",
    "https://",
    "a",
    ".",
    "org",
    "\u200b",
    "\n",
    "[",
)


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
@example("[win](https://example.org) example.\u200borg mailto:a")
@example("_" * 5000)
def test_users_text_mentions_and_links_nobody(text):
    event = events.tournament_stalled(Tournament(id="1", title=text[:100], waiting_for=text), 900)
    body = json.loads(event.body("arena", datetime.now(UTC)))
    for shown in (body["text"], body["content"]):
        assert not re.search(r"[@<>#/\[`\n\u200b]|\.[A-Za-z]|:\w", shown)
        assert len(shown) <= 2000
    assert (body["allowed_mentions"], body["data"]["title"]) == ({"parse": []}, text[:100])


def test_ordinary_text_is_left_alone():
    assert events.inert("Año 2: the final (v1.2), at last!") == "Año 2: the final (v1.2), at last!"


def board(first, second, lead=1, **flags):
    return [
        Rating(bot=first, elo=1600 + lead, error=30, games=99, **flags),
        Rating(bot=second, elo=1600, error=30, games=99),
    ]


def test_two_leaders_who_swap_all_day_are_each_announced_once():
    leaders, swaps = Leaders(), [board("ada", "bob"), board("bob", "ada")]
    assert sum(announce(leaders, swaps[minute % 2], 60 * minute) for minute in range(1440)) == 2


def test_a_clear_lead_is_announced_again_after_a_quiet_time():
    leaders = Leaders("bob", {"ada": 0, "bob": 1000})
    clear = board("ada", "bob", lead=31)
    assert [announce(leaders, clear, time) for time in (1599, 1600, 9999)] == [False, True, False]


@pytest.mark.parametrize("flag", ["provisional", "isolated"])
def test_an_uncertain_leader_is_not_announced(flag):
    assert not announce(Leaders(), board("ada", "bob", lead=500, **{flag: True}), 0)


@pytest.mark.parametrize(
    "settings",
    [
        {"webhook": "hooks.example.org/hush"},
        {"webhook": "file:///hush"},
        {"webhook": "https://me:hush@example.org/"},
        {"webhook": "https://example.org:hush/"},
        {"webhook": "https://example.org/hush hush"},
        {"webhook": "https://example.org/", "webhook_secret": "whsec_hush"},
    ],
)
def test_a_bad_setting_is_refused_without_being_repeated(settings):
    with pytest.raises(Invalid, match="webhook") as refusal:
        Settings(**settings)
    assert "hush" not in str(refusal.value)
