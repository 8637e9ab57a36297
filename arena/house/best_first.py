"""house-master's search: a tree that grows along its most promising line, for 2 to 4 players.

Each step walks down from the root, and at each node takes the child that is best for the seat on
turn, with a bonus for having been tried less often. It then looks one action further, and carries
the best child's value back up. The values are leads, in fish, with one for each seat.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress

from fishbot import Action, Position, forecast, regions, solve, territory

EXPLORATION = 1.5  # fish: how much worse an untried action may look, and still be tried
CAUTION = 0.75  # fish: how much less an untried action's lead counts in the final choice
INERTIA = 0.7  # at tables of 3 and 4: the share of a node's leads that a visit leaves as it was
SOLVABLE = 24  # fish: a seat's own ice is solved within the search if it has no more
# Work is counted in forecasts. These many take about as long as a visit, and as solving such ice.
VISIT_WORK, SOLVING_WORK = 5, 25
BATCH = 16  # forecasts between two looks at the clock, which as pure Python take about 2 ms


class OutOfTime(Exception):
    """The search must stop."""


class Node:
    """A position in the tree, with the action that led to it."""

    __slots__ = "action", "children", "doubt", "is_final", "leads", "position", "untried", "visits"

    def __init__(self, position: Position, action: Action) -> None:
        self.position, self.action = position, action
        self.leads = leads(forecast(position))
        self.visits = 0
        self.doubt = 1.0
        """How uncertain the leads still are. It falls with every visit."""
        self.children: list[Node] = []
        self.untried: list[Action] = []
        """The actions that have no child yet, with the most promising last."""
        self.is_final = position.is_over
        """Whether more search would not change the leads."""


class Search:
    """A search for the best of some actions. Without a clock, it always takes the same course."""

    def __init__(
        self,
        position: Position,
        actions: Sequence[Action],
        seconds_left: Callable[[], float] = lambda: math.inf,
        solving_ms: float = math.inf,
    ) -> None:
        self._root, self._actions = Node(position, actions[0]), actions
        self._seconds_left, self._solving_ms = seconds_left, solving_ms
        self._work = 0

    def run(self, work: float = math.inf) -> Node:
        """Search for as long as the clock allows and `work` forecasts take. Return the best child.

        If time is too short to look at every action, the first ones are preferred.
        """
        root, position = self._root, self._root.position
        with suppress(OutOfTime):
            for action in self._actions:
                root.children.append(Node(position.play(action), action))
                self._check_time()
            while not root.is_final and self._work < work:
                self._visit(root)

        def sure_lead(child: Node) -> float:
            return child.leads[position.seat] - (0 if child.is_final else CAUTION * child.doubt)

        return max(root.children, key=sure_lead)

    def _visit(self, node: Node) -> None:
        node.visits += 1
        node.doubt = 1 / math.sqrt(node.visits + 1)
        self._work += VISIT_WORK
        seat, children = node.position.seat, node.children
        if children:
            # The fourth root grows slowly, and unlike a logarithm is the same on every machine.
            bonus = EXPLORATION * math.sqrt(math.sqrt(node.visits))
            unsettled = [child for child in children if not child.is_final]
            if outlooks := [child.leads[seat] + bonus * child.doubt for child in unsettled]:
                self._visit(unsettled[outlooks.index(max(outlooks))])
        elif shared := shared_ice(node.position):
            node.untried = self._ranked_actions(node.position, shared)
        else:
            node.leads, node.is_final = self._solved(node), True
            return
        # One child is always kept waiting for its first visit.
        if node.untried and (not children or children[-1].visits or children[-1].is_final):
            action = node.untried.pop()
            children.append(Node(node.position.play(action), action))
        best = max(children, key=lambda child: child.leads[seat]).leads
        node.is_final = not node.untried and all(child.is_final for child in children)
        if len(best) > 2 and not node.is_final:
            # A choice that is close for one rival can swing a third seat's lead by many fish.
            best = [new + INERTIA * (old - new) for old, new in zip(node.leads, best, strict=True)]
        node.leads = best

    def _ranked_actions(self, position: Position, shared: set[int]) -> list[Action]:
        """Return the actions onto shared ice and the best other one, from worst to best."""
        seat, seats, actions = position.seat, len(position.players), position.legal_actions
        fighting, waiting = [], []
        for start in range(0, len(actions), BATCH):
            self._check_time()
            for action in actions[start : start + BATCH]:
                fish = forecast(position.play(action))
                rated = seats * fish[seat] - sum(fish), action
                if action % 100 in shared:  # this is `action.target`, but quicker
                    fighting.append(rated)
                else:
                    waiting.append(rated)
        self._work += len(actions)
        return [action for _, action in sorted(fighting + sorted(waiting)[-1:])]

    def _solved(self, node: Node) -> list[float]:
        """Return the leads at the end of a game in which no ice is shared any more."""
        fish = list(forecast(node.position))
        for seat, (caught, own, _) in enumerate(territory(node.position)):
            if own <= SOLVABLE:
                self._work += SOLVING_WORK
                ms = min(self._solving_ms, 1000 * self._seconds_left())
                fish[seat] = caught + solve(node.position, seat, ms).fish
        self._check_time()
        return leads(fish)

    def _check_time(self) -> None:
        if self._seconds_left() < 0:
            raise OutOfTime


def leads(fish: Sequence[float]) -> list[float]:
    """Return by how many fish each seat is ahead of the mean of the others."""
    total, others = sum(fish), len(fish) - 1
    return [own - (total - own) / others for own in fish]


def shared_ice(position: Position) -> set[int]:
    """Return the cells that more than one seat can still reach."""
    return set().union(*(region.cells for region in regions(position) if len(region.seats) > 1))
