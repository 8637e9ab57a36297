import random
from functools import cache

import pytest

from arena.rules.board import CELLS, NAMES, deal, neighbours
from arena.rules.position import Player, Position
from arena.rules.regions import regions
from arena.rules.solver import solve


def island(rng, size, penguins):
    """Seat 0 alone on a random patch of ice, which its penguins may cut in pieces."""
    cells = [rng.choice(CELLS)]
    while len(cells) < size + penguins:
        near = rng.choice(neighbours(rng.choice(cells)))
        crowded = sum(cell in cells for cell in neighbours(near)) > 1
        if near not in cells and not (crowded and rng.random() < 0.8):
            cells.append(near)
    floes = [rng.randint(1, 3) if cell in cells else 0 for cell in CELLS]
    return Position.of(floes, [Player(tuple(rng.sample(cells, penguins))), Player()], 0)


def brute_force(position):
    @cache
    def most(position):
        gains = (position.floes[a.target] + most(position.play(a)) for a in position.legal_actions)
        return max(gains, default=0)

    return most(position)


def eaten(position, actions):
    fish = 0
    for action in actions:
        fish, position = fish + position.floes[action.target], position.play(action)
    assert position.is_over
    return fish


def set_up(floes, *penguins):
    fish = [floes.get(name, 0) for name in NAMES]
    return Position.of(fish, [Player(tuple(map(NAMES.index, p.split()))) for p in penguins], 0)


@pytest.mark.parametrize(("size", "penguins"), [(6, 1), (11, 1), (8, 2), (7, 3), (6, 4)])
def test_the_solver_agrees_with_brute_force(size, penguins):
    rng = random.Random(size)
    for _ in range(30):
        position = island(rng, size, penguins)
        solution = solve(position, 0, ms=60_000)
        assert solution.exact
        assert solution.fish == eaten(position, solution.actions) == brute_force(position)


def test_without_time_it_gives_legal_moves_and_says_that_they_are_a_guess():
    position = island(random.Random(1), 40, 2)
    solution = solve(position, 0, ms=-1)
    assert not solution.exact
    assert solution.fish == eaten(position, solution.actions) > 0


def test_a_penguin_in_a_gap_owns_the_ice_behind_it():
    row = {"a1": 3, "b1": 2, "c1": 1, "d1": 3, "e1": 1, "g8": 2}
    position = set_up(row, "c1", "e1")
    found = [
        (sorted(NAMES[c] for c in r.cells), r.fish, r.seats, r.owner) for r in regions(position)
    ]
    assert found == [(["a1", "b1"], 5, {0}, 0), (["d1"], 3, {0, 1}, None), (["g8"], 2, set(), None)]
    assert (solve(position, 0).fish, solve(position, 1).actions) == (5, ())


def test_a_seat_that_has_forfeited_contests_nothing():
    position = set_up(dict.fromkeys(["a1", "b1", "c1", "g8"], 1), "a1", "c1", "g8")
    players = [p._replace(forfeited=seat == 1) for seat, p in enumerate(position.players)]
    assert [region.owner for region in regions(position)] == [None]
    assert [region.owner for region in regions(Position.of(position.floes, players, 0))] == [0]


def test_no_ice_is_owned_while_others_can_be_placed_on_it():
    position = Position.start(deal(0, 0), 2)
    assert [r.seats for r in regions(position.play(position.legal_actions[0]))] == [{0, 1}]
