"""Games between functions in this process, with no arena and no referee's clock."""

import secrets
import time
from collections.abc import Iterable, Sequence
from importlib import import_module
from operator import index
from typing import Any

from arena import house
from arena.rules import board as boards
from arena.rules.notation import ACTIONS, Action, as_number
from arena.rules.position import PENGUINS, IllegalAction, Position
from arena.rules.record import Ply, Record
from fishbot.thinking import sendable_note
from fishbot.turn import Choose, Turn


def deal(seed: int | None = None, number: int = 0) -> bytes:
    """Return the fish on each of the 60 floes of a new board, a random one if there is no seed.

    It is board `number`, from 0, of a tournament or of `arena play` with that seed.
    """
    return boards.deal(secrets.randbits(63) if seed is None else index(seed), index(number))


def play_game(
    bots: Sequence[Choose | str], board: Iterable[Any] | None = None, *, move_time_ms: int = 1000
) -> Record:
    """Play one game between functions or house bots' names, in seat order, and return its record.

    The board is random unless it is given. A turn's time counts down from `move_time_ms`, but a
    late answer still counts. No bot forfeits: what it raises passes through, and an illegal action
    raises IllegalAction. Either error has a note with the position.
    """
    if isinstance(bots, str) or len(bots) not in PENGUINS:
        raise ValueError("play_game needs a list of 2 to 4 bots, one for each seat.")
    floes = deal() if board is None else boards.as_floes(board)
    if sorted(floes) != list(boards.FISH):
        raise ValueError("A board has 30 floes of one fish, 20 of two and 10 of three. Use deal().")
    functions, names = list(map(_function, bots)), tuple(map(_name, bots))
    id, position = f"local-{secrets.token_hex(6)}", Position.start(floes, len(bots))
    plies, unseen = list[Ply](), [list[Action]() for _ in bots]
    while not position.is_over:
        seat, started = position.seat, time.monotonic()
        turn = Turn.of(
            position, time_left_ms=move_time_ms, bots=names, game_id=id, recent_actions=unseen[seat]
        )
        try:
            action = _legal(functions[seat](turn), position)
        except Exception as error:
            where = f"{names[seat]} had seat {seat} at ply {len(plies) + 1}"
            error.add_note(f'{where}, in Position.parse("{position}")')
            raise
        ms = int(1000 * (time.monotonic() - started))
        plies.append(Ply(seat, action, ms=ms, note=sendable_note(turn.note or "")))
        position = position.play(action)
        for actions in unseen:
            actions.append(action)
        unseen[seat].clear()
    fish, taken = zip(*((player.fish, player.floes) for player in position.players), strict=True)
    return Record(floes, tuple(plies), fish, taken, position.ranks(), id, names)


def _function(bot: Choose | str) -> Choose:
    if callable(bot):
        return bot
    if not isinstance(bot, str) or bot not in house.BOTS:
        raise ValueError(f"{bot!r:.60} is not a function, nor one of {', '.join(house.BOTS)}.")
    choose: Choose = import_module(f"{house.__name__}.{house.BOTS[bot].stem}").choose
    return choose


def _name(bot: Choose | str) -> str:
    """Return a bot's name in records. Since many are called `choose`, those get their module's."""
    if isinstance(bot, str):
        return bot
    function = getattr(bot, "func", bot)  # of a `functools.partial`
    name: str = getattr(function, "__name__", type(function).__name__)
    return function.__module__ if name == "choose" and function.__module__ != "__main__" else name


def _legal(chosen: Any, position: Position) -> Action:
    """Return the action that a bot's answer stands for. Raises IllegalAction with the cause."""
    try:
        position.play(number := as_number(chosen))
    except IllegalAction as objection:
        raise IllegalAction(f"The bot returned {Action(number)}, but {objection}.") from None
    except (TypeError, ValueError):
        why = f"The bot returned {chosen!r:.60}, not one of turn.legal_actions."
        raise IllegalAction(why) from None
    return ACTIONS[number]
