"""Every Redis key, with what it holds and what bounds it.

Stored messages are those of the public API, so they keep its promise of compatibility. The results
stream is the truth about games; what is marked "derived" can be worked out again from it.
"""

FORMAT = 1
PREFIX = "arena:"

# Hash of a few fields: format, id, epoch, restoring, notes_bytes, and
#   tournaments  how many have been created
#   ids          the number up to which a server may have made ids
#   folded       how many RESULTS the standings and ratings take into account
#   rated        the same, except that releases without rating logs leave it behind
#   struck       how many VOIDS they take into account
#   erasures     rises with each erasure, so that a backup can notice one
#   rulings      how often a bot has been disqualified or reinstated, or a tournament revealed
#   ruled        how many of those the standings and ratings take into account
#   trimmed      how many RESULTS have had their replays dropped
#   contested    the latest epoch in which a standby asked for the lease
META = PREFIX + "meta"
# String: the active server. It expires in seconds.
LEASE = PREFIX + "lease"

# Hash of two FrontPages: `shown`, and `from_flags`, which a server's flags last gave.
FRONT_PAGE = PREFIX + "front-page"

# Hash of name to Bot. Bounded by --max-bots.
BOTS = PREFIX + "bots"
# Hashes of bot to the reason for its disqualification: as in BOTS, and as far as the standings and
# ratings take it into account. Derived.
DISQUALIFIED = PREFIX + "disqualified"
COUNTED_DISQUALIFIED = PREFIX + "counted-disqualified"
# Hash of owner to Credentials as JSON, for each bot, the admin, the staff and the runners.
CREDENTIALS = PREFIX + "credentials"
# Sorted set of AuditEntry, by its time in microseconds. The latest 100,000.
AUDIT = PREFIX + "audit"
# Hash of the erasures that have yet to be finished, each as JSON.
ERASURES = PREFIX + "erasures"
# Set of the salted hashes of erased names. One for a bot, and a few for a member of a team.
ERASED = PREFIX + "erased"
# Hash of owner to its web sessions as JSON. At most 10 an owner.
WEB_SESSIONS = PREFIX + "web-sessions"
# Hash of bot to RosterRows. At most 64 kB a bot.
ROSTER_ROWS = PREFIX + "roster-rows"

# Hashes of "bot number" to Submission, and to the report of its trial. At most 2,000 a bot.
SUBMISSIONS = PREFIX + "submissions"
REPORTS = PREFIX + "reports"

# Hash of name to Schedule, and sorted set of names by next time. At most 1,000.
SCHEDULES = PREFIX + "schedules"
SCHEDULES_DUE = PREFIX + "schedules-due"

# Set of the ids of the tournaments that have not ended.
RUNNING = PREFIX + "running"
# Set of the ids of the hidden tournaments, and the derived set of those that the ratings leave out.
HIDDEN = PREFIX + "hidden"
COUNTED_HIDDEN = PREFIX + "counted-hidden"
# Set of the ids of the tournaments that are gradings. Derived.
GRADINGS = PREFIX + "gradings"

# String of JSON: the latest 1,000 interrupted games, and up to 1,000 running ones. Backups leave
# it out.
INTERRUPTED = PREFIX + "interrupted"

# Hash of table size to Ladder, with only its options.
LADDERS = PREFIX + "ladders"
# List of the ladders' games, by their numbers in RESULTS. Derived.
LADDER_GAMES = PREFIX + "ladder-games"
# Hash of "bot/version" to its Comparison with the version before it. Derived.
COMPARISONS = PREFIX + "comparisons"

# String of JSON: what is no longer news to the webhook. Sorted set of the bodies of the events that
# it has yet to take, by time, at most 1,000. Backups hold neither, so that a restore posts nothing.
WEBHOOK_KNOWN = PREFIX + "webhook-known"
WEBHOOK_EVENTS = PREFIX + "webhook-events"
# Set of the ids of the tournaments that have had a void or a reveal since the webhook last looked.
REOPENED = PREFIX + "reopened"

# Stream with one entry a game, never trimmed. Its ids count from 1-0; `game` is a Game without
# replay or notes.
RESULTS = PREFIX + "results"
# Stream of the first of the RESULTS, while an erasure moves them there. It then takes their place.
MOVED_RESULTS = PREFIX + "moved-results"
# Hash of game id to its number in RESULTS.
GAME_NUMBERS = PREFIX + "game-numbers"
# Hash of number in RESULTS to a Game with only its void_reason.
VOIDS = PREFIX + "voids"
# Set of the numbers in VOIDS that the standings and ratings take into account. Derived.
COUNTED_VOIDS = PREFIX + "counted-voids"
# Hash of number in RESULTS to Replay. Bounded by --keep-replays.
REPLAYS = PREFIX + "replays"
# Hash of number in RESULTS to a Game with only notes, and a list of those numbers, oldest first.
# Bounded by a quota of bytes.
NOTES = PREFIX + "notes"
NOTED = PREFIX + "noted"


