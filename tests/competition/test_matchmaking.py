"""Whose turn it is on a ladder, whatever the results. tests/ladder has the seeded simulation."""

from collections import Counter
from dataclasses import replace
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from arena.competition.matchmaking import (
    HEAD_START,
    Contender,
    Matchmaker,
    most_games,
    needing_games,
)


def contender(bot, **known):
    usual = {"elo": 1500, "error": 50, "provisional": False, "ladder_games": 50, "is_new": False}
    return Contender(bot, **{"author": bot} | usual | known)


def turns(waiting, tables):
    matchmaker = Matchmaker(Random(1))
    return [matchmaker.next_up(waiting) for _ in range(tables)]


contenders = st.lists(
    st.tuples(st.sampled_from("abcde"), st.floats(30, 784), st.booleans()), min_size=1, max_size=8
).map(
    lambda rows: [
        contender(f"bot{n}", author=author, error=error, is_new=is_new)
        for n, (author, error, is_new) in enumerate(rows)
    ]
)


@given(contenders)
def test_no_author_gets_far_ahead_of_an_even_share_however_many_bots_and_versions(waiting):
    shares = Counter(each.author for each in turns(waiting, 1000))
    even = 1000 / len({each.author for each in waiting})
    assert max(shares.values()) <= even + 2 * HEAD_START + 1


@given(contenders)
def test_no_bot_waits_long_behind_less_certain_ones(waiting):
    waiting = [replace(each, author=each.bot) for each in waiting]
    chosen, longest = turns(waiting, 300), 5 * len(waiting)
    for start in range(len(chosen) - longest):
        assert set(chosen[start : start + longest]) == set(waiting)


def test_a_new_version_goes_first_even_when_its_author_has_used_the_head_start():
    matchmaker, others = Matchmaker(Random(1)), [contender(f"other{n}") for n in range(200)]
    eager = contender("eager", error=300)
    had = [matchmaker.next_up([*others, eager]) for _ in range(200)].count(eager)
    assert HEAD_START <= had <= HEAD_START + 2
    assert matchmaker.next_up([*others, replace(eager, is_new=True)]).bot == "eager"


def test_neither_new_labels_nor_a_new_author_get_a_bot_more_than_its_share():
    matchmaker, others = Matchmaker(Random(1)), [contender(f"other{n}") for n in range(9)]
    asked = ([*others, contender("eager", author=str(n), is_new=True)] for n in range(1000))
    had = sum(bool(matchmaker.next_new(waiting)) for waiting in asked)
    assert 2 * HEAD_START <= had <= 2 * HEAD_START / 0.9 + 1


def test_opponents_are_distinct_near_and_seldom_hopeless():
    matchmaker, own = Matchmaker(Random(1)), contender("own")
    others = [contender(f"bot{n}", elo=1005 + 10 * n) for n in range(100)]
    tables = [matchmaker.opponents(own, others, 3) for _ in range(200)]
    assert all(len(set(table)) == 3 for table in tables)
    assert {each.elo for table in tables for each in table} == set(range(1405, 1600, 10))
    few = [contender("equal"), contender("hopeless", elo=700)]
    met = Counter(matchmaker.opponents(own, few, 1)[0].bot for _ in range(500))
    assert 0 < met["hopeless"] < 50


def test_a_version_needs_games_until_it_is_known_or_games_would_tell_nothing():
    field = [
        contender("known", error=30),
        contender("uncertain", error=31),
        contender("provisional", error=20, provisional=True),
        contender("never-certain", ladder_games=most_games(30)),
        contender("crashing", elo=800, error=200, ladder_games=100),
        contender("just-begun", elo=2200, error=200, ladder_games=99),
    ]
    needing = {each.bot for each in needing_games(field, 30)}
    assert needing == {"uncertain", "provisional", "just-begun"}
