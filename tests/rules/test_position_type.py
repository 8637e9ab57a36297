"""What authors can do with a Position because the first release made it a dataclass."""

import copy
import dataclasses
import inspect
import os
import pickle
import subprocess
import sys
from dataclasses import dataclass

import pytest

from arena.rules.board import deal
from fishbot import Action, IllegalAction, Player, Position, regions, solve

FLOES = bytes([1] * 3 + [0] * 57)
PLAYERS = Player((0,)), Player((2,), fish=3, floes=1)
PICKLED_BY_THE_RELEASE = bytes.fromhex(
    "80049503010000000000008c146172656e612e72756c65732e706f736974696f6e948c08506f736974696f6e949394"
    "2981944e7d94288c05666c6f657394433c010101000000000000000000000000000000000000000000000000000000"
    "000000000000000000000000000000000000000000000000000000000000948c07706c61796572739468008c06506c"
    "61796572949394284b0085944b004b004b0089749481946809284b0285944b004b034b01897494819486948c047365"
    "6174944b018c0769735f6f76657294898c055f66726565944b028c065f6c6567616c948c146172656e612e72756c65"
    "732e6e6f746174696f6e948c06416374696f6e9493944bc9859481948594758694622e"
)


@pytest.fixture
def position():
    return Position.of(FLOES, PLAYERS, 1)


class Annotated(Position):
    def lead(self):
        return self.players[1].fish - self.players[0].fish


@dataclass(slots=True)
class Node(Position):
    visits: int = 0


def test_it_is_a_value(position):
    same = Position(floes=FLOES, players=PLAYERS, seat=1, is_over=False, _free=2)
    assert position == same and not position != same  # noqa: SIM202
    assert position != Position.of(FLOES, PLAYERS, 0)
    assert position != (FLOES, PLAYERS, 1, False)
    assert hash(position) == hash(same) == hash((FLOES, PLAYERS, 1, False))
    assert repr(position) == f"Position(floes={FLOES}, players={PLAYERS}, seat=1, is_over=False)"
    assert repr(Position) == "<class 'arena.rules.position.Position'>"
    assert position.legal_actions is position.legal_actions
    assert [type(action) for action in position.legal_actions] == [Action]
    with pytest.raises(TypeError, match="not supported between instances of 'Position' and"):
        sorted([position, same])
    with pytest.raises(AttributeError, match=r"^'Position' object has no attribute 'score'"):
        position.score = 1


def test_it_is_a_dataclass(position):
    assert dataclasses.astuple(position) == (FLOES, PLAYERS, 1, False, 2, None)
    assert dataclasses.asdict(position)["players"] == PLAYERS
    assert dataclasses.replace(position, seat=0) == Position.of(FLOES, PLAYERS, 0)
    match position:
        case Position(floes, [_, Player(fish=fish)], 1, is_over=False):
            assert (floes, fish) == (FLOES, 3)
        case _:
            pytest.fail("The pattern did not match.")


def test_a_copy_can_be_changed_alone(position):
    for make in copy.copy, copy.deepcopy:
        other = make(position)
        assert other == position and other is not position
        other.seat = 0
        assert (other.seat, position.seat) == (0, 1)
        assert {other} == {Position.of(FLOES, PLAYERS, 0)}
        assert other.play(1).players[0] == Player((1,), fish=2, floes=2)


def test_subclasses_keep_their_own_fields_and_play_into_plain_positions(position):
    fields = dataclasses.astuple(position)
    annotated, node = Annotated(*fields), Node(*fields, visits=7)
    annotated.note = "good"
    assert annotated != position and repr(annotated).startswith("Annotated(floes=")
    for make in copy.copy, lambda each: pickle.loads(pickle.dumps(each)):
        assert (make(annotated).note, make(annotated).lead(), make(node).visits) == ("good", 3, 7)
        assert make(annotated).play(201) == make(node).play(201) == position.play(201)
    assert type(Annotated.start(deal(0, 0), 2)) is Position


def test_authors_can_add_methods_and_read_signatures(position, monkeypatch):
    monkeypatch.setattr(Position, "mover", lambda self: self.players[self.seat], raising=False)
    assert position.play(action=201).mover().fish == 1
    assert list(inspect.signature(position.play).parameters) == ["action"]
    assert list(inspect.signature(Position.of).parameters) == ["floes", "players", "seat"]


def test_a_pickle_of_the_release_opens(position):
    opened = pickle.loads(PICKLED_BY_THE_RELEASE)
    assert opened == position and opened.legal_actions == (201,)
    assert opened.play(201) == position.play(201)


@pytest.mark.parametrize("pure", ["0", "1"])
def test_pickles_pass_between_the_cores(position, pure):
    values = position, regions(position), solve(position, 0), IllegalAction("no")
    echo = "import pickle, sys; pickle.dump(pickle.load(sys.stdin.buffer), sys.stdout.buffer)"
    answer = subprocess.check_output(
        [sys.executable, "-c", echo],
        input=pickle.dumps(values),
        env=os.environ | {"ARENA_PURE_PYTHON": pure},
    )
    echoed = pickle.loads(answer)
    assert repr(echoed) == repr(values) and echoed[:3] == values[:3]


def test_functions_can_be_sent_to_a_pool_of_processes(position):
    sent = position.play, Position.play, Position.start, regions
    bound, play, start, find_regions = pickle.loads(pickle.dumps(sent))
    assert bound(201) == play(position, 201) == position.play(201)
    assert start(FLOES, 2) == Position.start(FLOES, 2)
    assert find_regions(position) == regions(position)
