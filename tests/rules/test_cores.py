"""The compiled core beside the Python one, which is its reference."""

import random
from types import SimpleNamespace

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.rules import (
    forecast,
    position,
    python_forecast,
    python_position,
    python_regions,
    python_solver,
    regions,
    solver,
)
from arena.rules.board import CELLS, deal
from arena.rules.core import COMPILED
from arena.rules.position import Player
from arena.rules.slides import mask

pytestmark = pytest.mark.skipif(not COMPILED, reason="needs the compiled core")

CORES = (
    SimpleNamespace(
        Position=position.Position,
        ice=regions,
        forecast=forecast.forecast,
        solver_for=solver.solver_for,
    ),
    SimpleNamespace(
        Position=python_position.Position,
        ice=python_regions,
        forecast=python_forecast.forecast,
        solver_for=python_solver.solver_for,
    ),
)
FIELDS = "floes", "players", "seat", "is_over", "_free"
NUMBERS = -(2**63) - 1, -(2**31), -101, -1, 0, 1, 2, 4, 5, 59, 60, 63, 64, 255, 256, 5959, 6000
HUGE = 2**31 - 1, 2**32 + 101, 2**63, 2**64 + 101  # not for cells, since Python shifts by those
OTHERS = (
    None,
    True,
    1.0,
    "",
    "a1",
    "a1-b1",
    b"\1",
    (),
    [1],
    numpy.int8(40),
    numpy.uint64(2),
    Player(),
)
seeds = st.integers(0, 2**32)


def outcome(function, *args):
    """What a call returns, with its types, or what it raises."""
    try:
        return repr(function(*args))
    except Exception as error:
        return type(error), str(error)


def agree(twins, question):
    compiled, python = (outcome(question, *pair) for pair in zip(CORES, twins, strict=True))
    assert compiled == python


def compare(twins, chance):
    """Ask both positions everything, with sensible arguments and with others."""
    odd, cell = chance.choice(NUMBERS + HUGE + OTHERS), chance.choice(CELLS)
    seat, seed = chance.randrange(4), chance.randrange(-(2**65), 2**65)
    for question in (
        lambda _, p: (p, p._free, p.ranks()),
        lambda _, p: p.legal_actions,
        lambda _, p: hash(p),
        lambda _, p: p.forfeit(),
        lambda _, p: p.play(odd),
        lambda _, p: p.play(101 * cell),
        lambda _, p: p.play(100 * p.players[p.seat].penguins[0] + cell),
        lambda _, p: p.play(p.legal_actions[seed % len(p.legal_actions)]),
        lambda _, p: (p.is_free(cell), p.is_free(odd)),
        lambda core, p: core.ice.regions(p),
        lambda core, p: core.ice.territory(p),
        lambda core, p: core.forecast(p),
        lambda core, p: (core.ice.own_ice(p, seat), core.ice.own_ice(p, odd)),
        lambda core, p: core.Position.of(p.floes, p.players, seat) == p,
    ):
        agree(twins, question)
    if chance.random() < 0.1:
        agree(twins, lambda _, p: p.playouts(2, seed))


def random_game(chance):
    """Yield each position of a game, in both cores."""
    board, players = deal(chance.getrandbits(32), 0), chance.choice([2, 3, 4])
    twins = [core.Position.start(board, players) for core in CORES]
    yield twins
    while not twins[1].is_over:
        action = chance.choice(twins[1].legal_actions) if chance.random() > 0.02 else None
        yield (twins := [p.forfeit() if action is None else p.play(action) for p in twins])


def random_parts(chance):
    """Floes, players and a seat that no game need lead to."""
    water = chance.random()
    floes = [0 if chance.random() < water else chance.randint(1, 3) for _ in CELLS]
    cells, players = chance.sample(CELLS, 16), []
    for _ in range(chance.randint(2, 4)):
        penguins = tuple(cells.pop() for _ in range(chance.randint(0, 4)))
        for cell in penguins:
            floes[cell] = chance.randint(1, 3)
        unplaced = chance.choice([0, 0, 4 - len(penguins)])
        catch = chance.randrange(3), chance.randrange(3)
        players.append(Player(penguins, unplaced, *catch, chance.random() < 0.2))
    return floes, players, chance.randrange(len(players))


