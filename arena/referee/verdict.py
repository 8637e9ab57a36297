"""Why a seat forfeited, in words that its bot's author can act on."""

from typing import NamedTuple

from arena.records import no_show
from arena.referee.seat import Answer
from arena.rules.notation import Action
from arena.rules.position import Position
from arena.v1.game_pb2 import ENDING_DISCONNECT, ENDING_ILLEGAL, ENDING_NO_SHOW, SeatResult


class Limits(NamedTuple):
    move_ms: int
    bank_ms: int
    grace_ms: int


def forfeit(position: Position, ply: int, answer: Answer, limits: Limits) -> SeatResult:
    if answer.fault == ENDING_NO_SHOW:
        return no_show()
    why = _late(answer, limits) if answer.fault else _illegal(position, answer)
    return SeatResult(ending=answer.fault or ENDING_ILLEGAL, explanation=f"At ply {ply} {why}")


def _late(answer: Answer, limits: Limits) -> str:
    move_ms, bank_ms, grace_ms = limits
    gone = answer.fault == ENDING_DISCONNECT
    bank = f" ({bank_ms} ms of it from the bank)" if bank_ms else ""
    return (
        f"{'it had no stream when its time ran out' if gone else 'it did not answer in time'}. "
        f"The limit was {move_ms + bank_ms} ms{bank} plus {grace_ms} ms of grace. "
        f"The referee measured {answer.ms + answer.credited_ms} ms "
        f"and credited {answer.credited_ms} ms of that for the arena's own delay."
    )


def _illegal(position: Position, answer: Answer) -> str:
    if answer.action is None:
        return "its reply held no action." + (f" Its note: {answer.note}" if answer.note else "")
    why = position.objection(answer.action)
    return f"it sent {Action(answer.action)} (action {answer.action}), which is illegal: {why}."
