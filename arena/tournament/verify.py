"""The checks behind `arena verify`: of game records, and of a tournament's full export."""

from collections.abc import Callable
from math import isclose
from typing import Any, TypeVar

from google.protobuf import json_format
from google.protobuf.message import Message

from arena.common.entrant_names import bot_of, entrants_of, version_of
from arena.common.errors import ArenaError, Invalid
from arena.common.records import walkover_results
from arena.common.text_files import json_values
from arena.competition.formats import StageResults
from arena.competition.seed_hash import seed_hash
from arena.rules import record
from arena.rules.board import deal
from arena.rules.record import BadRecord, Record
from arena.tournament.formats import SCORING_RULES, setup_of
from arena.tournament.scoreboard import Scoreboard
from arena.tournament.spec import MOST_ENTRANTS, checked_spec
from arena.v1.game_pb2 import ENDING_NO_SHOW, Ending
from arena.v1.games_pb2 import Game
from arena.v1.tournaments_pb2 import TOURNAMENT_STATE_CANCELLED, Tournament

M = TypeVar("M", bound=Message)
JsonObject = dict[str, Any]


class ExportVerifier:
    """Checks a text that holds game records, tournaments' full exports, or both."""

    def __init__(self) -> None:
        self.games = 0
        """How many games have been replayed and found right."""
        self.tournaments: list[TournamentVerifier] = []
        """The full exports that have been checked to their end."""
        self._open: TournamentVerifier | None = None

    def check(self, text: str, name: str, on_line: Callable[[int], None] = lambda _: None) -> None:
        """Check every value in the text, and raise Invalid for the first that is wrong.

        Messages call the text `name`. `on_line` gets the number of each line as it is reached.
        """
        for line, value in json_values(text):
            on_line(line)
            try:
                self._check_value(value)
            except BadRecord as error:
                raise Invalid(f"{self._describe(value, line)}: {error}.") from None
        if self._open:
            raise Invalid(f"{name} stops before the tournament's standings.")
        if not (self.games or self.tournaments):
            raise Invalid(f"{name} holds no game records. `arena tournament export` writes them.")

    def _check_value(self, value: Any) -> None:
        if record.is_record(value):
            record.verify(played := record.from_json(value))
            if self._open:
                self._open.add_record(value, played)
            self.games += 1
        elif value["kind"] == "tournament" and "seed_hash" in value:
            if self._open:
                raise BadRecord("the tournament before it has no standings")
            self._open = TournamentVerifier(value)
        elif self._open and value["kind"] == "standings":
            self._open.close(value)
            self.tournaments.append(self._open)
            self._open = None
        elif self._open and value["kind"] in list(self._open.unplayed):
            self._open.add_unplayed(value)

    def _describe(self, value: object, line: int) -> str:
        keys = value if isinstance(value, dict) else {}
        what = f"The {keys['kind']!s:.20} line" if "kind" in keys else f"Game {self.games + 1}"
        id = f"id {keys['id']!s:.40}, " if keys.get("id") else ""
        return f"{what} ({id}line {line})"


