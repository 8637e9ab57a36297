"""Conversions between a review and the protocol's GameReview, whose fields have the same names."""

from dataclasses import asdict

from arena.review.evaluation import Evaluation
from arena.review.game import KeyMove, Review
from arena.review.own_ice import Claim, Mistake, Unsolved
from arena.rules.ice import cells_of
from arena.rules.notation import Action
from arena.rules.record import Record, positions
from arena.rules.regions import own_ice
from arena.v1.games_pb2 import GameReview


def review_message(review: Review) -> GameReview:
    """Return a review as a message. It leaves out `own_ice`, which follows from the moves."""
    return GameReview(**{name: part for name, part in asdict(review).items() if name != "own_ice"})


def review_of(message: GameReview, record: Record) -> Review:
    """Return the review in a message, which must be about the game in `record`."""
    return Review(
        own_ice=tuple(
            tuple(tuple(cells_of(own_ice(position, seat))) for seat in range(record.players))
            for position in positions(record)
        ),
        claims=tuple(map(_claim, message.claims)),
        mistakes=tuple(
            Mistake(m.ply, m.seat, Action(m.action), m.lost, Action(m.better))
            for m in message.mistakes
        ),
        unsolved=tuple(
            Unsolved(m.ply, m.seat, Action(m.action), tuple(m.cells)) for m in message.unsolved
        ),
        evaluations=tuple(Evaluation(tuple(e.shares), e.proved) for e in message.evaluations),
        key_moves=tuple(
            KeyMove(m.ply, m.seat, Action(m.action), Action(m.better), m.loss, m.proved)
            for m in message.key_moves
        ),
    )


def _claim(claim: GameReview.Claim) -> Claim:
    possible = claim.possible if claim.HasField("possible") else None
    return Claim(claim.ply, claim.seat, tuple(claim.cells), claim.fish, possible, claim.taken)
