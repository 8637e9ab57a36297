"""The JSON shape of a game's review."""

from typing import Any

from arena.review.own_ice import OwnIceReview
from arena.rules.board import cell_name
from arena.rules.record import Record


def review_json(played: Record, found: OwnIceReview) -> dict[str, Any]:
    """Return a review as JSON values: each seat's losses, the regions and the moves remarked on."""
    return {
        "id": played.id,
        "seats": [
            {
                "seat": seat,
                "bot": played.bots[seat],
                "fish": played.fish[seat],
                "rank": played.ranks[seat],
                "gave_up": sum(mistake.lost for mistake in found.mistakes if mistake.seat == seat),
            }
            for seat in range(played.players)
        ],
        "regions": [
            {
                "ply": claim.ply,
                "seat": claim.seat,
                "cells": list(map(cell_name, claim.cells)),
                "fish": claim.fish,
                "possible": claim.possible,
                "taken": claim.taken,
            }
            for claim in found.claims
        ],
        "mistakes": [
            {
                "ply": mistake.ply,
                "seat": mistake.seat,
                "action": str(mistake.action),
                "lost": mistake.lost,
                "better": str(mistake.better),
                "sentence": mistake.sentence,
            }
            for mistake in found.mistakes
        ],
        "unsolved": [
            {"ply": m.ply, "seat": m.seat, "action": str(m.action), "sentence": m.sentence}
            for m in found.unsolved
        ],
    }