class TournamentVerifier:
    """Checks that one tournament's seats, boards and standings follow from its seed.

    It is made from the first line of a full export and given the others in order. Every method
    raises BadRecord for a line that is wrong.
    """

    def __init__(self, line: JsonObject) -> None:
        self.tournament = tournament = _parse(line, Tournament())
        self.unplayed = {"walkover": 0, "trimmed": 0, "void": 0}
        if seed_hash(tournament.seed, tournament.seed_salt) != tournament.seed_hash:
            raise BadRecord("the seed and salt do not give the published hash")
        self._seen: set[int] = set()
        self._scoreboard = Scoreboard(tournament, [_opening(tournament)])
        self._struck = {each.stage: set(each.bots) for each in tournament.struck_games}
        self._ever_struck = {bot for bots in self._struck.values() for bot in bots}
        self._struck_games: list[Game] = []
        self._note_withdrawals()

    def add_record(self, line: JsonObject, played: Record) -> None:
        """Count a played game, after checking its forfeits, its seats and its board."""
        facts = {key: line.get(key) for key in ("number", "bots", "entrants", "versions")}
        game = _parse(facts, Game())
        forfeits = line.get("forfeits")
        in_plies = {ply.seat: ply.forfeit for ply in played.plies if ply.forfeit}
        if not isinstance(forfeits, list) or len(forfeits) != played.players:
            raise BadRecord('"forfeits" must have an entry for each seat')
        for seat, (rank, forfeit) in enumerate(zip(played.ranks, forfeits, strict=True)):
            never_asked = forfeit == "no_show" and all(ply.seat != seat for ply in played.plies)
            if forfeit != in_plies.get(seat) and not never_asked:
                raise BadRecord(f'"forfeits" and the plies disagree about seat {seat}')
            game.results.add(
                rank=rank, ending=Ending.Value(f"ENDING_{forfeit or 'finished'}".upper())
            )
        if played.board != deal(self.tournament.seed, self._add(game)) or played.start_position:
            raise BadRecord("its board is not the one that the seed gives")

    def add_unplayed(self, line: JsonObject) -> None:
        """Take in a game that has no record to replay: a walkover, or a trimmed or void game.

        A void game adds nothing to the standings.
        """
        game = _parse(line, Game())
        self.unplayed[line["kind"]] += 1
        if line["kind"] == "walkover":
            came = [result.ending != ENDING_NO_SHOW for result in game.results]
            due = [result.rank for result in walkover_results(came)]
            if sum(came) > 1 or [result.rank for result in game.results] != due:
                raise BadRecord("these are not the results of a walkover")
        if line["kind"] != "void":
            self._add(game)

    def close(self, line: JsonObject) -> None:
        """Check that no game is missing, and that this last line's standings follow from them."""
        tournament, progress = self.tournament, self._scoreboard.progress()
        whole = self._scoreboard.is_finished or tournament.state == TOURNAMENT_STATE_CANCELLED
        if not whole or progress.games_done != tournament.games_done:
            raise BadRecord(f"it has {progress.games_done} of the tournament's games, not all")
        *earlier, last = self._scoreboard.played
        struck = self._struck.get(len(earlier), set())
        if not last.stage.seeds and struck != set(tournament.disqualified_bots):
            raise BadRecord("the struck games are not those of the disqualified bots")
        stated, due = _parse(line, Tournament()), self._scoreboard.outcome()
        if tournament.matches != due.matches or len(stated.groups) != len(due.groups):
            raise BadRecord("the bracket does not follow from the games")
        if tournament.rounds != due.rounds:
            raise BadRecord("the Swiss rounds do not follow from the games")
        for theirs, ours in zip([stated, *stated.groups], [due, *due.groups], strict=True):
            _compare(theirs.standings, ours.standings)  # type: ignore[attr-defined]

    def _add(self, game: Game) -> int:
        """Count a game if it is the one that was scheduled, and return its board's number."""
        stage = self._scoreboard.played[self._scoreboard.stage_of(game.number)].stage
        within = game.number - stage.first_game
        if within >= stage.games or game.number in self._seen:
            raise BadRecord(f"game number {game.number} is repeated, or not in the schedule")
        seats = [self.tournament.bots[entrant] for entrant in stage.seats(within)]
        if not _is_played_by(game, seats):
            raise BadRecord(f"the schedule seats {', '.join(seats)} in game number {game.number}")
        self._seen.add(game.number)
        stages = len(self._scoreboard.played)
        self._scoreboard.add(game)
        if not self._ever_struck.isdisjoint(seats):
            self._struck_games.append(game)
        if len(self._scoreboard.played) > stages:
            self._scoreboard.strike(self._struck.get(stages, ()), self._struck_games)
            self._note_withdrawals()
        return stage.board(within)

    def _note_withdrawals(self) -> None:
        """Tell the scoreboard who was withdrawn by the time that its next stage was drawn.

        An export lists the withdrawn bots, but not when each left. Those that a later stage still
        has were withdrawn only after it was drawn.
        """
        tournament = self.tournament
        later = tournament.rounds[len(self._scoreboard.played) :]
        paired = {entrant for each in later for entrant in (*each.seated, *each.byes)}
        staying = {bot for entrant, bot in enumerate(tournament.bots) if entrant in paired}
        staying.update(bot for match in tournament.matches for bot in match.bots)
        self._scoreboard.withdrawn = [b for b in tournament.withdrawn_bots if b not in staying]


def _is_played_by(game: Game, entrants: list[str]) -> bool:
    """Return whether these entrants have the game's seats, in any version that their names hold."""
    return (
        entrants_of(game) == entrants
        and list(game.bots) == [bot_of(entrant) for entrant in entrants]
        and len(game.versions) == len(game.results) == len(entrants)
        and all(
            version_of(entrant) in ("", version) or result.ending == ENDING_NO_SHOW
            for entrant, version, result in zip(entrants, game.versions, game.results, strict=True)
        )
    )


def _opening(tournament: Tournament) -> StageResults:
    bots, groups = tournament.bots, tournament.bracket.groups or 1
    try:
        checked, setup = checked_spec(tournament), setup_of(tournament)
    except ArenaError as error:
        raise BadRecord(str(error).rstrip(".")) from None
    if tournament.scoring_rules > SCORING_RULES:
        raise BadRecord("it is scored by the rules of a later version. Upgrade fish-arena")
    if (
        (checked.players, checked.boards, checked.bracket, checked.swiss)
        != (tournament.players, tournament.boards, tournament.bracket, tournament.swiss)
        or not groups * tournament.players <= len(set(bots)) == len(bots) <= MOST_ENTRANTS
        or not {*tournament.withdrawn_bots, *tournament.bots_without_version} <= set(bots)
        or not set(tournament.disqualified_bots) <= set(bots)
    ):
        raise BadRecord("the tournament's terms are not ones that can be played")
    return StageResults(setup.build().opening())


def _compare(stated: Any, due: Any) -> None:
    theirs = {standing.bot: standing for standing in stated}
    if len(stated) != len(due):
        raise BadRecord(f"the standings should have {len(due)} lines")
    for standing in due:
        for name in standing.DESCRIPTOR.fields_by_name:
            ours, found = getattr(standing, name), getattr(theirs.get(standing.bot), name, None)
            if not (found == ours or (isinstance(found, float) and isclose(found, ours))):
                raise BadRecord(f"{standing.bot}'s {name} should be {ours}, not {found}")


def _parse(line: JsonObject, message: M) -> M:
    try:
        return json_format.ParseDict(line, message, ignore_unknown_fields=True)
    except (json_format.ParseError, TypeError) as error:
        raise BadRecord(str(error).partition("\n")[0].rstrip(".")) from None
