"""Every Redis key, with what it holds and what bounds it.

Stored messages are those of the public API, so they keep its promise of compatibility. The results
stream is the truth about games; what is marked "derived" can be worked out again from it.
"""

FORMAT = 1
PREFIX = "arena:"

# Hash of a few fields: format, id, epoch, restoring, notes_bytes, and the cursors `folded` and
# `trimmed` into RESULTS.
META = PREFIX + "meta"
# String: the active server. It expires in seconds.
LEASE = PREFIX + "lease"

# Hash of name to Bot. Bounded by --max-bots.
BOTS = PREFIX + "bots"
# Hash of owner to Credentials as JSON, for each bot and the admin.
CREDENTIALS = PREFIX + "credentials"

# List of every tournament's id, oldest first.
TOURNAMENTS = PREFIX + "tournaments"
# Set of the ids of those that are running.
RUNNING = PREFIX + "running"

# Stream with one entry a game, never trimmed. Its ids count from 1-0; `game` is a Game without
# replay or notes.
RESULTS = PREFIX + "results"
# Hash of game id to its number in RESULTS.
GAME_NUMBERS = PREFIX + "game-numbers"
# Hash of number in RESULTS to Replay. Bounded by --keep-replays.
REPLAYS = PREFIX + "replays"
# Hash of number in RESULTS to a Game with only notes, and a list of those numbers, oldest first.
# Bounded by a quota of bytes.
NOTES = PREFIX + "notes"
NOTED = PREFIX + "noted"


def tournament(id: str) -> str:
    """Hash. `tables` is the entrants of each table as 16-bit little-endian numbers. `spec`,
    `progress` (derived), `standings` (derived) and `cancelled` are parts of a Tournament."""
    return f"{PREFIX}tournament:{id}"


def tournament_done(id: str) -> str:
    """String with a byte for each game, 1 once it is stored. Derived."""
    return f"{PREFIX}tournament:{id}:done"


def tournament_games(id: str) -> str:
    """List of its games' numbers in RESULTS. Derived."""
    return f"{PREFIX}tournament:{id}:games"


def tournament_versions(id: str) -> str:
    """Hash of entrant to the version that it is pinned to. Derived."""
    return f"{PREFIX}tournament:{id}:versions"


def tournament_tallies(id: str) -> str:
    """Hash of entrant number to Tally as JSON. Derived."""
    return f"{PREFIX}tournament:{id}:tallies"


def tournament_attempts(id: str) -> str:
    """Hash of game number to the times that it has been started. A result removes its field."""
    return f"{PREFIX}tournament:{id}:attempts"


def request(digest: str) -> str:
    """String: the id of what a request_id created. It expires in a day."""
    return f"{PREFIX}request:{digest}"


def bot_games(name: str) -> str:
    """List of its games' numbers in RESULTS. Derived."""
    return f"{PREFIX}bot:{name}:games"


def ratings(players: int) -> str:
    """Hash of "bot/version" to Rating, for each version that has played. Derived."""
    return f"{PREFIX}ratings:{players}"


def leaderboard(players: int) -> str:
    """Hash of bot to the Rating of the version that played its latest game. Derived."""
    return f"{PREFIX}leaderboard:{players}"
