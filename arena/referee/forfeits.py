"""Why a seat forfeited, in words that its bot's author can act on."""

from typing import NamedTuple

from arena.common.records import no_show
from arena.rules.notation import Action
from arena.v1.game_pb2 import ENDING_DISCONNECT, ENDING_ILLEGAL, ENDING_NO_SHOW, Ending, SeatResult

# The action, the note, the milliseconds charged, those credited for the arena's own delay, and why
# there was no reply in time, if there was none.
Answer = tuple[int | None, str, int, int, "Ending.ValueType | None"]


class Limits(NamedTuple):
    move_ms: int
    bank_ms: int
    grace_ms: int


def forfeit(ply: int, answer: Answer, objection: str, limits: Limits) -> SeatResult:
    action, note, charged_ms, credited_ms, fault = answer
    if fault == ENDING_NO_SHOW:
        return no_show()
    if fault:
        why = _late(fault == ENDING_DISCONNECT, charged_ms, credited_ms, limits)
    elif action is None:
        why = "its reply held no action." + (f" Its note: {note}" if note else "")
    else:
        why = f"it sent {Action(action)} (action {action}), which is illegal: {objection}."
    return SeatResult(ending=fault or ENDING_ILLEGAL, explanation=f"At ply {ply} {why}")


def _late(gone: bool, charged_ms: int, credited_ms: int, limits: Limits) -> str:
    move_ms, bank_ms, grace_ms = limits
    bank = f" ({bank_ms} ms of it from the bank)" if bank_ms else ""
    return (
        f"{'it had no stream when its time ran out' if gone else 'it did not answer in time'}. "
        f"The limit was {move_ms + bank_ms} ms{bank} plus {grace_ms} ms of grace. "
        f"The referee measured {charged_ms + credited_ms} ms "
        f"and credited {credited_ms} ms of that for the arena's own delay."
    )
