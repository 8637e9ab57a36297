"""Following a new version's ladder games, for `arena bot submit --rate`."""

from arena.cli.output import progress_bar, warn
from arena.cli.polling import poll
from arena.client.calls import Client
from arena.client.connection import Connection
from arena.client.ladders import version_summaries
from arena.v1.ladder_pb2 import VersionSummary


def wait_for_rating(connection: Connection, bot: str, version: str) -> VersionSummary:
    """Return the version's summary once the ladder has rated it and ended its comparison.

    Return it at once if no ladder plays the version. Each reason for waiting is printed once.
    """

    def ask(client: Client) -> VersionSummary:
        return version_summaries(client, bot, version=version)[0]

    said, summaries = {""}, poll(connection, ask, 0.5)
    try:
        with progress_bar() as show:
            while not (now := next(summaries)) or now.pending:
                if not now:
                    show(None, None, "Waiting for the arena.")
                    continue
                show(now.rating.games + now.comparison.games, None, now.sentence)
                if now.waiting_for not in said:
                    said.add(now.waiting_for)
                    warn(now.waiting_for)
    except KeyboardInterrupt:
        warn(f"The ladder plays on. See `arena bot versions {bot}`.")
        raise
    return now
