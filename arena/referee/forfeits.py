"""Explaining why a seat forfeited, in words that its bot's author can act on."""

from typing import NamedTuple

from arena.common.records import no_show
from arena.rules.notation import Action
from arena.v1.game_pb2 import ENDING_DISCONNECT, ENDING_ILLEGAL, ENDING_NO_SHOW, Ending, SeatResult


class Answer(NamedTuple):
    """What came of a turn: a seat's reply, or the reason why there was none in time."""

    action: int | None = None
    note: str = ""
    charged_ms: int = 0
    credited_ms: int = 0
    fault: "Ending.ValueType | None" = None


class Limits(NamedTuple):
    """The time that a seat had for one turn."""

    move_ms: int
    bank_ms: int
    grace_ms: int


def forfeit(ply: int, answer: Answer, objection: str, limits: Limits) -> SeatResult:
    """Return the result of a seat that forfeits with this answer, without its score.

    `objection` is what the rules have against the answer's action.
    """
    action, fault = answer.action, answer.fault
    if fault == ENDING_NO_SHOW:
        return no_show()
    if fault:
        why = _explain_lateness(answer, limits)
    elif action is None:
        why = "its reply held no action." + (f" Its note: {answer.note}" if answer.note else "")
    else:
        why = f"it sent {Action(action)} (action {action:d}), which is illegal: {objection}."
    return SeatResult(ending=fault or ENDING_ILLEGAL, explanation=f"At ply {ply} {why}")


def _explain_lateness(answer: Answer, limits: Limits) -> str:
    gone, credited_ms = answer.fault == ENDING_DISCONNECT, answer.credited_ms
    move_ms, bank_ms, grace_ms = limits
    bank = f" ({bank_ms} ms of it from the bank)" if bank_ms else ""
    return (
        f"{'it had no stream when its time ran out' if gone else 'it did not answer in time'}. "
        f"The limit was {move_ms + bank_ms} ms{bank} plus {grace_ms} ms of grace. "
        f"The referee measured {answer.charged_ms + credited_ms} ms "
        f"and credited {credited_ms} ms of that for the arena's own delay."
    )
