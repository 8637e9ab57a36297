"""The forecast of each seat's final fish, as a weighted sum of features of the position.

The arithmetic is in whole numbers until the last division, so every machine gets the same values.
"""

from collections.abc import Callable
from operator import mul
from typing import NamedTuple

from arena.rules.forecast_weights import WEIGHTS
from arena.rules.ice import around, cells_of, fish_masks, narrows, slid_to, spread, steps
from arena.rules.python_position import Position
from arena.rules.slides import NEXT_TO, mask

SCALE = 4000  # the weights are in hundredths of a fish, and the blend of the stages adds up to 40


class Features(NamedTuple):
    """What speaks for or against one seat.

    Ice is shared if several seats can reach it. A seat's near ice is the shared ice that it reaches
    in the fewest steps. A penguin is active if it touches shared ice.
    """

    own: int
    """The fish that only this seat can reach."""
    own_unattended: int
    """Those of its own fish that only its active penguins can reach."""
    dead_ends: int
    """The fish on its own and its near floes that have only one way in."""
    near_floes: int
    near_links: int
    """The pairs of near floes that touch, of which there are more on solid ice."""
    near_exposed: int
    """The near fish to which a rival can slide in one move."""
    near_remote: int
    """The near fish to which no rival can slide in two moves."""
    near_guarded: int
    """The near fish that rivals can reach only by passing one of the seat's penguins."""
    in_line: int
    """The shared fish to which it can slide in one move, and no rival can."""
    allotted: int
    """The fish that it gets if each penguin takes one sheet of its own and its near ice."""
    allotted_evenly: int
    """The same, counting at most six fish for each penguin."""
    active: int
    """Its active penguins. The next four count those of them in a certain plight."""
    one_exit: int
    two_exits: int
    cornered: int
    """A rival can slide onto the penguin's only exit."""
    on_narrows: int
    """The ice around the penguin may fall apart when it leaves."""
    on_turn: int
    unplaced: int


def forecast(position: Position) -> tuple[float, ...]:
    """Return an estimate of each seat's fish at the end of the game, if all play well."""
    if position.is_over:
        return tuple(float(player.fish) for player in position.players)
    blend, rows = features(position)
    playing = sum(not player.forfeited for player in position.players)
    weights = [sum(map(mul, blend, stages)) for stages in WEIGHTS[max(2, min(playing, 4))]]
    return tuple(
        (player.fish + sum(position.floes[cell] for cell in player.penguins))
        + sum(map(mul, weights, row)) / SCALE
        for player, row in zip(position.players, rows, strict=True)
    )


def features(position: Position) -> tuple[tuple[int, int, int], list[Features]]:
    """Return how much each stage's weights count in the position, and each seat's features.

    The three stages have 0, 20 and 60 shared floes.
    """
    free, players = position._free, position.players
    twos, threes = fish_masks(position.floes)

    def fish(ice: int) -> int:
        return ice.bit_count() + (ice & twos).bit_count() + (ice & threes).bit_count()

    herds = [0 if player.forfeited else mask(player.penguins) for player in players]
    unplaced = [0 if player.forfeited else player.unplaced for player in players]
    reaches = [free if unplaced[s] else spread(herd, free) & free for s, herd in enumerate(herds)]
    shared = _overlap(reaches)
    in_one = [slid_to(herd, shared) for herd in herds]
    in_two = [ice | slid_to(ice, shared) for ice in in_one]
    rows = []
    for seat, (herd, near) in enumerate(zip(herds, _near_ice(herds, shared), strict=True)):
        own, active = reaches[seat] & ~shared, herd & around(shared)
        threatened, unguarded = _of_rivals(in_one, seat), shared & ~around(herd)
        exits = [NEXT_TO[penguin] & free for penguin in cells_of(active)]
        allotted = _allot(herd, own | near, fish)
        row = Features(
            own=fish(own),
            own_unattended=fish(own & ~spread(herd & ~active, own)),
            dead_ends=fish((own | near) & ~_overlap(steps(free | herd))),
            near_floes=near.bit_count(),
            near_links=sum((moved & near).bit_count() for moved in steps(near)[:3]),
            near_exposed=fish(near & threatened),
            near_remote=fish(near & ~_of_rivals(in_two, seat)),
            near_guarded=fish(near & unguarded & ~spread(_of_rivals(herds, seat), unguarded)),
            in_line=fish(in_one[seat] & ~threatened),
            allotted=sum(allotted),
            allotted_evenly=sum(min(each, 6) for each in allotted),
            active=len(exits),
            one_exit=sum(ice.bit_count() == 1 for ice in exits),
            two_exits=sum(ice.bit_count() == 2 for ice in exits),
            cornered=sum(ice.bit_count() == 1 and ice & threatened != 0 for ice in exits),
            on_narrows=(active & narrows(free | herd)).bit_count(),
            on_turn=seat == position.seat and active != 0,
            unplaced=unplaced[seat],
        )
        rows.append(row)
    late, early = 2 * max(0, 20 - shared.bit_count()), max(0, shared.bit_count() - 20)
    return (late, 40 - late - early, early), rows


def _near_ice(herds: list[int], ice: int) -> list[int]:
    """Return for each herd the part of the ice that it reaches in fewer steps than any other."""
    near, fronts = [0] * len(herds), herds
    while any(fronts := [around(front) & ice for front in fronts]):
        level = _overlap(fronts)
        for seat, front in enumerate(fronts):
            near[seat] |= front & ~level
            ice &= ~front
    return near


def _allot(herd: int, ice: int, fish: Callable[[int], int]) -> list[int]:
    """Give each penguin the richest sheet beside it that is left, and return the sheets' fish."""
    allotted = []
    for penguin in cells_of(herd):
        richest, exits = 0, NEXT_TO[penguin] & ice
        while exits:
            sheet = spread(exits & -exits, ice)
            exits &= ~sheet
            if fish(sheet) > fish(richest):
                richest = sheet
        ice ^= richest
        allotted.append(fish(richest))
    return allotted


def _overlap(areas: list[int]) -> int:
    """Return the cells that are in at least two of the areas."""
    once = twice = 0
    for area in areas:
        twice |= once & area
        once |= area
    return twice


def _of_rivals(areas: list[int], seat: int) -> int:
    """Return the cells that are in the area of any other seat."""
    union = 0
    for area in areas[:seat] + areas[seat + 1 :]:
        union |= area
    return union
