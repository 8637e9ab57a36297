"""Estimates of each seat's chances, by house-master's search on a fixed budget of work."""

import math

from arena.house.best_first import Search, shared_ice
from arena.review.proofs import Shares
from arena.rules.notation import Action
from arena.rules.position import Position

# The lead in fish that gives a seat an 85% chance to stay ahead of another.
_SAFE_LEAD, _SAFE_LEAD_PER_SHARED_FLOE = 0.7, 0.08


def estimate(position: Position, work: int) -> tuple[Shares, Action]:
    """Return each seat's expected share of the points, and the best action. The game must go on."""
    best = Search(position, position.legal_actions).run(work)
    safe_lead = _SAFE_LEAD + _SAFE_LEAD_PER_SHARED_FLOE * len(shared_ice(position))
    out, others = [player.forfeited for player in position.players], len(position.players) - 1

    def chance(seat: int, rival: int) -> float:
        if out[seat] or out[rival]:
            return (1 + out[rival] - out[seat]) / 2
        lead = (best.leads[seat] - best.leads[rival]) * others / (others + 1)
        return (1 + lead / math.sqrt(lead * lead + safe_lead * safe_lead)) / 2

    seats = range(others + 1)
    shares = (sum(chance(seat, r) for r in seats if r != seat) / others for seat in seats)
    return tuple(round(share, 3) for share in shares), best.action
