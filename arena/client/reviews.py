"""Asking an arena for a game's review, and a review's JSON shape."""

from typing import Any

from arena.client.calls import Client
from arena.common.errors import Unavailable
from arena.review.game import KeyMove, Review
from arena.review.own_ice import OwnIceReview
from arena.rules.board import cell_name
from arena.rules.record import Record
from arena.v1.games_pb2 import ReviewGameRequest, ReviewGameResponse


def ask_for_review(client: Client, id: str) -> ReviewGameResponse:
    """Return the arena's answer about a game's review. An older arena's has only a reason."""
    try:
        return client.call(client.games.ReviewGame, ReviewGameRequest(id=id))
    except Unavailable as error:
        return ReviewGameResponse(reason=f"The arena gave no review. {error}")


def review_json(
    played: Record, found: OwnIceReview, whole: Review | None, why_missing: str
) -> dict[str, Any]:
    """Return a review as JSON values. Without `whole`, its key moves and evaluations are null."""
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
        "key_moves": whole and list(map(_key_move_json, whole.key_moves)),
        "evaluations": whole
        and [
            {"ply": ply, "shares": list(evaluation.shares), "proved": evaluation.proved}
            for ply, evaluation in enumerate(whole.evaluations)
        ],
        "why_missing": why_missing or None,
    }


def _key_move_json(move: KeyMove) -> dict[str, Any]:
    return {
        "ply": move.ply,
        "seat": move.seat,
        "action": str(move.action),
        "better": str(move.better),
        "loss": move.loss,
        "proved": move.proved,
        "sentence": move.sentence,
    }
