import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.rules import record
from arena.rules.board import CELLS, FISH, cell_name, deal, neighbours
from arena.rules.drawing import draw
from arena.rules.notation import ACTIONS, Action
from arena.rules.position import IllegalAction, Player, Position
from tests.samples import lines


def cell(name):
    return Action.parse(name).target


def test_every_sample_game_has_the_recorded_legal_counts_and_result():
    samples = lines("games.jsonl") + lines("forfeits.jsonl")
    assert len(samples) == 138
    for sample in samples:
        game = record.from_json(sample)
        record.verify(game)
        for ply, position in zip(sample["plies"], record.positions(game), strict=False):
            assert len(position.legal_actions) == ply.get("legal", len(position.legal_actions))


def sequences(position, depth):
    if depth == 1:
        return len(position.legal_actions)
    return sum(sequences(position.play(action), depth - 1) for action in position.legal_actions)


@pytest.mark.parametrize("sample", lines("perft.jsonl"))
def test_action_sequences_are_as_many_as_counted_elsewhere(sample):
    position = Position.start([fish for row in sample["board"] for fish in row], sample["players"])
    for text in sample["prefix"]:
        position = position.play(Action.parse(text))
    assert [sequences(position, depth) for depth in (1, 2, 3)] == sample["nodes"]


@given(st.integers(0, 2**32), st.sampled_from([2, 3, 4]))
def test_any_game_keeps_its_fish_and_explains_every_illegal_action(seed, players):
    chance, position = random.Random(seed), Position.start(deal(seed, 0), players)
    while not position.is_over:
        assert sum(position.floes) + sum(p.fish for p in position.players) == sum(FISH)
        assert Position.of(position.floes, position.players, position.seat) == position
        source = chance.choice(position.players[position.seat].penguins or CELLS)
        for action in position.legal_actions:
            position.play(action)
        for code in (*(100 * source + c for c in CELLS), chance.randrange(-200, 10_000)):
            if code not in position.legal_actions:
                with pytest.raises(IllegalAction, match=r"[a-z]+ "):
                    position.play(code)
        forfeits = chance.random() < 0.01
        position = (
            position.forfeit() if forfeits else position.play(chance.choice(position.legal_actions))
        )
    under = sum(position.floes[c] for p in position.players for c in p.penguins)
    assert sum(position.floes) - under + sum(p.fish for p in position.players) == sum(FISH)
    assert min(position.ranks()) == 1


@pytest.mark.parametrize(
    ("action", "why"),
    [
        ("a1-d1", "c1 is water"),
        ("a1-b3", "a penguin is on a2"),
        ("a1-c2", "a1 and c2 are not on a straight line"),
        ("a2-b2", "it has no penguin on a2"),
        ("e5", "all its penguins are placed"),
    ],
)
def test_an_illegal_move_names_its_cause(action, why):
    floes = [0 if c == cell("c1") else 1 for c in CELLS]
    position = Position.of(floes, [Player((cell("a1"),)), Player((cell("a2"),))], 0)
    with pytest.raises(IllegalAction, match=why):
        position.play(Action.parse(action))


def test_ranks_go_by_fish_then_floes_and_forfeits_come_last():
    def ranks(*players):
        return Position.of(bytes(60), players, 0).ranks()

    level, fewer_floes = Player(fish=9, floes=5), Player(fish=9, floes=4)
    assert ranks(level, fewer_floes, level) == (1, 3, 1)
    rich, poor = Player(fish=50, forfeited=True), Player(fish=1, forfeited=True)
    assert ranks(rich, Player(), poor, level) == (3, 2, 3, 1)


def test_a2_touches_the_cells_that_the_rules_name():
    assert [cell_name(c) for c in neighbours(cell("a2"))] == ["a1", "b1", "b2", "a3", "b3"]


def test_a_seed_deals_the_same_boards_for_ever():
    assert (
        "".join(map(str, deal(1, 0)))
        == "111221221112123321122221121313121133111132111233211111232122"
    )
    assert sorted(deal(2**64 - 1, 7)) == list(FISH)
    assert len({deal(seed, number) for seed in range(10) for number in range(10)}) == 100


def test_notation_reads_back_in_any_case_and_spacing():
    for code, action in ACTIONS.items():
        assert Action.parse(f" {str(action).upper()}\n") == code
    assert f"{Action(1234)} {Action(1212)}" == "e2-e5 e2"


@given(st.text("abh128 -x9", max_size=8))
def test_notation_either_reads_or_says_how_to_write_it(text):
    try:
        assert str(Action.parse(text)) == text.replace(" ", "")
    except ValueError as error:
        assert "c3-f3" in str(error)


def test_a_drawing_shows_fish_water_and_penguins():
    position = Position.of([2, 0, *[1] * 58], [Player((0,), fish=3, floes=1), Player((8,))], 1)
    drawn = draw(position).splitlines()
    assert drawn[1:3] == ["1  [A]  .   1   1   1   1   1   1", "2    [B]  1   1   1   1   1   1"]
    assert drawn[-1] == "[B] seat 1: 0 fish on 0 floes, to move"
