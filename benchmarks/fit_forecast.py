"""Fits the weights of `forecast` to games of house-master's search against itself.

It prints a table for arena/rules/forecast_weights.py. The games are played with the weights that
are there now, so each round can improve on the last.
"""

import argparse
import random
from collections.abc import Iterator

import numpy
from numpy.typing import NDArray

from arena.house.best_first import Search, shared_ice
from arena.rules.python_forecast import SCALE, Features, features
from fishbot import Position, deal, forecast, solve, territory

Example = tuple[Position, NDArray[numpy.float64]]
RANDOM_MOVES = 0.08  # a search must also judge the positions that bad moves lead to
HINDSIGHT = 0.8  # how much of a position's label comes from the next one's, and not from its search
LEAD_FIRST = 0.85  # how much of the seats' mean is taken out, since leads matter more than totals


def labelled_game(players: int, work: int, chance: random.Random) -> Iterator[Example]:
    """Play until no ice is shared, and yield each position with the fish to forecast."""
    position, history = Position.start(deal(chance.getrandbits(40)), players), []
    while shared_ice(position):
        best = Search(position, position.legal_actions).run(work)
        searched = numpy.mean(forecast(position)) + numpy.array(best.leads) * (1 - 1 / players)
        strays = chance.random() < RANDOM_MOVES
        history.append((position, searched, strays))
        position = position.play(chance.choice(position.legal_actions) if strays else best.action)
    seats = enumerate(territory(position))
    label = numpy.array([each.caught + solve(position, seat).fish for seat, each in seats], float)
    if not position.is_over:
        yield position, label
    for position, searched, strays in reversed(history):
        label = searched if strays else HINDSIGHT * label + (1 - HINDSIGHT) * searched
        yield position, label


def fit(examples: list[Example]) -> list[tuple[int, ...]]:
    """Return for each feature its weights in the three stages, by least squares."""
    blends, rows = zip(*(features(position) for position, _ in examples), strict=True)
    inputs = numpy.einsum("psf,pb->psfb", numpy.array(rows, float), numpy.array(blends) / SCALE)
    wanted = numpy.array([label - [t.caught for t in territory(p)] for p, label in examples])
    inputs, wanted = (a - LEAD_FIRST * a.mean(axis=1, keepdims=True) for a in (inputs, wanted))
    inputs = inputs.reshape(wanted.size, -1)
    ridge = 0.001 * numpy.eye(inputs.shape[1])  # this keeps the weights of rare features small
    weights = numpy.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ wanted.ravel())
    return [tuple(map(round, stages)) for stages in weights.reshape(-1, 3)]


def main() -> None:
    """Play the games for each table size, and print the weights that fit them best."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1000, help="for each table size")
    parser.add_argument("--work", type=int, default=500, help="forecasts for each move")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance, columns = random.Random(options.seed), []
    for players in 2, 3, 4:
        games = (labelled_game(players, options.work, chance) for _ in range(options.games))
        columns.append(fit([example for game in games for example in game]))
    for name, *row in zip(Features._fields, *columns, strict=True):
        print(f'    "{name}": {tuple(row)},')


if __name__ == "__main__":
    main()
