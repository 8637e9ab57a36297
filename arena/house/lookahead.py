"""house-deep's search: alpha-beta over the ice that is still fought for.

All its opponents count as one, who answers each move with the best of all their moves. At a table
of two that is the game itself. Sets of cells are bit masks.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator

from arena.rules.ice import around, cells_of, fish_masks, landings, pastures, spread
from arena.rules.notation import Action
from arena.rules.position import Position
from arena.rules.slides import mask

# What a fish that is not yet caught is worth to a side.
NEARER = 0.6  # if that side would get there first
ALONE = 0.3  # on top of that, if the other cannot get there at all

Move = tuple[int, int]  # the bits of its source and its target; a placement has no source
_WAIT = 0, 0  # a move on ice that is not fought for


class OutOfTime(Exception):
    pass


class Search:
    """Values are in fish, for the side that is to move."""

    def __init__(self, position: Position, out_of_time: Callable[[], bool]) -> None:
        me = position.players[position.seat]
        others = [p for s, p in enumerate(position.players) if s != position.seat]
        others = [player for player in others if not player.forfeited]
        self._free = free = position._free
        self._mine = mask(me.penguins)
        self._theirs = mask(cell for player in others for cell in player.penguins)
        self._placements = me.unplaced + max(player.unplaced for player in others)
        self._twos, self._threes = fish_masks(position.floes)
        self.disputed = free
        if not me.unplaced:
            self.disputed &= spread(self._mine, free) & spread(self._theirs, free)
        herds = [herd for _, herd in pastures(free, self._mine | self._theirs)]
        self._can_wait = [
            not me.unplaced and any(not herd & rivals for herd in herds)
            for rivals in (self._theirs, self._mine)
        ]
        self._weights = 1, 1 / len(others)
        self._out_of_time = out_of_time
        self._refutations: defaultdict[Move, int] = defaultdict(int)
        self._cut_short = False

    def improve(self, actions: list[Action]) -> Iterator[Action]:
        """The best action so far, from ever deeper searches. Raises OutOfTime."""
        for depth in range(1, 2 * self.disputed.bit_count() + 2):  # or both could wait for ever
            values, best, self._cut_short = {}, -math.inf, False
            for action in actions:
                source, target = (not action.is_placement) << action.source, 1 << action.target
                gain = self._fish(target) * (1 if target & self.disputed else NEARER + ALONE)
                after = self._free ^ target, self._theirs, self._mine ^ source ^ target
                values[action] = gain - self._value(*after, 1, depth, -math.inf, gain - best)
                if values[action] > best + 1e-9:
                    best = values[action]
                    yield (leader := action)
            if not self._cut_short:
                return
            actions = sorted(actions, key=lambda action: (action != leader, -values[action]))

    def _value(
        self, free: int, movers: int, others: int, ply: int, depth: int, alpha: float, beta: float
    ) -> float:
        side = ply % 2
        if self._out_of_time():
            raise OutOfTime
        placing = ply < self._placements
        if not (placing or around(movers | others) & free & self.disputed):
            return self._territory(free, movers, others, side)
        if ply == depth:
            self._cut_short = True
            return self._territory(free, movers, others, side)
        best = -math.inf
        for move in self._moves(free, movers, side, placing):
            source, target = move
            gain = self._fish(target) * self._weights[side]
            after = free ^ target, others, movers ^ source ^ target
            floor = max(alpha, best)
            best = max(best, gain - self._value(*after, ply + 1, depth, gain - beta, gain - floor))
            if best >= beta:
                self._refutations[move] += (depth - ply) ** 2
                break
        return best

    def _moves(self, free: int, movers: int, side: int, placing: bool) -> list[Move]:
        """Those that have refuted others come first, and then those that take most."""
        if placing:
            moves = [(0, 1 << cell) for cell in cells_of(free & ~self._twos)]
        else:
            ice = free & self.disputed
            moves = [(1 << s, 1 << target) for s in cells_of(movers) for target in landings(s, ice)]
        if self._can_wait[side] or not moves:
            moves.append(_WAIT)
        return sorted(moves, key=lambda move: -4 * self._refutations[move] - self._fish(move[1]))

    def _territory(self, free: int, movers: int, others: int, side: int) -> float:
        """Both sides spread a step at a time, and each counts the ice that it reaches first."""
        ours, theirs = around(movers) & free, around(others) & free
        first = second = 0
        while True:
            first |= ours & ~theirs
            second |= theirs & ~ours
            wider = (ours | around(ours) & free), (theirs | around(theirs) & free)
            if wider == (ours, theirs):
                break
            ours, theirs = wider
        fish, weights = self._fish, self._weights
        plus = NEARER * fish(first) + ALONE * fish(ours & ~theirs)
        minus = NEARER * fish(second) + ALONE * fish(theirs & ~ours)
        return plus * weights[side] - minus * weights[1 - side]

    def _fish(self, ice: int) -> int:
        return ice.bit_count() + (ice & self._twos).bit_count() + (ice & self._threes).bit_count()
