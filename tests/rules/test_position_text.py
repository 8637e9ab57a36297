"""A position's line of text, its picture and its key."""

import random
from contextlib import suppress
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.rules import python_position
from arena.rules.board import NAMES, deal
from fishbot import Player, Position

ROWS = "1123..../1....../......../......./......../......./......../.....21"
LINE = f"{ROWS} 1 b1,a1:5:3 g8,-:0:0 :0:0:forfeited"


def course(seed, players):
    """Every position of a random game, in which a seat now and then forfeits."""
    chance, position = random.Random(seed), Position.start(deal(seed, 0), players)
    yield position
    while not position.is_over:
        forfeits, action = chance.random() < 0.02, chance.choice(position.legal_actions)
        yield (position := position.forfeit() if forfeits else position.play(action))


POSITIONS = [position for seed in range(18) for position in course(seed, 2 + seed % 3)]


def test_a_line_names_the_floes_the_seat_on_turn_and_the_players():
    floes = [1, 1, 2, 3, 0, 0, 0, 0, 1, *[0] * 49, 2, 1]
    players = Player((1, 0), fish=5, floes=3), Player((59,), 1), Player(forfeited=True)
    assert str(Position.of(floes, players, 1)) == LINE
    typed = f" {LINE.upper().replace('.', '0')}\r\n"
    assert Position.parse(LINE) == Position.parse(typed) == Position.of(floes, players, 1)


def test_every_position_reads_back_equal():
    for position in POSITIONS:
        read = Position.parse(str(position))
        assert read == position and read.legal_actions == position.legal_actions


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        (LINE, "", "needs the rows, the seat on turn and 2 to 4 players"),
        (LINE, LINE * 20, "at most 1,000 characters"),
        ("/.....21", "", "eight rows with / between, not 7"),
        ("1123", "1423", "row 1 must have 8 cells"),
        ("/1.", "/1", "row 2 must have 7 cells"),
        (" 1 ", " 3 ", "must be 0 to 2 or 'over', not '3'"),
        (" 1 ", " over ", "seat 0 can still act"),
        ("b1,a1:5:3", "b1,a1", "'b1,a1' is not a player"),
        ("g8", "h8", "'h8' is not a cell"),
        ("g8", "e1", "a penguin is on e1, which is water"),
        ("g8", "a1", "two penguins are on a1"),
        ("g8", "-,-,-,-", "at most 4 penguins, not 5"),
    ],
)
def test_a_wrong_line_names_its_fault(old, new, why):
    with pytest.raises(ValueError, match=why):
        Position.parse(LINE.replace(old, new))


@given(st.integers(0, len(LINE)), st.integers(0, 3), st.text("0123459abgh.,:/- ²\n", max_size=3))
def test_a_changed_line_is_refused_or_gives_a_position_that_reads_back(start, length, new):
    position = Position.parse(LINE)
    with suppress(ValueError):
        position = Position.parse(LINE[:start] + new + LINE[start + length :])
    assert Position.parse(str(position)) == position


def test_the_picture_shows_each_floe_with_its_penguin_and_each_catch():
    picture = ElementTree.fromstring(Position.parse(LINE)._repr_svg_())
    floes = {name.text: mark.text for _, mark, name in picture.findall("{*}g")}
    assert floes == {"a1": "A1", "b1": "A1", "c1": "2", "d1": "3", "a2": "1", "f8": "2", "g8": "B1"}
    assert picture.findall("{*}text")[1].text == "[B] seat 1: 0 fish on 0 floes, to place"


def test_the_same_placements_in_another_order_have_one_key():
    one = other = Position.start([1] * 60, 2)
    for first, second in zip(NAMES[:4], ["c1", "d1", "a1", "b1"], strict=True):
        one, other = one.play(first), other.play(second)
    assert one != other and one.key() == other.key()


def test_keys_differ_in_everything_but_the_order_of_penguins():
    changes = [("1123", "1122"), (" 1 ", " 0 "), (":5:", ":261:"), (":3 ", ":4 "), ("g8,-", "g8")]
    changes += [("b1,a1:5:3 g8", "b1,g8:5:3 a1"), (":forfeited", ""), (" :0:0:forfeited", "")]
    changed = [Position.parse(LINE.replace(*change)) for change in changes]
    different = {*POSITIONS, Position.parse(LINE), *changed}
    assert len({position.key() for position in different}) == len(different)


def test_both_cores_give_the_same_key():
    for position in POSITIONS:
        assert position.key() == python_position.Position.parse(str(position)).key()