def malformed_parts(chance):
    floes, players, seat = random_parts(chance)
    odd, first = chance.choice(NUMBERS + OTHERS), players[0]
    match chance.randrange(9):
        case 0:
            floes[chance.choice([*first.penguins, 0])] = odd
        case 1:
            floes = (floes * 2)[: chance.choice([0, 8, 59, 61, 120])]
        case 2:
            players = (players * 5)[: chance.choice([0, 1, 5, 9])]
        case 3:
            players[0] = first._replace(penguins=(*first.penguins, odd))
        case 4:
            players[0] = first._replace(penguins=first.penguins + players[1].penguins)
        case 5:
            players[0] = first._replace(**{chance.choice(Player._fields): odd})
        case 6:
            players[0] = first._replace(fish=chance.choice(HUGE), unplaced=chance.choice([0, 257]))
        case 7:
            players[0] = chance.choice([odd, tuple(first), tuple.__new__(Player, first[:3])])
        case 8:
            seat = odd
    return floes, players, seat


@given(seeds)
def test_games_go_the_same_way(seed):
    chance = random.Random(seed)
    for twins in random_game(chance):
        compare(twins, chance)


@pytest.mark.parametrize("make", [random_parts, malformed_parts])
@given(seed=seeds)
def test_positions_that_are_set_up_behave_the_same(make, seed):
    chance = random.Random(seed)
    for parts in (make(chance) for _ in range(15)):
        agree([parts] * 2, lambda core, parts: core.Position.of(*parts))
        agree([parts] * 2, lambda core, parts: core.Position.start(parts[0], parts[2]))
        if isinstance(outcome(python_position.Position.of, *parts), str):
            compare([core.Position.of(*parts) for core in CORES], chance)


@given(seeds)
def test_positions_with_any_fields_behave_the_same(seed):
    chance = random.Random(seed)
    for _ in range(10):
        one, other = (python_position.Position.of(*random_parts(chance)) for _ in range(2))
        name = chance.choice(FIELDS)
        value = chance.choice([getattr(other, name), chance.choice(NUMBERS[4:] + OTHERS[:-3])])
        fields = {field: getattr(one, field) for field in FIELDS}
        compare([core.Position(**fields | {name: value}) for core in CORES], chance)
        twins = [core.Position(**fields) for core in CORES]
        for twin in twins:
            setattr(twin, name, value)
        compare(twins, chance)


def test_what_is_no_whole_position_is_refused_in_the_same_way():
    compare([core.Position.__new__(core.Position) for core in CORES], random.Random(0))
    for function in (
        regions.regions,
        regions.territory,
        forecast.forecast,
        solver.solver_for,
        position.Position.ranks,
    ):
        for value in None, bytes(400):
            with pytest.raises((AttributeError, TypeError)):
                function(value)


@pytest.mark.parametrize("core", CORES, ids=["compiled", "python"])
def test_a_position_that_holds_itself_does_not_overflow_the_stack(core):
    one, other = (core.Position.start(deal(0, 0), 2) for _ in range(2))
    one.floes, other.floes = one, other
    assert repr(one).startswith("Position(floes=...")
    for question in one.__hash__, lambda: one == other:
        with pytest.raises(RecursionError):
            question()


@pytest.mark.parametrize("players", [2, 3, 4])
def test_playouts_give_the_same_numbers(players):
    twins = [core.Position.start(deal(players, 0), players) for core in CORES]
    agree(twins, lambda _, p: p.playouts(50, seed=players))
    *_, late, _ = random_game(random.Random(players))
    agree(late, lambda _, p: p.playouts(4010, seed=0))


@given(seeds, st.sampled_from([0, 30, 400]), st.sampled_from([20, 10**6]))
def test_the_solvers_choose_the_same_moves_in_the_same_number_of_steps(seed, steps, memory):
    chance = random.Random(seed)
    parts = random_parts(chance)
    twins = chance.choice(
        [[core.Position.of(*parts) for core in CORES], chance.choice(list(random_game(chance)))]
    )

    def search(core, position):
        solver, found = core.solver_for(position), []
        for player in position.players:
            solver.steps, solver.memory = float(steps), memory
            moves, exact = solver.collect(position._free, mask(player.penguins))
            found.append((moves, exact, solver.catch(moves), solver.steps))
        return found

    assert search(CORES[0], twins[0]) == search(CORES[1], twins[1])