def tournament(id: str) -> str:
    """Return the key of the hash that holds a tournament. Ids count from 1.

    `tables` is the opening stage's entrants as 16-bit little-endian numbers, and `stages` is the
    later stages as JSON. `spec`, `control`, `cancelled`, `authors`, `hidden`, `disqualified`, and
    the derived `progress` and `outcome` are parts of a Tournament.
    """
    return f"{PREFIX}tournament:{id}"


def tournament_done(id: str) -> str:
    """Return the key of a string with a byte for each game, 1 while its result stands. Derived."""
    return f"{PREFIX}tournament:{id}:done"


def tournament_games(id: str) -> str:
    """Return the key of the list of a tournament's games, by their numbers in RESULTS. Derived."""
    return f"{PREFIX}tournament:{id}:games"


def tournament_versions(id: str) -> str:
    """Return the key of the hash of entrant to the version that it is pinned to. Derived."""
    return f"{PREFIX}tournament:{id}:versions"


def tournament_tallies(id: str) -> str:
    """Return the key of the hash of "stage entrant" to Tally as JSON. Derived."""
    return f"{PREFIX}tournament:{id}:tallies"


def tournament_attempts(id: str) -> str:
    """Return the key of the hash of game number to the times that the game has been started.

    A game's result removes its field.
    """
    return f"{PREFIX}tournament:{id}:attempts"


def request(digest: str) -> str:
    """Return the key of the string that says what a request_id led to. The key expires in a day."""
    return f"{PREFIX}request:{digest}"


def bot_games(name: str) -> str:
    """Return the key of the list of a bot's games, by their numbers in RESULTS. Derived."""
    return f"{PREFIX}bot:{name}:games"


def comparison_games(bot: str, version: str) -> str:
    """Return the key of the list of a comparison's games, by their numbers in RESULTS. Derived."""
    return f"{PREFIX}comparison:{bot}/{version}:games"


def bot_logs(name: str) -> str:
    """Return the key of the hash of a bot's latest 200 GameLogs.

    A field is the game's id, followed by "/" and the seat if the bot had an earlier seat too.
    """
    return f"{PREFIX}bot:{name}:logs"


def bot_logged(name: str) -> str:
    """Return the key of the list of the fields of `bot_logs`, oldest first."""
    return f"{PREFIX}bot:{name}:logged"


def runner_games(host: str) -> str:
    """Return the key of the sorted set of one host's numbers in RESULTS, by end time. Derived."""
    return f"{PREFIX}runner:{host}:games"


def archive(digest: str) -> str:
    """Return the key of the list of a version's tar.gz, in pieces. Bounded by --code-quota-mb."""
    return f"{PREFIX}archive:{digest}"


def ratings(players: int) -> str:
    """Return the key of the hash of "bot/version" to Rating, for all that have played. Derived."""
    return f"{PREFIX}ratings:{players}"


def leaderboard(players: int) -> str:
    """Return the key of the hash of bot to Rating. Derived.

    The rating is that of the version that played in the bot's newest tournament.
    """
    return f"{PREFIX}leaderboard:{players}"


def ranking(players: int) -> str:
    """Return the key of the sorted set of each rated "bot version", by minus its Elo. Derived."""
    return f"{PREFIX}ranking:{players}"


def rated_versions(players: int) -> str:
    """Return the key of the sorted set of each rated "bot version", by name. Derived."""
    return f"{PREFIX}rated-versions:{players}"


def rating_log(players: int) -> str:
    """Return the key of the hash of numbered pieces of packed rows, one a rated game. Derived."""
    return f"{PREFIX}rating-log:{players}"


def rating_log_versions(players: int) -> str:
    """Return the key of the hash of each number in `rating_log` to its "bot/version". Derived."""
    return f"{PREFIX}rating-log:{players}:versions"


def histories(players: int) -> str:
    """Return the key of the hash of "bot/version" to the history of its running Elo. Derived.

    A history has at most 128 packed points.
    """
    return f"{PREFIX}histories:{players}"


def records(players: int, version: str) -> str:
    """Return the key of the hash of one version's records against its opponents. Derived.

    Each field is a "bot/version" that it has met, and holds packed wins, draws and losses.
    """
    return f"{PREFIX}records:{players}:{version}"
