"""`arena tournament pause`, `resume`, `cancel`, `withdraw` and `reveal`."""

from arena.cli.options import BotName, Json, TournamentId, expand
from arena.cli.tournament.progress import report
from arena.client.connection import Connection
from arena.client.tournaments import get_tournament
from arena.v1 import tournaments_pb2 as pb


@expand
def pause(id: TournamentId, connection: Connection, json: Json = False) -> None:
    """Start no more games. The running ones end as usual."""
    with connection.client() as client:
        done = client.call(client.tournaments.PauseTournament, pb.PauseTournamentRequest(id=id))
    report(connection, done.tournament, False, json)


@expand
def resume(id: TournamentId, connection: Connection, json: Json = False) -> None:
    """Carry a paused tournament on."""
    with connection.client() as client:
        done = client.call(client.tournaments.ResumeTournament, pb.ResumeTournamentRequest(id=id))
    report(connection, done.tournament, False, json)


@expand
def cancel(id: TournamentId, connection: Connection, json: Json = False) -> None:
    """Stop a tournament for good. Its finished games stand."""
    with connection.reader() as client:
        owner = get_tournament(client, id).owner
    with connection.acting_for(owner) as client:
        done = client.call(client.tournaments.CancelTournament, pb.CancelTournamentRequest(id=id))
    report(connection, done.tournament, False, json)


@expand
def withdraw(id: TournamentId, name: BotName, connection: Connection, json: Json = False) -> None:
    """Take a bot out for good. Its played games stand, and it forfeits the others."""
    with connection.client() as client:
        done = client.call(client.tournaments.WithdrawBot, pb.WithdrawBotRequest(id=id, bot=name))
    report(connection, done.tournament, False, json)


@expand
def reveal(id: TournamentId, connection: Connection, json: Json = False) -> None:
    """Show a hidden tournament to everyone, for good, and rate its games."""
    with connection.client() as client:
        done = client.call(client.tournaments.RevealTournament, pb.RevealTournamentRequest(id=id))
    report(connection, done.tournament, False, json)
