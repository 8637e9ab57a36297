"""The options that say who plays a tournament and how, as flags and as the console's fields."""

from dataclasses import dataclass
from typing import Any

from arena.client.times import parse_deadline
from arena.common.errors import Invalid
from arena.common.settings import Millis, flag
from arena.tournament.formats import MOST_ROUNDS
from arena.v1 import tournaments_pb2 as pb
from arena.v1.game_pb2 import TimeControl

_MAX_COUNT = 10**9


def split_names(text: str) -> list[str]:
    """Return the names in a text that separates them with commas or spaces."""
    return text.replace(",", " ").split()


@dataclass(frozen=True, slots=True)
class GameOptions:
    """The flags that say how each game is played, which matches share with tournaments."""

    players: int = flag(2, "Seats at a table.", min=2, max=4)
    boards: int = flag(5, "Boards a table plays in every seat order.", min=1, max=_MAX_COUNT)
    move_time: Millis | None = flag(None, "Time for each move. Default: 1s.")
    bank: Millis = flag(Millis(0), "A reserve for each game, spent by longer moves.")
    seed: int | None = flag(None, "The same seed gives the same boards.", min=0, max=2**64 - 1)
    patience: Millis = flag(Millis(120_000), "How long to wait for an absent bot.")

    def __post_init__(self) -> None:
        if self.move_time == 0:
            raise Invalid("--move-time must be at least 1ms.")

    def tournament(self, **more: Any) -> pb.Tournament:
        """Return a tournament to request, with these options and the fields in `more`.

        The move time stays 0 if the server is to pick it from `finish_within_ms`.
        """
        move_ms = self.move_time or (0 if more.get("finish_within_ms") else 1000)
        return pb.Tournament(
            players=self.players,
            boards=self.boards,
            time_control=TimeControl(move_time_ms=move_ms, bank_ms=self.bank),
            seed=self.seed,
            patience_ms=self.patience,
            **more,
        )


@dataclass(frozen=True, slots=True)
class TournamentOptions:
    """The flags that say who enters a tournament, and its format and limits."""

    bots: str | None = flag(
        None,
        "The entrants, with commas between. Default: all that are hosted or were online in the "
        "last week, except house bots.",
        metavar="NAMES",
    )
    tag: str | None = flag(None, "Enter the bots that have this tag.", metavar="TAG")
    groups: int = flag(0, "Play in this many groups, seeded by rating.", min=0, max=1000)
    swiss: int | None = flag(
        None,
        "Play this many Swiss rounds, seeded by rating.",
        min=1,
        max=MOST_ROUNDS,
        metavar="ROUNDS",
    )
    playoff: int = flag(0, "Send this many on to a knockout.", min=0, max=256)
    extra_boards: int = flag(3, "The most boards added to a level knockout match.", min=0, max=20)
    gauntlet: str | None = flag(None, "Play only this bot against the others.", metavar="NAME")
    unrated: bool = flag(False, "Change no rating.")
    hidden: bool = flag(False, "Show it only to the staff until `arena tournament reveal`.")
    hosted_only: bool = flag(False, "Play only submitted versions and house bots.")
    versions_as_of: str | None = flag(
        None, "Play what had been submitted by then. Implies --hosted-only.", metavar="TIME"
    )
    title: str = flag("", "A name for people to read.", metavar="TEXT", show_default=False)
    finish_within: Millis | None = flag(None, "Pick the move time to end this soon.")
    games_at_once: int = flag(
        0,
        "The most games at once, for bots that share a machine; 0 sets no limit.",
        min=0,
        max=_MAX_COUNT,
    )

    def __post_init__(self) -> None:
        if self.gauntlet and (self.groups or self.playoff):
            raise Invalid("A gauntlet has no --groups or --playoff.")
        if self.swiss and (self.groups or self.gauntlet):
            raise Invalid("A Swiss tournament has no --groups or --gauntlet.")
        if self.tag == "" or (self.bots is not None and not split_names(self.bots)):
            raise Invalid("--bots and --tag cannot be empty. Leave them out to enter everyone.")
        if self.finish_within == 0:
            raise Invalid("--finish-within must be more than 0.")

    def tournament(self, game_options: GameOptions, time_zone: str = "") -> pb.Tournament:
        """Return the tournament to request.

        --versions-as-of is read in `time_zone`, or else in this machine's zone. Raises Invalid.
        """
        as_of = self.versions_as_of
        return game_options.tournament(
            title=self.title,
            bots=split_names(self.bots or ""),
            tag=self.tag,
            unrated=self.unrated,
            hidden=self.hidden,
            hosted_only=self.hosted_only,
            versions_as_of=None if as_of is None else parse_deadline(as_of, time_zone),
            finish_within_ms=self.finish_within,
            games_at_once=self.games_at_once,
            **self._format(),
        )

    def _format(self) -> dict[str, Any]:
        """Return the field of a tournament that holds its format, or none for a round robin."""
        playoff = {"playoff": self.playoff, "extra_boards": self.extra_boards}
        if self.swiss:
            return {"swiss": {"rounds": self.swiss, **playoff}}
        if self.groups or self.playoff:
            return {"bracket": {"groups": self.groups, **playoff}}
        return {"gauntlet": {"bot": self.gauntlet}} if self.gauntlet else {}
