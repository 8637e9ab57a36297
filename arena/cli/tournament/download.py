"""`arena tournament download`, which gets the code of a tournament's hosted bots."""

from arena.cli.bot.download import NewFolder, empty_folder
from arena.cli.options import Json, TournamentId, expand
from arena.cli.output import print_list
from arena.client.connection import Connection
from arena.client.submissions import download_version
from arena.client.tournaments import get_tournament
from arena.common.entrant_names import bot_of
from arena.common.errors import NotFound
from arena.common.profiles import SUBMITTED


@expand
def download(
    id: TournamentId, folder: NewFolder, connection: Connection, json: Json = False
) -> None:
    """Get the code that played. Each hosted bot gets a folder."""
    rows, folder = [], empty_folder(folder)
    with connection.client() as client:
        for standing in get_tournament(client, id).standings:
            row = {
                "bot": standing.bot,
                "version": standing.version,
                "folder": None,
                "missing": None,
            }
            try:
                if not standing.version.startswith(SUBMITTED):
                    raise NotFound("It has played no game as a submitted version.")
                bot = bot_of(standing.bot)
                download_version(client, bot, standing.version, folder / standing.bot)
                rows.append(row | {"folder": str(folder / standing.bot)})
            except NotFound as error:
                rows.append(row | {"missing": str(error)})
    missing = ["missing"] if any(row["missing"] for row in rows) else []
    print_list(rows, json, ["bot", "version", "folder", *missing], "")
